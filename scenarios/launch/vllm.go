package launch

import (
	"cmp"
	"slices"
	"strings"

	"hcclsim/internal/lazyregexp"
	"hcclsim/scenarios/workload"
)

// The flags whose value is JSON.
const (
	additional  = "--additional-config"
	compilation = "--compilation-config"
	speculative = "--speculative-config"
	balancing   = "--eplb-config"
	transfer    = "--kv-transfer-config"
)

var vllmDialect = dialect{
	aliases: map[string]string{
		"-tp": "--tensor-parallel-size", "-dp": "--data-parallel-size", "-pp": "--pipeline-parallel-size", "-ep": "--enable-expert-parallel",
		"-pcp": "--prefill-context-parallel-size", "-dcp": "--decode-context-parallel-size", "-dpl": "--data-parallel-size-local",
		"-cc": compilation, "-O": compilation, "-sc": speculative, "-ac": additional,
	},
	objects: []string{additional, compilation, speculative, balancing, transfer},
	abbreviated: []string{
		"--tensor-parallel-size", "--pipeline-parallel-size", "--enable-expert-parallel", "--max-num-seqs", "--max-num-batched-tokens",
		"--enforce-eager", additional, compilation, speculative,
	},
	understood: words(`(tensor|pipeline|prefill-context)-parallel-size data-parallel-.* (no-)?enable-(expert-parallel|eplb|lora) eplb-config\..*
		max-parallel-loading-workers (no-)?disable-custom-all-reduce kv-transfer-config.* speculative-config\.(disable|enforce)-.*
		additional-config\.(enable-(prefill-mc2|fused-mc2|mc2-hierarchy-comm|shared-expert-dp|flashcomm1)|dynamic-eplb|eplb-config\..*)
		compilation-config\.pass-config\.enable-(sp|sequence-parallelism)`),
	communicates: lazyregexp.New(`parallel|mc2|eplb|all2all|alltoall|all-?reduce|flashcomm|hccl|torchair|layer-sharding|finegrained|` +
		`(^|[-.])(tp|dp|cp|sp|ep|dbo|comm)([-.]|$)`),
	flagOfKey: map[string]string{
		"parallel.tp": "--tensor-parallel-size", "parallel.pp": "--pipeline-parallel-size", "parallel.ep": "--enable-expert-parallel",
		"serving.max_num_seqs": "--max-num-seqs", "serving.speculative_tokens": speculative + ".num-speculative-tokens",
	},
}

func (r *reading) vllmDegrees() workload.ParallelSpec {
	return workload.ParallelSpec{
		TP: aboveOne(r.count("--tensor-parallel-size")), PP: aboveOne(r.count("--pipeline-parallel-size")),
		CP: aboveOne(r.count("--prefill-context-parallel-size")), DP: max(r.count("--data-parallel-size", "VLLM_DP_SIZE"), 1),
	}
}

func (r *reading) readVLLM() {
	f := r.result.File
	r.openModel(r.Served())
	for _, name := range []string{additional, compilation, speculative, balancing} {
		// A JSON object has been spread into its keys. What is left is a level of compilation, or no JSON.
		if given, found := r.setting(name); found && (name != compilation || len(r.text(name)) != 1) {
			r.fail(given, "is not plain JSON", "put the value in single quotes, and its keys in double ones")
		}
	}
	f.Parallel, f.Serving = r.vllmDegrees(), &workload.ServingSpec{
		MaxNumSeqs: r.count("--max-num-seqs"), MaxNumBatchedTokens: r.count("--max-num-batched-tokens"),
		SpeculativeTokens: r.number(speculative+".num-speculative-tokens", "--num-speculative-tokens"),
	}
	f.Parallel.SP = f.Parallel.TP > 1 && (r.on(additional+".enable-flashcomm1", "VLLM_ASCEND_ENABLE_FLASHCOMM1", "VLLM_ASCEND_ENABLE_FLASHCOMM") ||
		r.on(compilation+".pass-config.enable-sp", compilation+".pass-config.enable-sequence-parallelism"))
	r.setPhase(r.text(transfer+".kv-role") == "kv_producer" || r.mentionsProducer())
	r.readServedType()
	r.readGraphs()
	if r.hasExperts() {
		r.readVLLMExperts()
	}
	r.fillInBatch()
}

