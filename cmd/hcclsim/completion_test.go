package main

import (
	"encoding/json"
	"os"
	"slices"
	"strings"
	"testing"

	"mvdan.cc/sh/v3/syntax"
)

// complete is what Tab would offer at the end of the line, and cobra's directive to the shell.
func complete(t *testing.T, line string) (offers []string, directive string) {
	t.Helper()
	lines := strings.Split(strings.TrimSpace(succeed(t, append([]string{"__completeNoDesc"}, strings.Split(line, " ")...)...)), "\n")
	return lines[:len(lines)-1], lines[len(lines)-1]
}

func TestCompletion(t *testing.T) {
	t.Chdir(t.TempDir())
	if err := os.WriteFile("a3-unit.yaml", nil, 0o600); err != nil {
		t.Fatal(err)
	}
	const files, noFiles, noSpace, folders = ":0", ":4", ":6", ":16"
	for line, want := range map[string]string{
		"pl":                                  "plan" + noFiles,
		"plan --topo a3-un":                   "a3-unequal.yaml a3-unit.yaml" + files,
		"plan --topo ../":                     files,
		"plan --op reduces":                   "reducescatter reducescatterv" + noFiles,
		"plan --op allgather,allg":            "allgather,allgatherv" + noFiles,
		"plan --workload lla":                 "llama3-70b-train" + files,
		"plan --size ":                        noFiles,
		"plan --costs ":                       files,
		"plan --report ":                      folders,
		"plan --env HCCL_B":                   "HCCL_BUFFSIZE=" + noSpace,
		"overlap --op matmula":                "matmulallreduce" + noFiles,
		"overlap --topo a2.yaml --chip 910B3": "910B3" + noFiles,
		"overlap --chip ":                     noFiles,
		"buffsize --model deep":               "deepseek-v3" + files,
		"topo init --product 950":             "950pr 950dt" + noFiles,
		"topo show a2-b":                      "a2-box16.yaml" + files,
		"workload ddp":                        "ddp-2x8" + files,
		"validate --topo a2.yaml ":            files,
		"simulate --topo a2.yaml --size 1M x": noFiles,
		"schema w":                            "workload" + noFiles,
	} {
		if offers, directive := complete(t, line); strings.Join(offers, " ")+directive != want {
			t.Errorf("%q offers %q%s, want %s", line, offers, directive, want)
		}
	}
}

// A value that is far from all known ones makes a command list them.
func TestCompletionOffersWhatCommandsTake(t *testing.T) {
	t.Chdir(t.TempDir())
	writeExampleMeasurements(t)
	const simulate = "simulate --topo a2.yaml --size 1M "
	for _, line := range []string{
		simulate + "--op", simulate + "--dtype", simulate + "--reduce", simulate + "--timing", simulate + "--format", simulate + "--schedule",
		"topo init --product", "overlap --topo a2.yaml --group 2 --op", "retry --topo a3.yaml --for 1s --fault",
		"check --product a3 --env HCCL_BUFFSIZE=1 --read-as", "buffsize --tokens 1 --moe-rule",
		"calibrate run --topo a2.yaml --dry-run --launcher", "calibrate fit --topo a2.yaml points.csv --out costs.yaml --prior",
		"plan --topo 950dt.yaml --op allreduce --size 1M --tuner-rules rules.json --tuner-revision",
	} {
		_, _, stderr := execute(append(strings.Fields(line), "qqqqqqqqqqqq")...)
		_, list, _ := strings.Cut(strings.TrimSpace(stderr), "use one of ")
		taken := strings.Split(strings.ToLower(list), ", ")
		offers, _ := complete(t, line+" ")
		offers = slices.DeleteFunc(offers, func(offer string) bool { return offer == everyOp })
		if !slices.Equal(slices.Sorted(slices.Values(spelt(offers...))), slices.Sorted(slices.Values(taken))) {
			t.Errorf("%s offers %q, but says: %s", line, offers, stderr)
		}
	}
}

func TestPrintedScriptsAndSchemas(t *testing.T) {
	if _, err := syntax.NewParser().Parse(strings.NewReader(succeed(t, "completion", "bash")), "bash"); err != nil {
		t.Error(err)
	}
	for shell, want := range map[string]string{"zsh": "#compdef hcclsim", "fish": "complete -c hcclsim"} {
		if !strings.Contains(succeed(t, "completion", shell), want) {
			t.Errorf("the script for %s lacks %q", shell, want)
		}
	}
	var schema struct{ Title string }
	if err := json.Unmarshal([]byte(succeed(t, "schema", "costs")), &schema); err != nil || schema.Title != "hcclsim costs" {
		t.Errorf("the schema has the title %q, and the error %v", schema.Title, err)
	}
	for _, line := range []string{"schema", "schema topo", "completion", "completion csh"} {
		if status, _, _ := execute(strings.Fields(line)...); status != exitUsage {
			t.Errorf("%s exits %d", line, status)
		}
	}
}
