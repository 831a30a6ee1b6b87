package engine

import (
	"cmp"
	"math"
	"slices"
)

// This file fast-forwards loops. At each turn the state is compared with one saved at doubling
// intervals (Brent's cycle detection). If it is the same but for a shift in time and in loop counters,
// as many whole periods are skipped as the loops have left.

const (
	recurrence = 1e-10 // how closely times must recur, as a share of the period
	fewestLeft = 2     // turns that must be left for a comparison to be worth its cost
)

type forwardState struct {
	watches []watch // by loop, in events
	turned  []int32 // watches whose pilot began a turn in this instant
	skipped float64 // the time that events have skipped, which now does not include
	strides []int64 // by lane: the steps of one period
	marks   []mark  // by loop, in the sweep
}

// skip adds what happened since the saved ledger, that many times again.
func (l *ledger) skip(saved *ledger, periods int64) {
	l.frontier += float64(periods) * (l.frontier - saved.frontier)
	for i, spent := range l.spent {
		l.spent[i] += float64(periods) * (spent - saved.spent[i])
	}
}

func (l *ledger) copyTo(saved *ledger) {
	saved.frontier, saved.spent = l.frontier, append(saved.spent[:0], l.spent...)
}

func powerOfTwo(n int64) bool { return n&(n-1) == 0 }

// watch follows one pass through a loop in events, by the turns of the first thread to complete one.
type watch struct {
	end    int64 // the seq after this pass, which identifies it
	pilot  int32
	turns  int64
	queued bool

	time    float64
	ledger  ledger
	threads []thread
	flows   []savedFlow
	sorted  bool
}

// savedFlow needs no rate, which follows from the set of flows.
type savedFlow struct {
	flow  int64
	state flowState
	left  float64 // until its next event
}

func (m *machine) resetWatches() {
	m.watches, m.turned = resized(m.watches, int(m.loops)), m.turned[:0]
	for i := range m.watches {
		m.watches[i].end, m.watches[i].queued = 0, false
	}
}

// noteTurn is told that a thread begins another turn of the pass through a loop that ends at a seq.
func (m *machine) noteTurn(id int32, loop *op, end int64) {
	if m.engine.options.NoShortcuts || m.tracer != nil || loop.steps <= (1+fewestLeft)*loop.body {
		return
	}
	w := &m.watches[loop.ordinal]
	if end > w.end {
		w.end, w.pilot, w.turns = end, id, 0
	}
	if end == w.end && id == w.pilot && !w.queued {
		w.queued, m.turned = true, append(m.turned, loop.ordinal)
	}
}

// fastForward runs between instants.
func (m *machine) fastForward() {
	for _, i := range m.turned {
		w := &m.watches[i]
		w.queued = false
		if w.turns > 0 {
			if periods := m.periodsLeft(w); periods > 0 && m.flowsRecur(w) {
				m.skipPeriods(w, periods)
			}
		}
		if w.turns++; powerOfTwo(w.turns) {
			m.save(w)
		}
	}
	m.turned = m.turned[:0]
}

func (m *machine) saved(f *activeFlow) savedFlow {
	return savedFlow{int64(f.transfer)<<32 | int64(f.index), f.state, f.due - m.now}
}

func (m *machine) save(w *watch) {
	w.time = m.now + m.skipped
	m.ledger.copyTo(&w.ledger)
	w.threads = append(w.threads[:0], m.threads...)
	w.flows, w.sorted = w.flows[:0], false
	for i := range m.flows {
		if f := &m.flows[i]; f.state != unused {
			w.flows = append(w.flows, m.saved(f))
		}
	}
}

// periodsLeft is how often the threads can repeat their moves since the watch was saved, or 0 if they
// are not where they were. The threads of a lane that moved at all must have moved equally far.
func (m *machine) periodsLeft(w *watch) int64 {
	if m.live != len(w.flows) {
		return 0
	}
	m.strides = zeroed(m.strides, int(m.lanes))
	periods := int64(math.MaxInt64)
	for id, t := range m.threads {
		was := w.threads[id]
		if t.seq == was.seq && t.pending == was.pending {
			continue
		}
		stride, lane := t.seq-was.seq, &m.strides[id/m.ranks()]
		if t.seq == idle || was.seq == idle || stride == 0 || t.pc != was.pc || t.pending != was.pending || *lane != 0 && *lane != stride {
			return 0
		}
		*lane = stride
		if periods = min(periods, m.stridesLeft(t, stride)); periods == 0 {
			return 0
		}
	}
	if periods == math.MaxInt64 {
		return 0
	}
	return periods
}

