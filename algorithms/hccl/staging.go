package hccl

import (
	"hcclsim/algorithms"
	"hcclsim/internal/schedule"
	"hcclsim/model"
)

// The local work around an executor's phases.

func (q *query) localCopy(phase string, bytes schedule.Volume, copies int) schedule.Schedule {
	return schedule.Step(algorithms.LocalCopy(q.ranks, bytes, copies)).Named(phase)
}

func (q *query) copyIn(bytes schedule.Volume) schedule.Schedule {
	return q.localCopy("copy in", bytes, 1)
}
func (q *query) copyOut(bytes schedule.Volume) schedule.Schedule {
	return q.localCopy("copy out", bytes, 1)
}

// onRoot confines local work to the root.
func (q *query) onRoot(work schedule.Schedule) schedule.Schedule {
	root := int32(q.call.Root)
	return work.EachTransfer(func(transfer *schedule.Transfer) { transfer.Pattern = schedule.Local{First: root, Last: root} })
}

// offRoot keeps the root out of local work.
func (q *query) offRoot(work schedule.Schedule) schedule.Schedule {
	return work.EachTransfer(func(transfer *schedule.Transfer) {
		transfer.Pattern, transfer.Elsewhere = allBut{int32(q.call.Root)}, true
	})
}

// allBut is the pattern in which every rank but one works on its own.
type allBut struct{ idle int32 }

func (a allBut) Sends(rank int32, out []schedule.Send) []schedule.Send {
	if rank == a.idle {
		return out
	}
	return append(out, schedule.Send{To: rank, Share: 1})
}

// copyInShares stages a loop's part of every rank's share. Only a call's whole input is one stretch of memory.
func (q *query) copyInShares(p part) schedule.Schedule {
	if p.Share == schedule.Volume(q.share) && q.op == model.ReduceScatter {
		return q.copyIn(p.Bytes)
	}
	return q.localCopy("copy in", p.Bytes, q.ranks)
}

// staged surrounds phases with the copies of a plain executor, all of them in series.
func (q *query) staged(p part, phases ...schedule.Schedule) schedule.Schedule {
	body := schedule.Sequence(phases...)
	onUserMemory := q.call.Captured && q.product.superpods
	switch op := q.op.Plain(); {
	case op == model.AllGather && onUserMemory:
		return schedule.Sequence(q.copyIn(p.Share), body)
	case op == model.Broadcast && onUserMemory:
		return body
	case op == model.AllGather:
		return schedule.Sequence(q.localCopy("copy in", 2*p.Share, 2), body, q.localCopy("copy out", p.Bytes, q.ranks))
	case op == model.ReduceScatter:
		return schedule.Sequence(q.copyInShares(p), body, q.localCopy("copy out", 2*p.Share, 2))
	case op == model.Scatter:
		return schedule.Sequence(q.onRoot(q.localCopy("copy in", p.Bytes, q.ranks)), body, q.copyOut(p.Share))
	case op == model.Broadcast:
		return schedule.Sequence(q.onRoot(q.copyIn(p.Bytes)), body, q.offRoot(q.copyOut(p.Bytes)))
	case op == model.Reduce:
		return schedule.Sequence(q.copyIn(p.Bytes), body, q.onRoot(q.copyOut(p.Bytes)))
	default:
		return schedule.Sequence(q.copyIn(p.Bytes), body, q.copyOut(p.Bytes))
	}
}

// onDevice adapts an algorithm's steps to the call: shares that the library cannot align, and
// reductions that the link cannot do on arrival.
func (q *query) onDevice(steps schedule.Schedule, rdma bool) schedule.Schedule {
	if q.op.Shared() && !rdma {
		steps = q.unaligned(steps)
	}
	if q.op.Reduces() && (!q.inline || rdma && !q.nicReduce) {
		steps = algorithms.ReducedLocally(steps)
	}
	return steps
}

// unaligned marks flows with the alignment of the user's shares, which lie end to end.
func (q *query) unaligned(steps schedule.Schedule) schedule.Schedule {
	alignment := q.share & -q.share
	if alignment >= slotAlignment {
		return steps
	}
	return steps.EachTransfer(func(transfer *schedule.Transfer) {
		if transfer.Payload != nil {
			transfer.Alignment, transfer.NearLine = alignment, q.sharesNearLines()
		}
	})
}

// sharesNearLines reports whether every rank's share starts within a 32 B sector of a 128 B line's start.
func (q *query) sharesNearLines() bool {
	const line, sector = 128, 32
	for rank := range min(model.Bytes(q.ranks), line) { // the offsets then repeat
		if offset := rank * (q.share % line) % line; offset >= sector && offset <= line-sector {
			return false
		}
	}
	return true
}
