package engine

import (
	"context"
	"errors"

	"hcclsim/model"
)

// Replay is a schedule that is ready to run under any cost model. It is not safe for concurrent use.
type Replay struct {
	// Progress, if set, is called now and then during a long Run with the share that is done.
	Progress func(done float64)

	engine *Engine
	limits limits
	*program
	*analysis
	prices int // of all the transfers' kinds
	widest int // the most flows that events hold at once
	result []PhaseTime
}

// Result is the outcome of a run.
type Result struct {
	Time model.Time // when the last rank ends
	// Phases add up to Time, in order of first appearance. A moment belongs to the phase of the earliest
	// unfinished step; steps with no phase have the name "". The next Run overwrites the slice.
	Phases []PhaseTime
}

// PhaseTime is the time spent in all the parts of a schedule that have one name.
type PhaseTime struct {
	Name string
	Time model.Time
}

func newReplay(e *Engine, p *program, a *analysis) *Replay {
	r := &Replay{engine: e, program: p, analysis: a, result: make([]PhaseTime, len(p.phases))}
	for i := range p.transfers {
		p.transfers[i].firstPrice = int32(r.prices)
		r.prices += len(a.tables[p.transfers[i].pattern].kinds)
	}
	return r
}

// ranks is the number of rank classes.
func (r *Replay) ranks() int { return r.partition.ranks.count() }

// Run replays the schedule. Later runs reuse the memory of earlier ones.
func (r *Replay) Run(ctx context.Context, costModel CostModel) (result Result, err error) {
	err = r.runThen(ctx, costModel, func(m *machine) {
		for i, name := range r.phases {
			r.result[i] = PhaseTime{name, model.Time(m.ledger.spent[i])}
		}
		result = Result{Time: model.Time(m.ledger.frontier), Phases: r.result}
	})
	return result, err
}

// Ends replays the schedule, and says when each rank leaves it.
func (r *Replay) Ends(ctx context.Context, costModel CostModel) (ends []model.Time, err error) {
	err = r.runThen(ctx, costModel, func(m *machine) {
		for _, class := range r.partition.ranks.of {
			ends = append(ends, model.Time(m.clock[class]))
		}
	})
	return ends, err
}

// runThen lets read see the machine after a run, before another run takes it.
func (r *Replay) runThen(ctx context.Context, costModel CostModel, read func(*machine)) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	m := r.engine.machines.get(r)
	defer r.engine.machines.put(m)
	if err := m.prices.set(r, costModel); err != nil {
		return err
	}
	if err := m.run(ctx); err != nil {
		return err
	}
	read(m)
	return nil
}

func (m *machine) run(ctx context.Context) error {
	if !m.engine.options.NoShortcuts {
		m.reset()
		if err := m.sweep(ctx, 0, m.end(), 0); !errors.Is(err, errOverlap) {
			return err
		}
	}
	m.reset()
	return m.runEvents(ctx, 0, m.end(), 0)
}
