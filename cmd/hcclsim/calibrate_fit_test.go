package main

import (
	"os"
	"strings"
	"testing"

	"hcclsim/internal/testenv"
)

func TestADoubtedFitWritesNothingUnlessAccepted(t *testing.T) {
	t.Chdir(t.TempDir())
	// Two ranks reach about 19 GB/s, and these half of that.
	points := writeFile(t, "points.csv", "op,ranks,bytes,time_us\nallreduce,2,100000000,11000\nallreduce,2,400000000,44000\nallreduce,2,1000000000,110000\n")
	fit := []string{"calibrate", "fit", "--topo", "a2.yaml", points, "--out", "costs.yaml"}
	status, stdout, stderr := execute(fit...)
	if _, err := os.Stat("costs.yaml"); status != exitFailure || err == nil || stdout != "" || !strings.Contains(stderr, "a slow link") {
		t.Fatalf("status %d, costs.yaml: %v, output:\n%s%s", status, err, stdout, stderr)
	}
	succeed(t, append(fit, "--accept")...)
	if costs := string(testenv.Must(os.ReadFile("costs.yaml"))); !strings.Contains(costs, "accepted:\n  - \"hccs.efficiency falls") {
		t.Errorf("the costs do not record the doubt:\n%s", costs)
	}
	_, stdout, stderr = execute(strings.Fields("simulate --topo a2.yaml --size 1GiB --costs costs.yaml --format json")...)
	if !strings.Contains(stdout, "fitted with --accept") || !strings.Contains(stderr, "fitted with --accept") {
		t.Errorf("a prediction does not say so:\n%s%s", stdout, stderr)
	}
}
