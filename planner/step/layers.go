package step

import (
	"hcclsim/model"
	"hcclsim/scenarios/workload"
)

// work is what a pass holds a rank for.
type work struct {
	compute model.Time
	exposed [roleCount]model.Time
}

func (w *work) add(other work) {
	w.compute += other.compute
	for r := range w.exposed {
		w.exposed[r] += other.exposed[r]
	}
}

func (w *work) total() model.Time {
	sum := w.compute
	for _, time := range w.exposed {
		sum += time
	}
	return sum
}

// passes is one micro-batch's work in some part of the model.
type passes struct{ forward, backward work }

func (p *passes) add(other passes) {
	p.forward.add(other.forward)
	p.backward.add(other.backward)
}

func (p *passes) addCompute(forward, backward model.Time) {
	p.forward.compute += forward
	p.backward.compute += backward
}

func (p *passes) addExposed(r role, forward, backward model.Time) {
	p.forward.exposed[r] += forward
	p.backward.exposed[r] += backward
}

func (p *passes) addLinear(l linear) { p.addCompute(l.forward, l.inputGradient+l.weightGradient) }

// kernel is an elementwise operation: the bytes that it moves forwards for each element, and its operators.
type kernel struct{ bytes, operators float64 }

func either[T any](first bool, a, b T) T {
	if first {
		return a
	}
	return b
}

// elementwise adds a kernel on so many elements, and returns its forward time.
func (j *job) elementwise(p *passes, k kernel, elements float64) model.Time {
	forward := j.costs.vector(k.bytes*elements) + j.costs.operators(k.operators)
	p.addCompute(forward, vectorBackward*forward)
	return forward
}

func (j *job) tokens() float64 { return float64(j.Tokens()) }

// split is a TP rank's share of a width.
func (j *job) split(width int) float64 { return float64(width) / float64(j.TP) }

// ownTokens is those that a rank holds between two blocks.
func (j *job) ownTokens() float64 { return either(j.SP, j.split(j.Tokens()), j.tokens()) }

func (j *job) layer(l workload.Layer) (p passes) {
	hidden := float64(j.Shape.Hidden)
	if l.Attention {
		j.addBlockEnds(&p, l)
		j.addAttention(&p)
	}
	if l.Mamba { // as its projections alone
		j.addBlockEnds(&p, l)
		j.addColumn(&p, j.costs.linear(j.tokens(), hidden, float64(l.Dense)/hidden*2/3))
		j.addRow(&p, j.costs.linear(j.tokens(), float64(l.Dense)/hidden/3, hidden))
	}
	if l.FFN {
		j.addBlockEnds(&p, l)
		j.addFFN(&p, l, j.Shape.FFN)
	}
	if l.Experts {
		j.addBlockEnds(&p, l)
		j.addExperts(&p, l)
	}
	if l.Recomputed {
		p.backward.add(p.forward)
	}
	p.backward.compute += j.accumulation(l.Dense + l.Routed)
	return p
}

// accumulation adds a micro-batch's gradients to the step's, unless the matmul does.
func (j *job) accumulation(parameters int64) model.Time {
	if j.FusedAccumulation {
		return 0
	}
	return j.costs.vector(float64(parameters) * j.TrainableShare * float64(elementBytes+2*j.Gradients.Size()))
}

// addBlockEnds adds the norm before a block, and the residual after it.
func (j *job) addBlockEnds(p *passes, l workload.Layer) {
	elements := j.ownTokens() * float64(j.Shape.Hidden)
	norm := j.elementwise(p, either(j.FusedNorm, kernel{4, 1}, kernel{32, 7}), elements)
	j.elementwise(p, either(j.HiddenDropout, kernel{11, 2}, kernel{6, 1}), elements)
	p.backward.compute += either(l.NormRecomputed, norm, 0)
}

