package reports

import (
	"testing"

	"hcclsim/algorithms"
)

func TestShortChoice(t *testing.T) {
	for want, choice := range map[string]algorithms.Choice{
		"MidCount NHR":        {Executor: "AllReduceMidCountFor91093Executor", Level1: "NHR", Level2: "NHR"},
		"DoubleRing ring+NHR": {Executor: "AlignedAllGatherDoubleRingFor91093Executor", Level1: "ring", Level2: "NHR"},
		"Mesh":                {Executor: "ReduceScatterMeshExecutor"},
		"Staged pairwise":     {Executor: "RunAlltoAllVStaged", Level1: "pairwise"},
		"-":                   {},
	} {
		if got := shortChoice(choice); got != want {
			t.Errorf("%+v: got %q, want %q", choice, got, want)
		}
	}
}

func TestPercent(t *testing.T) {
	for share, want := range map[float64]string{0: "0%", -1e-9: "0%", 0.004: "0.4%", 0.031: "3.1%", 0.0999: "10%", -1.5: "-150%"} {
		if got := percent(share); got != want {
			t.Errorf("%g: got %q, want %q", share, got, want)
		}
	}
}
