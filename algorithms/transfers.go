package algorithms

import "hcclsim/internal/schedule"

// The flags that the kinds of step wait for in series.
var (
	// readyAndDone is the least that a flow takes, and all that a barrier between neighbours does.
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
func LocalCopy(ranks int, bytes schedule.Volume, copies int) schedule.Transfer {
	return schedule.Transfer{
		Pattern:  schedule.Local{Last: int32(ranks - 1)},
		Bytes:    bytes,
		Overhead: schedule.Overhead{Copies: copies},
	}
}

// barrier is HCCL's barrier: each member shakes hands with its two neighbours, and with no one else.
func barrier(ranks int) schedule.Transfer { return handshake(rotation(ranks, 1), readyAndDone) }

func handshake(pattern schedule.Pattern, flags schedule.Handshakes) schedule.Transfer {
	return schedule.Transfer{Pattern: pattern, Overhead: schedule.Overhead{Handshakes: flags}}
}

// optional is a step of handshakes that the caller may turn off.
func (d Data) optional(flags schedule.Transfer) schedule.Schedule {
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

// move is a transfer whose flows each carry one stretch of the vector.
func (d Data) move(pattern schedule.Pattern, bytes schedule.Volume, flags schedule.Handshakes, payload schedule.Payload) schedule.Transfer {
	return schedule.Transfer{
		Pattern: pattern, Bytes: bytes, Payload: payload,
		Overhead: schedule.Overhead{Handshakes: flags, Copies: d.pieces()},
	}
}

// moveAll is a transfer whose flows each carry the whole vector.
func (d Data) moveAll(pattern schedule.Pattern, flags schedule.Handshakes) schedule.Transfer {
	return d.move(pattern, d.Bytes, flags, func(schedule.Hop) []schedule.Chunk { return schedule.Slots(0, d.Ranks) })
}

// adding makes the transfer's flows reduce on arrival.
func adding(transfer schedule.Transfer) schedule.Transfer {
	transfer.Adds, transfer.Inline = true, true
	return transfer
}

// pushed makes the transfer's senders write, rather than be read.
func pushed(transfer schedule.Transfer) schedule.Transfer {
	transfer.Pushed = true
	return transfer
}

// oneWay marks a transfer whose ranks only send or only receive.
func oneWay(transfer schedule.Transfer) schedule.Transfer {
	transfer.OneWay = true
	return transfer
}

// flagHidden is a one-way transfer with a flag that is not waited for: it came early, or the path through the
// schedule leaves its sender. Its task then only holds the stream.
func (d Data) flagHidden(transfer schedule.Transfer, hidden schedule.Handshakes) schedule.Transfer {
	transfer.Handshakes.SDMA -= hidden.SDMA
	transfer.Handshakes.RDMA -= hidden.RDMA
	if d.RDMA {
		transfer.Notifies += hidden.RDMA
	} else {
		transfer.Notifies += hidden.SDMA
	}
	return oneWay(transfer)
}

// fromRoot is step k of a tree that spreads from the root. Later receivers have long said that they are ready.
func (d Data) fromRoot(k int, transfer schedule.Transfer, ready schedule.Handshakes) schedule.Transfer {
	if k == 0 {
		return oneWay(transfer)
	}
	return d.flagHidden(transfer, ready)
}

// forked adds the overhead of running flows on that many side streams, which are forked and joined so many times. The main
// stream posts to each in turn and waits for each in turn, and the first stream's peer is on the last stream.
func forked(overhead schedule.Overhead, sideStreams, times int) schedule.Overhead {
	if sideStreams > 0 {
		overhead.Syncs += times * (2*sideStreams + 2)
		overhead.Beside += times * (2*sideStreams - 2)
	}
	return overhead
}

// UsualOverhead is what HCCL's algorithms pay for a step in which a rank keeps so many streams busy: NHR's flags
// if data move and else a barrier's, and one fork and join as in the mesh.
func UsualOverhead(movesData bool, streams int) schedule.Overhead {
	overhead := schedule.Overhead{Handshakes: readyAndDone}
	if movesData {
		overhead.Handshakes = confirmed
	}
	return forked(overhead, streams-1, forkAndJoin)
}

// steps is a sequence of count steps of one transfer each.
func steps(count int, transfer func(step int) schedule.Transfer) schedule.Schedule {
	parts := make([]schedule.Schedule, count)
	for step := range parts {
		parts[step] = schedule.Step(transfer(step))
	}
	return schedule.Sequence(parts...)
}
