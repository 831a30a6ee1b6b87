package algorithms

import (
	"math/bits"

	"hcclsim/internal/schedule"
)

// Doubling is for small data: few steps, each of the whole vector. Its allreduce exchanges with the
// nearest partner first; members beyond a power of two fold in before and are served after. Its
// broadcast is a binomial tree.
func Doubling() Algorithm {
	return define(Algorithm{
		Name:      "doubling",
		AllReduce: doublingAllReduce,
		Broadcast: func(d Data) schedule.Schedule {
			return steps(d.depth(), func(k int) schedule.Transfer { return d.moveAll(d.tree(k, 1), confirmed) })
		},
	})
}

func doublingAllReduce(d Data) schedule.Schedule {
	core := 1 << (bits.Len(uint(d.Ranks)) - 1)
	var parts []schedule.Schedule
	for bit := 1; bit < core; bit *= 2 {
		if bit > 1 {
			// A partner must read a sum that is not being added to.
			parts = append(parts, schedule.Step(LocalCopy(core, d.Bytes, d.pieces())))
		}
		parts = append(parts, schedule.Step(adding(d.moveAll(swap{int32(core), int32(bit)}, confirmed))))
	}
	exchanges := schedule.Sequence(parts...)
	leftover := d.Ranks - core
	if leftover == 0 {
		return exchanges
	}
	return schedule.Sequence(
		schedule.Step(adding(d.moveAll(senderRange(d.Ranks, core, leftover, -core), confirmed))),
		exchanges,
		schedule.Step(d.moveAll(senderRange(d.Ranks, 0, leftover, core), confirmed)))
}

// Halving is the reducescatter of small data: recursive halving, farthest partner first, with no barriers.
// HCCL uses it on a power of two; any other number of members pairs up as in HalvingDoubling.
func Halving() Algorithm {
	return define(Algorithm{
		Name: "halving",
		ReduceScatter: func(d Data) schedule.Schedule {
			return HalvingDoubling().ReduceScatter(d).EachTransfer(func(transfer *schedule.Transfer) { transfer.Handshakes = confirmed })
		},
	})
}

// nearestFirst is textbook halving and doubling, whose largest flows go to the nearest partner.
// It needs a power of two.
func nearestFirst() Algorithm {
	// Step k moves the slices that agree with the owner's number in bits 0..k.
	transfer := func(d Data, k int, owner func(schedule.Hop) int) schedule.Transfer {
		return d.move(swap{int32(d.Ranks), 1 << k}, d.slices(d.halved(k)), confirmed, func(hop schedule.Hop) []schedule.Chunk {
			var pieces []schedule.Chunk
			for slot := owner(hop) % (2 << k); slot < d.Ranks; slot += 2 << k {
				pieces = append(pieces, schedule.Whole(slot))
			}
			return pieces
		})
	}
	halve := func(d Data) schedule.Schedule {
		return steps(d.depth(), func(k int) schedule.Transfer {
			return adding(transfer(d, k, func(hop schedule.Hop) int { return hop.To }))
		})
	}
	double := func(d Data) schedule.Schedule {
		return d.backwards(func(k int) schedule.Transfer { return transfer(d, k, func(hop schedule.Hop) int { return hop.From }) })
	}
	return define(Algorithm{
		Name: "rhd", ReduceScatter: halve, AllGather: double,
		AllReduce: func(d Data) schedule.Schedule { return schedule.Sequence(halve(d), double(d)) },
	})
}
