package hccl

import "hcclsim/model"

var a3AllToAlls = []row{
	{"AIV in one server; plain alltoall up to 512 KiB per peer", func(q *query) bool {
		return allToAllKernel(q) && q.S == 1 && (q.op != model.AllToAll || q.c <= 512*kib || q.graphMode)
	}, kernel("AlltoAllMeshAivExecutor")},
	{"AIV in one superpod, at any size", func(q *query) bool {
		return allToAllKernel(q) && q.oneSuperpod()
	}, kernel("AlltoAllMeshAivFor91093Executor")},
	{"symmetric memory in one superpod", func(q *query) bool {
		return q.zeroCopy && q.op == model.AllToAll && !q.overRoCE()
	}, symmetricAllToAll},
	{"two superpods of one server, a buffer of 80 MiB, and level1 not NB or NHR_V1", func(q *query) bool {
		return !q.graphMode && q.pair() && allToAllPipeline(q)
	}, relayAllToAll.called("RunAlltoAllVPipelineFor91093")},
	{"any size; HCCL_ALGO has no effect", always, groupedAllToAll},
}

var a2AllToAlls = append([]row{
	{"AIV in one server", func(q *query) bool { return allToAllKernel(q) && q.S == 1 }, kernel("AlltoAllMeshAivExecutor")},
	{"AIV on up to 8 servers, up to 190 KiB per peer and within the buffer", func(q *query) bool {
		return allToAllKernel(q) && q.op == model.AllToAll && q.S <= 8 && q.c <= 190*kib && q.n <= q.B
	}, kernelStagedAllToAll},
	{"one server: alltoallv, or larger than the buffer", func(q *query) bool {
		return q.S == 1 && (q.op == model.AllToAllV || q.n > q.B)
	}, groupedAllToAll},
	{"a captured alltoallv on up to 64 ranks and 8 servers", func(q *query) bool {
		return q.op == model.AllToAllV && q.call.Captured && q.N <= 64 && q.S <= 8
	}, groupedAllToAll},
	{"alltoallv across servers, a buffer of 80 MiB, and level1 not NHR, NHR_V1, NB or pairwise", func(q *query) bool {
		return q.op == model.AllToAllV && !q.call.Captured && allToAllPipeline(q) && q.named.Level1 != pairwise
	}, relayAllToAll.called("RunAlltoAllVContinuousPipeline")},
	{"several servers, a buffer of 80 MiB that the call exceeds, and level1 not NHR, NHR_V1 or NB", func(q *query) bool {
		return allToAllPipeline(q) && q.n > q.B
	}, twoLevelAllToAll.inOutline("the call exceeds HCCL_BUFFSIZE, so each RDMA write moves half of the buffer, however little of it is used")},
	{"several servers, a buffer of 80 MiB, and level1 not NHR, NHR_V1 or NB", allToAllPipeline, twoLevelAllToAll},
}, unpipelinedAllToAlls...)

var unpipelinedAllToAlls = []row{
	{"level0:NA;level1:pairwise, or two ranks, or one rank per server, or unequal servers", func(q *query) bool {
		return q.named.Level0NA && q.named.Level1 == pairwise || q.N <= 2 || q.r == 1 || !q.layout.equalServers
	}, pairwiseAllToAll},
	{"no pipeline or pairwise rule applies", always, stagedAllToAll},
}

func allToAllKernel(q *query) bool { return q.aiv && q.B >= 8*mib && q.layout.equalServers }

func allToAllPipeline(q *query) bool {
	return q.level1 == pipeline && q.S > 1 && q.r > 1 && q.B >= 80*mib && q.layout.equalServers
}
