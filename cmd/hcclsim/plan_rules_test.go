package main

import (
	"math"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
)

const twoH100Nodes = "product: h100\nservers: 2\nranks_per_server: 2\n"

func TestNCCLRulesAvoidThePluginsTraps(t *testing.T) {
	file := filepath.Join(t.TempDir(), "nccl_tuner.conf")
	args := []string{"plan", "--topo", writeFile(t, "t.yaml", twoH100Nodes), "--op", "allreduce", "--size", "64KiB..4MiB", "--tuner-rules", file}
	if out := succeed(t, args...); strings.Contains(out, "HCCL") {
		t.Errorf("the plan speaks of HCCL:\n%s", out)
	}
	succeed(t, args...) // our own file may be replaced
	text, err := os.ReadFile(file)
	if err != nil {
		t.Fatal(err)
	}
	next := map[string]uint64{}
	for line := range strings.Lines(string(text)) {
		if line[0] == '#' {
			continue
		}
		f := strings.Split(strings.TrimSpace(line), ",")
		to, err := strconv.ParseUint(f[2], 10, 64)
		if err != nil || len(f) != 8 || f[1] != strconv.FormatUint(next[f[0]], 10) || to < next[f[0]] || f[5] == "-1" ||
			f[3] != "ring" && f[0]+f[3] != "allreducetree" || !slices.Contains([]string{"ll", "ll128", "simple"}, f[4]) {
			t.Errorf("bad rule %q", line)
		}
		next[f[0]] = to + 1
	}
	for _, op := range []string{"broadcast", "reduce", "allgather", "reducescatter", "allreduce"} {
		if next[op] <= math.MaxInt64 {
			t.Errorf("%s is covered only below %d", op, next[op])
		}
	}
}

func TestRulesAreRefused(t *testing.T) {
	h100, mine, fresh := writeFile(t, "t.yaml", twoH100Nodes), writeFile(t, "mine.conf", "# mine\n"), filepath.Join(t.TempDir(), "rules")
	for want, args := range map[string][]string{
		"no tuner plugin":         {"--topo", "a2.yaml", "--tuner-rules", fresh},
		"that hcclsim wrote":      {"--topo", h100, "--tuner-rules", mine},
		"--tuner-revision":        {"--topo", h100, "--tuner-rules", fresh, "--tuner-revision", "9"},
		"names no file":           {"--topo", h100, "--tuner-revision", "aug"},
		"none of these ops":       {"--topo", h100, "--tuner-rules", fresh, "--op", "alltoall"},
		"does not go with --vary": {"--topo", h100, "--tuner-rules", fresh, "--vary", "servers=2,4"},
	} {
		if status, _, stderr := execute(append([]string{"plan"}, args...)...); status != 2 || !strings.Contains(strings.Join(strings.Fields(stderr), " "), want) {
			t.Errorf("%q exits %d with %q, want %q", args, status, stderr, want)
		}
	}
	if text, _ := os.ReadFile(mine); string(text) != "# mine\n" {
		t.Errorf("the user's file became %q", text)
	}
	if _, err := os.Stat(fresh); err == nil {
		t.Error("a refused plan wrote rules")
	}
}
