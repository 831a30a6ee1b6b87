package workload

import (
	"cmp"
	"fmt"
	"strings"

	"hcclsim/model"
)

func (p *forwardPass) experts() int { return p.model.Experts + p.spec.RedundantExperts }

func (p *forwardPass) expertGroup(name string) *groupBuilder {
	return p.along(name, tensorAxis, ringAxis, dataAxis)
}

func (p *forwardPass) addExperts(layers int) {
	switch {
	case p.model.Experts == 0:
	case p.ep == 1:
		p.addGatheredExperts(layers)
		p.notef("Expert parallelism is off, so no MoE operator sets a buffer floor; `ep: %d` turns it on.", p.ranks()/p.pp)
	case p.spec.DeepEPMode == "none":
		p.addGatheredExperts(layers)
		p.notef("Without DeepEP, SGLang gathers the tokens, so no MoE operator sets a buffer floor.")
	case p.framework == SGLang:
		p.addDeepEP(layers)
	case p.spec.LoRA:
		p.addRoutedExperts(p.expertGroup("ep"), layers, byAllToAll)
		p.notef("With LoRA, vLLM-Ascend routes every batch by alltoallv, so no MoE operator sets a buffer floor.")
	case p.spec.MoERule == "" && !UsesMC2(p.product, p.ep, p.experts()):
		p.addGatheredExperts(layers)
		p.notef("On %s, vLLM-Ascend gathers the tokens for ep %d with %d experts, so no MoE operator sets a buffer floor.",
			p.product, p.ep, p.experts())
	default:
		p.addMC2(layers)
	}
	if p.spec.DynamicEPLB {
		p.expertGroup(eplbGroup).held = true
	}
}

// addMC2 uses the MC2 operators for a batch that fits them, and the product's other path for one that does not.
// A fused operator takes every batch.
func (p *forwardPass) addMC2(layers int) {
	p.moe = p.moeShape(mc2Group)
	p.moe.Serving = &p.settings
	if p.spec.MaxNumSeqs == 0 && p.settings.LargestGraph == 0 && !p.spec.PrefillMC2 {
		p.moe.Assumed = append(p.moe.Assumed, fmt.Sprintf("--max-num-seqs %d", DefaultSequences))
	}
	mc2 := p.expertGroup(mc2Group)
	mc2.held = true // the start-up run fills its window
	if p.isFused() {
		p.addRoutedExperts(mc2, layers, model.FusedMoE)
		return
	}
	capacity, _ := p.settings.Tokens("")
	// The 950 gathers where a token's copies would reach every rank anyway.
	routes := p.product.Family() == model.FamilyA3 || p.product.Family() == model.Family950 && p.ranks() > p.model.TopK
	fits, larger := p.tokens <= capacity*p.tp, p.expertGroup("ep")
	switch {
	case fits:
		p.addRoutedExperts(mc2, layers, model.LowLatencyMoE)
	case routes:
		p.addRoutedExperts(larger, layers, byAllToAll)
	default:
		p.addGatheredExperts(layers)
	}
	if !fits {
		p.notef("%d tokens per rank are more than the %d that MC2 is sized for, so mc2 holds its buffer but is idle in this pass.",
			ceilDiv(p.tokens, p.tp), capacity)
		return
	}
	if batched := p.settings.MaxBatchedTokens; batched == 0 || batched > capacity*p.tp {
		if !routes && !p.sp {
			larger = p.along("dp", dataAxis)
		}
		if larger.held = larger.Size > 1; larger.held {
			p.notef("Group %s is idle in this pass, but holds a buffer for batches too large for MC2.", larger.Name)
		}
	}
}

// isFused reports whether the calls are counted as a fused operator's, and notes where the switch may not select one.
func (p *forwardPass) isFused() bool {
	if rule := strings.ToLower(p.spec.MoERule); rule != "" {
		return rule == FFNCombine || rule == MegaMoE
	}
	fused, ordinary := p.settings.FusedOperators(p.product, p.ep)
	switch {
	case fused == nil && (p.spec.FusedMC2 || p.spec.MegaMoE):
		p.notef("Fused MC2 has no effect here: vLLM-Ascend takes it only on a3, up to ep %d.", megaMoEMostEP)
	case fused != nil && ordinary:
		p.notef("Above ep %d only MegaMoe is fused. The calls are counted as if its package, cann_ops_transformer, were installed.", ffnCombineMostEP)
	}
	return fused != nil
}

