package algo

import (
	"slices"
	"testing"

	"hcclsim/planner/predict"
)

func TestLeversComeByTheirSaving(t *testing.T) {
	alternative := func(gain float64, advisable bool) Alternative {
		return Alternative{Advisable: advisable, Ops: []Effect{{Comparison: Comparison{BestGain: gain}}}}
	}
	plan := Plan{
		MinGain:      0.03,
		Ops:          []Advice{{Verdict: Set, Deployed: Comparison{BestGain: 0.2}}},
		Alternatives: []Alternative{alternative(0.9, false), alternative(0.01, true), alternative(0.4, true)},
		Cliffs:       []predict.Cliff{{Time: 4, Cured: 1}},
	}
	want := []Lever{{CliffLever, 0, 0.75}, {AlternativeLever, 2, 0.4}, {SettingLever, 0, 0.2}}
	if got := plan.Levers(); !slices.Equal(got, want[1:]) {
		t.Errorf("for swept sizes: got %v, want %v", got, want[1:])
	}
	plan.OwnSizes = true
	if got := plan.Levers(); !slices.Equal(got, want) {
		t.Errorf("for the user's sizes: got %v, want %v", got, want)
	}
}
