package hccl

import (
	"hcclsim/algorithms"
	"hcclsim/internal/schedule"
	"hcclsim/model"
)

var sendRecv = executor{
	name: "SendExecutor", limit: wholeBuffer,
	whole: func(q *query, _ loops) schedule.Schedule {
		return q.messages(q.call.Messages(q.N), q.n)
	},
}

var batchSendRecv = sendRecv.called("BatchSendRecv").
	inOutline("a batch is modelled in waves: each rank sends one message and receives one at a time, in the order given")

var gatherBySends = executor{
	name: "BatchSendRecv", limit: wholeBuffer,
	whole: func(q *query, _ loops) schedule.Schedule {
		pairs := make([]model.Pair, 0, q.N)
		for rank := range q.N {
			pairs = append(pairs, model.Pair{From: rank, To: q.call.Root})
		}
		return q.messages(pairs, q.c)
	},
	outline: "HCCL has no gather: this is every rank sending to the root, which receives one message at a time",
}

// messages sends size between each pair. Message i is slot i.
func (q *query) messages(pairs []model.Pair, size model.Bytes) schedule.Schedule {
	forced := q.settings.IntraRoCE && q.product.cardsOverRoCE
	return algorithms.Messages(pairs, size, q.B, func(pair model.Pair) algorithms.Delivery {
		server := q.parts.servers()
		apart := !server.Together(pair.From, pair.To)
		return algorithms.Delivery{
			Via: overRoCEIf(forced || apart && q.level1Axis().Via == model.RoCE),
			// Inside an A3 superpod the receiver reads straight into user memory.
			Direct: q.product.superpods && !q.overRoCE(),
		}
	}).Named("send and receive")
}
