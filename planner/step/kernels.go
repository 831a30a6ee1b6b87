package step

import "hcclsim/model"

// These are counted or taken from kernel tables, and no fit moves them.
const (
	matmulEdge        = 100  // rows or columns that a product's ramp-up is worth
	attentionRamp     = 1800 // the sequence at which fused attention reaches half its rate
	attentionBackward = 2.5  // times the forward pass, as the scores are computed again
	batchedShare      = 0.6  // of the matmul rate, for the small products of unfused attention
	vectorBackward    = 1.7  // times the forward pass's bytes
	elementBytes      = 2
	// interference is what a hidden collective still costs, as a share of the time that it overlaps.
	interference = 0.15
)

func (c *costs) operators(count float64) model.Time { return model.Time(count * c[operatorTime]) }

func flopsAt(flops, teraflops float64) model.Time { return model.Time(flops / teraflops / 1e6) }

// vector is the time to move so many bytes of the device's memory.
func (c *costs) vector(bytes float64) model.Time { return model.Time(bytes / c[vectorRate] / 1e3) }

// matmul is the time of (m x k) by (k x n).
func (c *costs) matmul(m, n, k float64) model.Time {
	cube := flopsAt(2*m*n*k*(1+matmulEdge/m+matmulEdge/n), c[matmulRate])
	return c.operators(1) + max(cube, c.vector(elementBytes*(m*n+m*k+n*k)))
}

// linear is the three products of a linear layer.
type linear struct{ forward, inputGradient, weightGradient model.Time }

func (c *costs) linear(tokens, in, out float64) linear {
	return linear{c.matmul(tokens, out, in), c.matmul(tokens, in, out), c.matmul(out, in, tokens)}
}

// exposed is what a collective adds when it runs beside some work.
func exposed(collective, work model.Time) model.Time {
	return max(0, collective-work) + interference*min(collective, work)
}

// fused is what a collective adds when one operator runs it and its matmul, tile by tile.
func (c *costs) fused(collective, product model.Time) model.Time {
	return collective - model.Time(min(c[fusedHiding], 1))*min(collective, product)
}
