package main

import (
	"encoding/csv"
	"math"
	"strings"
	"testing"
	"unicode/utf8"
)

type whatIfJSON struct {
	Baseline int
	Notes    []string
	Cases    []struct {
		Name, Refusal string
		Ranks         int
		Env           map[string]string
		Plan          struct{ Env map[string]string }
		Points        []struct {
			Time    float64 `json:"time_us"`
			Ratio   float64
			Refusal string
		}
	}
}

func TestEachCaseIsTheCommandOnAnEditedFile(t *testing.T) {
	study := decode[whatIfJSON](t, strings.Fields("simulate --topo a2.yaml --size 300MiB --env HCCL_BUFFSIZE=1 "+
		"--vary links.roce.bandwidth=100Gb/s,400Gb/s --vary HCCL_BUFFSIZE=16,512")...)
	if len(study.Cases) != 4 {
		t.Fatalf("got %d cases", len(study.Cases))
	}
	for i, c := range study.Cases {
		rate, buffer := []string{"100Gb/s", "400Gb/s"}[i/2], []string{"16", "512"}[i%2]
		topo := writeFile(t, "t.yaml", "product: a2\nservers: 8\nlinks: {roce: {bandwidth: "+rate+"}}\n")
		want := decode[struct {
			Results []struct {
				Time float64 `json:"time_us"`
			}
		}](t, "simulate", "--topo", topo, "--size", "300MiB", "--env", "HCCL_BUFFSIZE="+buffer).Results[0].Time
		if got := c.Points[0]; got.Time != want || math.Abs(got.Ratio-want/study.Cases[0].Points[0].Time) > 1e-12 {
			t.Errorf("%s: got %+v, want %v us", c.Name, got, want)
		}
	}
}

func TestEachCaseHasItsOwnPlan(t *testing.T) {
	ask := strings.Fields("plan --op allreduce --size 64MiB --topo")
	study := decode[whatIfJSON](t, append(ask, "a2.yaml", "--vary", "servers=1,6")...)
	for i, servers := range []string{"1", "6"} {
		want := decode[struct {
			Env  map[string]string
			Rows []struct {
				Deployed struct {
					Time float64 `json:"time_us"`
				}
			}
		}](t, append(ask, writeFile(t, "t.yaml", "product: a2\nservers: "+servers))...)
		if c := study.Cases[i]; c.Plan.Env["HCCL_ALGO"] != want.Env["HCCL_ALGO"] || c.Points[0].Time != want.Rows[0].Deployed.Time {
			t.Errorf("%s: got %+v, want %+v", c.Name, c, want)
		}
	}
}

func TestVaryingServersOfSuperpods(t *testing.T) {
	// The file itself is too small for the group.
	study := decode[whatIfJSON](t, strings.Fields("simulate --topo a3.yaml --size 1MiB --op alltoallv --imbalance 2 --group 3:64 --vary servers=9,12")...)
	if len(study.Cases) != 2 || study.Cases[0].Ranks != 3 || study.Cases[0].Points[0].Time <= 0 {
		t.Errorf("got %+v", study)
	}
}

func TestRepeatedVariableKeepsItsCommas(t *testing.T) {
	study := decode[whatIfJSON](t, "simulate", "--topo", "a3.yaml", "--size", "1MiB", "--group", "16",
		"--vary", "HCCL_OP_RETRY_ENABLE=unset", "--vary", "HCCL_OP_RETRY_ENABLE=L1:1, L2:1")
	if len(study.Cases) != 2 || len(study.Cases[0].Env) != 0 || len(study.Cases[1].Env) != 1 {
		t.Errorf("got %+v", study)
	}
}

func TestRefusedCase(t *testing.T) {
	args := strings.Fields("simulate --topo a2.yaml --size 1MiB --vary HCCL_INTRA_PCIE_ENABLE=1,0 --vary HCCL_INTRA_ROCE_ENABLE=1,0")
	study := decode[whatIfJSON](t, args...)
	if first := study.Cases[0]; !strings.Contains(first.Refusal, "HCCL refuses") || first.Points[0].Time != 0 || study.Baseline != 1 {
		t.Errorf("got %+v", study)
	}
	if table := succeed(t, args...); !strings.Contains(table, "HCCL_INTRA_ROCE_ENABLE=1: refused") {
		t.Errorf("got %s", table)
	}
	records, err := csv.NewReader(strings.NewReader(succeed(t, append(args, "--format", "csv")...))).ReadAll()
	if err != nil || len(records) != 5 || records[1][len(records[1])-1] == "" {
		t.Errorf("got %q, %v", records, err)
	}
}

