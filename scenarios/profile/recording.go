package profile

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"hcclsim/internal/input"
	"hcclsim/internal/lists"
	"hcclsim/model"
)

// The limits bound the memory that a profile can take. A call takes 32 bytes.
const (
	mostCalls   = 20_000_000 // of one rank
	mostKinds   = 10_000     // pairings of op, data type and algorithm on one rank
	mostStreams = 10_000     // communicators of one rank
)

// largestCount is more elements than a device holds. The profiler writes such counts where it has none.
const largestCount = 1 << 38

// unknown stands for a rank, a place in a group or a peer that the profile does not give.
const unknown = -1

// recording is what one rank's files say, whichever format they have.
type recording struct {
	path        string // the file that the calls came from
	rank        int
	host        string
	meta        metadata
	streams     []*stream
	kinds       []kind
	kindIndex   map[kindName]uint16
	calls       int
	steps       map[string]model.Time // by number; 0 where a step is not timed
	first, last model.Time            // since 1970, on the rank's own clock
	cut         bool                  // the calls end early
	metaLost    bool                  // the metadata is damaged
	rankAssumed bool
	obscure     int // hcom_ events whose names are not understood
	faults      []error
	notes       []string
}

// stream is a communicator as one rank saw it. Ranks are numbered within the group.
type stream struct {
	owner   *recording
	name    string // empty unless recorded
	hash    uint64 // 0 unless recorded
	digits  int    // the last three of the hash
	size    int    // 0 unless recorded
	counted bool   // the records' amounts are counts, and not link bytes
	calls   []record
	wiring
}

// record is one call on one rank.
type record struct {
	start, duration model.Time
	amount          int64 // elements, or the bytes on the rank's links; 0 if not recorded
	sequence        int32
	kind            uint16 // in the recording's kinds
	peer            int16  // of a send or a receive
}

// kindName is what sorts calls apart from their size, as the profile spells it.
type kindName struct{ word, dtypeName, algorithm string }

type kind struct {
	kindName
	op                  model.Op
	dtype               model.DType
	opKnown, dtypeKnown bool
}

func (k *kind) oneWay() bool { return k.word == "send" || k.word == "receive" || k.word == "recv" }

func (k *kind) pointToPoint() bool { return k.opKnown && k.op.Plain() == model.SendRecv }

func (s *stream) kindOf(r *record) *kind { return &s.owner.kinds[r.kind] }

// callName is the parts of hcom_<op>__<group digits>_<sequence>. Newer profiles add _<iteration>, and the 950 puts
// AicpuKernel between the two underscores.
type callName struct {
	word             []byte
	digits, sequence int // a call from before the start has the sequence -1
	iterated         bool
}

const callPrefix = "hcom_"

func isCall(name []byte) bool { return bytes.HasPrefix(name, []byte(callPrefix)) }

func parseCallName(name []byte) (c callName, ok bool) {
	var parts [5][]byte
	rest, more := bytes.CutPrefix(name, []byte(callPrefix))
	n := 0
	for ; more && n < len(parts); n++ {
		parts[n], rest, more = bytes.Cut(rest, []byte("_"))
	}
	c = callName{word: parts[0], digits: natural(parts[2], 999), sequence: natural(parts[3], math.MaxInt32), iterated: n == 5}
	return c, !more && len(c.word) > 0 && (len(parts[1]) == 0 || string(parts[1]) == "AicpuKernel") &&
		c.digits != unknown && (c.sequence != unknown || string(parts[3]) == "-1") && (n == 4 || natural(parts[4], math.MaxInt32) != unknown)
}

// natural reads a whole number from 0 to largest. It is unknown for the profiler's marks of a missing value: N/A, -1 or all ones.
func natural(text []byte, largest int) int {
	text = bytes.TrimSuffix(text, []byte(".0"))
	n := 0
	for _, c := range text {
		if n = 10*n + int(c-'0'); c < '0' || c > '9' || n > largest {
			return unknown
		}
	}
	if len(text) == 0 {
		return unknown
	}
	return n
}

func newRecording(path string) *recording {
	return &recording{path: path, rank: unknown, kindIndex: map[kindName]uint16{}, steps: map[string]model.Time{}}
}

func (r *recording) newStream(digits int, counted bool) (*stream, error) {
	if len(r.streams) == mostStreams {
		return nil, &input.Error{Problem: fmt.Sprintf("holds more than %d communicators", mostStreams), Fix: exportAgain}
	}
	s := &stream{owner: r, digits: digits, counted: counted}
	r.streams = append(r.streams, s)
	return s, nil
}

