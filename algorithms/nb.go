package algorithms

import "hcclsim/internal/schedule"

// NB is the nonuniform Bruck algorithm: every step sends twice as far ahead as the last. Slices never merge.
func NB() Algorithm {
	return define(Algorithm{
		Name:          "NB",
		ReduceScatter: nbReduceScatter,
		AllGather:     nbAllGather,
		AllReduce:     nbAllReduce,
		Scatter:       nbScatter,
		Broadcast: func(d Data) schedule.Schedule {
			return schedule.Sequence(nbScatter(d.withoutBarrier()), nbAllGather(d))
		},
	})
}

// NBBinary is NB's broadcast of small data: its scatter's tree, with the whole vector in every flow.
func NBBinary() Algorithm {
	return define(Algorithm{
		Name: "NB",
		Broadcast: func(d Data) schedule.Schedule {
			return steps(d.depth(), func(k int) schedule.Transfer {
				return d.fromRoot(k, d.moveAll(d.tree(k, 1), readyAndDone.Plus(oneFlag)), oneFlag)
			})
		},
	})
}

// nbAllReduce cuts coarsely, so that for small data it turns into a tree to and from member 0.
func nbAllReduce(d Data) schedule.Schedule {
	slices := d.coarse(d.Ranks)
	d = d.dealt(slices, d.Ranks)
	return schedule.Sequence(nbReduceScatter(d), d.copySlice(), nbAllGather(d)).On(slices.slots(d.Ranks))
}

func nbReduceScatter(d Data) schedule.Schedule {
	parts := make([]schedule.Schedule, d.depth())
	for k := range parts {
		slices := d.stride(1<<k, k+1, d.halved(k))
		parts[k] = d.skippingEmpty(adding(d.stridedTransfer(1<<k, slices, fenced)),
			d.filled() <= 1<<k && (k < d.depth()-1 || !d.turnsOnOneMember()))
	}
	return schedule.Sequence(parts...)
}

// nbAllGather is not the reducescatter run backwards: the farthest peers exchange the most.
func nbAllGather(d Data) schedule.Schedule {
	parts := make([]schedule.Schedule, d.depth())
	for k := range parts {
		count := min(1<<k, d.Ranks-1<<k)
		parts[k] = d.skippingEmpty(d.stridedTransfer(1<<k, d.stride(1-count, 0, count), fenced),
			d.filled() == 1 && (k > 0 || !d.turnsOnOneMember()))
	}
	return schedule.Sequence(parts...)
}

// turnsOnOneMember reports whether the last member to send to member 0 is also the first to receive from it.
// No flag between them is then early.
func (d Data) turnsOnOneMember() bool { return d.Ranks-1<<(d.depth()-1) == 1 }

// skippingEmpty is the transfer's step without the flows that carry nothing. Over SDMA their barrier stays.
// In a step of a tree, no rank both sends and receives.
func (d Data) skippingEmpty(transfer schedule.Transfer, tree bool) schedule.Schedule {
	loaded, isSparse := transfer.Pattern.(sparse)
	if !isSparse {
		return schedule.Step(transfer)
	}
	idle := loaded
	loaded.keeps, idle.keeps = loadedFlows, emptyFlows
	transfer.Pattern = loaded
	if tree {
		transfer = d.flagHidden(transfer, oneFlag)
	}
	if d.RDMA {
		return schedule.Step(transfer)
	}
	barrier := handshake(idle, schedule.Handshakes{SDMA: readyAndDone.SDMA})
	barrier.Elsewhere = true
	return schedule.Step(transfer, barrier)
}

func nbScatter(d Data) schedule.Schedule {
	return schedule.Sequence(
		steps(d.depth(), func(k int) schedule.Transfer {
			return d.fromRoot(k, d.treeTransfer(k, 1, readyAndDone.Plus(oneFlag)), oneFlag)
		}),
		d.optional(barrier(d.Ranks)))
}
