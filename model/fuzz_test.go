package model_test

import (
	"math"
	"slices"
	"testing"

	"hcclsim/internal/testenv"
	"hcclsim/model"
)

func isFigure[T ~float64](value T) bool { return value >= 0 && !math.IsInf(float64(value), 0) }

// FuzzValues covers what flags and single cells hold.
func FuzzValues(f *testing.F) {
	testenv.Seed(f, "1.5GiB", "1K..1G,3", "200Gbps", "196 GB/s", "7µs", "1e308 s", "1e308 TB/s", "all_reduce")
	f.Fuzz(func(t *testing.T, text string) {
		if sizes, err := model.ParseSizes(text); testenv.Accepted(t, err) && (slices.Min(sizes) < 1 || slices.Max(sizes) > 16*model.TiB) {
			t.Errorf("sizes %v", sizes)
		}
		if rate, err := model.ParseRate(text); testenv.Accepted(t, err) && !isFigure(rate) {
			t.Errorf("rate %v", rate)
		}
		if time, err := model.ParseTime(text); testenv.Accepted(t, err) && !isFigure(time) {
			t.Errorf("time %v", time)
		}
		_, err := model.ParseOp(text)
		testenv.Accepted(t, err)
		_, err = model.ParseProduct(text)
		testenv.Accepted(t, err)
	})
}

func FuzzCosts(f *testing.F) {
	testenv.Seed(f, testenv.Samples(f, "topology/presets/fitted/a2.yaml")...)
	f.Fuzz(func(t *testing.T, text string) {
		costs, err := model.ParseCalibration("costs.yaml", []byte(text), model.A2)
		if !testenv.Accepted(t, err) {
			return
		}
		if _, err := model.ParseCalibration("again.yaml", costs.YAML(), model.A2); err != nil {
			t.Errorf("written out, the costs are refused: %v", err)
		}
	})
}
