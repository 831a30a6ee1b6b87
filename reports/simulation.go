package reports

import (
	"fmt"
	"slices"

	"hcclsim/internal/lists"
	"hcclsim/model"
	"hcclsim/planner/predict"
	"hcclsim/reports/chart"
)

// Simulation is the report of `simulate`.
type Simulation struct {
	Inputs predict.Inputs `json:"inputs"`
	*predict.Simulation
	// Siblings is the largest calls when every group of the shape of --group runs at once. All other times are of the group alone.
	Siblings *predict.Siblings `json:"siblings,omitempty"`
	// Late is the largest call of each op under each algorithm, with --late.
	Late []LateCall `json:"late,omitempty"`
}

func (s Simulation) build(b builder) {
	b.title("Simulation on %s", s.Inputs.Topology)
	b.doc.explain = s.Results[0].Explanation != nil
	addQuestion(b, s.Inputs)
	if len(s.Results) == 1 || b.doc.explain {
		for _, result := range s.Results {
			b.gap()
			addPrediction(b, result)
		}
	} else {
		for _, op := range s.Inputs.Ops {
			b.gap()
			addSweep(b, op, s.Results)
		}
		b.gap()
		b.prose("Bandwidths are in GB/s. The limit is the physical one, for any algorithm. Give one size, or --explain, for the phases.")
	}
	s.addLateCalls(b)
	s.addSiblings(b)
	if len(s.Cliffs) > 0 {
		b.gap()
		addCliffs(b, s.Cliffs)
	}
	if s.Inputs.Schedule != "" {
		addEvidenceAs(b, predict.Assumed, "Only links are timed, so a library takes longer", s.Caveats)
	} else {
		addEvidence(b, weakestOf(s.Results, func(r predict.Prediction) predict.Evidence { return r.Evidence }), s.Caveats)
	}
	s.addCharts(b.only(webPage))
}

// addSiblings is silent where the other groups are known to cost nothing.
func (s Simulation) addSiblings(b builder) {
	if s.Siblings == nil {
		return
	}
	var slowed []string
	for _, call := range s.Siblings.Calls {
		if call.Slowed() {
			slowed = append(slowed, fmt.Sprintf("%v of %v takes %v (%.2f times as long)", call.Op, call.Bytes, call.Time, call.Contention))
		}
	}
	switch alone := fmt.Sprintf("this group runs alone here. In a job, all %d groups of its shape run at once", s.Siblings.Groups); {
	case slowed != nil:
		b.gap()
		b.item("Warning: ", "%s and share links: then %s. `workload` times a job that way.", alone, lists.And(slowed))
	case len(s.Siblings.Calls) < len(s.Inputs.Ops):
		b.gap()
		b.item("Note: ", "%s and may share links, which is not timed.", alone)
	}
}

func (s Simulation) addCharts(b builder) {
	if len(s.Inputs.Sizes) > 1 {
		b.section("Against size")
		for _, op := range s.Inputs.Ops {
			b.chart(op.String()+"-time", timeAgainstSize(op, s.Results))
		}
	}
	for _, result := range s.Results {
		if result.Timeline != nil {
			addTimeline(b, result)
		}
	}
}

// addSweep gives each size of an op one line.
func addSweep(b builder, op model.Op, results []predict.Prediction) {
	rows := newTable("size", "time", "limit", "algbw", "busbw", "bound by", "loops", "runs")
	var notes []string
	for _, r := range results {
		if r.Op != op {
			continue
		}
		rows.add(
			bytesCell(r.Bytes), timeCell(r.Time), timeCell(r.Bound), rateCell(r.AlgorithmRate), rateCell(r.BusRate),
			textCell(r.BoundBy), countCell(r.Loops), textCell(shortChoice(r.Choice)),
		)
		notes = lists.AppendNew(notes, r.Notes...)
	}
	b.prose("%v", op)
	b.indented(2).table(rows)
	b.indented(2).notes(notes)
	addCollisions(b.indented(2), op, results)
}

// addCollisions gives the range over hashes of the op's calls that have one.
func addCollisions(b builder, op model.Op, results []predict.Prediction) {
	rows := newTable("size", "ideal fabric", "best hash", "median", "worst hash")
	for _, r := range results {
		if c := r.Collisions; r.Op == op && c != nil {
			rows.add(bytesCell(r.Bytes), timeCell(c.Ideal), timeCell(c.Fastest), timeCell(r.Time), timeCell(c.Slowest))
		}
	}
	if !rows.empty() {
		b.gap()
		b.table(rows)
	}
}

