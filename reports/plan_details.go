package reports

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"hcclsim/algorithms"
	"hcclsim/internal/lists"
	"hcclsim/model"
	"hcclsim/model/env"
	"hcclsim/planner/algo"
)

// addWinners gives each run of sizes with the same default and the same winner its executors and its setting.
func (r Plan) addWinners(b builder) {
	rows := newTable("op", "sizes", "the default's executor", "the fastest, by naming")
	for start, end := 0, 1; start < len(r.Rows); end++ {
		first := r.Rows[start]
		if end < len(r.Rows) && sameWinner(first, r.Rows[end]) {
			continue
		}
		setting := ""
		if first.Gain() > 0 {
			setting = whatToName(first)
		}
		sizes := span(first.Bytes.String(), r.Rows[end-1].Bytes.String())
		rows.add(nameCell(first.Op), textCell(sizes), textCell(shortChoice(first.Default.Choice)), textCell(setting))
		start = end
	}
	b.table(rows)
}

// whatToName is the setting that reaches a row's fastest option, without the op, so that the table fits.
func whatToName(row algo.Row) string {
	if named := row.Best.Algo.For(row.Op); named != (env.Levels{}) {
		return env.Levels{Level1: named.Level1, Level2: named.Level2}.String()
	}
	return strings.ReplaceAll(assignments(row.Best.Change), row.Op.String()+":", "")
}

func sameWinner(a, b algo.Row) bool {
	return a.Op == b.Op && a.Default.Choice == b.Default.Choice && maps.Equal(a.Best.Env, b.Best.Env)
}

// addDeployed gives the setting's effect on each op that was asked for, and its worst on any.
func (r Plan) addDeployed(b builder) {
	rows := comparisonTable("least mean gain")
	for _, advice := range r.Ops {
		if advice.Verdict == algo.Set || advice.Deployed.Matters() {
			rows.add(append(comparisonCells(advice.Op, advice.Deployed), shareCell(advice.LeastGain))...)
		}
	}
	if rows.empty() {
		return
	}
	b.gap()
	b.prose("The setting, against the default. Means are geometric. The least mean gain allows for the uncertainty of the costs:")
	b.indented(2).table(rows)
	for _, s := range r.Slowdowns {
		b.indented(2).prose("At worst it slows %v.", s)
	}
}

func (r Plan) addAlternatives(b builder) {
	for _, a := range r.Alternatives {
		title := changeOf(a)
		if !a.Advisable {
			title = fmt.Sprintf("For comparison only, as %s, %s", strings.Join(a.Conditions, "; "), title)
		}
		b.gap()
		addEffects(b, title, a.Ops)
	}
}

// addEffects lists the ops that a setting changes.
func addEffects(b builder, title string, effects []algo.Effect) {
	effects = slices.DeleteFunc(slices.Clone(effects), func(e algo.Effect) bool { return !e.Matters() })
	if len(effects) == 0 {
		b.prose("%s: no change in any of these times.", title)
		return
	}
	b.prose("%s:", title)
	rows := comparisonTable()
	for _, effect := range effects {
		if effect.Refusal == "" {
			rows.add(comparisonCells(effect.Op, effect.Comparison)...)
		}
	}
	if !rows.empty() {
		b.indented(2).table(rows)
	}
	for _, effect := range effects {
		if effect.Refusal != "" {
			b.indented(2).prose("%v is refused: %s", effect.Op, effect.Refusal)
		}
	}
}

func comparisonTable(more ...string) *table {
	return newTable(append([]string{"op", "mean gain", "best gain", "worst loss"}, more...)...)
}

func comparisonCells(op model.Op, c algo.Comparison) []cell {
	best, worst := "none", "none"
	if c.BestGain > 0 {
		best = fmt.Sprintf("%s at %v", model.Percent(c.BestGain), c.BestGainAt)
	}
	if c.WorstLoss > 0 {
		worst = fmt.Sprintf("%s at %v", model.Percent(c.WorstLoss), c.WorstLossAt)
	}
	return []cell{nameCell(op), shareCell(c.Gain), textCell(best), textCell(worst)}
}

// addRules gives the ranges that leave the default, what they gain, and the variables that turn them on.
func (r Plan) addRules(b builder) {
	rules := r.Rules
	ranges := newTable("op", "sizes", "runs")
	for _, rule := range rules.Ranges {
		if !rule.Default {
			ranges.add(nameCell(rule.Op), textCell(ruleSizes(rule)), textCell(shortChoice(rule.Choice)))
		}
	}
	if ranges.empty() {
		b.prose("The rules in %s only repeat the default, as no size gains enough with an algorithm that they can name. "+
			"There is no need to load them.", rules.File)
		r.addUncertainRules(b)
		return
	}
	b.prose("A tuner plugin can choose per size. The rules for revision %s keep the default, except:", rules.Revision)
	b.indented(2).table(ranges)
	gains := comparisonTable("over the one setting")
	for _, op := range rules.Ops {
		if op.Matters() || op.OverSetting != 0 {
			gains.add(append(comparisonCells(op.Op, op.Comparison), shareCell(op.OverSetting))...)
		}
	}
	b.gap()
	b.prose("What the rules gain over the default at the planned sizes, and over the one setting:")
	b.indented(2).table(gains)
	r.addUncertainRules(b)
	b.warnings(rules.Warnings)
	b.notes(rules.Notes)
	b.gap()
	b.prose("To use the rules instead, leave %s unset, and set:", r.Terms.Chooser("and"))
	b.exports(rules.Env)
}

func ruleSizes(rule algorithms.Rule) string {
	switch {
	case rule.To == algorithms.AnySize:
		return fmt.Sprintf("over %v", max(0, rule.From-1))
	case rule.From == 0:
		return fmt.Sprintf("up to %v", rule.To)
	default:
		return fmt.Sprintf("over %v, up to %v", rule.From-1, rule.To)
	}
}

func (r Plan) addUncertainRules(b builder) {
	var ops []string
	for _, op := range slices.DeleteFunc(slices.Clone(r.Rules.Ops), func(g algo.RulesGain) bool { return len(g.Uncertain) == 0 }) {
		ops = append(ops, fmt.Sprintf("%v (%s)", op.Op, counted(len(op.Uncertain), "size")))
	}
	if len(ops) > 0 {
		b.prose("The default stays where a gain is within the uncertainty of the costs: %s. Measure with `hcclsim calibrate run` to settle it.", lists.And(ops))
	}
}
