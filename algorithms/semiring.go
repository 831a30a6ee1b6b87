package algorithms

import "hcclsim/internal/schedule"

// SemiRing sends every slice half way round the ring in both directions, so it takes half the steps of a
// double ring. The member opposite gets half of the slice from either side. It works on user memory, and
// needs an even number of members.
func SemiRing() Algorithm {
	return define(Algorithm{Name: "semi-ring", AllGather: semiRingAllGather, ReduceScatter: semiRingReduceScatter})
}

func semiRingAllGather(d Data) schedule.Schedule {
	lastStep := d.Ranks/2 - 1
	return schedule.Sequence(d.semiRingReady(),
		schedule.Repeat(lastStep, schedule.Step(d.semiRingTransfer(d.allGatherTurn(0).repeated(), false))),
		schedule.Step(d.semiRingTransfer(d.allGatherTurn(lastStep), true)))
}

func semiRingReduceScatter(d Data) schedule.Schedule {
	half := d.Ranks / 2
	return schedule.Sequence(d.semiRingReady(),
		schedule.Step(adding(d.semiRingTransfer(turn{count: d.Ranks, offset: half}, true))),
		schedule.Repeat(half-1, schedule.Step(adding(d.semiRingTransfer(turn{count: d.Ranks, offset: half - 1}.repeated(), false)))))
}

func (d Data) semiRingReady() schedule.Schedule {
	ready := d.barrierOnBothRings()
	ready.Handshakes = oneFlag
	return schedule.Step(rejoined(ready, 2, 1))
}

// semiRingTransfer runs each direction on a side stream. One flag says both that a step is done and that the next is ready.
func (d Data) semiRingTransfer(t turn, halves bool) schedule.Transfer {
	transfer := rejoined(d.doubleRingTransfer(t), 2, 1)
	transfer.Handshakes, transfer.Streams = oneFlag, 3
	if !halves {
		half := transfer.Payload
		transfer.Bytes, transfer.Payload = d.slice(), func(hop schedule.Hop) []schedule.Chunk { return oneSlot(half(hop)[0].Slot) }
	}
	return transfer
}