// add keeps a call, unless it is from before the start.
func (s *stream) add(name callName, dtype, algorithm []byte, call record) error {
	r := s.owner
	switch {
	case name.sequence == unknown:
		return nil
	case !(call.duration >= 0 && call.duration < 1e15):
		return &input.Error{Field: "duration", Problem: fmt.Sprintf("that of call %d in group %03d is not valid", name.sequence, name.digits), Fix: exportAgain}
	case !(call.start >= 0 && call.start < 1e17):
		return &input.Error{Field: "start", Problem: fmt.Sprintf("that of call %d in group %03d is not valid", name.sequence, name.digits), Fix: exportAgain}
	case r.calls == mostCalls:
		return &input.Error{Problem: fmt.Sprintf("holds more than %d calls", mostCalls), Fix: "profile fewer steps"}
	}
	index, known := r.kindIndex[kindName{string(name.word), string(dtype), string(algorithm)}]
	if !known {
		var err error
		if index, err = r.addKind(kindName{string(name.word), string(dtype), string(algorithm)}); err != nil {
			return err
		}
	}
	call.sequence, call.kind, call.peer = int32(name.sequence), index, unknown
	s.calls = append(s.calls, call)
	r.calls++
	return nil
}

func (r *recording) addKind(name kindName) (uint16, error) {
	if err := input.CheckUTF8(strings.ToValidUTF8(name.word+" "+name.dtypeName+" "+name.algorithm, "\uFFFD")); err != nil {
		return 0, input.At(err, "", 0, "args")
	}
	if len(r.kinds) == mostKinds {
		return 0, &input.Error{Problem: fmt.Sprintf("holds more than %d different ops, data types and algorithms", mostKinds), Fix: exportAgain}
	}
	k := kind{kindName: name}
	k.word = strings.ToLower(k.word)
	op, opErr := model.ParseOp(k.word)
	if k.oneWay() {
		op, opErr = model.SendRecv, nil
	}
	dtype, dtypeErr := model.ParseDType(k.dtypeName)
	k.op, k.opKnown, k.dtype, k.dtypeKnown = op, opErr == nil, dtype, dtypeErr == nil
	r.kindIndex[name] = uint16(len(r.kinds))
	r.kinds = append(r.kinds, k)
	return r.kindIndex[name], nil
}

// finish puts the calls in order of sequence, and the streams in order of their first calls.
func (r *recording) finish() {
	r.streams = slices.DeleteFunc(r.streams, func(s *stream) bool { return len(s.calls) == 0 })
	r.calls, r.first, r.kindIndex = 0, math.MaxFloat64, nil
	for _, s := range r.streams {
		s.calls = slices.Clone(s.calls) // without append's spare room
		slices.SortStableFunc(s.calls, func(a, b record) int {
			return cmp.Or(cmp.Compare(a.sequence, b.sequence), cmp.Compare(a.start, b.start))
		})
		for _, call := range s.calls {
			r.first, r.last = min(r.first, call.start), max(r.last, call.start+call.duration)
		}
		r.calls += len(s.calls)
	}
	slices.SortStableFunc(r.streams, func(a, b *stream) int { return cmp.Compare(a.calls[0].start, b.calls[0].start) })
}

// hasCounts reports whether any call's size is recorded.
func (r *recording) hasCounts() bool {
	return slices.ContainsFunc(r.streams, func(s *stream) bool {
		return s.counted && slices.ContainsFunc(s.calls, func(call record) bool { return call.amount > 0 })
	})
}

// readRank reads the first of a rank's files that is whole and gives sizes, or else the one with the most calls. Whatever
// is wrong with the files is in the recording's faults.
func readRank(ctx context.Context, files rankFiles) *recording {
	best := newRecording(files.folder)
	var faults []error
	if len(files.sources) == 0 {
		faults = append(faults, notExported(files.folder))
	}
	for _, source := range files.sources {
		r := newRecording(source.path)
		err := source.read(ctx, r)
		r.finish()
		if r.cut = err != nil; r.cut {
			faults = append(faults, err)
		}
		sufficient := !r.cut && r.hasCounts()
		if sufficient || r.calls > best.calls {
			best = r
		}
		if sufficient {
			break
		}
	}
	if best.calls == 0 && len(faults) == 0 {
		faults = append(faults, &input.Error{File: files.sources[0].path, Problem: "holds no hcom_ call that is understood",
			Fix: "profile a step that communicates, with the NPU activity on"})
	}
	best.faults = faults
	if files.matrix != "" && best.calls > 0 {
		best.keep(readMatrix(ctx, files.matrix, best))
	}
	best.identify(files)
	return best
}

func (r *recording) keep(fault error) {
	if fault != nil {
		r.faults = append(r.faults, fault)
	}
}

func (r *recording) notef(format string, args ...any) {
	r.notes = lists.AppendNew(r.notes, fmt.Sprintf(format, args...))
}

// addStep marks a step. Its duration is taken as unknown unless it is plausible.
func (r *recording) addStep(number string, duration model.Time) {
	if !(duration > 0 && duration < 1e15) {
		duration = 0
	}
	r.steps[number] = max(r.steps[number], duration)
}

// setName takes what a profile calls a group: its name, its hash, or in older traces only a running number.
func (s *stream) setName(name string) {
	switch number, err := strconv.ParseUint(name, 10, 64); {
	case err == nil && number >= 1000 && digitsOf(number) == s.digits:
		s.hash = number
	case err != nil && name != "" && name != "N/A":
		s.name, s.hash = name, GroupHash(name)
	}
}
