package fit

import (
	"context"
	"slices"
	"testing"

	"hcclsim/calibrate"
	"hcclsim/internal/testenv"
	"hcclsim/model"
)

// These hold the figures of docs/accuracy.md against real measurements, with a little slack. With -v they print them.
func TestAccuracyOnPublicMeasurements(t *testing.T) {
	for _, c := range []struct {
		set         string
		product     model.Product
		fitUpTo     int // ranks; 0 for the preset
		median, p90 float64
	}{
		{"a2-hccltest-2to8", model.A2, 0, 0.037, 0.175},
		{"a3-kernel-2to32", model.A3, 0, 0.058, 0.18},
		{"a2-hccltest-2to8", model.A2, 4, 0.07, 0.46},
		{"a3-kernel-2to32", model.A3, 16, 0.1, 0.17},
	} {
		points := testenv.Must(calibrate.Read([]string{testenv.Shared(t, "measurements/"+c.set+"/points.csv")}, calibrate.Defaults{}, nil)).Points
		cluster := clusterOf(c.product, nil, false)
		if c.fitUpTo > 0 {
			seen := slices.DeleteFunc(slices.Clone(points), func(p calibrate.Point) bool { return p.Ranks > c.fitUpTo })
			points = slices.DeleteFunc(points, func(p calibrate.Point) bool { return p.Ranks <= c.fitUpTo })
			cluster = clusterOf(c.product, throughFile(fitTo(clusterOf(c.product, nil, true), seen)), false)
		}
		got := testenv.Must(calibrate.Validate(context.Background(), place(cluster, points), nil))
		t.Logf("%s, fitted up to %d ranks: %+v", c.set, c.fitUpTo, got.Accuracy)
		if got.MedianError > c.median || got.P90Error > c.p90 {
			t.Errorf("%s, fitted up to %d ranks: errors of %.3f and %.3f exceed %g and %g", c.set, c.fitUpTo, got.MedianError, got.P90Error, c.median, c.p90)
		}
		if got.InRange < 0.75 {
			t.Errorf("%s, fitted up to %d ranks: only %.2f of the points are in range", c.set, c.fitUpTo, got.InRange)
		}
	}
}
