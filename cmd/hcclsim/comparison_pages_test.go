package main

import (
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestComparisonPages(t *testing.T) {
	t.Chdir(t.TempDir())
	writeExampleMeasurements(t)
	single := "op,ranks,bytes,time_us\nallgather,4,1048576,90\nallgather,8,1048576,120\n"
	if err := os.WriteFile("<i>测.csv", []byte(single), 0o600); err != nil {
		t.Fatal(err)
	}
	const clash = " --vary HCCL_INTRA_PCIE_ENABLE=1,0 --vary HCCL_INTRA_ROCE_ENABLE=1,0"
	for _, c := range []struct{ line, plot, words string }{
		{"validate --topo a2.yaml points.csv", "allreduce-residuals", "8 ranks"},
		{"validate --topo a2.yaml <i>测.csv", "allgather-time", "&lt;i&gt;测.csv:2"},
		{"calibrate fit --topo a2.yaml points.csv", "allreduce-time", "cross-validated"},
		{"plan --topo a2.yaml --op allreduce --size 1M,1G --vary servers=1,2", "allreduce-ratio", "Leave HCCL_ALGO unset"},
		{"simulate --topo a2.yaml --size 1M" + clash, "allreduce-time", "HCCL_INTRA_ROCE_ENABLE=1: refused"},
		{"simulate --topo 910.yaml --op allreduce,allgatherv --size 1M --vary servers=1,2", "allreduce-time", "is refused"},
		{"simulate --topo a2.yaml --size 1G,1M" + clash, "allreduce-ratio", "(refused)"},
	} {
		folder := t.TempDir()
		succeed(t, append(strings.Fields(c.line), "--report", folder)...)
		page, err := os.ReadFile(filepath.Join(folder, "index.html"))
		if err != nil || !strings.Contains(string(page), c.words) || strings.Contains(string(page), "NaN") {
			t.Errorf("%s: the page lacks %q or holds a NaN (%v)", c.line, c.words, err)
		}
		if _, err := os.Stat(filepath.Join(folder, c.plot+".png")); err != nil {
			t.Errorf("%s: %v", c.line, err)
		}
	}
}

func TestFitShowsWhatValidateGivesWithItsCosts(t *testing.T) {
	t.Chdir(t.TempDir())
	writeExampleMeasurements(t)
	type validation struct {
		Points []struct {
			Predicted float64 `json:"predicted_us"`
		}
	}
	got := decode[struct{ Fitted validation }](t, strings.Fields("calibrate fit --topo a2.yaml points.csv --out costs.yaml")...).Fitted
	want := decode[validation](t, strings.Fields("validate --topo a2.yaml points.csv --costs costs.yaml")...)
	if len(got.Points) != len(want.Points) || len(want.Points) == 0 {
		t.Fatalf("got %d points, want %d", len(got.Points), len(want.Points))
	}
	for i, point := range got.Points {
		// The costs file rounds its values.
		if math.Abs(point.Predicted/want.Points[i].Predicted-1) > 1e-3 {
			t.Errorf("point %d: got %v, want %v", i, point, want.Points[i])
		}
	}
}
