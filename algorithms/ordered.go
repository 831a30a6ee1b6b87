package algorithms

import (
	"hcclsim/internal/schedule"
)

// The order-preserving reduce-scatters. Slices arrive unreduced, each in a slot of its own, and their
// owner sums them in a fixed tree.

// OrderedMesh has every rank write to its peers in batches of distances, at most batch-1 at once.
func OrderedMesh(batch int) Algorithm {
	return define(Algorithm{Name: "fixed-order mesh", ReduceScatter: func(d Data) schedule.Schedule {
		var steps []schedule.Schedule
		for from := 0; from < d.Ranks; from += batch {
			near, far := max(1, from), min(from+batch, d.Ranks)-1
			if near <= far {
				steps = append(steps, toOwners(d, distances{int32(d.Ranks), int32(near), int32(far)}, meshEffort(far-near+1)))
			}
		}
		return summed(d, steps)
	}})
}

// OrderedExchange has every rank exchange with the others in ascending order, one at a time.
func OrderedExchange() Algorithm {
	return define(Algorithm{Name: "fixed-order pairwise", ReduceScatter: func(d Data) schedule.Schedule {
		var steps []schedule.Schedule
		for _, pattern := range meetings(d.Ranks, nil) {
			steps = append(steps, toOwners(d, pattern, schedule.Effort{Handshakes: confirmed, Copies: 1}))
		}
		return summed(d, steps)
	}})
}

func toOwners(d Data, pattern schedule.Pattern, effort schedule.Effort) schedule.Schedule {
	return schedule.Step(schedule.Leg{Pattern: pattern, Bytes: d.slice(), Cargo: receiversSlice, Adds: true, Effort: effort})
}

// summed puts the copy of the rank's own slice before the transfers, and the tree of sums after them.
func summed(d Data, transfers []schedule.Schedule) schedule.Schedule {
	return schedule.Sequence(d.copySlice(), schedule.Sequence(transfers...), schedule.Step(localSums(d.slice(), d.Ranks-1)))
}

// distances is every rank sending to those near..far places ahead of it.
type distances struct{ ranks, near, far int32 }

func (p distances) Sends(rank int32, out []schedule.Send) []schedule.Send {
	for by := p.near; by <= p.far; by++ {
		out = append(out, schedule.Send{To: ahead(rank, by, p.ranks), Share: 1})
	}
	return out
}

func (p distances) Period(ranks int32) int32 { return periodIf(p.ranks == ranks, 1, ranks) }

// Shuffle is every rank passing bytes to the next. It stands for an exchange that only reorders
// slices in memory, so it names no cargo.
func Shuffle(ranks int, bytes schedule.Volume) schedule.Leg {
	return schedule.Leg{
		Pattern: rotation(ranks, 1), Bytes: bytes,
		Effort: schedule.Effort{Handshakes: confirmed, Copies: 1},
	}
}
