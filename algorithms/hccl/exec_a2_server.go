package hccl

import (
	"hcclsim/algorithms"
	"hcclsim/internal/schedule"
	"hcclsim/model"
)

// The executors for one A2 server. Most of their data moves between user memory and the peers' buffers.

var smallMeshAllReduce = executor{
	name: "AllReduceMeshSmallCountExecutor", always: mesh,
	loop: func(q *query, p part) schedule.Schedule {
		return q.phase(model.AllReduce, algorithms.SmallMesh(), q.level0Axis(), p.Bytes)
	},
}

var smallOrderedAllReduce = executor{
	name: "AllReduceMeshSmallCountExecutor", always: mesh,
	loop: func(q *query, p part) schedule.Schedule {
		if q.ranksPerServer == 8 {
			return directDoublingLoop(q, p)
		}
		return q.phase(model.AllReduce, algorithms.SummingSmallMesh(), q.level0Axis(), p.Bytes)
	},
}

func directDoublingLoop(q *query, p part) schedule.Schedule {
	return q.phase(model.AllReduce, algorithms.DirectDoubling(), q.flatAxis(), p.Bytes)
}

var summingServerAllReduce = executor{
	name: "AllReduceMeshMidCountLoopExecutor", limit: wholeBuffer,
	loop: func(q *query, p part) schedule.Schedule {
		return q.phase(model.AllReduce, algorithms.SummingMesh(), q.level0Axis(), p.Bytes)
	},
}

var twoShotAllReduce = executor{
	name: "AllReduceMeshOpbaseLoopExecutor", always: mesh,
	limit: func(q *query) model.Bytes { return times(q.ranks, q.buffSize) },
	loop: func(q *query, p part) schedule.Schedule {
		return q.phase(model.AllReduce, algorithms.DirectMesh(), q.level0Axis(), p.Bytes)
	},
}

var rotatingAllReduce = executor{
	name: "AllReduceMeshOneshotLoopExecutor", always: mesh, limit: wholeBuffer,
	loop: func(q *query, p part) schedule.Schedule {
		return q.phase(model.AllReduce, algorithms.RotatingServerMesh(), q.level0Axis(), p.Bytes)
	},
}

var directAllGather = executor{
	name: "AllGatherMeshOpbaseExecutor", always: mesh, limit: bufferLessSlot,
	loop: func(q *query, p part) schedule.Schedule {
		return schedule.Sequence(q.copyIn(p.Share), q.phase(model.AllGather, algorithms.DirectMesh(), q.level0Axis(), p.Bytes))
	},
}

var directReduceScatter = executor{
	name: "ReduceScatterMeshDmaEliminationExecutor", always: mesh, limit: wholeBuffer,
	loop: func(q *query, p part) schedule.Schedule {
		if q.op == model.ReduceScatter && q.share <= 32*kib && q.ranksPerServer == 8 {
			return halvingLoop(q, p)
		}
		writes := q.phase(model.ReduceScatter, algorithms.DirectMesh(), q.level0Axis(), p.Bytes)
		return schedule.Sequence(q.copyIn(p.Share), writes, q.copyOut(p.Share))
	},
}

var orderedServerReduceScatter = executor{
	name: "ReduceScatterDeterExecutor", always: mesh, limit: summingShare,
	loop: func(q *query, p part) schedule.Schedule {
		if q.halvesInOrder() {
			return halvingLoop(q, p)
		}
		return q.phase(model.ReduceScatter, algorithms.SummingMesh(), q.level0Axis(), p.Bytes)
	},
}

// halvesInOrder reports whether a deterministic reducescatter in one server is small enough for recursive halving.
func (q *query) halvesInOrder() bool {
	return q.share <= 32*kib && (q.ranksPerServer == 4 || q.ranksPerServer == 8)
}
