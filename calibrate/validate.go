package calibrate

import (
	"cmp"
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"

	"hcclsim/algorithms"
	"hcclsim/internal/input"
	"hcclsim/internal/lists"
	"hcclsim/model"
	"hcclsim/planner/predict"
)

// Validation holds predictions against measurements.
type Validation struct {
	Accuracy
	ByOp    []Subset     `json:"by_op"`
	BySize  []Subset     `json:"by_size"`
	Points  []Comparison `json:"points"` // one for each case, in their order
	Notes   []string     `json:"notes"`  // on settings that were ignored or replaced
	Caveats []string     `json:"caveats"`
	// Slow lists where large calls took a tenth longer than the same calls elsewhere, worst first.
	Slow []SlowSite `json:"slow,omitempty"`
}

// Comparison is one measurement and its prediction.
type Comparison struct {
	File    string   `json:"file"`
	Line    int      `json:"line"`
	Op      model.Op `json:"op"`
	Ranks   int      `json:"ranks"`
	Servers int      `json:"servers"`
	Where
	Stride    int               `json:"stride"` // the distance between a server's ranks
	Bytes     model.Bytes       `json:"bytes"`
	DType     model.DType       `json:"dtype"`
	Env       predict.Variables `json:"env"`
	Timing    model.Timing      `json:"timing"`
	Measured  model.Time        `json:"measured_us"`
	Predicted model.Time        `json:"predicted_us"`
	Low       model.Time        `json:"low_us"`
	High      model.Time        `json:"high_us"`
	Error     float64           `json:"error"`    // predicted/measured - 1
	InRange   bool              `json:"in_range"` // the measurement lies from Low to High
	Evidence  predict.Evidence  `json:"evidence"`
	// Kernel is "dispatch" or "combine" where a MoE kernel was measured.
	Kernel string `json:"kernel,omitempty"`
	algorithms.Choice

	caveats []string // of its range
}

// Name is the op, or a MoE kernel's role.
func (c Comparison) Name() string { return cmp.Or(c.Kernel, c.Op.String()) }

// Accuracy sums up some comparisons. All but Count are fractions.
type Accuracy struct {
	Count       int     `json:"count"`        // of the points
	MedianError float64 `json:"median_error"` // of the errors' absolute values
	P90Error    float64 `json:"p90_error"`    // their 90th percentile, interpolated as NumPy does
	Bias        float64 `json:"bias"`         // the median of the signed errors
	InRange     float64 `json:"in_range"`     // the share of measurements inside their prediction's range
	MedianWidth float64 `json:"median_width"` // of (high - low) / predicted
}

// Subset is the accuracy of the points of one op or one range of sizes.
type Subset struct {
	Name string `json:"name"`
	Accuracy
}

// sizeRanges are where, roughly, launch and latency, both, and bandwidth decide a time. Each starts at from and ends below to.
var sizeRanges = []struct {
	name     string
	from, to model.Bytes
}{
	{"below 1 MiB", 0, model.MiB},
	{"1 to 16 MiB", model.MiB, 16 * model.MiB},
	{"from 16 MiB", 16 * model.MiB, math.MaxInt64},
}

// Validate predicts every case with its own Predictor. Large errors are a result, and no failure. Progress may be nil.
func Validate(ctx context.Context, cases []Case, progress predict.Progress) (*Validation, error) {
	if len(cases) == 0 {
		return nil, &input.Error{Problem: "there are no measurements to compare", Fix: "give a file with a row that succeeded"}
	}
	batch, answers := predict.NewBatch(), make([]predict.Answer, len(cases))
	for i, c := range cases {
		answers[i] = batch.Ask(c.Predictor, c.Timing, c.Query())
	}
	if err := batch.Time(ctx, progress, answers...); err != nil {
		return nil, err
	}
	points := make([]Comparison, len(cases))
	for i, c := range cases {
		if err := answers[i].Refusal; err != nil {
			return nil, input.At(err, c.File, c.Line, "")
		}
		points[i] = compare(c, answers[i].Estimate)
	}
	v := summarise(points)
	v.Notes, v.Caveats = remarks(cases, points)
	v.Slow = slowSites(cases, points)
	return v, nil
}

