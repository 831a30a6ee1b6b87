package main

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
)

// numbered joins count copies of a format, each with its number and the one before.
func numbered(count int, format string) string {
	var text strings.Builder
	for i := range count {
		fmt.Fprintf(&text, format, i+1, i)
	}
	return text.String()
}

func wantRefusal(t *testing.T, want string, args ...string) {
	t.Helper()
	if status, _, stderr := execute(args...); status != exitUsage || !strings.Contains(stderr, want) || len(stderr) > 3000 {
		t.Errorf("%.80q: status %d, %d bytes of %.300q; want %d and %q", args, status, len(stderr), stderr, exitUsage, want)
	}
}

func TestFilesPastALimitAreRefused(t *testing.T) {
	const topo, check, workload = "topo show --topo", "check --product a3", "workload --topo a3-1x16"
	aliasBomb := "a0: &a0 {x: 1}\n" + numbered(20, "a%[1]d: &a%[1]d {<<: [*a%[2]d, *a%[2]d, *a%[2]d]}\n")
	for _, c := range []struct{ command, name, text, want string }{
		{topo, "c.yaml", "product: a3\nservers: 4000000000", "too large"},
		{topo, "c.yaml", "product: a3\nservers: 16385", "at most 262144 ranks"},
		{topo, "c.yaml", "product: " + strings.Repeat("a", 100_000), "unknown product"},
		{topo, "c.yaml", strings.Repeat("#\n", 1<<20), "larger than 1 MiB"},
		{topo, "c.yaml", "product: " + strings.Repeat("[", 101) + strings.Repeat("]", 101), "deeper than 100"},
		{topo, "c.yaml", "product: &a [*a]", "deeper than 100"},
		{topo, "c.yaml", aliasBomb, "more than 200000 values"},
		{topo, "t.json", `{"server_list": [` + strings.Repeat("1,", 1_000_000) + "1]}", "more than 1000000 values"},
		{topo, "t.json", `{"server_list": ` + strings.Repeat("[", 10_001), "max depth"},
		{check, "pod.yaml", aliasBomb, "more than 200000 values"},
		{check, "run.sh", strings.Repeat("#\n", 1<<20), "larger than 1 MiB"},
		{check, "run.sh", "f() { f; f; f; }; f", "too many statements"},
		{check, "run.sh", numbered(1000, "export HCCL_X%d=%d; python t.py\n"), "too many statements"},
		{check, "run.sh", numbered(1000, "V%d=1; [ -n \"$Q\" ] && HCCL_BUFFSIZE=%d\n"), "too many statements"},
		{check, "run.sh", strings.Repeat("python t.py\n", 6000), "too many statements"},
		{check, "run.sh", strings.Repeat("echo {1..999}{1..16}\n", 100), "too many statements"},
		{check, "run.sh", "export" + numbered(10_000, " HCCL_X%d=%d"), "too many statements"},
		{"simulate --op alltoall --size 1G --topo", "c.yaml", "{product: a3, superpods: 128, servers_per_superpod: 48}", "limit of 65536"},
		{"validate --topo a2", "m.csv", "op,ranks,bytes,time_us\n" + strings.Repeat("reduce,8,8,9\n", 50_001), "more than 50000"},
		{"validate --topo a2", "m.csv", strings.Repeat(",", 2<<20), "longer than 1 MiB"},
		{"simulate --topo a2 --op allgatherv --counts", "n.csv", strings.Repeat("2\n", 5000), "lines"},
		{workload, "w.yaml", "ranks: 16\ncalls:\n" + strings.Repeat("- {op: reduce, size: 1K}\n", 10_001), "the limit is 10000"},
		{workload, "w.yaml", "ranks: 16\ncalls: []\ngroups:\n" + numbered(101, "  g%d_%d: {size: 2}\n"), "the limit is 100"},
		{workload, "w.yaml", "{framework: megatron, model: llama-3-8b, parallel: {tp: 65536, pp: 65536, dp: 65536, cp: 65536}, training: {}}", "more than 131072 ranks"},
		{"validate --topo a2", "m.csv", "op,ranks,bytes,time_us\n" + strings.Repeat("reduce,8,8,9\n", 200_000), "more than 200000 lines"},
	} {
		wantRefusal(t, c.want, append(strings.Fields(c.command), writeFile(t, c.name, c.text))...)
	}
}

func TestARankTableListsOnlyItsFirstErrors(t *testing.T) {
	table := writeFile(t, "t.json", `{"version": "1.0", "status": "completed", "server_list": [`+strings.Repeat("{},", 5000)+"{}]}")
	status, out, _ := execute("check", "--product", "a2", "--format", "csv", table)
	if status != exitFailure || strings.Count(out, "\nerror,") != 3 || !strings.Contains(out, "the same in 499 more") || !strings.Contains(out, "only the first 1000 errors") {
		t.Errorf("status %d, %d errors", status, strings.Count(out, "\nerror,"))
	}
}

func TestFlagsPastALimitAreRefused(t *testing.T) {
	simulate := []string{"simulate", "--topo", "a3", "--op", "allreduce", "--size"}
	wantRefusal(t, "at most 16 TiB", append(simulate, "17T")...)
	wantRefusal(t, "more than 1000 sizes", append(simulate, strings.Repeat("1K..1G,", 48)+"1K")...)
	wantRefusal(t, "more than 16 cases", append(simulate, "1M", "--vary", "servers="+numbered(20_000, "%d%d,")+"1")...)
}

func TestEndlessFilesAreRefusedAndPipesAreRead(t *testing.T) {
	pipe, sparse := filepath.Join(t.TempDir(), "pipe"), writeFile(t, "checkpoint", "")
	if err := syscall.Mkfifo(pipe, 0o600); err != nil {
		t.Fatal(err)
	}
	if err := os.Truncate(sparse, 1<<30); err != nil {
		t.Fatal(err)
	}
	topo := []string{"topo", "show", "--topo"}
	wantRefusal(t, "larger than 64 MiB", append(topo, sparse)...)
	wantRefusal(t, "larger than 64 MiB", append(topo, "/dev/zero")...)
	wantRefusal(t, "not a regular file", "simulate", "--topo", "a2", "--op", "reduce", "--size", "1K", "--trace", pipe)

	written := make(chan error)
	go func() { written <- os.WriteFile(pipe, []byte("product: a2\n"), 0o600) }()
	succeed(t, slices.Concat(topo, []string{pipe})...)
	if err := <-written; err != nil {
		t.Error(err)
	}
}

func TestALargePlanUnderECMPIsRefused(t *testing.T) {
	topo := writeFile(t, "topo.yaml", "product: a2\nservers: 128\nfabric: {balancing: ecmp}\n")
	if status, _, stderr := execute("plan", "--topo", topo); status != exitUsage || !strings.Contains(stderr, "give at most 50 with --op and --size") {
		t.Errorf("it exits %d: %s", status, stderr)
	}
}
