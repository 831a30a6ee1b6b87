package reports

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"hcclsim/internal/lists"
	"hcclsim/model"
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

func (in JobInputs) print(p *page) {
	p.prose("%s on %s: %s; %v timing", in.Workload, in.Topology, under(in.Layout, in.CANN), in.Timing)
	if len(in.Env) > 0 {
		p.item("With ", "%s", assignments(in.Env))
	}
}

// Workload is the report of `workload`.
type Workload struct {
	Inputs JobInputs `json:"inputs"`
	*job.Cost
}

func (r Workload) print(p *page) {
	r.Inputs.print(p)
	r.printCalls(p)
	p.blank()
	r.printTotal(p)
	r.printFindings(p)
	printWarnings(p, r.Warnings)
	printNotes(p, r.Notes)
	caveats(p, r.Caveats)
}

func (r Workload) printTotal(p *page) {
	p.prose("Communication per step: %v (%v to %v), of which %v is never hidden behind compute. Neither is a step time.",
		r.Total, r.Low, r.High, r.NeverHidden)
}

func (r Workload) printCalls(p *page) {
	var idle []string
	for _, g := range r.Communicators {
		if len(g.Calls) == 0 {
			idle = append(idle, g.Name)
			continue
		}
		p.blank()
		buffer := fmt.Sprintf("; buffer %d", g.BufferMB)
		if r.Inputs.Product.RunsNCCL() {
			buffer = ""
		}
		p.item(g.Name+": ", "%v (%s); %s%s", g.Total, percent(g.Share), placement(g), buffer)
		if g.Calls[0].Observed != nil {
			printObserved(p, g.Calls)
		} else {
			printPredicted(p, g.Calls)
		}
		printContention(p, g)
	}
	if len(idle) > 0 {
		p.blank()
		p.prose("No timed call, but a buffer each: %s.", lists.And(idle))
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

func printPredicted(p *page, calls []job.CallCost) {
	var rows [][]string
	for _, c := range calls {
		rows = append(rows, []string{
			c.Source, c.Op.String(), c.Bytes.String(), strconv.Itoa(c.Count), c.Time.String(), c.Total.String(), c.NeverHidden.String(), string(c.Evidence),
		})
	}
	p.table("  ", []column{
		text("from"), text("op"), number("size"), number("calls"), number("each"), number("total"), number("never hidden"), text("evidence"),
	}, rows)
}

func printObserved(p *page, calls []job.CallCost) {
	var rows [][]string
	for _, c := range calls {
		if o := c.Observed; o != nil {
			rows = append(rows, []string{
				c.Op.String(), c.Bytes.String(), strconv.Itoa(c.Count), c.Time.String(), string(c.Evidence),
				o.Shortest.String(), o.Median.String(), o.Waiting.String(), findingWord(o.Finding),
			})
		}
	}
	p.table("  ", []column{
		text("op"), number("size"), number("calls"), number("predicted"), text("evidence"),
		number("shortest"), number("median"), number("waiting"), text("finding"),
	}, rows)
}

// printContention names the call that loses most to the other groups, if the loss shows.
func printContention(p *page, g job.GroupCost) {
	const noticeable = 1.05
	worst := slices.MaxFunc(g.Calls, func(a, b job.CallCost) int { return cmp.Compare(a.Contention, b.Contention) })
	if worst.Contention > noticeable {
		p.item("  ", "Running together, the groups take up to %.1f times as long as one alone (%v of %v).", worst.Contention, worst.Op, worst.Bytes)
	}
}

func findingWord(finding job.Finding) string { return strings.ReplaceAll(string(finding), "_", " ") }

// printFindings explains the findings that occur.
func (r Workload) printFindings(p *page) {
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
	p.prose("Observed: %v, of which about %v is waiting.", r.Observed, r.Waiting)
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
			p.item("  "+findingWord(meaning.finding)+": ", "%s", meaning.text)
		}
	}
}

func (r Workload) records() [][]string {
	records := [][]string{{
		"communicator", "size", "stride", "groups_at_once", "buffsize_mb", "source", "op", "bytes", "dtype", "count", "hidden", "links",
		"executor", "level1", "level2", "time_us", "low_us", "high_us", "alone_us", "total_us", "never_hidden_us", "evidence",
		"observed_total_us", "observed_median_us", "observed_shortest_us", "waiting_us", "finding",
	}}
	for _, g := range r.Communicators {
		for _, c := range g.Calls {
			observed := make([]string, 5)
			if o := c.Observed; o != nil {
				observed = []string{exact(o.Total), exact(o.Median), exact(o.Shortest), exact(o.Waiting), string(o.Finding)}
			}
			records = append(records, append([]string{
				g.Name, strconv.Itoa(g.Size), strconv.Itoa(g.Stride), strconv.Itoa(g.AtOnce), strconv.Itoa(g.BufferMB),
				c.Source, c.Op.String(), exactBytes(c.Bytes), c.DType.String(), strconv.Itoa(c.Count), strconv.Itoa(c.Hidden), linkNames(c.Links),
				c.Executor, c.Level1, c.Level2, exact(c.Time), exact(c.Estimate.Low), exact(c.Estimate.High), exact(c.Alone),
				exact(c.Total), exact(c.NeverHidden), string(c.Evidence),
			}, observed...))
		}
	}
	return records
}

func (r Workload) compose(d *document) {
	d.title("Communication of %s", r.Inputs.Workload)
	p := d.page()
	r.Inputs.print(p)
	r.printTotal(p)
	r.printFindings(p)
	printWarnings(p, r.Warnings)
	totals := chart.Bars{Title: "Communication per step", Unit: chart.Time}
	for _, g := range r.Communicators {
		if len(g.Calls) > 0 {
			totals.Rows = append(totals.Rows, sumBar(g.Name, "total", g.Sum),
				chart.Bar{Label: g.Name + ", never hidden", Value: float64(g.NeverHidden), ColourAs: "never hidden"})
		}
	}
	d.chart("communicators", totals)
	r.chartObserved(d)
	d.heading("Calls")
	r.printCalls(p)
	d.heading("Assumptions")
	printNotes(p, r.Notes)
	caveats(p, r.Caveats)
}

func sumBar(label, colourAs string, sum job.Sum) chart.Bar {
	return chart.Bar{Label: label, Value: float64(sum.Total), Low: float64(sum.Low), High: float64(sum.High), ColourAs: colourAs}
}

func (r Workload) chartObserved(d *document) {
	series := []chart.Series{{Name: "predicted", Style: chart.Dots}, {Name: "shortest", Style: chart.Dots}, {Name: "median", Style: chart.Dots}}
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
		d.chart("observed", chart.Lines{
			Title: "Observed against predicted", Series: series,
			X: bytesAxis(), Y: chart.Axis{Label: "time of one call", Unit: chart.Time, Log: true},
		})
	}
}
