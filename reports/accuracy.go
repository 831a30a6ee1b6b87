package reports

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"hcclsim/calibrate"
	"hcclsim/internal/lists"
	"hcclsim/model"
	"hcclsim/planner/predict"
	"hcclsim/reports/chart"
)

const (
	curvesPerPlot  = 4
	mostPlotsPerOp = 6
	mostBars       = 16
)

// addAccuracy sums up the errors of a validation, which `validate` and `calibrate fit` both report.
func addAccuracy(b builder, v *calibrate.Validation) {
	b.titledSection("Errors by op and size")
	residuals := residualChart("Error of every prediction")
	for _, points := range lists.GroupBy(v.Points, func(c calibrate.Comparison) model.Op { return c.Op }) {
		residuals.Series = append(residuals.Series, residualDots(points[0].Op.String(), points))
	}
	b.chart("residuals", withZeroLine(residuals, v.Points))
	medians := chart.Bars{Title: "Median absolute error", Unit: chart.Share}
	for _, s := range slices.Concat(v.ByOp, v.BySize) {
		medians.Rows = append(medians.Rows, chart.Bar{Label: s.Name, Value: s.MedianError})
	}
	b.chart("median-errors", medians)
	addSubsets(b, v)
	b.gap()
	b.prose("%s", errorsKey)
}

const errorsKey = "An error is predicted/measured - 1. Median and p90 are of its absolute value; bias is its median, " +
	"and positive where predictions are too slow. Width is the median of (high - low)/predicted."

func addSubsets(b builder, v *calibrate.Validation) {
	rows := newTable("points", "count", "median", "p90", "bias", "in range", "width")
	for _, s := range slices.Concat(v.ByOp, v.BySize, []calibrate.Subset{{Name: "all", Accuracy: v.Accuracy}}) {
		rows.add(
			textCell(s.Name), countCell(s.Count), shareCell(s.MedianError), shareCell(s.P90Error), amountCell(signedError(s.Bias)),
			shareCell(s.InRange), shareCell(s.MedianWidth),
		)
	}
	b.indented(2).table(rows)
}

func signedError(share float64) string {
	words := model.Percent(share)
	if share > 0 && words != "0%" {
		return "+" + words
	}
	return words
}

func evidenceOfPoints(v *calibrate.Validation) predict.Evidence {
	return weakestOf(v.Points, func(c calibrate.Comparison) predict.Evidence { return c.Evidence })
}

// addMeasured gives each op its measurements over their predictions, with the errors beside them.
func addMeasured(b builder, points []calibrate.Comparison) {
	b.section("Measured and predicted times")
	b.prose("Dots are measurements. A line joins the predictions at the measured sizes, and its band is their range.")
	for _, ofOp := range lists.GroupBy(points, func(c calibrate.Comparison) model.Op { return c.Op }) {
		op, curves := ofOp[0].Op.String(), curvesOf(ofOp)
		shown := curves[:min(len(curves), curvesPerPlot*mostPlotsPerOp)]
		// Plots share the curves evenly, so that none is left with a single one.
		plots := (len(shown) + curvesPerPlot - 1) / curvesPerPlot
		for some := range slices.Chunk(shown, (len(shown)+plots-1)/plots) {
			residuals := residualChart(op + ": errors")
			var plotted []calibrate.Comparison
			for _, c := range some {
				residuals.Series, plotted = append(residuals.Series, residualDots(c.name, c.points)), append(plotted, c.points...)
			}
			b.chart(op+"-time", timesChart(op, some))
			b.chart(op+"-residuals", withZeroLine(residuals, plotted))
		}
		if len(shown) < len(curves) {
			b.prose("These are the first %d of the %d groups and settings of %s. The JSON has them all.", len(shown), len(curves), op)
		}
	}
}

