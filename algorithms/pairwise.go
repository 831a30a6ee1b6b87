package algorithms

import "hcclsim/internal/schedule"

// Pairwise is the alltoall with one peer at a time. Each member first copies its own block.
func Pairwise() Algorithm {
	return define(Algorithm{
		Name: "pairwise",
		AllToAll: func(d Data) schedule.Schedule {
			return schedule.Sequence(d.copySlice(), steps(d.Ranks-1, func(step int) schedule.Leg {
				return d.move(rotation(d.Ranks, step+1), d.slice(), readyAndDone.Plus(readyAndDone), d.blockForReceiver)
			}))
		},
	})
}
