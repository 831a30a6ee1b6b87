package moe

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"hcclsim/internal/input"
	"hcclsim/internal/lists"
	"hcclsim/model"
	"hcclsim/model/env"
	"hcclsim/scenarios/workload"
)

// worthFreeing is the least memory on a rank, in MiB, for which a working buffer is worth lowering.
const worthFreeing = 512

// Window is what a MoE job needs of its buffer, under each rule that could apply.
type Window struct {
	Shape                   // its Tokens are those of the binding floor
	TokensFrom       string `json:"tokens_from,omitempty"` // how Tokens follows from the serving settings
	PresentMB        int    `json:"present_mb"`            // the size of the buffer now
	PresentMemoryMiB int    `json:"present_memory_mib"`    // what that takes on each rank
	// PrintedMB and PassingMB are those of the binding floor, unless rules are listed only for comparison.
	PrintedMB int      `json:"floor_mb,omitempty"`
	PassingMB int      `json:"smallest_passing_mb,omitempty"`
	Floors    []Floor  `json:"floors"`
	Assumed   []string `json:"assumed,omitempty"` // what the job does not say, and the floors take for granted
	// Lower and Older are for the binding floor, and need the serving settings.
	Lower *Setting `json:"largest_setting,omitempty"`
	Older *Older   `json:"older_releases,omitempty"`
	// Surplus is set if the buffer is far above every floor that the job may meet.
	Surplus *Surplus `json:"surplus,omitempty"`

	// Variable gives the buffer its size.
	Variable string `json:"-"`

	serving *workload.Serving
}

// Setting is the largest value of a serving setting that the present size allows.
type Setting struct {
	Name  string `json:"name"`
	Value int    `json:"value"`
}

// Older is the floor under vLLM-Ascend before July 2026, which capped an eager batch before dividing it by TP.
type Older struct {
	Tokens    int `json:"tokens"`
	PrintedMB int `json:"floor_mb"`
}

// Surplus is a smaller size that is enough.
type Surplus struct {
	SizeMB   int `json:"size_mb"`
	FreedMiB int `json:"freed_mib"` // on each rank, for each communicator of that size
}

// newWindow holds the operators' floors against the present size. An *input.Error names its field by the Shape's JSON key.
func newWindow(operators []operator, job workload.MoE, present model.Bytes) (*Window, error) {
	w := &Window{
		Shape: Shape{
			Hidden: job.Hidden, Experts: job.Experts, TopK: job.TopK, EP: job.EP, SharedExperts: job.SharedExperts,
			Int8: job.Int8, Rounds: job.Rounds,
		},
		Variable:  env.BuffSizeName,
		PresentMB: present.MiBs(), PresentMemoryMiB: memoryOf(present.MiBs()), Assumed: assumptions(job, operators), serving: job.Serving,
	}
	for _, o := range operators {
		w.Tokens = o.Tokens
		floor, err := o.FloorOf(w.Shape, present)
		if err != nil {
			return nil, err
		}
		floor.TokensFrom, floor.MayRun, floor.When = o.TokensFrom, o.runs, o.when
		w.Floors = append(w.Floors, floor)
	}
	binding := w.Binding()
	if !binding.MayRun { // no product is known, so the first rule's batch stands for the job's
		binding = w.Floors[0]
	}
	w.Tokens, w.TokensFrom = binding.Tokens, binding.TokensFrom
	if w.Decided() {
		w.PrintedMB, w.PassingMB = binding.PrintedMB, binding.PassingMB
		w.Lower, w.Older = w.largestSetting(binding), w.older(binding)
		if earlier := w.earlierMB(binding); earlier > binding.AdvisedMB {
			w.Assumed = append(w.Assumed, fmt.Sprintf("a CANN of 2026, since that of 2025 needs %d", earlier))
		}
	}
	return w, nil
}

// FloorOf holds one shape against the present size.
func (r Rule) FloorOf(shape Shape, present model.Bytes) (Floor, error) {
	if err := shape.validate(); err != nil {
		return Floor{}, err
	}
	if r.needsEP && shape.EP == 0 {
		return Floor{}, &input.Error{Field: "ep", Problem: "is required by rule " + r.Name, Fix: "give the number of ranks that share the experts"}
	}
	return r.floor(shape, present.MiBs()), nil
}

func memoryOf(sizeMB int) int { return env.BufferMemory(model.FromMiBs(sizeMB), false).MiBs() }

// Decided reports whether every floor is that of an operator which the job may run.
func (w *Window) Decided() bool { return len(w.Running()) == len(w.Floors) }

