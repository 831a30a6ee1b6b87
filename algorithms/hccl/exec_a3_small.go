package hccl

import (
	"hcclsim/algorithms"
	"hcclsim/algorithms/internal/compose"
	"hcclsim/internal/schedule"
	"hcclsim/model"
)

// A3's executors for small data, which take few steps and do not slice by level.

var doublingAllReduce = executor{
	always: hdr,
	loop: func(q *query, p part) schedule.Schedule {
		return schedule.Sequence(q.copyIn(p.Bytes), q.phase(model.AllReduce, algorithms.Doubling(), q.flatAxis(), p.Bytes))
	},
}

var binomialBroadcast = executor{
	name: "BroadCastSmallCountExecutor", always: hdr, limit: wholeBuffer,
	loop: func(q *query, p part) schedule.Schedule {
		return q.phase(model.Broadcast, algorithms.StagedBinomial(), q.flatAxis(), p.Bytes)
	},
}

// stagedAllGather folds its copies into its first and last flows.
var stagedAllGather = executor{
	name: "AllGatherSmallCount", always: hdr,
	limit: func(q *query) model.Bytes {
		return aligned(times(compose.GCD(q.ranks, 4), q.buffSize) / model.Bytes(q.ranks))
	},
	loop: func(q *query, p part) schedule.Schedule {
		if q.graphMode {
			return q.phase(model.AllGather, algorithms.UnstagedDoubling(), q.flatAxis(), p.Bytes)
		}
		return q.phase(model.AllGather, algorithms.StagedDoubling(), q.flatAxis(), p.Bytes)
	},
}

var halvingReduceScatter = executor{name: "ReduceScatterDeterExecutor", always: hdr, loop: halvingLoop}

func halvingLoop(q *query, p part) schedule.Schedule {
	return q.phase(model.ReduceScatter, algorithms.StagedHalving(), q.flatAxis(), p.Bytes)
}

var summingReduceScatter = executor{name: "ReduceScatterDeterExecutor", always: mesh, limit: summingShare, loop: summingLoop}

func summingLoop(q *query, p part) schedule.Schedule {
	return q.phase(model.ReduceScatter, algorithms.StagedSummingMesh(), q.flatAxis(), p.Bytes)
}

// summingShare leaves a slot of the buffer for each peer.
func summingShare(q *query) model.Bytes {
	return aligned((q.buffSize - times(q.ranksPerServer, slotAlignment)) / model.Bytes(q.ranksPerServer-1))
}

var midCountAllReduce = executor{
	name: "AllReduceMidCountFor91093Executor", always: nhr, limit: wholeBuffer,
	loop: func(q *query, p part) schedule.Schedule {
		return q.staged(p,
			q.phase(model.AllReduce, algorithms.NHRTree(), q.superpodAxis(), p.Bytes),
			q.localCopy("copy between levels", p.Bytes, 1),
			q.phase(model.AllReduce, algorithms.NHRTree(), q.level2Axis(), p.Bytes))
	},
}

var midCountAllGather = executor{
	name: "AllGatherMidCountFor91093Executor", always: nhr, limit: bufferShare,
	loop: func(q *query, p part) schedule.Schedule {
		// The superpods' data are gathered one after another. Chunks of every share cost the same.
		pod := q.superpodAxis()
		inPod := algorithms.NHR().AllGather(algorithms.Data{Ranks: pod.Size, Bytes: p.Bytes / schedule.Volume(q.pods)})
		turn := q.grid().Place(inPod, pod, q.grid().Shares(pod))
		return schedule.Sequence(q.copyIn(p.Share),
			q.phase(model.AllGather, algorithms.NHR(), q.level2Axis().Sliced(), p.Bytes),
			schedule.InPasses(q.pods, 0, 1, turn).Named("L0+L1 NHR allgather"),
			q.localCopy("copy out", p.Bytes, q.ranks))
	},
}

var midCountBroadcast = executor{
	name: "BroadcastMidCountFor91093Executor", always: nhr, limit: wholeBuffer,
	loop: func(q *query, p part) schedule.Schedule {
		return q.staged(p,
			q.phase(model.Broadcast, algorithms.NHRTree(), q.level0Axis().Only(compose.RootsBlock), p.Bytes),
			q.phase(model.Broadcast, algorithms.NHRTree(), q.level2Axis(), p.Bytes))
	},
}
