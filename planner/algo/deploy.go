package algo

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"hcclsim/algorithms"
	"hcclsim/model"
	"hcclsim/model/env"
)

// deployment is a joint setting, tried on every call of the plan.
type deployment struct {
	winners  []algorithms.Winner
	settings env.Settings
	trials   [][]trial // by contest, then by size
}

// deploy joins the ops' winners, the largest gain first. What is named for one op can change another,
// as AHC does, so each joint setting is tried on all the calls and kept only if it is better overall.
func (s *search) deploy(ctx context.Context, minGain float64) (deployment, error) {
	type entry struct {
		algorithms.Winner
		gain float64
	}
	var entries []entry
	kept := deployment{settings: s.base}
	for _, c := range s.contests {
		kept.trials = append(kept.trials, c.defaults())
		if err := s.judge(ctx, c, minGain); err != nil {
			return kept, err
		}
		if c.verdict == Set {
			entries = append(entries, entry{algorithms.Winner{Op: c.op, Settings: c.candidates[c.winner.index]}, c.winner.gain})
		}
	}
	slices.SortStableFunc(entries, func(a, b entry) int { return cmp.Compare(b.gain, a.gain) })
	for _, e := range entries {
		next := deployment{winners: append(slices.Clone(kept.winners), e.Winner)}
		slices.SortFunc(next.winners, func(a, b algorithms.Winner) int { return cmp.Compare(a.Op, b.Op) })
		next.settings = s.library.Deploy(s.base, next.winners)
		for _, c := range s.contests {
			next.trials = append(next.trials, s.try(c.subjects, next.settings))
		}
		if err := s.flush(ctx); err != nil {
			return kept, err
		}
		if next.beats(kept) {
			kept = next
		}
		s.noteRefusedClause(e.Op, next)
	}
	return kept, nil
}

// noteRefusedClause says why an op's winner is not advised, if some call of the plan does not run beside it.
func (s *search) noteRefusedClause(op model.Op, tried deployment) {
	for _, t := range slices.Concat(tried.trials...) {
		if t.refused != nil {
			s.notes = append(s.notes, fmt.Sprintf("the best setting for %v is left out, as %v of %v does not run under it: %v",
				op, t.call.Op, t.call.Bytes, t.refused))
			return
		}
	}
}

func (d deployment) beats(other deployment) bool {
	trials := slices.Concat(d.trials...)
	return refusal(trials) == nil && meanRatio(trials, slices.Concat(other.trials...)) < 1
}

func (d deployment) names(c *contest) bool {
	return slices.ContainsFunc(d.winners, func(w algorithms.Winner) bool { return w.Op == c.op })
}

// sideEffects lists the ops that were not planned for, but that settings change at some size of the plan.
func (s *search) sideEffects(settings env.Settings) []model.Op {
	changed := []model.Op{}
	for _, op := range model.Ops() {
		planned := slices.ContainsFunc(s.contests, func(c *contest) bool { return c.op.Plain() == op.Plain() })
		differs := func(like subject) bool {
			call := model.Call{Op: op, Bytes: like.call.Bytes, DType: like.call.DType, ZeroCopy: like.call.ZeroCopy, Captured: like.call.Captured}
			before, refusedBefore := s.predictor.Run(call, s.base)
			after, refusedAfter := s.predictor.Run(call, settings)
			return refusedBefore == nil && (refusedAfter != nil || after.Choice != before.Choice)
		}
		if !planned && slices.ContainsFunc(s.contests[0].subjects, differs) {
			changed = append(changed, op)
		}
	}
	return changed
}
