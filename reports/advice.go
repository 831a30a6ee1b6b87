package reports

import (
	"fmt"
	"slices"
	"strings"

	"hcclsim/algorithms"
	"hcclsim/planner/algo"
)

// printSetting gives the one setting to deploy.
func (r Plan) printSetting(p *page) {
	if len(r.Change) == 0 {
		p.item("Advice: ", "leave %s unset.", r.Terms.Chooser("and"))
	}
	printExports(p, r.Change)
}

// printReasons says what the setting gains, or why there is none.
func (r Plan) printReasons(p *page) {
	var rows [][]string
	for _, advice := range r.Ops {
		if advice.Verdict == algo.Set || advice.Deployed.Matters() {
			rows = append(rows, append(comparisonCells(advice.Op.String(), advice.Deployed), percent(advice.LeastGain), percent(advice.GivesUp)))
		}
	}
	if len(r.Change) == 0 {
		r.printLeftOut(p)
		return
	}
	p.prose("%s no size ranges. One setting is best over these sizes, by the geometric mean of times:", choosersHave(r.Terms))
	p.table("  ", append(comparisonColumns(), number("if costs are off"), number("behind per-size best")), rows)
	r.printWarnings(p)
	r.printLeftOut(p)
}

func choosersHave(terms algorithms.Terms) string {
	if len(terms.Choosers) > 1 {
		return terms.Chooser("and") + " have"
	}
	return terms.Chooser("and") + " has"
}

// ignoredFor is a format that takes a list of ops.
func ignoredFor(terms algorithms.Terms) string {
	return terms.Name + " ignores " + terms.Chooser("and") + " here for %s."
}

// printLeftOut says why each op is not named.
func (r Plan) printLeftOut(p *page) {
	for _, reason := range []struct {
		verdict algo.Verdict
		text    string
	}{
		{algo.Ignored, ignoredFor(r.Terms)},
		{algo.DefaultBest, "The default is already the best for %s."},
		{algo.Lopsided, "For %s, a setting gains at some sizes but loses more time at others. Narrow --size to what your job sends."},
		{algo.Uncertain, "For %s, the gain is within the uncertainty of the costs. Measure with `hcclsim calibrate run` to settle it."},
		{algo.Coupled, "A clause for %s is left out: it changes other ops too, and then adds nothing or makes a call fail."},
	} {
		var ops []string
		for _, advice := range r.Ops {
			if advice.Verdict == reason.verdict {
				ops = append(ops, advice.Op.String())
			}
		}
		if len(ops) > 0 {
			p.prose(reason.text, list(ops))
		}
	}
	r.printSmallGains(p)
}

func (r Plan) printSmallGains(p *page) {
	var ops []string
	for _, advice := range r.Ops {
		if advice.Verdict == algo.SmallGain {
			gain := "none"
			if advice.WinnerGain > 0 {
				gain = percent(advice.WinnerGain)
			}
			ops = append(ops, fmt.Sprintf("%v (%s)", advice.Op, gain))
		}
	}
	if len(ops) > 0 {
		p.prose("Some sizes could gain, but the best mean gain of any one setting is too small for %s. "+
			"Narrow --size to what your job sends.", list(ops))
	}
}

// heavyLoss is the slowdown at one size that a reader must not overlook behind a good mean.
const heavyLoss = 0.1

func (r Plan) printWarnings(p *page) {
	if r.Terms.Warning != "" {
		p.item("Warning: ", "%s", r.Terms.Warning)
	}
	var others []string
	for _, op := range r.AlsoChanges {
		others = append(others, op.String())
	}
	if len(others) > 0 {
		p.item("Warning: ", "this also changes what %s runs for %s. Add those that your job uses to --op.", r.Terms.Name, list(others))
	}
	for _, advice := range r.Ops {
		if c := advice.Deployed; c.WorstLoss >= heavyLoss {
			p.item("Warning: ", "this slows %v of %v by %s. Plan with the sizes that your job sends.",
				advice.Op, c.WorstLossAt, percent(c.WorstLoss))
		}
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

func (r Plan) printAlternative(p *page, alternative algo.Alternative) {
	change := assignments(alternative.Change)
	if len(alternative.Unset) > 0 {
		change = strings.TrimSpace(change + " without " + list(alternative.Unset))
	}
	title, label := "Apart from "+r.Terms.Chooser("and")+", "+change, "Only if: "
	if !alternative.Advisable {
		title, label = "For comparison only, "+change, "But: "
	}
	p.blank()
	if printEffects(p, title, alternative.Ops) && len(alternative.Conditions) > 0 {
		p.item("  "+label, "%s.", strings.Join(alternative.Conditions, "; "))
	}
}

// printEffects lists the ops that a setting changes, and reports whether there are any.
func printEffects(p *page, title string, effects []algo.Effect) bool {
	effects = slices.DeleteFunc(slices.Clone(effects), func(e algo.Effect) bool { return !e.Matters() })
	if len(effects) == 0 {
		p.prose("%s: no change in any of these times.", title)
		return false
	}
	p.prose("%s:", title)
	var rows [][]string
	for _, effect := range effects {
		if effect.Refusal == "" {
			rows = append(rows, comparisonCells(effect.Op.String(), effect.Comparison))
		}
	}
	if len(rows) > 0 {
		p.table("  ", comparisonColumns(), rows)
	}
	for _, effect := range effects {
		if effect.Refusal != "" {
			p.item("  ", "%v is refused: %s", effect.Op, effect.Refusal)
		}
	}
	return true
}

func comparisonColumns() []column {
	return []column{text("op"), number("mean gain"), text("best gain"), text("worst loss")}
}

func comparisonCells(op string, c algo.Comparison) []string {
	best, worst := "none", "none"
	if c.BestGain > 0 {
		best = fmt.Sprintf("%s at %v", percent(c.BestGain), c.BestGainAt)
	}
	if c.WorstLoss > 0 {
		worst = fmt.Sprintf("%s at %v", percent(c.WorstLoss), c.WorstLossAt)
	}
	return []string{op, percent(c.Gain), best, worst}
}
