package algo

import (
	"fmt"
	"slices"

	"hcclsim/model"
	"hcclsim/model/env"
	"hcclsim/planner/impact"
	"hcclsim/planner/predict"
)

// report turns the finished trials into the plan's rows and verdicts.
func (s *search) report(plan *Plan, chosen deployment) {
	deployed := s.describe(chosen.settings)
	plan.Env, plan.Change, plan.LeftOut, plan.Notes = deployed.Env, deployed.Change, s.leftOut, s.notes
	plan.Incomplete = s.incomplete
	var evidence []predict.Evidence
	for i, c := range s.contests {
		advice := Advice{
			Op: c.op, Winner: s.describe(c.candidates[c.winner.index]).Change, WinnerGain: c.winner.gain, LeastGain: c.leastGain,
			Alone: compare(c.trials[c.winner.index], c.defaults()), Deployed: compare(chosen.trials[i], c.defaults()), Harm: c.harm, Rare: c.rare,
		}
		if c.given != nil {
			advice.Given = new(compare(c.given, c.defaults()))
		}
		rows, bests := s.rows(c, deployed, chosen.trials[i], advice.Deployed)
		advice.Verdict, advice.GivesUp = verdict(rows, chosen.gives(i, c), c.verdict), max(0, meanRatio(chosen.trials[i], bests)-1)
		for _, row := range rows {
			if !c.rare {
				evidence = append(evidence, row.Default.Evidence, row.Best.Evidence)
			}
		}
		plan.Rows, plan.Ops = append(plan.Rows, rows...), append(plan.Ops, advice)
	}
	for _, alternative := range plan.Alternatives {
		evidence = append(evidence, alternative.Best().Evidence)
	}
	for _, kind := range evidence {
		plan.Evidence = plan.Evidence.Weaker(kind)
	}
	plan.Caveats = append(s.cache.Caveats(evidence...), predict.CaptureCaveats(s.Calls...)...)
	plan.Warnings = warnings(plan)
}

// warnings are what whoever deploys the plan's setting must know.
func warnings(plan *Plan) []string {
	warnings := []string{}
	if len(plan.Change) > 0 && plan.Terms.Warning != "" {
		warnings = append(warnings, plan.Terms.Warning)
	}
	if losses := (impact.Report{Slowdowns: plan.Slowdowns}).Harm(); !losses.Clean() {
		warnings = append(warnings, fmt.Sprintf("The setting %v. Set it only if your job sends no such call.", losses))
	}
	for _, r := range plan.Releases {
		if r.Gain < -tie {
			warnings = append(warnings, fmt.Sprintf("On CANN %v the setting loses %s. Name your release with --cann.", r.Release, model.PercentTo(-r.Gain, 1)))
		}
	}
	return warnings
}

// rows has one for each size that was timed. It also gives the best trial of every size.
func (s *search) rows(c *contest, setting Option, deployed []trial, effect Comparison) (rows []Row, bests []trial) {
	candidates := make([]Option, len(c.candidates))
	for i, candidate := range c.candidates {
		candidates[i] = s.describe(candidate)
	}
	for size, call := range c.calls {
		rivals, best := c.rivalsAt(size)
		if bests = append(bests, c.trials[best][size]); !c.defaults()[size].Timed() {
			continue
		}
		row := Row{
			Op: c.op, Bytes: call.Bytes, Bound: s.cache.Bound(call), Best: candidates[best].timed(bests[size]),
			Deployed: setting.timed(deployed[size]),
			Headline: c.isHeadline(size) || call.Bytes == effect.BestGainAt || call.Bytes == effect.WorstLossAt,
		}
		for _, rival := range rivals {
			row.Candidates = append(row.Candidates, candidates[rival].timed(c.trials[rival][size]))
		}
		if row.Default = row.Candidates[0]; c.given != nil && c.given[size].Refusal == nil {
			row.Given = new(s.describe(s.Fixed).timed(c.given[size]))
		}
		rows = append(rows, row)
	}
	var shown float64
	for _, row := range rows {
		if row.Headline {
			shown = max(shown, row.Gain())
		}
	}
	if best := BestRow(rows); best != nil && best.Gain() >= shown+s.MinGain {
		best.Headline = true
	}
	return rows, bests
}

// BestRow is the first of those with the largest gain, or nil if none gains.
func BestRow(rows []Row) (best *Row) {
	for i, row := range rows {
		if row.Gain() > 0 && (best == nil || row.Gain() > best.Gain()) {
			best = &rows[i]
		}
	}
	return best
}

// describe is an option that has its variables, and no time yet.
func (s *search) describe(settings env.Settings) Option {
	variables := predict.VariablesOf(settings)
	return Option{Env: variables, Algo: settings.Algo, Change: variables.Beyond(predict.VariablesOf(s.base))}
}

func (o Option) timed(t trial) Option {
	o.Estimate, o.Choice = t.Estimate, t.Run.Choice
	return o
}

// rivalsAt lists the first candidate for each distinct way of running one size, and finds the best of them.
func (c *contest) rivalsAt(size int) (rivals []int, best int) {
	var times []float64
	for i, trials := range c.trials {
		t := trials[size]
		same := func(rival int) bool {
			return c.trials[rival][size].Run.Choice == t.Run.Choice && c.trials[rival][size].Time == t.Time
		}
		if i == 0 || t.Refusal == nil && !slices.ContainsFunc(rivals, same) {
			rivals, times = append(rivals, i), append(times, float64(t.Time/model.Microsecond))
		}
	}
	return rivals, rivals[firstNearLeast(times)]
}

func verdict(rows []Row, deployed bool, alone Verdict) Verdict {
	switch {
	case deployed:
		return Set
	case alone == Set:
		return Coupled
	case alone != SmallGain:
		return alone
	case BestRow(rows) != nil:
		return SmallGain
	case slices.ContainsFunc(rows, func(r Row) bool { return len(r.Candidates) > 1 }):
		return DefaultBest
	default:
		return Ignored
	}
}