// addPrediction gives one call in full.
func addPrediction(b builder, r predict.Prediction) {
	b.prose("%v of %v on %s: %v (%v range %v to %v)", r.Op, r.Bytes, counted(r.Ranks, "rank"), r.Time, r.Evidence, r.Low, r.High)
	if c := r.Collisions; c != nil {
		b.field("ECMP", "the median of %d hashes, which take %v to %v; an ideal fabric takes %v", c.Seeds, c.Fastest, c.Slowest, c.Ideal)
	}
	if r.Driver != model.NoDriver {
		b.field("Runs", "%s", fullChoice(r.Choice))
	}
	if r.Terms.Buffer != "" {
		b.field("Loops", "%d through %s", r.Loops, r.Terms.Buffer)
	}
	for _, note := range r.Notes {
		b.field("Note", "%s", note)
	}
	addDelay(b, r.Late)
	if e := r.Explanation; e != nil {
		b.field("Because", "%s", e.Reason)
		b.field("Smaller", "%s", boundary("up to", e.Below))
		b.field("Larger", "%s", boundary("from", e.Above))
	}
	b.field("Bandwidth", "%v algorithm, %v bus", r.AlgorithmRate, r.BusRate)
	if link := r.Busiest; link != nil {
		b.field("Bound by", "%s; the busiest link (%s) needs %v for its bytes", r.BoundBy, link.Name, link.Busy)
	}
	if r.Bound > 0 {
		b.field("Limit", "%.1f times the physical limit of %v, set by %s", float64(r.Time/r.Bound), r.Bound, r.TightestCut)
	}
	addPhases(b, r)
}

func addPhases(b builder, r predict.Prediction) {
	phases := r.Phases
	if r.Launch > 0 {
		phases = append(slices.Clone(phases), predict.Phase{Name: "launch and host", Time: r.Launch})
	}
	if len(phases) < 2 {
		return
	}
	rows := newTable("phase", "time", "share", "busiest link", "busy for")
	for _, phase := range phases {
		link, busy := cell{}, amountCell("")
		if phase.Busiest != nil {
			link, busy = nameCell(phase.Busiest.Link), timeCell(phase.Busiest.Busy)
		}
		rows.add(textCell(orDash(phase.Name)), timeCell(phase.Time), shareCell(float64(phase.Time/r.Time)), link, busy)
	}
	b.gap()
	b.indented(2).table(rows)
}

func boundary(direction string, b *predict.Boundary) string {
	if b == nil {
		return "no size changes the choice"
	}
	choice := fullChoice(b.Choice)
	if b.Refused {
		choice = "refused"
	}
	return fmt.Sprintf("%s %d bytes (%v): %s", direction, b.Bytes, b.Bytes, choice)
}

func (s Simulation) data() *table {
	rows := newTable(
		"op", "ranks", "bytes", "time_us", "low_us", "high_us", "bound_us", "evidence",
		"executor", "level1", "level2", "loops", "expansion", "algbw_bytes_per_s", "busbw_bytes_per_s", "bound_by",
	)
	for _, r := range s.Results {
		rows.add(
			nameCell(r.Op), countCell(r.Ranks), bytesCell(r.Bytes), timeCell(r.Time), timeCell(r.Low), timeCell(r.High),
			timeCell(r.Bound), textCell(r.Evidence), textCell(r.Executor), textCell(r.Level1), textCell(r.Level2), countCell(r.Loops),
			nameCell(r.Driver), rateCell(r.AlgorithmRate), rateCell(r.BusRate), textCell(r.BoundBy),
		)
	}
	return rows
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

func addTimeline(b builder, r predict.Prediction) {
	b.section(fmt.Sprintf("Where the time of %v of %v goes", r.Op, r.Bytes))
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
	b.prose("The timeline starts after the launch. A phase includes a rank's wait for its peers, so a rank with no part in "+
		"the early phases spends that time in its first own one.%s", cutShort(r.Timeline))
	b.chart("timeline", timeline)

	use := chart.Bars{Title: "Utilisation of the busiest link of each kind", Unit: chart.Share}
	for _, link := range r.Links {
		use.Rows = append(use.Rows, chart.Bar{Label: link.Name, Value: link.Utilisation, ColourAs: link.Link.String()})
	}
	if len(use.Rows) > 0 {
		b.prose("Utilisation is the share of the steps' time that a link needs for its bytes, at its effective rate.")
		b.chart("utilisation", use)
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
