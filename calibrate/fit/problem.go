package fit

import (
	"context"
	"fmt"
	"math"

	"hcclsim/calibrate"
	"hcclsim/model"
	"hcclsim/planner/predict"
)

// parameter is a cost that some measurement depends on. The fit works on its logarithm.
type parameter struct {
	model.Cost
	prior, width float64
	optional     bool // it is off unless the data demand it
}

// observation is a measurement that is ready to be predicted again and again.
type observation struct {
	*calibrate.Case
	prepared *predict.Prepared
	weight   float64
	expected bool  // it lies in the range that the prior gives it, which holds the model's known misses
	curve    int   // neighbours on one curve are held out together, since they predict each other too well
	reads    []int // the parameters that its time depends on
}

// problem is the measurements, and the costs that they may move.
type problem struct {
	base         model.Costs
	parameters   []parameter
	observations []observation
}

// The prior is at least this wide, so that a cluster unlike the preset's can still be fitted.
const (
	leastEfficiencyWidth = 0.1
	leastWidth           = 0.4
	seedWidth            = 1
)

func newProblem(ctx context.Context, cases []calibrate.Case, basis model.CostBasis) (*problem, error) {
	p := &problem{base: basis.Costs, observations: make([]observation, len(cases))}
	for i, cost := range model.CostTable() {
		if value := *cost.In(&p.base); value > 0 {
			least := leastWidth
			if cost.IsEfficiency() {
				least = leastEfficiencyWidth
			}
			p.parameters = append(p.parameters, parameter{cost, math.Log(value), max(least, basis.Uncertainty[i]), false})
		} else if cost.Seed > 0 {
			*cost.In(&p.base) = cost.Seed
			p.parameters = append(p.parameters, parameter{cost, math.Log(cost.Seed), seedWidth, true})
		}
	}
	err := predict.Each(ctx, len(cases), nil, func(ctx context.Context, i int) (err error) {
		o := &p.observations[i]
		o.Case = &cases[i]
		if o.prepared, err = o.Predictor.Prepare(ctx, o.Call, o.Run); err != nil {
			return fmt.Errorf("%s:%d: %w", o.File, o.Line, err)
		}
		prior, err := o.Predictor.Estimate(ctx, o.prepared, o.Timing)
		if err != nil {
			return err
		}
		o.expected = prior.Low <= o.Time && o.Time <= prior.High
		return p.findReads(ctx, o)
	})
	p.weigh()
	return p, err
}

// findReads moves each cost far, both ways, since a floor or a cap may hide it at the prior.
func (p *problem) findReads(ctx context.Context, o *observation) error {
	const far = 30
	unmoved, err := o.residual(ctx, &p.base)
	for k, parameter := range p.parameters {
		if parameter.MoE != o.Call.IsMoEKernel() {
			continue
		}
		for _, factor := range [...]float64{far, 1.0 / far} {
			if err != nil {
				return err
			}
			costs := p.base
			*parameter.In(&costs) *= factor
			var moved float64
			if moved, err = o.residual(ctx, &costs); moved != unmoved {
				o.reads = append(o.reads, k)
				break
			}
		}
	}
	return err
}

// weigh keeps a dense sweep from outvoting sparse measurements: n points of one file, op, group and
// decade of size share their errors, and count as the square root of n.
func (p *problem) weigh() {
	type curve struct {
		op                     model.Op
		ranks, servers, decade int
	}
	type cell struct {
		curve
		file string
	}
	cells, counts, curves := make([]cell, len(p.observations)), map[cell]int{}, map[curve]int{}
	for i, o := range p.observations {
		cells[i] = cell{curve{o.Op, o.Ranks, o.Servers, int(math.Log10(float64(o.Bytes)))}, o.File}
		counts[cells[i]]++
		if _, known := curves[cells[i].curve]; !known {
			curves[cells[i].curve] = len(curves)
		}
	}
	for i, cell := range cells {
		p.observations[i].weight = 1 / math.Sqrt(float64(counts[cell]))
		p.observations[i].curve = curves[cell.curve]
	}
}

func (p *problem) priors() []float64 {
	x := make([]float64, len(p.parameters))
	for k, parameter := range p.parameters {
		x[k] = parameter.prior
	}
	return x
}

// preset is the value that a parameter has without a fit.
func (p parameter) preset() float64 {
	if p.optional {
		return math.Inf(-1)
	}
	return p.prior
}

func (p *problem) presets() []float64 {
	x := make([]float64, len(p.parameters))
	for k, parameter := range p.parameters {
		x[k] = parameter.preset()
	}
	return x
}

func (p *problem) costs(x []float64) model.Costs {
	costs := p.base
	for k, parameter := range p.parameters {
		*parameter.In(&costs) = math.Exp(x[k])
	}
	return costs
}

// residual is log(predicted / measured).
func (o *observation) residual(ctx context.Context, costs *model.Costs) (float64, error) {
	times, err := o.prepared.Time(ctx, costs, o.Timing)
	const shortest = 1e-3 * model.Microsecond // keeps the logarithm finite
	return math.Log(float64(max(times.Total, shortest) / o.Time)), err
}

// each visits the observations, spread over the cores in batches, as one alone is too quick to hand over.
func (p *problem) each(ctx context.Context, visit func(ctx context.Context, i int) error) error {
	const batches = 16
	return predict.Each(ctx, batches, nil, func(ctx context.Context, batch int) error {
		for i := batch; i < len(p.observations); i += batches {
			if err := visit(ctx, i); err != nil {
				return err
			}
		}
		return nil
	})
}

func (p *problem) residuals(ctx context.Context, x []float64) ([]float64, error) {
	costs, residuals := p.costs(x), make([]float64, len(p.observations))
	return residuals, p.each(ctx, func(ctx context.Context, i int) (err error) {
		residuals[i], err = p.observations[i].residual(ctx, &costs)
		return err
	})
}
