package hccl

import (
	"hcclsim/algorithms"
	"hcclsim/internal/schedule"
	"hcclsim/model"
)

// The local work around an executor's phases.

func (q *query) localCopy(phase string, bytes schedule.Volume, copies int) schedule.Schedule {
	return schedule.Step(algorithms.LocalCopy(q.N, bytes, copies)).Named(phase)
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
	return work.EachLeg(func(leg *schedule.Leg) { leg.Pattern = schedule.Local{First: root, Last: root} })
}

// staged surrounds phases with the copies of a plain executor, all of them in series.
func (q *query) staged(p part, phases ...schedule.Schedule) schedule.Schedule {
	body := schedule.Sequence(phases...)
	switch q.op.Plain() {
	case model.AllGather:
		return schedule.Sequence(q.localCopy("copy in", 2*p.c, 2), body, q.localCopy("copy out", p.n, q.N))
	case model.ReduceScatter:
		return schedule.Sequence(q.localCopy("copy in", p.n, q.N), body, q.localCopy("copy out", 2*p.c, 2))
	case model.Scatter:
		return schedule.Sequence(q.onRoot(q.localCopy("copy in", p.n, q.N)), body, q.copyOut(p.c))
	case model.Broadcast:
		return schedule.Sequence(q.onRoot(q.copyIn(p.n)), body, q.copyOut(p.n))
	case model.Reduce:
		return schedule.Sequence(q.copyIn(p.n), body, q.onRoot(q.copyOut(p.n)))
	default:
		return schedule.Sequence(q.copyIn(p.n), body, q.copyOut(p.n))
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

// unaligned marks transfers with the alignment of the user's shares, which lie end to end.
func (q *query) unaligned(steps schedule.Schedule) schedule.Schedule {
	alignment := q.c & -q.c
	if alignment >= slotAlignment {
		return steps
	}
	return steps.EachLeg(func(leg *schedule.Leg) {
		if leg.Cargo != nil {
			leg.Alignment = alignment
		}
	})
}

// pushed marks transfers as written by their senders.
func pushed(steps schedule.Schedule) schedule.Schedule {
	return steps.EachLeg(func(leg *schedule.Leg) { leg.Pushed = leg.Cargo != nil })
}
