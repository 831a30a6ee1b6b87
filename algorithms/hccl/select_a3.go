package hccl

import (
	"slices"

	"hcclsim/model"
)

func a3Tables(all *rules) tables {
	r := &all.a3
	return tables{
		model.AllReduce: r.allReduce(), model.AllGather: r.allGather(), model.ReduceScatter: r.reduceScatter(),
		model.Broadcast: r.broadcast(),
		model.Reduce:    {either(a3Gridless, level0Null).run(flat(model.Reduce, ring)), when().run(a3Reduce)},
		model.Scatter:   {either(a3Gridless, level0Null).run(flat(model.Scatter, auto)), when().run(a3Scatter)},
		model.AllToAll:  r.allToAll(model.AllToAll), model.AllToAllV: r.allToAll(model.AllToAllV),
		model.AllToAllVC: r.allToAll(model.AllToAllVC),
		model.AllGatherV: append(a3UnevenRefusals(),
			onDoubleRing.run(a3RingAllGather.called("AlignedAllGatherVDoubleRingFor91093Executor")),
			onSingleRing.run(a3RingAllGather.called("AllGatherVRingFor91093Executor"))),
		model.ReduceScatterV: append(a3UnevenRefusals(),
			when(onDoubleRing, sevenPorts.unsaid()).run(a3RingReduceScatter.called("ReduceScatterVFastDoubleRingFor91093Executor")),
			when(onDoubleRing, fewerPorts).run(a3AlignedReduceScatter.called("AlignedReduceScatterVDoubleRingFor91093Executor")),
			onSingleRing.run(a3RingReduceScatter.called("ReduceScatterVRingFor91093Executor"))),
	}
}

var (
	sevenPorts = is("7 HCCS ports", func(q *query) bool { return q.devices.HCCSPorts == 7 })
	fewerPorts = is("6 HCCS ports", not(sevenPorts).holds)
	// hccsOff holds even in one server, where the rows that use it still read the variable.
	hccsOff     = is("HCCL_INTER_HCCS_DISABLE", func(q *query) bool { return q.settings.NoInterHCCS })
	hccsOn      = not(hccsOff).unsaid()
	threeOrMore = serverRanks.atLeast(3).unsaid()
	underAHC    = is("AHC", func(q *query) bool { return q.level1 == ahc })
	zeroCopy    = is("zero-copy buffers", func(q *query) bool { return q.zeroCopy })

	a3Gridless       = either(unequalServers, uncutSuperpods)
	a3Kernel         = when(aivMode, inline)
	a3SmallOverRoCE  = when(joinedByRoCE, callSize.per(serverRanks).upTo(16*kib), withoutRetry)
	a3SmallInPod     = when(withinSuperpod, severalServers, threeOrMore, callSize.per(serverRanks).upTo(mib))
	a3HostOverRoCE   = when(notInline, either(acrossSuperpods, hccsOff), withoutRetry)
	a3ZeroCopyWhole  = when(zeroCopy, either(onDoubleRing, callSize.per(allServers).above(16*mib)))
	a3ZeroCopyShares = when(zeroCopy, either(onDoubleRing, shareTimes(serverRanks).above(16*mib)))
)

// The kernels' limits under capture. The smaller one only changes the executor's name, and the runs of HCCL's
// code place it only between 512 KiB and 2 MiB.
const (
	capturedKernelShare      = 4 * mib
	capturedSmallKernelShare = 760 * kib
)

func (r *a3Rules) allReduce() []row {
	const op = model.AllReduce
	podKernel := when(a3Kernel, not(joinedByRoCE).unsaid(), withinSuperpod, either(severalServers, deterministic))
	serverKernel := when(a3Kernel, anyOrder, oneServer, callSize.per(serverRanks).upTo(mib))
	midCount := when(has(r.midCount), acrossSuperpods, onlyIf(r.midCountFrom > 0, callSize.atLeast(r.midCountFrom)),
		callSize.upTo(256*kib), withoutRetry)
	unequal := r.onUnequalServers(op, a3RingAllReduce, "AllReduceARSFor91093Executor")
	return slices.Concat(r.strictRefusals(unequalServers), unequal, []row{
		when(podKernel, allRanks.atLeast(9), callSize.under(8*mib)).run(kernel("AllReduceMeshAivFor91093Executor")),
		when(podKernel, callSize.upTo(512*kib)).run(kernel("AllReduceMeshAivFor91093Executor")),
	}, r.strictRows(orderedAllReduce.called("AllReduceOrderPreservedFor91093Executor")), []row{
		when(serverKernel, callSize.under(16*mib)).run(kernel("AllReduceMeshAivSmallCountExecutor")),
		serverKernel.run(kernel("AllReduceMeshAivExecutor")),
		needsLevel2(when(has(!r.midCountSparesAHC), midCount), midCountAllReduce, ""),
		when(midCount, not(uncutSuperpods).unsaid()).run(midCountAllReduce),
		a3SmallInPod.run(flat(op, nhr)),
		when(notInline, joinedByHCCS).run(flat(op, nhr)),
		when(a3HostOverRoCE, callSize.per(serverRanks).upTo(4*mib)).run(flat(op, nhr)),
		a3SmallOverRoCE.run(flat(op, nhr)),
		when(oneServer, threeOrMore, inline, callSize.per(allRanks).upTo(512*kib), withinBuffers(0.25)).
			run(doublingAllReduce.called("AllReduceMeshSmallCountExecutor")),
		level0Null.run(flat(op, auto)),
		a3ZeroCopyWhole.run(zeroCopyAllReduce),
		when(noSmallRule, onDoubleRing).run(a3RingAllReduce.called("AllReduceFastDoubleRingFor91093Executor")),
		when(noSmallRule, onSingleRing).run(a3RingAllReduce.called("AllReduceRingFor91093Executor")),
	})
}

