package reports

import (
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"hcclsim/internal/lists"
	"hcclsim/model"
	"hcclsim/planner/predict"
	"hcclsim/planner/vary"
)

// WhatIf is the report of `plan --vary` and `simulate --vary`. Its inputs hold what the cases share.
type WhatIf struct {
	Inputs predict.Inputs `json:"inputs"`
	*vary.Study
}

const (
	longestLabel    = 18 // a case whose values are longer goes by its number
	mostSizeRows    = 8
	casesAcrossPage = 8
)

func (r WhatIf) build(b builder) {
	b.title("What if: %s on %s", r.keys(), filepath.Base(r.Inputs.Topology))
	r.addHeading(b)
	b.gap()
	for i, c := range r.Cases {
		b.item(fmt.Sprintf("Case %d: ", i+1), "%s", r.describe(c))
	}
	labels := r.labels()
	for _, op := range r.Inputs.Ops {
		b.titledSection(r.opTitle(op))
		r.addCharts(b, op, labels)
		r.addTables(b.only(anyText).indented(2), op, labels, casesThatFit(labels))
		r.addTables(b.only(webPage), op, labels, casesAcrossPage)
	}
	b.section("How to read this")
	b.prose("%s", r.key())
	b.notes(r.remarks())
	addEvidence(b, weakestOf(r.Cases, evidenceOfCase), r.Caveats)
	if r.Advised {
		b.leadSection("Advice")
	}
	for i, c := range r.Cases {
		if c.Plan != nil { // the reasons are left to a plan of the case alone
			b.gap()
			b.item(fmt.Sprintf("Advice for case %d: ", i+1), "%s", c.Name)
			b.indented(2).prose("%s", adviceSummary(c))
			b.warnings(c.Plan.Warnings)
			b.exports(c.Plan.Change)
		}
	}
}

func (r WhatIf) addHeading(b builder) {
	inputs := r.Inputs
	if r.layoutsDiffer() {
		inputs.Layout = "a layout for each case"
	}
	if slices.ContainsFunc(r.Cases, func(c *vary.Case) bool { return c.Rules.Named() && c.CANN != inputs.CANN }) {
		inputs.CANN = model.CANN{} // each case's name has its own
	}
	addQuestion(b, inputs)
}

func adviceSummary(c *vary.Case) string {
	if len(c.Plan.Change) == 0 {
		return "Leave " + c.Plan.Terms.Chooser("and") + " unset."
	}
	var gains []string
	for _, advice := range c.Plan.Ops {
		if advice.Deployed.Matters() {
			gains = append(gains, fmt.Sprintf("%v %s", advice.Op, model.Percent(advice.Deployed.Gain)))
		}
	}
	return "Mean gain over the default: " + lists.And(gains) + "."
}

func (r WhatIf) layoutsDiffer() bool {
	return slices.ContainsFunc(r.Cases, func(c *vary.Case) bool { return c.Cluster != nil && Layout(c.Cluster.Describe()) != r.Inputs.Layout })
}

func (r WhatIf) describe(c *vary.Case) string {
	if c.Cluster == nil || !r.layoutsDiffer() {
		return c.Name
	}
	return fmt.Sprintf("%s (%s)", c.Name, Layout(c.Cluster.Describe()))
}

// labels name the cases in headings and legends: all by their values, or all by their numbers.
func (r WhatIf) labels() []string {
	values, numbers := make([]string, len(r.Cases)), make([]string, len(r.Cases))
	for i, c := range r.Cases {
		values[i], numbers[i] = strings.Join(c.Values, ", "), fmt.Sprintf("case %d", i+1)
	}
	if slices.ContainsFunc(values, func(label string) bool { return len(label) > longestLabel }) {
		return numbers
	}
	return values
}

func (r WhatIf) keys() string {
	keys := make([]string, len(r.Axes))
	for i, axis := range r.Axes {
		keys[i] = axis.Key
	}
	return strings.Join(keys, ", ")
}

// pointsOf gives the indices of an op's points, which are the same in every case.
func (r WhatIf) pointsOf(op model.Op) []int {
	var indices []int
	for i, point := range r.Cases[0].Points {
		if point.Op == op {
			indices = append(indices, i)
		}
	}
	return indices
}

func (r WhatIf) opTitle(op model.Op) string {
	if points := r.pointsOf(op); len(points) == 1 {
		return fmt.Sprintf("%v of %v, by %s", op, r.Cases[0].Points[points[0]].Bytes, r.keys())
	}
	return fmt.Sprintf("%v, by %s", op, r.keys())
}

// key says how to read the tables.
func (r WhatIf) key() string {
	words := fmt.Sprintf("A ratio is a time over that of case %d, so below 1 is faster.", r.Baseline+1)
	if r.Advised {
		words = "Times are under each case's own advice. " + words
	}
	if sizes := len(r.Inputs.Sizes); sizes > mostSizeRows {
		words += fmt.Sprintf(" Means are geometric, over all %d sizes; JSON and CSV list them all.", sizes)
	} else if sizes > 1 {
		words += " Means are geometric."
	}
	return words
}

// remarks gives each refusal and note once, with the cases that it is about.
func (r WhatIf) remarks() []string {
	var sentences []string
	cases := map[string][]string{}
	for i, c := range r.Cases {
		for _, sentence := range append(refusals(c), c.Notes...) {
			if cases[sentence] == nil {
				sentences = append(sentences, sentence)
			}
			cases[sentence] = append(cases[sentence], strconv.Itoa(i+1))
		}
	}
	for i, sentence := range sentences {
		switch numbers := cases[sentence]; len(numbers) {
		case len(r.Cases):
		case 1:
			sentences[i] = "case " + numbers[0] + ": " + sentence
		default:
			sentences[i] = "cases " + lists.And(numbers) + ": " + sentence
		}
	}
	return append(sentences, r.Notes...)
}