// timesChart draws curves or, where a single size would make none, bars.
func timesChart(op string, curves []measuredCurve) chart.Chart {
	size := curves[0].points[0].Bytes
	lines := chart.Lines{Title: op + ": measured (dots) and predicted", X: bytesAxis(),
		Y: chart.Axis{Label: "time", Unit: chart.Time, Log: true}}
	bars := chart.Bars{Title: fmt.Sprintf("%s of %v: predicted, then measured", op, size), Unit: chart.Time}
	oneSize := true
	for _, c := range curves {
		lines.Series = append(lines.Series, c.predicted(), c.measured())
		first := c.points[0]
		bars.Rows = append(bars.Rows, chart.Bar{Label: c.name, Value: float64(first.Predicted),
			Low: float64(first.Low), High: float64(first.High)})
		for _, p := range c.points {
			bars.Rows = append(bars.Rows, chart.Bar{Label: "measured", Value: float64(p.Measured), ColourAs: "default"})
			oneSize = oneSize && p.Bytes == size
		}
	}
	if oneSize && len(bars.Rows) <= mostBars {
		return bars
	}
	return lines
}

// measuredCurve is the points of an op that differ only in size, the smallest first.
type measuredCurve struct {
	name   string
	points []calibrate.Comparison
}

// conditions words all but the op and size that a prediction depends on. The ranks come first.
func conditions(c calibrate.Comparison) [6]string {
	return [...]string{
		counted(c.Ranks, "rank"), counted(c.Servers, "server"), fmt.Sprintf("stride %d", c.Stride),
		c.DType.String(), c.Timing.String(), cmp.Or(shortVariables(c.Env), "no variables"),
	}
}

// shortVariables words variables for a legend, where a mode's name says enough by itself.
func shortVariables(variables predict.Variables) string {
	return strings.NewReplacer("HCCL_OP_EXPANSION_MODE=", "", "HCCL_", "", `"`, "").Replace(assignments(variables))
}

// curvesOf names each curve by its ranks, and by whatever sets it apart from others of as many.
func curvesOf(points []calibrate.Comparison) []measuredCurve {
	groups := lists.GroupBy(points, conditions)
	slices.SortStableFunc(groups, func(a, b []calibrate.Comparison) int { return cmp.Compare(a[0].Ranks, b[0].Ranks) })
	all := make([][6]string, len(groups))
	for i, group := range groups {
		all[i] = conditions(group[0])
	}
	curves := make([]measuredCurve, len(groups))
	for i, group := range groups {
		var words []string
		for k, word := range all[i] {
			if k == 0 || slices.ContainsFunc(all, func(other [6]string) bool { return other[0] == all[i][0] && other[k] != word }) {
				words = append(words, word)
			}
		}
		slices.SortStableFunc(group, func(a, b calibrate.Comparison) int { return cmp.Compare(a.Bytes, b.Bytes) })
		curves[i] = measuredCurve{strings.Join(words, ", "), group}
	}
	return curves
}

func (c measuredCurve) predicted() chart.Series {
	s := chart.Series{Name: c.name}
	for _, p := range slices.CompactFunc(slices.Clone(c.points), func(a, b calibrate.Comparison) bool { return a.Bytes == b.Bytes }) {
		s.Points = append(s.Points, chart.XY{X: float64(p.Bytes), Y: float64(p.Predicted)})
		s.Low, s.High = append(s.Low, float64(p.Low)), append(s.High, float64(p.High))
	}
	return s
}

func (c measuredCurve) measured() chart.Series {
	s := chart.Series{Style: chart.Dots, ColourAs: c.name}
	for _, p := range c.points {
		s.Points = append(s.Points, chart.XY{X: float64(p.Bytes), Y: float64(p.Measured)})
	}
	return s
}

func bytesAxis() chart.Axis { return chart.Axis{Label: "size", Unit: chart.Bytes, Log: true} }

func residualChart(title string) chart.Lines {
	return chart.Lines{Title: title, X: bytesAxis(), Y: chart.Axis{Label: "predicted / measured - 1", Unit: chart.Share}}
}

func residualDots(name string, points []calibrate.Comparison) chart.Series {
	s := chart.Series{Name: name, Style: chart.Dots}
	for _, p := range points {
		s.Points = append(s.Points, chart.XY{X: float64(p.Bytes), Y: p.Error})
	}
	return s
}

// withZeroLine marks a perfect prediction, across the sizes of the points.
func withZeroLine(lines chart.Lines, points []calibrate.Comparison) chart.Lines {
	least, most := points[0].Bytes, points[0].Bytes
	for _, p := range points {
		least, most = min(least, p.Bytes), max(most, p.Bytes)
	}
	lines.Series = append(lines.Series, chart.Series{Style: chart.Limit, Points: []chart.XY{{X: float64(least)}, {X: float64(most)}}})
	return lines
}
