package moe

import (
	"slices"

	"hcclsim/model"
	"hcclsim/model/env"
	"hcclsim/scenarios/workload"
)

// Window is what a MoE job needs of its buffer, under each rule that could apply.
type Window struct {
	Shape
	TokensFrom       string `json:"tokens_from,omitempty"` // how Tokens follows from the serving settings
	PresentMB        int    `json:"present_mb"`            // the size of the buffer now
	PresentMemoryMiB int    `json:"present_memory_mib"`    // what that takes on each rank
	// PrintedMB and PassingMB are those of the rule, if there is only one.
	PrintedMB int     `json:"floor_mb,omitempty"`
	PassingMB int     `json:"smallest_passing_mb,omitempty"`
	Floors    []Floor `json:"floors"`
	// Lower and Older need one rule, and the serving settings.
	Lower *Setting `json:"largest_setting,omitempty"`
	Older *Older   `json:"older_releases,omitempty"`
}

// Setting is the largest value of a serving setting that the present size allows.
type Setting struct {
	Name  string `json:"name"`
	Value int    `json:"value"`
}

// Older is the floor under vLLM-Ascend before July 2026, which capped the batch before dividing it by TP.
type Older struct {
	Tokens    int `json:"tokens"`
	PrintedMB int `json:"floor_mb"`
}

// ShapeOf gives the shape of a workload's MoE operators.
func ShapeOf(moe *workload.MoE) Shape {
	return Shape{
		Tokens: moe.Tokens, Hidden: moe.Hidden, Experts: moe.Experts, TopK: moe.TopK, EP: moe.EP, SharedExperts: moe.SharedExperts, Int8: moe.Int8,
	}
}

// NewWindow applies the rules to a shape. Serving is the settings behind its tokens, or nil.
func NewWindow(rules []Rule, shape Shape, serving *workload.Serving, present model.Bytes) (*Window, error) {
	floors, err := floorsOf(rules, shape, present)
	if err != nil {
		return nil, err
	}
	w := &Window{
		Shape: shape, PresentMB: present.MiBs(), PresentMemoryMiB: env.BufferMemory(model.FromMiBs(present.MiBs()), false).MiBs(),
		Floors: floors,
	}
	if serving != nil {
		_, w.TokensFrom = serving.Tokens()
	}
	if len(floors) == 1 {
		w.PrintedMB, w.PassingMB = floors[0].PrintedMB, floors[0].PassingMB
		if serving != nil {
			w.relateTo(*serving, floors[0])
		}
	}
	return w, nil
}

func (w *Window) relateTo(serving workload.Serving, floor Floor) {
	if name, value := serving.Limit(floor.LargestTokens); !floor.Fits && value > 0 {
		w.Lower = &Setting{name, value}
	}
	serving.CapBeforeSplit = true
	older := w.Shape
	if older.Tokens, _ = serving.Tokens(); older.Tokens != w.Tokens {
		w.Older = &Older{older.Tokens, floor.floor(older, w.PresentMB).PrintedMB}
	}
}

// Binding is the floor that a sweep obeys: the highest of the named rules or, if none was named, the default operator's.
func (w *Window) Binding() Floor {
	if i := slices.IndexFunc(w.Floors, func(f Floor) bool { return f.Default }); i >= 0 && w.unnamed() {
		return w.Floors[i]
	}
	return slices.MaxFunc(w.Floors, func(a, b Floor) int { return a.AdvisedMB - b.AdvisedMB })
}

// unnamed reports whether the rules are simply all those of a product.
func (w *Window) unnamed() bool {
	return slices.EqualFunc(w.Floors, Rules(w.Floors[0].Family), func(f Floor, r Rule) bool { return f.Name == r.Name })
}
