package reports

import (
	"cmp"
	"fmt"
	"slices"

	"hcclsim/model"
	"hcclsim/planner/predict"
	"hcclsim/planner/retry"
	"hcclsim/reports/chart"
)

// Retry is the report of `retry`.
type Retry struct {
	Inputs predict.Inputs `json:"inputs"`
	*retry.Study
}

var faultWords = map[retry.Fault]string{retry.PortDown: "one port down", retry.NPUDown: "both dies' ports down", retry.PathDown: "ports up, path down"}

var outcomeWords = map[retry.Outcome]string{
	retry.Untouched:     "The op is untouched: it has ended by then, or uses no such link",
	retry.Retransmitted: "The op survives without retry: the link returns before the NIC gives up",
	retry.Retried:       "The op survives: it runs again on the same link",
	retry.FailedOver:    "The op survives: it runs again on the other die's NIC, which the two dies share from then on",
	retry.NoRetry:       "The op fails: there is no retry",
	retry.StillDown:     "The op fails: the port is still down when it is checked, and further attempts do not help",
	retry.Exhausted:     "The op fails: MaxCnt re-runs have met the same fault",
	retry.TimedOut:      "The op fails: HCCL_EXEC_TIMEOUT expires first",
}

func (r Retry) build(b builder) {
	b.title("Operator retry on %s", r.Inputs.Topology)
	addQuestion(b, r.Inputs)
	b.gap()
	r.addSetting(b)
	if r.Timeline != nil {
		r.addTimeline(b)
	}
	if r.Tuning != nil {
		r.addTuning(b)
	}
	r.addLimits(b)
	r.addExports(b)
	b.gap()
	b.notes(r.Notes)
	addEvidence(b, r.Plain.Evidence.Weaker(r.WithRetry.Evidence), r.Caveats)
	r.addCharts(b.only(webPage))
}

func (r Retry) addCharts(b builder) {
	if r.Timeline != nil {
		b.section("The outage")
		b.chart("timeline", r.outageChart())
	}
	if r.Tuning != nil && r.Tuning.Best != nil {
		b.section("Against HoldTime")
		b.prose("MaxCnt and IntervalTime are those of the best setting.")
		b.chart("lost-time", r.againstHold())
	}
}

func (r Retry) addSetting(b builder) {
	if r.Active {
		b.prose("Retry applies, with %s and %v.", r.Enable, r.Params)
	} else {
		b.prose("Retry does not apply.")
	}
	for _, u := range r.Unmet {
		if u.Blocks {
			b.item("Unmet: ", "%v", u)
		}
	}
	b.warnings(r.Warnings)
	b.prose("The %v of %v takes:", r.Inputs.Ops[0], r.Inputs.Sizes[0])
	estimate := func(label string, e predict.Estimate) {
		b.item(fmt.Sprintf("  %-16s", label), "%v (%v range %v to %v)", e.Time, e.Evidence, e.Low, e.High)
	}
	if r.PlainRefusal == "" {
		estimate("Without retry", r.Plain)
	} else {
		b.item("  Without retry   ", "it fails, so the time with retry stands in for it below: %s", r.PlainRefusal)
	}
	if r.Active || r.PlainRefusal != "" {
		estimate("With retry", r.WithRetry)
	}
	if r.Shared != nil {
		estimate("After failover", *r.Shared)
	}
}

func (r Retry) addTimeline(b builder) {
	t, o := r.Timeline, r.Timeline.Outage
	b.gap()
	b.prose("Outage of rank %d's %v link (%s), %v into the op, lasting %s:", o.Rank, o.Link, faultWords[o.Fault], o.At, duration(o.For))
	rows := newTable("at", "stage", "takes")
	for _, e := range t.Events {
		took := "-"
		if e.To > e.From {
			took = (e.To - e.From).String()
		}
		rows.add(amountCell(fmt.Sprintf("%.3f s", float64(e.From/model.Second))), textCell(e.Stage), amountCell(took))
	}
	b.indented(2).table(rows)
	b.prose("%s. It ends at %v.", outcomeWords[t.Outcome], t.End)
	if t.Marginal {
		b.prose("It could go either way: hosts look for errors once a second, and this shows half a second.")
	}
	switch {
	case t.Remedy != nil:
		b.prose("%v is sure to survive it.", t.Remedy)
	case !t.Survives && r.Active:
		b.prose("No value of HCCL_OP_RETRY_PARAMS is sure to survive it under these timeouts.")
	}
}

