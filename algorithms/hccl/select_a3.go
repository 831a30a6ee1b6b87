package hccl

import "hcclsim/model"

var a3Tables = [model.OpCount][]row{
	model.AllReduce: a3AllReduce, model.AllGather: a3AllGather, model.ReduceScatter: a3ReduceScatter,
	model.Broadcast: a3Broadcast,
	model.Reduce:    {{"any size", always, a3Reduce}},
	model.Scatter:   {{"any size", always, a3Scatter}},
	model.AllToAll:  a3AllToAlls, model.AllToAllV: a3AllToAlls, model.AllToAllVC: a3AllToAlls,
	model.AllGatherV: {
		{"the server is a double ring", onDoubleRing, a3RingAllGather.called("AlignedAllGatherVDoubleRingFor91093Executor")},
		{"the server is a single ring", always, a3RingAllGather.called("AllGatherVRingFor91093Executor")},
	},
	model.ReduceScatterV: {
		{"the server is a double ring", onDoubleRing, a3RingReduceScatter.called("ReduceScatterVFastDoubleRingFor91093Executor")},
		{"the server is a single ring", always, a3RingReduceScatter.called("ReduceScatterVRingFor91093Executor")},
	},
}

var a3AllReduce = []row{
	{"AIV in one superpod, across servers or deterministic: under 8 MiB above 8 ranks, else up to 512 KiB", func(q *query) bool {
		return q.aiv && q.inline && !q.overRoCE() && (q.S > 1 || q.detOn()) && (q.N > 8 && q.n < 8*mib || q.N <= 8 && q.n <= 512*kib)
	}, kernel("AllReduceMeshAivFor91093Executor")},
	{"strict order that A3 cannot keep", a3StrictRefused, a3NoStrictOrder},
	{"strict order for a float sum on 3 or more ranks", a3StrictOrder, orderedAllReduce.called("AllReduceOrderPreservedFor91093Executor")},
	{"AIV in one server: up to 1 MiB x ranks, and under 16 MiB", func(q *query) bool {
		return a3ServerKernel(q) && q.n < 16*mib
	}, kernel("AllReduceMeshAivSmallCountExecutor")},
	{"AIV in one server: up to 1 MiB x ranks", a3ServerKernel, kernel("AllReduceMeshAivExecutor")},
	{"several superpods, up to 256 KiB", func(q *query) bool {
		return q.P > 1 && q.n <= 256*kib && !q.retry
	}, midCountAllReduce},
	{"several servers of one superpod, up to 1 MiB x ranks per server", func(q *query) bool {
		return q.P == 1 && q.S > 1 && q.r > 2 && q.n <= times(q.r, mib)
	}, flat(model.AllReduce, nhr)},
	{"a reduction that the copy engine cannot do: in one superpod, or up to 4 MiB x ranks per server", func(q *query) bool {
		return !q.inline && (q.oneSuperpod() || podsOrNoHCCS(q) && q.n <= times(q.r, 4*mib))
	}, flat(model.AllReduce, nhr)},
	{"HCCS off between servers, up to 16 KiB x ranks per server", func(q *query) bool {
		return q.noHCCS && !q.pair() && q.n <= times(q.r, 16*kib) && !q.retry
	}, flat(model.AllReduce, nhr)},
	{"one server, up to 512 KiB x ranks and a quarter of the buffer", func(q *query) bool {
		return q.S == 1 && q.r > 2 && q.inline && q.n <= times(q.N, 512*kib) && q.n <= q.B/4
	}, doublingAllReduce.called("AllReduceMeshSmallCountExecutor")},
	{"zero-copy buffers", a3ZeroCopyWhole, zeroCopyAllReduce},
	{"no small-size rule applies; the server is a double ring", onDoubleRing, a3RingAllReduce.called("AllReduceFastDoubleRingFor91093Executor")},
	{"no small-size rule applies; the server is a single ring", always, a3RingAllReduce.called("AllReduceRingFor91093Executor")},
}

