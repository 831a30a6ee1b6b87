package engine

import (
	"context"
	"math"
)

// This file keeps the sweep beside a fork. Streams may compete, so a fork starts as events. But if it ends a busy
// span, and one of its branches is uncontended, the sweep takes over that branch once all the others have ended.

// handover is the state of that change. Ranks are then at different steps, with flows under way.
type handover struct {
	fork, branch int32 // ops; branch is 0 if the span has none to hand over
	rivalsLeft   int   // threads of the fork's other branches that have not ended

	places      []int64   // by rank: the seq at which the events left it
	first, last int64     // the least and the greatest of those, among the ranks that had not ended
	clock       []float64 // by rank, for those that had
}

// pastTheFork is the place of a rank that had ended.
const pastTheFork = math.MaxInt64

// soloBranch finds the branch of a fork that has the most work, among those that the sweep could take. It returns 0 for none.
func (r *Replay) soloBranch(fork int32) (solo int32) {
	var most float64
	for pc := fork + 1; pc < r.ops[fork].next; pc = r.ops[pc].next {
		body, end := pc+1, r.ops[pc].next-1
		if has := r.markBusySpans(body, end); has.busy || has.paired {
			continue
		}
		if work, _ := r.estimate(body, end, true); work > most {
			solo, most = pc, work
		}
	}
	return solo
}

// runBusySpan replays the ops from..to as events, for as long as it must.
func (m *machine) runBusySpan(ctx context.Context, from, to int32, seq int64) error {
	h := &m.handover
	h.fork = m.lastOf(from, to)
	if h.branch = m.ops[h.fork].solo; h.branch != 0 {
		h.rivalsLeft = -m.ranks()
		for pc := h.fork + 1; pc < to; pc = m.ops[pc].next {
			h.rivalsLeft += m.ranks()
		}
	}
	err := m.runEvents(ctx, from, to, seq)
	branch := h.branch
	h.branch = 0
	copy(m.ends, m.clock)
	if err != nil || m.live == 0 {
		return err
	}
	m.leaveEvents(m.ops[branch].lane)
	err = m.sweep(ctx, branch+1, m.ops[branch].next-1, seq+m.ops[branch].seq-m.ops[from].seq)
	for rank, place := range h.places {
		if place == pastTheFork {
			m.clock[rank], m.ends[rank] = h.clock[rank], h.clock[rank]
		}
	}
	return err
}

// noteBranchEnd is told that a thread has reached the branchEndOp at pc.
func (m *machine) noteBranchEnd(pc int32) {
	if h := &m.handover; h.branch != 0 && pc > h.fork && m.ops[pc].lane == 0 && pc != m.ops[h.branch].next-1 {
		h.rivalsLeft--
	}
}

func (h *handover) due() bool { return h.branch != 0 && h.rivalsLeft == 0 }

// leaveEvents notes where the lane's threads stand. Nothing competes with their flows any more, so their ends are known.
func (m *machine) leaveEvents(lane int32) {
	h, now, ranks := &m.handover, m.now+m.skipped, int32(m.ranks())
	h.places, h.first, h.last = resized(h.places, m.ranks()), math.MaxInt64, 0
	h.clock = append(h.clock[:0], m.clock...)
	for rank := range ranks {
		t := &m.threads[lane*ranks+rank]
		if t.seq == idle {
			// The sweep will pass over its flows again, which from this clock can delay nothing.
			h.places[rank], m.clock[rank], m.ends[rank] = pastTheFork, math.Inf(-1), math.Inf(-1)
			continue
		}
		h.places[rank], h.first, h.last = t.seq, min(h.first, t.seq), max(h.last, t.seq)
		m.clock[rank], m.ends[rank] = now, now
		*t, m.threads[rank] = thread{seq: idle, rank: rank}, thread{seq: idle, rank: rank}
	}
	for id := range m.flows {
		f := &m.flows[id]
		end := f.due + m.skipped
		switch f.state {
		case flowing:
			m.remove(int32(id), now)
		case waiting:
			end += m.flowTime(f)
		default:
			continue
		}
		src, dst := f.src-lane*ranks, f.dst-lane*ranks
		m.ends[src], m.ends[dst] = later(m.ends[src], end), later(m.ends[dst], end)
	}
	m.onDemand.reset(m.Replay)
}

// flowTime is how long a flow that has yet to start will take on its own.
func (m *machine) flowTime(f *activeFlow) float64 {
	rate := f.cap
	for _, at := range f.route[:f.hops] {
		rate = min(rate, m.resources[at].capacity/f.weight)
	}
	return f.bytes / rate
}

// finishStep is sweepStep for a step that some ranks reached as events. The flows between those have been started.
func (m *machine) finishStep(step *op, seq int64) {
	places := m.handover.places
	for _, l := range m.transfersOf(step) {
		t, alone := m.tables[l.pattern], m.prices.alone[l.firstPrice:]
		for _, f := range m.onDemand.whole(t).flows {
			if places[f.src] < seq || places[f.dst] < seq {
				end := later(m.clock[f.src], m.clock[f.dst]) + alone[f.kind]
				m.ends[f.src], m.ends[f.dst] = later(m.ends[f.src], end), later(m.ends[f.dst], end)
			}
		}
		m.work += uncontendedWork * int64(t.size)
	}
	var latest float64
	for rank, place := range places {
		if place <= seq {
			m.clock[rank], latest = m.ends[rank], later(latest, m.ends[rank])
		}
	}
	m.ledger.reach(latest, step.phase)
	m.work += int64(len(places))
}
