package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"hcclsim/internal/testenv"
	"hcclsim/scenarios/workload"
)

func TestEveryWorkloadMakesItsPages(t *testing.T) {
	for _, name := range workload.Names() {
		for _, command := range []string{"workload", "plan"} {
			folder := filepath.Join(t.TempDir(), "report")
			succeed(t, command, "--workload", name, "--report", folder, "--format", "csv")
			if page, err := os.ReadFile(filepath.Join(folder, "index.html")); err != nil || !strings.Contains(string(page), "Communication per step") {
				t.Errorf("%s %s: no total on the page (%v)", command, name, err)
			}
		}
	}
}

func TestGroupNamesStayText(t *testing.T) {
	const name = `'=a"}); import os #\'`
	file := writeFile(t, "job.yaml", "topology: a2-2x8.yaml\ngroups:\n  "+name+": {size: 8}\ncalls:\n"+
		"  - {op: allreduce, size: 1MiB, group: "+name+"}\n  - {op: allreduce, size: 100MiB}\n")
	if out := succeed(t, "plan", "--workload", file); !strings.Contains(out, `"=a\"}); import os #\\": {"hccl_buffer_size": 10},`) {
		t.Errorf("the name is no Python string in:\n%s", out)
	}
	if out := succeed(t, "workload", file, "--format", "csv"); !strings.Contains(out, `"'=a`) {
		t.Errorf("the name is a formula in:\n%s", out)
	}
}

func TestWorkloadBadInput(t *testing.T) {
	for line, want := range map[string]string{
		"workload":                                 "--workload",
		"workload ddp-2x8 --topo a3.yaml":          "16 ranks",
		"workload ddp-2x8 --profile-group 8":       "only to a profile",
		"workload ddp-2x8 --workload ddp-2x8":      "twice",
		"workload missing.json --topo a2.yaml":     "missing.json",
		"plan --workload ddp-2x8 --op allreduce":   "--op",
		"plan --workload ddp-2x8 --min-gain x":     "--min-gain",
		"plan --workload ddp-2x8 --profile a.json": "only one",
		"plan --topo a2.yaml --inference":          "--workload",
	} {
		if status, _, stderr := execute(strings.Fields(line)...); status != exitUsage || !strings.Contains(stderr, want) {
			t.Errorf("%s: status %d, %q; want %d and %q", line, status, stderr, exitUsage, want)
		}
	}
}

// In this capture a 16 MB allreduce takes 79 ms, and one of 151 MB only 2.4 ms.
func TestProfileShowsWaiting(t *testing.T) {
	sample := testenv.Shared(t, "samples/profiles/ddp-8rank-level1/rank0")
	out := succeed(t, "workload", sample, "--topo", "a2.yaml", "--profile-group", "8", "--format", "json")
	if !strings.Contains(out, `"timing": "device"`) || !strings.Contains(out, `"finding": "stalled"`) {
		t.Errorf("no stalled call in:\n%s", out)
	}
}
