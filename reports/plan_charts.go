package reports

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"hcclsim/model"
	"hcclsim/planner/algo"
	"hcclsim/reports/chart"
)

// addCandidates takes the place of the curves, which need more than one size.
func (r Plan) addCandidates(b builder) {
	b.section("Each candidate")
	b.prose("A whisker is a time's range, meant to hold four in five measurements. No algorithm can pass the physical limit.")
	for _, row := range r.Rows {
		bars := chart.Bars{Title: fmt.Sprintf("%v of %v: predicted time", row.Op, row.Bytes), Unit: chart.Time}
		for i, bar := range rivalsOf(row) {
			c := row.Candidates[i]
			if i == 0 {
				bar = rival{name: r.defaultName(), colourAs: "default"}
			}
			bars.Rows = append(bars.Rows, chart.Bar{Label: bar.name, Value: float64(c.Time),
				Low: float64(c.Low), High: float64(c.High), ColourAs: bar.colourAs})
		}
		bars.Rows = append(bars.Rows, chart.Bar{Label: "physical limit", Value: float64(row.Bound), ColourAs: "default"})
		b.chart(row.Op.String()+"-latency", bars)
	}
}

func addGains(b builder, ops []opCurves) {
	ops = slices.DeleteFunc(slices.Clone(ops), func(o opCurves) bool { return len(o.rivals) == 0 })
	if len(ops) == 0 {
		return
	}
	b.section("Each candidate against the default")
	b.prose("Above zero, a candidate is faster than the default. A line stops where no setting reaches it, "+
		"and leaves the plot where it is over %s slower. Candidates with equal times cover each other.", model.Percent(heaviestLossShown))
	if slices.ContainsFunc(ops, opCurves.hasTwoLevels) {
		b.prose("A name such as ring+NHR means ring between servers, which gives the colour, and NHR between superpods, which gives the dashes.")
	}
	for _, o := range ops {
		b.chart(o.op.String()+"-gain", o.gain())
	}
}

