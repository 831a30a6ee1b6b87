package engine

import (
	"slices"

	"hcclsim/internal/schedule"
	"hcclsim/model"
)

// program is a schedule flattened to a list of ops.

// A place in its execution is an op and a seq, the number of steps that come before it if loops are
// unrolled and branches run one after another. Loop counters derive from seq.
type program struct {
	ops       []op
	transfers []transfer
	patterns  []routed // distinct, in order of first use
	phases    []string
	steps     int64
	lanes     int32 // streams that a rank may have at once; lane 0 is its main one
	loops     int32
}

type opKind uint8

const (
	stepOp opKind = iota
	loopOp        // followed by the body and a loopEndOp
	loopEndOp
	forkOp   // followed by its branches
	branchOp // followed by the body and a branchEndOp
	branchEndOp
)

const noLoop = -1

type op struct {
	kind  opKind
	next  int32 // the op after this one and all that it encloses
	loop  int32 // the innermost loopOp around it, or noLoop
	seq   int64 // when every loop around it is in its first turn
	steps int64 // that it encloses, with loops unrolled

	phase, firstTransfer, endTransfer int32 // of a step

	body    int64 // of a loop: the steps of one turn
	ordinal int32 // of a loop: its number among the loops

	lane int32 // of a branch: the lane that runs it; of its end: the lane that forked it

	solo int32 // of a fork: the branch that the sweep may take over, or 0

	busySpanEnd int32 // if not 0, the sweep gives the ops from here to there to the event engine
}

// routed is all of a transfer that decides which resources it uses.
type routed struct {
	pattern schedule.Pattern
	via     model.Link
}

type transfer struct {
	*schedule.Transfer
	pattern    int32 // in program.patterns
	firstPrice int32 // where the prices of its table's kinds start
}

func (p *program) end() int32 { return int32(len(p.ops)) }

func (p *program) transfersOf(step *op) []transfer {
	return p.transfers[step.firstTransfer:step.endTransfer]
}

// lastOf is the last of the ops from..to that none of them encloses.
func (p *program) lastOf(from, to int32) int32 {
	for p.ops[from].next != to {
		from = p.ops[from].next
	}
	return from
}

// turnsOf is how often an op runs.
func (p *program) turnsOf(o *op) float64 {
	turns := 1.0
	for pc := o.loop; pc != noLoop; pc = p.ops[pc].loop {
		turns *= float64(p.ops[pc].steps / p.ops[pc].body)
	}
	return turns
}

// within is how many steps of the loop come before seq, which must be one of them.
func (p *program) within(loop *op, seq int64) int64 {
	if loop.loop == noLoop {
		return seq - loop.seq
	}
	outer := &p.ops[loop.loop]
	return p.within(outer, seq)%outer.body - (loop.seq - outer.seq)
}

// scope is what a part of a schedule inherits from those around it.
type scope struct {
	phase          string
	loop           int32
	lane, freeLane int32
}

type flattener struct {
	program
	patternIndex map[routed]int32
	err          error
}

func flatten(s schedule.Schedule) (*program, error) {
	f := flattener{patternIndex: map[routed]int32{}}
	var size census
	if size.count(&s); size.ops <= maxOps {
		f.ops, f.transfers = make([]op, 0, size.ops), make([]transfer, 0, size.transfers)
	}
	f.lanes = f.add(&s, scope{loop: noLoop, freeLane: 1})
	return &f.program, f.err
}

// census is the room that a program needs. Growing into it would cost more than the flattening.
type census struct{ ops, transfers int }

func (c *census) count(s *schedule.Schedule) {
	switch {
	case s.Kind == schedule.OneStep:
		c.ops, c.transfers = c.ops+1, c.transfers+len(s.Transfers)
	case s.Kind == schedule.Repeated && s.Count > 1:
		c.ops += 2
	case s.Kind == schedule.SideBySide:
		c.ops += 1 + 2*len(s.Parts)
	}
	for i := 0; i < len(s.Parts) && c.ops <= maxOps; i++ {
		c.count(&s.Parts[i])
	}
}

// add appends the ops of s, and returns the first lane that it leaves free.
func (f *flattener) add(s *schedule.Schedule, in scope) int32 {
	if len(f.ops) > maxOps {
		f.err = &LimitError{Limit: "distinct steps", Need: float64(len(f.ops)), Most: maxOps}
	}
	if s.Empty() || f.err != nil {
		return in.freeLane
	}
	if in.phase == "" {
		in.phase = s.Phase
	}
	free := in.freeLane
	switch s.Kind {
	case schedule.OneStep:
		f.addStep(s, in)
	case schedule.Repeated:
		free = f.addLoop(s, in)
	case schedule.SideBySide:
		free = f.addFork(s, in)
	case schedule.InSequence:
		for i := range s.Parts {
			free = max(free, f.add(&s.Parts[i], in))
		}
	}
	return free
}

func (f *flattener) addStep(s *schedule.Schedule, in scope) {
	phase := slices.Index(f.phases, in.phase)
	if phase < 0 {
		phase, f.phases = len(f.phases), append(f.phases, in.phase)
	}
	first := int32(len(f.transfers))
	for i := range s.Transfers {
		key := routed{s.Transfers[i].Pattern, s.Transfers[i].Via}
		index, known := f.patternIndex[key]
		if !known {
			index, f.patterns = int32(len(f.patterns)), append(f.patterns, key)
			f.patternIndex[key] = index
		}
		f.transfers = append(f.transfers, transfer{Transfer: &s.Transfers[i], pattern: index})
	}
	pc := f.open(op{kind: stepOp, phase: int32(phase), firstTransfer: first, endTransfer: int32(len(f.transfers))}, in)
	f.steps++
	f.close(pc)
}

func (f *flattener) addLoop(s *schedule.Schedule, in scope) int32 {
	if s.Count == 1 {
		return f.add(&s.Parts[0], in)
	}
	pc := f.open(op{kind: loopOp, ordinal: f.loops}, in)
	f.loops++
	in.loop = pc
	free := f.add(&s.Parts[0], in)
	f.open(op{kind: loopEndOp}, in)
	loop := &f.ops[pc]
	loop.body = f.steps - loop.seq
	if steps := float64(loop.seq) + float64(loop.body)*float64(s.Count); steps > maxSteps {
		f.err = &LimitError{Limit: "steps", Need: steps, Most: maxSteps}
	}
	f.steps = loop.seq + loop.body*int64(s.Count)
	f.close(pc)
	return free
}

func (f *flattener) addFork(s *schedule.Schedule, in scope) int32 {
	fork := f.open(op{kind: forkOp}, in)
	parent := in.lane
	for i := range s.Parts {
		in.lane = in.freeLane
		in.freeLane++
		branch := f.open(op{kind: branchOp, lane: in.lane}, in)
		in.freeLane = f.add(&s.Parts[i], in)
		f.open(op{kind: branchEndOp, lane: parent}, in)
		f.close(branch)
	}
	f.close(fork)
	return in.freeLane
}

func (f *flattener) open(o op, in scope) int32 {
	o.seq, o.loop, o.next = f.steps, in.loop, f.end()+1
	f.ops = append(f.ops, o)
	return f.end() - 1
}

func (f *flattener) close(pc int32) {
	o := &f.ops[pc]
	o.next, o.steps = f.end(), f.steps-o.seq
}
