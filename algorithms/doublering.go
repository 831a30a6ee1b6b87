package algorithms

import "hcclsim/internal/schedule"

// DoubleRing runs two opposite rings in lockstep, each on half of every slice, as inside an A3 server.
// Its reducescatter includes the copies from the user's input, and its allgather those to the user's
// output, because they run beside the steps.
func DoubleRing() Algorithm {
	return define(Algorithm{
		Name:          "double-ring",
		ReduceScatter: doubleRingReduceScatter,
		AllGather:     doubleRingAllGather,
		AllReduce: func(d Data) schedule.Schedule {
			return schedule.Sequence(doubleRingReduceScatter(d), doubleRingAllGather(d))
		},
		Scatter: func(d Data) schedule.Schedule { return d.ringPass(d.doubleRingLeg, d.scatterTurn) },
		Gather:  func(d Data) schedule.Schedule { return d.ringPass(d.doubleRingLeg, d.gatherTurn) },
	})
}

func doubleRingReduceScatter(d Data) schedule.Schedule {
	lastStep := d.Ranks - 2
	stageNext := LocalCopy(d.Ranks, d.slice(), d.pieces())
	return schedule.Sequence(
		schedule.Step(LocalCopy(d.Ranks, d.slices(2), 2*d.pieces())),
		schedule.Repeat(lastStep, schedule.Step(adding(d.doubleRingLeg(d.reduceTurn(0).repeated())), stageNext)),
		schedule.Step(adding(d.doubleRingLeg(d.reduceTurn(lastStep)))))
}

func doubleRingAllGather(d Data) schedule.Schedule {
	copyOut := LocalCopy(d.Ranks, d.slice(), d.pieces())
	return schedule.Sequence(
		schedule.Repeat(d.Ranks-1, schedule.Step(d.doubleRingLeg(d.allGatherTurn(0).repeated()), copyOut)),
		d.optional(barrier(d.Ranks)))
}

// doubleRingLeg is a turn of the ring together with its mirror image about the root.
func (d Data) doubleRingLeg(t turn) schedule.Leg {
	rings := opposite{
		forward:  window(d.Ranks, t.first, t.count, 1),
		backward: window(d.Ranks, 2*d.Root-(t.first+t.count-1), t.count, -1),
	}
	leg := d.move(rings, d.slice()/2, readyAndDone, func(hop schedule.Hop) []schedule.Piece {
		offset := t.offsetAt(hop)
		if hop.Nth == 0 && hop.To == d.wrap(hop.From+1) {
			return schedule.Parts(oneSlot(d.wrap(hop.From+offset)), 0, 0.5)
		}
		return schedule.Parts(oneSlot(d.wrap(hop.From-offset)), 0.5, 1)
	})
	// The streams join and fork before every piece.
	leg.Peers, leg.Syncs, leg.Lockstep = 2, 5*d.pieces(), true
	return leg
}

// opposite is a step of both rings.
type opposite struct{ forward, backward shift }

func (o opposite) Sends(rank int32, out []schedule.Send) []schedule.Send {
	return o.backward.Sends(rank, o.forward.Sends(rank, out))
}
