package hccl

import (
	"slices"

	"hcclsim/model"
	"hcclsim/model/env"
)

// The rows here come before an op's own table, which may then assume equal servers.

var anyProduct = []row{
	{"a single rank only copies its input to its output", func(q *query) bool { return q.N == 1 }, singleRank},
	{"send and receive have no choice of algorithm", func(q *query) bool { return q.op == model.SendRecv }, sendRecv},
	{"batched sends and receives have no choice of algorithm", func(q *query) bool { return q.op == model.BatchSendRecv }, batchSendRecv},
	{"HCCL has no gather call", func(q *query) bool { return q.op == model.Gather }, gatherBySends},
}

var a3Layouts = slices.Concat([]row{
	{"uneven counts on an unequal layout", func(q *query) bool {
		return unevenShares(q) && (unequalServers(q) || q.uncut)
	}, refused("HCCL refuses allgatherv and reducescatterv on unequal A3 servers or superpods", "use equal ones, or pad the counts")},
	{"strict order on unequal servers", func(q *query) bool {
		return unequalServers(q) && q.is(model.AllReduce, model.ReduceScatter) && a3StrictOrder(q)
	}, a3NoStrictOrder},
	{"unequal servers, equal ranks per superpod", regrouped(model.AllReduce), regrouping(a3RingAllReduce).called("AllReduceARSFor91093Executor")},
	{"unequal servers, equal ranks per superpod", regrouped(model.AllGather), regrouping(a3RingAllGather).called("AllGatherARSFor91093Executor")},
	{"unequal servers, equal ranks per superpod", regrouped(model.ReduceScatter), regrouping(a3RingReduceScatter).called("ReduceScatterARSFor91093Executor")},
	{"unequal servers, or unequal superpods with AHC named", gridless(model.Broadcast), flat(model.Broadcast, nhr)},
	{"unequal servers, or unequal superpods with AHC named", gridless(model.Reduce), flat(model.Reduce, ring)},
	{"unequal servers, or unequal superpods with AHC named", gridless(model.Scatter), flat(model.Scatter, auto)},
}, flatRows)

var a2Layouts = append([]row{
	{"strict order on unequal servers", func(q *query) bool {
		return unequalServers(q) && q.op.Reduces() && q.op != model.Reduce && a2StrictOrder(q)
	}, refused("HCCL_DETERMINISTIC=strict needs the same number of ranks on every server", "use HCCL_DETERMINISTIC=true, or equal servers")},
}, flatRows...)

var box16Layouts = []row{
	{"unmatched halves of one box over PCIe", func(q *query) bool {
		return q.layout.hosts == 1 && q.S == 2 && !q.layout.matchedHalves && !q.settings.IntraRoCE
	}, refused("over PCIe, a job in one 16-NPU box must use matching devices i and i+8", "use matching devices, or set HCCL_INTRA_ROCE_ENABLE=1")},
}

var layouts910 = append([]row{
	{"uneven counts", unevenShares,
		refused("HCCL refuses allgatherv and reducescatterv on 910", "pad the counts, and use allgather or reducescatter")},
}, flatRows...)

var layouts300I = append([]row{
	{"alltoall or uneven counts on more than 2 cards", func(q *query) bool {
		return (q.op.Plain() == model.AllToAll || q.op.TakesCounts()) && q.N > 4
	}, refused("HCCL supports alltoall and uneven counts on at most 4 ranks of 300I Duo", "use a group of 4 ranks or fewer")},
	{"300I has one way to run an alltoall", func(q *query) bool { return q.op.Plain() == model.AllToAll }, pairwiseAllToAll.called("")},
}, forEachCollective("300I always runs one flat ring", always, func(op model.Op) executor { return flat(op, ring).called("") })...)

var flatRows = append(
	forEachCollective("unequal servers make one flat ring", unequalServers, func(op model.Op) executor { return flat(op, ring) }),
	forEachCollective("level0:null drops the levels", func(q *query) bool { return q.named.Level0 == env.Null },
		func(op model.Op) executor { return flat(op, auto) })...)

// forEachCollective makes a row for each op that has a flat executor.
func forEachCollective(when string, holds func(*query) bool, run func(model.Op) executor) []row {
	var rows []row
	for _, op := range []model.Op{model.AllReduce, model.AllGather, model.ReduceScatter, model.Broadcast, model.Reduce, model.Scatter} {
		rows = append(rows, row{when, func(q *query) bool { return q.op.Plain() == op && holds(q) }, run(op)})
	}
	return rows
}

func unevenShares(q *query) bool { return q.is(model.AllGatherV, model.ReduceScatterV) }

func unequalServers(q *query) bool { return !q.layout.equalServers }

func regrouped(op model.Op) func(*query) bool {
	return func(q *query) bool { return q.op == op && unequalServers(q) && q.layout.equalPodRanks }
}

func gridless(op model.Op) func(*query) bool {
	return func(q *query) bool { return q.op == op && (unequalServers(q) || q.uncut) }
}
