package reports

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"hcclsim/internal/lists"
	"hcclsim/model"
	"hcclsim/planner/algo"
	"hcclsim/planner/predict"
)

// lever is one thing that a user can change, with the most that it saves of any call.
type lever struct {
	saves float64
	print func(p *page, label string)
}

// printLevers says what to set, the largest saving first.
func (r Plan) printLevers(p *page) {
	levers := []lever{{r.bestDeployed().BestGain, r.printSetting}}
	for _, a := range r.Alternatives {
		if best := a.Best(); a.Advisable && best.BestGain > 0 && best.BestGain >= r.minGain() {
			levers = append(levers, lever{best.BestGain, func(p *page, label string) { printAlternative(p, label, a) }})
		}
	}
	if len(r.Offers) > 0 {
		best := slices.MaxFunc(r.Offers, func(a, b algo.Offer) int { return cmp.Compare(a.BestGain, b.BestGain) })
		levers = append(levers, lever{best.BestGain, r.printOffers})
	}
	if len(r.Layouts) > 0 {
		var most float64
		for _, layout := range r.Layouts {
			_, gain := gainsOf(layout)
			most = max(most, gain)
		}
		levers = append(levers, lever{most, r.printLayouts})
	}
	if r.OwnSizes {
		for _, c := range r.Cliffs {
			levers = append(levers, lever{1 - 1/c.Factor(), func(p *page, label string) { printCliff(p, label, c) }})
		}
	}
	slices.SortStableFunc(levers, func(a, b lever) int { return cmp.Compare(b.saves, a.saves) })
	for i, l := range levers {
		if len(levers) == 1 {
			l.print(p, "")
		} else {
			l.print(p, fmt.Sprintf("%d. ", i+1))
		}
	}
}

func (r Plan) minGain() float64 {
	if r.Inputs.MinGain == nil {
		return 0
	}
	return *r.Inputs.MinGain
}

func (r Plan) bestDeployed() (best algo.Effect) {
	for _, advice := range r.Ops {
		if advice.Verdict == algo.Set && advice.Deployed.BestGain > best.BestGain {
			best = algo.Effect{Op: advice.Op, Comparison: advice.Deployed}
		}
	}
	return best
}

// upTo words an effect's largest saving.
func upTo(e algo.Effect) string {
	return fmt.Sprintf("%s (%v of %v: %v -> %v)", percent(e.BestGain), e.Op, e.BestGainAt, e.BestBefore, e.BestAfter)
}

// printSetting gives the one setting to deploy, what it saves and what it costs.
func (r Plan) printSetting(p *page, label string) {
	if len(r.Change) == 0 {
		p.item(label, "For algorithms, leave %s unset: %s.", r.Terms.Chooser("and"), r.whyUnset())
		return
	}
	var means []string
	for _, advice := range r.Ops {
		if advice.Verdict == algo.Set {
			means = append(means, fmt.Sprintf("%s of %v", percent(advice.Deployed.Gain), advice.Op))
		}
	}
	saves := "up to " + upTo(r.bestDeployed()) + ", and on average " + lists.And(means)
	if len(r.Inputs.Sizes) <= 1 && len(means) == 1 {
		saves = upTo(r.bestDeployed())
	}
	safety := "It makes no call fail, and slows no other op by over 10%."
	if r.Terms.Warning != "" {
		safety = "What it does to other ops could not be checked in full."
	}
	p.item(label, "Set this, which saves %s. %s%s", saves, safety, r.onReleases())
	printExports(p, r.Change)
	printWarnings(p, r.Warnings)
}

func (r Plan) whyUnset() string {
	every := func(verdicts ...algo.Verdict) bool {
		return !slices.ContainsFunc(r.Ops, func(a algo.Advice) bool { return !a.Rare && !slices.Contains(verdicts, a.Verdict) })
	}
	switch {
	case every(algo.Ignored):
		return r.Terms.Name + " ignores it here"
	case every(algo.Ignored, algo.DefaultBest):
		return "the default is the fastest for these calls"
	case every(algo.Ignored, algo.DefaultBest, algo.SmallGain):
		return fmt.Sprintf("no value saves %g%% over these sizes", 100*r.minGain())
	default:
		return "no value is both safe for a whole job and sure to gain"
	}
}

func (r Plan) onReleases() string {
	var gains, others []model.Release
	for _, release := range r.Releases {
		if release.Gain > 0 && release.BestGain > 0 {
			gains = append(gains, release.Release)
		} else {
			others = append(others, release.Release)
		}
	}
	switch {
	case gains == nil:
		return ""
	case others == nil:
		return fmt.Sprintf(" It gains on CANN %s.", lists.And(gains))
	}
	return fmt.Sprintf(" It gains on CANN %s, and not on %s.", lists.And(gains), lists.And(others))
}

func printAlternative(p *page, label string, a algo.Alternative) {
	sentence := fmt.Sprintf("%s saves up to %s, but only if %s.", changeOf(a), upTo(a.Best()), strings.Join(a.Conditions, "; "))
	if a.Harm != nil {
		sentence += fmt.Sprintf(" It %v.", a.Harm)
	}
	p.item(label, "%s", sentence)
}

func changeOf(a algo.Alternative) string {
	if len(a.Unset) == 0 {
		return assignments(a.Change)
	}
	return strings.TrimSpace(assignments(a.Change) + " without " + lists.And(a.Unset))
}

