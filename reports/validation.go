package reports

import (
	"fmt"
	"slices"
	"strconv"

	"hcclsim/calibrate"
	"hcclsim/internal/lists"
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

const errorsKey = "An error is predicted/measured - 1. Median and p90 are of its absolute value; bias is its median, " +
	"and positive where predictions are too slow. Width is the median of (high - low)/predicted."

func (v Validation) print(p *page) {
	v.printSummary(p)
	v.printWorst(p)
	p.blank()
	p.line("Errors by op and size")
	printSubsets(p, v.Validation)
	p.blank()
	p.prose("%s", errorsKey)
	v.printRemarks(p)
}

func (v Validation) printSummary(p *page) {
	costs := "the preset's costs"
	if v.Inputs.Costs != "" {
		costs = "costs from " + v.Inputs.Costs
	}
	p.prose("%s: %s; %s", v.Inputs.Topology, under(v.Inputs.Layout, v.Inputs.CANN), costs)
	p.prose("%s: median error %s, 90th percentile %s; %s inside the predicted range.",
		counted(v.Count, "measurement"), percent(v.MedianError), percent(v.P90Error), percent(v.InRange))
	if len(v.Failed) > 0 {
		p.prose("Left out: %s, listed on standard error.", counted(len(v.Failed), "failure"))
	}
}

func (v Validation) printRemarks(p *page) {
	printNotes(p, v.Notes)
	caveats(p, append(slices.Clone(v.Caveats), "Errors on measurements that the costs were fitted to understate those on others."))
}

func (v Validation) worst() []calibrate.Comparison { return v.Worst()[:min(v.Listed, v.Count)] }

func (v Validation) printWorst(p *page) {
	worst := v.worst()
	if len(worst) == 0 {
		return
	}
	var files []string
	rows := make([][]string, len(worst))
	for i, c := range worst {
		files = lists.AppendNew(files, c.File)
		rows[i] = append(comparedCells(c), fmt.Sprintf("[%d]:%d", slices.Index(files, c.File)+1, c.Line))
	}
	p.blank()
	p.line("Worst points first")
	p.table("  ", comparedColumns(), rows)
	for i, file := range files {
		p.line(fmt.Sprintf("  [%d] %s", i+1, file))
	}
}

func comparedColumns() []column {
	return []column{
		text("op"), number("ranks"), number("size"), number("measured"), number("predicted"), number("range"), number("error"), text("line"),
	}
}

// comparedCells fills all of those columns but the last.
func comparedCells(c calibrate.Comparison) []string {
	return []string{
		c.Op.String(), strconv.Itoa(c.Ranks), c.Bytes.String(), c.Measured.String(), c.Predicted.String(),
		span(c.Low.String(), c.High.String()), signedError(c.Error),
	}
}

func printSubsets(p *page, v *calibrate.Validation) {
	var rows [][]string
	for _, s := range slices.Concat(v.ByOp, v.BySize, []calibrate.Subset{{Name: "all", Accuracy: v.Accuracy}}) {
		rows = append(rows, []string{
			s.Name, strconv.Itoa(s.Count), percent(s.MedianError), percent(s.P90Error), signedError(s.Bias),
			percent(s.InRange), percent(s.MedianWidth),
		})
	}
	p.table("  ", []column{
		text("points"), number("count"), number("median"), number("p90"), number("bias"), number("in range"), number("width"),
	}, rows)
}

func signedError(share float64) string {
	words := percent(share)
	if share > 0 && words != "0%" {
		return "+" + words
	}
	return words
}

func (v Validation) records() [][]string {
	records := [][]string{{
		"op", "ranks", "servers", "stride", "bytes", "dtype", "timing", "measured_us", "predicted_us", "low_us", "high_us",
		"error", "in_range", "evidence", "executor", "level1", "level2", "env", "file", "line",
	}}
	for _, c := range v.Points {
		records = append(records, []string{
			c.Op.String(), strconv.Itoa(c.Ranks), strconv.Itoa(c.Servers), strconv.Itoa(c.Stride), exactBytes(c.Bytes),
			c.DType.String(), c.Timing.String(), exact(c.Measured), exact(c.Predicted), exact(c.Low), exact(c.High),
			exact(c.Error), strconv.FormatBool(c.InRange), string(c.Evidence), c.Executor, c.Level1, c.Level2,
			assignments(c.Env), pathCell(c.File), strconv.Itoa(c.Line),
		})
	}
	return records
}

// pathCell keeps a spreadsheet from taking a file's name for a formula. The path still names the same file.
func pathCell(path string) string {
	if isFormula(path) {
		return "./" + path
	}
	return path
}
