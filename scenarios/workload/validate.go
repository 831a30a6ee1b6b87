package workload

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"hcclsim/internal/input"
	"hcclsim/model"
)

// The limits that docs/files.md states.
const (
	mostRanks             = 1 << 17
	largestMessage        = 4 * model.TiB
	mostTokens            = 1 << 26 // in one micro-batch or forward pass
	mostGroups            = 100
	mostCalls             = 10_000
	largestFactor         = 1000
	mostSpeculativeTokens = 63
)

// rule is a condition that a workload must meet, and what to say if it does not.
type rule struct {
	broken       bool
	field        string
	problem, fix string
}

// check reports the first rule that is broken.
func (f *File) check(rules ...rule) error {
	for _, r := range rules {
		if r.broken {
			return f.Source.Errorf(r.field, r.fix, "%s", r.problem)
		}
	}
	return nil
}

// has reports whether a field is set, or was written out with its default.
func (f *File) has(field string) bool { return f.Source.Has(field) || input.IsSet(f, field) }

// refused is broken by a field that would have no effect, so that none is silently ignored.
func (f *File) refused(when bool, problem string, fields ...string) rule {
	if i := slices.IndexFunc(fields, f.has); when && i >= 0 {
		return rule{true, fields[i], problem, "remove it"}
	}
	return rule{}
}

func (f *File) required(when bool, field, fix string) rule {
	return rule{when && !f.has(field), field, "is missing", fix}
}

func atMost[N int | float64](field string, value, highest N) rule {
	if value <= highest {
		return rule{}
	}
	return rule{true, field, fmt.Sprintf("%.10g is too large", float64(value)), fmt.Sprintf("use at most %v", highest)}
}

func divides(field string, degree, count int, things string) rule {
	if count%degree == 0 {
		return rule{}
	}
	return rule{true, field, fmt.Sprintf("%d does not divide the %d %s", degree, count, things), "use " + NearestDivisors(degree, count)}
}

// NearestDivisors names the divisors of count on either side of a number that is none, as in "4 or 8".
func NearestDivisors(number, count int) string {
	below, above := 1, count
	for small := 1; small*small <= count; small++ {
		for _, divisor := range []int{small, count / small} {
			switch {
			case count%small != 0:
			case divisor < number:
				below = max(below, divisor)
			default:
				above = min(above, divisor)
			}
		}
	}
	return either(below, countIf(above > number, above))
}

// either names two numbers, of which 0 is none.
func either(first, second int) string {
	if first == 0 || second == 0 || first == second {
		return strconv.Itoa(max(first, second))
	}
	return fmt.Sprintf("%d or %d", first, second)
}

// nearestMultiples names the multiples of unit on either side of a number that is none.
func nearestMultiples(number, unit int) string { return either(number/unit*unit, (number/unit+1)*unit) }

// checkKind makes sure that the file is either a list of calls or a job.
func (f *File) checkKind() error {
	lists := f.has("calls")
	return f.check(
		atMost("ranks", f.Ranks, mostRanks),
		rule{!lists && f.Training == nil && f.Serving == nil, "", "is not a workload", "add `calls:`, `training:` or `serving:`"},
		f.refused(lists, "describes a job, and this file lists calls",
			"framework", "model", "model_config", "parameters", "dtype", "parallel", "stage", "training", "serving", "buffers"),
		f.refused(!lists, "belongs to a list of calls, and this file describes a job", "groups"),
	)
}

func (f *File) checkCalls(ranks int) error {
	entries := func(field string, count, limit int) rule {
		return rule{count > limit, field, fmt.Sprintf("has %d entries, and the limit is %d", count, limit), "merge those that are alike"}
	}
	rules := []rule{
		f.required(ranks == 0, "ranks", "say how many ranks the job has, or name a `topology`"),
		entries("groups", len(f.Groups), mostGroups),
		entries("calls", len(f.Calls), mostCalls),
	}
	for _, g := range f.Groups {
		if g.Name == worldGroup && g.Value.Size != ranks {
			rules = append(rules, rule{true, "groups.world", fmt.Sprintf("is the group of all %d ranks", ranks), "give this one another name"})
		}
	}
	for i, call := range f.Calls {
		switch count := cmp.Or(call.Count, 1); {
		case call.Size <= 0:
			rules = append(rules, rule{true, fmt.Sprintf("calls[%d].size", i), "is empty", "use at least one byte"})
		case call.Hidden > count:
			rules = append(rules, rule{
				true, fmt.Sprintf("calls[%d].hidden", i), fmt.Sprintf("%d is more than the count of %d", call.Hidden, count),
				"say how many of these calls can hide behind compute",
			})
		}
	}
	return f.check(rules...)
}

