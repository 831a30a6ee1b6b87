package fit

import (
	"context"
	"os"
	"slices"
	"strings"
	"testing"

	"hcclsim/calibrate"
	"hcclsim/internal/testenv"
	"hcclsim/model"
	"hcclsim/planner/algo"
	"hcclsim/topology"
)

// fittedSet fits the quoted costs to a public set's points on at most that many servers, and places all its points.
func fittedSet(t *testing.T, set string, mostServers int) []calibrate.Case {
	folder := testenv.Shared(t, "measurements/"+set)
	spec := testenv.Must(topology.Parse(set, testenv.Must(os.ReadFile(folder+"/topo.yaml"))))
	spec.QuotedCosts = true
	points := testenv.Must(calibrate.Read([]string{folder + "/points.csv"}, calibrate.Defaults{}, nil)).Points
	seen := slices.DeleteFunc(slices.Clone(points), func(p calibrate.Point) bool { return p.Servers > mostServers })
	spec.Calibration, spec.QuotedCosts = throughFile(fitTo(testenv.Must(topology.Build(spec)), seen)), false
	return place(testenv.Must(topology.Build(spec)), points)
}

func TestAccuracyOfFitOnFourNodesUpTo512(t *testing.T) {
	unseen := slices.DeleteFunc(fittedSet(t, "alps-gh200-allreduce", 4), func(c calibrate.Case) bool { return c.Servers <= 4 || c.Bytes < 4*model.KiB })
	got := testenv.Must(calibrate.Validate(context.Background(), unseen, nil))
	if t.Logf("%+v", got.Accuracy); got.MedianError > 0.2 {
		t.Error("the median error exceeds 20%")
	}
}

func TestAccuracyOfTheChoiceBetweenRingAndTree(t *testing.T) {
	for set, servers := range map[string]int{"musica-h100-ring-tree": 2, "gcp-h100-tcp-ring-tree": 3} {
		cases := slices.DeleteFunc(fittedSet(t, set, servers), func(c calibrate.Case) bool { return c.Op != model.AllReduce || c.Servers != servers })
		measured := func(size model.Bytes, executor string) model.Time {
			algorithm, _, _ := strings.Cut(executor, "/")
			return cases[slices.IndexFunc(cases, func(c calibrate.Case) bool {
				return c.Bytes == size && len(c.Vars) > 0 && strings.HasPrefix(c.Run.Executor, algorithm)
			})].Time
		}
		var sizes, ours, defaults int
		for _, c := range cases {
			if len(c.Vars) > 0 {
				continue
			}
			row := testenv.Must(algo.Make(context.Background(), c.Predictor.NewCache(model.Queued, nil), algo.Request{Calls: []model.Call{c.Call}})).Rows[0]
			good := 1.05 * min(measured(c.Bytes, "Ring"), measured(c.Bytes, "Tree"))
			if sizes++; measured(c.Bytes, row.Best.Executor) <= good {
				ours++
			}
			if measured(c.Bytes, row.Default.Executor) <= good {
				defaults++
			}
		}
		t.Logf("%s: of %d sizes, plan is within 5%% of the faster at %d, and NCCL's default at %d", set, sizes, ours, defaults)
		if 10*ours < 9*sizes || sizes == 0 {
			t.Errorf("%s: under 90%%", set)
		}
	}
}
