// Package fit finds the costs under which the engine best reproduces measured times.
package fit

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"hcclsim/calibrate"
	"hcclsim/internal/input"
	"hcclsim/model"
	"hcclsim/planner/predict"
)

const (
	starts = 8
	folds  = 5
	// stages is the number of progress reports: one for each start and fold, and one for the final fit.
	stages = starts + 1 + folds
)

// Costs fits the costs to the cases, with the basis as the prior. Progress may be nil.
// It refuses impossible times. Whether to go on despite the result's Doubts is the caller's choice.
func Costs(ctx context.Context, product model.Product, cases []calibrate.Case, basis model.CostBasis, progress predict.Progress) (*Result, error) {
	if len(cases) == 0 {
		return nil, &input.Error{Problem: "there are no measurements to fit", Fix: "give a file with at least one row that did not fail"}
	}
	if err := refuseImpossible(cases); err != nil {
		return nil, err
	}
	p, err := newProblem(ctx, cases, basis)
	if err != nil {
		return nil, err
	}
	f := &fitting{solver: solver{problem: p, free: p.read()}, progress: progress}
	for _, stage := range []func(context.Context) error{f.search, f.dropUnneeded, f.dropUndetermined, f.crossValidate, f.findTested, f.findSlowNICs} {
		if err := stage(ctx); err != nil {
			return nil, err
		}
	}
	result := f.result(product)
	result.Calibration.QuotedPrior = basis.Public == nil
	return result, nil
}

// fitting is one fit, from stage to stage.
type fitting struct {
	solver
	before, best point
	deviations   []float64 // of the free parameters
	unseen       []float64 // each observation's residual under a fit that did not see it
	tested       []string
	slowNICs     []Doubt

	progress predict.Progress
	done     int
}

func (f *fitting) report() {
	if f.done++; f.progress != nil {
		f.progress(f.done, stages)
	}
}

// read lists the parameters that some observation depends on.
func (p *problem) read() []int {
	var read []int
	for _, o := range p.observations {
		read = append(read, o.reads...)
	}
	slices.Sort(read)
	return slices.Compact(read)
}

// search descends from the prior and from other starts, because floors and caps make local minima.
func (f *fitting) search(ctx context.Context) (err error) {
	if f.before, err = f.at(ctx, f.presets()); err != nil {
		return err
	}
	if f.best, err = f.at(ctx, f.priors()); err != nil {
		return err
	}
	// The noise is only known once the fit is near, so the first descents estimate it as they go. They
	// start from a small one, or a cluster far from the prior would pass for noisy, and move no cost.
	const hopefulNoise = 0.03
	f.noise = hopefulNoise
	for range 4 {
		if f.best, err = f.descend(ctx, f.best, 10); err != nil {
			return err
		}
		f.noise = estimateNoise(f.best.residuals)
	}
	f.report()
	random := rand.New(rand.NewPCG(1, 2))
	for start := 1; start < starts; start++ {
		from, err := f.at(ctx, f.start(start, random))
		if err == nil {
			from, err = f.descend(ctx, from, 30)
		}
		if err != nil {
			return err
		}
		if f.loss(from) < f.loss(f.best) {
			f.best = from
		}
		f.report()
	}
	f.noise = estimateNoise(f.best.residuals)
	return nil
}

// start is another place to descend from. The second has longer times and lower caps than the prior: a
// floor or a cap that binds nowhere has no gradient. The rest are drawn from the prior.
func (f *fitting) start(number int, random *rand.Rand) []float64 {
	x := f.priors()
	for _, k := range f.free {
		switch parameter := f.parameters[k]; {
		case number > 1:
			x[k] += parameter.width * random.NormFloat64()
		case parameter.Unit == model.TimeUnit:
			x[k] += parameter.width
		case parameter.Unit == model.RateUnit:
			x[k] -= parameter.width
		}
	}
	return x
}

// dropUnneeded turns off each optional cost without which the fit is nearly as good. One that a few noisy
// points had switched on would spoil predictions for more ranks.
func (f *fitting) dropUnneeded(ctx context.Context) error {
	const worth = 3 // in the loss
	for k, parameter := range f.parameters {
		if !parameter.optional {
			continue
		}
		without := f.solver
		without.free = slices.DeleteFunc(slices.Clone(f.free), func(free int) bool { return free == k })
		x := slices.Clone(f.best.x)
		x[k] = parameter.preset()
		fitted, err := without.at(ctx, x)
		if err == nil {
			fitted, err = without.descend(ctx, fitted, 10)
		}
		if err != nil {
			return err
		}
		if without.loss(fitted) < f.loss(f.best)+worth {
			f.solver, f.best = without, fitted
		}
	}
	return nil
}

// dropUndetermined returns to the preset each cost of which the data say little more than the prior
// did, and fits the rest again. It drops one at a time: of costs that only occur as a sum, one must stay.
func (f *fitting) dropUndetermined(ctx context.Context) error {
	const determined = 0.6 // of the prior's width
	defer f.report()
	if len(f.free) == 0 {
		return nil
	}
	curvature, _, err := f.linearise(ctx, f.best)
	if err != nil {
		return err
	}
	columns := make([]int, len(f.free))
	for i := range columns {
		columns[i] = i
	}
	x := slices.Clone(f.best.x)
	for len(columns) > 0 {
		if f.deviations, err = deviations(curvature, columns); err != nil {
			return err
		}
		relative := make([]float64, len(columns))
		for i, k := range f.free {
			// A cost that the data pull far from its prior is known not to be that, however vague it stays.
			if math.Abs(f.strayed(f.best, k)) < 3 {
				relative[i] = f.deviations[i] / f.parameters[k].width
			}
		}
		worst := slices.Index(relative, slices.Max(relative))
		if relative[worst] <= determined {
			break
		}
		x[f.free[worst]] = f.parameters[f.free[worst]].preset()
		f.free, columns = slices.Delete(f.free, worst, worst+1), slices.Delete(columns, worst, worst+1)
	}
	if f.best, err = f.at(ctx, x); err == nil {
		f.best, err = f.descend(ctx, f.best, 25)
	}
	return err
}

// crossValidate predicts each fifth of the curves from a fit to the rest.
func (f *fitting) crossValidate(ctx context.Context) error {
	f.unseen = make([]float64, len(f.observations))
	for fold := range folds {
		rest := f.solver
		rest.heldOut = make([]bool, len(f.observations))
		for i, o := range f.observations {
			rest.heldOut[i] = o.curve%folds == fold
		}
		fitted, err := rest.descend(ctx, f.best, 8)
		if err != nil {
			return err
		}
		for i, held := range rest.heldOut {
			if held {
				f.unseen[i] = fitted.residuals[i]
			}
		}
		f.report()
	}
	return nil
}
