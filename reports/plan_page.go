package reports

import (
	"fmt"
	"slices"

	"hcclsim/model"
	"hcclsim/planner/algo"
	"hcclsim/reports/chart"
)

// compose starts with the setting to deploy, since a page is read from the top.
func (r Plan) compose(d *document) {
	p, ops, sizes := d.page(), r.curves(), r.sizes()
	d.title("%s plan for %s", r.Terms.Name, r.Inputs.Topology)
	heading(p, r.Inputs)

	d.heading("Recommendation")
	r.printLevers(p)
	r.printTable(p, false)
	r.printLeftOut(p, false)
	r.printSweptCliffs(p)
	d.item("Evidence:", "every time here is predicted by a simulation, over %s (%s).",
		counted(len(sizes), "size"), span(sizes[0].String(), sizes[len(sizes)-1].String()))
	if r.Inputs.Costs != "" {
		d.prose("The costs are those of %s.", r.Inputs.Costs)
	}
	caveats(p, r.Caveats)
	r.printGiven(p)

	if r.Rules != nil {
		d.heading("A choice per size")
		r.printRules(p)
	}

	d.heading("What wins where")
	d.prose("Each cell names the fastest algorithm, and under it is the time saved against the default. " +
		"A split cell has the algorithm between servers on top, and the one between superpods below.")
	d.chart("winners", winners(r.Inputs.Layout, ops, sizes))
	r.printWinners(p)
	r.printDeployed(p)
	printNotes(p, r.Notes)

	if len(sizes) == 1 {
		r.composeCandidates(d)
	} else {
		composeGains(d, ops)
		composeCurves(d, ops)
	}
	if len(r.Alternatives) > 0 {
		d.heading("Other settings")
		r.printAlternatives(p)
	}
	if r.Cluster != nil {
		composeCluster(d, *r.Cluster)
	}
}

// composeCandidates takes the place of the curves, which need more than one size.
func (r Plan) composeCandidates(d *document) {
	d.heading("Each candidate")
	d.prose("A whisker is a time's range, meant to hold four in five measurements. No algorithm can pass the physical limit.")
	for _, row := range r.Rows {
		bars := chart.Bars{Title: fmt.Sprintf("%v of %v: predicted time", row.Op, row.Bytes), Unit: chart.Time}
		for i, c := range row.Candidates {
			bar := rivalOf(row, i)
			if i == 0 {
				bar = rival{r.defaultName(), "default"}
			}
			bars.Rows = append(bars.Rows, chart.Bar{Label: bar.name, Value: float64(c.Time), Low: float64(c.Low), High: float64(c.High), ColourAs: bar.levels})
		}
		bars.Rows = append(bars.Rows, chart.Bar{Label: "physical limit", Value: float64(row.Bound), ColourAs: "default"})
		d.chart(row.Op.String()+"-latency", bars)
	}
}

func composeGains(d *document, ops []opCurves) {
	ops = slices.DeleteFunc(slices.Clone(ops), func(o opCurves) bool { return len(o.rivals) == 0 })
	if len(ops) == 0 {
		return
	}
	d.heading("Each candidate against the default")
	d.prose("Above zero, a candidate is faster than the default. A line stops where no setting reaches it, "+
		"and leaves the plot where it is over %s slower. Candidates with equal times cover each other.", percent(heaviestLossShown))
	if slices.ContainsFunc(ops, opCurves.hasTwoLevels) {
		d.prose("A name such as ring+NHR means ring between servers, which gives the colour, and NHR between superpods, which gives the dashes.")
	}
	for _, o := range ops {
		d.chart(o.op.String()+"-gain", o.gain())
	}
}

func composeCurves(d *document, ops []opCurves) {
	d.heading("Latency and bus bandwidth")
	d.prose("The band is the default's range, meant to hold four in five measurements. No algorithm can pass the physical limit. " +
		"A vertical line marks the first of these sizes at which the default is another executor, and names it.")
	for _, o := range ops {
		d.chart(o.op.String()+"-latency", o.latency())
		d.chart(o.op.String()+"-bandwidth", o.bandwidth())
	}
}

// sizes lists the sizes of all ops, in rising order.
func (r Plan) sizes() []model.Bytes {
	var sizes []model.Bytes
	for _, row := range r.Rows {
		sizes = append(sizes, row.Bytes)
	}
	slices.Sort(sizes)
	return slices.Compact(sizes)
}

func winners(layout string, ops []opCurves, sizes []model.Bytes) chart.Map {
	m := chart.Map{Title: "Predicted winners: " + layout, Sizes: sizes}
	for _, o := range ops {
		cells := make([]chart.Cell, len(sizes))
		for _, row := range o.rows {
			cells[slices.Index(sizes, row.Bytes)] = winner(row)
		}
		m.Rows = append(m.Rows, chart.MapRow{Label: o.op.String(), Cells: cells})
	}
	return m
}

func winner(row algo.Row) chart.Cell {
	cell := chart.Cell{Algorithm: winnerName(row), Outcome: chart.NoChoice}
	if len(row.Best.Change) > 0 {
		cell.Outcome, cell.Note = chart.SettingWins, percent(row.Gain())
	} else if hasRival(row) {
		cell.Outcome = chart.DefaultWins
	}
	return cell
}
