package launch

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"hcclsim/internal/lazyregexp"
	"hcclsim/model"
	"hcclsim/scenarios/workload"
)

// The flags are those of Megatron 0.12.1 and of MindSpeed on top of it.
var megatronDialect = dialect{
	aliases: map[string]string{
		"--num-gpus": "--nproc-per-node", "--num-nodes": "--nnodes",
		"--multi-head-latent-attention": "--multi-latent-attention", "--qk-nope-head-dim": "--qk-head-dim",
		"--qk-rope-head-dim": "--qk-pos-emb-head-dim", "--moe-intermediate-size": "--moe-ffn-hidden-size",
		"--shared-expert-intermediate-size": "--moe-shared-expert-intermediate-size",
	},
	understood: words(`(tensor|pipeline|expert)-model-parallel-size expert-tensor-parallel-size context-parallel-(size|algo) sequence-parallel
		ulysses-degree-in-cp cp-comm-type hierarchical-context-parallel-sizes num-layers-per-virtual-pipeline-stage
		num-virtual-stages-per-pipeline-rank decoder-(first|last)-pipeline-num-layers (no-)?overlap-p2p-communication overlap-grad-reduce
		overlap-param-gather use-distributed-optimizer ddp-bucket-size grad-reduce-in-bf16 accumulate-allreduce-grads-in-fp32
		moe-token-dispatcher-type moe-tp-extend-ep moe-(alltoall|allgather|fb)-overlap(-comm)? overlap-moe-expert-parallel-comm
		moe-permutation-async-comm use-cp-send-recv-overlap cp-attention-mask-type hccl-group-buffer(-adaptive)?
		hccl-ep-group-buffer-adaptive-factor distributed-(backend|timeout-minutes) enable-recompute-layers-per-pp-rank use-tp-pp-dp-mapping
		use-(ascend-)?mc2 use-ascend-coc tp-comm-overlap ckpt-fully-parallel-.* no-ckpt-fully-parallel-.*`),
	communicates: lazyregexp.New(`parallel|pipe|overlap|hccl|nccl|fsdp|zero3|mc2|coc|alltoall|all2all|allgather|allreduce|dispatcher|deepep|` +
		`(^|-)(tp|pp|cp|ep|dp|vpp|ddp|p2p|comm|communication|mtp|lora)(-|$)|schedules-method|capacity-factor|distributed|rampup|moe-zero-memory|` +
		`hybrid-(override|attention|mlp)|variable-seq|pad-to-seq|fp8`),
	flagOfKey: map[string]string{
		"parallel.tp": "--tensor-model-parallel-size", "parallel.pp": "--pipeline-model-parallel-size", "parallel.cp": "--context-parallel-size",
		"parallel.ep": "--expert-model-parallel-size", "training.global_batch": "--global-batch-size", "training.stage_layers": "--num-layer-list",
		"training.noop_layers": "--noop-layers",
	},
}

var (
	// megatronOnly tells Megatron by its flags, where the program has another name.
	megatronOnly = lazyregexp.New(`^--((tensor|pipeline|expert)-model-parallel-size|hccl-group-buffer)(=|$)`)
	// mindSpeedOnly are flags that Megatron lacks.
	mindSpeedOnly = lazyregexp.New(`^--(hccl-|use-fused-|use-mc2|use-ascend-|context-parallel-algo|noop-layers|moe-tp-extend-ep|reuse-fp32-param)`)
)

// launcherRanks is what torchrun, deepspeed, mpirun or msrun starts, or 0 if that is not known.
func (r *reading) launcherRanks() int {
	if all := r.optionalCount("--worker-num", "-np", "--np", "--ntasks"); all > 0 && !r.has("--nproc-per-node") {
		return all
	}
	each, nodes := r.optionalCount("--nproc-per-node"), r.optionalCount("--nnodes")
	if each == 0 || nodes == 0 && (r.has("--nnodes", "--hostfile") || len(r.loose) > 0 && r.loose[0].Line <= r.job.Line && !r.has("--standalone")) {
		return 0
	}
	return product(each, nodes)
}