// Running lists the floors of the operators that the job may run.
func (w *Window) Running() []Floor {
	return slices.DeleteFunc(slices.Clone(w.Floors), func(f Floor) bool { return !f.MayRun })
}

// Binding is the floor to advise: the highest of the operators that the job may run.
func (w *Window) Binding() Floor {
	floors := w.Running()
	if len(floors) == 0 {
		floors = w.Floors
	}
	return slices.MaxFunc(floors, func(a, b Floor) int { return a.AdvisedMB - b.AdvisedMB })
}

// SurelyShort reports whether the present size fails whichever operator runs.
func (w *Window) SurelyShort() bool {
	floors := w.Running()
	return slices.ContainsFunc(floors, func(f Floor) bool { return !f.Fits && f.When == "" }) ||
		len(floors) > 0 && !slices.ContainsFunc(floors, func(f Floor) bool { return f.Fits })
}

// Basis says in one clause what the binding floor rests on: its rule and tokens, the other operators' floors, and what was assumed.
func (w *Window) Basis() string {
	binding := w.Binding()
	parts := []string{binding.Name, workload.Counted(binding.Tokens, "token") + " per rank"}
	if binding.TokensFrom != "" {
		parts[1] += " = " + binding.TokensFrom
	}
	for _, f := range w.Running() {
		if f.Name != binding.Name {
			parts = append(parts, fmt.Sprintf("%s, which %s, needs %d for %s",
				f.Name, strings.TrimSpace("runs "+cmp.Or(f.When, "too")), f.AdvisedMB, workload.Counted(f.Tokens, "token")))
		}
	}
	if len(w.Assumed) > 0 {
		parts = append(parts, "assuming "+strings.Join(w.Assumed, ", and "))
	}
	return strings.Join(parts, "; ")
}

// SmallerBatch says how the job can keep the present size, such as "lower --max-num-seqs to 172".
// It is empty if the size is enough, or if no batch that a server could work with fits it.
func (w *Window) SmallerBatch() string {
	var changes []string
	for _, f := range w.Running() {
		if f.Fits {
			continue
		}
		change := w.smallerBatch(f)
		if change == "" {
			return ""
		}
		changes = lists.AppendNew(changes, change)
	}
	return strings.Join(changes, " and ")
}

func (w *Window) smallerBatch(f Floor) string {
	if setting := w.largestSetting(f); setting != nil {
		return fmt.Sprintf("lower %s to %d", setting.Name, setting.Value)
	}
	switch {
	case w.serving != nil && w.serving.PrefillMC2:
		decode := *w.serving
		decode.PrefillMC2 = false
		if tokens, _ := decode.Tokens(f.Name); tokens > 0 && tokens <= f.LargestTokens {
			return "turn enable_prefill_mc2 off"
		}
	case w.serving == nil && f.LargestTokens > 0:
		return fmt.Sprintf("lower the batch to %s per rank", workload.Counted(f.LargestTokens, "token"))
	}
	return ""
}

func (w *Window) largestSetting(f Floor) *Setting {
	if w.serving == nil || f.Fits {
		return nil
	}
	if name, value := w.serving.Limit(f.Name, f.LargestTokens); value > 0 {
		return &Setting{name, value}
	}
	return nil
}

func (w *Window) older(f Floor) *Older {
	if w.serving == nil || f.Name == workload.MegaMoE { // which those releases lack
		return nil
	}
	serving, shape := *w.serving, w.Shape
	serving.CapBeforeSplit = true
	if shape.Tokens, _ = serving.Tokens(f.Name); shape.Tokens == f.Tokens {
		return nil
	}
	return &Older{shape.Tokens, f.floor(shape, w.PresentMB).PrintedMB}
}

// earlierMB is the floor of the same operator under the CANN of 2025, or 0 if no rule of its own is known.
func (w *Window) earlierMB(f Floor) int {
	rule, err := RuleNamed(f.earlier)
	if err != nil {
		return 0
	}
	return rule.floor(w.Shape, w.PresentMB).AdvisedMB
}

// adviseLowering sets Surplus. Unless the operators' communicator is alone in having this size, the advice stops at
// HCCL's default, since plain collectives slow down in a small buffer.
func (w *Window) adviseLowering(alone bool) {
	binding := w.Binding()
	size := max(binding.AdvisedMB, w.earlierMB(binding))
	if !alone {
		size = max(size, env.DefaultBuffer.MiBs())
	}
	freed := w.PresentMemoryMiB - memoryOf(size)
	if w.Decided() && len(binding.Broken) == 0 && freed >= worthFreeing && 2*w.PresentMB >= 3*size {
		w.Surplus = &Surplus{size, freed}
	}
}
