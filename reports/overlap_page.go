package reports

import (
	"cmp"
	"slices"

	"hcclsim/planner/overlap"
	"hcclsim/planner/predict"
	"hcclsim/reports/chart"
)

func (o Overlap) compose(d *document) {
	d.title("%v on %s", o.Operator, o.Inputs.Topology)
	o.print(d.page())
	d.heading("Against the turn count")
	d.chart("turns", o.againstTurns())
	if o.Timeline != nil && len(o.Timeline.Ranks) > 0 {
		d.heading("What overlaps")
		d.prose("The first rank, in %s.%s", counted(o.Chosen.Turns, "turn"), o.cutShort())
		d.chart("timeline", o.phasesOfFirstRank())
	}
}

func (o Overlap) cutShort() string {
	if o.Timeline.Complete {
		return ""
	}
	return " There are too many steps to draw, so only the start is shown."
}

func (o Overlap) againstTurns() chart.Lines {
	fused := chart.Series{Name: "fused, with its range"}
	serial := chart.Series{Name: "serial"}
	limit := chart.Series{Name: "the longer half alone", Style: chart.Limit}
	for _, split := range o.Splits {
		turns := float64(split.Turns)
		fused.Points = append(fused.Points, chart.XY{X: turns, Y: float64(split.Time)})
		fused.Low, fused.High = append(fused.Low, float64(split.Low)), append(fused.High, float64(split.High))
		serial.Points = append(serial.Points, chart.XY{X: turns, Y: float64(o.Serial.Time)})
		limit.Points = append(limit.Points, chart.XY{X: turns, Y: float64(max(o.Compute, o.Collective.Time))})
	}
	chosen := chart.Series{Name: "the operator's own tiles", Style: chart.Dots, Points: []chart.XY{{X: float64(o.Chosen.Turns), Y: float64(o.Chosen.Time)}}}
	if o.Operator == overlap.AllGatherAdd {
		chosen.Name = "the best commTurn"
	}
	return chart.Lines{
		Title: o.Operator.String() + ": serial and fused time", Series: []chart.Series{fused, serial, limit, chosen},
		X: chart.Axis{Label: "turns", Unit: chart.Count, Log: true}, Y: chart.Axis{Label: "time", Unit: chart.Time},
	}
}

// phasesOfFirstRank has a track for each phase, whichever streams it ran on.
func (o Overlap) phasesOfFirstRank() chart.Timeline {
	var spans []predict.Span
	for _, stream := range o.Timeline.Ranks {
		if stream.Rank == o.Timeline.Ranks[0].Rank {
			spans = append(spans, stream.Phases()...)
		}
	}
	slices.SortStableFunc(spans, func(a, b predict.Span) int { return cmp.Compare(a.From, b.From) })
	timeline := chart.Timeline{Title: "Transfers beside compute"}
	for _, s := range spans {
		i := slices.IndexFunc(timeline.Tracks, func(track chart.Track) bool { return track.Label == s.Phase })
		if i < 0 {
			i, timeline.Tracks = len(timeline.Tracks), append(timeline.Tracks, chart.Track{Label: s.Phase})
		}
		timeline.Tracks[i].Spans = append(timeline.Tracks[i].Spans, chart.Span{Name: s.Phase, From: s.From, To: s.To})
	}
	return timeline
}
