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
		Scatter:       func(d Data) schedule.Schedule { return d.ringPass(d.ringTransfer, d.scatterTurn) },
		Gather:        func(d Data) schedule.Schedule { return d.ringPass(d.ringTransfer, d.gatherTurn) },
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

func (d Data) ringTransfer(t turn) schedule.Transfer {
	senders := senderRange(d.Ranks, t.first, t.count, 1)
	transfer := d.move(senders, d.slice(), readyAndDone, func(hop schedule.Hop) []schedule.Chunk {
		return oneSlot(d.wrap(hop.From + t.offsetAt(hop)))
	})
	if d.uneven() {
		transfer.Pattern = unevenTurn{senders, int32(d.wrap(t.offset)), int32(d.filled()), d.larger}
	}
	return transfer
}

// unevenTurn is a turn whose slices differ in size.
type unevenTurn struct {
	senders        shift
	offset, filled int32
	larger         largerSlices
}

func (u unevenTurn) Sends(rank int32, out []schedule.Send) []schedule.Send {
	known := len(out)
	if out = u.senders.Sends(rank, out); len(out) == known {
		return out
	}
	switch slice := ahead(rank, u.offset, u.senders.ranks); {
	case slice >= u.filled:
		out[known].Share = 0
	case u.larger.first <= slice && slice < u.larger.end:
		out[known].Share = u.larger.share
	}
	return out
}

// everyTurn is a pass in which all the members send in each step.
func (d Data) everyTurn(transfer func(turn) schedule.Transfer, turnAt func(step int) turn) schedule.Schedule {
	if d.uneven() {
		return d.ringPass(transfer, turnAt)
	}
	return schedule.Sequence(schedule.Repeat(d.Ranks-1, schedule.Step(transfer(turnAt(0).repeated()))), d.optional(barrier(d.Ranks)))
}

// ringPass is a pass whose senders change from step to step.
func (d Data) ringPass(transfer func(turn) schedule.Transfer, turnAt func(step int) turn) schedule.Schedule {
	return schedule.Sequence(
		steps(d.Ranks-1, func(step int) schedule.Transfer { return transfer(turnAt(step)) }),
		d.optional(barrier(d.Ranks)))
}

func ringReduceScatter(d Data) schedule.Schedule {
	return d.everyTurn(func(t turn) schedule.Transfer { return adding(d.ringTransfer(t)) }, d.reduceTurn)
}

func ringAllGather(d Data) schedule.Schedule { return d.everyTurn(d.ringTransfer, d.allGatherTurn) }

func ringAllReduce(d Data) schedule.Schedule {
	return schedule.Sequence(ringReduceScatter(d.withoutBarrier()), d.copySlice(), ringAllGather(d))
}

// ringReduce is a chain of the whole vector, with no chunks to overlap.
func ringReduce(d Data) schedule.Schedule {
	hops := steps(d.Ranks-1, func(step int) schedule.Transfer {
		hop := adding(d.flagHidden(d.moveAll(senderRange(d.Ranks, d.Root+1+step, 1, 1), readyAndDone), oneFlag))
		hop.Elsewhere = step > 0
		return hop
	})
	atRoot := LocalCopy(d.Ranks, d.Bytes, d.pieces())
	atRoot.Pattern = schedule.Local{First: int32(d.Root), Last: int32(d.Root)}
	return d.chain(schedule.Sequence(hops, schedule.Step(atRoot)))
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
		transfer := d.move(senders, d.slice(), readyAndDone, func(hop schedule.Hop) []schedule.Chunk {
			return oneSlot((step - d.wrap(hop.From-d.Root)) / gap)
		})
		switch {
		case d.RDMA && step <= lastSender: // the first chunk finds every member ready
			transfer = d.flagHidden(transfer, oneFlag)
			transfer.Elsewhere = step > 0
		case d.RDMA && lastSender > 0: // a member takes the next chunk, and says so, before it passes it on
			transfer.Notifies, transfer.Beside = 2, -2
		}
		parts = append(parts, schedule.Step(transfer))
	}
	return d.chain(schedule.Sequence(parts...))
}

// chain opens a reduce or broadcast with a flag between neighbours, and closes it with a barrier.
func (d Data) chain(body schedule.Schedule) schedule.Schedule {
	return schedule.Sequence(schedule.Step(handshake(rotation(d.Ranks, 1), oneFlag)), body, schedule.Step(barrier(d.Ranks)))
}
