package reports

import (
	"fmt"
	"slices"
	"strconv"

	"hcclsim/internal/lists"
	"hcclsim/model"
	"hcclsim/planner/predict"
)

// Simulation is the report of `simulate`.
type Simulation struct {
	Inputs predict.Inputs `json:"inputs"`
	*predict.Simulation
}

func (s Simulation) print(p *page) {
	heading(p, s.Inputs)
	if len(s.Results) == 1 || s.Results[0].Explanation != nil {
		for _, result := range s.Results {
			p.blank()
			printPrediction(p, result)
		}
	} else {
		for _, op := range s.Inputs.Ops {
			p.blank()
			printSweep(p, op, s.Results)
		}
		p.blank()
		p.prose("Bandwidths are in GB/s. The limit is the physical one, for any algorithm. Give one size, or --explain, for the phases.")
	}
	if len(s.Cliffs) > 0 {
		p.blank()
		printCliffs(p, s.Cliffs)
	}
	caveats(p, s.Caveats)
}

// printSweep gives each size of an op one line.
func printSweep(p *page, op model.Op, results []predict.Prediction) {
	var rows [][]string
	var notes []string
	for _, r := range results {
		if r.Op != op {
			continue
		}
		rows = append(rows, []string{
			r.Bytes.String(), r.Time.String(), r.Bound.String(), gigabytes(r.AlgorithmRate), gigabytes(r.BusRate),
			string(r.BoundBy), strconv.Itoa(r.Loops), shortChoice(r.Choice),
		})
		notes = lists.AppendNew(notes, r.Notes...)
	}
	p.prose("%v", op)
	p.table("  ", []column{
		number("size"), number("time"), number("limit"), number("algbw"), number("busbw"),
		text("bound by"), number("loops"), text("runs"),
	}, rows)
	for _, note := range notes {
		p.item("  Note: ", "%s", note)
	}
}

func gigabytes(rate model.Rate) string { return fmt.Sprintf("%.2f", float64(rate/model.GBps)) }

// printPrediction gives one call in full.
func printPrediction(p *page, r predict.Prediction) {
	p.prose("%v of %v on %s: %v (%v range %v to %v)", r.Op, r.Bytes, counted(r.Ranks, "rank"), r.Time, r.Evidence, r.Low, r.High)
	if r.Driver != model.NoDriver {
		p.field("Runs", "%s", fullChoice(r.Choice))
	}
	if r.Terms.Buffer != "" {
		p.field("Loops", "%d through %s", r.Loops, r.Terms.Buffer)
	}
	for _, note := range r.Notes {
		p.field("Note", "%s", note)
	}
	if e := r.Explanation; e != nil {
		p.field("Because", "%s", e.Reason)
		p.field("Smaller", "%s", boundary("up to", e.Below))
		p.field("Larger", "%s", boundary("from", e.Above))
	}
	p.field("Bandwidth", "%v algorithm, %v bus", r.AlgorithmRate, r.BusRate)
	if link := r.Busiest; link != nil {
		p.field("Bound by", "%s; the busiest link (%s) needs %v for its bytes", r.BoundBy, link.Name, link.Busy)
	}
	if r.Bound > 0 {
		p.field("Limit", "%.1f times the physical limit of %v, set by %s", float64(r.Time/r.Bound), r.Bound, r.TightestCut)
	}
	printPhases(p, r)
}

func printPhases(p *page, r predict.Prediction) {
	phases := r.Phases
	if r.Launch > 0 {
		phases = append(slices.Clone(phases), predict.Phase{Name: "launch and host", Time: r.Launch})
	}
	if len(phases) < 2 {
		return
	}
	rows := make([][]string, len(phases))
	for i, phase := range phases {
		rows[i] = []string{orDash(phase.Name), phase.Time.String(), percent(float64(phase.Time / r.Time)), "", ""}
		if link := phase.Busiest; link != nil {
			rows[i][3], rows[i][4] = link.Link.String(), link.Busy.String()
		}
	}
	p.blank()
	p.table("  ", []column{text("phase"), number("time"), number("share"), text("busiest link"), number("busy for")}, rows)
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

func (s Simulation) records() [][]string {
	records := [][]string{{
		"op", "ranks", "bytes", "time_us", "low_us", "high_us", "bound_us", "evidence",
		"executor", "level1", "level2", "loops", "expansion", "algbw_bytes_per_s", "busbw_bytes_per_s", "bound_by",
	}}
	for _, r := range s.Results {
		records = append(records, []string{
			r.Op.String(), strconv.Itoa(r.Ranks), exactBytes(r.Bytes), exact(r.Time), exact(r.Low), exact(r.High),
			exact(r.Bound), string(r.Evidence), r.Executor, r.Level1, r.Level2, strconv.Itoa(r.Loops),
			r.Driver.String(), exact(r.AlgorithmRate), exact(r.BusRate), string(r.BoundBy),
		})
	}
	return records
}