func (p *forwardPass) addDeepEP(layers int) {
	p.moe = p.moeShape(deepEPGroup)
	mode := p.spec.DeepEPMode
	p.moe.DeepEP = &DeepEP{Whole: mode != "", Fused: mode == "fused"}
	if p.runsLowLatency() || mode == "auto" {
		p.moe.DeepEP.LowLatency = Batch{p.dispatchTokens(), "SGLANG_DEEPEP_NUM_MAX_DISPATCH_TOKENS_PER_RANK"}
		if p.spec.DispatchTokens == 0 {
			p.moe.Assumed = append(p.moe.Assumed, fmt.Sprintf("SGLANG_DEEPEP_NUM_MAX_DISPATCH_TOKENS_PER_RANK=%d", DefaultDispatchTokens))
		}
	}
	if !p.runsLowLatency() || mode == "auto" {
		p.moe.DeepEP.Normal = p.normalBatch()
	}
	p.addRoutedExperts(p.expertGroup(deepEPGroup), layers, p.deepEPForm())
	if mode == "" {
		p.notef("In DeepEP's auto mode the buffer must hold the larger of the prefill and decode floors; `deepep_mode: auto` gives both.")
	}
	p.notef("DEEPEP_HCCL_BUFFSIZE sizes the MoE and default groups alone.")
}

// runsLowLatency reports whether this pass goes through an operator that is sized by the dispatch limit.
func (p *forwardPass) runsLowLatency() bool {
	mode := cmp.Or(p.spec.DeepEPMode, "auto")
	return mode == "low_latency" || mode == "fused" || mode == "auto" && !p.prefill
}

func (p *forwardPass) deepEPForm() model.MoEForm {
	switch {
	case p.moe.DeepEP.Fused:
		return model.FusedMoE
	case p.runsLowLatency():
		return model.LowLatencyMoE
	default:
		return model.NormalMoE
	}
}

func (p *forwardPass) dispatchTokens() int {
	return cmp.Or(p.spec.DispatchTokens, DefaultDispatchTokens)
}

// normalBatch is a rank's share of the largest prefill, or one round of it.
func (p *forwardPass) normalBatch() Batch {
	if round := p.spec.DeepEPRoundTokens; round > 0 {
		p.moe.Rounds = true
		return Batch{round, "DEEPEP_NORMAL_LONG_SEQ_PER_ROUND_TOKENS"}
	}
	chunk := p.spec.MaxNumBatchedTokens
	if chunk == 0 {
		chunk = ceilDiv(DefaultPrefillChunk, p.dp)
		p.moe.Assumed = append(p.moe.Assumed, fmt.Sprintf("--chunked-prefill-size %d", DefaultPrefillChunk))
	}
	chunk = ceilDiv(chunk, p.cp)
	return Batch{ceilDiv(chunk, p.tp), fmt.Sprintf("%s / TP %d", Counted(chunk, "prefill token"), p.tp)}
}

func (p *forwardPass) moeShape(group string) *MoE {
	return &MoE{
		Communicator: group, Hidden: p.model.RoutedHidden(), Experts: p.experts(), TopK: p.model.TopK, EP: p.ep,
		Int8: p.spec.Dispatch == "int8", Rule: p.spec.MoERule, Assumed: p.model.Assumed(),
	}
}

// byAllToAll is the form of no kernel: HCCL's own alltoallv moves the tokens.
const byAllToAll model.MoEForm = 0

// addRoutedExperts sends each rank's share of the tokens to their experts and back, then gathers the shares.
// A split shared expert is then summed by itself.
func (p *forwardPass) addRoutedExperts(g *groupBuilder, layers int, form model.MoEForm) {
	combined := p.routed(ceilDiv(p.tokens, p.tp), cmp.Or(p.spec.Imbalance, 1))
	dispatched := combined
	if p.spec.Dispatch == "int8" {
		dispatched.dtype = model.Int8
	}
	dispatch, combine := dispatched.call(model.AllToAllV), combined.call(model.AllToAllV)
	if form != byAllToAll {
		dispatch.MoE = model.MoEKernel{
			Form: form, Layered: p.settings.Hierarchy || strings.Contains(strings.ToLower(p.spec.MoERule), "hierarchy"),
			Hidden: p.moe.Hidden, TopK: p.moe.TopK, Experts: p.moe.Experts,
		}
		combine.MoE = dispatch.MoE
		combine.MoE.Combine = true
	}
	g.record(Traffic{Source: "dispatch", Call: dispatch, Count: layers})
	g.record(Traffic{Source: "combine", Call: combine, Count: layers})
	p.along("tp", tensorAxis).add("expert output", model.AllGather, p.hiddenStates(p.tokens), layers, 0)
	if p.model.sharedWidth > 0 && valueOr(p.spec.SplitSharedExpert, p.framework == VLLM) {
		p.addReduction("shared expert", layers)
	}
}

// addGatheredExperts all-gathers the tokens, so that every rank has all of them. The shared expert needs no sum of its own.
func (p *forwardPass) addGatheredExperts(layers int) {
	g, all := p.along("dp", dataAxis), p.expertStates(p.tokens).times(p.dp)
	if p.sp && p.ep > 1 {
		g = p.expertGroup("ep")
	} else {
		p.addReduction("expert output", layers)
	}
	g.add("dispatch", model.AllGather, all, layers, 0)
	g.add("combine", model.ReduceScatter, all, layers, 0)
}
