package hccl

import (
	"hcclsim/algorithms"
	"hcclsim/internal/schedule"
	"hcclsim/model"
)

// A3's executors that overlap level2 with the levels below, and those that work on user memory.

var blockAllGather = executor{
	name: "AllGatherPipelineFor91093Executor", limit: halfBufferShare,
	whole: func(q *query, l loops) schedule.Schedule {
		p := q.equalBlock(l)
		outer := schedule.Sequence(q.localCopy("copy in", 2*p.c, 2), q.onLevel2(model.AllGather, q.level2Axis().Sliced(), p.n))
		inner := schedule.Sequence(q.onLevel1(model.AllGather, q.level1Axis().Sliced(), p.n), q.ringAllGather(p))
		return algorithms.BlockPipeline(l.Count(), outer, inner).Named("L2 overlapped with L1 and L0")
	},
}

var blockReduceScatter = executor{
	name:  "ReduceScatterPipelineFor91093Executor",
	limit: func(q *query) model.Bytes { return min(halfBufferShare(q), 8*mib) },
	whole: func(q *query, l loops) schedule.Schedule {
		p := q.equalBlock(l)
		outer := schedule.Sequence(q.onLevel2(model.ReduceScatter, q.level2Axis().Sliced(), p.n), q.copyOut(p.c))
		inner := schedule.Sequence(q.ringReduceScatter(algorithms.CopiesBeside, p.n),
			q.onLevel1(model.ReduceScatter, q.level1Axis().Sliced(), p.n))
		return algorithms.BlockPipeline(l.Count(), inner, outer).Named("L0 and L1 overlapped with L2")
	},
}

// halfBufferShare lets two half buffers alternate.
func halfBufferShare(q *query) model.Bytes { return aligned(q.B / model.Bytes(2*q.N)) }

func (q *query) equalBlock(l loops) part {
	return q.part(schedule.Volume(l.Total) / schedule.Volume(l.Count()))
}

// With zero-copy, level0 runs once on the user's buffers; only the levels above go through the staging buffer.

var zeroCopyAllReduce = executor{name: "AllReduceRingZerocopyExecutor", limit: zeroCopyLimit, whole: zeroCopyNested}

var zeroCopyBroadcast = zeroCopyAllReduce.called("BroadCastRingZerocopyExecutor")

var zeroCopyAllGather = executor{limit: zeroCopyLimit, whole: zeroCopyShared}

var zeroCopyReduceScatter = zeroCopyAllGather

func zeroCopyLimit(q *query) model.Bytes {
	switch {
	case q.S == 1:
		return max(q.n, q.B)
	case q.op.Shared():
		return aligned(q.B / model.Bytes(q.S))
	default:
		return times(q.r, q.B)
	}
}

func zeroCopyNested(q *query, l loops) schedule.Schedule {
	n, rings := schedule.Volume(q.n), algorithms.Ring()
	var opening schedule.Schedule
	if q.wiring == doubleRing {
		rings, opening = algorithms.AlignedDoubleRing(algorithms.CopiesSkipped), algorithms.OpenDoubleRing(q.N, 0)
	}
	back := q.phase(model.AllGather, rings, q.level0Axis(), n)
	back = schedule.Sequence(opening, back).Named(back.Phase)
	if q.op == model.Broadcast {
		return schedule.Sequence(q.scatterInEveryServer(rings, n), q.each(l, stagedBetweenServers), back)
	}
	between := q.each(l, stagedBetweenServers)
	if q.S == 1 {
		between = q.reduceBetweenServers(n)
	}
	return schedule.Sequence(q.phase(model.ReduceScatter, rings, q.level0Axis(), n), between, back)
}

func zeroCopyShared(q *query, l loops) schedule.Schedule {
	between := q.each(l, stagedBetweenServers)
	if q.S == 1 {
		between = q.localCopy("copy own share", schedule.Volume(q.c), 1)
	}
	return q.innerFirst(q.zeroCopyInServer(schedule.Volume(q.n)), between)
}

// zeroCopyInServer is level0 of an allgather or a reduce-scatter.
func (q *query) zeroCopyInServer(n schedule.Volume) schedule.Schedule {
	if q.wiring == doubleRing {
		return q.phase(q.op, algorithms.SemiRing(), q.level0Axis(), n)
	}
	return q.inServer(q.op, q.level0Axis(), n)
}

func stagedBetweenServers(q *query, p part) schedule.Schedule {
	if q.S == 1 {
		return schedule.Schedule{}
	}
	slice := p.n / schedule.Volume(q.r)
	in, out := q.copyIn(slice), q.copyOut(slice)
	switch q.op {
	case model.AllGather:
		in, out = q.copyIn(p.c), q.localCopy("copy out", slice, q.S)
	case model.ReduceScatter:
		in, out = q.localCopy("copy in", slice, q.S), q.copyOut(p.c)
	default:
	}
	return schedule.Sequence(in, q.betweenServers(p.n), out)
}

// exchanging adds the exchange that lets the levels work on contiguous slices.
func exchanging(run executor) executor {
	whole := run.whole
	run.whole = func(q *query, l loops) schedule.Schedule {
		exchange := schedule.Step(algorithms.Shuffle(q.N, schedule.Volume(q.c))).Named("exchange")
		return q.innerFirst(whole(q, l), exchange)
	}
	return run.inOutline("the exchange that restores the order of slices is modelled as one share to the next rank")
}

var zeroCopyPipeline = executor{
	pipelined: true,
	narrow:    func(q *query) { q.level2 = pipeline },
	limit: func(q *query) model.Bytes {
		if q.op == model.AllGather {
			return aligned(q.B / model.Bytes(max(2, q.s)))
		}
		return zeroCopyLimit(q)
	},
	loop: func(q *query, p part) schedule.Schedule {
		pod := *q
		pod.N, pod.S, pod.P = q.r*q.s, q.s, 1
		groups := q.parts.groupCache.Groups(q.N, q.superpodAxis(), 0)
		n := p.n / schedule.Volume(q.P)
		inner := pod.innerFirst(pod.zeroCopyInServer(n), pod.onLevel1(q.op, pod.level1Axis().Sliced(), n))
		stages := algorithms.SuperpodRing(q.op, groups, q.P, p.c, inner)
		return stages.Named("L2 ring overlapped with L1 and L0")
	},
	outline: "the exchanges that restore the order of slices are left out",
}
