package workload

import (
	"cmp"
	"fmt"
	"slices"

	"hcclsim/internal/input"
	"hcclsim/model"
)

const (
	vllmDefaultSeqs       = 256
	sglangDefaultDispatch = 128
)

// forwardPass is one pass of a serving job, in prefill or in decode.
type forwardPass struct {
	*job
	settings       Serving
	prefill        bool
	captured       bool // the model's layers are replayed from a graph
	tokens         int  // on one dp rank, after padding
	sampled        int  // rows of logits; 0 leaves their gather out
	dispatchTokens int  // SGLang's limit for each rank in decode
	int8           bool
	splitShared    bool
	redundant      int
	eplb           bool
	imbalance      float64
	rule           string
}

// serve adds one pass's traffic, and returns its activations.
func (j *job) serve(node input.Node) (tensor, error) {
	p := readForwardPass(j, node)
	if err := cmp.Or(node.Err(), p.checkShape()); err != nil {
		return tensor{}, err
	}
	mix := p.mixOf(p.stageLayers())
	p.addReduction("layers", p.tensorBlocks(mix, p.splitShared))
	p.addReduction("embedding", countIf(p.isFirstStage(), 1))
	p.addExperts(mix.moe)
	p.captureLayers()
	logits := tensor{int64(p.model.vocabulary), p.dtype}.times(p.sampled)
	p.along("tp", tensorAxis).add("logits", model.AllGather, logits, countIf(p.isLastStage(), 1), 0)
	p.along("pp", pipelineAxis).add("hidden states and residual", model.SendRecv, p.hiddenStates(p.tokens), 2, 0)
	p.addNotes()
	return p.hiddenStates(p.tokens), p.check(rule{
		p.moe != nil && p.experts()%p.ep != 0, "parallel.ep",
		fmt.Sprintf("%d does not divide the %d experts, as the MoE operators need", p.ep, p.experts()),
		fmt.Sprintf("use a degree that does, or set `redundant_experts: %d` under serving", ceilDiv(p.experts(), p.ep)*p.ep-p.model.Experts),
	})
}

func readForwardPass(j *job, node input.Node) *forwardPass {
	vllmMoEKeys := []string{"prefill_mc2", "mega_moe", "dynamic_eplb"}
	moeKeys := append([]string{"dispatch", "dispatch_tokens", "split_shared_expert", "redundant_experts", "imbalance", "moe_rule"}, vllmMoEKeys...)
	fields := node.Fields(append([]string{
		"phase", "max_num_seqs", "max_num_batched_tokens", "speculative_tokens", "graph_sizes", "eager", "sequences", "tokens", "logits",
	}, moeKeys...)...)
	switch {
	case j.model.Experts == 0:
		refuse(fields, "applies only to a model with experts", moeKeys...)
	case j.framework == vLLM:
		refuse(fields, "applies only to `framework: sglang`", "dispatch_tokens")
	default:
		refuse(fields, "applies only to `framework: vllm`", vllmMoEKeys...)
	}
	p := &forwardPass{
		job:            j,
		prefill:        fields.Get("phase").Require("add `phase: prefill` or `phase: decode`").Choice("phase", "decode", "prefill") == 1,
		dispatchTokens: cmp.Or(bounded(fields.Get("dispatch_tokens"), 1, mostTokens), sglangDefaultDispatch),
		int8:           fields.Get("dispatch").Choice("dispatch type", "16-bit", "int8") == 1,
		splitShared:    fields.Get("split_shared_expert").Bool(false),
		redundant:      bounded(fields.Get("redundant_experts"), 0, largestDimension),
		eplb:           fields.Get("dynamic_eplb").Bool(false),
		imbalance:      cmp.Or(readFactor(fields.Get("imbalance"), 1), 1),
		rule:           fields.Get("moe_rule").Text(),
	}
	p.readBatch(fields)
	if !fields.Get("logits").Bool(true) {
		p.sampled = 0
	}
	return p
}

func (p *forwardPass) readBatch(fields input.Fields) {
	seqs, batched := fields.Get("max_num_seqs"), fields.Get("max_num_batched_tokens")
	graphs := []int{0}
	for _, item := range fields.Get("graph_sizes").Items() {
		graphs = append(graphs, bounded(item, 1, mostTokens))
	}
	slices.Sort(graphs)
	eager := fields.Get("eager").Bool(false)
	if eager {
		refuse(fields, "has no effect with `eager: true`", "graph_sizes")
	}
	p.settings = Serving{
		TP: p.tp, MaxSeqs: cmp.Or(bounded(seqs, 1, largestDimension), vllmDefaultSeqs), MaxBatchedTokens: bounded(batched, 1, mostTokens),
		SpeculativeTokens: bounded(fields.Get("speculative_tokens"), 0, 63), LargestGraph: slices.Max(graphs),
		PrefillMC2: fields.Get("prefill_mc2").Bool(false), MegaMoE: fields.Get("mega_moe").Bool(false),
	}
	if p.prefill || p.settings.PrefillMC2 {
		batched.Require("give the server's --max-num-batched-tokens")
	}
	sequences := bounded(fields.Get("sequences"), 1, p.settings.MaxSeqs)
	if p.prefill {
		tokens := cmp.Or(bounded(fields.Get("tokens"), 1, p.settings.MaxBatchedTokens), p.settings.MaxBatchedTokens)
		p.tokens, p.sampled = ceilDiv(tokens, p.cp), max(sequences, 1)
		return
	}
	seqs.Require("give the server's --max-num-seqs")
	refuse(fields, "follows from the sequences in decode", "tokens")
	p.sampled = cmp.Or(sequences, p.settings.MaxSeqs) * (1 + p.settings.SpeculativeTokens)
	p.tokens = p.sampled
	if i, _ := slices.BinarySearch(graphs, p.tokens); i < len(graphs) {
		p.tokens = graphs[i]
	}
	largest := p.settings.LargestGraph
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
	return p.check(
		rule{p.pp > p.model.layers, "parallel.pp", fmt.Sprintf("is more than the %d layers", p.model.layers), "lower it"},
		rule{
			p.ep > 1 && p.ep != stageRanks, "parallel.ep",
			fmt.Sprintf("is %d, but experts spread over a whole pipeline stage: dp %d x cp %d x tp %d", p.ep, p.dp, p.cp, p.tp),
			fmt.Sprintf("use %d, or remove it to turn expert parallelism off", stageRanks),
		},
		rule{p.ep > p.experts() && p.ep > 1, "parallel.ep", fmt.Sprintf("is more than the %d experts", p.experts()), "add `redundant_experts` under serving"},
		rule{
			p.framework == sgLang && p.ep > 1 && !p.prefill && perRank > p.dispatchTokens, "serving.dispatch_tokens",
			fmt.Sprintf("is %d, but a rank decodes %d tokens", p.dispatchTokens, perRank),
			"raise it with SGLANG_DEEPEP_NUM_MAX_DISPATCH_TOKENS_PER_RANK, or run fewer sequences",
		},
	)
}

// along is the group of ranks that differ along the axes. vLLM has dp outermost; SGLang cuts its
// data-parallel attention out of a pipeline stage.
func (p *forwardPass) along(name string, axes ...axis) *groupBuilder {
	ranks := layout{{tensorAxis, p.tp}, {ringAxis, p.cp}, {pipelineAxis, p.pp}, {dataAxis, p.dp}}
	if p.framework == sgLang {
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
	if p.framework == vLLM && p.moe == nil {
		p.notef("vLLM-Ascend fixes the buffer of every group of this job, so HCCL_BUFFSIZE does not reach them.")
	}
}