// addColumn adds the matmul that opens a block. Backwards, its collectives run beside its two products.
func (j *job) addColumn(p *passes, l linear) {
	p.addLinear(l)
	switch t := j.tensor; {
	case !j.SP:
		p.addExposed(tensorRole, 0, exposed(t.reduce, l.weightGradient))
	case j.TPOverlap != "":
		p.addExposed(tensorRole, j.costs.fused(t.gather, l.forward), exposed(t.gather, l.inputGradient)+exposed(t.scatter, l.weightGradient))
	default:
		p.addExposed(tensorRole, t.gather, exposed(t.gather, l.inputGradient)+exposed(t.scatter, l.weightGradient))
	}
}

// addRow adds the matmul that closes a block. Only fusion hides its collectives.
func (j *job) addRow(p *passes, l linear) {
	p.addLinear(l)
	switch t := j.tensor; {
	case !j.SP:
		p.addExposed(tensorRole, either(j.TPOverlap == workload.CoC, j.costs.fused(t.reduce, l.forward), t.reduce), 0)
	case j.TPOverlap != "":
		p.addExposed(tensorRole, j.costs.fused(t.scatter, l.forward), j.costs.fused(t.gather, l.inputGradient))
	default:
		p.addExposed(tensorRole, t.scatter, t.gather)
	}
}

func (j *job) addFFN(p *passes, l workload.Layer, width int) {
	hidden, own := float64(j.Shape.Hidden), j.split(width)
	j.addColumn(p, j.costs.linear(j.tokens(), hidden, own*j.gates()))
	j.addActivation(p, l, j.tokens()*own)
	j.addRow(p, j.costs.linear(j.tokens(), own, hidden))
}

// gates counts the matrices that open an FFN.
func (j *job) gates() float64 { return either(j.Shape.Gated, 2.0, 1) }

func (j *job) addActivation(p *passes, l workload.Layer, elements float64) {
	k := kernel{4, 1}
	if j.Shape.Gated {
		k = either(j.FusedSwiGLU, kernel{6, 1}, kernel{10, 3})
	}
	forward := j.elementwise(p, k, elements)
	p.backward.compute += either(l.ActivationRecomputed, forward, 0)
}

func (j *job) embedding() (p passes) {
	j.elementwise(&p, kernel{8, 4}, j.tokens()*float64(j.Shape.Hidden))
	weights := j.split(j.Shape.Vocabulary) * float64(j.Shape.Hidden)
	// Its gradient is a whole table, which no matmul accumulates.
	p.backward.compute += j.costs.vector(weights * j.TrainableShare * float64(2*elementBytes+2*j.Gradients.Size()))
	p.addExposed(tensorRole, j.tensor.scatter+j.tensor.reduce, j.tensor.gather)
	return p
}

// output is the output layer and the loss.
func (j *job) output() (p passes) {
	hidden, vocabulary := float64(j.Shape.Hidden), j.split(j.Shape.Vocabulary)
	j.addColumn(&p, j.costs.linear(j.tokens(), hidden, vocabulary))
	// Megatron fuses the loss by PyTorch's compiler, which is taken to do nothing on Ascend.
	j.elementwise(&p, either(j.FusedLoss && j.Framework != workload.MindSpeed, kernel{4, 6}, kernel{j.costs[lossBytes] / (1 + vectorBackward), 16}), j.tokens()*vocabulary)
	p.backward.compute += j.accumulation(int64(hidden * vocabulary))
	p.addExposed(tensorRole, 3*j.time(tensorRole, model.AllReduce, j.tokens(), model.FP32), 0)
	return p
}

// tokenFLOPs is the model's own arithmetic for one token, forwards and backwards.
func (j *job) tokenFLOPs() float64 {
	s := j.Shape
	weights, attention := float64(s.Parameters), 0.0
	if !s.Tied { // the embedding is only looked up
		weights -= float64(s.Vocabulary) * float64(s.Hidden)
	}
	for _, stage := range j.Stages {
		for _, chunk := range stage.Chunks {
			for _, l := range chunk.Layers {
				weights -= either(l.Experts, float64(s.Experts-s.TopK)*(j.gates()+1)*float64(s.RoutedHidden)*float64(s.ExpertFFN), 0)
				attention += either(l.Attention, j.causalKeys()*float64(s.Query+s.Output), 0)
			}
		}
	}
	return 6 * (weights + attention)
}
