package hccl

import "hcclsim/model"

var (
	peerShare        = quantity{words: "%s %s per peer", of: rankShare.of}
	allToAllKernel   = when(aivMode, bufferSize.atLeast(8*mib))
	allToAllPipeline = when(onPipeline.unsaid(), equalServers, serverRanks.atLeast(2).unsaid(), bufferSize.atLeast(80*mib))
)

func (r *a3Rules) allToAll(op model.Op) []row {
	plain := op == model.AllToAll
	serverKernel := when(allToAllKernel, oneServer)
	return []row{
		when(has(plain), serverKernel, inGraphMode, peerShare.upTo(capturedSmallKernelShare)).run(kernel("AlltoAllMeshAivSmallCountExecutor")),
		when(serverKernel, onlyIf(plain, either(peerShare.upTo(512*kib), inGraphMode))).run(kernel("AlltoAllMeshAivExecutor")),
		when(allToAllKernel, joinedByHCCS, onlyIf(!r.allToAllKernelOnUnequal, equalServers), because("any size")).
			run(kernel("AlltoAllMeshAivFor91093Executor")),
		when(has(plain), is("symmetric memory", zeroCopy.holds), withinSuperpod, not(joinedByRoCE).unsaid()).run(symmetricAllToAll),
		when(has(r.pairExecutors), superpodPair, allToAllPipeline, notGraphMode, because("level1 not NB or NHR_V1")).
			run(relayAllToAll.called("RunAlltoAllVPipelineFor91093").onAICPU()),
		because("any size").run(groupedAllToAll),
	}
}

func (r *a2Rules) allToAll(op model.Op) []row {
	uneven := op == model.AllToAllV
	wholeServers := is("", func(q *query) bool { return q.servers == q.layout.hosts }) // not the halves of a box
	stagedKernel := when(has(op == model.AllToAll), allToAllKernel, equalServers,
		either(onMesh, when(has(r.allToAllKernelAlone), wholeServers)).unsaid(),
		allServers.atMost(8), peerShare.upTo(190*kib), withinBuffers(1))
	notPairwise := is("level1 not NHR, NHR_V1, NB or pairwise", func(q *query) bool { return q.named.Level1 != pairwise })
	continuous := when(has(uneven && r.continuousAllToAllV), severalServers, allToAllPipeline, notPairwise, not(captured).unsaid())
	twoLevel := when(severalServers, allToAllPipeline, namedPipeline)
	if r.allToAllPipelineUnasked {
		twoLevel = when(severalServers, allToAllPipeline, because("level1 not NHR, NHR_V1 or NB"))
	}
	return append([]row{
		when(allToAllKernel, oneServer).run(kernel("AlltoAllMeshAivExecutor")),
		stagedKernel.run(kernelStagedAllToAll),
		when(oneServer, onlyIf(!uneven, exceedsBuffer)).run(groupedAllToAll),
		when(has(uneven), captured, wholeServers, allRanks.atMost(64), allServers.atMost(8)).run(groupedAllToAll),
		when(continuous, level0Null).refuse("A2's continuous alltoallv pipeline fails under level0:null", withoutLevel0Null),
		continuous.run(relayAllToAll.called("RunAlltoAllVContinuousPipeline").onAICPU()),
		when(twoLevel, exceedsBuffer).run(twoLevelAllToAll.inOutline(
			"the call exceeds HCCL_BUFFSIZE, so each RDMA write moves half of the buffer, however little of it is used")),
		twoLevel.run(twoLevelAllToAll),
	}, unpipelinedAllToAlls()...)
}

func unpipelinedAllToAlls() []row {
	named := is("level0:NA;level1:pairwise is named", func(q *query) bool { return q.named.Level0NA && q.named.Level1 == pairwise })
	return []row{
		unequalServers.run(pairwiseAllToAll),
		either(allRanks.exactly(2), onePerServer).run(pairwiseAllToAll),
		named.run(pairwiseAllToAll),
		because("no pipeline or pairwise rule applies").run(stagedAllToAll),
	}
}
