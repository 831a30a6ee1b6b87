package reports

import (
	"fmt"
	"slices"
	"strings"

	"hcclsim/internal/lists"
	"hcclsim/model"
	"hcclsim/planner/forecast"
	"hcclsim/planner/job"
	"hcclsim/planner/predict"
	"hcclsim/reports/chart"
)

// JobInputs records what a job's report was computed from.
type JobInputs struct {
	predict.ClusterInputs
	Workload  string            `json:"workload"`
	Ranks     int               `json:"ranks"`
	Capture   bool              `json:"capture,omitempty"` // every call was taken as captured
	Env       predict.Variables `json:"env"`
	Timing    model.Timing      `json:"timing"`
	MinGain   *float64          `json:"min_gain,omitempty"`
	Inference bool              `json:"inference,omitempty"`
}

func (in JobInputs) addQuestion(b builder) {
	addJobQuestion(b, in.Workload, in.ClusterInputs, in.Timing, in.Env)
}

// Workload is the report of `workload`.
type Workload struct {
	Inputs JobInputs `json:"inputs"`
	// Step is a training step's time and memory, for a job whose compute is modelled.
	Step   *forecast.Forecast `json:"step,omitempty"`
	NoStep string             `json:"no_step,omitempty"` // why there is no step
	*job.Cost
}

func (r Workload) build(b builder) {
	b.title("Communication of %s", r.Inputs.Workload)
	r.Inputs.addQuestion(b)
	if r.Step != nil {
		b.title("A step of %s", r.Inputs.Workload)
		addForecast(b, r.Step)
	}
	b.section("Calls")
	r.addCalls(b)
	r.addSums(b)
	r.addFindings(b)
	b.warnings(r.Warnings)
	b.chart("communicators", r.totals())
	r.chartObserved(b)
	if r.Step != nil {
		addComputeCosts(b.only(webPage), r.Step.Device)
	}
	b.only(webPage).section("Assumptions")
	b.notes(r.Notes)
	addEvidence(b, r.evidence(), r.Caveats)
}

func (r Workload) evidence() predict.Evidence {
	weakest := weakestOf(r.Communicators, func(g job.GroupCost) predict.Evidence {
		return weakestOf(g.Calls, func(c job.CallCost) predict.Evidence { return c.Evidence })
	})
	if r.Step != nil {
		return weakest.Weaker(r.Step.Evidence)
	}
	return weakest
}

func (r Workload) addSums(b builder) {
	sums := fmt.Sprintf("Communication per step: %v (%v to %v), of which %v is never hidden behind compute.", r.Total, r.Low, r.High, r.NeverHidden)
	if r.Step != nil {
		b.section("Communication")
		b.prose("%s These are sums of one rank's calls; the step above also counts what compute fails to hide.", sums)
		return
	}
	b.leadSection("Summary")
	b.prose("%s Compute time is not included, as %s.", sums, r.NoStep)
}

func (r Workload) addCalls(b builder) {
	var idle []string
	for _, g := range r.Communicators {
		if len(g.Calls) == 0 {
			idle = append(idle, g.Name)
			continue
		}
		b.gap()
		buffer := fmt.Sprintf("; buffer %d MiB", g.BufferMB)
		if r.Inputs.Product.RunsNCCL() {
			buffer = ""
		}
		b.item(g.Name+": ", "%v (%s); %s%s", g.Total, model.Percent(g.Share), placement(g), buffer)
		if g.Calls[0].Observed != nil {
			addObserved(b, g.Calls)
		} else {
			addPredicted(b, g.Calls)
		}
		addContention(b, g)
	}
	if len(idle) > 0 {
		b.gap()
		b.prose("No timed call, but a buffer each: %s.", lists.And(idle))
	}
}

// placement says where a communicator's ranks are, and what joins them.
func placement(g job.GroupCost) string {
	text := fmt.Sprintf("%d ranks, ", g.Size)
	if g.Stride > 0 {
		text += fmt.Sprintf("stride %d, ", g.Stride)
	}
	switch g.Servers {
	case 1:
		text += "in one server"
	case g.Size:
		text += "one per server"
	default:
		text += fmt.Sprintf("on %d servers", g.Servers)
	}
	if len(g.Links) == 1 {
		text += ", only " + linkNames(g.Links)
	} else {
		text += ", " + linkNames(g.Links)
	}
	if g.AtOnce > 1 {
		text += fmt.Sprintf("; %d groups at once", g.AtOnce)
	}
	return text
}

func linkNames(links []model.Link) string {
	names := make([]string, len(links))
	for i, link := range links {
		names[i] = link.String()
	}
	return strings.Join(names, "+")
}

func addPredicted(b builder, calls []job.CallCost) {
	rows := newTable("from", "op", "size", "calls", "each", "total", "never hidden", "evidence")
	for _, c := range calls {
		rows.add(
			textCell(c.Source), nameCell(c.Op), bytesCell(c.Bytes), countCell(c.Count), timeCell(c.Time),
			timeCell(c.Total), timeCell(c.NeverHidden), textCell(c.Evidence),
		)
	}
	b.indented(2).table(rows)
}

func addObserved(b builder, calls []job.CallCost) {
	rows := newTable("op", "size", "calls", "predicted", "evidence", "shortest", "median", "waiting", "finding")
	for _, c := range calls {
		if o := c.Observed; o != nil {
			rows.add(
				nameCell(c.Op), bytesCell(c.Bytes), countCell(c.Count), timeCell(c.Time), textCell(c.Evidence),
				timeCell(o.Shortest), timeCell(o.Median), timeCell(o.Waiting), textCell(findingWord(o.Finding)),
			)
		}
	}
	b.indented(2).table(rows)
}

