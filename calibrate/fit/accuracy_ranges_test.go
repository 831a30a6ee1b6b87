package fit

import (
	"os"
	"slices"
	"strings"
	"testing"

	"hcclsim/calibrate"
	"hcclsim/internal/testenv"
	"hcclsim/model"
	"hcclsim/planner/predict"
	"hcclsim/topology"
)

// The ranges were widened with these measurements in view. The test keeps them so; it is no held-out figure.
func TestAccuracyOfRangesAtKnownMisses(t *testing.T) {
	for _, c := range []struct {
		set    string
		ops    []model.Op // nil for all
		caveat string
	}{
		{"a3-torch-16to32", []model.Op{model.AllGather, model.ReduceScatter}, "list-of-tensors"},
		{"a3-torch-allgather-buffsize", nil, "list-of-tensors"},
		{"a3-kernel-32-reductions", []model.Op{model.AllReduce}, "AIV allreduces"},
		{"950dt-profile-2to8", nil, "CCU"},
		{"300i-duo-allreduce", nil, "from a graph"},
		{"h100-ten-nodes", []model.Op{model.SendRecv}, "sendrecv"},
	} {
		folder := testenv.Shared(t, "measurements/"+c.set)
		spec := testenv.Must(topology.Parse(c.set, testenv.Must(os.ReadFile(folder+"/topo.yaml"))))
		points := testenv.Must(calibrate.Read([]string{folder + "/points.csv"}, calibrate.Defaults{}, nil)).Points
		points = slices.DeleteFunc(points, func(p calibrate.Point) bool { return c.ops != nil && !slices.Contains(c.ops, p.Op) })
		got := testenv.Must(calibrate.Validate(t.Context(), place(testenv.Must(topology.Build(spec)), points), nil))
		t.Logf("%s %v: %+v", c.set, c.ops, got.Accuracy)
		// Two runs of one setting in this set differ twofold at small sizes.
		least := 0.8
		if c.set == "a3-torch-allgather-buffsize" {
			least = 0.65
		}
		if got.InRange < least || !strings.Contains(strings.Join(got.Caveats, " "), c.caveat) {
			t.Errorf("%s: %.2f of the points are in range, with caveats %q; want %g and %q", c.set, got.InRange, got.Caveats, least, c.caveat)
		}
	}
}

func TestBox16HasAWiderRangeThanA2(t *testing.T) {
	call := []calibrate.Point{{Op: model.AllGather, Ranks: 8, Bytes: 256 * model.MiB}}
	a2, box := estimate(place(clusterOf(model.A2, nil, false), call)[0]), estimate(place(clusterOf(model.A2Box16, nil, false), call)[0])
	if box.Evidence != predict.Public || box.High/box.Low < 1.2*a2.High/a2.Low || box.High/box.Low > 1.6 || box.MissCaveats() == nil {
		t.Errorf("Box16 gives %+v, and A2 %+v", box, a2)
	}
	if caveats := a2.MissCaveats(); caveats != nil {
		t.Errorf("A2 has the caveats %q", caveats)
	}
}
