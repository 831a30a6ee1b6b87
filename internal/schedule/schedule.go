// Package schedule describes who sends what to whom, step by step, and proves such descriptions right.
//
// There is no global barrier. A rank leaves a step when its own sends, receives and local work have
// ended, and a step in which it has no part costs it nothing. Steps compose with four words:
// Sequence, Repeat (or Chunks), Across and Beside.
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
	OneStep                // Legs, all at once
	Repeated               // Parts[0], Count times
	SideBySide             // Parts, each on a stream of its own; every rank forks and joins
)

// Schedule is a tree of steps. It is immutable, and the zero value does nothing.
type Schedule struct {
	Kind  Kind
	Legs  []Leg
	Parts []Schedule
	Count int
	// Phase names this part in explanations. The outermost name wins.
	Phase string

	// window is the part of every slot that a Chunks works on.
	window   *window
	streamed bool // the step was made by Stream
}

type window struct{ from, to float64 }

// Empty reports whether the schedule has no step.
func (s Schedule) Empty() bool { return len(s.Legs) == 0 && len(s.Parts) == 0 }

// Step runs legs at once.
func Step(legs ...Leg) Schedule {
	if len(legs) == 0 {
		return Schedule{}
	}
	return Schedule{Kind: OneStep, Legs: legs}
}

// Stream is a step of a full pipeline: each leg passes on, chunk by chunk, what the legs before it
// deliver. They all flow at once, and the checker follows the data through them in order.
func Stream(legs ...Leg) Schedule {
	s := Step(legs...)
	s.streamed = true
	return s
}

// Sequence runs parts one after another. Parts on disjoint ranks still overlap in time.
func Sequence(parts ...Schedule) Schedule { return compose(InSequence, parts) }

// Beside runs parts on streams that may drift apart. Streams that join at every step are better
// written as one Step with several legs.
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

// Repeat runs body count times. Its cargoes see the iteration as Hop.Turn.
func Repeat(count int, body Schedule) Schedule {
	if count <= 0 || body.Empty() {
		return Schedule{}
	}
	return Schedule{Kind: Repeated, Parts: []Schedule{body}, Count: count}
}

// Chunks runs body count times, each time on the next equal chunk of the fractions from..to of every
// slot. The body's Bytes are those of one chunk, and its pieces' fractions count from that chunk, so that
// 1..2 is the next one. It leaves Hop.Turn alone, and must stand outside any On or Across that splits slots.
func Chunks(count int, from, to float64, body Schedule) Schedule {
	s := Repeat(count, body)
	if !s.Empty() {
		s.window = &window{from, to}
	}
	return s
}

// Named gives the schedule a phase name.
func (s Schedule) Named(phase string) Schedule {
	s.Phase = phase
	return s
}

// EachLeg returns a copy of the schedule in which edit has changed every leg.
func (s Schedule) EachLeg(edit func(*Leg)) Schedule {
	s.Legs, s.Parts = slices.Clone(s.Legs), slices.Clone(s.Parts)
	for i := range s.Legs {
		edit(&s.Legs[i])
	}
	for i := range s.Parts {
		s.Parts[i] = s.Parts[i].EachLeg(edit)
	}
	return s
}

// On renames the schedule's slots: each stands for the pieces that meaning gives, in a fresh slice.
func (s Schedule) On(meaning func(slot int) []Piece) Schedule {
	return s.EachLeg(func(leg *Leg) {
		if cargo := leg.Cargo; cargo != nil {
			leg.Cargo = func(hop Hop) []Piece { return translate(cargo(hop), meaning) }
		}
	})
}

// Tasks is the number of device tasks of a rank that takes part in every step.
func (s Schedule) Tasks() int {
	tasks := 0
	for i := range s.Legs {
		tasks += s.Legs[i].tasks()
	}
	for _, part := range s.Parts {
		tasks += part.Tasks()
	}
	return tasks * max(1, s.Count)
}

// Streams is the most streams that a rank uses at once.
func (s Schedule) Streams() int {
	streams := 0
	for i := range s.Legs {
		streams += cmp.Or(s.Legs[i].Streams, s.Legs[i].Peers, 1)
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
	for i := range s.Legs {
		if s.Legs[i].Cargo != nil {
			streams += max(1, s.Legs[i].Peers)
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
