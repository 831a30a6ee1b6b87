package reports

import (
	"fmt"

	"hcclsim/internal/lists"
	"hcclsim/model"
	"hcclsim/planner/predict"
	"hcclsim/reports/chart"
)

// LateCall is one call with late ranks, under each algorithm.
type LateCall struct {
	Op    model.Op    `json:"op"`
	Bytes model.Bytes `json:"bytes"`
	// Algorithms starts with what runs now. The others follow, the quickest first.
	Algorithms []predict.Delay `json:"algorithms"`
}

func lateRanks(late []predict.Late) string {
	var each []string
	for _, l := range late {
		each = append(each, fmt.Sprintf("rank %d starts %v late", l.Rank, l.By))
	}
	return lists.And(each)
}

func addDelay(b builder, d *predict.Delay) {
	if d != nil {
		b.field("Late", "%v added to %v; %s held up", d.Added, d.OnTime, counted(d.HeldUp, "other rank"))
	}
}

func (s Simulation) addLateCalls(b builder) {
	const mostRows = 12
	for _, call := range s.Late {
		b.titledSection(fmt.Sprintf("How the delay spreads in %v of %v", call.Op, call.Bytes))
		rows := newTable("algorithm", "on time", "with delay", "passed on", "ranks held up", "mean hold-up")
		bars := chart.Bars{Title: fmt.Sprintf("%v of %v, on time and with the delay", call.Op, call.Bytes), Unit: chart.Time}
		for i, d := range call.Algorithms[:min(mostRows, len(call.Algorithms))] {
			name := shortChoice(d.Choice)
			if i == 0 {
				name += " (now)"
			}
			rows.add(textCell(name), timeCell(d.OnTime), timeCell(d.Time()), shareCell(float64(d.Added/predict.Longest(s.Inputs.Late))),
				countCell(d.HeldUp), timeCell(d.MeanAdded))
			bars.Rows = append(bars.Rows, chart.Bar{Label: name + ", on time", Value: float64(d.OnTime), ColourAs: "on time"},
				chart.Bar{Label: name + ", late", Value: float64(d.Time()), ColourAs: "late"})
		}
		b.indented(2).table(rows)
		if more := len(call.Algorithms) - mostRows; more > 0 {
			b.indented(2).prose("--format json has %d more.", more)
		}
		b.chart(call.Op.String()+"-late", bars)
	}
	if s.Late != nil {
		b.gap()
		b.prose("Under 100%% is passed on where the other ranks get work done meanwhile. This is no advice: `plan` checks that an algorithm is safe to set.")
	}
}
