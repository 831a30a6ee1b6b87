package hccl

import (
	"slices"

	"hcclsim/model"
)

func tables910(*rules) tables {
	quadOrAll := either(allRanks.exactly(4), allRanks.exactly(8))
	smallServer := when(oneServer, callSize.upTo(mib))
	fp32Sum := is("an fp32 sum", inline.holds)
	uneven := []row{when().refuse("HCCL refuses allgatherv and reducescatterv on 910", "pad the counts, and use allgather or reducescatter")}
	return tables{
		model.AllReduce: slices.Concat(flatRows(model.AllReduce), []row{
			when(smallServer, allRanks.exactly(4), fp32Sum).run(directDoublingAllReduce.called("AllReduceDoublingDirect")),
			when(smallServer, allRanks.exactly(8), fp32Sum).run(doublingAllReduce.called("AllReduceDoubling")),
			when(smallServer, quadOrAll).run(summingDoublingAllReduce.called("AllReduceSmallCountFor910")),
		}, plainRows(plainAllReduce, "AllReduceMeshExecutor", "AllReduceRingExecutor")),
		model.AllGather: append(flatRows(model.AllGather), plainRows(plainAllGather, "AllGatherMeshExecutor", "AllGatherRingExecutor")...),
		model.ReduceScatter: slices.Concat(flatRows(model.ReduceScatter), []row{
			when(oneServer, quadOrAll, rankShare.upTo(256*kib)).run(flat(model.ReduceScatter, hdr)),
		}, plainRows(plainReduceScatter, "ReduceScatterMeshExecutor", "ReduceScatterRingExecutor")),
		model.Broadcast: append(flatRows(model.Broadcast), plainBroadcasts()...),
		model.Reduce:    plainReduces(),
		model.Scatter:   plainScatters(),
		model.AllToAll:  unpipelinedAllToAlls(), model.AllToAllV: unpipelinedAllToAlls(), model.AllToAllVC: unpipelinedAllToAlls(),
		model.AllGatherV: uneven, model.ReduceScatterV: uneven,
	}
}

// The rooted ops choose alike on 910 and A2.

func plainBroadcasts() []row {
	return plainRows(plainBroadcast, "BroadCastMeshExecutor", "BroadCastRingExecutor")
}

func plainReduces() []row {
	return append(flatRows(model.Reduce), plainRows(plainReduce, "ReduceMeshExecutor", "ReduceRingPlusHd")...)
}

func plainScatters() []row {
	return append(flatRows(model.Scatter), plainRows(plainScatter, "ScatterMeshExecutor", "ScatterRingExecutor")...)
}

// plainRows ends a table with a two-level executor, which is named after the server's wiring.
func plainRows(plain executor, meshName, ringName string) []row {
	return []row{onMesh.run(plain.called(meshName)), because("the server is not a mesh").run(plain.called(ringName))}
}
