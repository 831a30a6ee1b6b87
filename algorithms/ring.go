package algorithms

import "hcclsim/internal/schedule"

// Ring passes data from each member to the next.
func Ring() Algorithm {
	return define(Algorithm{
		Name:          "ring",
		ReduceScatter: ringReduceScatter,
		AllGather:     ringAllGather,
		AllReduce:     ringAllReduce,
		Broadcast:     ringBroadcast,
		Reduce:        ringReduce,
		Scatter:       func(d Data) schedule.Schedule { return d.ringPass(d.ringLeg, d.scatterTurn) },
		Gather:        func(d Data) schedule.Schedule { return d.ringPass(d.ringLeg, d.gatherTurn) },
	})
}

// turn is one step round a ring: count members from first on each pass a slice to the next.
type turn struct {
	first, count int
	offset       int // the number of the slice less that of its sender
	// repeats says that the turn is the first of a Repeat, in which the offset falls by one each time.
	repeats bool
}

func (t turn) repeated() turn {
	t.repeats = true
	return t
}

func (t turn) offsetAt(hop schedule.Hop) int {
	if t.repeats {
		return t.offset - hop.Turn
	}
	return t.offset
}

func (d Data) reduceTurn(step int) turn { return turn{count: d.Ranks, offset: -1 - step} }

func (d Data) allGatherTurn(step int) turn { return turn{count: d.Ranks, offset: -step} }

// scatterTurn lets the farthest member's slice leave the root first.
func (d Data) scatterTurn(step int) turn {
	return turn{first: d.Root, count: step + 1, offset: -1 - step}
}

func (d Data) gatherTurn(step int) turn {
	return turn{first: d.Root + step + 1, count: d.Ranks - 1 - step, offset: -step}
}

func (d Data) ringLeg(t turn) schedule.Leg {
	return d.move(window(d.Ranks, t.first, t.count, 1), d.slice(), readyAndDone, func(hop schedule.Hop) []schedule.Piece {
		return oneSlot(d.wrap(hop.From + t.offsetAt(hop)))
	})
}

// ringPass is a pass whose senders change from step to step.
func (d Data) ringPass(leg func(turn) schedule.Leg, turnAt func(step int) turn) schedule.Schedule {
	return schedule.Sequence(
		steps(d.Ranks-1, func(step int) schedule.Leg { return leg(turnAt(step)) }),
		d.optional(barrier(d.Ranks)))
}

func ringReduceScatter(d Data) schedule.Schedule {
	return schedule.Sequence(
		schedule.Repeat(d.Ranks-1, schedule.Step(adding(d.ringLeg(d.reduceTurn(0).repeated())))),
		d.optional(barrier(d.Ranks)))
}

func ringAllGather(d Data) schedule.Schedule {
	return schedule.Sequence(
		schedule.Repeat(d.Ranks-1, schedule.Step(d.ringLeg(d.allGatherTurn(0).repeated()))),
		d.optional(barrier(d.Ranks)))
}

func ringAllReduce(d Data) schedule.Schedule {
	return schedule.Sequence(ringReduceScatter(d.withoutBarrier()), d.copySlice(), ringAllGather(d))
}

// ringReduce is a chain of the whole vector, with no chunks to overlap.
func ringReduce(d Data) schedule.Schedule {
	return d.chain(steps(d.Ranks-1, func(step int) schedule.Leg {
		return adding(d.moveAll(window(d.Ranks, d.Root+1+step, 1, 1), readyAndDone))
	}))
}

// ringBroadcast streams as many chunks as there are members. Over SDMA a member cannot read the next
// chunk while its successor reads the last, so chunks follow two steps apart.
func ringBroadcast(d Data) schedule.Schedule {
	gap := 2
	if d.RDMA {
		gap = 1
	}
	lastChunk, lastSender := d.Ranks-1, d.Ranks-2
	var parts []schedule.Schedule
	for step := range gap*lastChunk + lastSender + 1 {
		// Chunk c leaves the member at distance step-gap*c from the root.
		nearest, farthest := max(step-gap*lastChunk, step%gap), min(step, lastSender)
		if nearest > farthest {
			continue
		}
		senders := spaced(d.Ranks, d.Root+nearest, (farthest-nearest)/gap+1, gap, 1)
		parts = append(parts, schedule.Step(d.move(senders, d.slice(), readyAndDone, func(hop schedule.Hop) []schedule.Piece {
			return oneSlot((step - d.wrap(hop.From-d.Root)) / gap)
		})))
	}
	return d.chain(schedule.Sequence(parts...))
}

// chain opens and closes a reduce or broadcast with a flag between neighbours.
func (d Data) chain(body schedule.Schedule) schedule.Schedule {
	flag := schedule.Step(handshake(rotation(d.Ranks, 1), oneFlag))
	return schedule.Sequence(flag, body, flag)
}
