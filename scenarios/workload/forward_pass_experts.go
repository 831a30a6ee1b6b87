package workload

import (
	"cmp"
	"fmt"

	"hcclsim/model"
)

func (p *forwardPass) experts() int { return p.model.Experts + p.redundant }

func (p *forwardPass) expertGroup(name string) *groupBuilder {
	return p.along(name, tensorAxis, ringAxis, dataAxis)
}

func (p *forwardPass) addExperts(layers int) {
	switch {
	case p.model.Experts == 0:
	case p.ep == 1:
		p.addGatheredExperts(layers)
		p.notef("Expert parallelism is off, so no MoE operator sets a buffer floor; `ep: %d` turns it on.", p.ranks()/p.pp)
	case p.framework == SGLang:
		p.addDeepEP(layers)
	default:
		p.addVLLMExperts(layers)
	}
	if p.eplb {
		p.expertGroup(eplbGroup).held = true
	}
}

// addVLLMExperts uses the MC2 operators for a batch that fits them, and the product's other path for one that does not.
func (p *forwardPass) addVLLMExperts(layers int) {
	if !UsesMC2(p.product, p.ep, p.experts()) {
		p.addGatheredExperts(layers)
		p.notef("On %s, vLLM-Ascend gathers the tokens for ep %d with %d experts, so no MoE operator sets a buffer floor.", p.product, p.ep, p.experts())
		return
	}
	capacity, derivation := p.settings.Tokens()
	p.moe = p.moeShape(mc2Group, capacity, derivation)
	p.moe.Serving = &p.settings
	if p.settings.MegaMoE {
		p.moe.Rule = cmp.Or(p.rule, "mega-moe")
	}
	mc2 := p.expertGroup(mc2Group)
	mc2.held = true // the start-up run fills its window
	fits := p.tokens <= capacity*p.tp
	larger := p.expertGroup("ep")
	switch {
	case fits:
		p.addRoutedExperts(mc2, layers, true)
	case p.product == model.A3:
		p.addRoutedExperts(larger, layers, false)
	default:
		p.addGatheredExperts(layers)
	}
	if !fits {
		p.notef("%d tokens per rank are more than the %d that MC2 is sized for, so mc2 holds its buffer but is idle in this pass.", ceilDiv(p.tokens, p.tp), capacity)
		return
	}
	if batched := p.settings.MaxBatchedTokens; batched == 0 || batched > capacity*p.tp {
		if p.product != model.A3 && !p.sp {
			larger = p.along("dp", dataAxis)
		}
		if larger.held = larger.Size > 1; larger.held {
			p.notef("Group %s is idle in this pass, but holds a buffer for batches too large for MC2.", larger.Name)
		}
	}
}

func (p *forwardPass) addDeepEP(layers int) {
	tokens, derivation := p.dispatchTokens, "SGLANG_DEEPEP_NUM_MAX_DISPATCH_TOKENS_PER_RANK"
	if p.prefill {
		tokens, derivation = ceilDiv(p.tokens, p.tp), fmt.Sprintf("%d prefill tokens / TP %d", p.tokens, p.tp)
	}
	p.moe = p.moeShape(deepEPGroup, tokens, derivation)
	p.moe.Rule = cmp.Or(p.rule, p.deepEPRule())
	p.addRoutedExperts(p.expertGroup(deepEPGroup), layers, true)
	p.notef("In DeepEP's auto mode the buffer must hold the larger of the prefill and decode floors. " +
		"DEEPEP_HCCL_BUFFSIZE raises it for the MoE and default groups alone.")
}

// deepEPRule is empty where DeepEP's sources name no single rule.
func (p *forwardPass) deepEPRule() string {
	const a2Server = 8
	switch {
	case p.product == model.A3 && p.prefill:
		return "deepep-normal"
	case p.product == model.A3:
		return "deepep-ll"
	case p.product == model.A2 && p.ep > a2Server:
		return "deepep-a2-layered"
	case p.product == model.A2 && p.prefill:
		return "deepep-a2-normal"
	}
	return ""
}

func (p *forwardPass) moeShape(group string, tokens int, derivation string) *MoE {
	return &MoE{
		Communicator: group, Tokens: tokens, TokensFrom: derivation,
		Hidden: p.model.Hidden, Experts: p.experts(), TopK: p.model.TopK, EP: p.ep, Int8: p.int8, Rule: p.rule,
	}
}

// addRoutedExperts sends each rank's share of the tokens to their experts and back, then gathers the shares.
func (p *forwardPass) addRoutedExperts(g *groupBuilder, layers int, kernel bool) {
	combined := p.routed(ceilDiv(p.tokens, p.tp), p.imbalance)
	dispatched := combined
	if p.int8 {
		dispatched.dtype = model.Int8
	}
	g.record(Traffic{Source: "dispatch", Call: dispatched.call(model.AllToAllV), Count: layers, Kernel: kernel})
	g.record(Traffic{Source: "combine", Call: combined.call(model.AllToAllV), Count: layers, Kernel: kernel})
	p.along("tp", tensorAxis).add("expert output", model.AllGather, p.hiddenStates(p.tokens), layers, 0)
}

// addGatheredExperts all-gathers the tokens, so that every rank has all of them.
func (p *forwardPass) addGatheredExperts(layers int) {
	g, all := p.along("dp", dataAxis), p.hiddenStates(p.tokens).times(p.dp)
	if p.sp && p.ep > 1 {
		g = p.expertGroup("ep")
	} else {
		p.addReduction("expert output", layers)
	}
	g.add("dispatch", model.AllGather, all, layers, 0)
	g.add("combine", model.ReduceScatter, all, layers, 0)
}
