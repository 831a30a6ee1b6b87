package reports

import (
	"fmt"
	"slices"
	"strings"

	"hcclsim/internal/lists"
	"hcclsim/model"
	"hcclsim/model/env"
	"hcclsim/planner/algo"
	"hcclsim/planner/impact"
	"hcclsim/planner/predict"
)

// addLevers says what to set, the largest saving first.
func (r Plan) addLevers(b builder) {
	levers := r.Levers()
	for i, lever := range levers {
		var label string
		if len(levers) > 1 {
			label = fmt.Sprintf("%d. ", i+1)
		}
		switch lever.Kind {
		case algo.SettingLever:
			r.addSetting(b, label)
			b.warnings(r.Warnings)
		case algo.AlternativeLever:
			addAlternative(b, label, r.Alternatives[lever.Index])
		case algo.OffersLever:
			r.addOffers(b, label)
		case algo.LayoutsLever:
			r.addLayouts(b, label)
		case algo.CliffLever:
			addCliff(b, label, r.Cliffs[lever.Index])
		}
	}
}

// upTo words an effect's largest saving.
func upTo(e algo.Effect) string {
	return fmt.Sprintf("%s (%v of %v: %v -> %v)", model.Percent(e.BestGain), e.Op, e.BestGainAt, e.BestBefore, e.BestAfter)
}

// addSetting gives the one setting to deploy, what it saves and what it costs.
func (r Plan) addSetting(b builder, label string) {
	if len(r.Change) == 0 {
		b.item(label, "For algorithms, leave %s unset: %s.", r.Terms.Chooser("and"), r.whyUnset())
		return
	}
	var means []string
	for _, advice := range r.Ops {
		if advice.Verdict == algo.Set {
			means = append(means, fmt.Sprintf("%s of %v", model.Percent(advice.Deployed.Gain), advice.Op))
		}
	}
	saves := "up to " + upTo(r.BestDeployed()) + ", and on average " + lists.And(means)
	if len(r.Inputs.Sizes) <= 1 && len(means) == 1 {
		saves = upTo(r.BestDeployed())
	}
	safety := fmt.Sprintf("It makes no call fail, and slows no other op by over %s.", model.Percent(impact.Tolerance))
	if r.Terms.Warning != "" {
		safety = "What it does to other ops could not be checked in full."
	}
	b.item(label, "Set this, which saves %s. %s%s", saves, safety, r.onReleases())
	b.exports(r.Change)
}

func (r Plan) whyUnset() string {
	if r.Incomplete {
		return "no value is shown to gain, but some could not be timed"
	}
	switch r.WhyUnset() {
	case algo.Ignored:
		return r.Terms.Name + " ignores it here"
	case algo.DefaultBest:
		return "the default is the fastest for these calls"
	case algo.SmallGain:
		return fmt.Sprintf("no value saves %g%% over these sizes", 100*r.MinGain)
	default:
		return "no value is both safe for a whole job and sure to gain"
	}
}

func (r Plan) onReleases() string {
	gains, others := r.ReleasesByGain()
	switch {
	case gains == nil:
		return ""
	case others == nil:
		return fmt.Sprintf(" It gains on CANN %s.", lists.And(gains))
	}
	return fmt.Sprintf(" It gains on CANN %s, and not on %s.", lists.And(gains), lists.And(others))
}

func addAlternative(b builder, label string, a algo.Alternative) {
	sentence := fmt.Sprintf("%s saves up to %s, but only if %s.", changeOf(a), upTo(a.Best()), strings.Join(a.Conditions, "; "))
	if a.Harm != nil {
		sentence += fmt.Sprintf(" It %v.", a.Harm)
	}
	b.item(label, "%s", sentence)
}

func changeOf(a algo.Alternative) string {
	if len(a.Unset) == 0 {
		return assignments(a.Change)
	}
	return strings.TrimSpace(assignments(a.Change) + " without " + lists.And(a.Unset))
}

