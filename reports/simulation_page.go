package reports

import (
	"fmt"

	"hcclsim/model"
	"hcclsim/planner/predict"
	"hcclsim/reports/chart"
)

func (s Simulation) compose(d *document) {
	d.title("Simulation on %s", s.Inputs.Topology)
	s.print(d.page())
	if len(s.Inputs.Sizes) > 1 {
		d.heading("Against size")
		for _, op := range s.Inputs.Ops {
			d.chart(op.String()+"-time", timeAgainstSize(op, s.Results))
		}
	}
	for _, result := range s.Results {
		if result.Timeline != nil {
			composeTimeline(d, result)
		}
	}
}

func timeAgainstSize(op model.Op, results []predict.Prediction) chart.Lines {
	predicted := chart.Series{Name: "predicted, with its range"}
	limit := chart.Series{Name: "physical limit", Style: chart.Limit}
	for _, r := range results {
		if r.Op == op {
			predicted.Points = append(predicted.Points, chart.XY{X: float64(r.Bytes), Y: float64(r.Time)})
			predicted.Low, predicted.High = append(predicted.Low, float64(r.Low)), append(predicted.High, float64(r.High))
			limit.Points = append(limit.Points, chart.XY{X: float64(r.Bytes), Y: float64(r.Bound)})
		}
	}
	return chart.Lines{
		Title: op.String() + ": time", Series: []chart.Series{predicted, limit},
		X: bytesAxis(), Y: chart.Axis{Label: "time", Unit: chart.Time, Log: true},
	}
}

func composeTimeline(d *document, r predict.Prediction) {
	d.heading(fmt.Sprintf("Where the time of %v of %v goes", r.Op, r.Bytes))
	timeline := chart.Timeline{Title: "Phases of a few ranks"}
	for _, stream := range r.Timeline.Ranks {
		if stream.Representative {
			track := chart.Track{Label: streamName(stream)}
			for _, phase := range firstPhases(stream.Phases()) {
				track.Spans = append(track.Spans, chart.Span{Name: phaseName(phase), From: phase.From, To: phase.To})
			}
			timeline.Tracks = append(timeline.Tracks, track)
		}
	}
	d.prose("The timeline starts after the launch. A phase includes a rank's wait for its peers, so a rank with no part in "+
		"the early phases spends that time in its first own one.%s", cutShort(r.Timeline))
	d.chart("timeline", timeline)

	use := chart.Bars{Title: "Utilisation of the busiest link of each kind", Unit: chart.Share}
	for _, link := range r.Links {
		use.Rows = append(use.Rows, chart.Bar{Label: link.Name, Value: link.Utilisation, ColourAs: link.Link.String()})
	}
	if len(use.Rows) > 0 {
		d.prose("Utilisation is the share of the steps' time that a link needs for its bytes, at its effective rate.")
		d.chart("utilisation", use)
	}
}

// mostPhases is as many as a track has room for.
const mostPhases = 120

func firstPhases(phases []predict.Span) []predict.Span { return phases[:min(len(phases), mostPhases)] }

func cutShort(timeline *predict.Timeline) string {
	for _, stream := range timeline.Ranks {
		if !timeline.Complete || stream.Representative && len(stream.Phases()) > mostPhases {
			return " The call has too many steps to draw, so only its start is shown."
		}
	}
	return ""
}
