package profile

import (
	"bytes"
	"cmp"
	"context"
	"maps"
	"slices"
	"strconv"
	"strings"

	"hcclsim/internal/input"
	"hcclsim/model"
)

// thread is a row of the trace. The ids are numbers or strings, and are kept as written.
type thread struct{ process, id string }

// row is the calls of one thread that have the same digits.
type row struct {
	thread
	digits int
}

// trace is what is kept of a trace's events. Names may follow the events that they name, so nothing is
// resolved until the end.
type trace struct {
	*recording
	communication map[string]bool // the processes that hold HCCL's calls
	groupNames    map[thread]string
	rows          map[row]*stream
	obscureIn     map[string]int // by process
	planes        map[thread]*plane
}

// plane is the tasks of one thread, which belongs to the nearest group above it.
type plane struct {
	wiring
	contacts []contact
}

// event is a Chrome trace event. Most are of no interest, so their fields are parsed only on demand.
type event struct {
	name, phase, process, thread, start, duration []byte

	label, count, rankSize, dtype, algorithm, from, to, size, link []byte // its args
}

// reset empties the event and keeps its buffers.
func (e *event) reset() {
	*e = event{e.name[:0], e.phase[:0], e.process[:0], e.thread[:0], e.start[:0], e.duration[:0],
		e.label[:0], e.count[:0], e.rankSize[:0], e.dtype[:0], e.algorithm[:0], e.from[:0], e.to[:0], e.size[:0], e.link[:0]}
}

func (e *event) read(r *eventReader) error {
	e.reset()
	return r.object(func(key []byte) error {
		switch string(key) {
		case "name":
			return r.text(&e.name)
		case "ph":
			return r.text(&e.phase)
		case "pid":
			return r.text(&e.process)
		case "tid":
			return r.text(&e.thread)
		case "ts":
			return r.text(&e.start)
		case "dur":
			return r.text(&e.duration)
		case "args":
			if r.PeekKind() == '{' {
				return e.readArgs(r)
			}
		}
		return r.skip()
	})
}

func (e *event) readArgs(r *eventReader) error {
	return r.object(func(key []byte) error {
		switch string(key) {
		case "name":
			return r.text(&e.label)
		case "count":
			return r.text(&e.count)
		case "rank_size":
			return r.text(&e.rankSize)
		case "data_type":
			return r.text(&e.dtype)
		case "alg_type":
			return r.text(&e.algorithm)
		case "src rank":
			return r.text(&e.from)
		case "dst rank":
			return r.text(&e.to)
		case "size(Byte)":
			return r.text(&e.size)
		case "link type":
			return r.text(&e.link)
		}
		return r.skip()
	})
}

func (e *event) times() (start, duration model.Time) {
	if len(e.start) > 0 {
		start = model.Time(decimal(e.start))
	}
	return start, model.Time(decimal(e.duration))
}

// readTrace reads trace_view.json. After a fault, the recording has the calls that came before it.
func readTrace(ctx context.Context, into *recording) error {
	t := trace{recording: into, communication: map[string]bool{}, groupNames: map[thread]string{}, rows: map[row]*stream{},
		obscureIn: map[string]int{}, planes: map[thread]*plane{}}
	err := streamJSON(ctx, into.path, "a list of trace events", t.read)
	t.resolve(err != nil)
	if err == nil && len(t.streams) == 0 && t.obscure == 0 {
		return &input.Error{File: t.path, Problem: "holds no hcom_ call in a process named HCCL or Communication",
			Fix: "profile a step that communicates, with the NPU activity on"}
	}
	return err
}

func (t *trace) read(r *eventReader) error {
	var e event
	next := func() error {
		if err := e.read(r); err != nil {
			return err
		}
		r.counted()
		return t.add(&e)
	}
	if r.PeekKind() != '{' {
		return r.list(next)
	}
	// Trace viewers save the list wrapped in an object.
	missing := errShape
	err := r.object(func(key []byte) error {
		if string(key) != "traceEvents" {
			return r.skip()
		}
		missing = nil
		return r.list(next)
	})
	return cmp.Or(err, missing)
}

func (t *trace) add(e *event) error {
	step, isStep := bytes.CutPrefix(e.name, []byte("ProfilerStep#"))
	switch phase := string(e.phase); {
	case phase == "M":
		t.addName(e)
	case phase != "X":
	case isStep:
		_, duration := e.times()
		t.addStep(string(step), duration)
	case len(e.to) > 0:
		t.addTask(e)
	case isCall(e.name):
		return t.addCall(e)
	}
	return nil
}

