package workload

import (
	"cmp"
	"slices"
)

// Stage is what each rank of one pipeline stage holds.
type Stage struct {
	Chunks []Chunk // chunk c of stage i is part c x PP + i of the model
}

// Chunk is layers that run one after another on a rank.
type Chunk struct {
	Layers            []Layer // without the no-op ones
	Embedding, Output bool    // it begins the model; it ends it, with the output layer and the loss
	Weights                   // those of the layers, the embedding and the output layer
}

// Layer is one layer on one rank. Layers that compare equal cost the same.
type Layer struct {
	Attention, Mamba, FFN, Experts bool
	Recomputed                     bool // as a whole
	ActivationRecomputed           bool
	NormRecomputed                 bool
	Weights
}

// Weights counts the parameters that one rank holds.
type Weights struct {
	Dense  int64 // replicated over DP x CP
	Routed int64 // the routed experts', replicated over ExpertDP
}

func (w *Weights) add(other Weights) {
	w.Dense += other.Dense
	w.Routed += other.Routed
}

// Weights adds up the chunks'.
func (s Stage) Weights() (w Weights) {
	for _, c := range s.Chunks {
		w.add(c.Weights)
	}
	return w
}

// Layers counts the layers of all chunks.
func (s Stage) Layers() (count int) {
	for _, c := range s.Chunks {
		count += len(c.Layers)
	}
	return count
}

// EvenStages deals layers as evenly as they go. The spare ones go to the middle, since the ends also hold the embedding and the loss.
func EvenStages(layers, stages int) []int {
	counts, spare := slices.Repeat([]int{layers / stages}, stages), layers%stages
	for i := range spare {
		counts[(stages-spare)/2+i]++
	}
	return counts
}

// placed is a layer of the model in its chunk.
type placed struct {
	layer int
	turn  int // in which recomputation takes it
}

// placement lists the layers of each part of the model. An interleaved pipeline deals the parts to the stages in turn.
func (t *training) placement() [][]placed {
	spec, parts := t.file.Training, make([][]placed, t.pp*t.virtual)
	slot, layer := 0, 0
	for part := range parts {
		stage, chunk := part%t.pp, part/t.pp
		count := t.layers / t.pp
		if spec.StageLayers != nil {
			count = spec.StageLayers[stage]
		}
		for turn := range (count + chunk) / t.virtual { // the shares of all chunks add up to the count
			if t.recompute.PerStage {
				turn = turn*t.virtual + chunk
			}
			if !slices.Contains(spec.NoopLayers, slot) {
				parts[part] = append(parts[part], placed{layer, turn})
				layer++
			}
			slot++
		}
	}
	return parts
}

// chunks lists the layers of each of this rank's virtual stages.
func (t *training) chunks() [][]int { return t.chunksWhere(func(placed) bool { return true }) }

func (t *training) chunksWhere(keep func(placed) bool) [][]int {
	chunks, parts := make([][]int, t.virtual), t.placement()
	for chunk := range chunks {
		for _, p := range parts[chunk*t.pp+t.stage] {
			if keep(p) {
				chunks[chunk] = append(chunks[chunk], p.layer)
			}
		}
	}
	return chunks
}

func (t *training) stageLayers() []int { return slices.Concat(t.chunks()...) }

// forwardLayers is the layers that one micro-batch runs forwards on this rank. A recomputed one is there twice.
func (t *training) forwardLayers() []int {
	again := t.chunksWhere(func(p placed) bool { return t.recompute.whole(p.turn) })
	return append(slices.Concat(again...), t.stageLayers()...)
}

func (r Recompute) whole(turn int) bool { return r.Full && (r.Layers == 0 || turn < r.Layers) }

// partly reports whether a layer is among the so many that follow those recomputed as a whole.
func (r Recompute) partly(turn, layers int) bool {
	return !r.whole(turn) && (layers == 0 || turn < r.Layers+layers)
}

func (t *training) stages() []Stage {
	stages, parts, r := make([]Stage, t.pp), t.placement(), t.recompute
	for part, layers := range parts {
		c := Chunk{Layers: make([]Layer, len(layers)), Embedding: part == 0, Output: part == len(parts)-1}
		c.Dense = t.outerWeights(c.Embedding, c.Output)
		for i, p := range layers {
			kind := t.model.kindOf(p.layer)
			c.Layers[i] = Layer{
				Attention: kind.attention, Mamba: kind.mamba, FFN: kind.ffn, Experts: kind.experts, Weights: t.heldWeights(p.layer),
				Recomputed:           r.whole(p.turn),
				ActivationRecomputed: r.Activation && r.partly(p.turn, r.ActivationLayers),
				NormRecomputed:       r.Norm && r.partly(p.turn, r.NormLayers),
			}
			c.add(c.Layers[i].Weights)
		}
		stages[part%t.pp].Chunks = append(stages[part%t.pp].Chunks, c)
	}
	return stages
}

func (t *training) heldWeights(layer int) Weights {
	w := t.model.layerWeights(layer)
	return Weights{ceilDiv(w.split, int64(t.tp)) + w.replicated, ceilDiv(w.experts, int64(t.ep*t.etp))}
}

// outerWeights counts a rank's parameters before the model's first layer, and after its last.
func (t *training) outerWeights(first, last bool) (count int64) {
	embedding := ceilDiv(t.model.embedding(), int64(t.tp))
	if first {
		count += embedding
	}
	if last {
		count += int64(t.model.Hidden)
		if !t.model.tied || t.pp > 1 { // a later stage keeps its own copy of a tied embedding
			count += embedding
		}
	}
	return count
}

func (s *TrainingSpec) recompute() Recompute {
	part := func(name string) bool { return slices.Contains(s.RecomputeParts, name) }
	return Recompute{
		Full: s.Recompute, Layers: s.RecomputeLayers, Unit: s.RecomputeUnit, PerStage: s.RecomputePerStage,
		Selective: part("attention"), Activation: part("activation"), Norm: part("norm"),
		ActivationLayers: s.RecomputeActivationLayers, NormLayers: s.RecomputeNormLayers,
	}
}

// SetRecompute writes the keys on recomputation, and leaves out those that would have no effect.
func (s *TrainingSpec) SetRecompute(r Recompute) {
	s.Recompute, s.RecomputeLayers = r.Full, countIf(r.Full, r.Layers)
	s.RecomputeUnit = countIf(r.Full && r.Layers == 0 && r.Unit > 1, r.Unit)
	s.RecomputeActivationLayers, s.RecomputeNormLayers = countIf(r.Activation, r.ActivationLayers), countIf(r.Norm, r.NormLayers)
	s.RecomputePerStage = r.PerStage && cmp.Or(s.RecomputeLayers, s.RecomputeActivationLayers, s.RecomputeNormLayers) > 0
	s.RecomputeParts = nil
	for i, on := range []bool{r.Selective, r.Activation, r.Norm} {
		if on {
			s.RecomputeParts = append(s.RecomputeParts, []string{"attention", "activation", "norm"}[i])
		}
	}
}
