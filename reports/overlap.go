package reports

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"hcclsim/model"
	"hcclsim/planner/overlap"
	"hcclsim/planner/predict"
	"hcclsim/reports/chart"
)

// Overlap is the report of `overlap`.
type Overlap struct {
	Inputs predict.Inputs `json:"inputs"`
	*overlap.Study
}

func (o Overlap) build(b builder) {
	b.title("%v on %s", o.Operator, o.Inputs.Topology)
	addQuestion(b, o.Inputs)
	b.gap()
	b.prose("%v of %v on %s. %s", o.Operator, o.Shape, counted(o.Inputs.Ranks, "rank"), o.advice())
	o.addSummary(b)
	b.gap()
	if o.Operator.PicksOwnTiles() {
		b.prose("Even splits, for comparison only: the operator cannot be told to use one.")
	}
	o.addSplits(b)
	b.prose("Gains are against serial. Contended is the gain if compute slows the transfers by %s, as the vendor's tiling allows for.",
		model.Percent(overlap.Contention-1))
	b.gap()
	b.notes(o.Notes)
	addEvidenceAs(b, predict.Assumed, "No measurement of a fused operator is used", o.Caveats)
	o.addCharts(b.only(webPage))
}

func (o Overlap) addCharts(b builder) {
	b.section("Against the turn count")
	b.chart("turns", o.againstTurns())
	if o.Timeline != nil && len(o.Timeline.Ranks) > 0 {
		b.section("What overlaps")
		b.prose("The first rank, in %s.%s", counted(o.Chosen.Turns, "turn"), o.cutShort())
		b.chart("timeline", o.phasesOfFirstRank())
	}
}

func (o Overlap) advice() string {
	var advice string
	switch {
	case o.Verdict == overlap.Pays:
		advice = fmt.Sprintf("Fusing pays: it saves %s.", model.Percent(o.Chosen.Gain))
	case o.Verdict == overlap.Marginal:
		advice = fmt.Sprintf("Fusing is marginal: it saves %s, or %s if contended.",
			model.Percent(o.Chosen.Gain), model.Percent(o.Chosen.ContendedGain))
	case o.Chosen.Loses():
		advice = fmt.Sprintf("Fusing loses: it takes %s longer.", model.Percent(-o.Chosen.Gain))
	default:
		advice = "Fusing gains nothing."
	}
	if o.Operator.PicksOwnTiles() {
		return advice + " Leave commTurn at 0: the operator picks its own tiles."
	}
	return fmt.Sprintf("%s The best commTurn is %d.", advice, o.CommTurn)
}

func (o Overlap) addSummary(b builder) {
	c := o.Collective
	b.field("Collective", "%v: %v of %v (%v range %v to %v)", c.Time, c.Op, c.Bytes, c.Evidence, c.Low, c.High)
	b.field("Compute", "%v on chip %s (%d cube and %d vector cores, %d MHz)", o.Compute, o.Chip.Name,
		o.Chip.CubeCores, o.Chip.VectorCores, o.Chip.ClockMHz)
	b.field("Serial", "%v; hiding the shorter half entirely would save %s", o.Serial.Time, model.Percent(o.MostGain))
	b.field("Fused", "%v in %s (%v range %v to %v)", o.Chosen.Time, counted(o.Chosen.Turns, "turn"),
		o.Chosen.Evidence, o.Chosen.Low, o.Chosen.High)
	switch {
	case o.Unsplit != "":
		b.field("Tiles", "one, because %s", o.Unsplit)
	case o.Operator.PicksOwnTiles():
		b.field("Tiles", "%s rows", tileRuns(o.Chosen.Tiles))
	}
	if o.LosesFrom > 1 {
		b.field("Splitting", "loses from %s on: each turn's fixed costs outweigh what it hides", counted(o.LosesFrom, "turn"))
	}
	switch {
	case o.StepGain != nil:
		b.field("Step", "a gain of %s of the whole step", model.Percent(*o.StepGain))
	case o.Operator.PicksOwnTiles() && o.Verdict == overlap.Pays:
		b.field("Step", "gains less: MindSpeed reports 3%% to 8%% for like kernels. Give --step-share for yours")
	}
}

func (o Overlap) addSplits(b builder) {
	unit := "elements"
	if o.Operator.PicksOwnTiles() {
		unit = "rows"
	}
	rows := newTable("turns", unit, "serial", "fused", "gain", "contended", "")
	for _, split := range o.Splits {
		var remarks []string
		if split.Turns == o.CommTurn {
			remarks = append(remarks, "best")
		}
		if split.Loses() {
			remarks = append(remarks, "loses")
		}
		if split.Padded {
			remarks = append(remarks, "padded")
		}
		rows.add(
			countCell(split.Turns), textCell(tileRuns(split.Tiles)), timeCell(o.Serial.Time), timeCell(split.Time),
			shareCell(split.Gain), shareCell(split.ContendedGain), textCell(strings.Join(remarks, ", ")),
		)
	}
	b.indented(2).table(rows)
}

// tileRuns writes tiles as in "512 + 4 x 896".
func tileRuns(tiles []int64) string {
	var runs []string
	for start, end := 0, 0; start < len(tiles); start = end {
		for end < len(tiles) && tiles[end] == tiles[start] {
			end++
		}
		run := strconv.FormatInt(tiles[start], 10)
		if end-start > 1 {
			run = fmt.Sprintf("%d x %s", end-start, run)
		}
		runs = append(runs, run)
	}
	return strings.Join(runs, " + ")
}

func (o Overlap) data() *table {
	rows := newTable("operator", "turns", "tiles", "chosen", "padded", "serial_us", "time_us",
		"low_us", "high_us", "gain", "contended_gain", "evidence")
	add := func(s overlap.Split, chosen bool) {
		rows.add(
			nameCell(o.Operator), countCell(s.Turns), textCell(tileRuns(s.Tiles)), boolCell(chosen), boolCell(s.Padded),
			timeCell(o.Serial.Time), timeCell(s.Time), timeCell(s.Low), timeCell(s.High), shareCell(s.Gain),
			shareCell(s.ContendedGain), textCell(s.Evidence),
		)
	}
	for _, split := range o.Splits {
		add(split, split.Turns == o.CommTurn)
	}
	if o.Operator.PicksOwnTiles() {
		add(o.Chosen, true)
	}
	return rows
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
	chosen := chart.Series{Name: "the operator's own tiles", Style: chart.Dots,
		Points: []chart.XY{{X: float64(o.Chosen.Turns), Y: float64(o.Chosen.Time)}}}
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