func compare(c Case, estimate predict.Estimate) Comparison {
	return Comparison{
		File: c.File, Line: c.Line, Op: c.Op, Ranks: c.Ranks, Servers: c.Servers, Where: c.Where, Stride: c.Stride, Bytes: c.Bytes,
		DType: c.DType, Env: predict.VariablesOf(c.settings), Timing: c.Timing,
		Measured: c.Time, Predicted: estimate.Time, Low: estimate.Low, High: estimate.High,
		Error: float64(estimate.Time/c.Time) - 1, InRange: estimate.Low <= c.Time && c.Time <= estimate.High,
		Evidence: estimate.Evidence, Kernel: c.Call.MoE.Role(), Choice: c.Run.Choice, caveats: estimate.MissCaveats(),
	}
}

// remarks gathers what the cases' settings and predictors have to say, each sentence once.
func remarks(cases []Case, points []Comparison) (notes, caveats []string) {
	notes = []string{}
	for i, c := range cases {
		notes = lists.AppendNew(lists.AppendNew(notes, c.ignored...), c.Run.Notes...)
		caveats = lists.AppendNew(caveats, c.Predictor.Caveats(points[i].Evidence)...)
		caveats = lists.AppendNew(caveats, points[i].caveats...)
	}
	return notes, caveats
}

func summarise(points []Comparison) *Validation {
	v := &Validation{Accuracy: accuracyOf(points), Points: points}
	var names []string
	for _, op := range model.Ops() {
		names = append(names, op.String())
	}
	for _, name := range append(names, model.MoERoles()...) {
		v.ByOp = appendSubset(v.ByOp, name, points, func(p Comparison) bool { return p.Name() == name })
	}
	for _, r := range sizeRanges {
		v.BySize = appendSubset(v.BySize, r.name, points, func(p Comparison) bool { return r.from <= p.Bytes && p.Bytes < r.to })
	}
	return v
}

// appendSubset adds the accuracy of the points that belong, if there are any.
func appendSubset(subsets []Subset, name string, points []Comparison, belongs func(Comparison) bool) []Subset {
	members := slices.DeleteFunc(slices.Clone(points), func(p Comparison) bool { return !belongs(p) })
	if len(members) == 0 {
		return subsets
	}
	return append(subsets, Subset{Name: name, Accuracy: accuracyOf(members)})
}

func accuracyOf(points []Comparison) Accuracy {
	signed, absolute, widths := make([]float64, len(points)), make([]float64, len(points)), make([]float64, len(points))
	inRange := 0
	for i, p := range points {
		signed[i], absolute[i] = p.Error, math.Abs(p.Error)
		if p.Predicted > 0 {
			widths[i] = float64((p.High - p.Low) / p.Predicted)
		}
		if p.InRange {
			inRange++
		}
	}
	return Accuracy{
		Count: len(points), MedianError: Quantile(0.5, absolute), P90Error: Quantile(0.9, absolute), Bias: Quantile(0.5, signed),
		InRange: float64(inRange) / float64(len(points)), MedianWidth: Quantile(0.5, widths),
	}
}

// Quantile interpolates as NumPy and spreadsheets do, so that a user's own check agrees.
// gonum puts the i-th of n values at i/n, where they put it at (i-1)/(n-1).
func Quantile(share float64, values []float64) float64 {
	n := float64(len(values))
	return stat.Quantile((share*(n-1)+1)/n, stat.LinInterp, slices.Sorted(slices.Values(values)), nil)
}

// Worst lists the points by falling absolute error.
func (v *Validation) Worst() []Comparison {
	return slices.SortedStableFunc(slices.Values(v.Points), func(a, b Comparison) int {
		return cmp.Compare(math.Abs(b.Error), math.Abs(a.Error))
	})
}