// addContention names the call that loses most to the other groups, if the loss shows.
func addContention(b builder, g job.GroupCost) {
	if worst, shows := g.MostContended(); shows {
		b.indented(2).prose("Running together, the groups take up to %.1f times as long as one alone (%v of %v).",
			worst.Contention, worst.Op, worst.Bytes)
	}
}

func findingWord(finding job.Finding) string { return strings.ReplaceAll(string(finding), "_", " ") }

// addFindings explains the findings that occur.
func (r Workload) addFindings(b builder) {
	var findings []job.Finding
	for _, g := range r.Communicators {
		for _, c := range g.Calls {
			if o := c.Observed; o != nil {
				findings = append(findings, o.Finding)
			}
		}
	}
	if findings == nil {
		return
	}
	b.prose("Observed: %v, of which about %v is waiting.", r.Observed, r.Waiting)
	for _, meaning := range []struct {
		finding job.Finding
		text    string
	}{
		{job.Stalled, "even the shortest call is over ten times the predicted range. This is most likely waiting, not transfer, " +
			"and no algorithm or buffer will fix it. Look for a late rank or a blocked stream."},
		{job.Waiting, "some of these calls are quick, so the others waited. Look for a late rank, not for a setting."},
		{job.Slow, "every call is slower than predicted. Check the topology, the links and the buffer size. " +
			"A rank that is always equally late looks the same, so compare the shortest time among all ranks."},
		{job.Unclear, "slower than predicted, but too few calls to tell waiting from transfer. Compare the shortest time among all ranks."},
		{job.Faster, "below the predicted range. Check the topology and the group's size, or calibrate."},
	} {
		if slices.Contains(findings, meaning.finding) {
			b.item("  "+findingWord(meaning.finding)+": ", "%s", meaning.text)
		}
	}
}

func (r Workload) data() *table {
	rows := newTable(
		"communicator", "size", "stride", "groups_at_once", "buffsize_mb", "source", "op", "bytes", "dtype", "count", "hidden", "links",
		"executor", "level1", "level2", "time_us", "low_us", "high_us", "alone_us", "total_us", "never_hidden_us", "evidence",
		"observed_total_us", "observed_median_us", "observed_shortest_us", "waiting_us", "finding",
		"step_time_us", "step_low_us", "step_high_us", "step_memory_mib", "step_memory_verdict",
	)
	whole := make([]cell, 5)
	if s := r.Step; s != nil {
		whole = []cell{timeCell(s.Time), timeCell(s.Low), timeCell(s.High), countCell(s.MemoryMiB), textCell(s.Memory.Verdict)}
	}
	for _, g := range r.Communicators {
		for _, c := range g.Calls {
			observed := make([]cell, 5)
			if o := c.Observed; o != nil {
				observed = []cell{timeCell(o.Total), timeCell(o.Median), timeCell(o.Shortest), timeCell(o.Waiting), textCell(o.Finding)}
			}
			rows.add(slices.Concat([]cell{
				textCell(g.Name), countCell(g.Size), countCell(g.Stride), countCell(g.AtOnce), countCell(g.BufferMB),
				textCell(c.Source), nameCell(c.Op), bytesCell(c.Bytes), nameCell(c.DType), countCell(c.Count),
				countCell(c.Hidden), textCell(linkNames(c.Links)),
				textCell(c.Executor), textCell(c.Level1), textCell(c.Level2), timeCell(c.Time),
				timeCell(c.Estimate.Low), timeCell(c.Estimate.High), timeCell(c.Alone),
				timeCell(c.Total), timeCell(c.NeverHidden), textCell(c.Evidence),
			}, observed, whole)...)
		}
	}
	return rows
}

func sumBar(label, colourAs string, sum job.Sum) chart.Bar {
	return chart.Bar{Label: label, Value: float64(sum.Total), Low: float64(sum.Low), High: float64(sum.High), ColourAs: colourAs}
}

func (r Workload) chartObserved(b builder) {
	series := []chart.Series{{Name: "predicted", Style: chart.Dots}, {Name: "shortest", Style: chart.Dots},
		{Name: "median", Style: chart.Dots}}
	for _, g := range r.Communicators {
		for _, c := range g.Calls {
			if c.Observed == nil {
				continue
			}
			for i, time := range []model.Time{c.Time, c.Observed.Shortest, c.Observed.Median} {
				series[i].Points = append(series[i].Points, chart.XY{X: float64(c.Bytes), Y: float64(time)})
			}
		}
	}
	if len(series[0].Points) > 0 {
		b.chart("observed", chart.Lines{
			Title: "Observed against predicted", Series: series,
			X: bytesAxis(), Y: chart.Axis{Label: "time of one call", Unit: chart.Time, Log: true},
		})
	}
}

func (r Workload) totals() chart.Bars {
	totals := chart.Bars{Title: "Communication per step", Unit: chart.Time}
	for _, g := range r.Communicators {
		if len(g.Calls) > 0 {
			totals.Rows = append(totals.Rows, sumBar(g.Name, "total", g.Sum),
				chart.Bar{Label: g.Name + ", never hidden", Value: float64(g.NeverHidden), ColourAs: "never hidden"})
		}
	}
	return totals
}
