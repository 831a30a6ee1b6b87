package calibrate

import (
	"context"
	"errors"
	"math"
	"slices"
	"testing"

	"hcclsim/model"
)

func TestSummary(t *testing.T) {
	point := func(op model.Op, size model.Bytes, err float64, inRange bool) Comparison {
		return Comparison{Op: op, Bytes: size, Error: err, InRange: inRange, Predicted: 100, Low: 90, High: 120}
	}
	v := summarise([]Comparison{
		point(model.AllGather, model.KiB, 0.1, true), point(model.AllReduce, 16*model.MiB, -0.4, false),
		point(model.AllReduce, 16*model.MiB-1, -0.2, true), point(model.AllReduce, model.GiB, 0.3, true),
	})
	// Of 0.1, 0.2, 0.3 and 0.4, the 90th percentile lies 0.9 * 3 = 2.7 places after the first.
	got, want := []float64{v.MedianError, v.P90Error, v.Bias, v.InRange, v.MedianWidth}, []float64{0.25, 0.37, -0.05, 0.75, 0.3}
	if !slices.EqualFunc(got, want, func(a, b float64) bool { return math.Abs(a-b) < 1e-12 }) {
		t.Errorf("got %v, want %v", got, want)
	}
	if large := v.BySize[2]; large.Name != "from 16 MiB" || large.Count != 2 || math.Abs(large.MedianError-0.35) > 1e-12 {
		t.Errorf("%+v", v.BySize)
	}
	if len(v.ByOp) != 2 || v.ByOp[0].Count != 3 || v.ByOp[1].Name != "allgather" || v.ByOp[1].P90Error != 0.1 {
		t.Errorf("%+v", v.ByOp)
	}
	if v.Worst()[0].Error != -0.4 || v.Points[0].Error != 0.1 {
		t.Error("Worst must sort a copy by absolute error")
	}
}

func TestValidateStops(t *testing.T) {
	cases, err := placeOn(t, threeServers, pointOn(shape{ranks: 4}))
	if err != nil {
		t.Fatal(err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := Validate(ctx, cases, nil); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
	_, err = Validate(t.Context(), nil, nil)
	wantInputError(t, err, "no measurements")
}
