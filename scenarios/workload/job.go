package workload

import (
	"cmp"
	"math"

	"hcclsim/model"
)

// degrees is how a job divides its ranks.
type degrees struct {
	tp, cp, pp, dp int
	ep, etp        int
	virtual        int // pipeline stages on each rank
	sp             bool
}

func (d degrees) ranks() int { return d.tp * d.cp * d.pp * d.dp }

// job is what training and serving have in common.
type job struct {
	builder
	degrees
	file       *File
	framework  Framework
	product    model.Product
	model      Model
	parameters int64 // in place of a model, for plain data parallelism
	dtype      model.DType
	stage      int
	buffers    bufferSettings
}

func (f *File) buildJob(product model.Product, clusterRanks int) (Workload, error) {
	j, err := f.newJob(product, clusterRanks)
	if err != nil {
		return Workload{}, err
	}
	if j.framework.serves() {
		return j.workload(j.serve())
	}
	return j.train()
}

// workload gathers the traffic that has been added, unless that failed.
func (j *job) workload(activations tensor, err error) (Workload, error) {
	if err = cmp.Or(err, j.assignBuffers()); err != nil {
		return Workload{}, err
	}
	if j.pp > 1 {
		j.notef("Counts are for a rank of pipeline stage %d (of 0 to %d); `stage:` picks another.", j.stage, j.pp-1)
	}
	return Workload{
		Ranks: j.ranks(), Communicators: j.communicators(), MoE: j.moe, Notes: j.notes,
		Framework: j.framework, Serves: j.framework.serves(), RuleOfThumb: activations.bytes().RoundUp(model.MiB),
	}, nil
}

// newJob opens the model and fills in the defaults.
func (f *File) newJob(product model.Product, clusterRanks int) (*job, error) {
	if err := f.checkJob(); err != nil {
		return nil, err
	}
	j := &job{file: f, framework: f.Framework, product: product, parameters: int64(f.Parameters), dtype: model.BF16, buffers: newBufferSettings(f.Buffers)}
	if f.Parameters == 0 {
		m, err := f.openModel()
		if err = cmp.Or(err, m.incomplete); err != nil {
			return nil, f.Source.At(err, "model")
		}
		j.model, j.dtype = m, m.dtype
		for _, assumed := range m.Assumed() {
			j.notef("The counts assume %s.", assumed)
		}
		if !m.knownFamily && !j.framework.serves() {
			j.notef("The model's type is not a known one, so its parameters are counted as Llama's or DeepSeek's would be: %d.", m.parameters())
		}
	}
	j.dtype = dtypeOr(f.DType, j.dtype)
	return j, j.divideRanks(clusterRanks)
}

func (j *job) divideRanks(clusterRanks int) error {
	f := j.file
	p, ranks := f.Parallel, f.Ranks
	j.tp, j.cp, j.pp, j.ep = max(p.TP, 1), max(p.CP, 1), max(p.PP, 1), max(p.EP, 1)
	j.etp, j.virtual, j.sp, j.dp = cmp.Or(p.ETP, j.tp), max(p.VirtualStages, 1), p.SP, p.DP
	if p.DP == 0 {
		ranks = cmp.Or(ranks, clusterRanks)
		j.dp = max(ranks/(j.tp*j.cp*j.pp), 1)
	}
	j.stage = valueOr(f.Stage, j.pp/2)
	return j.checkDegrees(ranks)
}

// dtypeOr is the data type of that name, or the fallback if the key is left out.
func dtypeOr(name string, fallback model.DType) model.DType {
	if dtype, err := model.ParseDType(name); err == nil {
		return dtype
	}
	return fallback
}

func valueOr[T any](given *T, fallback T) T {
	if given == nil {
		return fallback
	}
	return *given
}

func (j *job) isFirstStage() bool { return j.stage == 0 }
func (j *job) isLastStage() bool  { return j.stage == j.pp-1 }

// hiddenStates is the activations of so many tokens between two layers.
func (j *job) hiddenStates(tokens int) tensor {
	return tensor{int64(tokens) * int64(j.model.Hidden), j.dtype}
}

// expertStates is so many tokens as the routed experts take them.
func (j *job) expertStates(tokens int) tensor {
	return tensor{int64(tokens) * int64(j.model.RoutedHidden()), j.dtype}
}

// layerMix counts a stage's blocks by kind.
type layerMix struct{ attention, mamba, dense, moe int }

func (j *job) mixOf(layers []int) layerMix {
	var mix layerMix
	for _, layer := range layers {
		kind := j.model.kindOf(layer)
		mix.attention += countIf(kind.attention, 1)
		mix.mamba += countIf(kind.mamba, 1)
		mix.dense += countIf(kind.ffn, 1)
		mix.moe += countIf(kind.experts, 1)
	}
	return mix
}

// tensorBlocks counts the blocks that TP splits: every attention, Mamba block and dense FFN, and perhaps the shared experts.
func (j *job) tensorBlocks(mix layerMix, splitShared bool) int {
	return mix.attention + mix.mamba + mix.dense + countIf(splitShared && j.model.sharedWidth > 0, mix.moe)
}

// routed is what the busiest rank sends to experts, for so many tokens on each rank.
func (j *job) routed(tokens int, imbalance float64) tensor {
	return j.expertStates(int(math.Ceil(float64(tokens*j.model.TopK) * imbalance)))
}
