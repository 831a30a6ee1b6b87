package workload

import (
	"cmp"
	"fmt"
	"slices"

	"hcclsim/model"
)

// vLLM's --max-num-seqs, and SGLang's dispatch limit and prefill chunk, where a job does not give them.
const (
	DefaultSequences      = 256
	DefaultDispatchTokens = 128
	DefaultPrefillChunk   = 8192 // on a device of 64 GB, for all dp ranks together
)

// forwardPass is one pass of a serving job, in prefill or in decode.
type forwardPass struct {
	*job
	spec     *ServingSpec
	settings Serving
	prefill  bool
	captured bool // the model's layers are replayed from a graph
	tokens   int  // on one dp rank, after padding
	sampled  int  // rows of logits; 0 leaves their gather out
}

// serve adds one pass's traffic, and returns its activations.
func (j *job) serve() (tensor, error) {
	if err := j.checkServingKeys(); err != nil {
		return tensor{}, err
	}
	p := newForwardPass(j, j.file.Serving)
	if err := p.checkShape(); err != nil {
		return tensor{}, err
	}
	mix := p.mixOf(p.stageLayers())
	p.addReduction("layers", p.tensorBlocks(mix, false))
	p.addReduction("embedding", countIf(p.isFirstStage(), 1))
	p.addExperts(mix.moe)
	p.captureLayers()
	logits := tensor{int64(p.model.vocabulary), p.dtype}.times(p.sampled)
	p.along("tp", tensorAxis).add("logits", model.AllGather, logits, countIf(p.isLastStage(), 1), 0)
	p.along("pp", pipelineAxis).add("hidden states and residual", model.SendRecv, p.hiddenStates(p.tokens), 2, 0)
	p.addNotes()
	return p.hiddenStates(p.tokens), p.file.check(rule{
		p.moe != nil && p.experts()%p.ep != 0, "parallel.ep",
		fmt.Sprintf("%d does not divide the %d experts, as the MoE operators need", p.ep, p.experts()),
		fmt.Sprintf("use a degree that does, or set `redundant_experts: %d` under serving", ceilDiv(p.experts(), p.ep)*p.ep-p.model.Experts),
	})
}

// newForwardPass fills in the defaults.
func newForwardPass(j *job, spec *ServingSpec) *forwardPass {
	p := &forwardPass{
		job: j, spec: spec, prefill: spec.Phase == "prefill",
		settings: Serving{
			TP: j.tp, MaxSeqs: cmp.Or(spec.MaxNumSeqs, DefaultSequences), MaxBatchedTokens: spec.MaxNumBatchedTokens,
			SpeculativeTokens: spec.SpeculativeTokens, LargestGraph: spec.largestGraph(), Eager: spec.Eager,
			PrefillMC2: spec.PrefillMC2, Hierarchy: spec.MC2Hierarchy, Fused: spec.FusedMC2, MegaMoE: spec.MegaMoE,
		},
	}
	if p.prefill {
		p.tokens, p.sampled = ceilDiv(cmp.Or(spec.Tokens, spec.MaxNumBatchedTokens), p.cp), max(spec.Sequences, 1)
	} else {
		p.sizeDecodeBatch(spec)
	}
	if !valueOr(spec.Logits, true) {
		p.sampled = 0
	}
	return p
}

func (s *ServingSpec) largestGraph() int {
	return slices.Max(append([]int{s.LargestGraph}, s.GraphSizes...))
}

// sizeDecodeBatch pads the batch up to the smallest graph that holds it.
func (p *forwardPass) sizeDecodeBatch(spec *ServingSpec) {
	graphs, eager := slices.Sorted(slices.Values(spec.GraphSizes)), spec.Eager
	p.sampled = cmp.Or(spec.Sequences, p.settings.MaxSeqs) * (1 + p.settings.SpeculativeTokens)
	p.sampled = min(p.sampled, cmp.Or(spec.MaxNumBatchedTokens, p.sampled))
	p.tokens = p.sampled
	largest := p.settings.LargestGraph
	if p.framework == VLLM {
		largest = p.settings.largestGraph()
	}
	if i, _ := slices.BinarySearch(graphs, p.tokens); i < len(graphs) {
		p.tokens = min(graphs[i], largest)
	}
	if p.captured = !eager && (largest == 0 || p.tokens <= largest); !p.captured && !eager {
		p.notef("%d tokens are more than the largest graph's %d, so this pass runs eagerly.", p.tokens, largest)
	}
}

