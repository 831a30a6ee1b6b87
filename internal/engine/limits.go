package engine

import (
	"fmt"
	"time"
)

// LimitError says that a schedule is too large for the engine.
type LimitError struct {
	Limit      string  // what there is too much of
	Need, Most float64 // Need is an estimate, or a lower bound
}

func (e *LimitError) Error() string {
	return fmt.Sprintf("too large to simulate: it needs about %.3g %s, and the limit is %.3g", e.Need, e.Limit, e.Most)
}

const (
	maxOps    = 1 << 22
	maxSteps  = 1 << 53
	maxPrices = 1 << 24
)

// Work is counted in nominal nanoseconds, never measured, so that every machine refuses the same cases.
const (
	visitWork       = 2   // a rank looks for its part in a step
	uncontendedWork = 3   // a flow is swept
	claimWork       = 40  // a flow's rate is solved once
	flowWork        = 150 // a flow is replayed as events
	second          = 1e9
)

// MostWork is the limit on the estimated CPU time of one run.
const MostWork = 10 * time.Minute

type limits struct {
	reading  float64 // flows in all distinct patterns
	atOnce   int     // flows, or threads, at one time
	resident int     // flows whose rows one analysis keeps
	work     float64
}

func defaultLimits() limits {
	return limits{reading: 4e9, atOnce: 1 << 23, resident: 1 << 22, work: float64(MostWork)}
}

func (l *limits) tooManyAtOnce(need float64) error {
	return &LimitError{Limit: "transfers at once", Need: need, Most: float64(l.atOnce)}
}

func (l *limits) tooMuchWork(need float64) error {
	return &LimitError{Limit: "seconds of CPU time", Need: need / second, Most: l.work / second}
}

func tooManyPrices(need int) error {
	return &LimitError{Limit: "distinct transfer sizes", Need: float64(need), Most: maxPrices}
}

// checkUnfolded refuses, before they are compiled, patterns that cannot be replayed rank by rank.
func (l *limits) checkUnfolded(flows, widest float64) error {
	if widest > float64(l.atOnce) {
		return l.tooManyAtOnce(widest)
	}
	if work := flows * flowWork; work > l.work {
		return l.tooMuchWork(work)
	}
	return nil
}

func (r *Replay) checkLimits() error {
	l := &r.limits
	if r.prices > maxPrices {
		return tooManyPrices(r.prices)
	}
	if threads := int(r.lanes) * r.ranks(); threads > l.atOnce {
		return &LimitError{Limit: "streams", Need: float64(threads), Most: float64(l.atOnce)}
	}
	work, widest := r.estimate(0, r.end(), !r.engine.options.NoShortcuts)
	if widest > l.atOnce {
		return l.tooManyAtOnce(float64(widest))
	}
	if work > l.work {
		return l.tooMuchWork(work)
	}
	r.widest = widest
	return nil
}

// CheckRuns returns a *LimitError if so many runs together are estimated to take more CPU time than most.
func (r *Replay) CheckRuns(count int, most time.Duration) error {
	work, _ := r.estimate(0, r.end(), !r.engine.options.NoShortcuts)
	if l := (limits{work: float64(most)}); work*float64(count) > l.work {
		return l.tooMuchWork(work * float64(count))
	}
	return nil
}

// estimate returns the work of some ops, and the most flows that they give to events at once.
func (r *Replay) estimate(from, to int32, swept bool) (work float64, widest int) {
	for pc := from; pc < to; {
		o := &r.ops[pc]
		next := o.next
		var w float64
		var width int
		switch {
		case swept && o.busySpanEnd != 0:
			next = o.busySpanEnd
			w, width = r.estimate(pc, next, false)
			w -= r.savedByHandover(pc, next, w)
		case o.kind == stepOp:
			w, width = r.estimateStep(o, swept)
		case o.kind == loopOp:
			w, width = r.estimate(pc+1, next-1, swept)
			w *= r.expectedTurns(o)
		case o.kind == forkOp:
			for branch := pc + 1; branch < next; branch = r.ops[branch].next {
				branchWork, branchWidth := r.estimate(branch+1, r.ops[branch].next-1, false)
				w, width = w+branchWork, width+branchWidth
			}
		}
		work, widest, pc = work+w, max(widest, width), next
	}
	return work, widest
}

// savedByHandover supposes that the branch which the sweep takes over has by then cost as much as the rest of its busy span.
func (r *Replay) savedByHandover(from, to int32, work float64) float64 {
	branch := r.ops[r.lastOf(from, to)].solo
	if branch == 0 {
		return 0
	}
	asEvents, _ := r.estimate(branch+1, r.ops[branch].next-1, false)
	swept, _ := r.estimate(branch+1, r.ops[branch].next-1, true)
	return max(0, asEvents-swept-(work-asEvents))
}

func (r *Replay) estimateStep(step *op, swept bool) (work float64, width int) {
	for _, l := range r.transfersOf(step) {
		t := r.tables[l.pattern]
		if swept {
			work += uncontendedWork * float64(t.size+1)
			continue
		}
		// Flows of different kinds end at different times, and each end changes its neighbours' rates.
		solves := min(len(t.kinds), t.crowd)
		work += float64(t.size)*float64(flowWork+claimWork*solves) + visitWork*float64(r.ranks())
		width += t.size
	}
	return work, width
}

// expectedTurns supposes that a loop is fast-forwarded once a delay has had time to reach every rank.
// Where it is not, Run stops at twice the limit.
func (r *Replay) expectedTurns(loop *op) float64 {
	const settling = 16
	turns := loop.steps / loop.body
	if !r.engine.options.NoShortcuts {
		turns = min(turns, settling+2*int64(r.ranks())/loop.body)
	}
	return float64(turns)
}
