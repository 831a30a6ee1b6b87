package algorithms

import "hcclsim/internal/schedule"

// The allreduces of small data on A2 and 910, which move the whole vector in every flow.

// SmallMesh has all members add their input into member 0, and then read the sum from it.
func SmallMesh() Algorithm {
	return define(Algorithm{Name: "small-mesh", AllReduce: func(d Data) schedule.Schedule {
		return d.throughFirst(adding(d.collect()), schedule.Schedule{})
	}})
}

// SummingSmallMesh is SmallMesh in a fixed order: one write adds on arrival, and member 0 sums the others one by one.
func SummingSmallMesh() Algorithm {
	return define(Algorithm{Name: "small-mesh", AllReduce: func(d Data) schedule.Schedule {
		collect, slots := d.collect(), d.Ranks-2
		collect.Adds = true
		if slots == 0 {
			return d.throughFirst(collect, schedule.Schedule{})
		}
		return d.throughFirst(collect, schedule.Step(LocalCopy(1, d.Bytes*schedule.Volume(slots), slots)))
	}})
}

func (d Data) collect() schedule.Transfer {
	return pushed(d.servedByFirst(fanIn{ranks: int32(d.Ranks)}))
}

// throughFirst has member 0 copy its input before the others write, and the sum before they read.
func (d Data) throughFirst(collect schedule.Transfer, sums schedule.Schedule) schedule.Schedule {
	stage := schedule.Step(LocalCopy(1, d.Bytes, d.pieces()))
	return schedule.Sequence(stage, schedule.Step(collect), sums, stage, schedule.Step(d.servedByFirst(fanOut{ranks: int32(d.Ranks)})))
}

// servedByFirst has one flow between member 0 and each other member.
// Member 0 copies nothing: it posts and waits, on a stream for each.
func (d Data) servedByFirst(pattern schedule.Pattern) schedule.Transfer {
	transfer, peers := d.moveAll(pattern, readyAndDone), d.Ranks-1
	transfer.Beside = 2*peers - (2*readyAndDone.SDMA + transfer.Copies)
	return withForks(transfer, mainFork(peers))
}

// DirectDoubling is recursive doubling that adds on arrival, on a power of two of members. A copy comes before every
// exchange, since a partner must use a sum that is not being added to. The first exchange writes, and the others read.
func DirectDoubling() Algorithm {
	return define(Algorithm{Name: "doubling", AllReduce: func(d Data) schedule.Schedule {
		return d.eachExchange(func(transfer schedule.Transfer, first bool) schedule.Schedule {
			transfer.Inline, transfer.Pushed = true, first
			return schedule.Sequence(d.copyAll(), schedule.Step(transfer))
		})
	}})
}

// SummingDoubling is recursive doubling with a local sum after every exchange, on a power of two of members.
func SummingDoubling() Algorithm {
	return define(Algorithm{Name: "doubling", AllReduce: func(d Data) schedule.Schedule {
		return d.eachExchange(func(transfer schedule.Transfer, _ bool) schedule.Schedule {
			return schedule.Sequence(schedule.Step(transfer), schedule.Step(LocalCopy(d.Ranks, d.Bytes, 1)))
		})
	}})
}

// eachExchange builds a step for each partner, nearest first.
func (d Data) eachExchange(step func(transfer schedule.Transfer, first bool) schedule.Schedule) schedule.Schedule {
	var parts []schedule.Schedule
	for bit := 1; bit < d.Ranks; bit *= 2 {
		transfer := d.moveAll(swap{int32(d.Ranks), int32(bit)}, confirmed)
		transfer.Adds = true
		parts = append(parts, step(transfer, bit == 1))
	}
	return schedule.Sequence(parts...)
}
