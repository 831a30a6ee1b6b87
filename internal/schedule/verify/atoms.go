package verify

import (
	"fmt"
	"slices"

	"hcclsim/internal/schedule"
)

// sameCut is the distance within which two fractions of a slot differ only by rounding.
const sameCut = 1e-9

// atoms cuts the slots at both ends of every chunk, so that a chunk is a run of whole atoms.
type atoms struct {
	cuts  [][]float64 // by slot, ascending, without 0 and 1
	first []int       // by slot, its first atom; then the number of atoms
}

func newAtoms(slots int) atoms {
	return atoms{cuts: make([][]float64, slots), first: make([]int, slots+1)}
}

func (a *atoms) cut(p schedule.Chunk) {
	for _, at := range [...]float64{p.From, p.To} {
		if at <= sameCut || at >= 1-sameCut {
			continue
		}
		cuts := a.cuts[p.Slot]
		if i, _ := slices.BinarySearch(cuts, at-sameCut); i == len(cuts) || cuts[i] > at+sameCut {
			a.cuts[p.Slot] = slices.Insert(cuts, i, at)
		}
	}
}

// number names the atoms, once all the cuts are made.
func (a *atoms) number() {
	for slot, cuts := range a.cuts {
		a.first[slot+1] = a.first[slot] + len(cuts) + 1
	}
}

func (a *atoms) count() int { return a.first[len(a.cuts)] }

func (a *atoms) of(p schedule.Chunk) span {
	return span{a.startingAt(p.Slot, p.From), a.startingAt(p.Slot, p.To)}
}

func (a *atoms) startingAt(slot int, at float64) int {
	switch {
	case at <= sameCut:
		return a.first[slot]
	case at >= 1-sameCut:
		return a.first[slot+1]
	}
	i, _ := slices.BinarySearch(a.cuts[slot], at-sameCut)
	return a.first[slot] + i + 1
}

// describe names an atom of a slot in an error.
func (a *atoms) describe(slot, atom int) string {
	if len(a.cuts[slot]) == 0 {
		return "the slot"
	}
	ends := slices.Concat([]float64{0}, a.cuts[slot], []float64{1})[atom-a.first[slot]:]
	return fmt.Sprintf("part %.6g..%.6g", ends[0], ends[1])
}
