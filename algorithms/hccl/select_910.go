package hccl

import "hcclsim/model"

var tables910 = [model.OpCount][]row{
	model.AllReduce: append([]row{
		{"4 ranks of one server, up to 1 MiB of an fp32 sum", func(q *query) bool {
			return small910AllReduce(q) && q.inline && q.N == 4
		}, doublingAllReduce.called("AllReduceDoublingDirect")},
		{"one full server, up to 1 MiB of an fp32 sum", func(q *query) bool {
			return small910AllReduce(q) && q.inline
		}, doublingAllReduce.called("AllReduceDoubling")},
		{"4 or 8 ranks of one server, up to 1 MiB", small910AllReduce, doublingAllReduce.called("AllReduceSmallCountFor910")},
	}, plainRows(plainAllReduce, "AllReduceMeshExecutor", "AllReduceRingExecutor")...),
	model.AllGather: plainRows(plainAllGather, "AllGatherMeshExecutor", "AllGatherRingExecutor"),
	model.ReduceScatter: append([]row{
		{"4 or 8 ranks of one server, up to 256 KiB per rank", func(q *query) bool {
			return quadOrServer(q) && q.c <= 256*kib
		}, flat(model.ReduceScatter, hdr)},
	}, plainRows(plainReduceScatter, "ReduceScatterMeshExecutor", "ReduceScatterRingExecutor")...),
	model.Broadcast: plainRows(plainBroadcast, "BroadCastMeshExecutor", "BroadCastRingExecutor"),
	model.Reduce:    plainReduces,
	model.Scatter:   plainScatters,
	model.AllToAll:  unpipelinedAllToAlls, model.AllToAllV: unpipelinedAllToAlls, model.AllToAllVC: unpipelinedAllToAlls,
}

// The rooted ops choose alike on 910 and A2.
var (
	plainReduces  = plainRows(plainReduce, "ReduceMeshExecutor", "ReduceRingPlusHd")
	plainScatters = plainRows(plainScatter, "ScatterMeshExecutor", "ScatterRingExecutor")
)

// plainRows ends a table with a two-level executor, which is named after the server's wiring.
func plainRows(plain executor, onMesh, onRings string) []row {
	return []row{
		{"the server is a mesh", func(q *query) bool { return q.wiring == fullMesh }, plain.called(onMesh)},
		{"the server is not a mesh", always, plain.called(onRings)},
	}
}

func quadOrServer(q *query) bool      { return q.S == 1 && (q.N == 4 || q.N == 8) }
func small910AllReduce(q *query) bool { return quadOrServer(q) && q.n <= mib }
