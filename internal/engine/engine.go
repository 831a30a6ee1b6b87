// Package engine replays schedules on a network. It knows resources and routes, and no product or
// algorithm names.
//
// A flow starts when both its ends have reached its step, waits its latency without using any
// link, and then flows, sharing each resource on its route max-min fairly. A rank leaves a step when
// its own flows have ended.
//
// The plain engine is program.go, table.go, threads.go, events.go and queue.go, with the rates from
// solve.go. The other shortcuts are fold.go with rotation.go, forward.go, lockstep.go, and sweep.go with uncontended.go,
// pairs.go and handover.go.
package engine

import (
	"context"
	"time"

	"hcclsim/internal/schedule"
)

// Options changes how an Engine works, but not its results beyond rounding.
type Options struct {
	// NoShortcuts replays every flow of every rank as events.
	NoShortcuts bool
}

// Engine replays schedules on one network. It is safe for concurrent use, and its results do not
// depend on what it has cached.
type Engine struct {
	network  Network
	options  Options
	limits   limits
	identity *partition
	cache    *cache
	machines machinePool
}

// New makes an engine for the network.
func New(network Network, options Options) *Engine {
	return &Engine{network: network, options: options, limits: defaultLimits(), identity: identityOf(network), cache: newCache()}
}

// Prepare does all the work that does not depend on costs. It returns a *LimitError for a schedule
// that would run for more than some minutes or exhaust memory.
func (e *Engine) Prepare(ctx context.Context, s schedule.Schedule) (*Replay, error) {
	return e.PrepareWithin(ctx, s, MostWork)
}

// PrepareWithin is Prepare with a lower limit on the estimated CPU time of a run.
func (e *Engine) PrepareWithin(ctx context.Context, s schedule.Schedule, work time.Duration) (*Replay, error) {
	within := e.limits
	within.work = min(within.work, float64(work))
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	p, err := flatten(s)
	if err != nil {
		return nil, err
	}
	a, err := e.analysisOf(ctx, p, shallow, within)
	if err != nil {
		return nil, err
	}
	r := newReplay(e, p, a)
	r.limits = within
	if !e.options.NoShortcuts {
		r.markBusySpans(0, p.end())
	}
	if err := r.checkLimits(); err != nil {
		return nil, err
	}
	return r, nil
}
