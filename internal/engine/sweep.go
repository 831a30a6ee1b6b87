package engine

import (
	"context"
	"errors"
)

// errOverlap says that a busy span wanted a resource before an earlier one had done with it. Their flows
// might have competed, so the whole call must be replayed as events.
var errOverlap = errors.New("engine: two windows overlap")

type sweepState struct {
	ends       []float64 // equal to clock between steps
	overlapped bool
	pairPrices [][2]rival // by pairKind, for one transfer
	handover   handover
}

// sweep runs the ops from..to, the first of which is at seq, one after another for all ranks. An uncontended
// step needs no events, because each flow's time is known. The busy spans go to the event engine.
func (m *machine) sweep(ctx context.Context, from, to int32, seq int64) error {
	seq -= m.seqAt(from)
	for pc := from; pc < to; {
		o := &m.ops[pc]
		if m.work >= m.nextPoll {
			if err := m.poll(ctx, seq+o.seq); err != nil {
				return err
			}
		}
		var err error
		next := o.next
		switch {
		case seq+o.seq+o.steps <= m.handover.first: // the events have done it
		case o.busySpanEnd != 0:
			next = o.busySpanEnd
			err = m.runBusySpan(ctx, pc, next, seq+o.seq)
		case o.kind == loopOp:
			err = m.sweepLoop(ctx, pc, seq+o.seq)
		case seq+o.seq <= m.handover.last:
			m.finishStep(o, seq+o.seq)
		default:
			m.sweepStep(o)
		}
		if err != nil {
			return err
		}
		pc = next
	}
	return nil
}

func (m *machine) seqAt(pc int32) int64 {
	if pc == m.end() {
		return m.steps
	}
	return m.ops[pc].seq
}

func (m *machine) sweepLoop(ctx context.Context, pc int32, seq int64) error {
	loop := &m.ops[pc]
	passed := max(0, m.handover.first-seq) / loop.body
	turns, seq := loop.steps/loop.body-passed, seq+passed*loop.body
	for ; turns > 0 && seq <= m.handover.last; turns, seq = turns-1, seq+loop.body { // these turns are not whole
		if err := m.sweep(ctx, pc+1, loop.next-1, seq); err != nil {
			return err
		}
	}
	for done := int64(0); done < turns; {
		if err := m.sweep(ctx, pc+1, loop.next-1, seq+done*loop.body); err != nil {
			return err
		}
		done++
		done += m.skipTurns(pc, done, turns)
	}
	return nil
}

func (m *machine) sweepStep(step *op) {
	transfers := m.transfersOf(step)
	size := 0
	for _, l := range transfers {
		t := m.tables[l.pattern]
		if t.pairing != nil {
			m.ledger.reach(m.sweepPairs(l, t.pairing), step.phase)
		} else {
			m.ledger.reach(sweepTransfer(m.onDemand.whole(t).flows, m.prices.alone[l.firstPrice:], m.clock, m.ends), step.phase)
		}
		size += t.size
	}
	m.work += uncontendedWork * int64(size+1)
	const sparse = 16 // a copy is about this much quicker a rank than a visit is a flow
	if size*sparse >= len(m.clock) {
		copy(m.clock, m.ends)
		return
	}
	for _, l := range transfers {
		for _, t := range m.onDemand.whole(m.tables[l.pattern]).flows {
			m.clock[t.src], m.clock[t.dst] = m.ends[t.src], m.ends[t.dst]
		}
	}
}

// sweepTransfer raises each rank's end to that of its flows, and returns the latest.
func sweepTransfer(flows []flow, alone, clock, ends []float64) (latest float64) {
	for _, t := range flows {
		end := later(clock[t.src], clock[t.dst]) + alone[t.kind]
		ends[t.src] = later(ends[t.src], end)
		ends[t.dst] = later(ends[t.dst], end)
		latest = later(latest, end)
	}
	return latest
}

// later is max without its care for NaN and signed zeros, which costs more than the rest of a sweep.
func later(a, b float64) float64 {
	if a > b {
		return a
	}
	return b
}
