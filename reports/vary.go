package reports

import (
	"fmt"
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
	longestLabel = 18 // a case whose values are longer goes by its number
	mostSizeRows = 8
	refusedCell  = "refused"
)

func (r WhatIf) print(p *page) {
	r.printHeading(p)
	p.blank()
	labels := r.labels()
	for i, c := range r.Cases {
		p.item(fmt.Sprintf("Case %d: ", i+1), "%s", r.describe(c))
	}
	for _, op := range r.Inputs.Ops {
		p.blank()
		p.line(r.opTitle(op))
		for i, t := range r.caseTables(op, labels, casesThatFit(labels)) {
			if i > 0 {
				p.blank()
			}
			p.table("  ", t.columns, t.rows)
		}
	}
	p.blank()
	p.prose("%s", r.key())
	printNotes(p, r.remarks())
	caveats(p, r.Caveats)
	for i, c := range r.Cases {
		if c.Plan != nil {
			p.blank()
			p.item(fmt.Sprintf("Advice for case %d: ", i+1), "%s", c.Name)
			p.item("  ", "%s", adviceSummary(c))
			printCaseSetting(p, c)
		}
	}
}

func (r WhatIf) printHeading(p *page) {
	inputs := r.Inputs
	if r.layoutsDiffer() {
		inputs.Layout = "a layout for each case"
	}
	if slices.ContainsFunc(r.Cases, func(c *vary.Case) bool { return c.Rules.Named() && c.CANN != inputs.CANN }) {
		inputs.CANN = model.CANN{} // each case's name has its own
	}
	heading(p, inputs)
}

// printCaseSetting leaves the reasons to a plan of the case alone, but none of the warnings.
func printCaseSetting(p *page, c *vary.Case) {
	printWarnings(p, c.Plan.Warnings)
	printExports(p, c.Plan.Change)
}

func adviceSummary(c *vary.Case) string {
	if len(c.Plan.Change) == 0 {
		return "Leave " + c.Plan.Terms.Chooser("and") + " unset."
	}
	var gains []string
	for _, advice := range c.Plan.Ops {
		if advice.Deployed.Matters() {
			gains = append(gains, fmt.Sprintf("%v %s", advice.Op, percent(advice.Deployed.Gain)))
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

func (r WhatIf) records() [][]string {
	header := []string{"case"}
	for _, axis := range r.Axes {
		header = append(header, axis.Key)
	}
	records := [][]string{append(header,
		"ranks", "op", "bytes", "time_us", "low_us", "high_us", "bound_us", "ratio", "evidence", "executor", "level1", "level2",
		"advice", "refusal",
	)}
	for i, c := range r.Cases {
		lead, advice := append([]string{strconv.Itoa(i + 1)}, c.Values...), ""
		if c.Plan != nil {
			advice = assignments(c.Plan.Change)
		}
		for _, point := range c.Points {
			records = append(records, slices.Concat(lead, []string{strconv.Itoa(c.Ranks), point.Op.String(), exactBytes(point.Bytes)},
				outcomeCells(point.Outcome), []string{advice, point.Refusal}))
		}
	}
	return records
}

func outcomeCells(o *vary.Outcome) []string {
	if o == nil {
		return make([]string, 9)
	}
	cells := []string{exact(o.Time), exact(o.Low), exact(o.High), exact(o.Bound), "", string(o.Evidence), o.Executor, o.Level1, o.Level2}
	if o.Ratio > 0 {
		cells[4] = exact(o.Ratio)
	}
	return cells
}
