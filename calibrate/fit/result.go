package fit

import (
	"cmp"
	"math"
	"path/filepath"
	"slices"

	"hcclsim/internal/lists"
	"hcclsim/model"
)

// Result is a fit, and how well it went.
type Result struct {
	Calibration *model.Calibration `json:"-"`

	Costs []Change `json:"costs"`
	// Undetermined names the costs that keep the prior's value, as the measurements say too little of them.
	Undetermined []string `json:"undetermined"`
	// Before and After are on the measurements that were fitted. CrossValidated is on those held out in turn.
	Before         Errors `json:"before"`
	After          Errors `json:"after"`
	CrossValidated Errors `json:"cross_validated"`
	// Outliers are far from the fit, which gave them little weight. The worst is first.
	Outliers []Outlier `json:"outliers"`
	// Doubts are reasons not to use the costs. The command stops at them unless it is given --accept.
	Doubts   []Doubt  `json:"doubts"`
	Warnings []string `json:"warnings"`
	Points   int      `json:"points"` // how many measurements were fitted
}

// Change is one fitted cost. Values are in microseconds, bytes per second or shares.
type Change struct {
	Key         string     `json:"key"` // the cost's name in a costs file
	Unit        model.Unit `json:"-"`
	Mechanism   string     `json:"mechanism"`   // what the cost stands for
	Before      float64    `json:"before"`      // the prior's value
	After       float64    `json:"after"`       // the fitted value
	Uncertainty float64    `json:"uncertainty"` // one standard deviation, given the costs that were left alone
}

// Errors summarise |predicted / measured - 1|.
type Errors struct {
	Median float64 `json:"median_error"`
	P90    float64 `json:"p90_error"`
}

// Outlier is a measurement that the fit could not explain.
type Outlier struct {
	File      string      `json:"file"`
	Line      int         `json:"line"`
	Op        model.Op    `json:"op"`
	Ranks     int         `json:"ranks"`
	Bytes     model.Bytes `json:"bytes"`
	Measured  model.Time  `json:"measured_us"`
	Predicted model.Time  `json:"predicted_us"`
}

func (f *fitting) result(product model.Product) *Result {
	r := &Result{
		Calibration: &model.Calibration{Product: product},
		Costs:       []Change{}, Undetermined: []string{}, Outliers: f.outliers(), Points: len(f.observations),
		Before: errorsOf(f.before.residuals), After: errorsOf(f.best.residuals), CrossValidated: errorsOf(f.unseen),
	}
	r.Warnings = r.warnings()
	for k, parameter := range f.parameters {
		column := slices.Index(f.free, k)
		if column < 0 {
			if !parameter.optional {
				r.Undetermined = append(r.Undetermined, parameter.Key)
			}
			continue
		}
		change := Change{
			parameter.Key, parameter.Unit, parameter.Mechanism, math.Exp(parameter.preset()), math.Exp(f.best.x[k]), f.deviations[column],
		}
		r.Costs = append(r.Costs, change)
		r.Calibration.Costs = append(r.Calibration.Costs, model.FittedCost{Key: change.Key, Value: change.After, Uncertainty: change.Uncertainty})
	}
	for _, o := range f.observations {
		r.Calibration.Sources = lists.AppendNew(r.Calibration.Sources, filepath.Base(o.File))
	}
	r.Calibration.Spread, r.Calibration.Covered = f.coverage()
	r.Calibration.Kernels = f.kernelCoverage()
	r.Calibration.Tested, r.Doubts = f.tested, f.doubts(r.Costs)
	return r
}

func errorsOf(residuals []float64) Errors {
	relative := make([]float64, len(residuals))
	for i, residual := range residuals {
		relative[i] = math.Expm1(residual)
	}
	return Errors{Median: absQuantile(0.5, relative), P90: absQuantile(0.9, relative)}
}

func (f *fitting) outliers() []Outlier {
	const deviations, least = 4, 0.25
	outliers := []Outlier{}
	for i, o := range f.observations {
		if residual := f.best.residuals[i]; math.Abs(residual) > max(least, deviations*f.noise) {
			outliers = append(outliers, Outlier{o.File, o.Line, o.Op, o.Ranks, o.Bytes, o.Time, o.Time * model.Time(math.Exp(residual))})
		}
	}
	distance := func(o Outlier) float64 { return math.Abs(math.Log(float64(o.Predicted / o.Measured))) }
	slices.SortStableFunc(outliers, func(a, b Outlier) int { return cmp.Compare(distance(b), distance(a)) })
	return outliers
}

// poorFit is a median error that points to a wrong description rather than to noise.
const poorFit = 0.15

func (r *Result) warnings() []string {
	warnings := []string{}
	// Where the prior was right already, a fit is a little worse by chance.
	const chance, floor = 1.25, 0.02
	if r.CrossValidated.Median > chance*r.Before.Median+floor {
		warnings = append(warnings,
			"on measurements that it did not see, the fit is worse than the costs it started from. Measure more sizes, ops and groups.")
	}
	if r.After.Median > poorFit {
		warnings = append(warnings,
			"the fitted costs still miss these measurements widely. Check the topology's bandwidths and NIC count, and the measurements' timing.")
	}
	return warnings
}
