package algorithms

import (
	"slices"

	"hcclsim/internal/schedule"
)

// Rings runs a ring in each of the given orders, side by side, each on an equal part of every slice.
func Rings(name string, orders [][]int) Algorithm {
	groups := make([]*schedule.Groups, len(orders))
	for i, order := range orders {
		groups[i] = schedule.NewGroups(len(order), [][]int{order})
	}
	onAll := func(form func(Data) schedule.Schedule) func(Data) schedule.Schedule {
		return func(d Data) schedule.Schedule {
			width := 1 / float64(len(orders))
			rings := make([]schedule.Schedule, len(orders))
			for i, order := range orders {
				own := d
				own.Bytes, own.Root = d.Bytes*schedule.Volume(width), slices.Index(order, d.Root)
				rings[i] = schedule.Across(groups[i], form(own), func(_, slot int) []schedule.Chunk {
					return []schedule.Chunk{{Slot: order[slot], From: float64(i) * width, To: float64(i+1) * width}}
				})
			}
			// The main stream forks the others, runs a ring, and joins them.
			forks := withForks(LocalCopy(d.Ranks, 0, 0), mainFork(len(orders)-1))
			return schedule.Sequence(schedule.Step(forks), schedule.Beside(rings...))
		}
	}
	ring := Ring()
	return Algorithm{
		Name: name, ReduceScatter: onAll(ring.ReduceScatter), AllGather: onAll(ring.AllGather),
		Scatter: onAll(ring.Scatter), Gather: onAll(ring.Gather),
	}
}

// InOrder is an allreduce of whole vectors whose members take their places in the given order.
func InOrder(order []int, a Algorithm) Algorithm {
	group := schedule.NewGroups(len(order), [][]int{order})
	return Algorithm{Name: a.Name, AllReduce: func(d Data) schedule.Schedule {
		return schedule.Across(group, a.AllReduce(d), func(_, slot int) []schedule.Chunk { return oneSlot(order[slot]) })
	}}
}
