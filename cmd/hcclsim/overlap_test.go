package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"hcclsim/reports"
)

func TestOverlapSizeIsTheGatheredTensor(t *testing.T) {
	type result struct {
		CommTurn int `json:"comm_turn"`
		Serial   struct {
			Time float64 `json:"time_us"`
		}
	}
	const line = "overlap --topo a3.yaml --group 16 "
	byShape := decode[result](t, strings.Fields(line+"--shape 4096x4096")...)
	if bySize := decode[result](t, strings.Fields(line+"--size 512MiB")...); bySize != byShape || byShape.CommTurn < 2 {
		t.Errorf("by size %+v, by shape %+v", bySize, byShape)
	}
}

func TestOverlapPageOffersNoKnobThatTheOperatorLacks(t *testing.T) {
	folder := filepath.Join(t.TempDir(), "report")
	stdout := succeed(t, append(strings.Fields("overlap --topo a2.yaml --group 8 --op MatmulAllReduce --shape 4096x3072x8192 --report"), folder)...)
	page, err := os.ReadFile(filepath.Join(folder, reports.PageName))
	if err != nil {
		t.Fatal(err)
	}
	for _, text := range []string{stdout, string(page)} {
		if !strings.Contains(text, "Leave commTurn at 0") || strings.Contains(text, "best commTurn") {
			t.Errorf("wrong advice in:\n%.600s", text)
		}
	}
	if !strings.Contains(string(page), "Transfers beside compute") {
		t.Error("the page has no timeline")
	}
}

func TestOverlapBadInput(t *testing.T) {
	for flags, want := range map[string]string{
		"--op allreduce":                 "is no fused operator",
		"--op allgathermatmul":           "--shape: is required",
		"--shape 4x0":                    "is no shape",
		"--shape 4x4 --size 1M":          "--size",
		"--size 0":                       "--size",
		"--turns 0":                      "--turns",
		"--matmul-time 5ms":              "has no matmul",
		"--op matmulallreduce --size 1M": "--size",
	} {
		status, _, stderr := execute(strings.Fields("overlap --topo a2.yaml --group 8 " + flags)...)
		if status != exitUsage || !strings.Contains(stderr, want) {
			t.Errorf("%s: exit %d, %q; want %q", flags, status, stderr, want)
		}
	}
}