func (r *reading) readMegatron() {
	f := r.result.File
	// Megatron runs on Ascend only through MindSpeed.
	if r.Product != model.Generic && !r.Product.RunsNCCL() || slices.ContainsFunc(r.flags, func(f flag) bool { return mindSpeedOnly.MatchString(f.name) }) {
		f.Framework = workload.MindSpeed
	} else if r.Product == model.Generic {
		r.notef("The product is not known. On Ascend, write `framework: mindspeed`.")
	}
	t := &workload.TrainingSpec{
		Sequence: r.count("--seq-length"), MicroBatch: r.count("--micro-batch-size"), GlobalBatch: r.count("--global-batch-size"),
	}
	f.Training, f.Ranks = t, r.launcherRanks()
	if t.Sequence == 0 {
		r.missing("--seq-length")
	}
	r.readPrecision()
	r.readShape()
	r.readTrainingDegrees()
	r.readStages()
	r.readContextParallel()
	r.readTrainingExperts()
	r.readOptimizer()
	r.readRecomputation()
	r.readAttention()
	r.readKernels()
	r.readMemorySavers()
	r.readBuffers()
}

func (r *reading) missing(name string) {
	r.err = cmp.Or(r.err, r.Unknown())
	r.fail(flag{name: name, line: r.job.Line}, "is missing from the command", "add it, as Megatron needs it too")
}

func (r *reading) readPrecision() {
	f := r.result.File
	switch {
	case r.on("--bf16"):
		f.DType = "bf16"
	case r.on("--fp16"):
		f.DType = "fp16"
	default:
		r.notef("Without --bf16 or --fp16 Megatron trains in fp32, so activations are twice the size that is counted here.")
	}
	switch {
	case r.on("--accumulate-allreduce-grads-in-fp32"):
		f.Training.Gradients = "fp32"
	case r.on("--grad-reduce-in-bf16"):
		f.Training.Gradients = "bf16"
	}
}

func (r *reading) readTrainingDegrees() {
	p := &r.result.File.Parallel
	p.TP, p.PP = aboveOne(r.count("--tensor-model-parallel-size")), aboveOne(r.count("--pipeline-model-parallel-size"))
	p.CP, p.EP = aboveOne(r.count("--context-parallel-size")), aboveOne(r.count("--expert-model-parallel-size"))
	p.SP = p.TP > 1 && r.on("--sequence-parallel")
	if r.on("--use-tp-pp-dp-mapping") {
		p.Order = "tp_pp_dp"
	}
}

// readStages reads how the layers are dealt to the pipeline's stages.
func (r *reading) readStages() {
	f := r.result.File
	p, t := &f.Parallel, f.Training
	layers := cmp.Or(r.count("--num-layers"), r.result.shape.Layers())
	if p.PP == 0 || p.PP > mostRanks {
		return
	}
	p.VirtualStages = r.count("--num-virtual-stages-per-pipeline-rank")
	if each := r.count("--num-layers-per-virtual-pipeline-stage"); each > 0 {
		if p.VirtualStages = layers / (p.PP * each); layers%(p.PP*each) != 0 {
			given, _ := r.find("--num-layers-per-virtual-pipeline-stage")
			fix := fmt.Sprintf("pad the model to %d layers with --noop-layers", (layers/(p.PP*each)+1)*p.PP*each)
			if layers%p.PP == 0 {
				fix = "use " + workload.NearestDivisors(each, layers/p.PP)
			}
			r.fail(given, fmt.Sprintf("%d x pp %d does not divide the %d layers", each, p.PP, layers), fix)
		}
	}
	p.VirtualStages = aboveOne(p.VirtualStages)
	t.NoPipelineOverlap = p.VirtualStages > 1 && r.has("--no-overlap-p2p-communication")
	t.StageLayers = r.counts(0, "--num-layer-list")
	first, last := r.count("--decoder-first-pipeline-num-layers"), r.count("--decoder-last-pipeline-num-layers")
	if r.on("--account-for-embedding-in-pipeline-split") || r.on("--account-for-loss-in-pipeline-split") {
		embedding, loss := ones(r.on("--account-for-embedding-in-pipeline-split")), ones(r.on("--account-for-loss-in-pipeline-split"))
		each := (layers + embedding + loss) / p.PP
		first, last = max(each-embedding, 0), max(each-loss, 0)
	}
	if first+last > 0 {
		others := max(p.PP-ones(first > 0)-ones(last > 0), 1)
		t.StageLayers = slices.Repeat([]int{max(layers-first-last, 0) / others}, p.PP)
		t.StageLayers[0], t.StageLayers[p.PP-1] = cmp.Or(first, t.StageLayers[0]), cmp.Or(last, t.StageLayers[p.PP-1])
	}
	if t.StageLayers == nil && p.VirtualStages == 0 && layers > p.PP && layers%p.PP != 0 {
		t.StageLayers = workload.EvenStages(layers, p.PP)
		r.notef("pp %d does not divide the %d layers, which Megatron refuses unless the stages' sizes are given. They are taken as --num-layer-list %s.",
			p.PP, layers, strings.Trim(strings.ReplaceAll(fmt.Sprint(t.StageLayers), " ", ","), "[]"))
	}
}