func (r Retry) addTuning(b builder) {
	t := r.Tuning
	b.gap()
	b.prose("Time lost for each day of work, if a restart costs %s (%d outages in %d jobs of %s, seed %d):",
		duration(t.Restart), t.Drawn, t.Jobs, duration(t.Length), t.Seed)
	rows := newTable("retry", "survived", "stalls", "restarts", "shared NIC", "overhead", "total", "std. error")
	add := func(label string, l *retry.Loss) {
		if l != nil {
			rows.add(
				textCell(label), amountCell(model.PercentTo(l.Survival, 1)), durationCell(l.Stalls), durationCell(l.Restarts),
				durationCell(l.Sharing), durationCell(l.Overhead), durationCell(l.Total), durationCell(l.Error),
			)
		}
	}
	add("off", &t.Off)
	add("current", t.Current)
	add("best", t.Best)
	b.indented(2).table(rows)
	switch {
	case t.Pays:
		b.prose("The best is %v. It pays while retry's standing overhead, here %s, is below %s.", t.Best.Params,
			model.PercentTo(t.Slowdown, 2), model.PercentTo(t.BreakEven, 2))
	case t.Best != nil:
		b.prose("Leave retry off: even the best setting, %v, gains nothing clear at these rates.", t.Best.Params)
	}
}

func (r Retry) addLimits(b builder) {
	if len(r.Limits) == 0 {
		return
	}
	rows := newTable("link", "fault", "retry off", "current")
	limit := func(t model.Time) string {
		switch t {
		case 0:
			return "none"
		case retry.Forever:
			return "any"
		}
		return t.String()
	}
	for _, l := range r.Limits {
		rows.add(nameCell(l.Link), textCell(faultWords[l.Fault]), amountCell(limit(l.Without)), amountCell(limit(l.With)))
	}
	b.gap()
	b.prose("The longest outage that the op is sure to survive:")
	b.indented(2).table(rows)
}

func (r Retry) addExports(b builder) {
	if len(r.Env) == 0 {
		return
	}
	b.gap()
	b.prose("Set these alike on every rank:")
	for _, v := range r.Env.Sorted() {
		b.indented(2).code(v.Export())
	}
	if r.ReservedPorts != "" {
		b.prose("Reserve HCCL's ports on every host. This replaces the list, so add any that are reserved now:")
		b.indented(2).code("sysctl -w net.ipv4.ip_local_reserved_ports=" + r.ReservedPorts)
	}
}

func durationCell(t model.Time) cell { return numberCell(duration(t), float64(t)) }

// duration writes a time that may be long.
func duration(t model.Time) string {
	const minute, hour = 60 * model.Second, 3600 * model.Second
	switch {
	case t == 0:
		return "0"
	case t >= retry.Forever:
		return "for ever"
	case t >= 2*retry.Day:
		return fmt.Sprintf("%.4g days", float64(t/retry.Day))
	case t >= 2*hour:
		return fmt.Sprintf("%.3g h", float64(t/hour))
	case t >= 2*minute:
		return fmt.Sprintf("%.3g min", float64(t/minute))
	}
	return t.String()
}

// data is the settings that were tried, or else the timeline, or else the limits.
func (r Retry) data() *table {
	switch {
	case r.Tuning != nil:
		return lossData(r.Tuning)
	case r.Timeline != nil:
		rows := newTable("stage", "from_us", "to_us", "outcome")
		for _, e := range r.Timeline.Events {
			rows.add(textCell(e.Stage), timeCell(e.From), timeCell(e.To), textCell(r.Timeline.Outcome))
		}
		return rows
	}
	rows := newTable("link", "fault", "without_retry_us", "with_retry_us")
	for _, l := range r.Limits {
		rows.add(nameCell(l.Link), textCell(l.Fault), timeCell(l.Without), timeCell(l.With))
	}
	return rows
}

func lossData(t *retry.Tuning) *table {
	rows := newTable(
		"max_cnt", "hold_time_us", "interval_time_us", "survival", "stalls_us", "restarts_us", "shared_nic_us",
		"overhead_us", "lost_us_per_day", "standard_error_us",
	)
	for _, l := range append([]retry.Loss{t.Off}, t.Candidates...) {
		var params retry.Params
		if l.Params != nil {
			params = *l.Params
		}
		rows.add(
			countCell(params.MaxCnt), timeCell(params.HoldTime), timeCell(params.IntervalTime), shareCell(l.Survival),
			timeCell(l.Stalls), timeCell(l.Restarts), timeCell(l.Sharing), timeCell(l.Overhead), timeCell(l.Total), timeCell(l.Error),
		)
	}
	return rows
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