func (r *a3Rules) allGather() []row {
	const op = model.AllGather
	serverKernel := when(aivMode, oneServer)
	smallInPod, shareOfAll := when(joinedByHCCS, threeOrMore), shareTimes(allServers)
	midCount := when(has(r.midCount), acrossSuperpods, rankShare.upTo(256*kib), withoutRetry, notGraphMode)
	return slices.Concat(r.onUnequalServers(op, a3RingAllGather, "AllGatherARSFor91093Executor"), []row{
		when(serverKernel, notGraphMode, rankShare.upTo(512*kib)).run(kernel("AllGatherMeshAivSmallCountExecutor")),
		when(serverKernel, inGraphMode, rankShare.upTo(capturedSmallKernelShare)).run(kernel("AllGatherMeshAivSmallCountExecutor")),
		when(serverKernel, inGraphMode, rankShare.upTo(capturedKernelShare)).run(kernel("AllGatherMeshAivExecutor")),
	}, podKernelRows(aivMode, 32*kib, kernel("AllGatherMeshAivFor91093Executor")), []row{
		when(joinedByRoCE, onlyIf(r.pairExecutors, not(superpodPair).unsaid()), rankShare.upTo(16*kib), withoutRetry).run(flat(op, hdr)),
		when(oneServer, threeOrMore, hccsOn, notGraphMode, rankShare.upTo(512*kib), withinBuffers(1)).run(stagedAllGather),
		when(smallInPod, serverRanks.multipleOf(4), shareOfAll.upTo(mib), withinBuffers(2)).run(stagedAllGather),
		when(smallInPod, serverRanks.multipleOf(2), shareOfAll.upTo(512*kib), withinBuffers(2)).run(stagedAllGather),
		when(smallInPod, shareOfAll.upTo(512*kib), withinBuffers(1)).run(stagedAllGather),
		needsLevel2(midCount, midCountAllGather, ""),
		midCount.run(midCountAllGather),
		level0Null.run(flat(op, auto)),
	}, zeroCopyRows(zeroCopyPipeline.called("AllGatherRingZerocopyPipelineExecutor"),
		zeroCopyAllGather.called("AllGatherRingZerocopyExecutor"),
		exchanging(zeroCopyAllGather).called("AllGatherRingZerocopyExchangeExecutor")), []row{
		when(r.blockPipeline(), notGraphMode).run(blockAllGather),
		when(inGraphMode, oneServer, onDoubleRing).run(semiRingAllGather),
		when(noSmallRule, onDoubleRing).run(a3RingAllGather.called("AlignedAllGatherDoubleRingFor91093Executor")),
		when(noSmallRule, onSingleRing).run(a3RingAllGather.called("AllGatherRingFor91093Executor")),
	})
}