func ones(is bool) int {
	if is {
		return 1
	}
	return 0
}

func (r *reading) readContextParallel() {
	f := r.result.File
	t := f.Training
	if f.Parallel.CP == 0 {
		return
	}
	algorithm := r.choice("--context-parallel-algo", "ulysses_cp_algo", "megatron_cp_algo", "hybrid_cp_algo",
		"adaptive_cp_algo", "hybrid_adaptive_cp_algo", "kvallgather_cp_algo")
	exchange := r.text("--cp-comm-type")
	switch {
	case strings.HasPrefix(algorithm, "hybrid"), exchange == "a2a+p2p":
		t.CPAlgorithm, t.Ulysses = "hybrid", r.count("--ulysses-degree-in-cp", "--hierarchical-context-parallel-sizes")
		if t.Ulysses == 1 {
			t.CPAlgorithm, t.Ulysses = "ring", 0
		}
	case algorithm == "ulysses_cp_algo", exchange == "a2a":
		t.CPAlgorithm = "ulysses"
	default:
		t.CPAlgorithm = "ring"
	}
	switch {
	case strings.Contains(algorithm+exchange, "adaptive"), strings.Contains(algorithm+exchange, "gather"):
		r.notef("Context parallelism by %s is counted as a ring.", cmp.Or(algorithm, exchange))
	case algorithm+exchange == "" && f.Framework == workload.MindSpeed:
		r.notef("Without --context-parallel-algo, whose default differs between MindSpeed's releases, a ring is counted.")
	}
}

func (r *reading) readTrainingExperts() {
	f := r.result.File
	p, t := &f.Parallel, f.Training
	if !r.hasExperts() {
		return
	}
	p.ETP = r.count("--expert-tensor-parallel-size")
	t.Dispatcher = cmp.Or(r.choice("--moe-token-dispatcher-type", "allgather", "alltoall", "alltoall_seq", "flex"), "allgather")
	if t.Dispatcher == "flex" {
		t.Dispatcher = "alltoall"
		r.notef("The flex dispatcher is counted as alltoall.")
	}
	extended := r.on("--moe-tp-extend-ep") && p.TP > 1
	if t.TPExtendEP = extended && t.Dispatcher == "alltoall_seq"; t.Dispatcher == "alltoall_seq" {
		p.ETP = 0 // this dispatcher knows no other than tp
	} else if extended {
		p.EP, p.ETP = product(p.TP, p.EP), 1
	}
	if r.anyOn("--moe-alltoall-overlap-comm", "--moe-allgather-overlap-comm", "--moe-fb-overlap", "--overlap-moe-expert-parallel-comm") {
		t.Overlap = append(t.Overlap, "experts")
	}
}

func (r *reading) readOptimizer() {
	f := r.result.File
	t := f.Training
	if r.on("--use-distributed-optimizer") {
		t.Scheme = "distributed-optimizer"
		if r.on("--overlap-param-gather") {
			t.Overlap = append(t.Overlap, "parameters")
		}
	}
	if r.on("--overlap-grad-reduce") {
		t.Overlap = append(t.Overlap, "gradients")
		if f, found := r.setting("--ddp-bucket-size"); found && len(f.values) > 0 {
			elements, err := strconv.ParseUint(f.values[0].Text, 10, 40)
			if t.BucketElements = workload.Elements(elements); err != nil {
				r.fail(f, fmt.Sprintf("%q is no number of elements", f.values[0].Text), "correct it")
			}
		}
	}
}
