package reports

import (
	"fmt"
	"slices"
	"strconv"

	"hcclsim/model"
	"hcclsim/planner/vary"
)

type caseTable struct {
	columns []column
	rows    [][]string
}

// casesThatFit is how many pairs of columns a terminal has room for.
func casesThatFit(labels []string) int {
	width := len("1.23 ms")
	for _, label := range labels {
		width = max(width, len(label))
	}
	return (pageWidth - len("  1023.5 MiB")) / (width + len("0.012x") + 2*len(gutter))
}

// caseTables give an op of one size a row for each case, and one of several sizes a pair of columns.
func (r WhatIf) caseTables(op model.Op, labels []string, across int) []caseTable {
	points := r.pointsOf(op)
	if len(points) == 1 {
		return []caseTable{r.byCase(points[0], labels)}
	}
	var tables []caseTable
	for from := 0; from < len(r.Cases); from += across {
		to := min(from+across, len(r.Cases))
		tables = append(tables, r.bySize(op, thinned(points, mostSizeRows), from, labels[from:to]))
	}
	return tables
}

func (r WhatIf) byCase(index int, labels []string) caseTable {
	g := caseTable{columns: []column{text("case"), number("time"), number("range"), number("ratio"), text("evidence"), text("runs")}}
	for i, c := range r.Cases {
		row := []string{labels[i], refusedCell, "", "", "", ""}
		if o := c.Points[index].Outcome; o != nil {
			row = []string{labels[i], o.Time.String(), span(o.Low.String(), o.High.String()), ratio(o.Ratio), string(o.Evidence), shortChoice(o.Choice)}
		}
		g.rows = append(g.rows, row)
	}
	return g
}

// bySize sets side by side the labelled cases, which start at from.
func (r WhatIf) bySize(op model.Op, points []int, from int, labels []string) caseTable {
	g := caseTable{columns: []column{number("size")}}
	for _, index := range points {
		g.rows = append(g.rows, []string{r.Cases[0].Points[index].Bytes.String()})
	}
	means := []string{"mean"}
	for i, label := range labels {
		c := r.Cases[from+i]
		g.columns = append(g.columns, number(label), number(""))
		for row, index := range points {
			cells := []string{refusedCell, ""}
			if o := c.Points[index].Outcome; o != nil {
				cells = []string{o.Time.String(), ratio(o.Ratio)}
			}
			g.rows[row] = append(g.rows[row], cells...)
		}
		means = append(means, "", ratio(c.Means[slices.IndexFunc(c.Means, func(m vary.Mean) bool { return m.Op == op })].Ratio))
	}
	g.rows = append(g.rows, means)
	return g
}

// thinned keeps at most about so many items, evenly spaced, and always the first and the last.
func thinned(items []int, most int) []int {
	if len(items) <= most {
		return items
	}
	step := (len(items) + most - 3) / (most - 1)
	var kept []int
	for i := 0; i < len(items)-1; i += step {
		kept = append(kept, items[i])
	}
	return append(kept, items[len(items)-1])
}

func ratio(value float64) string {
	switch {
	case value == 0:
		return ""
	case value < 0.1:
		return strconv.FormatFloat(value, 'g', 2, 64) + "x"
	case value < 10:
		return fmt.Sprintf("%.2fx", value)
	default:
		return fmt.Sprintf("%.0fx", value)
	}
}
