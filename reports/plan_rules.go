package reports

import (
	"fmt"
	"slices"

	"hcclsim/algorithms"
	"hcclsim/internal/lists"
	"hcclsim/planner/algo"
)

// noticeable is the least loss to the one setting that is worth a warning.
const noticeable = 0.01

// printRules gives the ranges that leave the default, what they gain, and the variables that turn them on.
func (r Plan) printRules(p *page) {
	rules := r.Rules
	var ranges [][]string
	for _, rule := range rules.Ranges {
		if !rule.Default {
			ranges = append(ranges, []string{rule.Op.String(), ruleSizes(rule), shortChoice(rule.Choice)})
		}
	}
	if len(ranges) == 0 {
		p.prose("The rules in %s only repeat the default, as no size gains enough with an algorithm that they can name. "+
			"There is no need to load them.", rules.File)
		r.printUncertainRules(p)
		return
	}
	p.prose("A tuner plugin can choose per size. The rules for revision %s keep the default, except:", rules.Revision)
	p.table("  ", []column{text("op"), text("sizes"), text("runs")}, ranges)
	var gains [][]string
	for _, op := range rules.Ops {
		if op.Matters() || op.OverSetting != 0 {
			gains = append(gains, append(comparisonCells(op.Op.String(), op.Comparison), percent(op.OverSetting)))
		}
	}
	p.blank()
	p.prose("What the rules gain over the default at the planned sizes, and over the one setting:")
	p.table("  ", append(comparisonColumns(), number("over the one setting")), gains)
	r.printUncertainRules(p)
	if slices.ContainsFunc(rules.Ops, func(op algo.RulesGain) bool { return op.OverSetting < -noticeable }) {
		p.item("Warning: ", "where the last column is negative, the one setting is faster than these rules.")
	}
	printNotes(p, rules.Notes)
	p.blank()
	p.prose("To use the rules instead, leave %s unset, and set:", r.Terms.Chooser("and"))
	printExports(p, rules.Env)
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

func (r Plan) printUncertainRules(p *page) {
	var ops []string
	for _, op := range slices.DeleteFunc(slices.Clone(r.Rules.Ops), func(g algo.RulesGain) bool { return len(g.Uncertain) == 0 }) {
		ops = append(ops, fmt.Sprintf("%v (%s)", op.Op, counted(len(op.Uncertain), "size")))
	}
	if len(ops) > 0 {
		p.prose("The default stays where a gain is within the uncertainty of the costs: %s. Measure with `hcclsim calibrate run` to settle it.", lists.And(ops))
	}
}
