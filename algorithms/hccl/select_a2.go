package hccl

import "hcclsim/model"

var a2Tables = [model.OpCount][]row{
	model.AllReduce: a2AllReduce, model.AllGather: a2AllGather, model.ReduceScatter: a2ReduceScatter,
	model.Broadcast: append([]row{
		{"AIV in one server, up to 4 GiB", broadcastKernelFits, kernel("BroadcastMeshAivExecutor")},
	}, plainRows(plainBroadcast, "BroadCastMeshExecutor", "BroadCastRingExecutor")...),
	model.Reduce:   plainReduces,
	model.Scatter:  plainScatters,
	model.AllToAll: a2AllToAlls, model.AllToAllV: a2AllToAlls, model.AllToAllVC: a2AllToAlls,
	model.AllGatherV: a2AllGatherV, model.ReduceScatterV: a2ReduceScatterV,
}

var a2AllReduce = []row{
	{"strict order for floats on 3 or more ranks", a2StrictOrder, orderedAllReduce.called("AllReduceOrderPreservedExecutor")},
	{"AIV in one server, deterministic, up to 8 MiB", func(q *query) bool {
		return a2Kernel(q) && q.S == 1 && q.detTrue() && q.n <= 8*mib
	}, kernel("AllReduceAivDeterSmallExecutor")},
	{"AIV in one server, under 16 MiB", func(q *query) bool {
		return a2Kernel(q) && q.S == 1 && q.detFalse() && q.n < 16*mib
	}, kernel("AllReduceMeshAivSmallCountExecutor")},
	{"AIV in one server", func(q *query) bool {
		return a2Kernel(q) && q.S == 1 && q.detFalse()
	}, kernel("AllReduceMeshAivExecutor")},
	{"AIV on a power of two of servers, up to 190 KiB x ranks per server", func(q *query) bool {
		return a2Kernel(q) && q.detFalse() && q.S > 1 && powerOfTwo(q.S) && q.n <= times(q.r, 190*kib)
	}, smallKernelAllReduce},
	{"AIV across servers, up to 16 MiB", aivBetweenServers, midKernelAllReduce},
	{"one rank per server", onePerServer, plainAllReduce.called("AllReduceRingExecutor")},
	{"level1 is pipeline: named, or unset from 1 MiB x ranks (2 MiB without RDMA lite)", func(q *query) bool {
		return q.level1 == pipeline && q.detFalse() && q.S > 1 && q.nicReduce
	}, pipelineAllReduce},
	{"level1 is pipeline, deterministic", func(q *query) bool {
		return q.level1 == pipeline && q.detOn() && q.r > 2 && q.n >= times(q.r, 128)
	}, orderedPipeline.called("AllReduceDeterPipelineExecutor").within(wholeBuffer)},
	{"one server, up to 256 KiB", func(q *query) bool {
		return a2AnyOrderServer(q) && q.n <= 256*kib
	}, smallMeshAllReduce},
	{"one server", a2AnyOrderServer, twoShotAllReduce},
	{"one server, deterministic, up to 128 KiB", func(q *query) bool {
		return q.S == 1 && q.inline && q.n <= 128*kib
	}, smallOrderedAllReduce},
	{"one full server, deterministic", func(q *query) bool {
		return q.S == 1 && q.inline && q.r == 8
	}, summingAllReduce.called("AllReduceMeshMidCountLoopExecutor")},
	{"part of a server, deterministic", func(q *query) bool { return q.S == 1 && q.inline }, rotatingAllReduce},
	{"several servers, under 512 KiB (up to it when deterministic)", func(q *query) bool {
		return q.S > 1 && q.r > 2 && q.inline && (q.n < 512*kib || q.detOn() && q.n == 512*kib)
	}, unslicedAllReduce},
	{"several servers, deterministic", func(q *query) bool {
		return q.S > 1 && q.r > 2 && q.inline && q.detOn()
	}, summingAllReduce.called("AllReduceMeshOpbaseMidCountDeterministicExecutor")},
	{"no small-size or pipeline rule applies", always, plainAllReduce.called("AllReduceMeshExecutor")},
}

var a2AllGather = []row{
	{"AIV in one server, up to 700 KiB per rank", func(q *query) bool {
		return q.aiv && q.S == 1 && q.c <= 700*kib
	}, kernel("AllGatherMeshAivSmallCountExecutor")},
	{"AIV in one server, up to 256 MiB per rank", a2ServerKernel, kernel("AllGatherMeshAivExecutor")},
	{"AIV across servers, up to 16 MiB and 256 KiB per rank (128 KiB unless servers are a power of two)", a2SmallKernel, kernelAllGather},
	{"one server", oneServer, directAllGather},
	{"one rank per server", onePerServer, plainAllGather.called("AllGatherRingExecutor")},
	{"level1 is pipeline: named, or unset from 32 KiB per rank (2 MiB without RDMA lite)", onPipeline, pipelineAllGather},
	{"level1 is not pipeline", always, plainAllGather.called("AllGatherMeshExecutor")},
}

