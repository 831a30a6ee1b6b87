package hccl

import (
	"hcclsim/algorithms"
	"hcclsim/algorithms/internal/compose"
	"hcclsim/internal/schedule"
	"hcclsim/model"
)

// The executors of AIV mode, in which one kernel on the vector cores reads and writes the peers directly.

const kernelOutline = "an AIV kernel is modelled in outline: flags, then all peers at once, for each half"

func kernel(name string) executor {
	return executor{name: name, always: mesh, kernel: true, outline: kernelOutline, loop: kernelLoop}
}

// unifiedBuffer is what a vector core holds at once, and HCCL's limit for the small form of several kernels.
// That broadcast's kernel has it too is assumed.
const unifiedBuffer = 190 * kib

// kernelLoop picks the kernel's variant.
func kernelLoop(q *query, p part) schedule.Schedule {
	op, variant, kind := q.op.Plain(), algorithms.Mesh(), schedule.PeerKernel
	switch {
	case op == model.AllReduce && q.bytes <= 64*kib, op == model.Broadcast && q.bytes <= unifiedBuffer:
		variant = algorithms.OneShotMesh()
	case op == model.Broadcast && q.ranks == 2: // with nobody to relay to, all the cores serve the one peer
		kind = schedule.BulkKernel
	case op == model.AllToAll && q.servers == 1:
		kind = schedule.AllToAllKernel
	case op == model.AllToAll:
		kind = schedule.ServersAllToAllKernel
	}
	return compose.AsKernel(kind, q.phase(op, variant, axis{Name: "AIV", Size: q.ranks, Stride: 1}, p.Bytes))
}

func (q *query) kernelInServer(op model.Op, on axis, n schedule.Volume) schedule.Schedule {
	on.Name = "L0 AIV"
	return compose.AsKernel(schedule.PeerKernel, q.phase(op, algorithms.Mesh(), on, n))
}

// On A2 a kernel covers only the server, and tasks cross to the others.

var smallKernelAllReduce = executor{
	name: "AllReduceSmallCountAivRdmaExecutor", always: hdr, kernel: true, outline: kernelOutline,
	loop: func(q *query, p part) schedule.Schedule {
		between := q.phase(model.AllReduce, algorithms.Doubling(), q.level1Axis().Sliced(), p.Bytes)
		return q.nest(q.kernelInServer, q.level0Axis(), p.Bytes, between)
	},
}

var midKernelAllReduce = executor{
	name: "AllReduceMidCountAivRdmaExecutor", kernel: true, outline: kernelOutline,
	loop: func(q *query, p part) schedule.Schedule {
		return q.nest(q.kernelInServer, q.level0Axis(), p.Bytes, q.betweenServers(p.Bytes))
	},
}

var kernelAllGather = executor{name: "AllGatherAivRdmaExecutor", kernel: true, outline: kernelOutline, loop: kernelBelowLevel1}

var kernelReduceScatter = executor{
	name: "ReduceScatterAivRdmaExecutor", kernel: true, outline: kernelOutline, loop: kernelBelowLevel1,
	narrow: func(q *query) {
		if a2Sliced.cell(q.named.Level1) == auto {
			q.level1 = static(q)
		}
	},
}

func kernelBelowLevel1(q *query, p part) schedule.Schedule {
	inServer := q.kernelInServer(q.op, q.level0Axis(), p.Bytes)
	if q.op == model.AllGather {
		return schedule.Sequence(q.copyIn(p.Share), q.betweenServers(p.Bytes), inServer)
	}
	return schedule.Sequence(inServer, q.betweenServers(p.Bytes), q.copyOut(p.Share))
}

var kernelStagedAllToAll = executor{
	name: "AlltoAllStagedAIVRdmaExecutor", always: pairwise, kernel: true, outline: kernelOutline,
	loop: func(q *query, p part) schedule.Schedule {
		regroup := compose.AsKernel(schedule.BulkKernel, q.regroupInMesh(algorithms.Mesh(), q.ranksPerServer, p.Bytes))
		return schedule.Sequence(regroup, q.exchangeBetweenMeshes(q.ranksPerServer, p.Bytes, 1))
	},
}