func TestAKeyWithoutEffectIsPointedOut(t *testing.T) {
	study := decode[whatIfJSON](t, strings.Fields("simulate --topo a2.yaml --size 1GiB --group 8 "+
		"--vary fabric.oversubscription=1,4 --vary links.hccs.efficiency=0.5,0.9")...)
	if len(study.Notes) != 1 || !strings.Contains(study.Notes[0], "fabric.oversubscription") {
		t.Errorf("got %q", study.Notes)
	}
}

func TestWhatIfFitsThePage(t *testing.T) {
	for _, flags := range []string{
		"--size 1KiB..4GiB --vary links.roce.bandwidth=100.000000000Gb/s,200.0000000000Gb/s,300.0000000000Gb/s,400.0000000000Gb/s,1Gb/s",
		"--size 1GiB --op allreduce,reducescatter --vary HCCL_DETERMINISTIC=false,true --vary servers=1,2",
	} {
		for line := range strings.Lines(succeed(t, strings.Fields("simulate --topo a2.yaml "+flags)...)) {
			if utf8.RuneCountInString(line) > 101 {
				t.Errorf("too wide: %s", line)
			}
		}
	}
}

func TestBadVary(t *testing.T) {
	for flags, want := range map[string]string{
		"servers":                           "KEY=A,B,C",
		"server=1,2":                        `--vary server=1: unknown key "server"; did you mean "servers"?`,
		"servers=2,x":                       `--vary servers=x: "x" is not allowed; use a whole number`,
		"servers=2,,4":                      "empty",
		"servers=2,2":                       "twice",
		"servers=[":                         "--vary servers=[",
		"ranks_per_server=8,64":             "--vary ranks_per_server=64: 64 ranks do not fit",
		"links.roce.bandwidth=100":          "--vary links.roce.bandwidth=100: ",
		"links.roce.bandwith=1GB/s":         `did you mean "bandwidth"?`,
		"links.pcie.latency=1us":            "a3 has no pcie link",
		"degraded[0].factor=0.5":            "0 degraded links",
		"HCCL_BUFSIZE=1,2":                  "HCCL_BUFFSIZE",
		"HCCL_BUFFSIZE=200,big":             "--vary HCCL_BUFFSIZE=big: ",
		"servers=1,8 --group 64":            "--vary servers=1: --group",
		"servers=1,2 --root 99":             "root",
		"servers=1,2 --explain":             "--explain",
		"HCCL_BUFFSIZE=1,2 --schedule ring": "--schedule",
		"servers=2,4 --vary superpods=1,2":  "servers_per_superpod",

		"servers=1,2,3,4,5 --vary HCCL_BUFFSIZE=1,2,3,4": "more than 16 cases",
	} {
		status, stdout, stderr := execute(strings.Fields("simulate --topo a3.yaml --size 1MiB --vary " + flags)...)
		if status != exitUsage || stdout != "" || !strings.Contains(stderr, want) {
			t.Errorf("--vary %s: exit %d, stderr %q; want exit 2 and %q", flags, status, stderr, want)
		}
	}
}

func TestRefusedCallLeavesTheRestOfItsCase(t *testing.T) {
	for _, command := range []string{"simulate", "plan"} {
		study := decode[whatIfJSON](t, strings.Fields(command+" --topo a2.yaml --size 1M --op allgatherv,allreduce --vary product=910,a2")...)
		refused, timed := study.Cases[0].Points[0], study.Cases[0].Points[1]
		if !strings.Contains(refused.Refusal, "HCCL refuses") || refused.Time != 0 || timed.Time <= 0 {
			t.Errorf("%s on 910: got %+v and %+v", command, refused, timed)
		}
		if other := study.Cases[1].Points[0]; other.Time <= 0 || other.Ratio != 0 {
			t.Errorf("%s on a2: got %+v, want a time and no ratio", command, other)
		}
	}
}
