package workload

import (
	"fmt"

	"hcclsim/model"
)

// The most tokens that one rank may pass to vLLM-Ascend's MC2 operators.
const (
	mc2TokenCap     = 512
	megaMoETokenCap = 4096
)

// Serving is the vLLM-Ascend settings that decide how many tokens the MoE operators are sized for.
type Serving struct {
	TP                int  // 0 means 1
	MaxSeqs           int  // --max-num-seqs
	SpeculativeTokens int  // num_speculative_tokens
	MaxBatchedTokens  int  // --max-num-batched-tokens
	LargestGraph      int  // the largest graph capture size; 0 in eager mode, or if it is not known
	PrefillMC2        bool // enable_prefill_mc2
	MegaMoE           bool
	CapBeforeSplit    bool // releases before July 2026 capped an eager batch before dividing it by TP
}

// Tokens is the most tokens that one rank passes to a MoE operator, and how that follows from the settings.
func (s Serving) Tokens() (tokens int, derivation string) {
	batch, derivation := s.batch()
	tokens = ceilDiv(batch, s.tp())
	if s.tp() > 1 {
		derivation += fmt.Sprintf(" / TP %d", s.tp())
	}
	if tokens > s.tokenCap() {
		return s.tokenCap(), fmt.Sprintf("%s, capped at %d", derivation, s.tokenCap())
	}
	return tokens, derivation
}

// Limit names the setting that decides Tokens, and its largest value that keeps a rank within the given tokens.
func (s Serving) Limit(tokens int) (setting string, value int) {
	batch := tokens * s.tp()
	switch {
	case s.PrefillMC2:
		return "--max-num-batched-tokens", batch
	case s.LargestGraph > 0:
		return "the largest graph capture size", batch
	}
	return "--max-num-seqs", batch / (1 + s.SpeculativeTokens)
}

// UsesMC2 reports whether vLLM-Ascend, with expert parallelism on, runs the MC2 operators for batches that
// fit them. Where it does not, the buffer has no floor.
func UsesMC2(product model.Product, ep, experts int) bool {
	switch product.Family() {
	case model.FamilyA3:
		return ep > 1
	case model.FamilyA2:
		return ep >= 16 && ceilDiv(experts, ep) <= 24
	default:
		return false
	}
}

func (s Serving) batch() (tokens int, derivation string) {
	switch {
	case s.PrefillMC2:
		return s.MaxBatchedTokens, fmt.Sprintf("%d batched tokens", s.MaxBatchedTokens)
	case s.LargestGraph > 0:
		return s.LargestGraph, fmt.Sprintf("a largest graph of %d tokens", s.LargestGraph)
	}
	tokens, derivation = s.MaxSeqs*(1+s.SpeculativeTokens), fmt.Sprintf("%d sequences", s.MaxSeqs)
	if s.SpeculativeTokens > 0 {
		derivation += fmt.Sprintf(" x (1 + %d speculative)", s.SpeculativeTokens)
	}
	if s.CapBeforeSplit && tokens > mc2TokenCap {
		return mc2TokenCap, fmt.Sprintf("%s, capped at %d", derivation, mc2TokenCap)
	}
	return tokens, derivation
}

func (s Serving) tp() int { return max(s.TP, 1) }

func (s Serving) tokenCap() int {
	if s.MegaMoE {
		return megaMoETokenCap
	}
	return mc2TokenCap
}