// checkJob checks what can be known of a job without opening its model.
func (f *File) checkJob() error {
	serves, p := f.Framework.serves(), f.Parallel
	section, other := "training", "serving"
	if serves {
		section, other = other, section
	}
	return f.check(
		f.required(true, "framework", "name one of "+strings.Join(f.Framework.Choices(), ", ")),
		rule{f.has(other), other, fmt.Sprintf("does not go with %s", f.Framework), fmt.Sprintf("write `%s:`, or name another framework", section)},
		f.required((serves || f.Parameters == 0) && f.ModelConfig == nil, "model", "name a config.json, or one of "+strings.Join(ModelNames(), ", ")),
		f.refused(f.has("model") || f.ModelConfig != nil, "is counted from the model", "parameters"),
		f.refused(f.has("model"), "says again what model says", "model_config"),

		f.refused(serves, "applies only to training", "parallel.virtual_stages", "parallel.etp", "parallel.order"),
		atMost("parallel.tp", p.TP, mostRanks),
		atMost("parallel.cp", p.CP, mostRanks),
		atMost("parallel.pp", p.PP, mostRanks),
		atMost("parallel.dp", p.DP, mostRanks),
		atMost("parallel.ep", p.EP, mostRanks),
		atMost("parallel.etp", p.ETP, mostRanks),
		atMost("parallel.virtual_stages", p.VirtualStages, mostRanks),

		f.refused(f.Framework != MindSpeed, "applies only to `framework: mindspeed`", "buffers.adaptive", "buffers.ep_factor"),
		f.refused(f.Framework != SGLang, "applies only to `framework: sglang`", "buffers.deepep_mb"),
		f.refused(serves, fmt.Sprintf("cannot be set in %s", f.Framework), "buffers.groups", "buffers.p2p_mb"),
		atMost("buffers.ep_factor", f.Buffers.EPFactor, largestFactor),
	)
}

// checkDegrees holds the degrees to the ranks that the job must have, which are 0 if nothing says.
func (j *job) checkDegrees(expected int) error {
	product := fmt.Sprintf("tp %d x cp %d x pp %d x dp %d", j.tp, j.cp, j.pp, j.dp)
	return j.file.check(
		rule{j.tp*j.cp*j.pp > mostRanks || j.ranks() > mostRanks, "parallel", fmt.Sprintf("%s is more than %d ranks", product, mostRanks), "check the degrees"},
		rule{
			expected > 0 && j.ranks() != expected, "parallel", fmt.Sprintf("%s is %d ranks, but the job has %d", product, j.ranks(), expected),
			j.fitDegrees(expected) + "; ep and sp reuse ranks and do not count",
		},
		rule{j.ranks() == 1, "parallel", "the job has one rank", "give it a degree above 1, such as `parallel: {dp: 8}`"},
		atMost("stage", j.stage, j.pp-1),
		rule{j.parameters > 0 && j.ranks() != j.dp, "parallel", "needs the model's shape for anything but dp", "give `model` in place of `parameters`"},
		rule{j.model.Experts == 0 && j.ep > 1, "parallel.ep", "is above 1, but the model has no experts", "remove it"},
		rule{j.model.Experts == 0 && j.etp != j.tp, "parallel.etp", "is set, but the model has no experts", "remove it"},
		rule{j.sp && j.tp == 1, "parallel.sp", "splits the sequence over the tp group, and tp is 1", "raise tp, or remove sp"},
		divides("parallel.tp", j.tp, j.model.heads, "attention heads"),
	)
}

// fitDegrees names the smallest change that makes the degrees multiply to the ranks.
func (j *job) fitDegrees(ranks int) string {
	replica := j.tp * j.cp * j.pp
	if ranks%replica == 0 {
		return fmt.Sprintf("use dp %d", ranks/replica)
	}
	fix := "run on " + nearestMultiples(ranks, replica) + " ranks"
	for i, degree := range []int{j.pp, j.cp, j.tp} {
		if others := replica / degree; ranks%others == 0 {
			return fmt.Sprintf("use %s %s, or %s", []string{"pp", "cp", "tp"}[i], NearestDivisors(degree, ranks/others), fix)
		}
	}
	return fix
}

