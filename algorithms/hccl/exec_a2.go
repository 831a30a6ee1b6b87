package hccl

import (
	"hcclsim/algorithms"
	"hcclsim/internal/schedule"
	"hcclsim/model"
)

// The two-level executors of A2 and 910.

var plainAllReduce = executor{
	limit: wholeBuffer,
	loop: func(q *query, p part) schedule.Schedule {
		if q.servers == 1 && q.op.Reduces() {
			// Level1 still runs, on one member: it copies the summed slice from the input buffer to the output buffer.
			return q.staged(p, q.nest(q.inServer, q.level0Axis(), p.Bytes, q.localCopy("copy between levels", p.Share, 1)))
		}
		return q.staged(p, q.allLevels(p.Bytes))
	},
}

var plainBroadcast, plainReduce = plainAllReduce, plainAllReduce

var plainScatter = executor{
	limit: bufferShare,
	loop:  func(q *query, p part) schedule.Schedule { return q.staged(p, q.scatterLevels(p.Bytes)) },
}

// The plain allgather and reduce-scatter cross the servers with the whole vector, so that every NIC
// carries ranksPerServer times what the pipeline puts on it.

var plainAllGather = executor{
	limit: bufferShare,
	loop: func(q *query, p part) schedule.Schedule {
		return q.staged(p, q.inServer(model.AllGather, q.level0Axis().Blocked(), p.Bytes), q.onLevel1(model.AllGather, q.level1Axis(), p.Bytes))
	},
}

var plainReduceScatter = executor{
	limit: bufferShare,
	loop: func(q *query, p part) schedule.Schedule {
		inServer := q.level0Algorithm(model.ReduceScatter)
		if q.keepsToOneRing(p) {
			inServer = q.parts.oneRing()
		}
		return q.staged(p,
			q.onLevel1(model.ReduceScatter, q.level1Axis(), p.Bytes),
			q.phase(model.ReduceScatter, inServer, q.level0Axis().Blocked(), p.Bytes))
	},
}

// unevenOnA2 narrows a plain executor to what its V form implements.
func unevenOnA2(plain executor) executor {
	plain.narrow = func(q *query) { q.level1 = only(q.level1, nhr, ring, nb) }
	return plain
}

// unevenAllGather is the direct allgather in one server, and the plain one across servers.
var unevenAllGather = unevenOnA2(executor{
	limit: func(q *query) model.Bytes { return unevenAllGatherForm(q).limit(q) },
	loop:  func(q *query, p part) schedule.Schedule { return unevenAllGatherForm(q).loop(q, p) },
})

func unevenAllGatherForm(q *query) executor {
	if q.servers == 1 {
		return directAllGather
	}
	return plainAllGather
}

var smallReduceScatter = executor{
	name: "ReduceScatterMeshOpbaseSmallCountDeterministicExecutor", limit: bufferShare,
	narrow: func(q *query) { q.level1 = only(q.level1, hdr, ring, nhr, nb) },
	loop: func(q *query, p part) schedule.Schedule {
		inServer := algorithms.NHR()
		if q.ranksPerServer == 4 || q.ranksPerServer == 8 {
			inServer = algorithms.Halving()
		}
		return schedule.Sequence(q.copyIn(p.Bytes),
			q.onLevel1(model.ReduceScatter, q.level1Axis(), p.Bytes),
			q.phase(model.ReduceScatter, inServer, q.level0Axis().Blocked(), p.Bytes),
			q.copyOut(p.Share))
	},
}

// unslicedAllReduce sums the whole vector on each level.
var unslicedAllReduce = executor{
	name: "AllReduceMeshOpbaseSmallCountDeterministicExecutor", limit: wholeBuffer,
	narrow: func(q *query) {
		if q.level1 == pipeline || powerOfTwo(q.servers) {
			q.level1 = hdr
		}
		q.level1 = only(q.level1, nhr, ring, hdr)
	},
	loop: func(q *query, p part) schedule.Schedule {
		inServer, between := algorithms.SummingSmallMesh(), q.sized(q.level1, model.AllReduce, p.Bytes, q.servers)
		phase := q.level1Phase
		if powerOfTwo(q.ranksPerServer) {
			inServer = algorithms.SummingDoubling()
		}
		if powerOfTwo(q.servers) {
			between, phase = algorithms.SummingDoubling(), q.phase // whatever level1 is named
		}
		return q.staged(p, q.phase(model.AllReduce, inServer, q.level0Axis(), p.Bytes),
			phase(model.AllReduce, between, q.level1Axis(), p.Bytes))
	},
}

// The pipelines overlap a ring between the servers with the mesh inside each. They stage their own data.

var pipelineAllReduce = executor{
	name: "AllReduceMeshOpbasePipelineExecutor", pipelined: true, loop: pipelineLoop,
	limit: func(q *query) model.Bytes { return times(q.ranks, q.buffSize-slotAlignment) },
}

var pipelineAllGather = executor{name: "AllGatherMeshOpbasePipelineExecutor", pipelined: true, loop: pipelineLoop, limit: bufferLessSlot}

var pipelineReduceScatter = executor{
	name: "ReduceScatterMeshOpbasePipelineExecutor", pipelined: true, loop: pipelineLoop,
	limit: func(q *query) model.Bytes { return slotAlignment * (q.buffSize/(3*slotAlignment) - 1) },
}

var orderedPipeline = executor{
	pipelined: true,
	loop: func(q *query, p part) schedule.Schedule {
		return q.pipelined(algorithms.OrderedPipeline(q.servers, q.ranksPerServer), p)
	},
}

func pipelineLoop(q *query, p part) schedule.Schedule {
	return q.pipelined(algorithms.Pipeline(q.servers, q.ranksPerServer), p)
}

func (q *query) pipelined(algorithm algorithms.Algorithm, p part) schedule.Schedule {
	op := q.op.Plain()
	stages := algorithm.For(op)(algorithms.Data{Ranks: q.ranks, Bytes: p.Bytes})
	if op.Shared() {
		stages = q.unaligned(stages)
	}
	return q.betweenServersOn(q.level1Axis().Via, stages).Named("L1 overlapped with L0")
}

// betweenServersOn forces a link on those transfers of a pipeline that leave the server.
func (q *query) betweenServersOn(via model.Link, stages schedule.Schedule) schedule.Schedule {
	if via == model.NoLink {
		return stages
	}
	return stages.EachTransfer(func(transfer *schedule.Transfer) {
		if q.leavesServer(transfer) {
			transfer.Via = via
		}
	})
}

// leavesServer tells a pipeline's two kinds of transfer apart. All ranks do the same in a transfer, so one rank tells.
func (q *query) leavesServer(transfer *schedule.Transfer) bool {
	sends := transfer.Pattern.Sends(0, nil)
	return len(sends) > 0 && int(sends[0].To) >= q.ranksPerServer
}

func bufferLessSlot(q *query) model.Bytes       { return q.buffSize - slotAlignment }
func orderedPipelineShare(q *query) model.Bytes { return bufferShare(q) - slotAlignment }
