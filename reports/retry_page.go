package reports

import (
	"cmp"
	"slices"

	"hcclsim/model"
	"hcclsim/reports/chart"
)

func (r Retry) compose(d *document) {
	d.title("Operator retry on %s", r.Inputs.Topology)
	r.print(d.page())
	if r.Timeline != nil {
		d.heading("The outage")
		d.chart("timeline", r.outageChart())
	}
	if r.Tuning != nil && r.Tuning.Best != nil {
		d.heading("Against HoldTime")
		d.prose("MaxCnt and IntervalTime are those of the best setting.")
		d.chart("lost-time", r.againstHold())
	}
}

func (r Retry) outageChart() chart.Timeline {
	t, op := r.Timeline, chart.Track{Label: "the op"}
	for _, e := range t.Events {
		if e.To > e.From {
			op.Spans = append(op.Spans, chart.Span{Name: string(e.Stage), From: e.From, To: e.To})
		}
	}
	link := chart.Track{Label: "the link"}
	if o := t.Outage; o.At < t.End {
		link.Spans = []chart.Span{{Name: "outage", From: o.At, To: min(o.At+o.For, t.End)}}
	}
	return chart.Timeline{Title: "Outcome: " + string(t.Outcome), Tracks: []chart.Track{link, op}}
}

func (r Retry) againstHold() chart.Lines {
	t := r.Tuning
	point := func(hold, lost model.Time) chart.XY { return chart.XY{X: float64(hold), Y: float64(lost)} }
	on, off := chart.Series{Name: "with retry"}, chart.Series{Name: "without", Style: chart.Limit}
	for _, l := range t.Candidates {
		if l.Params.MaxCnt == t.Best.Params.MaxCnt && l.Params.IntervalTime == t.Best.Params.IntervalTime {
			on.Points = append(on.Points, point(l.Params.HoldTime, l.Total))
		}
	}
	slices.SortFunc(on.Points, func(a, b chart.XY) int { return cmp.Compare(a.X, b.X) })
	for _, p := range on.Points {
		off.Points = append(off.Points, chart.XY{X: p.X, Y: float64(t.Off.Total)})
	}
	best := chart.Series{Name: "best", Style: chart.Dots, Points: []chart.XY{point(t.Best.Params.HoldTime, t.Best.Total)}}
	return chart.Lines{
		Title: "Time lost for each day of work", Series: []chart.Series{on, off, best},
		X: chart.Axis{Label: "HoldTime", Unit: chart.Time}, Y: chart.Axis{Label: "lost time", Unit: chart.Time},
	}
}