// checkKeys refuses the keys of `training` that are missing, out of range or of no effect.
func (t *training) checkKeys() error {
	f, spec, s := t.file, t.file.Training, t.reduction.scheme
	unused := fmt.Sprintf("has no effect on %s's %s", t.framework, s.name)
	return f.check(
		f.required(t.parameters == 0, "training.sequence", "give the tokens in one sample, such as `sequence: 4096`"),
		f.refused(t.model.Experts == 0, "applies only to a model with experts",
			"training.dispatcher", "training.split_shared_expert", "training.imbalance"),
		f.refused(t.dispatcher != sequenceDispatcher, "applies only with `dispatcher: alltoall_seq`", "training.tp_extend_ep"),
		f.refused(t.dispatcher == sequenceDispatcher && f.Parallel.ETP != t.tp, "must equal tp under `dispatcher: alltoall_seq`", "parallel.etp"),
		f.refused(slices.Contains(spec.Overlap, "pipeline"), "contradicts `overlap: [pipeline]`", "training.no_pipeline_overlap"),
		atMost("training.sequence", spec.Sequence, mostTokens),
		atMost("training.micro_batch", spec.MicroBatch, mostTokens),
		atMost("training.padded_layers", spec.PaddedLayers, 2*t.model.layers),
		rule{t.layers < t.model.layers, "training.padded_layers", fmt.Sprintf("%d is too small", t.layers), fmt.Sprintf("use at least %d", t.model.layers)},
		atMost("training.imbalance", spec.Imbalance, largestFactor),
		f.refused(spec.GlobalBatch > 0, "follows from global_batch", "training.accumulation"),

		f.refused(!spec.Recompute, "applies only with `recompute: true`", "training.recompute_layers", "training.recompute_unit"),
		f.refused(spec.RecomputeLayers > 0, "belongs to the uniform method, and recompute_layers to the block method", "training.recompute_unit"),
		f.refused(!t.recompute.Activation, "applies only with `recompute_parts: [activation]`", "training.recompute_activation_layers"),
		f.refused(!t.recompute.Norm, "applies only with `recompute_parts: [norm]`", "training.recompute_norm_layers"),
		f.refused(!t.framework.isMegatron(), "applies only to Megatron and MindSpeed", "training.recompute_unit", "training.recompute_parts",
			"training.unfused", "training.dropout", "training.positions", "training.mask", "training.window", "training.tp_overlap",
			"training.reuse_fp32", "training.swap", "training.unmodelled"),

		f.refused(t.cp == 1, "applies only with cp above 1", "training.cp_algorithm", "training.ulysses"),
		f.required(t.cp > 1, "training.cp_algorithm", "say how cp works: ring, ulysses or hybrid"),
		f.required(spec.CPAlgorithm == "hybrid", "training.ulysses", "give the Ulysses part of cp, such as `ulysses: 2`"),
		f.refused(spec.CPAlgorithm != "hybrid", "applies only with `cp_algorithm: hybrid`", "training.ulysses"),

		f.required(t.framework == DeepSpeed, "training.scheme", "name the stage: zero1, zero2 or zero3"),
		rule{
			!s.offeredBy(t.framework), "training.scheme", fmt.Sprintf("%s has no scheme %q", t.framework, s.name),
			fmt.Sprintf("it belongs to `framework: %s`", s.framework),
		},
		f.refused(s.bucketing == wrappedUnits, unused, "training.bucket_mb", "training.bucket_elements"),
		f.refused(!s.noSync, unused, "training.no_sync"),
		f.required(s.hybrid, "training.shard_size", "say how many ranks share one copy, such as `shard_size: 8`"),
		f.refused(!s.hybrid, unused, "training.shard_size"),
		f.refused(spec.BucketMB > 0, "says again what bucket_mb says", "training.bucket_elements"),
	)
}

// checkServingKeys refuses the keys of `serving` that are missing, out of range or of no effect.
func (j *job) checkServingKeys() error {
	f, spec := j.file, j.file.Serving
	prefill := spec.Phase == "prefill"
	vllmOnly := []string{"serving.prefill_mc2", "serving.mega_moe", "serving.dynamic_eplb", "serving.fused_mc2", "serving.mc2_hierarchy", "serving.lora"}
	sglangOnly := []string{"serving.dispatch_tokens", "serving.deepep_mode", "serving.deepep_round_tokens"}
	moeOnly := slices.Concat([]string{
		"serving.dispatch", "serving.split_shared_expert", "serving.redundant_experts", "serving.imbalance", "serving.moe_rule",
	}, sglangOnly, vllmOnly)
	return f.check(
		f.refused(j.model.Experts == 0, "applies only to a model with experts", moeOnly...),
		f.refused(j.framework != SGLang, "applies only to `framework: sglang`", sglangOnly...),
		f.refused(j.framework != VLLM, "applies only to `framework: vllm`", vllmOnly...),
		f.refused(spec.Eager, "has no effect with `eager: true`", "serving.graph_sizes", "serving.largest_graph"),
		f.refused(len(spec.GraphSizes) > 0, "follows from graph_sizes", "serving.largest_graph"),
		f.required(prefill || spec.PrefillMC2, "serving.max_num_batched_tokens", "give the server's --max-num-batched-tokens"),
		f.required(!prefill, "serving.max_num_seqs", "give the server's --max-num-seqs"),
		f.refused(!prefill, "follows from the sequences in decode", "serving.tokens"),

		atMost("serving.dispatch_tokens", spec.DispatchTokens, mostTokens),
		atMost("serving.redundant_experts", spec.RedundantExperts, largestDimension),
		atMost("serving.imbalance", spec.Imbalance, largestFactor),
		atMost("serving.deepep_round_tokens", spec.DeepEPRoundTokens, mostTokens),
		atMost("serving.largest_graph", spec.LargestGraph, mostTokens),
		atMost("serving.graph_sizes", spec.largestGraph(), mostTokens),
		atMost("serving.max_num_seqs", spec.MaxNumSeqs, largestDimension),
		atMost("serving.max_num_batched_tokens", spec.MaxNumBatchedTokens, mostTokens),
		atMost("serving.speculative_tokens", spec.SpeculativeTokens, mostSpeculativeTokens),
		atMost("serving.sequences", spec.Sequences, cmp.Or(spec.MaxNumSeqs, DefaultSequences)),
		atMost("serving.tokens", spec.Tokens, spec.MaxNumBatchedTokens),
	)
}