// captureLayers marks the calls so far, which are the model's own. The logits and the pipeline's messages come after the graph.
func (p *forwardPass) captureLayers() {
	if !p.captured {
		return
	}
	for _, g := range p.groups {
		for i := range g.Traffic {
			g.Traffic[i].Call.Captured = true
		}
	}
	p.notef("The layers' calls are replayed from a captured graph, so the host launches none of them; `eager: true` turns that off.")
}

func (p *forwardPass) checkShape() error {
	stageRanks, perRank := p.ranks()/p.pp, ceilDiv(p.tokens, p.tp)
	return p.file.check(
		rule{p.pp > p.model.layers, "parallel.pp", fmt.Sprintf("is more than the %d layers", p.model.layers), "lower it"},
		rule{
			p.ep > 1 && p.ep != stageRanks, "parallel.ep",
			fmt.Sprintf("is %d, but experts spread over a whole pipeline stage: dp %d x cp %d x tp %d", p.ep, p.dp, p.cp, p.tp),
			fmt.Sprintf("use %d, or remove it to turn expert parallelism off", stageRanks),
		},
		rule{p.ep > p.experts() && p.ep > 1, "parallel.ep", fmt.Sprintf("is more than the %d experts", p.experts()), "add `redundant_experts` under serving"},
		rule{
			p.framework == SGLang && p.ep > 1 && !p.prefill && p.runsLowLatency() && perRank > p.dispatchTokens(), "serving.dispatch_tokens",
			fmt.Sprintf("is %d, but a rank decodes %d tokens", p.dispatchTokens(), perRank),
			"raise it with SGLANG_DEEPEP_NUM_MAX_DISPATCH_TOKENS_PER_RANK, or run fewer sequences",
		},
	)
}

// along is the group of ranks that differ along the axes. vLLM has dp outermost; SGLang cuts its
// data-parallel attention out of a pipeline stage.
func (p *forwardPass) along(name string, axes ...axis) *groupBuilder {
	ranks := layout{{tensorAxis, p.tp}, {ringAxis, p.cp}, {pipelineAxis, p.pp}, {dataAxis, p.dp}}
	if p.framework == SGLang {
		ranks[2], ranks[3] = ranks[3], ranks[2]
	}
	return p.group(name, ranks.groups(axes...))
}

// stageLayers gives spare layers to the stages before the last, from the back, as vLLM does.
func (p *forwardPass) stageLayers() []int {
	each, spare := p.model.layers/p.pp, p.model.layers%p.pp
	first := func(stage int) int { return stage*each + min(max(stage-(p.pp-1-spare), 0), spare) }
	var layers []int
	for layer := first(p.stage); layer < first(p.stage+1); layer++ {
		layers = append(layers, layer)
	}
	return layers
}

// addReduction sums the hidden states over tp.
func (p *forwardPass) addReduction(source string, count int) {
	tp, states := p.along("tp", tensorAxis), p.hiddenStates(p.tokens)
	if p.sp {
		tp.add(source, model.ReduceScatter, states, count, 0)
		tp.add(source, model.AllGather, states, count, 0)
	} else {
		tp.add(source, model.AllReduce, states, count, 0)
	}
}

func (p *forwardPass) addNotes() {
	if p.cp > 1 {
		p.notef("Prefill cp divides the tokens and places the ranks; its own exchange of keys and values is not counted.")
	}
	if p.pp > 1 {
		p.notef("Each pipeline neighbour also takes a send/recv communicator, of 41 MiB at the default P2P_HCCL_BUFFSIZE.")
	}
	if p.framework == VLLM && p.moe == nil {
		p.notef("vLLM-Ascend fixes the buffer of every group of this job, so HCCL_BUFFSIZE does not reach them.")
	}
}
