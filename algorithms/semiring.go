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
		schedule.Repeat(lastStep, schedule.Step(d.semiRingLeg(d.allGatherTurn(0).repeated(), false))),
		schedule.Step(d.semiRingLeg(d.allGatherTurn(lastStep), true)))
}

func semiRingReduceScatter(d Data) schedule.Schedule {
	half := d.Ranks / 2
	return schedule.Sequence(d.semiRingReady(),
		schedule.Step(adding(d.semiRingLeg(turn{count: d.Ranks, offset: half}, true))),
		schedule.Repeat(half-1, schedule.Step(adding(d.semiRingLeg(turn{count: d.Ranks, offset: half - 1}.repeated(), false)))))
}

func (d Data) semiRingReady() schedule.Schedule {
	ready := d.barrierOnBothRings()
	ready.Handshakes = oneFlag
	return schedule.Step(rejoined(ready, 2, 1))
}

// semiRingLeg runs each direction on a side stream. One flag says both that a step is done and that the next is ready.
func (d Data) semiRingLeg(t turn, halves bool) schedule.Leg {
	leg := rejoined(d.doubleRingLeg(t), 2, 1)
	leg.Handshakes, leg.Streams = oneFlag, 3
	if !halves {
		half := leg.Cargo
		leg.Bytes, leg.Cargo = d.slice(), func(hop schedule.Hop) []schedule.Piece { return oneSlot(half(hop)[0].Slot) }
	}
	return leg
}