func (r Plan) addOffers(b builder, label string) {
	b.item(label, "For one communicator that your code creates, in its hccl_config (torch_npu %s or later), and never as %s:",
		env.FirstTorchNPU(r.Terms.Option), r.Terms.Chooser("or"))
	b = b.indented(len(label))
	for _, o := range r.Offers {
		b.code(fmt.Sprintf("%q: %q", r.Terms.Option, o.Algo))
		sentence := fmt.Sprintf("This runs %s, and saves %s of %v of %s.",
			algorithmName(o.Choice), model.Percent(o.Gain), o.Op, fromTo(o.From.String(), o.To.String()))
		if !o.Harm.Clean() {
			sentence += fmt.Sprintf(" But it %v.", o.Harm)
		}
		b.indented(2).prose("%s", sentence)
	}
}

func (r Plan) addLayouts(b builder, label string) {
	b.item(label, "The unequal layout costs more than any algorithm wins back. At %v:", r.Layouts[0].Ops[0].Bytes)
	for _, layout := range r.Layouts {
		var ops []model.Op
		for _, op := range layout.Ops {
			ops = append(ops, op.Op)
		}
		cure := layout.Cure
		if layout.Ranks != r.Inputs.Ranks {
			cure += fmt.Sprintf(" (%d of %d ranks)", layout.Ranks, r.Inputs.Ranks)
		}
		least, most := layout.Gains()
		b.indented(len(label)).item("- ", "%s would save %s of %s.", cure, fromTo(model.Percent(least), model.Percent(most)), lists.And(ops))
	}
}

func fromTo(from, to string) string {
	if from == to {
		return from
	}
	return from + " to " + to
}

// addNotSet says why a gain that the table shows is not in the setting. Without all, it skips ops that
// the brief table hides or that an offer covers.
func (r Plan) addNotSet(b builder, all bool) {
	var reasons []string
	ops := map[string][]model.Op{}
	for _, advice := range r.NotSet() {
		told := advice.Rare || slices.ContainsFunc(r.Offers, func(o algo.Offer) bool { return o.Op == advice.Op })
		if all || !told {
			reason := r.whyNotSet(advice)
			reasons, ops[reason] = lists.AppendNew(reasons, reason), append(ops[reason], advice.Op)
		}
	}
	for _, reason := range reasons {
		b.prose("Not set for %s: %s.", lists.And(ops[reason]), reason)
	}
}

func (r Plan) whyNotSet(advice algo.Advice) string {
	const narrow = "; give your job's sizes with --size"
	switch alone := advice.Alone; advice.Verdict {
	case algo.Rare:
		return fmt.Sprintf("it would save %s, but jobs hardly send it; name it in --op", model.Percent(advice.WinnerGain))
	case algo.Lopsided:
		return fmt.Sprintf("what wins on average loses %s at %v%s", model.Percent(alone.WorstLoss), alone.WorstLossAt, narrow)
	case algo.Uncertain:
		return "the costs are too uncertain to be sure of the gain; `hcclsim calibrate run` settles it"
	case algo.Unaligned:
		return "the gain is gone once the sizes are padded, so pad them instead"
	case algo.Coupled:
		return "its value does not go with what is set for other ops"
	case algo.Unsafe:
		return fmt.Sprintf("its best value %v", advice.Harm)
	default:
		return fmt.Sprintf("one value must serve all sizes, and then saves under %g%%%s", 100*r.MinGain, narrow)
	}
}

// addGiven holds the user's own choice of algorithms against the default.
func (r Plan) addGiven(b builder) {
	if r.Ops[0].Given == nil {
		return
	}
	effects := make([]algo.Effect, len(r.Ops))
	for i, advice := range r.Ops {
		effects[i] = algo.Effect{Op: advice.Op, Comparison: *advice.Given}
	}
	b.gap()
	addEffects(b, "Your "+r.Terms.Chooser("and")+", against the default", effects)
}

func addCliffs(b builder, cliffs []predict.Cliff) {
	for _, c := range cliffs {
		addCliff(b, "Cliff: ", c)
	}
}

func addCliff(b builder, label string, c predict.Cliff) {
	var worst string
	if c.To != c.From {
		worst = fmt.Sprintf("at %v, ", c.Bytes)
	}
	b.item(label, "%v of %s is slow, as %s. The cure: %s%s takes it from %v to %v.",
		c.Op, fromTo(c.From.String(), c.To.String()), c.Cause, worst, c.Cure, c.Time, c.Cured)
}
