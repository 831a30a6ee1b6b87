package reports

import (
	"fmt"
	"path/filepath"
	"slices"

	"hcclsim/calibrate"
	"hcclsim/internal/lists"
	"hcclsim/model"
	"hcclsim/planner/predict"
)

// ValidationInputs records what a validation was computed from.
type ValidationInputs struct {
	predict.ClusterInputs
	Files []string `json:"files"`
}

// Validation is the report of `validate`.
type Validation struct {
	Inputs ValidationInputs `json:"inputs"`
	*calibrate.Validation
	Failed []calibrate.Failure `json:"failed"`
	// Listed is how many of the worst points the table shows. JSON and CSV have them all.
	Listed int `json:"-"`
}

func (v Validation) build(b builder) {
	b.title("Predictions against measurements on %s", filepath.Base(v.Inputs.Topology))
	v.addSummary(b)
	v.addWorst(b)
	addAccuracy(b, v.Validation)
	addMeasured(b.only(webPage), v.Points)
	b.only(webPage).section("How far to trust this")
	b.notes(v.Notes)
	addEvidence(b, evidenceOfPoints(v.Validation), v.Caveats)
	b.prose("Errors on measurements that the costs were fitted to understate those on others.")
	v.addSlow(b.only(anyText))
}

func (v Validation) addSummary(b builder) {
	costs := "the preset's costs"
	if v.Inputs.Costs != "" {
		costs = "costs from " + v.Inputs.Costs
	}
	b.prose("%s: %s; %s", v.Inputs.Topology, under(v.Inputs.Layout, v.Inputs.CANN), costs)
	b.prose("%s: median error %s, 90th percentile %s; %s inside the predicted range.",
		counted(v.Count, "measurement"), model.Percent(v.MedianError), model.Percent(v.P90Error), model.Percent(v.InRange))
	if len(v.Failed) > 0 {
		b.prose("Left out: %s, listed on standard error.", counted(len(v.Failed), "failure"))
	}
	v.addSlow(b.only(webPage))
}

func (v Validation) addSlow(b builder) {
	if len(v.Slow) == 0 {
		return
	}
	others := ""
	if len(v.Slow) > 1 {
		others = fmt.Sprintf(", and %d more are slow", len(v.Slow)-1)
	}
	b.gap()
	b.item("Warning: ", "the cluster is not even, whatever lies inside the range. Large calls of %s took %.2f times as long as the same calls "+
		"elsewhere%s. Give `hcclsim diagnose` the same arguments to find the cause.", v.Slow[0].Site, v.Slow[0].Ratio, others)
}

// addWorst numbers the files in a terminal, where their names would make the table too wide.
func (v Validation) addWorst(b builder) {
	worst := v.Worst()[:min(v.Listed, v.Count)]
	if len(worst) == 0 {
		return
	}
	b.titledSection("Worst points first")
	b.only(webPage).table(comparedTable(worst, func(file string) string { return file }))
	var files []string
	terminal := b.only(anyText).indented(2)
	terminal.table(comparedTable(worst, func(file string) string {
		files = lists.AppendNew(files, file)
		return fmt.Sprintf("[%d]", slices.Index(files, file)+1)
	}))
	for i, file := range files {
		terminal.code(fmt.Sprintf("[%d] %s", i+1, file))
	}
}

func (v Validation) data() *table {
	rows := newTable(
		"op", "ranks", "servers", "stride", "bytes", "dtype", "timing", "measured_us", "predicted_us", "low_us", "high_us",
		"error", "in_range", "evidence", "executor", "level1", "level2", "env", "file", "line", "on_servers",
	)
	for _, c := range v.Points {
		rows.add(
			nameCell(c.Op), countCell(c.Ranks), countCell(c.Servers), countCell(c.Stride), bytesCell(c.Bytes),
			nameCell(c.DType), nameCell(c.Timing), timeCell(c.Measured), timeCell(c.Predicted), timeCell(c.Low), timeCell(c.High),
			shareCell(c.Error), boolCell(c.InRange), textCell(c.Evidence), textCell(c.Executor), textCell(c.Level1), textCell(c.Level2),
			textCell(assignments(c.Env)), pathCell(c.File), countCell(c.Line), textCell(c.OnServers.String()),
		)
	}
	return rows
}

func comparedTable(points []calibrate.Comparison, nameOf func(file string) string) *table {
	rows := newTable("op", "ranks", "size", "measured", "predicted", "range", "error", "line")
	for _, c := range points {
		rows.add(textCell(c.Name()), countCell(c.Ranks), bytesCell(c.Bytes), timeCell(c.Measured),
			timeCell(c.Predicted), rangeCell(c.Low, c.High),
			amountCell(signedError(c.Error)), textCell(fmt.Sprintf("%s:%d", nameOf(c.File), c.Line)))
	}
	return rows
}
