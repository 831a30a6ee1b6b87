package reports

import (
	"fmt"
	"strconv"

	"hcclsim/model"
	"hcclsim/planner/predict"
	"hcclsim/planner/retry"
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

func (r Retry) print(p *page) {
	heading(p, r.Inputs)
	p.blank()
	r.printSetting(p)
	if r.Timeline != nil {
		r.printTimeline(p)
	}
	if r.Tuning != nil {
		r.printTuning(p)
	}
	r.printLimits(p)
	r.printExports(p)
	p.blank()
	printNotes(p, r.Notes)
	caveats(p, r.Caveats)
}

func (r Retry) printSetting(p *page) {
	if r.Active {
		p.prose("Retry applies, with %s and %v.", r.Enable, r.Params)
	} else {
		p.prose("Retry does not apply.")
	}
	for _, u := range r.Unmet {
		label := "Warning: "
		if u.Blocks {
			label = "Unmet: "
		}
		p.item(label, "%s; %s.", u.Message, u.Fix)
	}
	p.prose("The %v of %v takes:", r.Inputs.Ops[0], r.Inputs.Sizes[0])
	estimate := func(label string, e predict.Estimate) {
		p.item(fmt.Sprintf("  %-16s", label), "%v (%v range %v to %v)", e.Time, e.Evidence, e.Low, e.High)
	}
	if r.PlainRefusal == "" {
		estimate("Without retry", r.Plain)
	} else {
		p.item("  Without retry   ", "it fails, so the time with retry stands in for it below: %s", r.PlainRefusal)
	}
	if r.Active || r.PlainRefusal != "" {
		estimate("With retry", r.WithRetry)
	}
	if r.Shared != nil {
		estimate("After failover", *r.Shared)
	}
}

func (r Retry) printTimeline(p *page) {
	t, o := r.Timeline, r.Timeline.Outage
	p.blank()
	p.prose("Outage of rank %d's %v link (%s), %v into the op, lasting %s:", o.Rank, o.Link, faultWords[o.Fault], o.At, duration(o.For))
	var rows [][]string
	for _, e := range t.Events {
		took := "-"
		if e.To > e.From {
			took = (e.To - e.From).String()
		}
		rows = append(rows, []string{fmt.Sprintf("%.3f s", float64(e.From/model.Second)), string(e.Stage), took})
	}
	p.table("  ", []column{number("at"), text("stage"), number("takes")}, rows)
	p.prose("%s. It ends at %v.", outcomeWords[t.Outcome], t.End)
	if t.Marginal {
		p.prose("It could go either way: hosts look for errors once a second, and this shows half a second.")
	}
	switch {
	case t.Remedy != nil:
		p.prose("%v is sure to survive it.", t.Remedy)
	case !t.Survives && r.Active:
		p.prose("No value of HCCL_OP_RETRY_PARAMS is sure to survive it under these timeouts.")
	}
}

func (r Retry) printTuning(p *page) {
	t := r.Tuning
	p.blank()
	p.prose("Time lost for each day of work, if a restart costs %s (%d outages in %d jobs of %s, seed %d):", duration(t.Restart), t.Drawn, t.Jobs, duration(t.Length), t.Seed)
	var rows [][]string
	add := func(label string, l *retry.Loss) {
		if l != nil {
			rows = append(rows, []string{
				label, fmt.Sprintf("%.1f%%", 100*l.Survival), duration(l.Stalls), duration(l.Restarts), duration(l.Sharing), duration(l.Overhead), duration(l.Total), duration(l.Error),
			})
		}
	}
	add("off", &t.Off)
	add("current", t.Current)
	add("best", t.Best)
	p.table("  ", []column{
		text("retry"), number("survived"), number("stalls"), number("restarts"), number("shared NIC"), number("overhead"), number("total"), number("std. error"),
	}, rows)
	switch {
	case t.Pays:
		p.prose("The best is %v. It pays while retry's standing overhead, here %.2f%%, is below %.2f%%.", t.Best.Params, 100*t.Slowdown, 100*t.BreakEven)
	case t.Best != nil:
		p.prose("Leave retry off: even the best setting, %v, gains nothing clear at these rates.", t.Best.Params)
	}
}

func (r Retry) printLimits(p *page) {
	if len(r.Limits) == 0 {
		return
	}
	var rows [][]string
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
		rows = append(rows, []string{l.Link.String(), faultWords[l.Fault], limit(l.Without), limit(l.With)})
	}
	p.blank()
	p.prose("The longest outage that the op is sure to survive:")
	p.table("  ", []column{text("link"), text("fault"), number("retry off"), number("current")}, rows)
}

func (r Retry) printExports(p *page) {
	if len(r.Env) == 0 {
		return
	}
	p.blank()
	p.prose("Set these alike on every rank:")
	for _, v := range r.Env.Sorted() {
		p.line("  " + v.Export())
	}
	if r.ReservedPorts != "" {
		p.prose("Reserve HCCL's ports on every host. This replaces the list, so add any that are reserved now:")
		p.line("  sysctl -w net.ipv4.ip_local_reserved_ports=" + r.ReservedPorts)
	}
}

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

// records are the settings that were tried, or else the timeline, or else the limits.
func (r Retry) records() [][]string {
	switch {
	case r.Tuning != nil:
		return lossRecords(r.Tuning)
	case r.Timeline != nil:
		records := [][]string{{"stage", "from_us", "to_us", "outcome"}}
		for _, e := range r.Timeline.Events {
			records = append(records, []string{string(e.Stage), exact(e.From), exact(e.To), string(r.Timeline.Outcome)})
		}
		return records
	}
	records := [][]string{{"link", "fault", "without_retry_us", "with_retry_us"}}
	for _, l := range r.Limits {
		records = append(records, []string{l.Link.String(), string(l.Fault), exact(l.Without), exact(l.With)})
	}
	return records
}

func lossRecords(t *retry.Tuning) [][]string {
	records := [][]string{{
		"max_cnt", "hold_time_us", "interval_time_us", "survival", "stalls_us", "restarts_us", "shared_nic_us", "overhead_us", "lost_us_per_day", "standard_error_us",
	}}
	for _, l := range append([]retry.Loss{t.Off}, t.Candidates...) {
		var params retry.Params
		if l.Params != nil {
			params = *l.Params
		}
		records = append(records, []string{
			strconv.Itoa(params.MaxCnt), exact(params.HoldTime), exact(params.IntervalTime), exact(l.Survival),
			exact(l.Stalls), exact(l.Restarts), exact(l.Sharing), exact(l.Overhead), exact(l.Total), exact(l.Error),
		})
	}
	return records
}
