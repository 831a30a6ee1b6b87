package fit

import (
	"context"
	"errors"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"hcclsim/calibrate"
)

// solver minimises a soft-L1 loss on the residuals and on the distance from the prior, by Levenberg-Marquardt steps
// on reweighted least squares. gonum/optimize has no least-squares method, and its general ones need
// many times the replays.
type solver struct {
	*problem
	free    []int   // the parameters that may move
	heldOut []bool  // by observation; nil for none
	noise   float64 // the residual at which the loss turns from squared to absolute
}

// point is a value of every parameter, with the residuals that it gives.
type point struct{ x, residuals []float64 }

func (s *solver) at(ctx context.Context, x []float64) (point, error) {
	for k, parameter := range s.parameters {
		if parameter.IsEfficiency() {
			x[k] = min(x[k], 0)
		}
	}
	residuals, err := s.residuals(ctx, x)
	return point{x, residuals}, err
}

func (s *solver) weight(i int) float64 {
	if s.heldOut != nil && s.heldOut[i] {
		return 0
	}
	return s.observations[i].weight
}

func (s *solver) loss(at point) float64 {
	var loss float64
	for i, residual := range at.residuals {
		loss += s.weight(i) * (math.Hypot(1, residual/s.noise) - 1)
	}
	for _, k := range s.free {
		tail := s.parameters[k].tail()
		loss += tail * tail * (math.Hypot(1, s.strayed(at, k)/tail) - 1)
	}
	return loss
}

// tail is the distance from the prior, in its widths, beyond which a cost's loss grows only linearly: some
// clusters are simply unlike the preset's. A narrow prior then pulls no harder than a usual one, so that a
// slow link moves its efficiency, and not some looser cost.
func (p parameter) tail() float64 { return 3 * min(1, p.width/leastWidth) }

func (s *solver) strayed(at point, k int) float64 {
	return (at.x[k] - s.parameters[k].prior) / s.parameters[k].width
}

// estimateNoise is the residuals' robust standard deviation. No benchmark repeats to better than 1%.
func estimateNoise(residuals []float64) float64 {
	const medianToDeviation, least = 1.4826, 0.01
	return max(least, medianToDeviation*absQuantile(0.5, residuals))
}

func absQuantile(share float64, values []float64) float64 {
	sizes := make([]float64, len(values))
	for i, value := range values {
		sizes[i] = math.Abs(value)
	}
	return calibrate.Quantile(share, sizes)
}

// jacobian differentiates the residuals by the free parameters. The step is wide enough to see past
// the small kinks that floors and caps leave.
func (s *solver) jacobian(ctx context.Context, at point) (*mat.Dense, error) {
	const step = 0.01
	costs, jacobian := s.costs(at.x), mat.NewDense(len(s.observations), len(s.free), nil)
	return jacobian, s.each(ctx, func(ctx context.Context, i int) error {
		o := &s.observations[i]
		moved := costs
		for column, k := range s.free {
			if s.weight(i) == 0 || !slices.Contains(o.reads, k) {
				continue
			}
			moved = costs
			*s.parameters[k].In(&moved) *= math.Exp(-step)
			residual, err := o.residual(ctx, &moved)
			if err != nil {
				return err
			}
			jacobian.Set(i, column, (at.residuals[i]-residual)/step)
		}
		return nil
	})
}

// linearise gives the loss's Gauss-Newton curvature, and the direction in which it falls.
func (s *solver) linearise(ctx context.Context, at point) (*mat.SymDense, *mat.VecDense, error) {
	jacobian, err := s.jacobian(ctx, at)
	if err != nil {
		return nil, nil, err
	}
	curvature, downhill := mat.NewSymDense(len(s.free), nil), mat.NewVecDense(len(s.free), nil)
	for column, k := range s.free {
		precision := 1 / (s.parameters[k].width * s.parameters[k].width * math.Hypot(1, s.strayed(at, k)/s.parameters[k].tail()))
		curvature.SetSym(column, column, precision)
		downhill.SetVec(column, precision*(s.parameters[k].prior-at.x[k]))
	}
	for i, residual := range at.residuals {
		weight := s.weight(i) / (s.noise * math.Hypot(s.noise, residual))
		curvature.SymRankOne(curvature, weight, jacobian.RowView(i))
		downhill.AddScaledVec(downhill, -weight*residual, jacobian.RowView(i))
	}
	return curvature, downhill, nil
}

// descend takes at most that many steps downhill.
func (s *solver) descend(ctx context.Context, from point, steps int) (point, error) {
	const settled = 0.02 // in the loss, whose unit is one observation's worth
	for ; steps > 0 && len(s.free) > 0; steps-- {
		next, err := s.step(ctx, from)
		if err != nil || s.loss(from)-s.loss(next) < settled {
			return next, err
		}
		from = next
	}
	return from, nil
}

var errSingular = errors.New("the measurements give the fit nothing finite to work on")

// step damps the Gauss-Newton step until it lowers the loss. If none does, it stays.
func (s *solver) step(ctx context.Context, from point) (point, error) {
	const longest = 0.7 // about a factor of two, beyond which the linear model is not to be trusted
	curvature, downhill, err := s.linearise(ctx, from)
	if err != nil {
		return from, err
	}
	for _, damping := range [...]float64{0, 0.01, 0.1, 1, 10} {
		damped := mat.NewSymDense(len(s.free), nil)
		damped.CopySym(curvature)
		for i := range s.free {
			damped.SetSym(i, i, curvature.At(i, i)*(1+damping))
		}
		var factors mat.Cholesky
		var move mat.VecDense
		if !factors.Factorize(damped) || factors.SolveVecTo(&move, downhill) != nil {
			return from, errSingular
		}
		x, scale := slices.Clone(from.x), min(1, longest/move.Norm(math.Inf(1)))
		for column, k := range s.free {
			x[k] += scale * move.AtVec(column)
		}
		if next, err := s.at(ctx, x); err != nil || s.loss(next) < s.loss(from) {
			return next, err
		}
	}
	return from, nil
}

// deviations are the standard deviations that a curvature gives to some of its columns, the others held fixed.
func deviations(curvature *mat.SymDense, columns []int) ([]float64, error) {
	var part, covariance mat.SymDense
	var factors mat.Cholesky
	if part.SubsetSym(curvature, columns); !factors.Factorize(&part) || factors.InverseTo(&covariance) != nil {
		return nil, errSingular
	}
	result := make([]float64, len(columns))
	for i := range result {
		result[i] = math.Sqrt(covariance.At(i, i))
	}
	return result, nil
}
