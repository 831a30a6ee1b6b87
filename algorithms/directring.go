package algorithms

import "hcclsim/internal/schedule"

// DirectRing is the single ring inside an A3 server. Beside each piece that the main stream reads, a side
// stream copies one from the user's input or to the user's output.
func DirectRing() Algorithm {
	return define(Algorithm{Name: "ring", ReduceScatter: directReduceScatter, AllGather: directAllGather, Scatter: directScatter})
}

// DirectDoubleRing is the allgather that ends A3's broadcast: two direct rings, which meet only at the ends.
func DirectDoubleRing() Algorithm {
	return define(Algorithm{Name: "double-ring", AllGather: func(d Data) schedule.Schedule {
		closing := rejoined(d.barrierOnBothRings(), 1, 1)
		return schedule.Sequence(
			schedule.Repeat(d.Ranks-1, schedule.Step(d.releasing(d.doubleRingTransfer(d.allGatherTurn(0).repeated())), d.halfSlices(2))),
			schedule.Step(releasing(closing, 1)))
	}})
}

// releasing has each of a transfer's streams wait for its side stream and release it again, so many times.
// The side stream's own two tasks run beside the flow.
func releasing(transfer schedule.Transfer, times int) schedule.Transfer {
	transfer.Syncs += 2 * times
	transfer.Beside += times * (4*max(1, transfer.Peers) - 2)
	return transfer
}

// releasing does so before every piece.
func (d Data) releasing(transfer schedule.Transfer) schedule.Transfer {
	return releasing(transfer, d.pieces())
}

func (d Data) sliceCopy() schedule.Transfer { return LocalCopy(d.Ranks, d.slice(), d.pieces()) }

func directReduceScatter(d Data) schedule.Schedule {
	// Each stream stages one of the first two slices.
	opening := LocalCopy(d.Ranks, d.slices(2), d.pieces())
	opening.Peers = 2
	lastStep := d.Ranks - 2
	read := func(t turn) schedule.Transfer { return adding(d.releasing(d.ringTransfer(t))) }
	return schedule.Sequence(
		schedule.Step(rejoined(opening, 1, d.pieces())),
		schedule.Repeat(lastStep, schedule.Step(read(d.reduceTurn(0).repeated()), d.sliceCopy())),
		schedule.Step(read(d.reduceTurn(lastStep))),
		schedule.Step(releasing(barrier(d.Ranks), 1)))
}

func directAllGather(d Data) schedule.Schedule {
	lastStep := d.Ranks - 2
	// No flags follow the last reads to hide the side stream, whose way is the longer for small pieces.
	last, lastCopy := d.ringTransfer(d.allGatherTurn(lastStep)), rejoined(d.sliceCopy(), 1, d.pieces())
	last.Handshakes, last.Syncs, last.Beside = schedule.Handshakes{}, 2*d.pieces(), -2*d.pieces()
	return schedule.Sequence(
		schedule.Repeat(lastStep, schedule.Step(d.releasing(d.ringTransfer(d.allGatherTurn(0).repeated())), d.sliceCopy())),
		schedule.Step(barrier(d.Ranks)),
		schedule.Step(last, lastCopy),
		schedule.Step(releasing(barrier(d.Ranks), 1)))
}

// directScatter is the first half of a broadcast. The root stages each slice a step before it is read.
func directScatter(d Data) schedule.Schedule {
	stage := d.atRoot(d.sliceCopy())
	parts := []schedule.Schedule{schedule.Step(rejoined(stage, 1, d.pieces()))}
	for step := range d.Ranks - 1 {
		read := d.releasing(d.ringTransfer(d.scatterTurn(step)))
		if step == 0 { // the first reader said that it was ready while the root staged
			read.Handshakes, read.Notifies = oneFlag, 1
		}
		parts = append(parts, schedule.Step(read, stage))
	}
	return schedule.Sequence(append(parts, schedule.Step(barrier(d.Ranks)))...)
}
