package reports

import (
	"cmp"
	"strings"

	"hcclsim/model"
	"hcclsim/reports/chart"
)

func (r BuffSize) compose(d *document) {
	d.title("HCCL_BUFFSIZE for %s", cmp.Or(r.Workload, r.Inputs.Topology))
	p := d.page()
	r.printQuestion(p)
	r.printAdvice(p)
	if !r.Flat {
		d.heading("Time against memory")
		d.chart("time-by-size", r.timeBy("Time against HCCL_BUFFSIZE", chart.Axis{Label: "HCCL_BUFFSIZE", Unit: chart.Count, Log: true}, false))
		d.chart("time-by-memory", r.timeBy("Time against device memory", chart.Axis{Label: "memory per rank", Unit: chart.Bytes, Log: true}, true))
		r.printSweep(p)
	}
	d.heading("Communicators")
	r.printCommunicators(p)
	if r.MoE != nil {
		d.heading("MoE floors")
		r.printWindow(p)
		d.chart("floors", Floors{r.MoE}.bars())
	}
	d.heading("How far to trust this")
	printNotes(p, r.Notes)
	caveats(p, r.Caveats)
}

func (r BuffSize) timeBy(title string, x chart.Axis, memory bool) chart.Chart {
	lines := chart.Lines{Title: title, X: x, Y: chart.Axis{Label: "time", Unit: chart.Time, Log: true}}
	curve := chart.Series{Name: "predicted, with its range"}
	for _, point := range r.Points {
		at := float64(point.SizeMB)
		if memory {
			at = float64(model.Bytes(point.MemoryMiB) * model.MiB)
		}
		curve.Points = append(curve.Points, chart.XY{X: at, Y: float64(point.Time)})
		curve.Low, curve.High = append(curve.Low, float64(point.Low)), append(curve.High, float64(point.High))
		point.BelowFloor, point.OverBudget = false, false // stretches of the curve, which no one line marks
		if marks := r.marks(point); marks != nil {
			lines.Marks = append(lines.Marks, chart.Mark{X: at, Label: strings.Join(marks, ", ")})
		}
	}
	lines.Series = []chart.Series{curve}
	return lines
}
