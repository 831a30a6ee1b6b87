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

// kernelLoop picks the kernel's variant. Only the allreduce's limit was read from HCCL; the broadcast's,
// and the alltoall's rounds of flags, are inferred from where public measurements change.
func kernelLoop(q *query, p part) schedule.Schedule {
	op, variant, kind, rounds := q.op.Plain(), algorithms.Mesh(), schedule.PeerKernel, 1
	switch {
	case op == model.AllReduce && q.n <= 64*kib, op == model.Broadcast && q.n <= 128*kib:
		variant = algorithms.OneShotMesh()
	case op == model.Broadcast:
		kind = schedule.BulkKernel
	case op == model.AllToAll && q.S == 1:
		kind, rounds = schedule.BulkKernel, 4
	case op == model.AllToAll:
		kind, rounds = schedule.BulkKernel, 2
	}
	return compose.AsKernel(kind, rounds, q.phase(op, variant, axis{Name: "AIV", Size: q.N, Stride: 1}, p.n))
}

func (q *query) kernelInServer(op model.Op, on axis, n schedule.Volume) schedule.Schedule {
	on.Name = "L0 AIV"
	return compose.AsKernel(schedule.PeerKernel, 1, q.phase(op, algorithms.Mesh(), on, n))
}

// On A2 a kernel covers only the server, and tasks cross to the others.

var smallKernelAllReduce = executor{
	name: "AllReduceSmallCountAivRdmaExecutor", always: hdr, kernel: true, outline: kernelOutline,
	loop: func(q *query, p part) schedule.Schedule {
		between := q.phase(model.AllReduce, algorithms.Doubling(), q.level1Axis().Sliced(), p.n)
		return q.nest(q.kernelInServer, q.level0Axis(), p.n, between)
	},
}

var midKernelAllReduce = executor{
	name: "AllReduceMidCountAivRdmaExecutor", kernel: true, outline: kernelOutline,
	loop: func(q *query, p part) schedule.Schedule {
		return q.nest(q.kernelInServer, q.level0Axis(), p.n, q.betweenServers(p.n))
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
	inServer := q.kernelInServer(q.op, q.level0Axis(), p.n)
	if q.op == model.AllGather {
		return schedule.Sequence(q.copyIn(p.c), q.betweenServers(p.n), inServer)
	}
	return schedule.Sequence(inServer, q.betweenServers(p.n), q.copyOut(p.c))
}

var kernelStagedAllToAll = executor{
	name: "AlltoAllStagedAIVRdmaExecutor", always: pairwise, kernel: true, outline: kernelOutline,
	loop: func(q *query, p part) schedule.Schedule {
		regroup := compose.AsKernel(schedule.BulkKernel, 1, q.regroupInMesh(algorithms.Mesh(), q.r, p.n))
		return schedule.Sequence(regroup, q.exchangeBetweenMeshes(q.r, p.n, 1))
	},
}