func (t *trace) addName(e *event) {
	what, label := string(e.name), strings.ToValidUTF8(string(e.label), "\uFFFD")
	group, isGroup := strings.CutPrefix(label, "Group ")
	switch {
	case what == "process_name" && (label == "HCCL" || label == "Communication"):
		t.communication[string(e.process)] = true
	case what == "thread_name" && isGroup:
		t.groupNames[thread{string(e.process), string(e.thread)}] = strings.TrimSuffix(strings.TrimSuffix(group, " Communication"), " Aicpu")
	}
}

func (t *trace) addCall(e *event) (err error) {
	name, ok := parseCallName(e.name)
	if !ok {
		t.obscureIn[string(e.process)]++
		return nil
	}
	s := t.rows[row{thread{string(e.process), string(e.thread)}, name.digits}]
	if s == nil {
		if s, err = t.newStream(name.digits, true); err != nil {
			return err
		}
		t.rows[row{thread{string(e.process), string(e.thread)}, name.digits}] = s
	}
	s.size = max(s.size, natural(e.rankSize, mostRanks))
	start, duration := e.times()
	return s.add(name, e.dtype, e.algorithm, record{start: start, duration: duration, amount: int64(max(natural(e.count, largestCount), 0))})
}

func (t *trace) addTask(e *event) {
	from, to := natural(e.from, mostRanks-1), natural(e.to, mostRanks-1)
	if from == unknown || to == unknown {
		return
	}
	p := t.planes[thread{string(e.process), string(e.thread)}]
	if p == nil {
		p = &plane{}
		t.planes[thread{string(e.process), string(e.thread)}] = p
	}
	start, duration := e.times()
	p.addTasks(Link{From: from, To: to, Kind: linkKind(e.link), Bytes: model.Bytes(max(natural(e.size, largestCount), 0)), Time: duration})
	if from != to && len(p.contacts) < mostCalls {
		p.contacts = append(p.contacts, contact{start, to})
	}
}

// resolve keeps the calls of one device's communication process: the same calls also appear among its kernels. In a
// trace that is cut before the process is named, counts tell them from those.
func (t *trace) resolve(cut bool) {
	rowOf := map[*stream]row{}
	for r, s := range t.rows {
		rowOf[s] = r
		if cut && slices.ContainsFunc(s.calls, func(call record) bool { return call.amount > 0 }) {
			t.communication[r.process] = true
		}
	}
	for process := range t.communication {
		t.obscure += t.obscureIn[process]
	}
	all := slices.DeleteFunc(t.streams, func(s *stream) bool { return !t.communication[rowOf[s].process] })
	t.streams = nil
	type namedGroup struct {
		name   string
		digits int
	}
	named, byThread := map[namedGroup]*stream{}, map[int]*stream{}
	for _, s := range all {
		r := rowOf[s]
		if r.process != rowOf[all[0]].process {
			t.notef("The trace holds several devices; only the first is read.")
			continue
		}
		name := t.groupNames[r.thread]
		if same := named[namedGroup{name, s.digits}]; same != nil && name != "" { // the AI CPU's calls have a thread of their own
			same.calls, same.size = append(same.calls, s.calls...), max(same.size, s.size)
			s = same
		} else {
			named[namedGroup{name, s.digits}], t.streams = s, append(t.streams, s)
		}
		s.setName(name)
		if id, err := strconv.Atoi(r.id); err == nil {
			byThread[id] = s
		}
	}
	if len(all) > 0 {
		t.attachPlanes(rowOf[all[0]].process, byThread)
	}
}

func (t *trace) attachPlanes(process string, byThread map[int]*stream) {
	ids := slices.Sorted(maps.Keys(byThread))
	contacts := map[*stream][]contact{}
	for _, at := range slices.SortedFunc(maps.Keys(t.planes), func(a, b thread) int { return cmp.Compare(a.id, b.id) }) {
		id, err := strconv.Atoi(at.id)
		above, _ := slices.BinarySearch(ids, id+1)
		if err != nil || at.process != process || above == 0 {
			continue
		}
		s := byThread[ids[above-1]]
		s.merge(t.planes[at].wiring)
		contacts[s] = append(contacts[s], t.planes[at].contacts...)
	}
	for s, made := range contacts {
		s.findPeers(made)
	}
}
