package algorithms

import "hcclsim/internal/schedule"

// Pairwise is the alltoall with one peer at a time. Each member first copies its own block, and a barrier
// follows each flow.
func Pairwise() Algorithm {
	return define(Algorithm{
		Name: "pairwise",
		AllToAll: func(d Data) schedule.Schedule {
			return schedule.Sequence(d.copySlice(), steps(d.Ranks-1, func(step int) schedule.Transfer {
				return d.pairedMove(rotation(d.Ranks, step+1))
			}))
		},
	})
}

// StagedMesh is Pairwise with all its steps at once. The main stream takes the first peer, and a side stream each other.
func StagedMesh() Algorithm {
	return define(Algorithm{
		Name: "mesh",
		AllToAll: func(d Data) schedule.Schedule {
			read := d.pairedMove(allToAll(d.Ranks))
			read.Peers = d.Ranks - 1
			if side := read.Peers - 1; side > 0 {
				// The main stream's peer is on the last stream: all the forks, that stream's wait, and all the joins.
				read.Overhead = withSyncs(read.Overhead, side, 2*side+1)
			}
			return schedule.Sequence(d.copySlice(), schedule.Step(read))
		},
	})
}

func (d Data) pairedMove(pattern schedule.Pattern) schedule.Transfer {
	return d.move(pattern, d.slice(), readyAndDone.Plus(readyAndDone), d.blockForReceiver)
}
