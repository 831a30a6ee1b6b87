package hccl

import (
	"fmt"
	"slices"

	"hcclsim/model"
)

func a2Tables(all *rules) tables {
	r := &all.a2
	return tables{
		model.AllReduce: r.allReduce(), model.AllGather: a2AllGather(), model.ReduceScatter: r.reduceScatter(),
		model.Broadcast: slices.Concat(flatRows(model.Broadcast),
			[]row{serverBroadcastKernel.run(kernel("BroadcastMeshAivExecutor"))}, plainBroadcasts()),
		model.Reduce:   plainReduces(),
		model.Scatter:  plainScatters(),
		model.AllToAll: r.allToAll(model.AllToAll), model.AllToAllV: r.allToAll(model.AllToAllV),
		model.AllToAllVC: r.allToAll(model.AllToAllVC),
		model.AllGatherV: a2AllGatherV(), model.ReduceScatterV: a2ReduceScatterV(),
	}
}

var (
	onPipeline    = is("level1 is pipeline", func(q *query) bool { return q.level1 == pipeline })
	namedPipeline = is("level1:pipeline is named", func(q *query) bool { return q.named.Level1 == pipeline })
	notPipeline   = because("level1 is not pipeline")
	noOtherRule   = because("no small-size or pipeline rule applies")
	a2Floats      = is("fp16, bf16 or fp32", func(q *query) bool { return q.call.DType.Float() && q.call.DType != model.FP64 })

	a2Kernel         = when(aivMode, onMesh.unsaid(), bufferSize.atLeast(16*mib))
	a2KernelAcross   = when(a2Kernel, severalServers, callSize.upTo(16*mib))
	a2SmallKernel    = when(a2KernelAcross, either(rankShare.upTo(128*kib), when(rankShare.upTo(256*kib), allServers.powerOfTwo())))
	a2ServerKernel   = when(aivMode, oneServer)
	a2KernelShare    = rankShare.upTo(256 * mib)
	a2SmallGather    = rankShare.upTo(700 * kib)
	a2SmallReduction = rankShare.upTo(2 * mib)
	// a2KernelAllReduce also keeps an unset level1 from becoming pipeline.
	a2KernelAllReduce = when(a2KernelAcross, inline, anyOrder)
)

// pipelined is the condition of a row that follows level1, with the size from which an unset level1 is pipeline.
func pipelined(op model.Op, ordered bool) condition {
	from := pipelineFrom(op, ordered)
	words := fmt.Sprintf("%s (named, or unset from %s per rank", onPipeline.words, from.withLite)
	if from.withoutLite != from.withLite {
		words += fmt.Sprintf("; %s without RDMA lite", from.withoutLite)
	}
	return is(words+")", onPipeline.holds)
}

// orderedPipelined is the same for a deterministic pipeline, which some releases run only by name.
func (r *a2Rules) orderedPipelined(op model.Op) condition {
	if !r.orderedPipelinesUnasked {
		return when(namedPipeline, onPipeline.unsaid(), threeOrMore)
	}
	return when(pipelined(op, true), threeOrMore)
}

func (r *a2Rules) strict() condition {
	return when(strictOrder, a2Floats, allRanks.atLeast(r.strictRanks))
}

func (r *a2Rules) allReduce() []row {
	const op = model.AllReduce
	serverKernel := when(a2Kernel, inline, oneServer)
	server, across := when(oneServer, inline), when(severalServers, threeOrMore, inline)
	anyOrderServer := when(server, either(anyOrder, serverRanks.exactly(2)).unsaid())
	smallOrdered := when(server, deterministic, callSize.upTo(128*kib))
	return slices.Concat(r.strictRefusals(), flatRows(op), []row{
		when(r.strict(), onlyIf(r.strictSparesSmall, not(smallOrdered).unsaid())).run(orderedAllReduce.called("AllReduceOrderPreservedExecutor")),
		when(serverKernel, detTrue, callSize.upTo(8*mib)).run(kernel("AllReduceAivDeterSmallExecutor")),
		when(serverKernel, anyOrder, callSize.under(16*mib)).run(kernel("AllReduceMeshAivSmallCountExecutor")),
		when(serverKernel, anyOrder).run(kernel("AllReduceMeshAivExecutor")),
		when(a2Kernel, inline, anyOrder, severalServers, allServers.powerOfTwo(), callSize.per(serverRanks).upTo(190*kib)).
			run(smallKernelAllReduce),
		a2KernelAllReduce.run(midKernelAllReduce),
		onePerServer.run(plainAllReduce.called("AllReduceRingExecutor")),
		when(pipelined(op, false), anyOrder, severalServers.unsaid(), nicReduces).run(pipelineAllReduce),
		when(r.orderedPipelined(op), deterministic, callSize.per(serverRanks).atLeast(sliceAlignment).unsaid()).
			run(orderedPipeline.called("AllReduceDeterPipelineExecutor").within(wholeBuffer)),
		when(anyOrderServer, callSize.upTo(256*kib)).run(smallMeshAllReduce),
		anyOrderServer.run(twoShotAllReduce),
		smallOrdered.run(smallOrderedAllReduce),
		when(server, deterministic, serverRanks.exactly(8)).run(summingServerAllReduce),
		when(server, deterministic).run(rotatingAllReduce),
		when(across, deterministic, callSize.upTo(512*kib)).run(unslicedAllReduce),
		when(has(r.smallInAnyOrder), across, callSize.under(512*kib)).run(unslicedAllReduce),
		when(has(r.midDeterministic), across, deterministic).run(summingAllReduce.called("AllReduceMeshOpbaseMidCountDeterministicExecutor")),
		noOtherRule.run(plainAllReduce.called("AllReduceMeshExecutor")),
	})
}

