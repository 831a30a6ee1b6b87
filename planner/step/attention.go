package step

import (
	"cmp"

	"hcclsim/model"
)

func (j *job) addAttention(p *passes) {
	s, tokens, hidden := j.Shape, j.tokens(), float64(j.Shape.Hidden)
	projected := j.split(s.Query + s.Key + s.Value)
	if s.KVRank > 0 { // MLA projects down on every rank, and then up
		p.addLinear(j.costs.linear(j.ownTokens(), hidden, float64(s.QueryRank+s.KVRank)))
		p.addLinear(j.costs.linear(tokens, float64(s.KVRank), j.split(s.Key+s.Value)))
		j.addColumn(p, j.costs.linear(tokens, float64(cmp.Or(s.QueryRank, s.Hidden)), j.split(s.Query)))
	} else {
		j.addColumn(p, j.costs.linear(tokens, hidden, projected))
	}
	j.elementwise(p, kernel{4, 4}, tokens*projected) // splitting and transposing the heads
	if j.RoPE {
		j.elementwise(p, either(j.FusedRoPE, kernel{4, 2}, kernel{20, 14}), tokens*j.split(s.Query+s.Key))
	}
	forward, backward := j.scores()
	p.addCompute(forward, backward)
	j.addContext(p, forward, backward)
	j.addRow(p, j.costs.linear(tokens, j.split(s.Output), hidden))
}

// causalKeys is how many keys a query attends to, on average.
func (j *job) causalKeys() float64 {
	sequence := float64(j.Sequence)
	window := min(sequence, float64(cmp.Or(j.Window, j.Sequence)))
	return window - window*window/(2*sequence)
}

// scores is the time of attention proper.
func (j *job) scores() (forward, backward model.Time) {
	c, sequence := j.costs, float64(j.Sequence)
	flopsPerKey := 2 * j.tokens() * j.split(j.Shape.Query+j.Shape.Output)
	if j.FlashAttention {
		keys := either(j.GeneralMask || j.ALiBi, sequence, j.causalKeys())
		block := sequence / float64(j.ring())
		forward = flopsAt(flopsPerKey*keys, c[attentionRate]*block/(block+attentionRamp)) + c.operators(float64(j.ring()))
		return forward, attentionBackward * forward
	}
	// The scores are written, read and written by the softmax, and read again. A bias and dropout each pass over them too.
	bytes := 8 + either(j.ALiBi, 6.0, 0) + either(j.AttentionDropout, 5.0, 0)
	products := flopsAt(flopsPerKey*sequence, batchedShare*c[matmulRate])
	softmax := c.vector(bytes*j.tokens()*sequence*j.split(j.Shape.Heads)) + c.operators(4)
	forward = products + softmax
	return forward, 2*products + vectorBackward*softmax + either(j.Recompute.Selective, forward, 0)
}

// ring is the part of CP that passes keys and values round.
func (j *job) ring() int { return j.CP / max(j.Ulysses, 1) }

// addContext adds CP's traffic. A ring's hops hide behind attention's blocks, and Ulysses's exchanges behind nothing.
func (j *job) addContext(p *passes, forward, backward model.Time) {
	s := j.Shape
	if j.Ulysses > 1 {
		var exchanges model.Time
		for _, width := range [...]int{s.Query, s.Key, s.Value, s.Output} {
			exchanges += j.time(ulyssesRole, model.AllToAll, j.tokens()*j.split(width), j.DType)
		}
		p.addExposed(ulyssesRole, exchanges, exchanges)
	}
	if ring := model.Time(j.ring()); ring > 1 {
		hop := j.time(ringRole, model.SendRecv, j.tokens()*j.split(s.Key+s.Value), j.DType)
		p.addExposed(ringRole, (ring-1)*exposed(hop, forward/ring), (ring-1)*exposed(2*hop, backward/ring)+hop)
		// Each block's output is merged with the others', in fp32.
		j.elementwise(p, kernel{12 * float64(ring-1), 6 * float64(ring-1)}, j.tokens()*j.split(s.Output))
	}
}
