package verify

import (
	"fmt"
	"strconv"
	"strings"
)

// Flaw is a way in which a schedule can be wrong.
type Flaw uint8

// The flaws. A slot only ever holds contributions to itself, so a wrong result is Missing or Doubled.
const (
	Missing     Flaw = iota // a result lacks a rank's contribution
	Doubled                 // a result holds a contribution more than once
	Deadlock                // a rank must send, or add to, what it does not hold
	Race                    // a result depends on which of two flows comes first
	Underweight             // a flow moves fewer bytes than it claims to carry
	Malformed               // a flow names a rank, slot or fraction that does not exist, or breaks its pattern's period
)

func (f Flaw) String() string {
	return [...]string{
		Missing: "missing contribution", Doubled: "doubled contribution", Deadlock: "deadlock",
		Race: "race", Underweight: "underweight transfer", Malformed: "malformed transfer",
	}[f]
}

// Error is the first flaw that Check found.
type Error struct {
	Flaw Flaw
	Rank int
	// Step counts from 1 with every repeat unrolled. For a missing contribution it is the last step
	// that wrote the result, or 0 if none did.
	Step  int
	Phase string // of that step, if it has one
	Slot  int    // -1 if the flaw concerns no one slot
	// Cycle lists deadlocked ranks, of which each waits for the next and the last for the first.
	// It is nil if the data would not come even without the wait.
	Cycle  []int
	Detail string
}

func (e *Error) Error() string {
	text := fmt.Sprintf("schedule: %s at rank %d", e.Flaw, e.Rank)
	if e.Step > 0 {
		text += fmt.Sprintf(", step %d", e.Step)
	}
	if e.Phase != "" {
		text += " (" + e.Phase + ")"
	}
	if e.Slot >= 0 {
		text += fmt.Sprintf(", slot %d", e.Slot)
	}
	text += ": " + e.Detail
	if len(e.Cycle) > 0 {
		var ranks []string
		for _, rank := range e.Cycle {
			ranks = append(ranks, strconv.Itoa(rank))
		}
		text += "; ranks wait in the cycle " + strings.Join(append(ranks, ranks[0]), " -> ")
	}
	return text
}
