package reports

import (
	"cmp"
	"slices"
	"strings"

	"hcclsim/algorithms"
	"hcclsim/model"
	"hcclsim/planner/algo"
)

// printTable gives the default and the fastest algorithm at each op's headline sizes, or with all at every size.
func (r Plan) printTable(p *page, all bool) {
	columns := []column{
		text("op"), number("size"), text("default"), number("time"), text("fastest"), number("time"), number("saves"), number("bus GB/s"), number("as set"),
	}
	// Where the one setting is not the fastest, the table must still show what the text promises.
	showsSetting := slices.ContainsFunc(r.Rows, func(row algo.Row) bool {
		return (all || row.Headline) && r.adviceFor(row.Op).Deployed.Matters() && row.Deployed.Time != row.Best.Time
	})
	var lines [][]string
	var last model.Op
	for _, row := range r.Rows {
		if !all && (!row.Headline || r.adviceFor(row.Op).Rare) {
			continue
		}
		cells := []string{algorithmName(row.Default.Choice), row.Default.Time.String(), "no choice", "", "", gigabytes(row.BusRate(row.Best.Time, r.Inputs.Ranks))}
		switch {
		case row.Gain() > 0:
			cells[2], cells[3], cells[4] = winnerName(row), row.Best.Time.String(), percent(row.Gain())
		case hasRival(row):
			cells[2] = "the default"
		}
		if cells = append(cells, ""); showsSetting && r.adviceFor(row.Op).Deployed.Matters() {
			cells[len(cells)-1] = row.Deployed.Time.String()
		}
		op := row.Op.String()
		if len(lines) > 0 && row.Op == last {
			op = ""
		}
		lines, last = append(lines, append([]string{op, row.Bytes.String()}, cells...)), row.Op
	}
	for i := len(columns) - 1; i >= 0; i-- {
		if !slices.ContainsFunc(lines, func(cells []string) bool { return cells[i] != "" }) {
			columns = slices.Delete(columns, i, i+1)
			for j := range lines {
				lines[j] = slices.Delete(lines[j], i, i+1)
			}
		}
	}
	p.table("", columns, lines)
	names := slices.Concat(lines...)
	if i := slices.IndexFunc(names, func(cell string) bool { return strings.Contains(cell, "+") }); i >= 0 && r.Inputs.Product.HasReleases() {
		inner, outer, _ := strings.Cut(names[i], "+")
		p.prose("%s is %s between servers and %s between superpods.", names[i], inner, outer)
	}
}

func (r Plan) adviceFor(op model.Op) algo.Advice {
	return r.Ops[slices.IndexFunc(r.Ops, func(a algo.Advice) bool { return a.Op == op })]
}

func hasRival(row algo.Row) bool { return len(row.Candidates) > 1 }

func (r Plan) defaultName() string { return r.Terms.Name + "'s default" }

// algorithmName is what tables and plots call a choice: its levels, or its executor where it has none.
func algorithmName(choice algorithms.Choice) string {
	return cmp.Or(levels(choice), shortChoice(choice))
}

// winnerName adds the executor where the algorithm alone would read as the default.
func winnerName(row algo.Row) string {
	if name := algorithmName(row.Best.Choice); row.Gain() == 0 || name != algorithmName(row.Default.Choice) {
		return name
	}
	return shortChoice(row.Best.Choice)
}
