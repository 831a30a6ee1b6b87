package compose

import (
	"hcclsim/internal/schedule"
	"hcclsim/model"
)

// Loops is a call cut into passes through the staging buffer: full loops of Limit, then a short one for the rest.
// Both sizes are of one rank's share where the op has shares, else of the whole buffer.
type Loops struct {
	Total, Limit model.Bytes

	ranks  int
	shared bool
	counts []model.Bytes
}

// Part is what one loop moves: Bytes of a rank's largest buffer, which is Share of each rank's share.
type Part struct{ Bytes, Share schedule.Volume }

// OneLoop is the whole call in a single loop.
func OneLoop(call model.Call, ranks int) Loops {
	total := call.Buffer(ranks)
	if call.Op.Shared() {
		total = call.Share(ranks)
	}
	return Loops{Total: total, Limit: max(total, 1), ranks: ranks, shared: call.Op.Shared(), counts: call.Counts}
}

// Cut is the call in loops of at most limit, in whole elements. A loop holds one element at least.
func Cut(call model.Call, ranks int, limit model.Bytes) Loops {
	loops, element := OneLoop(call, ranks), call.DType.Size()
	loops.Limit = max(element, limit.RoundDown(element))
	return loops
}

// Count is the number of loops.
func (l Loops) Count() int { return max(1, int(l.Total.CeilDiv(l.Limit))) }

// Part is what a loop moves, given its size in the unit of Total.
func (l Loops) Part(size schedule.Volume) Part {
	ranks := schedule.Volume(l.ranks)
	if l.shared {
		return Part{Bytes: size * ranks, Share: size}
	}
	return Part{Bytes: size, Share: size / ranks}
}

// Each builds every loop, one after another.
func (l Loops) Each(loop func(Part) schedule.Schedule) schedule.Schedule {
	build := func(size model.Bytes) schedule.Schedule { return loop(l.Part(schedule.Volume(size))) }
	if l.Total <= l.Limit {
		return build(l.Total)
	}
	full, rest := l.Total/l.Limit, l.Total%l.Limit
	edge := float64(full*l.Limit) / float64(l.Total)
	loops := schedule.InPasses(int(full), 0, edge, build(l.Limit))
	if rest == 0 {
		return loops
	}
	return schedule.Sequence(loops, schedule.InPasses(1, edge, 1, build(rest)))
}

// Weigh scales the steps of all the loops, which are built for equal shares, to the call's own counts if it has any.
func (l Loops) Weigh(steps schedule.Schedule) schedule.Schedule {
	if l.counts == nil {
		return steps
	}
	return schedule.Weigh(steps, l.ranks, l.counts)
}
