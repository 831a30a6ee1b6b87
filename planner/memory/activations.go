package memory

import (
	"cmp"
	"slices"

	"hcclsim/model"
	"hcclsim/scenarios/workload"
)

// sizes is the tensors of one micro-batch on one rank, in bytes of the job's 16-bit type.
type sizes struct {
	*workload.TrainingJob
	states   float64 // between two layers: split under SP
	gathered float64 // the same, as a matrix product takes it
	heads    float64 // queries, keys, values and attention's output
	scores   float64 // of unfused attention
	ffn      float64 // one of the FFN's inner tensors
	experts  float64 // the same, of the routed and shared experts
	routed   float64 // the tokens that reach a rank's experts, and those that come back
	logits   float64
}

func newSizes(job *workload.TrainingJob) sizes {
	shape, tp := job.Shape, float64(job.TP)
	column := float64(job.Tokens()) * float64(job.DType.Size()) // one element for each token
	own := column
	if job.SP {
		own /= tp
	}
	sent := own * float64(shape.TopK)
	received := sent * job.Imbalance * float64(job.ETP)
	shared := own * float64(shape.SharedFFN) // split by width or by tokens, it is as large
	s := sizes{
		TrainingJob: job, states: own * float64(shape.Hidden), gathered: column * float64(shape.Hidden),
		heads:   column*float64(shape.Query+shape.Key+shape.Value+shape.Output)/tp + 2*own*float64(shape.QueryRank+shape.KVRank),
		ffn:     column * float64(shape.FFN) / tp,
		experts: received*float64(shape.ExpertFFN)/float64(job.ETP) + shared,
		routed:  (sent + received) * float64(shape.RoutedHidden),
		logits:  column * float64(shape.Vocabulary) / tp,
	}
	if !job.FlashAttention {
		s.scores = column * float64(job.Sequence) * float64(shape.Heads) / tp
	}
	return s
}

// when is a number of tensors that only some jobs have.
func when(condition bool, tensors float64) float64 {
	if condition {
		return tensors
	}
	return 0
}

// aroundBlock is what each block of a layer keeps besides its own tensors: its norm's input and output, and a dropout mask.
func (s sizes) aroundBlock(l workload.Layer) float64 {
	const wideCopies = 3 // an unfused RMSNorm keeps its input in fp32, and its result before the weight
	return s.states * (1 + when(!l.NormRecomputed, 1+when(!s.FusedNorm, wideCopies)) + when(s.HiddenDropout, 0.5))
}

func (s sizes) attention(l workload.Layer) float64 {
	if !l.Attention && !l.Mamba {
		return 0
	}
	softmax := when(!s.Recompute.Selective, s.scores*(1+when(s.AttentionDropout, 1.5)))
	return s.aroundBlock(l) + s.heads + softmax
}

// inner is the width of a layer's FFN, experts included.
func (s sizes) inner(l workload.Layer) float64 {
	return when(l.FFN, s.ffn) + when(l.Experts, s.experts)
}

func (s sizes) feedForward(l workload.Layer) float64 {
	if !l.FFN && !l.Experts {
		return 0
	}
	inputs := 1 + when(s.Shape.Gated, 1)
	outputs := when(!l.ActivationRecomputed, 1+when(s.Shape.Gated && !s.FusedSwiGLU, 1))
	return s.aroundBlock(l) + s.inner(l)*(inputs+outputs) + when(l.Experts, s.routed)
}

// unit is the layers that are recomputed together.
func (s sizes) unit() float64 { return float64(cmp.Or(s.Recompute.Unit, 1)) }

// kept is what a layer holds from its forward pass to its backward one.
func (s sizes) kept(l workload.Layer) float64 {
	if l.Recomputed {
		return s.states / s.unit()
	}
	return when(!s.SwapAttention, s.attention(l)) + s.feedForward(l)
}

// working is what a layer's backward pass needs on top: what it restores, and the gradients of its widest tensors.
func (s sizes) working(l workload.Layer) float64 {
	const scoreCopies = 3 // before the softmax, after it, and their gradient
	restored := when(l.Recomputed, s.unit()*(s.attention(l)+s.feedForward(l))) + when(s.SwapAttention && !l.Recomputed, 2*s.attention(l))
	return restored + 2*s.gathered + max(2*s.inner(l)+when(l.Experts, s.routed), when(l.Attention, s.heads+scoreCopies*s.scores))
}

// loss is the logits, and the copies in fp32 that an unfused loss makes of them.
func (s sizes) loss() float64 { return s.logits * (2 + when(!s.FusedLoss, 2)) }

// peak is a stage's memory at the fuller of two moments: in the loss, and in a layer's backward pass.
func (s sizes) peak(stage int) (activations, logits model.Bytes) {
	chunks := s.Stages[stage].Chunks
	kept, working := make([]float64, len(chunks)), 0.0
	for i, chunk := range chunks {
		kept[i] = s.states * (1 + when(chunk.Output, 1)) // its input, and the last norm's output
		for _, l := range chunk.Layers {
			kept[i] += s.kept(l)
			working = max(working, s.working(l))
		}
	}
	held := s.inFlight(stage, kept)
	// Without fused accumulation, a weight's gradient exists apart before it is added. The embedding's always does.
	embedding := float64(s.Shape.Vocabulary) * float64(s.Shape.Hidden) * float64(s.DType.Size()) / float64(s.TP)
	last := stage == s.PP-1
	working = max(working, when(stage == 0 && s.PP > 1 || last && !s.FusedAccumulation, embedding))
	if last && s.loss() > working {
		return bytesOf(held), bytesOf(s.loss())
	}
	return bytesOf(held + working), 0
}

// inFlight is the most that a stage holds under 1F1B, given what each of its chunks keeps of one micro-batch.
// Chunks take turns for PP micro-batches each, backwards in the reverse order, so the sum repeats after one round of them.
func (s sizes) inFlight(stage int, kept []float64) (most float64) {
	chunks := len(kept)
	passes, warmup := s.MicroBatches*chunks, s.Warmup(stage)
	if slices.Min(kept) == slices.Max(kept) {
		return kept[0] * float64(min(warmup+1, passes))
	}
	group, held := min(s.PP, s.MicroBatches), 0.0
	for forward := range min(passes, warmup+group*chunks) {
		held += kept[forward/group%chunks]
		most = max(most, held)
		if backward := forward - warmup; backward >= 0 {
			held -= kept[chunks-1-backward/group%chunks]
		}
	}
	return most
}
