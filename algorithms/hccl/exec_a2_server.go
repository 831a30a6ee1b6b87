package hccl

import (
	"hcclsim/algorithms"
	"hcclsim/internal/schedule"
	"hcclsim/model"
)

// The executors for one A2 server. Most of their data moves between user memory and the peers' buffers.

// smallMeshAllReduce collects at rank 0 in the source that was read. On 4 and 8 ranks hccl_test measures far
// less than that form's tasks would take, and what three exchanges take, so those are timed as doubling.
var smallMeshAllReduce = executor{
	name: "AllReduceMeshSmallCountExecutor", always: mesh,
	loop: func(q *query, p part) schedule.Schedule {
		if q.r == 4 || q.r == 8 {
			return doublingAllReduce.loop(q, p)
		}
		return collectingLoop(q, p)
	},
}

var smallOrderedAllReduce = executor{
	name: "AllReduceMeshSmallCountExecutor", always: mesh,
	loop: func(q *query, p part) schedule.Schedule {
		if q.r == 8 {
			return doublingAllReduce.loop(q, p)
		}
		return algorithms.ReducedLocally(collectingLoop(q, p))
	},
}

func collectingLoop(q *query, p part) schedule.Schedule {
	return schedule.Sequence(q.copyIn(p.n), q.phase(model.AllReduce, algorithms.SmallMesh(), q.level0Axis(), p.n))
}

var twoShotAllReduce = executor{
	name: "AllReduceMeshOpbaseLoopExecutor", always: mesh,
	limit: func(q *query) model.Bytes { return times(q.N, q.B) },
	loop: func(q *query, p part) schedule.Schedule {
		return q.phase(model.AllReduce, algorithms.Mesh(), q.level0Axis(), p.n)
	},
}

var rotatingAllReduce = executor{
	name: "AllReduceMeshOneshotLoopExecutor", always: mesh, limit: wholeBuffer,
	loop: func(q *query, p part) schedule.Schedule {
		return q.phase(model.AllReduce, algorithms.RotatingMesh(), q.level0Axis(), p.n)
	},
}

// directAllGather copies its own share out beside the reads.
var directAllGather = executor{
	name: "AllGatherMeshOpbaseExecutor", always: mesh, limit: bufferLessSlot,
	loop: func(q *query, p part) schedule.Schedule {
		return schedule.Sequence(q.copyIn(p.c), q.phase(model.AllGather, algorithms.Mesh(), q.level0Axis(), p.n))
	},
}

var directReduceScatter = executor{
	name: "ReduceScatterMeshDmaEliminationExecutor", always: mesh, limit: wholeBuffer,
	loop: func(q *query, p part) schedule.Schedule {
		if q.op == model.ReduceScatter && q.c <= 32*kib && q.r == 8 {
			return halvingLoop(q, p)
		}
		writes := pushed(q.phase(model.ReduceScatter, algorithms.Mesh(), q.level0Axis(), p.n))
		return schedule.Sequence(q.copyIn(p.c), writes, q.copyOut(p.c))
	},
}

var orderedServerReduceScatter = executor{
	name: "ReduceScatterDeterExecutor", always: mesh, limit: summingShare,
	loop: func(q *query, p part) schedule.Schedule {
		if q.c <= 32*kib && (q.r == 4 || q.r == 8) {
			return halvingLoop(q, p)
		}
		return summingLoop(q, p)
	},
}
