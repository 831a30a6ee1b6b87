// Package verify proves that a schedule delivers what its collective must, each contribution once, and cannot deadlock.
package verify

import (
	"errors"
	"math"

	"hcclsim/internal/schedule"
)

// Check proves that the schedule reaches the goal, or returns a *Error.
//
// It runs the steps on multisets of contributions, and compares every rank's result with the goal.
// A step's sends read the state from before the step. Only transfers with a payload take part.
//
// Within an InPasses, a chunk's fractions are those of the current chunk of the goal's slot. So an InPasses
// belongs outside any On or Across whose meaning splits slots.
//
// Time is linear in the atoms moved, and memory in ranks times atoms, where the atoms are the parts
// into which all the chunks together cut the slots.
func Check(s schedule.Schedule, g Goal) error {
	return CheckWithin(s, g, Limits{math.MaxInt, math.MaxInt})
}

// Limits bound a proof's work, in atoms.
type Limits struct {
	Held  int // on all the ranks together
	Moved int // by all the flows
}

// ErrTooLarge says that a proof was not tried, as it would pass its limits.
var ErrTooLarge = errors.New("schedule: too large to prove")

// CheckWithin is Check for a schedule that may be too large.
func CheckWithin(s schedule.Schedule, g Goal, most Limits) error {
	u, err := unroll(s, g)
	if err != nil {
		return err
	}
	moved := 0
	for _, m := range u.moves {
		atoms := u.atoms.of(m.Chunk)
		moved += atoms.end - atoms.first
	}
	if moved > most.Moved || u.atoms.count()*g.ranks > most.Held {
		return ErrTooLarge
	}
	c := newChecker(u)
	for step := 1; step < len(u.steps); step++ {
		if err := c.read(step); err != nil {
			return err
		}
		if err := c.write(step); err != nil {
			return err
		}
	}
	return c.compare()
}

type checker struct {
	*unrolled
	sums     sums
	cells    []cell     // at atom*ranks+rank
	inFlight []delivery // of the current step
}

// cell is one atom on one rank.
type cell struct {
	holds sum
	wrote int32 // the last step that did
	read  int32 // the same, but a step beside the current one is kept
	added bool  // the last write was an addition
}

type delivery struct {
	move  *move
	atom  int
	value sum
}

func newChecker(u *unrolled) *checker {
	c := &checker{unrolled: u, sums: newSums(u.goal.ranks), cells: make([]cell, u.atoms.count()*u.goal.ranks)}
	for slot, goal := range u.goal.slots {
		atoms, holders := u.atoms.of(schedule.Whole(slot)), u.goal.among(goal.from)
		for atom := atoms.first; atom < atoms.end; atom++ {
			for rank := holders.first; rank < holders.end; rank++ {
				c.cell(int32(rank), atom).holds = only(rank)
			}
		}
	}
	return c
}

func (c *checker) cell(rank int32, atom int) *cell { return &c.cells[atom*c.goal.ranks+int(rank)] }

// read puts the step's payload in flight.
func (c *checker) read(step int) error {
	c.inFlight = c.inFlight[:0]
	moves := c.movesOf(step)
	for i := range moves {
		m := &moves[i]
		atoms := c.atoms.of(m.Chunk)
		for atom := atoms.first; atom < atoms.end; atom++ {
			if _, lacks := c.lacking(m, atom); lacks {
				return c.deadlock(step, m, atom)
			}
			source := c.cell(m.sender, atom)
			if c.beside(step, source.wrote) {
				return c.flaw(Race, int(m.sender), step, m.Slot, "it sends %s, which step %d writes on another stream", c.atoms.describe(m.Slot, atom), source.wrote)
			}
			if !c.beside(step, source.read) {
				source.read = int32(step)
			}
			if m.adds || m.sender != m.receiver { // a staging copy changes no logical slot
				c.inFlight = append(c.inFlight, delivery{m, atom, source.holds})
			}
		}
	}
	return nil
}

// write lands what is in flight.
func (c *checker) write(step int) error {
	for _, d := range c.inFlight {
		m := d.move
		target := c.cell(m.receiver, d.atom)
		if other, races := c.rival(step, d, target); races {
			return c.flaw(Race, int(m.receiver), step, m.Slot, "rank %d writes %s, which a transfer of step %d may use before or after", m.sender, c.atoms.describe(m.Slot, d.atom), other)
		}
		if m.adds {
			d.value = c.sums.add(target.holds, d.value, m.receiver, int32(step))
		}
		// After adds from two streams, a read on either races with the other's.
		if !c.beside(step, target.wrote) {
			target.wrote = int32(step)
		}
		target.holds, target.added = d.value, m.adds
	}
	return nil
}

// rival returns a step whose use of the target has no order with the delivery, and needs one.
func (c *checker) rival(step int, d delivery, target *cell) (int32, bool) {
	switch {
	case int(target.wrote) == step && d.move.adds:
		return target.wrote, !target.added
	case int(target.wrote) == step:
		return target.wrote, target.added || !c.sums.same(target.holds, d.value)
	case c.beside(step, target.wrote) && (!d.move.adds || !target.added): // adds commute
		return target.wrote, true
	default:
		return target.read, c.beside(step, target.read)
	}
}

// beside reports whether an earlier step runs on another stream than step.
func (c *checker) beside(step int, earlier int32) bool {
	for _, rivals := range c.steps[step].rivals {
		if rivals.holds(int(earlier)) {
			return true
		}
	}
	return false
}

func (s span) holds(n int) bool { return s.first <= n && n < s.end }

// compare holds every result against the goal.
func (c *checker) compare() error {
	for slot, goal := range c.goal.slots {
		if goal.void {
			continue
		}
		atoms, owners := c.atoms.of(schedule.Whole(slot)), c.goal.among(goal.to)
		for atom := atoms.first; atom < atoms.end; atom++ {
			for rank := owners.first; rank < owners.end; rank++ {
				result := c.cell(int32(rank), atom)
				if twice := c.sums.repeats[result.holds]; twice.step > 0 {
					return c.flaw(Doubled, int(twice.rank), int(twice.step), slot, "it adds rank %d to %s again, which spoils the result of rank %d", twice.contributor, c.atoms.describe(slot, atom), rank)
				}
				if absent, found := c.sums.absent(result.holds, c.goal.among(goal.from)); found {
					return c.flaw(Missing, rank, int(result.wrote), slot, "%s ends without the data of rank %d", c.atoms.describe(slot, atom), absent)
				}
			}
		}
	}
	return nil
}
