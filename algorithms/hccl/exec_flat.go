package hccl

import (
	"hcclsim/internal/schedule"
	"hcclsim/model"
	"hcclsim/model/env"
)

// The executors that run one algorithm over all the ranks.

var singleRank = executor{
	loop: func(q *query, p part) schedule.Schedule { return q.copyOut(p.Bytes) },
}

// flat runs the algorithm over all the ranks. With auto it runs level1's, where that has a flat form.
func flat(op model.Op, algorithm env.Algorithm) executor {
	names := [model.OpCount]string{
		model.AllReduce: "AllReduceComm", model.AllGather: "AllGatherComm", model.ReduceScatter: "ReduceScatterComm",
		model.Broadcast: "BroadCastComm", model.Reduce: "ReduceComm", model.Scatter: "ScatterCommExecutor",
	}
	return executor{
		name: names[op], always: algorithm, limit: bufferFor,
		narrow: func(q *query) {
			if q.level1 = only(q.level1, ring, hdr, nhr, nhrV1, nb); q.level1 == hdr && op == model.AllReduce {
				q.level1 = ring
			}
			q.level2 = q.level1
		},
		loop: func(q *query, p part) schedule.Schedule {
			return q.staged(p, q.level1Phase(op, q.sized(q.level1, op, p.Bytes, q.ranks), q.flatAxis(), p.Bytes))
		},
	}
}