func a2AllGather() []row {
	return append(flatRows(model.AllGather),
		when(a2ServerKernel, a2SmallGather).run(kernel("AllGatherMeshAivSmallCountExecutor")),
		when(a2ServerKernel, a2KernelShare).run(kernel("AllGatherMeshAivExecutor")),
		a2SmallKernel.run(kernelAllGather),
		oneServer.run(directAllGather),
		onePerServer.run(plainAllGather.called("AllGatherRingExecutor")),
		pipelined(model.AllGather, false).run(pipelineAllGather),
		notPipeline.run(plainAllGather.called("AllGatherMeshExecutor")),
	)
}

func (r *a2Rules) reduceScatter() []row {
	const op = model.ReduceScatter
	serverKernel := when(a2ServerKernel, inline)
	return slices.Concat(r.strictRefusals(), flatRows(op), []row{
		r.strict().run(orderedReduceScatter.called("ReduceScatterOrderPreservedExecutor")),
		when(serverKernel, detTrue, callSize.upTo(8*mib)).run(kernel("ReduceScatterAivDeterSmallExecutor")),
		when(serverKernel, anyOrder, a2SmallReduction).run(kernel("ReduceScatterMeshAivSmallCountExecutor")),
		when(serverKernel, anyOrder, a2KernelShare).run(kernel("ReduceScatterMeshAivExecutor")),
		when(a2SmallKernel, inline, anyOrder).run(kernelReduceScatter),
		onePerServer.run(plainReduceScatter.called("ReduceScatterRingExecutor")),
		when(r.orderedPipelined(op), detTrue).run(orderedPipeline.called("ReduceScatterDeterPipelineExecutor").within(orderedPipelineShare)),
		when(oneServer, inline, deterministic).run(orderedServerReduceScatter),
		when(oneServer, inline).run(directReduceScatter),
		when(pipelined(op, false), anyOrder, nicReduces).run(pipelineReduceScatter),
		when(severalServers, inline, detTrue, rankShare.upTo(512*kib)).run(smallReduceScatter),
		when(has(r.smallInAnyOrder), severalServers, inline, callSize.under(512*kib)).run(smallReduceScatter),
		noOtherRule.run(plainReduceScatter.called("ReduceScatterMeshExecutor")),
	})
}

func a2AllGatherV() []row {
	return append(a2UnevenRefusals(),
		when(a2ServerKernel, a2SmallGather).run(kernel("AllGatherVMeshAivSmallCountExecutor")),
		when(a2ServerKernel, a2KernelShare).run(kernel("AllGatherVMeshAivExecutor")),
		oneServer.run(directAllGather.called("AllGatherVMeshExecutor")),
		pipelined(model.AllGatherV, false).run(pipelineAllGather.called("AllGatherVMeshOpbasePipelineExecutor")),
		notPipeline.run(unevenAllGather.called("AllGatherVMeshExecutor")),
	)
}

func a2ReduceScatterV() []row {
	serverKernel := when(a2ServerKernel, anyOrder)
	return append(a2UnevenRefusals(),
		when(deterministic, a2Floats, serverRanks.atLeast(2)).run(orderedReduceScatter.called("ReduceScatterVDeterExecutor")),
		notInline.refuse("HCCL refuses reducescatterv on A2 with prod, 64-bit or unsigned types",
			"use sum, max or min on a type such as fp16, fp32 or int32"),
		when(serverKernel, a2SmallReduction).run(kernel("ReduceScatterVMeshAivSmallCountExecutor")),
		when(serverKernel, a2KernelShare).run(kernel("ReduceScatterVAIVBigCountExecutor")),
		oneServer.run(directReduceScatter.called("ReduceScatterVMeshOpbaseExecutor")),
		when(namedPipeline, onPipeline.unsaid(), serverRanks.atLeast(2), nicReduces).
			run(pipelineReduceScatter.called("ReduceScatterVMeshOpbasePipelineExecutor")),
		notPipeline.run(unevenOnA2(plainReduceScatter).called("ReduceScatterVMeshOpbaseExecutor")),
	)
}
