package algorithms

import (
	"math/bits"

	"hcclsim/internal/schedule"
)

// NHR is the nonuniform hierarchical ring: halving and doubling for any number of members, in which the
// nearest peer gets the most data. It always slices; NHRTree is its form for small data.
func NHR() Algorithm {
	return define(Algorithm{
		Name:          "NHR",
		ReduceScatter: func(d Data) schedule.Schedule { return steps(d.depth(), d.nhrReduce) },
		AllGather:     func(d Data) schedule.Schedule { return d.backwards(d.nhrGather) },
		Scatter:       func(d Data) schedule.Schedule { return steps(d.depth(), d.nhrScatter) },
		AllReduce: func(d Data) schedule.Schedule {
			return schedule.Sequence(steps(d.depth(), d.reordered(d.nhrReduce)), d.copySlice(), d.backwards(d.reordered(d.nhrGather)))
		},
		Broadcast: func(d Data) schedule.Schedule {
			return schedule.Sequence(steps(d.depth(), d.reordered(d.nhrScatter)), d.backwards(d.reordered(d.nhrGather)))
		},
	})
}

func (d Data) backwards(transfer func(k int) schedule.Transfer) schedule.Schedule {
	return steps(d.depth(), func(step int) schedule.Transfer { return transfer(d.depth() - 1 - step) })
}

// nhrSlices is the slices of step k, which run downwards from the sender's number plus last.
func (d Data) nhrSlices(k, last int) stride {
	count := d.halved(k)
	return d.stride(last-(count-1)<<(k+1), k+1, count)
}

func (d Data) nhrReduce(k int) schedule.Transfer {
	return adding(d.stridedTransfer(-1<<k, d.nhrSlices(k, -1<<k), d.withStepBarrier(confirmed)))
}

func (d Data) nhrGather(k int) schedule.Transfer {
	return d.stridedTransfer(1<<k, d.nhrSlices(k, 0), confirmed)
}

func (d Data) nhrScatter(k int) schedule.Transfer {
	return d.fromRoot(k, d.treeTransfer(k, -1, confirmed), rdmaFlag)
}

// withStepBarrier adds the optional barrier that follows each of NHR's reducing steps over RDMA.
func (d Data) withStepBarrier(flags schedule.Handshakes) schedule.Handshakes {
	if d.NoBarrier {
		return flags
	}
	return flags.Plus(schedule.Handshakes{RDMA: confirmed.RDMA})
}

// reordered lays the slices out so that those of a step touch in memory, and merge into fewer copies.
// The layout splits them by parity for as long as their number is even, and once more.
func (d Data) reordered(transfer func(k int) schedule.Transfer) func(k int) schedule.Transfer {
	evenSplits := bits.TrailingZeros(uint(d.Ranks))
	return func(k int) schedule.Transfer {
		merged := transfer(k)
		switch {
		case k < evenSplits:
			merged.Copies = min(merged.Copies, d.pieces())
		case k == evenSplits:
			merged.Copies = min(merged.Copies, 2*d.pieces())
		}
		return merged
	}
}

// NHRTree is NHR's one-tree or "one-shot" form, which moves the whole vector in every flow.
func NHRTree() Algorithm {
	return define(Algorithm{
		Name:      "NHR",
		Reduce:    nhrTreeReduce,
		Broadcast: func(d Data) schedule.Schedule { return nhrTreeBroadcast(d, 0) },
		AllReduce: func(d Data) schedule.Schedule {
			d.Root = 0
			copyAtRoot := schedule.Step(LocalCopy(1, d.Bytes, d.pieces()))
			return schedule.Sequence(nhrTreeReduce(d), copyAtRoot, nhrTreeBroadcast(d, d.depth()))
		},
	})
}

func nhrTreeReduce(d Data) schedule.Schedule {
	return steps(d.depth(), func(k int) schedule.Transfer {
		children := spaced(d.Ranks, d.Root+1<<k, d.halved(k), 2<<k, -1<<k)
		// Over SDMA the parent reads, and goes on without waiting for its last flag to arrive.
		return adding(d.flagHidden(d.moveAll(children, readyAndDone), sdmaFlag))
	})
}

// nhrTreeBroadcast follows so many steps of the same tree.
func nhrTreeBroadcast(d Data, before int) schedule.Schedule {
	return steps(d.depth(), func(step int) schedule.Transfer {
		k := d.depth() - 1 - step
		return d.fromRoot(before+step, d.moveAll(spaced(d.Ranks, d.Root, d.halved(k), 2<<k, 1<<k), confirmed), rdmaFlag)
	})
}
