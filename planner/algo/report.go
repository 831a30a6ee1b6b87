package algo

import (
	"slices"

	"hcclsim/model"
	"hcclsim/model/env"
	"hcclsim/planner"
)

// report turns the finished trials into a Plan.
func (s *search) report(request Request, chosen deployment) *Plan {
	deployed, given := s.describe(chosen.settings), s.describe(request.Fixed)
	plan := &Plan{Env: deployed.Env, Change: deployed.Change, LeftOut: s.leftOut, Notes: s.notes, Terms: s.library.Terms()}
	var evidence []planner.Evidence
	for i, c := range s.contests {
		candidates := make([]Option, len(c.candidates))
		for j, candidate := range c.candidates {
			candidates[j] = s.describe(candidate)
		}
		rows, bests := make([]Row, len(c.subjects)), make([]trial, len(c.subjects))
		for size := range rows {
			rows[size], bests[size] = c.row(size, candidates)
			rows[size].Bound = s.predictor.Bound(c.subjects[size].call)
			rows[size].Deployed = deployed.timed(chosen.trials[i][size])
			evidence = append(evidence, rows[size].Default.Evidence, rows[size].Best.Evidence)
			if c.given != nil && c.given[size].refused == nil {
				rows[size].Given = new(given.timed(c.given[size]))
			}
		}
		advice := Advice{
			Op: c.op, Verdict: verdict(rows, chosen.names(c), c.verdict),
			Winner: candidates[c.winner.index].Change, WinnerGain: c.winner.gain, LeastGain: c.leastGain,
			Deployed: compare(chosen.trials[i], c.defaults()), GivesUp: max(0, meanRatio(chosen.trials[i], bests)-1),
		}
		if c.given != nil {
			advice.Given = new(compare(c.given, c.defaults()))
		}
		plan.Rows, plan.Ops = append(plan.Rows, rows...), append(plan.Ops, advice)
	}
	plan.Caveats = append(s.predictor.Caveats(evidence...), planner.CaptureCaveats(request.Calls...)...)
	return plan
}

// describe is an option that has its variables, and no time yet.
func (s *search) describe(settings env.Settings) Option {
	variables := planner.VariablesOf(settings)
	return Option{Env: variables, Change: variables.Beyond(planner.VariablesOf(s.base))}
}

func (o Option) timed(t trial) Option {
	o.Estimate, o.Choice = t.estimate, t.run.Choice
	return o
}

// row lists the distinct ways of running one size, and finds the best.
func (c *contest) row(size int, candidates []Option) (Row, trial) {
	row := Row{Op: c.op, Bytes: c.subjects[size].call.Bytes}
	var distinct []trial
	var times []float64
	for i, trials := range c.trials {
		t := trials[size]
		if t.refused != nil || slices.ContainsFunc(distinct, func(seen trial) bool { return seen.replay == t.replay }) {
			continue
		}
		distinct, times = append(distinct, t), append(times, float64(t.time()/model.Microsecond))
		row.Candidates = append(row.Candidates, candidates[i].timed(t))
	}
	best := firstNearLeast(times)
	row.Default, row.Best = row.Candidates[0], row.Candidates[best]
	return row, distinct[best]
}

func verdict(rows []Row, named bool, alone Verdict) Verdict {
	switch {
	case named:
		return Set
	case alone == Set:
		return Coupled
	case alone != SmallGain:
		return alone
	case slices.ContainsFunc(rows, func(r Row) bool { return r.Gain() > 0 }):
		return SmallGain
	case slices.ContainsFunc(rows, func(r Row) bool { return len(r.Candidates) > 1 }):
		return DefaultBest
	default:
		return Ignored
	}
}
