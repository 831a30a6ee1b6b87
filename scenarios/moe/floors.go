package moe

import (
	"fmt"
	"sort"

	"hcclsim/internal/input"
	"hcclsim/model"
)

// Shape is what a MoE operator sizes its window by.
type Shape struct {
	Tokens        int `json:"tokens"`         // the most on one rank in one call, after padding
	Hidden        int `json:"hidden"`         // the hidden size, in elements
	Experts       int `json:"experts"`        // routed experts on all ranks, redundant copies included
	TopK          int `json:"top_k"`          // the experts that a token goes to
	EP            int `json:"ep,omitempty"`   // 0 if unknown, which only some rules allow
	SharedExperts int `json:"shared_experts"` // the operator's sharedExpertNum
	// Int8 and Rounds are DeepEP's quantised dispatch and long-sequence rounds. Other operators ignore them.
	Int8   bool `json:"int8_dispatch"`
	Rounds bool `json:"long_sequence_rounds"`
}

// These bounds are far above any model's, and keep every formula within 64 bits.
const (
	maxTokens  = 1 << 22
	maxHidden  = 1 << 18
	maxExperts = 1 << 16
)

// Floor is what one rule demands for a shape, and how the present size compares.
type Floor struct {
	Rule
	Tokens     int    `json:"tokens"`                // the most that one rank passes to this operator
	TokensFrom string `json:"tokens_from,omitempty"` // how that follows from the serving settings
	// MayRun says that the job may run this operator. The others are listed for comparison.
	MayRun bool        `json:"may_run"`
	When   string      `json:"runs_when,omitempty"` // what decides that, where the job does not show it
	Needed model.Bytes `json:"needed_bytes"`        // the window that the rule's formula gives
	// PrintedMB is the number in the operator's message, which may be one more than PassingMB.
	PrintedMB int `json:"floor_mb"`
	PassingMB int `json:"smallest_passing_mb"` // the smallest size that the operator's check accepts
	// AdvisedMB is the size to set: the printed one, as newer releases take up to 1 MiB more from the
	// window; but on Ascend 950, whose message prints twice the need, the passing one.
	AdvisedMB int `json:"recommended_mb"`
	MemoryMiB int `json:"memory_mib"` // at AdvisedMB
	// FixedMB is the part of the floor that no smaller batch removes.
	FixedMB int  `json:"fixed_mb"`
	Fits    bool `json:"fits"` // the present size passes
	// LargestTokens is the largest batch per rank that the present size and the operator take; 0 if none.
	LargestTokens int `json:"largest_tokens"`
	// Broken lists the operator's limits that the shape breaks, which no size cures.
	Broken []string `json:"broken_limits"`
	Remark string   `json:"remark,omitempty"`
}

func (r Rule) floor(shape Shape, presentMB int) Floor {
	needed := r.needs(shape.dims(shape.Tokens))
	f := Floor{
		Rule: r, Tokens: shape.Tokens, Needed: needed, PrintedMB: int(needed/model.MiB) + 1, PassingMB: r.passing(shape, shape.Tokens),
		FixedMB: r.passing(shape, 0), Broken: r.limits.brokenBy(shape),
		LargestTokens: sort.Search(r.limits.mostTokens(shape), func(i int) bool { return r.passing(shape, i+1) > presentMB }),
	}
	if r.ceiling {
		f.PrintedMB = needed.MiBs()
	}
	if f.AdvisedMB = f.PrintedMB; r.wholePair {
		f.AdvisedMB = f.PassingMB
	}
	if r.remark != nil {
		f.Remark = r.remark(shape)
	}
	f.MemoryMiB, f.Fits = memoryOf(f.AdvisedMB), f.PassingMB <= presentMB
	return f
}

// passing is the smallest size whose window holds a batch.
func (r Rule) passing(shape Shape, tokens int) int {
	needed := r.needs(shape.dims(tokens))
	if r.wholePair {
		return (needed + model.MiB).CeilDiv(2).MiBs()
	}
	return needed.MiBs()
}

func (s Shape) dims(tokens int) dims {
	d := dims{
		b: model.Bytes(tokens), h: model.Bytes(s.Hidden), e: model.Bytes(s.Experts), k: model.Bytes(s.TopK),
		ep: model.Bytes(s.EP), s: model.Bytes(s.SharedExperts), r: 1, int8: s.Int8,
	}
	if s.Rounds {
		d.r = 2
	}
	return d
}

func (s Shape) validate() error {
	for _, field := range []struct {
		key                string
		value, least, most int
		meaning            string
	}{
		{"tokens", s.Tokens, 1, maxTokens, "the most tokens on one rank in one call"},
		{"hidden", s.Hidden, 1, maxHidden, "the model's hidden size"},
		{"experts", s.Experts, 1, maxExperts, "the number of routed experts on all ranks"},
		{"top_k", s.TopK, 1, s.Experts, "the number of experts that a token goes to"},
		{"ep", s.EP, 0, s.Experts, "the number of ranks that share the experts"},
		{"shared_experts", s.SharedExperts, 0, maxExperts, "the operator's sharedExpertNum"},
	} {
		if field.value < field.least || field.value > field.most {
			return &input.Error{
				Field: field.key, Problem: fmt.Sprintf("%d is not from %d to %d", field.value, field.least, field.most), Fix: "give " + field.meaning,
			}
		}
	}
	if s.EP > 0 && s.Experts%s.EP != 0 {
		return &input.Error{
			Field: "ep", Problem: fmt.Sprintf("%d experts do not divide among %d ranks", s.Experts, s.EP),
			Fix: "count redundant experts too, and leave out ranks that hold only shared experts",
		}
	}
	return nil
}

// Advised is the size to set, in bytes.
func (f Floor) Advised() model.Bytes { return model.FromMiBs(f.AdvisedMB) }
