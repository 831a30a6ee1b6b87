package main

import (
	"encoding/json"
	"fmt"
	"math"
	"strings"
	"testing"
)

func TestAJobsPlanIsInItsUsersTerms(t *testing.T) {
	own := writeFile(t, "job.yaml", "framework: pytorch\nparameters: 1000000\nranks: 16\ntraining: {scheme: ddp}\n")
	for _, c := range []struct {
		args   []string
		want   string
		python bool
	}{
		{[]string{"llama3-70b-train"}, `--hccl-group-buffer "tp:128;pp:16;dp_cp:200;dp:10;mp:10" --hccl-group-buffer-adaptive`, false},
		{[]string{"deepseek-v3-decode"}, "export HCCL_BUFFSIZE=", false},
		{[]string{own, "--topo", "a2-2x8.yaml"}, "torch_npu 6.0.0 or later", true},
	} {
		out := succeed(t, append([]string{"plan", "--workload"}, c.args...)...)
		if !strings.Contains(out, c.want) || strings.Contains(out, "pg_options") != c.python {
			t.Errorf("%v: want %q, and Python: %v, in\n%s", c.args, c.want, c.python, out)
		}
	}
}

func TestAJobsPlanSpeaksInStepTime(t *testing.T) {
	type step struct {
		Verdict string
		Time    float64 `json:"time_us"`
		Planned float64 `json:"planned_us"`
		Gain    float64
	}
	open := func(batch, memory, buffers string) (args []string) {
		return []string{
			writeFile(t, "job.yaml", "framework: mindspeed\nmodel: llama-3-8b\nparallel: {dp: 128}\n"+buffers+
				"training: {scheme: distributed-optimizer, sequence: 2048, micro_batch: 1, global_batch: "+batch+"}\n"),
			"--topo", writeFile(t, "topo.yaml", "product: a3\nsuperpods: 2\nservers_per_superpod: 4\ndevice_memory: "+memory+"\n"), "--format", "json",
		}
	}
	for _, c := range []struct {
		batch, memory, verdict string
		grows                  bool
	}{
		{"128", "96GiB", "saves", true},
		{"128", "64GiB", "needs_memory", false},
		{"65536", "96GiB", "not_communication", false},
	} {
		var plan struct {
			Step          step
			Communicators []struct {
				Planned struct {
					Buffer int `json:"buffsize_mb"`
				}
			}
		}
		if err := json.Unmarshal([]byte(succeed(t, append([]string{"plan", "--workload"}, open(c.batch, c.memory, "")...)...)), &plan); err != nil {
			t.Fatal(err)
		}
		buffer := plan.Communicators[0].Planned.Buffer
		if plan.Step.Verdict != c.verdict || buffer > 200 != c.grows {
			t.Errorf("%+v: the step is %+v, with a buffer of %d", c, plan.Step, buffer)
		}
		var deployed struct{ Step step }
		groups := fmt.Sprintf("buffers: {groups: {dp_cp: %d}}\n", buffer)
		if err := json.Unmarshal([]byte(succeed(t, append([]string{"workload"}, open(c.batch, c.memory, groups)...)...)), &deployed); err != nil {
			t.Fatal(err)
		}
		if math.Abs(deployed.Step.Time/plan.Step.Planned-1) > 1e-9 {
			t.Errorf("%+v: the plan promises %v us, and its buffer gives %v", c, plan.Step.Planned, deployed.Step.Time)
		}
	}
}
