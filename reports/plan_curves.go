package reports

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"hcclsim/algorithms"
	"hcclsim/model"
	"hcclsim/planner/algo"
	"hcclsim/reports/chart"
)

// opCurves is one op of a plan, arranged for plotting.
type opCurves struct {
	op           model.Op
	ranks        int
	standardName string
	rows         []algo.Row // by rising size
	// rivals are the candidates other than the default, by name.
	rivals []rival
}

// rival is a candidate followed across sizes: by its levels, since HCCL changes executor on its own,
// and by its executor too where the levels alone do not tell two candidates apart.
type rival struct{ name, levels string }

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
			for j := 1; j < len(row.Candidates); j++ {
				o.rivals = append(o.rivals, rivalOf(row, j))
			}
		}
		slices.SortFunc(o.rivals, func(a, b rival) int { return cmp.Or(cmp.Compare(a.levels, b.levels), cmp.Compare(a.name, b.name)) })
		o.rivals = slices.Compact(o.rivals)
	}
	return all
}

func rivalOf(row algo.Row, index int) rival {
	choice := row.Candidates[index].Choice
	for _, name := range []func(algorithms.Choice) string{levels, shortChoice} {
		if name(choice) != "" && !slices.ContainsFunc(row.Candidates[:index], func(o algo.Option) bool { return name(o.Choice) == name(choice) }) {
			return rival{name(choice), cmp.Or(levels(choice), name(choice))}
		}
	}
	return rival{fullChoice(choice), levels(choice)}
}

func (o opCurves) hasTwoLevels() bool {
	return slices.ContainsFunc(o.rivals, func(r rival) bool { return strings.Contains(r.levels, "+") })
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
		if executor := o.rows[i].Default.Executor; executor != o.rows[i-1].Default.Executor {
			plot.Marks = append(plot.Marks, chart.Mark{X: float64(o.rows[i].Bytes), Label: shortChoice(algorithms.Choice{Executor: executor})})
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
		all[i] = chart.Series{Name: r.name, ColourAs: r.levels}
		for _, row := range o.rows {
			point := chart.XY{X: float64(row.Bytes), Y: math.NaN()}
			for j, candidate := range row.Candidates {
				if rivalOf(row, j) == r {
					point.Y = of(row, candidate.Time)
				}
			}
			all[i].Points = append(all[i].Points, point)
		}
	}
	return all
}