func (r Plan) printOffers(p *page, label string) {
	p.item(label, "For one communicator only, in its hccl_config, and never as %s:", r.Terms.Chooser("or"))
	indent := strings.Repeat(" ", len(label))
	for _, o := range r.Offers {
		if p.document != nil {
			indent = ""
		}
		p.line(fmt.Sprintf("%s%q: %q", indent, r.Terms.Option, o.Algo))
		sentence := fmt.Sprintf("This runs %s, and saves %s of %v of %s.",
			algorithmName(o.Choice), percent(o.Gain), o.Op, fromTo(o.From.String(), o.To.String()))
		if !o.Harm.Clean() {
			sentence += fmt.Sprintf(" But it %v.", o.Harm)
		}
		p.item(indent+"  ", "%s", sentence)
	}
}

func gainsOf(layout algo.Layout) (least, most float64) {
	least = 1
	for _, op := range layout.Ops {
		least, most = min(least, op.Gain), max(most, op.Gain)
	}
	return least, most
}

func (r Plan) printLayouts(p *page, label string) {
	p.item(label, "The unequal layout costs more than any algorithm wins back. At %v:", r.Layouts[0].Ops[0].Bytes)
	for _, layout := range r.Layouts {
		var ops []model.Op
		for _, op := range layout.Ops {
			ops = append(ops, op.Op)
		}
		cure := layout.Cure
		if layout.Ranks != r.Inputs.Ranks {
			cure += fmt.Sprintf(" (%d of %d ranks)", layout.Ranks, r.Inputs.Ranks)
		}
		least, most := gainsOf(layout)
		p.item(strings.Repeat(" ", len(label))+"- ", "%s would save %s of %s.", cure, fromTo(percent(least), percent(most)), lists.And(ops))
	}
}

func fromTo(from, to string) string { return strings.Replace(span(from, to), "..", " to ", 1) }

// printLeftOut says why a gain that the table shows is not in the setting.
func (r Plan) printLeftOut(p *page, all bool) {
	var reasons []string
	ops := map[string][]model.Op{}
	for _, advice := range r.Ops {
		best := algo.BestRow(slices.DeleteFunc(slices.Clone(r.Rows), func(row algo.Row) bool { return row.Op != advice.Op }))
		told := advice.Rare || slices.ContainsFunc(r.Offers, func(o algo.Offer) bool { return o.Op == advice.Op })
		if advice.Verdict != algo.Set && best != nil && best.Gain() >= r.minGain() && (all || !told) {
			reason := r.whyLeftOut(advice)
			reasons, ops[reason] = lists.AppendNew(reasons, reason), append(ops[reason], advice.Op)
		}
	}
	for _, reason := range reasons {
		p.prose("Not set for %s: %s.", lists.And(ops[reason]), reason)
	}
}

func (r Plan) whyLeftOut(advice algo.Advice) string {
	const narrow = "; give your job's sizes with --size"
	switch alone := advice.Alone; advice.Verdict {
	case algo.Rare:
		return fmt.Sprintf("it would save %s, but jobs hardly send it; name it in --op", percent(advice.WinnerGain))
	case algo.Lopsided:
		return fmt.Sprintf("what wins on average loses %s at %v%s", percent(alone.WorstLoss), alone.WorstLossAt, narrow)
	case algo.Uncertain:
		return "the costs are too uncertain to be sure of the gain; `hcclsim calibrate run` settles it"
	case algo.Unaligned:
		return "the gain is gone once the sizes are padded, so pad them instead"
	case algo.Coupled:
		return "its value does not go with what is set for other ops"
	case algo.Unsafe:
		return fmt.Sprintf("its best value %v", advice.Harm)
	default:
		return fmt.Sprintf("one value must serve all sizes, and then saves under %g%%%s", 100*r.minGain(), narrow)
	}
}

// printGiven holds the user's own choice of algorithms against the default.
func (r Plan) printGiven(p *page) {
	if r.Ops[0].Given == nil {
		return
	}
	effects := make([]algo.Effect, len(r.Ops))
	for i, advice := range r.Ops {
		effects[i] = algo.Effect{Op: advice.Op, Comparison: *advice.Given}
	}
	p.blank()
	printEffects(p, "Your "+r.Terms.Chooser("and")+", against the default", effects)
}

// printEvidence is one line.
func (r Plan) printEvidence(p *page) {
	basis := map[predict.Evidence]string{
		predict.Calibrated: "from costs fitted to your measurements",
		predict.Public:     "from costs fitted to other clusters' measurements",
		predict.Assumed:    "and no measurement covers some of them",
	}[r.Evidence]
	p.item("Evidence: ", "%s. These are predictions, %s.", r.Evidence, basis)
}

func printCliffs(p *page, cliffs []predict.Cliff) {
	for _, c := range cliffs {
		printCliff(p, "Cliff: ", c)
	}
}

func printCliff(p *page, label string, c predict.Cliff) {
	var worst string
	if c.To != c.From {
		worst = fmt.Sprintf("at %v, ", c.Bytes)
	}
	p.item(label, "%v of %s is slow, as %s. The cure: %s%s takes it from %v to %v.",
		c.Op, fromTo(c.From.String(), c.To.String()), c.Cause, worst, c.Cure, c.Time, c.Cured)
}

// printSweptCliffs tells of those that are no lever, as the job may not send their sizes.
func (r Plan) printSweptCliffs(p *page) {
	if !r.OwnSizes {
		printCliffs(p, r.Cliffs)
	}
}
