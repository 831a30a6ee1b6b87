package reports

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"hcclsim/model"
	"hcclsim/planner/predict"
	"hcclsim/planner/vary"
	"hcclsim/reports/chart"
)

func (r WhatIf) addCharts(b builder, op model.Op, labels []string) {
	switch points := r.PointsOf(op); {
	case !r.hasTime(op):
	case len(points) == 1:
		b.chart(op.String()+"-time", r.bars(op, points[0], labels))
	default:
		times, ratios := r.curves(op, points, labels)
		b.chart(op.String()+"-time", times)
		b.chart(op.String()+"-ratio", ratios)
	}
	for _, c := range r.Conclusions {
		if c.Op != op || c.Together == nil {
			continue
		}
		bars := chart.Bars{Title: fmt.Sprintf("%v of %v, all groups at once", op, c.Bytes), Unit: chart.Time}
		for i, each := range r.Cases {
			if e := each.Together(c.Point); e.Time > 0 {
				bars.Rows = append(bars.Rows, estimateBar(labels[i], e))
			}
		}
		b.chart(op.String()+"-all-groups", bars)
	}
}

func estimateBar(label string, e predict.Estimate) chart.Bar {
	return chart.Bar{Label: label, Value: float64(e.Time), Low: float64(e.Low), High: float64(e.High)}
}

func (r WhatIf) hasTime(op model.Op) bool {
	return slices.ContainsFunc(r.Cases, func(c *vary.Case) bool {
		return slices.ContainsFunc(c.Points, func(p vary.Point) bool { return p.Op == op && p.Outcome != nil })
	})
}

// bars leaves out a refused case, whose empty bar would read as the fastest.
func (r WhatIf) bars(op model.Op, index int, labels []string) chart.Bars {
	bars := chart.Bars{Title: r.opTitle(op), Unit: chart.Time}
	for i, c := range r.Cases {
		if o := c.Points[index].Outcome; o != nil {
			bars.Rows = append(bars.Rows, estimateBar(labels[i], o.Estimate))
		}
	}
	return bars
}

// curves plots an op's times against size, and their ratios to the baseline's.
func (r WhatIf) curves(op model.Op, points []int, labels []string) (times, ratios chart.Lines) {
	const wideRatio = 4 // beyond it, a linear axis would flatten the other cases
	times = chart.Lines{Title: r.opTitle(op), X: bytesAxis(), Y: chart.Axis{Label: "time", Unit: chart.Time, Log: true}}
	ratios = chart.Lines{
		Title: fmt.Sprintf("%v, against %s", op, labels[r.Baseline]), X: bytesAxis(),
		Y: chart.Axis{Label: "time ratio"},
	}
	for i, c := range r.Cases {
		name := labels[i]
		if c.Refusal != "" {
			name += " (refused)"
		}
		timeLine, ratioLine := chart.Series{Name: name}, chart.Series{Name: name}
		for _, point := range ascendingPoints(c.Points, points) {
			time, ratio := math.NaN(), math.NaN()
			if point.Outcome != nil {
				time = float64(point.Time)
			}
			if point.Outcome != nil && point.Ratio > 0 {
				ratio = point.Ratio
			}
			timeLine.Points = append(timeLine.Points, chart.XY{X: float64(point.Bytes), Y: time})
			ratioLine.Points = append(ratioLine.Points, chart.XY{X: float64(point.Bytes), Y: ratio})
			ratios.Y.Log = ratios.Y.Log || ratio > wideRatio || ratio < 1.0/wideRatio
		}
		times.Series, ratios.Series = append(times.Series, timeLine), append(ratios.Series, ratioLine)
	}
	return times, ratios
}

// ascendingPoints picks some points, the smallest first, whatever the order of --size.
func ascendingPoints(points []vary.Point, indices []int) []vary.Point {
	picked := make([]vary.Point, len(indices))
	for i, index := range indices {
		picked[i] = points[index]
	}
	slices.SortStableFunc(picked, func(a, b vary.Point) int { return cmp.Compare(a.Bytes, b.Bytes) })
	return picked
}
