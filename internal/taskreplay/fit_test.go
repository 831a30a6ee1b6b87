package taskreplay

import (
	"fmt"
	"math"
	"os"
	"regexp"
	"strings"
	"testing"

	"hcclsim/calibrate"
	"hcclsim/calibrate/fit"
	"hcclsim/internal/testenv"
	"hcclsim/model"
	"hcclsim/planner/predict"
	"hcclsim/topology"
)

// replayedCases are the replayed times of a product's measurement file, on its topology with the edit's costs.
func replayedCases(t *testing.T, product model.Product, edit func(*topology.Spec)) (*topology.Cluster, []calibrate.Case) {
	name := "hccl-runs/replayed-" + product.String()
	spec := testenv.Must(topology.Parse(name, testenv.Must(os.ReadFile(testenv.Shared(t, name+".yaml")))))
	edit(&spec)
	cluster := testenv.Must(topology.Build(spec))
	measured := testenv.Must(calibrate.Read([]string{testenv.Shared(t, name+".csv")}, calibrate.Defaults{}, nil))
	return cluster, testenv.Must(calibrate.Place(cluster, predict.Options{}, measured.Points))
}

// These times are all that is known of the tasks on 128 ranks.
func TestSchedulesOnLargeLayouts(t *testing.T) {
	cluster, cases := replayedCases(t, model.A3, withReplayCosts)
	costs, wanted := cluster.Costs(), regexp.MustCompile(*only)
	var errs []float64
	for _, c := range cases {
		name := fmt.Sprintf("a3 %d ranks on %d servers %s %v %d %v %v", c.Ranks, c.Servers, c.Run.Executor, c.Op, c.Bytes, c.Vars, c.Run.Levels())
		if c.Ranks < 128 || !wanted.MatchString(name) {
			continue
		}
		prepared := testenv.Must(c.Predictor.Prepare(t.Context(), c.Call, c.Run))
		got := testenv.Must(prepared.Time(t.Context(), &costs, model.Device)).Execution
		errs = append(errs, math.Abs(apart(float64(got), float64(c.Time))))
		if *only != "" {
			fmt.Printf("%+6.1f%% %9.2f us for %9.2f; %s\n", 100*apart(float64(got), float64(c.Time)), got, c.Time, name)
		}
	}
	wantWithin(t, errs, 0.01, 0.03)
}

// After a fit to some replayed times, the others are predicted: the costs can express what the tasks do.
func TestAFitPredictsTheReplay(t *testing.T) {
	fits := map[model.Product]*model.Calibration{}
	for _, product := range []model.Product{model.A2, model.A3} {
		cluster, cases := replayedCases(t, product, func(*topology.Spec) {})
		fits[product] = testenv.Must(fit.Costs(t.Context(), product, cases, cluster.CostBasis(), nil)).Calibration
	}
	groups := newPredictors(func(spec *topology.Spec) { spec.Calibration = fits[spec.Product] })
	var errs []float64
	for _, c := range recordedCalls(t, testenv.Shared(t, "hccl-runs/tasks.csv")) {
		// The calls with a small buffer have unaligned sizes, which cost more on hardware and not in the replay.
		if want := number(c.row["replay_us"]); want > 0 && c.row["buffsize_mb"] == "" {
			predictor, group := groups.of(c)
			if run, err := predictor.Run(c.call, c.settings); err == nil {
				errs = append(errs, math.Abs(apart(execution(t, predictor, group, c.call, run), want)))
			}
		}
	}
	wantWithin(t, errs, 0.01, 0.04)
}

// A gain is claimed under the preset, as a user meets it, and then looked for in HCCL's tasks.
func TestClaimedGainsHoldInTheReplay(t *testing.T) { onSampleAndAll(t, claimedGainsHold) }

func claimedGainsHold(t *testing.T, calls []recorded, _ *graphFiles) {
	const worthClaiming = 0.03
	type times struct{ predicted, replayed float64 }
	groups, defaults := newPredictors(func(*topology.Spec) {}), map[string]times{}
	claims, halved, lost := 0, 0, 0
	for _, c := range calls {
		predictor, group := groups.of(c)
		run, err := predictor.Run(c.call, c.settings)
		if err != nil || c.row["replay_us"] == "" {
			continue
		}
		own := times{execution(t, predictor, group, c.call, run), number(c.row["replay_us"])}
		key := strings.Join([]string{c.row["file"], c.row["op"], c.row["bytes"], c.row["deterministic"], c.row["buffsize_mb"], c.row["capture"]}, " ")
		unset, known := defaults[key]
		if c.row["hccl_algo"] == "" {
			defaults[key] = own
		}
		claimed, kept := 1-own.predicted/unset.predicted, 1-own.replayed/unset.replayed
		if !known || claimed < worthClaiming {
			continue
		}
		if claims++; kept < claimed/2 {
			halved++
			t.Logf("claims %.1f%%, keeps %.1f%%: %v", 100*claimed, 100*kept, c)
		}
		if kept < 0 {
			lost++
		}
	}
	t.Logf("%d gains claimed: %d keep under half, and %d are losses", claims, halved, lost)
	if claims == 0 || lost > 0 || 10*halved > claims {
		t.Error("want some gains, no losses, and nine in ten keeping half")
	}
}
