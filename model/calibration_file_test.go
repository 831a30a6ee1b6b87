package model

import (
	"reflect"
	"strings"
	"testing"
)

func TestCostsFileRoundTrip(t *testing.T) {
	want := &Calibration{
		QuotedPrior: true, Release: CANN90,
		Product: Ascend910, Sources: []string{`a: "b" #c.csv`, "测量.csv"},
		Costs:  []FittedCost{{"hccs.efficiency", 0.61, 0.02}, {"fork", 1.25, 0.3}, {"inflow", 239e9, 0.01}},
		Spread: Spread{0.2, 0.05},
		Covered: []Coverage{{
			Op: Reduce, Executor: "ReduceComm", Levels: []string{"level1:NHR"}, Links: []Link{HCCS, RoCE}, Timings: []Timing{Synced},
			MostRanks: 32, Largest: GiB + 1, Points: 7, Spread: Spread{0.1, 0.03},
		}},
	}
	got, err := ParseCalibration("costs.yaml", want.YAML(), Ascend910)
	if err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, %v from\n%s", got, err, want.YAML())
	}
}

func TestCostsFileFaults(t *testing.T) {
	for text, want := range map[string]string{
		"product: a2\ncosts: {}":                                    "costs.yaml:1: product: these costs are for a2, but the topology is a3",
		"version: 3\nproduct: a3\nnew_key: 1":                       "newer hcclsim",
		"product: a3\ncosts:\n  hccs.efficency: {value: 0.5}":       `did you mean "hccs.efficiency"`,
		"product: a3\ncosts:\n  hccs.efficiency: {value: 1.5}":      "costs.yaml:3",
		"product: a3\ncosts:\n  fork: {value: 2}":                   "costs.yaml:3",
		"product: a3\ncosts:\n  fork: {value: -2 us}":               "costs.yaml:3",
		"product: a3\ncosts:\n  unaligned_copy: {value: -2}":        "costs.yaml:3",
		"product: a3\ncosts:\n  fork: {uncertainty: 0.1}":           "give the cost a value",
		"product: a3\ncosts: {fork: {value: 1us, uncertainty: 99}}": "at most 10",
		"": "calibrate fit",
	} {
		if _, err := ParseCalibration("costs.yaml", []byte(text), A3); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", text, err, want)
		}
	}
}
