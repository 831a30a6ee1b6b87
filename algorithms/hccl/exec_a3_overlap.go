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
		outer := schedule.Sequence(q.localCopy("copy in", 2*p.Share, 2), q.onLevel2(model.AllGather, q.level2Axis().Sliced(), p.Bytes))
		inner := schedule.Sequence(q.onLevel1(model.AllGather, q.level1Axis().Sliced(), p.Bytes), q.ringAllGather(p))
		return algorithms.BlockPipeline(l.Count(), outer, inner).Named("L2 overlapped with L1 and L0")
	},
}

var blockReduceScatter = executor{
	name:  "ReduceScatterPipelineFor91093Executor",
	limit: func(q *query) model.Bytes { return min(halfBufferShare(q), 8*mib) },
	whole: func(q *query, l loops) schedule.Schedule {
		p := q.equalBlock(l)
		outer := schedule.Sequence(q.onLevel2(model.ReduceScatter, q.level2Axis().Sliced(), p.Bytes), q.copyOut(p.Share))
		inner := schedule.Sequence(q.ringReduceScatter(algorithms.CopiesBeside, p.Bytes),
			q.onLevel1(model.ReduceScatter, q.level1Axis().Sliced(), p.Bytes))
		return algorithms.BlockPipeline(l.Count(), inner, outer).Named("L0 and L1 overlapped with L2")
	},
}

// halfBufferShare lets two half buffers alternate.
func halfBufferShare(q *query) model.Bytes { return aligned(q.buffSize / model.Bytes(2*q.ranks)) }

func (q *query) equalBlock(l loops) part {
	return l.Part(schedule.Volume(l.Total) / schedule.Volume(l.Count()))
}

// With zero-copy, level0 runs once on the user's buffers; only the levels above go through the staging buffer.

var zeroCopyAllReduce = executor{name: "AllReduceRingZerocopyExecutor", limit: zeroCopyLimit, whole: zeroCopyNested}

var zeroCopyBroadcast = zeroCopyAllReduce.called("BroadCastRingZerocopyExecutor")

var zeroCopyAllGather = executor{limit: zeroCopyLimit, whole: zeroCopyShared}

var zeroCopyReduceScatter = zeroCopyAllGather

func zeroCopyLimit(q *query) model.Bytes {
	switch {
	case q.servers == 1:
		return max(q.bytes, q.buffSize)
	case q.op.Shared():
		return aligned(q.buffSize / model.Bytes(q.servers))
	default:
		return times(q.ranksPerServer, q.buffSize)
	}
}

func zeroCopyNested(q *query, l loops) schedule.Schedule {
	n, rings := schedule.Volume(q.bytes), algorithms.Ring()
	var opening schedule.Schedule
	if q.wiring == doubleRing {
		rings, opening = algorithms.AlignedDoubleRing(algorithms.CopiesSkipped), algorithms.OpenDoubleRing(q.ranks, 0)
	}
	back := q.phase(model.AllGather, rings, q.level0Axis(), n)
	back = schedule.Sequence(opening, back).Named(back.Phase)
	if q.op == model.Broadcast {
		return schedule.Sequence(q.scatterInEveryServer(rings, n), q.each(l, stagedBetweenServers), back)
	}
	between := q.each(l, stagedBetweenServers)
	if q.servers == 1 {
		between = q.reduceBetweenServers(n)
	}
	return schedule.Sequence(q.phase(model.ReduceScatter, rings, q.level0Axis(), n), between, back)
}

func zeroCopyShared(q *query, l loops) schedule.Schedule {
	between := q.each(l, stagedBetweenServers)
	if q.servers == 1 {
		between = q.localCopy("copy own share", schedule.Volume(q.share), 1)
	}
	return q.innerFirst(q.zeroCopyInServer(schedule.Volume(q.bytes)), between)
}

// zeroCopyInServer is level0 of an allgather or a reduce-scatter.
func (q *query) zeroCopyInServer(n schedule.Volume) schedule.Schedule {
	if q.wiring == doubleRing {
		return q.phase(q.op, algorithms.SemiRing(), q.level0Axis(), n)
	}
	return q.inServer(q.op, q.level0Axis(), n)
}

func stagedBetweenServers(q *query, p part) schedule.Schedule {
	if q.servers == 1 {
		return schedule.Schedule{}
	}
	slice := p.Bytes / schedule.Volume(q.ranksPerServer)
	in, out := q.copyIn(slice), q.copyOut(slice)
	switch q.op {
	case model.AllGather:
		in, out = q.copyIn(p.Share), q.localCopy("copy out", slice, q.servers)
	case model.ReduceScatter:
		in, out = q.localCopy("copy in", slice, q.servers), q.copyOut(p.Share)
	default:
	}
	return schedule.Sequence(in, q.betweenServers(p.Bytes), out)
}

// exchanging adds the exchange that lets the levels work on contiguous slices.
func exchanging(run executor) executor {
	whole := run.whole
	run.whole = func(q *query, l loops) schedule.Schedule {
		exchange := schedule.Step(algorithms.Shuffle(q.ranks, schedule.Volume(q.share))).Named("exchange")
		return q.innerFirst(whole(q, l), exchange)
	}
	return run.inOutline("the exchange that restores the order of slices is modelled as one share to the next rank")
}

var zeroCopyPipeline = executor{
	pipelined: true,
	narrow:    func(q *query) { q.level2 = pipeline },
	limit: func(q *query) model.Bytes {
		if q.op == model.AllGather {
			return aligned(q.buffSize / model.Bytes(max(2, q.serversPerPod)))
		}
		return zeroCopyLimit(q)
	},
	loop: func(q *query, p part) schedule.Schedule {
		pod := *q
		pod.ranks, pod.servers, pod.pods = q.ranksPerServer*q.serversPerPod, q.serversPerPod, 1
		groups := q.parts.groupCache.Groups(q.ranks, q.superpodAxis(), 0)
		n := p.Bytes / schedule.Volume(q.pods)
		inner := pod.innerFirst(pod.zeroCopyInServer(n), pod.onLevel1(q.op, pod.level1Axis().Sliced(), n))
		stages := algorithms.SuperpodRing(q.op, groups, q.pods, p.Share, inner)
		return stages.Named("L2 ring overlapped with L1 and L0")
	},
	outline: "the exchanges that restore the order of slices are left out",
}
