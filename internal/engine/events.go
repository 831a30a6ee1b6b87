package engine

import (
	"context"
	"slices"
)

// tolerance is the relative difference within which two times are one instant, and two rates equal.
const tolerance = 1e-12

type eventState struct {
	solver
	queue       queue
	threads     []thread
	front       front
	spareFlows  []int32
	live        int // flows in use
	now         float64
	from, stop  int32 // the ops being replayed
	seq         int64 // of from
	eventsReady bool
	splits      []float64 // by resource: scratch for splitEvenly
	lastLane    int32     // the first thread of the lane in which a flow last started
	evenSteps   int64     // that were skipped in lockstep
}

type flowState uint8

const (
	unused   flowState = iota
	entering           // not a flow: the thread src is due to start
	waiting            // paying its latency
	flowing
)

const never = -1

// runEvents replays the ops from..to, the first of which is at seq. Each rank starts at its clock,
// and leaves there the time at which it ends. It stops early for a handover.
func (m *machine) runEvents(ctx context.Context, from, to int32, seq int64) error {
	m.beginEvents(from, to, seq)
	for m.live > 0 && !m.handover.due() {
		m.now = m.queue.earliest()
		if t := m.now + m.skipped; t > m.ledger.frontier {
			m.ledger.reach(t, m.earliest().phase)
		}
		if err := m.applyInstant(ctx); err != nil {
			return err
		}
		if m.overlapped {
			return errOverlap
		}
		if err := m.skipEvenSteps(ctx); err != nil {
			return err
		}
		m.updateRates()
		if len(m.turned) > 0 {
			m.fastForward()
		}
		if m.tracer != nil {
			if err := m.tracer.sample(m); err != nil {
				return err
			}
		}
	}
	return nil
}

func (m *machine) beginEvents(from, to int32, seq int64) {
	if !m.eventsReady {
		m.readyEvents()
	}
	m.from, m.stop, m.seq = from, to, seq
	m.front, m.skipped = front{seq: seq}, 0
	m.dropAllFlows()
	for rank, t := range m.clock {
		id := m.newFlow()
		m.flows[id] = activeFlow{state: entering, src: int32(rank), transfer: -1, index: int32(rank)}
		m.schedule(id, t)
	}
	m.work += flowWork * int64(len(m.clock))
}

// readyEvents does the setting up that a run which is all sweep never needs.
func (m *machine) readyEvents() {
	m.eventsReady, m.overlapped, m.evenSteps, m.lastLane = true, false, 0, 0
	m.threads = m.threads[:0]
	for range m.lanes {
		for rank := range int32(m.ranks()) {
			m.threads = append(m.threads, thread{seq: idle, rank: rank})
		}
	}
	m.solver.reset(len(m.partition.pooled))
	for i, resource := range m.partition.pooled {
		m.resources[i].capacity = m.prices.capacity(resource)
	}
	most := m.widest + m.ranks()
	m.flows, m.queue.nodes = slices.Grow(m.flows[:0], most), slices.Grow(m.queue.nodes[:0], most)
	m.added, m.spareFlows = slices.Grow(m.added, most), slices.Grow(m.spareFlows[:0], most)
	m.resetWatches()
}

// applyInstant handles every event of this instant, including those that it causes.
func (m *machine) applyInstant(ctx context.Context) error {
	for last := m.now * (1 + tolerance); !m.queue.empty() && m.queue.earliest() <= last; {
		if m.work >= m.nextPoll {
			if err := m.poll(ctx, m.front.seq); err != nil {
				return err
			}
		}
		for _, id := range m.stillDue(m.queue.pop()) {
			m.fire(id)
		}
	}
	return nil
}

// stillDue drops the events of flows that were rescheduled. In a pass of its own, its cache misses overlap.
func (m *machine) stillDue(at float64, events []int32) []int32 {
	due := events[:0]
	for _, id := range events {
		if f := &m.flows[id]; f.due == at {
			f.due, due = never, append(due, id)
		}
	}
	return due
}

func (m *machine) fire(id int32) {
	f := &m.flows[id]
	switch {
	case f.state == entering:
		thread := f.src
		m.dropFlow(id)
		m.walk(thread, m.from, m.seq)
	case f.state == waiting && f.bytes > 0:
		f.state = flowing
		m.overlapped = m.add(id) > (m.now+m.skipped)*(1+tolerance) || m.overlapped
	default:
		m.finish(id)
	}
}

// start begins the i-th flow of a transfer, between two threads of the lane that starts at the given one.
func (m *machine) start(transfer int32, rows *rows, i, lane int32) {
	l, t := &m.transfers[transfer], &rows.flows[i]
	kind, terms := &m.tables[l.pattern].kinds[t.kind], &m.prices.terms[l.firstPrice+t.kind]
	id := m.newFlow()
	f := &m.flows[id]
	f.state, f.src, f.dst, f.transfer, f.index = waiting, lane+t.src, lane+t.dst, transfer, i
	f.route, f.hops, f.weight = rows.routes[i], kind.hops, kind.count
	f.bytes, f.cap = terms.bytes, terms.cap
	m.schedule(id, m.now+terms.wait)
	m.work, m.lastLane = m.work+flowWork, lane
}

func (m *machine) finish(id int32) {
	f := &m.flows[id]
	if f.state == flowing {
		m.remove(id, m.now+m.skipped)
	}
	src, dst := f.src, f.dst
	m.dropFlow(id)
	m.release(src)
	if dst != src {
		m.release(dst)
	}
}

// updateRates solves the rates that this instant changed, and moves those flows' ends.
func (m *machine) updateRates() {
	for _, change := range m.solve() {
		f := &m.flows[change.flow]
		left := f.bytes
		if f.rate > 0 {
			left = (f.due - m.now) * f.rate
		}
		f.rate = change.rate
		m.schedule(change.flow, m.now+left/f.rate)
	}
	m.work += claimWork * m.claimsFilled
	const slack = 1 << 12
	if m.queue.size > 4*len(m.flows)+slack {
		m.dropStaleEvents()
	}
}

func (m *machine) dropStaleEvents() {
	m.queue.reset()
	for id := range m.flows {
		if f := &m.flows[id]; f.state != unused {
			m.queue.push(f.due, int32(id))
		}
	}
}

func (m *machine) schedule(id int32, at float64) {
	m.flows[id].due = at
	m.queue.push(at, id)
}

func (m *machine) newFlow() int32 {
	m.live++
	if n := len(m.spareFlows); n > 0 {
		id := m.spareFlows[n-1]
		m.spareFlows = m.spareFlows[:n-1]
		return id
	}
	m.flows = append(m.flows, activeFlow{})
	return int32(len(m.flows) - 1)
}

// dropAllFlows needs them off their resources.
func (m *machine) dropAllFlows() {
	m.flows, m.spareFlows, m.live = m.flows[:0], m.spareFlows[:0], 0
	m.queue.reset()
}

func (m *machine) dropFlow(id int32) {
	m.live--
	m.flows[id].state = unused
	m.spareFlows = append(m.spareFlows, id)
}
