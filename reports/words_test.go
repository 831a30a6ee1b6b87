package reports

import (
	"strings"
	"testing"

	"hcclsim/algorithms"
	"hcclsim/model"
	"hcclsim/planner"
	"hcclsim/planner/algo"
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

func TestRangesMergeOnlyTheSameWinner(t *testing.T) {
	standard := algo.Option{Estimate: planner.Estimate{Time: 100}, Choice: algorithms.Choice{Executor: strings.Repeat("Long", 30)}}
	row := func(size model.Bytes, time model.Time, value string) algo.Row {
		best := standard
		if value != "" {
			variables := planner.Variables{"HCCL_ALGO": value}
			best = algo.Option{Estimate: planner.Estimate{Time: time}, Env: variables, Change: variables}
		}
		return algo.Row{Bytes: size, Default: standard, Best: best, Candidates: make([]algo.Option, 2)}
	}
	const ring = "allreduce=level0:NA;level1:ring"
	var p page
	Plan{Plan: &algo.Plan{Rows: []algo.Row{row(1, 80, ring), row(2, 50, ring), row(4, 0, ""), row(8, 90, ring+";level2:NB")}, Terms: algorithms.Terms{Name: "HCCL"}}}.printRanges(&p)
	lines := strings.Split(strings.TrimSpace(p.text.String()), "\n")[1:]
	want := [][2]string{{"allreduce 1 B..2 B Long", "level1:ring 20..50%"}, {"4 B Long", "default"}, {"8 B Long", "L1:ring L2:NB 10%"}}
	if len(lines) != len(want) {
		t.Fatalf("got:\n%s", &p.text)
	}
	for i, line := range lines {
		words := strings.Join(strings.Fields(line), " ")
		if len(line) > pageWidth || !strings.HasPrefix(words, want[i][0]) || !strings.HasSuffix(words, want[i][1]) {
			t.Errorf("got %q, want it to start and end as %q", line, want[i])
		}
	}
}