func addCurves(b builder, ops []opCurves) {
	b.section("Latency and bus bandwidth")
	b.prose("The band is the default's range, meant to hold four in five measurements. No algorithm can pass the physical limit. " +
		"A vertical line marks the first of these sizes at which the default is another executor, and names it.")
	for _, o := range ops {
		b.chart(o.op.String()+"-latency", o.latency())
		b.chart(o.op.String()+"-bandwidth", o.bandwidth())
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
	cell := chart.Cell{Levels: winnerLevels(row), Outcome: chart.NoChoice}
	if len(row.Best.Change) > 0 {
		cell.Outcome, cell.Note = chart.SettingWins, model.Percent(row.Gain())
	} else if hasRival(row) {
		cell.Outcome = chart.DefaultWins
	}
	return cell
}

// opCurves is one op of a plan, arranged for plotting.
type opCurves struct {
	op           model.Op
	ranks        int
	standardName string
	rows         []algo.Row // by rising size
	// rivals are the candidates other than the default, by name.
	rivals []rival
	// candidates has the name of each candidate of each row.
	candidates [][]rival
}

// rival is a candidate followed across sizes: by its levels, since HCCL changes executor on its own,
// and by its executor too where the levels alone do not tell two candidates apart.
type rival struct{ name, colourAs, dashAs string }

func (r Plan) curves() []opCurves {
	var all []opCurves
	for _, row := range r.Rows {
		i := slices.IndexFunc(all, func(o opCurves) bool { return o.op == row.Op })
		if i < 0 {
			i, all = len(all), append(all, opCurves{op: row.Op, ranks: r.Inputs.Ranks, standardName: r.defaultName()})
		}
		all[i].rows = append(all[i].rows, row)
	}
	for i := range all {
		o := &all[i]
		slices.SortStableFunc(o.rows, func(a, b algo.Row) int { return cmp.Compare(a.Bytes, b.Bytes) })
		for _, row := range o.rows {
			named := rivalsOf(row)
			o.candidates, o.rivals = append(o.candidates, named), append(o.rivals, named[min(1, len(named)):]...)
		}
		slices.SortFunc(o.rivals, func(a, b rival) int {
			return cmp.Or(cmp.Compare(a.colourAs, b.colourAs), cmp.Compare(a.dashAs, b.dashAs), cmp.Compare(a.name, b.name))
		})
		o.rivals = slices.Compact(o.rivals)
	}
	return all
}

// rivalsOf gives each of a row's candidates the shortest name that no earlier one has.
func rivalsOf(row algo.Row) []rival {
	rivals, taken := make([]rival, len(row.Candidates)), map[string]bool{"": true}
	for i, candidate := range row.Candidates {
		name, short := levels(candidate.Choice), shortChoice(candidate.Choice)
		r := rival{name: name}
		if taken[name] {
			r.name = short
			if taken[short] {
				r.name = fullChoice(candidate.Choice)
			}
		}
		taken[name], taken[short] = true, true
		names := append(candidate.Algorithms(), "", "")
		r.colourAs, r.dashAs = cmp.Or(names[0], r.name), names[1]
		rivals[i] = r
	}
	return rivals
}

func (o opCurves) hasTwoLevels() bool {
	return slices.ContainsFunc(o.rivals, func(r rival) bool { return r.dashAs != "" })
}

// measure is what a plot shows of a time.
type measure func(algo.Row, model.Time) float64

func (o opCurves) latency() chart.Lines {
	return o.plot("latency", chart.Axis{Label: "predicted time", Unit: chart.Time, Log: true},
		func(_ algo.Row, t model.Time) float64 { return float64(t) })
}

func (o opCurves) bandwidth() chart.Lines {
	return o.plot("bus bandwidth", chart.Axis{Label: "predicted bus bandwidth", Unit: chart.Rate},
		func(row algo.Row, t model.Time) float64 { return float64(row.BusRate(t, o.ranks)) })
}

// heaviestLossShown keeps a hopeless candidate from flattening the others.
const heaviestLossShown = 0.5

// gain shows the few percent between candidates that the other plots hide.
func (o opCurves) gain() chart.Lines {
	series := append([]chart.Series{o.standard(algo.Row.Saving)}, o.rivalSeries(algo.Row.Saving)...)
	return o.lines("time saved", chart.Axis{Label: "predicted gain over the default", Unit: chart.Share, Floor: -heaviestLossShown}, series)
}

func (o opCurves) plot(what string, y chart.Axis, of measure) chart.Lines {
	standard, limit := o.standard(of), chart.Series{Name: "physical limit", Style: chart.Limit}
	for _, row := range o.rows {
		a, b := of(row, row.Default.Low), of(row, row.Default.High)
		standard.Low, standard.High = append(standard.Low, min(a, b)), append(standard.High, max(a, b))
		limit.Points = append(limit.Points, chart.XY{X: float64(row.Bytes), Y: of(row, row.Bound)})
	}
	return o.lines(what, y, append([]chart.Series{standard, limit}, o.rivalSeries(of)...))
}

func (o opCurves) lines(what string, y chart.Axis, series []chart.Series) chart.Lines {
	plot := chart.Lines{
		Title: o.op.String() + ": " + what, X: bytesAxis(), Y: y, Series: series,
	}
	for i := 1; i < len(o.rows); i++ {
		if standard := o.rows[i].Default; standard.Executor != o.rows[i-1].Default.Executor {
			plot.Marks = append(plot.Marks, chart.Mark{X: float64(o.rows[i].Bytes), Label: standard.ShortName()})
		}
	}
	return plot
}

func (o opCurves) standard(of measure) chart.Series {
	series := chart.Series{Name: o.standardName, Style: chart.Emphasised, ColourAs: "default"}
	for _, row := range o.rows {
		series.Points = append(series.Points, chart.XY{X: float64(row.Bytes), Y: of(row, row.Default.Time)})
	}
	return series
}

func (o opCurves) rivalSeries(of measure) []chart.Series {
	all := make([]chart.Series, len(o.rivals))
	for i, r := range o.rivals {
		all[i] = chart.Series{Name: r.name, ColourAs: r.colourAs, DashAs: r.dashAs}
		for k, row := range o.rows {
			point := chart.XY{X: float64(row.Bytes), Y: math.NaN()}
			if j := slices.Index(o.candidates[k], r); j >= 0 {
				point.Y = of(row, row.Candidates[j].Time)
			}
			all[i].Points = append(all[i].Points, point)
		}
	}
	return all
}
