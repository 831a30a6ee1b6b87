package taskreplay

import (
	"container/heap"
	"fmt"

	"hcclsim/model"
)

// Replay starts all the streams together, and returns the time at which the last stream or flow ends.
// serverOf says which server a rank is in.
func (m Machine) Replay(graph Graph, serverOf func(rank int) int) (model.Time, error) {
	r := &replay{
		Machine: m, serverOf: serverOf, running: len(graph),
		flags: map[signal]*mailbox{}, queues: map[model.Pair][]Task{},
	}
	r.flows = flows{machine: &r.Machine, numbers: map[resource]int{}}
	for _, stream := range graph {
		r.run(stream.Rank, stream.Tasks)
	}
	for len(r.timers) > 0 || len(r.flows.active) > 0 {
		r.advance()
	}
	if r.running > 0 {
		return 0, fmt.Errorf("%d streams wait for ever", r.running)
	}
	return r.end, nil
}

type replay struct {
	Machine
	serverOf func(rank int) int
	now, end model.Time
	running  int // streams
	timers   timers
	flows    flows
	flags    map[signal]*mailbox
	queues   map[model.Pair][]Task // what each queue pair of RoCE has yet to send
}

type signal struct {
	model.Pair
	link   model.Link
	number int
}

// mailbox holds the posts that no wait has taken, or the waits that no post has met.
type mailbox struct {
	posts int
	waits []func()
}

func (r *replay) advance() {
	if len(r.timers) == 0 || r.timers[0].at > r.now {
		by := r.flows.untilNextEnd()
		if len(r.timers) > 0 {
			by = min(by, r.timers[0].at-r.now)
		}
		r.now += by
		for _, flow := range r.flows.advance(by) {
			r.end = r.now
			flow.ended()
		}
	}
	const instant = 1e-9
	for len(r.timers) > 0 && r.timers[0].at <= r.now+instant {
		heap.Pop(&r.timers).(timer).fire()
	}
}

func (r *replay) after(delay model.Time, fire func()) {
	heap.Push(&r.timers, timer{r.now + delay, fire})
}

// run does the first of a stream's remaining tasks.
func (r *replay) run(rank int, tasks []Task) {
	if len(tasks) == 0 {
		r.running, r.end = r.running-1, r.now
		return
	}
	task, next := tasks[0], func() { r.run(rank, tasks[1:]) }
	out, in := model.Pair{From: rank, To: task.Peer}, model.Pair{From: task.Peer, To: rank}
	hold, latency := r.Notify, r.Latency
	switch {
	case task.Link == model.Memory:
		hold, latency = r.Sync, 0
	case r.serverOf(rank) != r.serverOf(task.Peer):
		latency += r.ServerHop
	}
	switch {
	case task.Kind == Wait:
		r.await(signal{in, task.Link, task.Signal}, func() { r.after(hold, next) })
	case task.Link == model.RoCE:
		r.after(r.Start, func() {
			if r.queues[out] = append(r.queues[out], task); len(r.queues[out]) == 1 {
				r.send(out)
			}
			next()
		})
	case task.Kind == Post:
		r.after(hold, next)
		r.after(hold+latency, func() { r.arrive(signal{out, task.Link, task.Signal}) })
	case task.Bytes == 0 && task.Kind != Copy:
		next()
	default:
		if task.Kind == Read {
			out = in
		}
		r.after(r.Start+latency, func() { r.flows.start(task.Link, out.From, out.To, task.Bytes, next) })
	}
}

// send does the first entry of a queue pair, if there is one.
func (r *replay) send(pair model.Pair) {
	if len(r.queues[pair]) == 0 {
		return
	}
	task, next := r.queues[pair][0], func() {
		r.queues[pair] = r.queues[pair][1:]
		r.send(pair)
	}
	if task.Kind == Post {
		r.after(r.RoCE, func() { r.arrive(signal{pair, model.RoCE, task.Signal}) })
		next()
		return
	}
	r.flows.start(model.RoCE, pair.From, pair.To, task.Bytes, next)
}

func (r *replay) mailbox(f signal) *mailbox {
	if r.flags[f] == nil {
		r.flags[f] = &mailbox{}
	}
	return r.flags[f]
}

func (r *replay) await(f signal, then func()) {
	if box := r.mailbox(f); box.posts > 0 {
		box.posts--
		then()
	} else {
		box.waits = append(box.waits, then)
	}
}

func (r *replay) arrive(f signal) {
	if box := r.mailbox(f); len(box.waits) > 0 {
		first := box.waits[0]
		box.waits = box.waits[1:]
		first()
	} else {
		box.posts++
	}
}

type timer struct {
	at   model.Time
	fire func()
}

// timers implements heap.Interface, the soonest first.
type timers []timer

func (t timers) Len() int           { return len(t) }
func (t timers) Less(i, j int) bool { return t[i].at < t[j].at }
func (t timers) Swap(i, j int)      { t[i], t[j] = t[j], t[i] }
func (t *timers) Push(item any)     { *t = append(*t, item.(timer)) }

func (t *timers) Pop() any {
	last := (*t)[len(*t)-1]
	*t = (*t)[:len(*t)-1]
	return last
}
