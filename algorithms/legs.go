package algorithms

import "hcclsim/internal/schedule"

// The flags that the kinds of step wait for in series.
var (
	// readyAndDone is the least that a transfer takes, and all that a barrier between neighbours does.
	readyAndDone = schedule.Handshakes{SDMA: 2, RDMA: 2}
	// confirmed adds the receiver's confirmation of an RDMA write.
	confirmed = schedule.Handshakes{SDMA: 2, RDMA: 3}
	// fenced also follows an SDMA copy with a barrier.
	fenced = schedule.Handshakes{SDMA: 4, RDMA: 3}
	// rdmaFlag and sdmaFlag are a flag that only that transport has.
	rdmaFlag, sdmaFlag = schedule.Handshakes{RDMA: 1}, schedule.Handshakes{SDMA: 1}
	// oneFlag is half an exchange.
	oneFlag = schedule.Handshakes{SDMA: 1, RDMA: 1}
)

// LocalCopy has each of the members move bytes through its own memory, in that many separate copies.
func LocalCopy(ranks int, bytes schedule.Volume, copies int) schedule.Leg {
	return schedule.Leg{
		Pattern: schedule.Local{Last: int32(ranks - 1)},
		Bytes:   bytes,
		Effort:  schedule.Effort{Copies: copies},
	}
}

// barrier is HCCL's barrier: each member shakes hands with its two neighbours, and with no one else.
func barrier(ranks int) schedule.Leg { return handshake(rotation(ranks, 1), readyAndDone) }

func handshake(pattern schedule.Pattern, flags schedule.Handshakes) schedule.Leg {
	return schedule.Leg{Pattern: pattern, Effort: schedule.Effort{Handshakes: flags}}
}

// optional is a step of handshakes that the caller may turn off.
func (d Data) optional(flags schedule.Leg) schedule.Schedule {
	if d.NoBarrier {
		return schedule.Schedule{}
	}
	return schedule.Step(flags)
}

// copySlice is a step in which each member that owns a slice copies it.
func (d Data) copySlice() schedule.Schedule {
	return schedule.Step(LocalCopy(d.filled(), d.slice(), d.pieces()))
}

// copyAll is a step in which each member copies the whole vector.
func (d Data) copyAll() schedule.Schedule {
	return schedule.Step(LocalCopy(d.Ranks, d.Bytes, d.pieces()))
}

// move is a leg whose transfers each carry one stretch of the vector.
func (d Data) move(pattern schedule.Pattern, bytes schedule.Volume, flags schedule.Handshakes, cargo schedule.Cargo) schedule.Leg {
	return schedule.Leg{
		Pattern: pattern, Bytes: bytes, Cargo: cargo,
		Effort: schedule.Effort{Handshakes: flags, Copies: d.pieces()},
	}
}

// moveAll is a leg whose transfers each carry the whole vector.
func (d Data) moveAll(pattern schedule.Pattern, flags schedule.Handshakes) schedule.Leg {
	return d.move(pattern, d.Bytes, flags, func(schedule.Hop) []schedule.Piece { return schedule.Slots(0, d.Ranks) })
}

// adding makes the leg's transfers reduce on arrival.
func adding(leg schedule.Leg) schedule.Leg {
	leg.Adds, leg.Inline = true, true
	return leg
}

// pushed makes the leg's senders write, rather than be read.
func pushed(leg schedule.Leg) schedule.Leg {
	leg.Pushed = true
	return leg
}

// oneWay marks a leg whose ranks only send or only receive.
func oneWay(leg schedule.Leg) schedule.Leg {
	leg.OneWay = true
	return leg
}

// flagHidden is a one-way leg with a flag that is not waited for: it came early, or the path through the
// schedule leaves its sender. Its task then only holds the stream.
func (d Data) flagHidden(leg schedule.Leg, hidden schedule.Handshakes) schedule.Leg {
	leg.Handshakes.SDMA -= hidden.SDMA
	leg.Handshakes.RDMA -= hidden.RDMA
	if d.RDMA {
		leg.Notifies += hidden.RDMA
	} else {
		leg.Notifies += hidden.SDMA
	}
	return oneWay(leg)
}

// fromRoot is step k of a tree that spreads from the root. Later receivers have long said that they are ready.
func (d Data) fromRoot(k int, leg schedule.Leg, ready schedule.Handshakes) schedule.Leg {
	if k == 0 {
		return oneWay(leg)
	}
	return d.flagHidden(leg, ready)
}

// forked runs the effort's transfers on that many side streams, which are forked and joined so many times. The main
// stream posts to each in turn and waits for each in turn, and the first stream's peer is on the last stream.
func forked(effort schedule.Effort, sideStreams, times int) schedule.Effort {
	if sideStreams > 0 {
		effort.Syncs += times * (2*sideStreams + 2)
		effort.Beside += times * (2*sideStreams - 2)
	}
	return effort
}

// steps is a sequence of count steps of one leg each.
func steps(count int, leg func(step int) schedule.Leg) schedule.Schedule {
	parts := make([]schedule.Schedule, count)
	for step := range parts {
		parts[step] = schedule.Step(leg(step))
	}
	return schedule.Sequence(parts...)
}