var a3AllGather = []row{
	{"AIV in one server, up to 512 KiB per rank", func(q *query) bool {
		return q.aiv && q.S == 1 && q.c <= 512*kib
	}, kernel("AllGatherMeshAivSmallCountExecutor")},
	{"AIV in one server, captured, up to 4 MiB per rank", func(q *query) bool {
		return q.aiv && q.S == 1 && q.graphMode && q.c <= 4*mib
	}, kernel("AllGatherMeshAivExecutor")},
	{"captured, on the double ring of one server", func(q *query) bool {
		return q.graphMode && q.S == 1 && onDoubleRing(q)
	}, a3RingAllGather.called("AllGatherSemiRingExecutor")},
	{"AIV in one superpod: per rank, up to 1 MiB on 6 ranks, 512 KiB on 16, else 32 KiB", func(q *query) bool {
		return q.aiv && q.oneSuperpod() && q.c <= a3KernelShare(q, 32*kib)
	}, kernel("AllGatherMeshAivFor91093Executor")},
	{"over RoCE, up to 16 KiB per rank", func(q *query) bool {
		return q.overRoCE() && !q.pair() && q.c <= 16*kib && !q.retry
	}, flat(model.AllGather, hdr)},
	{"one server, up to 512 KiB per rank and within the buffer", func(q *query) bool {
		return q.S == 1 && q.r > 2 && q.c <= 512*kib && q.n <= q.B && !q.settings.NoInterHCCS
	}, stagedAllGather},
	{"one superpod, share x servers up to 1 MiB (512 KiB unless 4 divides the ranks per server)", func(q *query) bool {
		share, buffers := 512*kib, 2-q.r%2
		if q.r%4 == 0 {
			share = mib
		}
		return q.oneSuperpod() && q.r > 2 && times(q.S, q.c) <= share && q.n <= times(buffers, q.B)
	}, stagedAllGather},
	{"several superpods, up to 256 KiB per rank", func(q *query) bool {
		return q.P > 1 && q.c <= 256*kib && !q.retry && !q.graphMode
	}, midCountAllGather},
	{"zero-copy buffers, and level2 pipeline or unset from 2 MiB per rank", a3ZeroCopyPipeline, zeroCopyPipeline.called("AllGatherRingZerocopyPipelineExecutor")},
	{"zero-copy buffers, under 4 servers or with AHC", a3ZeroCopyPlain, zeroCopyAllGather.called("AllGatherRingZerocopyExecutor")},
	{"zero-copy buffers", a3ZeroCopyShares, exchanging(zeroCopyAllGather).called("AllGatherRingZerocopyExchangeExecutor")},
	{"several superpods, above 608 MiB, with a buffer of 8 MiB x ranks", a3BlockPipeline, blockAllGather},
	{"no small-size rule applies; the server is a double ring", onDoubleRing, a3RingAllGather.called("AlignedAllGatherDoubleRingFor91093Executor")},
	{"no small-size rule applies; the server is a single ring", always, a3RingAllGather.called("AllGatherRingFor91093Executor")},
}

var a3ReduceScatter = []row{
	{"AIV in one superpod, deterministic, under 8 MiB", func(q *query) bool {
		return q.aiv && q.inline && q.P == 1 && q.detOn() && q.n < 8*mib
	}, kernel("ReduceScatterMeshAivFor91093Executor")},
	{"strict order that A3 cannot keep", a3StrictRefused, a3NoStrictOrder},
	{"strict order for a float sum on 3 or more ranks", a3StrictOrder, orderedReduceScatter.called("ReduceScatterOrderPreservedFor91093Executor")},
	{"AIV in one server, up to 1 MiB per rank", func(q *query) bool {
		return q.aiv && q.inline && q.detFalse() && q.S == 1 && q.c <= mib
	}, kernel("ReduceScatterMeshAivSmallCountExecutor")},
	{"AIV in one superpod: per rank, up to 1 MiB on 6 ranks, 512 KiB on 16, else 128 KiB", func(q *query) bool {
		return q.aiv && q.inline && q.detFalse() && q.oneSuperpod() && q.c <= a3KernelShare(q, 128*kib)
	}, kernel("ReduceScatterMeshAivFor91093Executor")},
	{"a reduction that the copy engine cannot do: in one superpod, or up to 4 MiB per rank (2 MiB unless ranks are a power of two)", func(q *query) bool {
		small := q.c <= 2*mib || powerOfTwo(q.N) && q.c <= 4*mib
		return !q.inline && (q.oneSuperpod() || podsOrNoHCCS(q) && small)
	}, flat(model.ReduceScatter, hdr)},
	{"one superpod, ranks not a power of two, up to 256 KiB per rank", func(q *query) bool {
		return q.inline && q.oneSuperpod() && q.r > 2 && !powerOfTwo(q.N) && q.c <= 256*kib
	}, flat(model.ReduceScatter, hdr)},
	{"one superpod, ranks a power of two, share x servers up to 1 MiB (2 MiB with 6 HCCS ports)", func(q *query) bool {
		return q.inline && q.oneSuperpod() && q.r > 2 && powerOfTwo(q.N) && times(q.S, q.c) <= 2*a3SmallShare(q) && q.n <= 2*q.B && !q.retry
	}, halvingReduceScatter},
	{"one server, up to 512 KiB per rank (1 MiB with 6 HCCS ports)", func(q *query) bool {
		return q.inline && q.S == 1 && q.r > 2 && !q.settings.NoInterHCCS && q.c <= a3SmallShare(q) && (!powerOfTwo(q.N) || q.n <= 2*q.B)
	}, summingReduceScatter},
	{"zero-copy buffers, and level2 pipeline or unset from 2 MiB per rank", a3ZeroCopyPipeline, zeroCopyPipeline.called("ReduceScatterRingZerocopyExchangePipelineExecutor")},
	{"zero-copy buffers, under 4 servers or with AHC", a3ZeroCopyPlain, zeroCopyReduceScatter.called("ReduceScatterRingZerocopyExecutor")},
	{"zero-copy buffers", a3ZeroCopyShares, exchanging(zeroCopyReduceScatter).called("ReduceScatterRingZerocopyExchangeExecutor")},
	{"several superpods, above 608 MiB, with a buffer of 8 MiB x ranks", func(q *query) bool {
		return q.inline && a3BlockPipeline(q)
	}, blockReduceScatter},
	{"no small-size rule applies; the server is a double ring", onDoubleRing, a3RingReduceScatter.called("ReduceScatterFastDoubleRingFor91093Executor")},
	{"no small-size rule applies; the server is a single ring", always, a3RingReduceScatter.called("ReduceScatterRingFor91093Executor")},
}

