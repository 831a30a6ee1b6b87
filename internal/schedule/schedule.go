// Package schedule describes who sends what to whom, step by step.
//
// There is no global barrier. A rank leaves a step when its own sends, receives and local work have
// ended, and a step in which it has no part costs it nothing. Steps compose with four words:
// Sequence, Repeat (or InPasses), Across and Beside.
package schedule

import (
	"cmp"
	"slices"
)

// Kind says which word made a Schedule.
type Kind uint8

// The kinds of schedule.
const (
	InSequence Kind = iota // Parts, one after another
	OneStep                // Transfers, all at once
	Repeated               // Parts[0], Count times
	SideBySide             // Parts, each on a stream of its own; every rank forks and joins
)

// Schedule is a tree of steps. It is immutable, and the zero value does nothing.
type Schedule struct {
	Kind      Kind
	Transfers []Transfer
	Parts     []Schedule
	Count     int
	// Phase names this part in explanations. The outermost name wins.
	Phase string

	// Portion is set by InPasses, and Pipelined by Pipeline. The engine reads neither.
	Portion   *Portion
	Pipelined bool
}

// Portion is the fractions From..To of every slot.
type Portion struct{ From, To float64 }

// Empty reports whether the schedule has no step.
func (s Schedule) Empty() bool { return len(s.Transfers) == 0 && len(s.Parts) == 0 }

// Step runs transfers at once.
func Step(transfers ...Transfer) Schedule {
	if len(transfers) == 0 {
		return Schedule{}
	}
	return Schedule{Kind: OneStep, Transfers: transfers}
}

// Pipeline is a step in which a pipeline is full: each transfer passes on, chunk by chunk, what the transfers before it
// deliver. They all flow at once, and the checker follows the data through them in order.
func Pipeline(transfers ...Transfer) Schedule {
	s := Step(transfers...)
	s.Pipelined = true
	return s
}

// Sequence runs parts one after another. Parts on disjoint ranks still overlap in time.
func Sequence(parts ...Schedule) Schedule { return compose(InSequence, parts) }

// Beside runs parts on streams that may drift apart. Streams that join at every step are better
// written as one Step with several transfers.
func Beside(parts ...Schedule) Schedule { return compose(SideBySide, parts) }

func compose(kind Kind, parts []Schedule) Schedule {
	if slices.ContainsFunc(parts, Schedule.Empty) {
		parts = slices.DeleteFunc(slices.Clone(parts), Schedule.Empty)
	}
	if len(parts) == 1 {
		return parts[0]
	}
	return Schedule{Kind: kind, Parts: parts}
}

// Repeat runs body count times. Its payloads see the iteration as Hop.Turn.
func Repeat(count int, body Schedule) Schedule {
	if count <= 0 || body.Empty() {
		return Schedule{}
	}
	return Schedule{Kind: Repeated, Parts: []Schedule{body}, Count: count}
}

// InPasses runs body count times, each time on the next equal part of the fractions from..to of every slot. The
// body's Bytes are those of one pass, and its chunks' fractions count from that pass's part, so that 1..2 is the
// next one. It leaves Hop.Turn alone, and must stand outside any On or Across that splits slots.
func InPasses(count int, from, to float64, body Schedule) Schedule {
	s := Repeat(count, body)
	if !s.Empty() {
		s.Portion = &Portion{from, to}
	}
	return s
}

// Pass is where a step stands in the loops around it.
type Pass struct {
	Turn int   // of the innermost Repeat
	Part Chunk // the fractions of every slot that the step works on
}

// FirstPass is that of a step outside any loop.
func FirstPass() Pass { return Pass{Part: Whole(0)} }

// Within is the pass of a Repeat's or an InPasses' body, the ith time round.
func (p Pass) Within(loop Schedule, i int) Pass {
	if loop.Portion == nil {
		p.Turn = i
		return p
	}
	count := float64(loop.Count)
	p.Part = p.Part.Part(loop.Portion.From, loop.Portion.To).Part(float64(i)/count, float64(i+1)/count)
	return p
}

// Named gives the schedule a phase name.
func (s Schedule) Named(phase string) Schedule {
	s.Phase = phase
	return s
}

// EachTransfer returns a copy of the schedule in which edit has changed every transfer.
func (s Schedule) EachTransfer(edit func(*Transfer)) Schedule {
	s.Transfers, s.Parts = slices.Clone(s.Transfers), slices.Clone(s.Parts)
	for i := range s.Transfers {
		edit(&s.Transfers[i])
	}
	for i := range s.Parts {
		s.Parts[i] = s.Parts[i].EachTransfer(edit)
	}
	return s
}

// On renames the schedule's slots: each stands for the chunks that meaning gives, in a fresh slice.
func (s Schedule) On(meaning func(slot int) []Chunk) Schedule {
	return s.EachTransfer(func(transfer *Transfer) {
		if payload := transfer.Payload; payload != nil {
			transfer.Payload = func(hop Hop) []Chunk { return translate(payload(hop), meaning) }
		}
	})
}

// Tasks is the number of device tasks of a rank that takes part in every step.
func (s Schedule) Tasks() int {
	tasks := 0
	for i := range s.Transfers {
		tasks += s.Transfers[i].tasks()
	}
	for _, part := range s.Parts {
		tasks += part.Tasks()
	}
	return tasks * max(1, s.Count)
}

// Streams is the most streams that a rank uses at once.
func (s Schedule) Streams() int {
	streams := 0
	for i := range s.Transfers {
		streams += cmp.Or(s.Transfers[i].Streams, s.Transfers[i].Peers, 1)
	}
	for _, part := range s.Parts {
		if s.Kind == SideBySide {
			streams += part.Streams()
		} else {
			streams = max(streams, part.Streams())
		}
	}
	return streams
}

// CopyStreams is the most streams on which a rank copies to or from other ranks at once. Those that only signal are left out.
func (s Schedule) CopyStreams() int {
	streams := 0
	for i := range s.Transfers {
		if s.Transfers[i].Payload != nil {
			streams += max(1, s.Transfers[i].Peers)
		}
	}
	for _, part := range s.Parts {
		if s.Kind == SideBySide {
			streams += part.CopyStreams()
		} else {
			streams = max(streams, part.CopyStreams())
		}
	}
	return streams
}
