package hccl

import (
	"hcclsim/algorithms"
	"hcclsim/algorithms/internal/compose"
	"hcclsim/internal/schedule"
	"hcclsim/model"
)

var sendRecv = executor{
	name: "SendExecutor", limit: wholeBuffer,
	whole: func(q *query, _ loops) schedule.Schedule {
		return q.messages(q.call.Messages(q.ranks), q.bytes)
	},
}

var batchSendRecv = sendRecv.called("BatchSendRecv").
	inOutline("a batch is modelled in waves: each rank sends one message and receives one at a time, in the order given")

var gatherBySends = executor{
	name: "BatchSendRecv", limit: wholeBuffer,
	whole: func(q *query, _ loops) schedule.Schedule {
		return q.messages(compose.ToRoot(q.ranks, q.call.Root), q.share)
	},
	outline: compose.GatherOutline,
}

// messages sends size between each pair. Message i is slot i.
func (q *query) messages(pairs []model.Pair, size model.Bytes) schedule.Schedule {
	return algorithms.Messages(pairs, size, q.buffSize, func(pair model.Pair) algorithms.Delivery {
		server := q.parts.servers()
		apart := !server.Together(pair.From, pair.To)
		return algorithms.Delivery{
			Via: overRoCEIf(q.level0OverRoCE() || apart && q.level1Axis().Via == model.RoCE),
			// Inside an A3 superpod the receiver reads straight into user memory.
			Direct: q.product.superpods && !q.overRoCE(),
		}
	}).Named("send and receive")
}