var a3Broadcast = []row{
	{"AIV in one server, up to 4 GiB", broadcastKernelFits, kernel("BroadcastMeshAivExecutor")},
	{"AIV in one superpod: up to 512 KiB on 8 ranks, else 1 MiB", func(q *query) bool {
		return q.aiv && q.B >= 16*mib && q.oneSuperpod() && (q.n <= 512*kib || q.N > 8 && q.n <= mib)
	}, kernel("BroadcastMeshAivFor91093Executor")},
	{"several servers of one superpod, up to 1 MiB x ranks per server", func(q *query) bool {
		return q.P == 1 && q.S > 1 && q.r > 2 && q.n <= times(q.r, mib)
	}, flat(model.Broadcast, nhr)},
	{"over RoCE, up to 16 KiB x ranks per server", func(q *query) bool {
		return q.overRoCE() && !q.pair() && q.n <= times(q.r, 16*kib) && !q.retry
	}, flat(model.Broadcast, nhr)},
	{"two superpods of one server, up to 16 KiB x ranks per server", func(q *query) bool {
		return !q.graphMode && q.pair() && q.n <= times(q.r, 16*kib) && !q.retry
	}, midCountBroadcast},
	{"one server, up to 512 KiB x ranks", func(q *query) bool {
		return !q.graphMode && q.S == 1 && q.r > 2 && q.n <= times(q.N, 512*kib)
	}, binomialBroadcast},
	{"zero-copy buffers", a3ZeroCopyWhole, zeroCopyBroadcast},
	{"no small-size rule applies", always, a3RingBroadcast},
}

var a3NoStrictOrder = refused(
	"HCCL_DETERMINISTIC=strict on A3 refuses prod, fp64, HCCL_INTER_HCCS_DISABLE and unequal servers or superpods",
	"use HCCL_DETERMINISTIC=true, or remove the cause")

func a3StrictOrder(q *query) bool {
	rounds := q.call.Reduction == model.Sum || q.call.Reduction == model.Prod
	return q.strict() && q.N >= 3 && q.call.DType.Float() && rounds
}

func a3StrictRefused(q *query) bool {
	return a3StrictOrder(q) && (!q.inline || q.noHCCS || !q.layout.equalServers || !q.layout.equalPods)
}

// podsOrNoHCCS reads HCCL_INTER_HCCS_DISABLE even on one server, as the rows that use it do.
func podsOrNoHCCS(q *query) bool { return (q.P > 1 || q.settings.NoInterHCCS) && !q.retry }

func a3ServerKernel(q *query) bool {
	return q.aiv && q.inline && q.S == 1 && q.detFalse() && q.n <= times(q.r, mib)
}

// a3KernelShare is the largest share that a kernel takes across servers.
func a3KernelShare(q *query, onManyRanks model.Bytes) model.Bytes {
	switch {
	case q.N <= 6:
		return mib
	case q.N <= 16:
		return 512 * kib
	default:
		return onManyRanks
	}
}

func a3SmallShare(q *query) model.Bytes {
	if q.devices.HCCSPorts == 7 {
		return 512 * kib
	}
	return mib
}

func a3BlockPipeline(q *query) bool {
	return !q.graphMode && q.P > 1 && q.n > 608*mib && q.B >= times(q.N, 8*mib) && q.level1 != ahc
}

func onDoubleRing(q *query) bool { return q.wiring == doubleRing }

func a3ZeroCopyWhole(q *query) bool {
	return q.zeroCopy && (onDoubleRing(q) || q.n > times(q.S, 16*mib))
}

func a3ZeroCopyShares(q *query) bool {
	return q.zeroCopy && (onDoubleRing(q) || times(q.r, q.c) > 16*mib)
}

func a3ZeroCopyPlain(q *query) bool { return a3ZeroCopyShares(q) && (q.S < 4 || q.level1 == ahc) }

func a3ZeroCopyPipeline(q *query) bool {
	wanted := q.level2 == pipeline || q.named.Level2 == auto && q.c >= 2*mib
	return a3ZeroCopyShares(q) && q.P > 1 && q.level1 != ahc && wanted
}

func broadcastKernelFits(q *query) bool { return q.aiv && q.S == 1 && q.B >= 16*mib && q.n <= 4*gib }
