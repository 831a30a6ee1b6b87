package launch

import (
	"cmp"
	"slices"
	"strings"

	"hcclsim/scenarios/script"
	"hcclsim/scenarios/workload"
)

// option is a word of one of the workload's lists, and whether the command asks for it.
type option struct {
	word  string
	asked bool
}

func asked(options ...option) (words []string) {
	for _, o := range options {
		if o.asked {
			words = append(words, o.word)
		}
	}
	return words
}

// anyOn reports whether one of several separate switches is on.
func (r *reading) anyOn(names ...string) bool {
	return slices.ContainsFunc(names, func(name string) bool { return r.on(name) })
}

// hint is text for a setting that changes no call: a value that is not known is assumed to be the default.
func (r *reading) hint(name string) string {
	trial := reading{Line: r.Line}
	text := trial.text(name)
	if trial.err != nil {
		r.assume("that %s has its default", name)
	}
	return text
}

// readKernels reads what is fused. Megatron fuses the small operators unless it is told not to, and MindSpeed only on request.
func (r *reading) readKernels() {
	f := r.result.File
	t, ascend := f.Training, f.Framework == workload.MindSpeed
	gated := f.ModelConfig == nil || !f.ModelConfig.Ungated
	layerNorm := r.hint("--normalization") == "LayerNorm" || !gated && !r.has("--normalization")
	flash := r.anyOn("--use-flash-attn", "--use-flash-attn-v2", "--use-fusion-attn-v2") ||
		slices.Contains([]string{"flash", "fused", "auto"}, r.hint("--attention-backend")) ||
		!ascend && !r.has("--attention-backend") && r.hint("--transformer-impl") == "transformer_engine"
	t.Unfused = asked(
		option{"attention", !flash},
		option{"norm", ascend && !layerNorm && !r.on("--use-fused-rmsnorm")},
		option{"swiglu", gated && (ascend && !r.on("--use-fused-swiglu") || !ascend && r.has("--no-bias-swiglu-fusion"))},
		option{"rope", t.Positions == "" && (ascend && !r.on("--use-fused-rotary-pos-emb") || !ascend && r.has("--no-rope-fusion"))},
		option{"loss", !r.anyOn("--cross-entropy-loss-fusion", "--fused-cross-entropy")},
		option{"accumulation", r.has("--no-gradient-accumulation-fusion")},
	)
	drops := func(name string) bool { return r.hint(name) == "" || r.factor(name) > 0 } // the default is 0.1
	t.Dropout = asked(option{"attention", drops("--attention-dropout")}, option{"hidden", drops("--hidden-dropout")})
	if ways := asked(
		option{string(workload.MC2), r.anyOn("--use-ascend-mc2", "--use-mc2")},
		option{string(workload.CoC), r.on("--use-ascend-coc")},
		option{string(workload.UserBuffers), r.on("--tp-comm-overlap")},
	); ways != nil {
		t.TPOverlap = workload.TPOverlap(ways[0])
	}
}

func (r *reading) readAttention() {
	t := r.result.File.Training
	switch positions := r.hint("--position-embedding-type"); {
	case positions == "alibi", r.anyOn("--alibi", "--square-alibi-mask"):
		t.Positions = "alibi"
	case positions == "learned_absolute", positions == "none":
		t.Positions = "learned"
	}
	if mask := cmp.Or(r.hint("--attention-mask-type"), r.hint("--cp-attention-mask-type")); mask == "general" || mask == "full" {
		t.Mask = "general"
	}
	if window, ok := parseCount(strings.Split(cmp.Or(r.hint("--sliding-window"), r.hint("--window-size")), ",")[0]); ok && window < t.Sequence {
		t.Window = window
	}
}

// unmodelled are the flags that change compute or memory, and have no key in a workload.
var unmodelled = words(`moe-zero-memory mtp-num-layers schedules-method use-deter-comp lora-r fp8-format use-custom-fsdp use-torch-fsdp2 enable-zero3
	optimizer-cpu-offload use-precision-aware-optimizer virtual-optimizer smart-swap adaptive-memory-optimization compress-activation
	cpu-offloading-num-layers recompute-in-(advance|bubble) moe-layer-recompute tp-2d distribute-saved-activations`)

func (r *reading) readMemorySavers() {
	t := r.result.File.Training
	t.ReuseFP32 = r.on("--reuse-fp32-param")
	t.Swap = asked(option{"attention", r.on("--swap-attention")}, option{"optimizer", r.on("--swap-optimizer")})
	if r.on("--swap-attention") && !t.Recompute && r.has("--recompute-num-layers") { // it then recomputes the FFN alone
		t.Unmodelled = append(t.Unmodelled, "--recompute-num-layers")
	}
	for _, f := range r.flags {
		if unmodelled.MatchString(strings.TrimPrefix(f.name, "--")) && f.isOn() && !slices.Contains(t.Unmodelled, f.name) {
			t.Unmodelled = append(t.Unmodelled, f.name)
		}
	}
}

func (r *reading) readRecomputation() {
	granularity := r.text("--recompute-granularity")
	again := workload.Recompute{
		Full: granularity == "full", Selective: granularity == "selective" || r.on("--recompute-activations"),
		PerStage:   r.on("--enable-recompute-layers-per-pp-rank"),
		Activation: r.on("--recompute-activation-function"), ActivationLayers: r.optionalCount("--recompute-activation-function-num-layers"),
		Norm: r.on("--recompute-norm"), NormLayers: r.optionalCount("--recompute-norm-num-layers"),
	}
	if modules, found := r.find("--recompute-modules"); found && again.Selective {
		names := func(pattern string) bool {
			return slices.ContainsFunc(modules.values, func(w script.Word) bool { return words(pattern).MatchString(w.Text) })
		}
		again.Selective, again.Activation, again.Norm = names("core_attn"), again.Activation || names("moe_act mlp moe"), again.Norm || names("layernorm")
	}
	switch {
	case !again.Full:
	case r.text("--recompute-method") == "block":
		again.Layers = r.number("--recompute-num-layers")
		again.Full = again.Layers > 0
	default:
		again.Unit = r.optionalCount("--recompute-num-layers")
	}
	r.result.File.Training.SetRecompute(again)
}
