package reports

import (
	"maps"
	"regexp"
	"strings"

	"hcclsim/planner/algo"
)

// printRanges gives one line to each run of sizes with the same default and the same winner.
func (r Plan) printRanges(p *page) {
	rows := r.Rows
	var lines [][]string
	for i, start := 0, 0; i < len(rows); i++ {
		if i+1 < len(rows) && sameRange(rows[i], rows[i+1]) {
			continue
		}
		cells := rangeCells(rows[start : i+1])
		if start > 0 && rows[start-1].Op == rows[start].Op {
			cells[0] = ""
		}
		lines, start = append(lines, cells), i+1
	}
	const defaultColumn = 2
	columns := []column{text("op"), text("sizes"), text(r.defaultName()), text("its time"), text("best setting"), number("gain")}
	room := pageWidth
	for i, c := range columns {
		if i != defaultColumn {
			room -= widthOf(c, lines, i) + len(gutter)
		}
	}
	for _, cells := range lines {
		if p.document == nil {
			cells[defaultColumn] = clip(cells[defaultColumn], room)
		}
	}
	p.table("", columns, lines)
}

func sameRange(a, b algo.Row) bool {
	return a.Op == b.Op && a.Default.Choice == b.Default.Choice && maps.Equal(a.Best.Env, b.Best.Env) && hasRival(a) == hasRival(b)
}

func hasRival(row algo.Row) bool { return len(row.Candidates) > 1 }

func rangeCells(rows []algo.Row) []string {
	first, last := rows[0], rows[len(rows)-1]
	best, gain := "(ignored)", ""
	if hasRival(first) {
		best = "default"
	}
	if len(first.Best.Change) > 0 {
		least, most := first.Gain(), first.Gain()
		for _, row := range rows {
			least, most = min(least, row.Gain()), max(most, row.Gain())
		}
		best = bestSetting(first)
		gain = strings.Replace(span(percent(least), percent(most)), "%..", "..", 1)
	}
	return []string{
		first.Op.String(), span(first.Bytes.String(), last.Bytes.String()), shortChoice(first.Default.Choice),
		span(first.Default.Time.String(), last.Default.Time.String()), best, gain,
	}
}

func (r Plan) defaultName() string { return r.Terms.Name + "'s default" }

// bestSetting names the levels that the best setting asks for, or the algorithm where a library has no levels.
func bestSetting(row algo.Row) string {
	if value := row.Best.Change.Sorted()[0].Value; strings.Contains(value, "level0:") {
		return shortSetting(value)
	}
	return shortChoice(row.Best.Choice)
}

// clauseFrame matches what every clause of HCCL_ALGO for an op starts with.
var clauseFrame = regexp.MustCompile(`^(\w+=)?(level0:NA;)?`)

// shortSetting is the part of a value that names algorithms, such as "level2:NB" or "L1:ring L2:NB".
func shortSetting(value string) string {
	named := clauseFrame.ReplaceAllString(value, "")
	if strings.Contains(named, ";") {
		return strings.NewReplacer("level", "L", ";", " ").Replace(named)
	}
	return named
}

func widthOf(c column, lines [][]string, index int) int {
	width := len(c.title)
	for _, cells := range lines {
		width = max(width, len(cells[index]))
	}
	return width
}

// clip shortens a cell's first word, so that the cell fits.
func clip(cell string, width int) string {
	const mark = "~"
	word, _, _ := strings.Cut(cell, " ")
	keep := len(word) - (len(cell) - width) - len(mark)
	if len(cell) <= width || keep < 1 {
		return cell
	}
	return word[:keep] + mark + cell[len(word):]
}
