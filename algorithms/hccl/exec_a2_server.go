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
		return q.phase(model.AllReduce, algorithms.SmallMesh(), q.level0Axis(), p.n)
	},
}

var smallOrderedAllReduce = executor{
	name: "AllReduceMeshSmallCountExecutor", always: mesh,
	loop: func(q *query, p part) schedule.Schedule {
		if q.r == 8 {
			return directDoublingLoop(q, p)
		}
		return q.phase(model.AllReduce, algorithms.SummingSmallMesh(), q.level0Axis(), p.n)
	},
}

func directDoublingLoop(q *query, p part) schedule.Schedule {
	return q.phase(model.AllReduce, algorithms.DirectDoubling(), q.flatAxis(), p.n)
}

var summingServerAllReduce = executor{
	name: "AllReduceMeshMidCountLoopExecutor", limit: wholeBuffer,
	loop: func(q *query, p part) schedule.Schedule {
		return q.phase(model.AllReduce, algorithms.SummingMesh(), q.level0Axis(), p.n)
	},
}

var twoShotAllReduce = executor{
	name: "AllReduceMeshOpbaseLoopExecutor", always: mesh,
	limit: func(q *query) model.Bytes { return times(q.N, q.B) },
	loop: func(q *query, p part) schedule.Schedule {
		return q.phase(model.AllReduce, algorithms.DirectMesh(), q.level0Axis(), p.n)
	},
}

var rotatingAllReduce = executor{
	name: "AllReduceMeshOneshotLoopExecutor", always: mesh, limit: wholeBuffer,
	loop: func(q *query, p part) schedule.Schedule {
		return q.phase(model.AllReduce, algorithms.RotatingServerMesh(), q.level0Axis(), p.n)
	},
}

var directAllGather = executor{
	name: "AllGatherMeshOpbaseExecutor", always: mesh, limit: bufferLessSlot,
	loop: func(q *query, p part) schedule.Schedule {
		return schedule.Sequence(q.copyIn(p.c), q.phase(model.AllGather, algorithms.DirectMesh(), q.level0Axis(), p.n))
	},
}

var directReduceScatter = executor{
	name: "ReduceScatterMeshDmaEliminationExecutor", always: mesh, limit: wholeBuffer,
	loop: func(q *query, p part) schedule.Schedule {
		if q.op == model.ReduceScatter && q.c <= 32*kib && q.r == 8 {
			return halvingLoop(q, p)
		}
		writes := q.phase(model.ReduceScatter, algorithms.DirectMesh(), q.level0Axis(), p.n)
		return schedule.Sequence(q.copyIn(p.c), writes, q.copyOut(p.c))
	},
}

var orderedServerReduceScatter = executor{
	name: "ReduceScatterDeterExecutor", always: mesh, limit: summingShare,
	loop: func(q *query, p part) schedule.Schedule {
		if q.halvesInOrder() {
			return halvingLoop(q, p)
		}
		return q.phase(model.ReduceScatter, algorithms.SummingMesh(), q.level0Axis(), p.n)
	},
}

// halvesInOrder reports whether a deterministic reducescatter in one server is small enough for recursive halving.
func (q *query) halvesInOrder() bool { return q.c <= 32*kib && (q.r == 4 || q.r == 8) }
