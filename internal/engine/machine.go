package engine

import (
	"context"
	"sync"
)

// machine is the state of one run. An engine keeps those that are idle, for their memory.
type machine struct {
	*Replay
	prices   priceList
	ledger   ledger
	onDemand onDemand
	clock    []float64 // by rank: when it ended the ops so far

	eventState
	sweepState
	forwardState
	tracer *tracer // nil unless tracing

	work, nextPoll int64
	done           float64 // the progress last reported
}

// ledger shares out time among phases.
type ledger struct {
	frontier float64   // the latest time reached by any rank
	spent    []float64 // by phase
}

// reach charges the phase for moving the frontier to t, if t is beyond it.
func (l *ledger) reach(t float64, phase int32) {
	if t > l.frontier {
		l.spent[phase] += t - l.frontier
		l.frontier = t
	}
}

// reset goes back to time 0.
func (m *machine) reset() {
	m.ledger = ledger{spent: zeroed(m.ledger.spent, len(m.phases))}
	m.clock = zeroed(m.clock, m.ranks())
	m.ends = zeroed(m.ends, m.ranks())
	m.onDemand.reset(m.Replay)
	m.eventsReady = false
	m.handover = handover{places: m.handover.places, clock: m.handover.clock, last: -1}
}

// pollWork is the work between two looks at the context.
const pollWork = 5e6

// poll reports that seq steps are done, and says whether to stop.
func (m *machine) poll(ctx context.Context, seq int64) error {
	m.nextPoll = m.work + pollWork
	if m.Progress != nil {
		m.done = max(m.done, float64(seq)/float64(m.steps))
		m.Progress(m.done)
	}
	l := &m.limits
	if float64(m.work) > 2*l.work {
		return l.tooMuchWork(float64(m.work))
	}
	if held := m.onDemand.held; held > maxHeld {
		return &LimitError{Limit: "transfers in unfinished steps", Need: float64(held), Most: maxHeld}
	}
	return ctx.Err()
}

// machinePool is not a sync.Pool, which would drop its machines at every collection.
type machinePool struct {
	mu   sync.Mutex
	idle []*machine
}

func (p *machinePool) get(r *Replay) *machine {
	p.mu.Lock()
	defer p.mu.Unlock()
	if len(p.idle) == 0 {
		p.idle = append(p.idle, new(machine))
	}
	m := p.idle[len(p.idle)-1]
	p.idle = p.idle[:len(p.idle)-1]
	m.Replay, m.work, m.nextPoll, m.done = r, 0, pollWork, 0
	return m
}

func (p *machinePool) put(m *machine) {
	m.Replay = nil
	p.mu.Lock()
	defer p.mu.Unlock()
	p.idle = append(p.idle, m)
}
