package reports

import (
	"fmt"
	"slices"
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
	mostSizeRows = 8
	pageWidth    = 140 // in letters of a table
)

func (r WhatIf) build(b builder) {
	names := namesOf(r.Axes, r.Variants())
	b.title("%s", names.title(r.subject()))
	r.addHeading(b.only(anyText))
	short := names.forTerminal(b.only(anyText))
	for _, op := range r.Inputs.Ops {
		b.titledSection(r.opTitle(op))
		r.addCharts(b, op, names.labels)
		r.addTables(b.only(anyText).indented(2), op, short, textWidth)
		r.addTables(b.only(webPage), op, names.labels, pageWidth)
	}
	b.section("What was compared")
	r.addCalls(b.only(webPage))
	names.addClusters(b.only(webPage))
	b.section("How to read this")
	b.prose("%s", r.key(names))
	b.notes(append(names.remarks(func(i int) []string { return append(refusals(r.Cases[i]), r.Cases[i].Notes...) }), r.Notes...))
	addEvidence(b, weakestOf(r.Cases, evidenceOfCase), r.Caveats)
	b.leadSection("Conclusion")
	r.addConclusions(b, names)
	if r.Advised {
		b.leadSection("Advice")
	}
	for i, c := range r.Cases {
		if c.Plan != nil { // the reasons are left to a plan of the case alone
			b.gap()
			b.prose("Advice for %s:", names.labels[i])
			b.indented(2).prose("%s", adviceSummary(c))
			b.warnings(c.Plan.Warnings)
			b.exports(c.Plan.Change)
		}
	}
}

func (r WhatIf) subject() string {
	if len(r.Inputs.Ops) > 2 {
		return "collectives"
	}
	return lists.And(r.Inputs.Ops)
}

func (r WhatIf) addHeading(b builder) {
	inputs := r.Inputs
	if slices.ContainsFunc(r.Cases, func(c *vary.Case) bool { return c.Topology != inputs.Topology }) {
		inputs.Topology = "Several topologies"
	}
	if slices.ContainsFunc(r.Cases, func(c *vary.Case) bool { return c.Cluster != nil && Layout(c.Cluster.Describe()) != r.Inputs.Layout }) {
		inputs.Layout = "a layout for each case"
	}
	if slices.ContainsFunc(r.Cases, func(c *vary.Case) bool { return c.Rules.Named() && c.CANN != inputs.CANN }) {
		inputs.CANN = model.CANN{} // each case's name has its own
	}
	addQuestion(b, inputs)
}

func (r WhatIf) addCalls(b builder) {
	ranks := "all ranks"
	if r.Inputs.Group != "" {
		ranks = "one group of " + counted(r.Inputs.Ranks, "rank")
	}
	sizes := span(slices.Min(r.Inputs.Sizes).String(), slices.Max(r.Inputs.Sizes).String())
	b.item("The calls: ", "%s of %s, on %s; %s.", lists.And(r.Inputs.Ops), sizes, ranks, strings.Join(callOptions(r.Inputs), "; "))
	b.item("With ", "%s", assignments(r.Inputs.Env))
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

func (r WhatIf) opTitle(op model.Op) string {
	if points := r.PointsOf(op); len(points) == 1 {
		return fmt.Sprintf("%v of %v", op, r.Cases[0].Points[points[0]].Bytes)
	}
	return op.String()
}

// key says how to read the tables.
func (r WhatIf) key(names caseNames) string {
	words := names.ratioKey(r.Baseline)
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

// casesThatFit is how many pairs of columns there is room for.
func casesThatFit(labels []string, room int) int {
	width := len("1.23 ms")
	for _, label := range labels {
		width = max(width, len(label))
	}
	return max(1, (room-len("  1023.5 MiB"))/(width+len("0.012x")+2*len(gutter)))
}

// addTables gives an op of one size a row for each case, and an op of several sizes a pair of columns.
func (r WhatIf) addTables(b builder, op model.Op, labels []string, room int) {
	points, across := r.PointsOf(op), casesThatFit(labels, room)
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
	shared := slices.ContainsFunc(r.Conclusions, func(c vary.Conclusion) bool { return c.Point == index && c.Together != nil })
	if shared {
		rows.titles[4] = "all groups"
	}
	for i, c := range r.Cases {
		if o := c.Points[index].Outcome; o != nil {
			fifth := textCell(o.Evidence)
			if together := c.Together(index).Time; shared && together > 0 {
				fifth = timeCell(together)
			} else if shared {
				fifth = amountCell("not timed")
			}
			rows.add(textCell(labels[i]), timeCell(o.Time), rangeCell(o.Low, o.High), ratioCell(o.Ratio), fifth, textCell(shortChoice(o.Choice)))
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
