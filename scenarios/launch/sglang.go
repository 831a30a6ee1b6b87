package launch

import (
	"cmp"
	"fmt"

	"hcclsim/internal/lazyregexp"
	"hcclsim/scenarios/workload"
)

const (
	dispatchLimit = "SGLANG_DEEPEP_NUM_MAX_DISPATCH_TOKENS_PER_RANK"
	// SGLang's --max-prefill-tokens, and the tokens in one of DeepEP's rounds, where they are not given.
	sglangPrefillTokens = 16384
	deepEPRoundTokens   = 8192
)

var sglangDialect = dialect{
	aliases: map[string]string{
		"--tp": "--tp-size", "--tensor-parallel-size": "--tp-size", "--dp": "--dp-size", "--data-parallel-size": "--dp-size",
		"--pp": "--pp-size", "--pipeline-parallel-size": "--pp-size", "--ep": "--ep-size", "--expert-parallel-size": "--ep-size",
	},
	understood: words(`(tp|dp|pp|ep)-size enable-dp-attention moe-a2a-backend deepep-(mode|dispatcher-output-dtype) enable-(deep)?ep-moe
		ep-num-redundant-experts disable-(custom-all-reduce|overlap-schedule) nccl-port`),
	communicates: lazyregexp.New(`parallel|deepep|eplb|a2a|all-?reduce|overlap|hccl|nccl|(^|-)(tp|dp|cp|pp|ep)(-|$)`),
	flagOfKey: map[string]string{
		"parallel.tp": "--tp-size", "parallel.pp": "--pp-size", "parallel.ep": "--moe-a2a-backend", "serving.max_num_seqs": "--max-running-requests",
	},
}

// sglangDegrees cuts data-parallel attention out of --tp-size. Without it, --dp-size starts replicas that share no group.
func (r *reading) sglangDegrees() workload.ParallelSpec {
	stage, dp := max(r.count("--tp-size"), 1), 1
	if r.on("--enable-dp-attention") {
		dp = max(r.count("--dp-size"), 1)
	}
	if stage%dp != 0 {
		given, _ := r.find("--dp-size")
		r.fail(given, fmt.Sprintf("%d does not divide --tp-size %d", dp, stage), "use a size that does")
	}
	return workload.ParallelSpec{TP: aboveOne(stage / dp), PP: aboveOne(r.count("--pp-size")), DP: dp}
}

// deepEPBackend is empty where tokens are not routed by DeepEP.
func (r *reading) deepEPBackend() string {
	if r.on("--enable-deepep-moe") {
		return "deepep"
	}
	if backend := r.choice("--moe-a2a-backend", "none", "deepep", "ascend_fuseep"); backend != "none" {
		return backend
	}
	return ""
}

func (r *reading) readSGLang() {
	f := r.result.File
	r.openModel(r.Served())
	s := &workload.ServingSpec{Eager: r.on("--disable-cuda-graph")}
	f.Parallel, f.Serving = r.sglangDegrees(), s
	if replicas := r.count("--dp-size"); replicas > f.Parallel.DP {
		r.notef("Without --enable-dp-attention the %d replicas share no group, so one of them is counted.", replicas)
	}
	if r.has("--speculative-algorithm") {
		s.SpeculativeTokens = max(r.count("--speculative-num-draft-tokens")-1, r.number("--speculative-num-steps"))
	}
	r.readServedType()
	if r.hasExperts() {
		r.readDeepEP()
	}
	r.setPhase(r.text("--disaggregation-mode") == "prefill" || s.DeepEPMode == "normal")
	r.readSGLangBatch()
}

func (r *reading) readDeepEP() {
	f := r.result.File
	p, s := &f.Parallel, f.Serving
	backend, stage := r.deepEPBackend(), product(p.TP, p.DP)
	if backend == "" {
		if ep := r.count("--ep-size"); ep > 1 || r.on("--enable-ep-moe") {
			p.EP, s.DeepEPMode = aboveOne(stage), "none"
		}
		return
	}
	p.EP, s.RedundantExperts = aboveOne(stage), r.number("--ep-num-redundant-experts")
	s.DeepEPMode = cmp.Or(r.choice("--deepep-mode", "auto", "normal", "low_latency"), "auto")
	switch role := r.text("--disaggregation-mode"); {
	case backend == "ascend_fuseep":
		s.DeepEPMode = "fused"
	case s.DeepEPMode == "auto" && role == "prefill":
		s.DeepEPMode = "normal"
	case s.DeepEPMode == "auto" && role == "decode":
		s.DeepEPMode = "low_latency"
	}
	s.DispatchTokens, f.Buffers.DeepEPMB = r.count(dispatchLimit), r.count("DEEPEP_HCCL_BUFFSIZE")
	if r.count("DEEPEP_NORMAL_LONG_SEQ_ROUND") > 1 {
		s.DeepEPRoundTokens = cmp.Or(r.count("DEEPEP_NORMAL_LONG_SEQ_PER_ROUND_TOKENS"), deepEPRoundTokens)
	}
	s.Dispatch = r.DispatchType()
}

// DispatchType is "int8" or "16-bit" if an SGLang command names the type in which DeepEP sends tokens, and otherwise empty.
func (l *Line) DispatchType() string {
	r := reading{Line: l}
	switch dtype := r.text("--deepep-dispatcher-output-dtype"); {
	case dtype == "int8":
		return "int8"
	case dtype == "bf16" || r.on("SGLANG_DEEPEP_BF16_DISPATCH"):
		return "16-bit"
	}
	return ""
}

// readSGLangBatch gives one dp rank its share of the requests and of the prefill chunk, which SGLang counts over all.
func (r *reading) readSGLangBatch() {
	p, s := r.result.File.Parallel, r.result.File.Serving
	share := func(total int) int { return max(total/p.DP, 1) }
	switch {
	case r.text("--chunked-prefill-size") == "-1":
		s.MaxNumBatchedTokens = cmp.Or(r.count("--max-prefill-tokens"), sglangPrefillTokens)
		r.assume("that no prompt is longer than %d tokens, as prefill is not chunked", s.MaxNumBatchedTokens)
	case r.has("--chunked-prefill-size"):
		s.MaxNumBatchedTokens = share(r.count("--chunked-prefill-size"))
	case s.Phase == "prefill":
		s.MaxNumBatchedTokens = share(workload.DefaultPrefillChunk)
		r.assume("--chunked-prefill-size %d", workload.DefaultPrefillChunk)
	}
	tokens := 1 + s.SpeculativeTokens
	if requests := r.count("--max-running-requests"); requests > 0 {
		s.MaxNumSeqs = share(requests)
	} else {
		s.MaxNumSeqs = max(cmp.Or(s.DispatchTokens, workload.DefaultDispatchTokens)/tokens, 1)
		r.notef("Without --max-running-requests free memory limits the batch; %d sequences on each dp rank are counted.", s.MaxNumSeqs)
	}
	if s.Eager {
		return
	}
	for _, sequences := range r.counts(1, "--cuda-graph-bs") {
		s.GraphSizes = append(s.GraphSizes, sequences*tokens)
	}
	if s.GraphSizes == nil {
		s.LargestGraph = r.count("--cuda-graph-max-bs") * tokens
	}
}
