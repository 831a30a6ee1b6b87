package workload

import (
	"cmp"
	"fmt"

	"hcclsim/model"
)

// vLLM-Ascend's limits and defaults, in tokens.
const (
	mc2TokenCap     = 512 // the most that one rank may pass to the MC2 operators
	megaMoETokenCap = 4096
	defaultGraphCap = 512 // the largest graph, if the user names no sizes
	// DefaultBatchedTokens is the --max-num-batched-tokens of `vllm serve` on a device of 64 GB.
	DefaultBatchedTokens = 2048
	// shortestPrefillChunk is the least --max-num-batched-tokens worth advising to a server that reads prompts.
	shortestPrefillChunk = 1024
)

// The fused operators, by the names of their rules.
const (
	FFNCombine = "ffn-combine"
	MegaMoE    = "mega-moe"
)

// The largest EP at which vLLM-Ascend takes each fused operator.
const (
	ffnCombineMostEP = 32
	megaMoEMostEP    = 64
)

// Serving is the vLLM-Ascend settings that decide which MoE operator runs, and how many tokens it is sized for.
type Serving struct {
	TP                int  // 0 means 1
	MaxSeqs           int  // --max-num-seqs
	SpeculativeTokens int  // num_speculative_tokens
	MaxBatchedTokens  int  // --max-num-batched-tokens; 0 if it is not known
	LargestGraph      int  // the largest graph capture size that the user names; 0 for vLLM's default
	Eager             bool // --enforce-eager
	PrefillMC2        bool // enable_prefill_mc2
	Hierarchy         bool // enable_mc2_hierarchy_comm
	Fused             bool // enable_fused_mc2
	MegaMoE           bool // the fused operator is known to be MegaMoe
	CapBeforeSplit    bool // releases before July 2026 capped an eager batch before dividing it by TP
}

// FusedOperators lists the fused operators that the switch may select. Ordinary says that it may also select none.
func (s Serving) FusedOperators(product model.Product, ep int) (rules []string, ordinary bool) {
	switch {
	case !s.Fused && !s.MegaMoE || product.Family() != model.FamilyA3 || ep > megaMoEMostEP:
		return nil, true
	case s.MegaMoE:
		return []string{MegaMoE}, false
	case ep > ffnCombineMostEP:
		return []string{MegaMoE}, true
	}
	return []string{FFNCombine, MegaMoE}, false
}

// Tokens is the most tokens that one rank passes to the operator of a rule, and how that follows from the settings.
func (s Serving) Tokens(rule string) (tokens int, derivation string) {
	batch, derivation := s.batch(rule)
	tokens = ceilDiv(batch, s.tp())
	if s.tp() > 1 {
		derivation += fmt.Sprintf(" / TP %d", s.tp())
	}
	limit := mc2TokenCap
	if rule == MegaMoE {
		limit = megaMoETokenCap
	}
	if tokens > limit && rule != FFNCombine {
		return limit, fmt.Sprintf("%s, capped at %d", derivation, limit)
	}
	return tokens, derivation
}

// Limit names the setting that decides Tokens, and its largest value that keeps a rank within the given tokens.
// The value is 0 if a server could not work with it.
func (s Serving) Limit(rule string, tokens int) (setting string, value int) {
	batch, sequence := tokens*s.tp(), 1+s.SpeculativeTokens
	switch {
	case s.TakesPrefill(rule):
		// A server whose batch is already short only decodes, and can do with half of it.
		least := max(min(shortestPrefillChunk, s.batchedTokens()/2), s.MaxSeqs*sequence)
		return "--max-num-batched-tokens", countIf(batch >= least, batch)
	case s.LargestGraph > 0 && !s.Eager:
		return "the largest graph capture size", batch / sequence * sequence
	}
	return "--max-num-seqs", batch / sequence
}

// TakesPrefill reports whether the operator is sized for --max-num-batched-tokens.
// dispatch_ffn_combine checks the rows of each call, and start-up runs a full batch.
func (s Serving) TakesPrefill(rule string) bool { return s.PrefillMC2 || rule == FFNCombine }

// UsesMC2 reports whether vLLM-Ascend, with expert parallelism on, runs the MC2 operators for batches that
// fit them. Where it does not, the buffer has no floor.
func UsesMC2(product model.Product, ep, experts int) bool {
	switch product.Family() {
	case model.FamilyA3, model.Family950:
		return ep > 1
	case model.FamilyA2:
		return ep >= 16 && ceilDiv(experts, ep) <= 24
	default:
		return false
	}
}

func (s Serving) batch(rule string) (tokens int, derivation string) {
	if s.TakesPrefill(rule) {
		return s.batchedTokens(), Counted(s.batchedTokens(), "batched token")
	}
	tokens, derivation = s.MaxSeqs*(1+s.SpeculativeTokens), Counted(s.MaxSeqs, "sequence")
	if s.SpeculativeTokens > 0 {
		derivation += fmt.Sprintf(" x (1 + %d speculative)", s.SpeculativeTokens)
	}
	switch graph := s.largestGraph(); {
	case s.Eager && s.CapBeforeSplit && tokens > mc2TokenCap:
		return mc2TokenCap, fmt.Sprintf("%s, capped at %d", derivation, mc2TokenCap)
	case s.Eager || s.LargestGraph == 0 && graph == tokens:
		return tokens, derivation
	case graph == s.LargestGraph:
		return graph, "a largest graph of " + Counted(graph, "token")
	case graph == s.MaxBatchedTokens:
		return graph, "a largest graph cut to the " + Counted(graph, "batched token")
	default:
		return graph, "the default largest graph of " + Counted(graph, "token")
	}
}

// largestGraph is the most tokens that a captured graph holds, if graphs are on.
func (s Serving) largestGraph() int {
	graph := cmp.Or(s.LargestGraph, min(s.MaxSeqs*(1+s.SpeculativeTokens), defaultGraphCap))
	return min(graph, cmp.Or(s.MaxBatchedTokens, graph))
}

func (s Serving) batchedTokens() int { return cmp.Or(s.MaxBatchedTokens, DefaultBatchedTokens) }

func (s Serving) tp() int { return max(s.TP, 1) }

// Counted writes a number with its noun, such as "1 token" or "2 tokens".
func Counted(number int, noun string) string {
	if number == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", number, noun)
}
