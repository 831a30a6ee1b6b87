package main

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"hcclsim/model"
	"hcclsim/model/env"
)

type retryAnswer struct {
	Active bool
	Unmet  []struct{ Name string }
	Whole  struct {
		Time float64 `json:"time_us"`
	} `json:"with_retry"`
	Shared struct {
		Time float64 `json:"time_us"`
	} `json:"after_failover"`
	Timeline struct{ Outcome string }
	Env      map[string]string
	Ports    string `json:"reserved_ports"`
}

func retryOf(t *testing.T, args string) retryAnswer {
	t.Helper()
	return decode[retryAnswer](t, strings.Fields("retry "+args)...)
}

func TestRetryNamesUnmetPreconditions(t *testing.T) {
	table, err := os.ReadFile(rankTables + "v1.2-a3-2pods.json")
	if err != nil {
		t.Fatal(err)
	}
	without := func(key string) string {
		return writeFile(t, "table.json", strings.ReplaceAll(string(table), key, "other")) + " --product a3"
	}
	for _, c := range []struct {
		name, args string
		active     bool
	}{
		{"product", "a2.yaml", false},
		{"scope", "a3.yaml --group 16", false},
		{"level", "a3.yaml --group 32 --env HCCL_OP_RETRY_ENABLE=L2:1", false},
		{"expansion-mode", "a3.yaml --env HCCL_OP_EXPANSION_MODE=AIV --env HCCL_OP_RETRY_ENABLE=L2:1", false},
		{"in-place", "a3.yaml --in-place", false},
		{"zero-copy", "a3.yaml --zero-copy", false},
		{"graph-mode", "a3.yaml --graph-mode", false},
		{"same-op", "a3.yaml --different-ops", false},
		{"host_ip", without("host_ip"), false},
		{"backup_device_ip", without("backup_device_ip"), true},
		{"communicators", "a3.yaml --communicators 6", true},
		{"failover", "a3.yaml --env HCCL_OP_RETRY_ENABLE=L1:1", true},
	} {
		got := retryOf(t, "--topo "+c.args)
		if len(got.Unmet) != 1 || got.Unmet[0].Name != c.name || got.Active != c.active || (len(got.Env) > 0) != c.active {
			t.Errorf("%s: %+v", c.name, got)
		}
	}
}

// With one NPU in each superpod and a slow NIC, sharing it nearly doubles the op's time.
func TestRetryReplaysOnTheSharedNIC(t *testing.T) {
	topo := writeFile(t, "t.yaml", "{product: a3, superpods: 2, ranks_per_server: 2, links: {roce: {bandwidth: 1 Gb/s}}}")
	got := retryOf(t, "--topo "+topo+" --rank 1 --for ever")
	if ratio := got.Shared.Time / got.Whole.Time; got.Timeline.Outcome != "failed-over" || ratio < 1.9 || ratio > 2 {
		t.Errorf("%+v", got)
	}
}

func TestRetryAdviceWorks(t *testing.T) {
	const outage = "--topo a3.yaml --fault npu --for 45s"
	before := retryOf(t, outage+" --env HCCL_IF_BASE_PORT=50000")
	var vars []env.Var
	var script string
	for name, value := range before.Env {
		vars = append(vars, env.Var{Name: name, Value: value})
		script += name + "=" + value + "\n"
	}
	after := retryOf(t, outage+" --env-file "+writeFile(t, "job.env", script))
	if before.Timeline.Outcome != "port-still-down" || after.Timeline.Outcome != "retried" || before.Ports != "50000-50031" {
		t.Errorf("before %+v, after %+v", before, after)
	}
	inspection := env.Inspect(model.A3, vars)
	if slices.ContainsFunc(vars, func(v env.Var) bool { return inspection.Verdict(v.Name) != env.OK }) {
		t.Errorf("HCCL would not take %v: %+v", vars, inspection.Findings)
	}
	if got := retryOf(t, outage+" --env-file "+writeFile(t, "job.env", script+"HCCL_EXEC_TIMEOUT=40\n")); got.Timeline.Outcome != "timed-out" {
		t.Errorf("with a short timeout: %+v", got)
	}
}

func TestRetryWritesAPage(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "report")
	succeed(t, append(strings.Fields("retry --topo a3.yaml --for 1min --outages rate=9/day,mean=40s,fault=path --samples 500 --report"), dir)...)
	page, err := os.ReadFile(filepath.Join(dir, "index.html"))
	if err != nil || !strings.Contains(string(page), "Against HoldTime") || !strings.Contains(string(page), "export HCCL_OP_RETRY_PARAMS") {
		t.Errorf("the page lacks its plot or its exports: %v", err)
	}
}

func TestRetryRefusesBadInput(t *testing.T) {
	for args, want := range map[string]string{
		"--for 40":                                "--for",
		"--for 1s --rank 128":                     "no rank 128",
		"--for 1s --link sio":                     "roce or hccs",
		"--at 1ms":                                "give --for",
		"--outages rate=NaN/day,mean=1s":          "no rate",
		"--outages rate=2/day":                    "lacks a rate or a mean",
		"--outages rate=1/s,mean=1s":              "too many",
		"--outages rate=1/h,mean=1s --overhead 3": "--overhead",
		"--env HCCL_OP_RETRY_PARAMS=MaxCnt:3":     "HCCL_OP_RETRY_PARAMS",
	} {
		if status, _, stderr := execute(strings.Fields("retry --topo a3.yaml " + args)...); status != exitUsage || !strings.Contains(stderr, want) {
			t.Errorf("%s: status %d, %s", args, status, stderr)
		}
	}
}
