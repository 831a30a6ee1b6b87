package moe

import (
	"fmt"

	"hcclsim/model"
	"hcclsim/scenarios/workload"
)

// limits are the shapes that an operator accepts, whatever the buffer. Zero means that no limit is known.
type limits struct {
	tokens, roundTokens              int
	minHidden, maxHidden, hiddenStep int
	topK, experts, minEP, maxEP      int
}

func a3Limits(tokens int) limits {
	return limits{tokens: tokens, minHidden: 1024, maxHidden: 8192, topK: 16, experts: 1024, minEP: 2, maxEP: 768}
}

func a2Limits(tokens, ep, experts int) limits {
	return limits{tokens: tokens, maxHidden: 10240, hiddenStep: 32, topK: 16, experts: experts, maxEP: ep}
}

// mostTokens is the largest batch that the operator takes.
func (l limits) mostTokens(shape Shape) int {
	switch {
	case l.tokens > 0:
		return l.tokens
	case l.roundTokens > 0 && shape.Rounds:
		return l.roundTokens
	}
	return maxTokens
}

// brokenBy lists the limits that a shape breaks.
func (l limits) brokenBy(shape Shape) []string {
	broken := []string{}
	for _, bound := range []struct {
		what               string
		value, least, most int
	}{
		{"tokens per rank", shape.Tokens, 0, l.mostTokens(shape)},
		{"hidden size", shape.Hidden, l.minHidden, l.maxHidden},
		{"top-k", shape.TopK, 0, l.topK},
		{"experts", shape.Experts, 0, l.experts},
		{"EP size", shape.EP, l.minEP, l.maxEP},
	} {
		switch {
		case bound.most > 0 && bound.value > bound.most:
			broken = append(broken, fmt.Sprintf("%s %d is above %d", bound.what, bound.value, bound.most))
		case bound.value > 0 && bound.value < bound.least:
			broken = append(broken, fmt.Sprintf("%s %d is below %d", bound.what, bound.value, bound.least))
		}
	}
	if l.hiddenStep > 0 && shape.Hidden%l.hiddenStep != 0 {
		broken = append(broken, fmt.Sprintf("hidden size %d is no multiple of %d", shape.Hidden, l.hiddenStep))
	}
	return broken
}

func always(remark string) func(Shape) string { return func(Shape) string { return remark } }

// a2Remark says when vLLM-Ascend avoids the operator, and so has no floor.
func a2Remark(shape Shape) string {
	if workload.UsesMC2(model.A2, shape.EP, shape.Experts) {
		return ""
	}
	return fmt.Sprintf("with EP %d and %d experts per rank, vLLM-Ascend uses AllGather on A2, and then there is no floor",
		shape.EP, shape.Experts/shape.EP)
}

// receivedRows warns of MegaMoe's own limit, whose crash looks like that of a short buffer.
func receivedRows(shape Shape) string {
	mean := int64(shape.Tokens) * int64(shape.TopK)
	worst := int64(shape.Tokens) * int64(shape.EP) * int64(min(shape.TopK, shape.Experts/shape.EP))
	return fmt.Sprintf("a rank receives %d rows on average and %d at worst. If mega_moe_max_tokens is lower, HCCL_BUFFSIZE will not help", mean, worst)
}
