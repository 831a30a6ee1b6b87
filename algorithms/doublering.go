package algorithms

import "hcclsim/internal/schedule"

// DoubleRing runs two opposite rings, each on half of every slice, as inside an A3 server. Each is a
// plain ring on a stream of its own, and the streams meet only before and after a pass.
func DoubleRing() Algorithm {
	reduceScatter := func(d Data) schedule.Schedule {
		return d.onTwoStreams(schedule.Repeat(d.Ranks-1, schedule.Step(adding(d.doubleRingTransfer(d.reduceTurn(0).repeated())))))
	}
	allGather := func(d Data) schedule.Schedule {
		return d.onTwoStreams(schedule.Repeat(d.Ranks-1, schedule.Step(d.doubleRingTransfer(d.allGatherTurn(0).repeated()))))
	}
	return define(Algorithm{
		Name:          "double-ring",
		ReduceScatter: reduceScatter,
		AllGather:     allGather,
		AllReduce:     func(d Data) schedule.Schedule { return schedule.Sequence(reduceScatter(d), allGather(d)) },
		Scatter: func(d Data) schedule.Schedule {
			return d.ringPass(func(t turn) schedule.Transfer { return rejoined(d.doubleRingTransfer(t), 2, d.pieces()) }, d.scatterTurn)
		},
		Gather: func(d Data) schedule.Schedule {
			return d.onTwoStreams(steps(d.Ranks-1, func(step int) schedule.Transfer { return d.doubleRingTransfer(d.gatherTurn(step)) }))
		},
	})
}

// onTwoStreams closes a pass of both rings with a barrier on each, and counts their fork and join there.
func (d Data) onTwoStreams(pass schedule.Schedule) schedule.Schedule {
	return schedule.Sequence(pass, schedule.Step(rejoined(d.barrierOnBothRings(), 1, 1)))
}

func (d Data) barrierOnBothRings() schedule.Transfer {
	both := barrier(d.Ranks)
	both.Peers = 2
	return both
}

// rejoined has the main stream fork and join that many side streams, so many times. Each costs a post and a
// wait both ways. In series lie the main stream's tasks, or else those of the first side stream, which waits
// while the main stream collects the others.
func rejoined(transfer schedule.Transfer, sideStreams, times int) schedule.Transfer {
	inSeries := max(2*sideStreams, sideStreams+3)
	transfer.Syncs += times * inSeries
	transfer.Beside += times * (4*sideStreams - inSeries)
	return transfer
}

// doubleRingTransfer is a turn of the ring together with its mirror image about the root.
func (d Data) doubleRingTransfer(t turn) schedule.Transfer {
	rings := opposite{
		forward:  senderRange(d.Ranks, t.first, t.count, 1),
		backward: senderRange(d.Ranks, 2*d.Root-(t.first+t.count-1), t.count, -1),
	}
	transfer := d.move(rings, d.slice()/2, readyAndDone, func(hop schedule.Hop) []schedule.Chunk {
		offset := t.offsetAt(hop)
		if d.forwards(hop) {
			return schedule.Parts(oneSlot(d.wrap(hop.From+offset)), 0, 0.5)
		}
		return schedule.Parts(oneSlot(d.wrap(hop.From-offset)), 0.5, 1)
	})
	transfer.Peers = 2
	return transfer
}

// forwards tells the rings apart, also where two members are each other's only neighbour.
func (d Data) forwards(hop schedule.Hop) bool { return hop.Nth == 0 && hop.To == d.wrap(hop.From+1) }

// opposite is a step of both rings.
type opposite struct{ forward, backward shift }

func (o opposite) Sends(rank int32, out []schedule.Send) []schedule.Send {
	return o.backward.Sends(rank, o.forward.Sends(rank, out))
}

func (o opposite) Period(ranks int32) int32 {
	return max(o.forward.Period(ranks), o.backward.Period(ranks))
}
