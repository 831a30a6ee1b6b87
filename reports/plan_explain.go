package reports

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"hcclsim/planner/algo"
)

// printWinners gives each run of sizes with the same default and the same winner its executors and its setting.
func (r Plan) printWinners(p *page) {
	var lines [][]string
	for start, end := 0, 1; start < len(r.Rows); end++ {
		first := r.Rows[start]
		if end < len(r.Rows) && sameWinner(first, r.Rows[end]) {
			continue
		}
		setting := ""
		if first.Gain() > 0 {
			setting = assignments(first.Best.Change)
		}
		sizes := span(first.Bytes.String(), r.Rows[end-1].Bytes.String())
		lines, start = append(lines, []string{first.Op.String(), sizes, shortChoice(first.Default.Choice), clause(first.Op.String(), setting)}), end
	}
	p.table("", []column{text("op"), text("sizes"), text("the default's executor"), text("the fastest, by naming")}, lines)
}

// clause shortens an op's own value of HCCL_ALGO to its levels, so that the table fits.
func clause(op, setting string) string {
	if _, levels, found := strings.Cut(setting, "level0:NA;"); found {
		return strings.TrimSuffix(levels, `"`)
	}
	return strings.ReplaceAll(setting, op+":", "")
}

func sameWinner(a, b algo.Row) bool {
	return a.Op == b.Op && a.Default.Choice == b.Default.Choice && maps.Equal(a.Best.Env, b.Best.Env)
}

// printDeployed gives the setting's effect on each op that was asked for, and its worst on any.
func (r Plan) printDeployed(p *page) {
	var rows [][]string
	for _, advice := range r.Ops {
		if advice.Verdict == algo.Set || advice.Deployed.Matters() {
			rows = append(rows, append(comparisonCells(advice.Op.String(), advice.Deployed), percent(advice.LeastGain)))
		}
	}
	if rows == nil {
		return
	}
	p.blank()
	p.prose("The setting, against the default. A mean is geometric, and the last one is under the least favourable of the likely costs:")
	p.table("  ", append(comparisonColumns(), number("least mean gain")), rows)
	for _, s := range r.Slowdowns {
		p.item("  ", "At worst it slows %v.", s)
	}
}

func (r Plan) printAlternatives(p *page) {
	for _, a := range r.Alternatives {
		title := changeOf(a)
		if !a.Advisable {
			title = fmt.Sprintf("For comparison only, as %s, %s", strings.Join(a.Conditions, "; "), title)
		}
		p.blank()
		printEffects(p, title, a.Ops)
	}
}

// printEffects lists the ops that a setting changes.
func printEffects(p *page, title string, effects []algo.Effect) {
	effects = slices.DeleteFunc(slices.Clone(effects), func(e algo.Effect) bool { return !e.Matters() })
	if len(effects) == 0 {
		p.prose("%s: no change in any of these times.", title)
		return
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