// stridesLeft is how many more strides fit in the innermost loop that held all of the thread's last one.
func (m *machine) stridesLeft(t thread, stride int64) int64 {
	for pc := m.ops[t.pc].loop; pc != noLoop; pc = m.ops[pc].loop {
		loop := &m.ops[pc]
		if done := m.within(loop, t.seq); done >= stride {
			if stride%loop.body != 0 {
				return 0
			}
			return (loop.steps - 1 - done) / stride
		}
	}
	return 0
}

func (m *machine) flowsRecur(w *watch) bool {
	byFlow := func(a, b savedFlow) int { return cmp.Compare(a.flow, b.flow) }
	if !w.sorted {
		slices.SortFunc(w.flows, byFlow)
		w.sorted = true
	}
	slack := recurrence * (m.now + m.skipped - w.time)
	for i := range m.flows {
		if m.flows[i].state == unused {
			continue
		}
		f := m.saved(&m.flows[i])
		at, found := slices.BinarySearchFunc(w.flows, f, byFlow)
		if !found || w.flows[at].state != f.state || math.Abs(w.flows[at].left-f.left) > slack {
			return false
		}
	}
	return true
}

func (m *machine) skipPeriods(w *watch, periods int64) {
	gain := float64(periods) * (m.now + m.skipped - w.time)
	m.skipped += gain
	m.ledger.skip(&w.ledger, periods)
	for id := range m.threads {
		t := &m.threads[id]
		t.seq += periods * (t.seq - w.threads[id].seq)
	}
	for i := range m.resources {
		if r := &m.resources[i]; r.freeAt > w.time {
			r.freeAt += gain
		}
	}
	m.front.threads = 0
}

// mark is the sweep's state after a turn of a loop.
type mark struct {
	turn   int64
	ledger ledger
	clock  []float64
	freeAt []float64 // by resource, if the loop has busy spans
}

// skipTurns is called by the sweep when done of a loop's turns are. It returns how many it skipped.
func (m *machine) skipTurns(pc int32, done, turns int64) int64 {
	if turns-done < fewestLeft {
		return 0
	}
	if len(m.marks) < int(m.loops) {
		m.marks = append(m.marks, make([]mark, int(m.loops)-len(m.marks))...)
	}
	k := &m.marks[m.ops[pc].ordinal]
	if done > 1 {
		period := done - k.turn
		if periods := (turns - done) / period; periods > 0 && m.clocksRecur(pc, k) {
			m.shiftClocks(k, periods)
			return periods * period
		}
	}
	if powerOfTwo(done) {
		m.mark(pc, k, done)
	}
	return 0
}

func (m *machine) mark(pc int32, k *mark, turn int64) {
	k.turn, k.clock, k.freeAt = turn, append(k.clock[:0], m.clock...), k.freeAt[:0]
	m.ledger.copyTo(&k.ledger)
	if slices.ContainsFunc(m.ops[pc:m.ops[pc].next], func(o op) bool { return o.busySpanEnd != 0 }) {
		for i := range m.resources {
			k.freeAt = append(k.freeAt, m.resources[i].freeAt)
		}
	}
}

// clocksRecur reports whether all that the loop touches has moved on from the mark by the same time.
func (m *machine) clocksRecur(pc int32, k *mark) bool {
	shift := m.ledger.frontier - k.ledger.frontier
	shifted := func(now, was float64) bool { return math.Abs(now-was-shift) <= recurrence*shift }
	resting := false
	for rank, t := range m.clock {
		if !shifted(t, k.clock[rank]) {
			if t != k.clock[rank] {
				return false
			}
			resting = true
		}
	}
	for i, was := range k.freeAt {
		if t := m.resources[i].freeAt; t != was && !shifted(t, was) {
			return false
		}
	}
	return !resting || !m.restsInLoop(pc, k)
}

// restsInLoop reports whether a rank whose clock stood still has a part in the loop. Its flows
// then take no time, but it will have to keep up with its peers.
func (m *machine) restsInLoop(pc int32, k *mark) bool {
	for i := pc; i < m.ops[pc].next; i++ {
		for _, l := range m.transfersOf(&m.ops[i]) {
			for _, t := range m.onDemand.whole(m.tables[l.pattern]).flows {
				if m.clock[t.src] == k.clock[t.src] || m.clock[t.dst] == k.clock[t.dst] {
					return true
				}
			}
		}
	}
	return false
}

func (m *machine) shiftClocks(k *mark, periods int64) {
	gain := float64(periods) * (m.ledger.frontier - k.ledger.frontier)
	m.ledger.skip(&k.ledger, periods)
	for rank, was := range k.clock {
		if m.clock[rank] != was {
			m.clock[rank] = min(m.clock[rank]+gain, m.ledger.frontier)
		}
	}
	copy(m.ends, m.clock)
	for i, was := range k.freeAt {
		if r := &m.resources[i]; r.freeAt != was {
			r.freeAt += gain
		}
	}
}
