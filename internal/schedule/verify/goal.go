package verify

import (
	"hcclsim/internal/schedule"
	"hcclsim/model"
)

// Goal is a collective as data: which ranks contribute to each slot, and which must end up with the sum.
type Goal struct {
	ranks int
	slots []slotGoal
}

type slotGoal struct {
	from, to int // a rank, or everyone
	bytes    schedule.Volume
	void     bool // an uneven count of zero, which need not be sent
}

const everyone = -1

// GoalOf is what a call on a group of ranks must achieve. There is a slot for each rank; in the
// alltoall family, for each pair, at sender*ranks+receiver; and in a sendrecv or batchsendrecv, for
// each of call.Messages. Counts, if there are any, must be one for each slot.
func GoalOf(call model.Call, ranks int) Goal {
	g := Goal{ranks: ranks}
	if call.Op.Plain() == model.SendRecv {
		for _, message := range call.Messages(ranks) {
			g.slots = append(g.slots, slotGoal{from: message.From, to: message.To, bytes: schedule.Volume(call.Bytes)})
		}
		return g
	}
	count, bytes := ranks, schedule.Volume(call.Bytes)/schedule.Volume(ranks)
	if call.Op.Plain() == model.AllToAll {
		count *= ranks
	}
	if call.Op.Shared() {
		bytes = schedule.Volume(call.Share(ranks))
	}
	g.slots = make([]slotGoal, count)
	for i := range g.slots {
		slot := &g.slots[i]
		slot.from, slot.to = slotEnds(call, ranks, i)
		slot.bytes = bytes
		if call.Counts != nil {
			slot.bytes, slot.void = schedule.Volume(call.Counts[i]), call.Counts[i] == 0
		}
	}
	return g
}

func slotEnds(call model.Call, ranks, slot int) (from, to int) {
	switch call.Op.Plain() {
	case model.AllGather:
		return slot, everyone
	case model.ReduceScatter:
		return everyone, slot
	case model.Broadcast:
		return call.Root, everyone
	case model.Reduce:
		return everyone, call.Root
	case model.Scatter:
		return call.Root, slot
	case model.Gather:
		return slot, call.Root
	case model.AllToAll:
		return slot / ranks, slot % ranks
	default: // allreduce
		return everyone, everyone
	}
}

// among is the ranks that one end of a slot stands for.
func (g Goal) among(end int) span {
	if end == everyone {
		return span{0, g.ranks}
	}
	return span{end, end + 1}
}

// span is the numbers from first up to, but not including, end.
type span struct{ first, end int }