// mentionsProducer finds the role in JSON that holds an unknown value, such as a port.
func (r *reading) mentionsProducer() bool {
	word, _ := r.Value(transfer)
	return strings.Contains(word.Text, "kv_producer")
}

func (r *reading) setPhase(prefill bool) {
	if r.result.File.Serving.Phase = "prefill"; !prefill {
		r.result.File.Serving.Phase = "decode"
		r.notef("A full decode pass is counted. For prefill, set `phase: prefill` in the file that `hcclsim workload --out` writes.")
	}
}

func (r *reading) readServedType() {
	switch word, _ := r.Value("--dtype"); word.Text {
	case "half", "float16":
		r.result.File.DType = "fp16"
	case "bfloat16":
		r.result.File.DType = "bf16"
	}
}

func (r *reading) readGraphs() {
	s := r.result.File.Serving
	if s.Eager = r.on("--enforce-eager") || strings.EqualFold(r.text(compilation+".cudagraph-mode"), "none"); s.Eager {
		return
	}
	s.GraphSizes = r.counts(1, "--cudagraph-capture-sizes", compilation+".cudagraph-capture-sizes", "--cuda-graph-sizes")
	largest := r.count("--max-cudagraph-capture-size", compilation+".max-cudagraph-capture-size")
	if len(s.GraphSizes) == 1 && r.has("--cuda-graph-sizes") { // the former flag, whose one value is a limit
		s.GraphSizes, largest = nil, s.GraphSizes[0]
	}
	if s.GraphSizes == nil {
		s.LargestGraph = largest
	} else if largest > slices.Max(s.GraphSizes) {
		s.GraphSizes = append(s.GraphSizes, largest)
	}
}

func (r *reading) readVLLMExperts() {
	p, s := &r.result.File.Parallel, r.result.File.Serving
	if !r.on("--enable-expert-parallel") {
		return
	}
	p.EP = aboveOne(product(p.TP, p.CP, p.DP))
	s.PrefillMC2, s.MC2Hierarchy = r.on(additional+".enable-prefill-mc2"), r.on(additional+".enable-mc2-hierarchy-comm")
	s.FusedMC2, s.LoRA = r.on(additional+".enable-fused-mc2", "VLLM_ASCEND_ENABLE_FUSED_MC2"), r.on("--enable-lora")
	if mode := r.text(additional+".enable-fused-mc2", "VLLM_ASCEND_ENABLE_FUSED_MC2"); mode == "2" {
		r.assume("that fused MC2 in mode 2 needs what mode 1 does")
	}
	s.DynamicEPLB = r.on(additional+".eplb-config.dynamic-eplb", additional+".dynamic-eplb", "DYNAMIC_EPLB") || r.on("--enable-eplb")
	s.RedundantExperts = r.number(additional+".eplb-config.num-redundant-experts", additional+".init-redundancy-expert",
		balancing+".num-redundant-experts", "--num-redundant-experts")
	if s.RedundantExperts == 0 && r.has(additional+".eplb-config.expert-map-path", additional+".expert-map-path") {
		r.assume("that the expert map adds no redundant experts")
	}
	if r.on(additional + ".enable-shared-expert-dp") {
		s.SplitSharedExpert = new(false)
	}
}

// fillInBatch gives the batch vLLM's defaults, which differ between releases and devices.
func (r *reading) fillInBatch() {
	s := r.result.File.Serving
	if s.MaxNumSeqs == 0 && s.GraphSizes == nil && s.LargestGraph == 0 && !s.PrefillMC2 {
		r.assume("--max-num-seqs %d", workload.DefaultSequences)
	}
	s.MaxNumSeqs = cmp.Or(s.MaxNumSeqs, workload.DefaultSequences)
	if s.MaxNumBatchedTokens == 0 && (s.PrefillMC2 || s.Phase == "prefill") {
		s.MaxNumBatchedTokens = workload.DefaultBatchedTokens
		r.assume("--max-num-batched-tokens %d", s.MaxNumBatchedTokens)
	}
}