func (r *a3Rules) reduceScatter() []row {
	const op = model.ReduceScatter
	smallInPod := when(inline, joinedByHCCS, threeOrMore)
	halving := when(smallInPod, allRanks.powerOfTwo(), withinBuffers(2), withoutRetry)
	summing := when(inline, oneServer, threeOrMore, hccsOn, either(not(allRanks.powerOfTwo()), withinBuffers(2)).unsaid())
	unequal := r.onUnequalServers(op, a3RingReduceScatter, "ReduceScatterARSFor91093Executor")
	return slices.Concat(r.strictRefusals(unequalServers), unequal, []row{
		when(a3Kernel, withinSuperpod, deterministic, callSize.under(8*mib)).run(kernel("ReduceScatterMeshAivFor91093Executor")),
	}, r.strictRows(orderedReduceScatter.called("ReduceScatterOrderPreservedFor91093Executor")), []row{
		when(a3Kernel, anyOrder, oneServer, rankShare.upTo(mib)).run(kernel("ReduceScatterMeshAivSmallCountExecutor")),
	}, podKernelRows(when(a3Kernel, anyOrder), 128*kib, kernel("ReduceScatterMeshAivFor91093Executor")), []row{
		when(notInline, joinedByHCCS).run(flat(op, hdr)),
		when(a3HostOverRoCE, rankShare.upTo(2*mib)).run(flat(op, hdr)),
		when(a3HostOverRoCE, allRanks.powerOfTwo(), rankShare.upTo(4*mib)).run(flat(op, hdr)),
		when(has(r.flatReduceScatterUpTo > 0), joinedByRoCE, rankShare.upTo(r.flatReduceScatterUpTo), withoutRetry).run(flat(op, hdr)),
		when(smallInPod, not(allRanks.powerOfTwo()), rankShare.upTo(256*kib)).run(flat(op, hdr)),
		when(halving, shareTimes(allServers).upTo(mib)).run(halvingReduceScatter),
		when(halving, fewerPorts, shareTimes(allServers).upTo(2*mib)).run(halvingReduceScatter),
		when(summing, rankShare.upTo(512*kib)).run(summingReduceScatter),
		when(summing, fewerPorts, rankShare.upTo(mib)).run(summingReduceScatter),
		level0Null.run(flatAsNamed(op)),
	}, zeroCopyRows(zeroCopyPipeline.called("ReduceScatterRingZerocopyExchangePipelineExecutor"),
		zeroCopyReduceScatter.called("ReduceScatterRingZerocopyExecutor"),
		exchanging(zeroCopyReduceScatter).called("ReduceScatterRingZerocopyExchangeExecutor")), []row{
		when(inline, r.blockPipeline()).run(blockReduceScatter),
		when(noSmallRule, onDoubleRing).run(a3RingReduceScatter.called("ReduceScatterFastDoubleRingFor91093Executor")),
		when(noSmallRule, onSingleRing).run(a3RingReduceScatter.called("ReduceScatterRingFor91093Executor")),
	})
}

func (r *a3Rules) broadcast() []row {
	const op = model.Broadcast
	podKernel := when(has(r.broadcastKernelAcross), broadcastKernel, joinedByHCCS)
	return []row{
		when(serverBroadcastKernel, allRanks.atMost(r.broadcastKernelRanks)).run(kernel("BroadcastMeshAivExecutor")),
		when(podKernel, callSize.upTo(512*kib)).run(kernel("BroadcastMeshAivFor91093Executor")),
		when(podKernel, allRanks.atLeast(9), callSize.upTo(mib)).run(kernel("BroadcastMeshAivFor91093Executor")),
		when(a3Gridless, level0Null).run(flat(op, auto)),
		a3Gridless.run(flat(op, nhr)),
		a3SmallInPod.run(flat(op, nhr)),
		when(a3SmallOverRoCE, onlyIf(r.pairExecutors, not(superpodPair).unsaid())).run(flat(op, nhr)),
		when(has(r.pairExecutors), superpodPair, a3SmallOverRoCE, notGraphMode).run(midCountBroadcast),
		when(oneServer, threeOrMore, notGraphMode, callSize.per(allRanks).upTo(512*kib)).run(binomialBroadcast),
		level0Null.run(flat(op, auto)),
		a3ZeroCopyWhole.run(zeroCopyBroadcast),
		noSmallRule.run(a3RingBroadcast),
	}
}

var (
	broadcastKernel       = when(aivMode, bufferSize.atLeast(16*mib))
	serverBroadcastKernel = when(broadcastKernel, oneServer, callSize.upTo(4*gib))
)

// podKernelRows run a kernel across servers. The more ranks, the smaller the shares that it takes.
func podKernelRows(usable condition, onManyRanks model.Bytes, run executor) []row {
	usable = when(usable, joinedByHCCS)
	return []row{
		when(usable, allRanks.atMost(6), rankShare.upTo(mib)).run(run),
		when(usable, allRanks.atMost(16), rankShare.upTo(512*kib)).run(run),
		when(usable, rankShare.upTo(onManyRanks)).run(run),
	}
}

func (r *a3Rules) blockPipeline() condition {
	return when(has(r.blockPipelines), acrossSuperpods, callSize.above(608*mib), bufferSize.per(allRanks).atLeast(8*mib), not(underAHC))
}

// zeroCopyRows choose among the three zero-copy forms of an allgather or a reduce-scatter.
func zeroCopyRows(pipelined, plain, exchanged executor) []row {
	named := is("level2:pipeline", func(q *query) bool { return q.level2 == pipeline })
	unset := is("level2 unset", func(q *query) bool { return q.named.Level2 == auto })
	overlapped := when(a3ZeroCopyShares, acrossSuperpods, either(named, when(unset, rankShare.atLeast(2*mib))))
	// The pipeline keeps level1 inside the superpod, where AHC has no form.
	pipelined = pipelined.narrowed(func(q *query) {
		if q.level1 == ahc && q.op == model.ReduceScatter {
			q.level1 = ring
		}
		q.level1 = only(q.level1, nhr, ring, nb)
	})
	return []row{
		needsLevel2(overlapped, pipelined, ", or name level2:NHR"),
		overlapped.run(pipelined),
		when(a3ZeroCopyShares, either(allServers.atMost(3), underAHC)).run(plain),
		a3ZeroCopyShares.run(exchanged),
	}
}