var a2ReduceScatter = []row{
	{"strict order for floats on 3 or more ranks", a2StrictOrder, orderedReduceScatter.called("ReduceScatterOrderPreservedExecutor")},
	{"AIV in one server, deterministic, up to 8 MiB", func(q *query) bool {
		return q.aiv && q.inline && q.S == 1 && q.detTrue() && q.n <= 8*mib
	}, kernel("ReduceScatterAivDeterSmallExecutor")},
	{"AIV in one server, up to 2 MiB per rank", func(q *query) bool {
		return a2ServerKernel(q) && q.inline && q.detFalse() && q.c <= 2*mib
	}, kernel("ReduceScatterMeshAivSmallCountExecutor")},
	{"AIV in one server, up to 256 MiB per rank", func(q *query) bool {
		return a2ServerKernel(q) && q.inline && q.detFalse()
	}, kernel("ReduceScatterMeshAivExecutor")},
	{"AIV across servers, up to 16 MiB and 256 KiB per rank (128 KiB unless servers are a power of two)", func(q *query) bool {
		return a2SmallKernel(q) && q.inline && q.detFalse()
	}, kernelReduceScatter},
	{"one rank per server", onePerServer, plainReduceScatter.called("ReduceScatterRingExecutor")},
	{"level1 is pipeline, deterministic", func(q *query) bool {
		return q.level1 == pipeline && q.detTrue() && q.r > 2
	}, orderedPipeline.called("ReduceScatterDeterPipelineExecutor").within(orderedPipelineShare)},
	{"one server, deterministic", func(q *query) bool { return q.S == 1 && q.inline && q.detOn() }, orderedServerReduceScatter},
	{"one server", func(q *query) bool { return q.S == 1 && q.inline }, directReduceScatter},
	{"level1 is pipeline: named, or unset from 32 KiB per rank (2 MiB without RDMA lite)", func(q *query) bool {
		return q.level1 == pipeline && q.detFalse() && q.nicReduce
	}, pipelineReduceScatter},
	{"several servers, under 512 KiB (up to 512 KiB per rank when deterministic)", func(q *query) bool {
		return q.S > 1 && q.inline && (q.n < 512*kib || q.detTrue() && q.c <= 512*kib)
	}, smallReduceScatter},
	{"no small-size or pipeline rule applies", always, plainReduceScatter.called("ReduceScatterMeshExecutor")},
}

var a2AllGatherV = []row{
	{"AIV in one server, up to 700 KiB per rank", func(q *query) bool {
		return a2ServerKernel(q) && q.c <= 700*kib
	}, kernel("AllGatherVMeshAivSmallCountExecutor")},
	{"AIV in one server, up to 256 MiB per rank", a2ServerKernel, kernel("AllGatherVMeshAivExecutor")},
	{"level1 is pipeline: named, or unset from 32 KiB in the largest count (2 MiB without RDMA lite)", func(q *query) bool {
		return q.level1 == pipeline && q.S > 1
	}, pipelineAllGather.called("AllGatherVMeshOpbasePipelineExecutor")},
	{"level1 is not pipeline", always, unevenOnA2(plainAllGather).called("AllGatherVMeshExecutor")},
}

var a2ReduceScatterV = []row{
	{"a reduction that the copy engine cannot do", func(q *query) bool { return !q.inline },
		refused("HCCL refuses reducescatterv on A2 with prod, 64-bit or unsigned types", "use sum, max or min on a type such as fp16, fp32 or int32")},
	{"deterministic, on floats", func(q *query) bool {
		return q.detOn() && q.call.DType.Float() && q.r > 1
	}, orderedReduceScatter.called("ReduceScatterVDeterExecutor")},
	{"AIV in one server, up to 2 MiB per rank", func(q *query) bool {
		return a2ServerKernel(q) && q.detFalse() && q.c <= 2*mib
	}, kernel("ReduceScatterVMeshAivSmallCountExecutor")},
	{"AIV in one server, up to 256 MiB per rank", func(q *query) bool {
		return a2ServerKernel(q) && q.detFalse()
	}, kernel("ReduceScatterVAIVBigCountExecutor")},
	{"one server", oneServer, directReduceScatter.called("ReduceScatterVMeshOpbaseExecutor")},
	{"level1:pipeline is named", func(q *query) bool {
		return q.level1 == pipeline && q.r > 1 && q.nicReduce
	}, pipelineReduceScatter.called("ReduceScatterVMeshOpbasePipelineExecutor")},
	{"level1 is not pipeline", always, unevenOnA2(plainReduceScatter).called("ReduceScatterVMeshOpbaseExecutor")},
}

func oneServer(q *query) bool    { return q.S == 1 }
func onePerServer(q *query) bool { return q.r == 1 }
func onPipeline(q *query) bool   { return q.level1 == pipeline }

func a2StrictOrder(q *query) bool {
	return q.strict() && q.call.DType.Float() && q.call.DType != model.FP64 && q.N > 2
}

func a2AnyOrderServer(q *query) bool { return q.S == 1 && q.inline && (q.detFalse() || q.r == 2) }

// a2Kernel holds what every A2 allreduce kernel needs.
func a2Kernel(q *query) bool { return q.aiv && q.inline && q.wiring == fullMesh && q.B >= 16*mib }

func aivBetweenServers(q *query) bool { return a2Kernel(q) && q.detFalse() && q.S > 1 && q.n <= 16*mib }

func a2ServerKernel(q *query) bool { return q.aiv && q.S == 1 && q.c <= 256*mib }

func a2SmallKernel(q *query) bool {
	small := q.c <= 128*kib || powerOfTwo(q.S) && q.c <= 256*kib
	return q.aiv && q.wiring == fullMesh && q.S > 1 && q.B >= 16*mib && q.n <= 16*mib && small
}