// refusals gives the case's reason, or else the first of each op. A plan's own notes name the ops that it left out.
func refusals(c *vary.Case) []string {
	if c.Refusal != "" {
		return []string{"refused: " + c.Refusal}
	}
	var sentences []string
	var ops []model.Op
	for _, point := range c.Points {
		noted := c.Plan != nil && slices.Contains(c.Plan.LeftOut, point.Op)
		if point.Refusal != "" && !noted && !slices.Contains(ops, point.Op) {
			ops = append(ops, point.Op)
			sentences = append(sentences, fmt.Sprintf("%v of %v is refused: %s", point.Op, point.Bytes, point.Refusal))
		}
	}
	return sentences
}

func (r WhatIf) data() *table {
	titles := []string{"case"}
	for _, axis := range r.Axes {
		titles = append(titles, axis.Key)
	}
	rows := newTable(append(titles,
		"ranks", "op", "bytes", "time_us", "low_us", "high_us", "bound_us", "ratio", "evidence", "executor", "level1", "level2",
		"advice", "refusal",
	)...)
	for i, c := range r.Cases {
		lead, advice := []cell{countCell(i + 1)}, cell{}
		for _, value := range c.Values {
			lead = append(lead, textCell(value))
		}
		if c.Plan != nil {
			advice = textCell(assignments(c.Plan.Change))
		}
		for _, point := range c.Points {
			call := []cell{countCell(c.Ranks), nameCell(point.Op), bytesCell(point.Bytes)}
			rows.add(slices.Concat(lead, call, outcomeCells(point.Outcome), []cell{advice, textCell(point.Refusal)})...)
		}
	}
	return rows
}

func outcomeCells(o *vary.Outcome) []cell {
	if o == nil {
		return make([]cell, 9)
	}
	return []cell{
		timeCell(o.Time), timeCell(o.Low), timeCell(o.High), timeCell(o.Bound), ratioCell(o.Ratio),
		textCell(o.Evidence), textCell(o.Executor), textCell(o.Level1), textCell(o.Level2),
	}
}

// casesThatFit is how many pairs of columns a terminal has room for.
func casesThatFit(labels []string) int {
	width := len("1.23 ms")
	for _, label := range labels {
		width = max(width, len(label))
	}
	return (textWidth - len("  1023.5 MiB")) / (width + len("0.012x") + 2*len(gutter))
}

// addTables gives an op of one size a row for each case, and an op of several sizes a pair of columns.
func (r WhatIf) addTables(b builder, op model.Op, labels []string, across int) {
	points := r.pointsOf(op)
	if len(points) == 1 {
		b.table(r.byCase(points[0], labels))
		return
	}
	for from := 0; from < len(r.Cases); from += across {
		b.table(r.bySize(op, thinned(points, mostSizeRows), from, labels[from:min(from+across, len(r.Cases))]))
		b.gap()
	}
}

func (r WhatIf) byCase(index int, labels []string) *table {
	rows := newTable("case", "time", "range", "ratio", "evidence", "runs")
	for i, c := range r.Cases {
		if o := c.Points[index].Outcome; o != nil {
			rows.add(textCell(labels[i]), timeCell(o.Time), rangeCell(o.Low, o.High), ratioCell(o.Ratio),
				textCell(o.Evidence), textCell(shortChoice(o.Choice)))
		} else {
			rows.add(textCell(labels[i]), amountCell("refused"), cell{}, cell{}, cell{}, cell{})
		}
	}
	return rows
}

// bySize sets side by side the labelled cases, which start at from.
func (r WhatIf) bySize(op model.Op, points []int, from int, labels []string) *table {
	cases, rows, means := r.Cases[from:from+len(labels)], newTable("size"), []cell{textCell("mean")}
	for i, c := range cases {
		rows.titles = append(rows.titles, labels[i], "")
		means = append(means, cell{}, ratioCell(c.Means[slices.IndexFunc(c.Means, func(m vary.Mean) bool { return m.Op == op })].Ratio))
	}
	for _, index := range points {
		row := []cell{bytesCell(r.Cases[0].Points[index].Bytes)}
		for _, c := range cases {
			if o := c.Points[index].Outcome; o != nil {
				row = append(row, timeCell(o.Time), ratioCell(o.Ratio))
			} else {
				row = append(row, amountCell("refused"), cell{})
			}
		}
		rows.add(row...)
	}
	rows.add(means...)
	return rows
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

// ratioCell is empty for 0, which stands for a baseline that was refused.
func ratioCell(ratio float64) cell {
	switch {
	case ratio == 0:
		return cell{}
	case ratio < 0.1:
		return numberCell(fmt.Sprintf("%.2gx", ratio), ratio)
	case ratio < 10:
		return numberCell(fmt.Sprintf("%.2fx", ratio), ratio)
	}
	return numberCell(fmt.Sprintf("%.0fx", ratio), ratio)
}

func evidenceOfCase(c *vary.Case) (weakest predict.Evidence) {
	for _, point := range c.Points {
		if point.Outcome != nil {
			weakest = weakest.Weaker(point.Evidence)
		}
	}
	return weakest
}
