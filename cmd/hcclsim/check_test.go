package main

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
)

type checkResult struct {
	Findings []struct {
		Severity, Variable, Message, Fix string
		Line                             int
	}
	Effective struct {
		Mode   string
		Exec   float64 `json:"exec_s"`
		Level1 string  `json:"allreduce.level1"`
	}
	Jobs []struct {
		Algo []struct {
			Ratio float64 `json:"time_ratio"`
		}
	}
}

func TestCheckExitsOneOnAnErrorAndRunsNothing(t *testing.T) {
	witness := filepath.Join(t.TempDir(), "ran")
	script := writeFile(t, "run.sh", "touch "+witness+"\nexport HCCL_BUFFSIZE=1G HCCL_IF_IP=$(touch "+witness+")\nexport HCCL_EXEC_TIMEOUT=600\ntorchrun t.py\n")
	status, stdout, _ := execute("check", "--product", "910", script, "--format", "json")
	var got checkResult
	if err := json.Unmarshal([]byte(stdout), &got); err != nil || status != exitFailure || got.Effective.Exec != 544 || got.Effective.Mode != "HOST" {
		t.Errorf("exit %d, %v: %s", status, err, stdout)
	}
	if !strings.Contains(stdout, "export HCCL_BUFFSIZE=1024 ") {
		t.Errorf("no corrected line in %s", stdout)
	}
	if _, err := os.Stat(witness); err == nil {
		t.Error("the script ran")
	}
	folder := filepath.Join(t.TempDir(), "report")
	succeed(t, "check", "--product", "910", script, "--env", "HCCL_BUFFSIZE=400", "--report", folder)
}

func TestCheckRefusesBadUsage(t *testing.T) {
	for line, want := range map[string]string{
		"check":                              "--product: is required",
		"check --product h100":               "NCCL",
		"check --product a3 missing.sh":      "missing.sh",
		"check --product a3 --env HCCL_ALGO": "NAME=VALUE",
		"check --product a3 --read-as bash":  "--read-as",
		"check --product a3 --topo a2.yaml":  "--product",
	} {
		if status, _, stderr := execute(strings.Fields(line)...); status != exitUsage || !strings.Contains(stderr, want) {
			t.Errorf("%s: exit %d, %q; want %q", line, status, stderr, want)
		}
	}
}

func TestCheckPricesAnAlgorithm(t *testing.T) {
	got := decode[checkResult](t, "check", "--topo", "a2-2x8.yaml", "--env", "HCCL_ALGO=allgather=level0:NA;level1:ring")
	// Naming an algorithm for a large allgather gives up the pipeline, and multiplies the traffic between servers.
	if effects := got.Jobs[0].Algo; len(effects) != 3 || effects[2].Ratio < 1.5 {
		t.Errorf("got %+v", effects)
	}
	if status, stdout, _ := execute("check", "--topo", "a2-2x8.yaml", "--env", "HCCL_ALGO=level1:AHC"); status != exitFailure {
		t.Errorf("AHC on A2 exits %d: %s", status, stdout)
	}
}

func TestCheckReadsARankTable(t *testing.T) {
	table := writeFile(t, "ranks.json", `{"version": "1.0", "status": "completed", "server_count": "1",
"server_list": [{"server_id": "host-a", "device": [{"device_id": "0", "rank_id": "first"}]}]}`)
	if status, stdout, _ := execute("check", "--product", "a2", table); status != exitFailure || !strings.Contains(stdout, "server host-a, device 0, rank_id") {
		t.Errorf("exit %d: %s", status, stdout)
	}
}

func TestEnvFileEqualsEnv(t *testing.T) {
	simulate := strings.Fields("simulate --topo a2-2x8.yaml --size 64MiB --format json")
	script := writeFile(t, "run.sh", "export HCCL_ALGO='level0:NA;level1:NB' HCCL_MADE_UP=1\nexport HCCL_BUFFSIZE=$(size)\ntorchrun t.py\n")
	want := succeed(t, append(simulate, "--env", "HCCL_ALGO=level0:NA;level1:NB", "--env", "HCCL_BUFFSIZE=16")...)
	if got := succeed(t, append(simulate, "--env-file", script, "--env", "HCCL_BUFFSIZE=16")...); got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	for _, path := range []string{script, writeFile(t, "run.sh", "\nexport HCCL_BUFFSIZE=0\n"), writeFile(t, "run.sh", "\nexport HCCL_ALGO=level0:NA;level1:NB\n")} {
		if status, _, stderr := execute(append(simulate, "--env-file", path)...); status != exitUsage || !strings.Contains(stderr, "run.sh:2") {
			t.Errorf("exit %d: %s", status, stderr)
		}
	}
}

func TestEnvFileGivesOnlyTheProductsLibraryItsVariables(t *testing.T) {
	script := writeFile(t, "run.sh", "export NCCL_ALGO=Tree NCCL_DEBUG=INFO HCCL_BUFFSIZE=16\ntorchrun t.py\n")
	for topo, variable := range map[string]string{"h100.yaml": "NCCL_ALGO=Tree", "a2.yaml": "HCCL_BUFFSIZE=16"} {
		simulate := []string{"simulate", "--topo", topo, "--size", "256MiB", "--format", "json"}
		if got, want := succeed(t, append(simulate, "--env-file", script)...), succeed(t, append(simulate, "--env", variable)...); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestWhatIsRecommendedPassesCheck(t *testing.T) {
	type advice struct {
		Env           map[string]string
		RecommendedMB int `json:"recommended_mb"`
		Rows          []struct {
			Best struct{ Env map[string]string }
		}
	}
	checked := 0
	passes := func(target string, variables map[string]string, mayBeSlowElsewhere bool) {
		args := append([]string{"check"}, strings.Fields(target)...)
		for name, value := range variables {
			args, checked = append(args, "--env", name+"="+value), checked+1
		}
		for _, f := range decode[checkResult](t, args...).Findings {
			if f.Severity != "note" && (!mayBeSlowElsewhere || !strings.HasPrefix(f.Message, "on this topology it slows")) {
				t.Errorf("%q: %+v", args, f)
			}
		}
	}
	box := writeFile(t, "box.yaml", "product: a2-box16\n")
	for line, target := range map[string]string{
		"plan --topo " + box: "--topo " + box,
		"plan --topo a2-2x8.yaml --size 64KiB,4MiB,256MiB":   "--product a2",
		"plan --topo a3.yaml --size 64KiB,256MiB":            "--product a3",
		"plan --workload ddp-2x8":                            "--topo a2-2x8.yaml --workload ddp-2x8",
		"plan --workload deepseek-v3-decode":                 "--product a3 --workload deepseek-v3-decode",
		"buffsize --workload deepseek-v3-decode":             "--product a3 --workload deepseek-v3-decode",
		"buffsize --topo a2.yaml --op allreduce --size 1GiB": "--product a2",
	} {
		got := decode[advice](t, strings.Fields(line)...)
		if got.RecommendedMB > 0 {
			got.Env = map[string]string{"HCCL_BUFFSIZE": strconv.Itoa(got.RecommendedMB)}
		}
		passes(target, got.Env, false)
		for _, row := range got.Rows {
			passes(target, row.Best.Env, true)
		}
	}
	if checked < 5 {
		t.Errorf("only %d recommendations were checked", checked)
	}
}
