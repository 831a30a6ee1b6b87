package campaign

import (
	"math"
	"slices"
	"testing"

	"hcclsim/internal/testenv"
	"hcclsim/model"
	"hcclsim/model/env"
	"hcclsim/planner/predict"
)

func TestStages(t *testing.T) {
	for yaml, want := range map[string][]Placement{
		"product: a2":             {{2, 1, 1, 0}, {8, 1, 1, 0}},
		"product: a2\nservers: 9": {{2, 1, 1, 0}, {8, 1, 1, 0}, {2, 2, 1, 0}, {16, 2, 1, 0}, {32, 4, 1, 0}},
		"product: a2\nservers: 2\nranks_per_server: [8, 4]":        {{2, 1, 1, 0}, {8, 1, 1, 0}, {2, 2, 1, 0}, {8, 2, 1, 0}},
		"product: a2-box16\nservers: 1":                            {{2, 1, 1, 0}, {2, 1, 8, 0}, {16, 1, 1, 0}},
		"product: a3\nsuperpods: 3\nservers_per_superpod: [3,2,2]": {{2, 1, 1, 0}, {2, 1, 2, 0}, {16, 1, 1, 0}, {2, 2, 1, 0}, {32, 2, 1, 0}, {48, 3, 1, 0}, {80, 5, 1, 0}},
	} {
		var got []Placement
		for _, s := range stages(clusterOf(yaml)) {
			got = append(got, s.Placement)
		}
		if !slices.Equal(got, want) {
			t.Errorf("%q: got %v, want %v", yaml, got, want)
		}
	}
}

// A cost that moves no predicted time is one that no run measures.
func TestEveryCostMovesSomeRun(t *testing.T) {
	for yaml, costs := range map[string][]string{
		"product: a2\nservers: 4": {
			"hccs.efficiency", "hccs.latency", "hccs.handshake", "roce.efficiency", "roce.latency", "roce.handshake", "copy", "fork",
			"several_peers", "unaligned_copy", "unaligned_mesh", "reduce_beat_link", "reduce_beat_inflow",
			"host_launch", "host_period", "host_task", "vector_launch",
		},
		"product: a3\nsuperpods: 2\nservers_per_superpod: 2": {
			"hccs.efficiency", "sio.efficiency", "sio.latency", "roce.efficiency", "roce.latency", "server_hop", "inflow",
			"aicpu_launch", "vector_launch", "vector_flag", "vector_rate", "vector_rate_sio",
		},
	} {
		cluster := clusterOf(yaml)
		c := testenv.Must(Design(t.Context(), cluster, Request{MaxSize: 256 * model.MiB, Repeats: 1}))
		if len(c.Runs) > 45 {
			t.Errorf("%q takes %d runs", yaml, len(c.Runs))
		}
		for _, run := range c.Runs {
			predictor := predict.New(testenv.Must(run.group(cluster)), predict.Options{})
			settings, _, _ := env.Parse(cluster.Product(), run.Env.Sorted())
			for i := range run.Sizes.Count {
				call := model.Call{Op: run.Op, Bytes: run.Sizes.size(i), DType: run.DType}
				prepared := testenv.Must(predictor.Prepare(t.Context(), call, testenv.Must(predictor.Run(call, settings))))
				for _, cost := range model.CostTable() {
					if !slices.Contains(costs, cost.Key) {
						continue
					}
					changed := cluster.Costs()
					worsen(cost, cost.In(&changed))
					if time := testenv.Must(prepared.Time(t.Context(), &changed, run.Timing)).Total; math.Abs(float64(time/run.Predicted[i])-1) > 0.03 {
						costs = slices.DeleteFunc(costs, func(key string) bool { return key == cost.Key })
					}
				}
			}
		}
		if len(costs) > 0 {
			t.Errorf("%q: no run moves with %q", yaml, costs)
		}
	}
}

// worsen makes a cost clearly worse, even one that the preset leaves at zero.
func worsen(cost model.Cost, value *float64) {
	switch {
	case cost.Unit == model.TimeUnit:
		*value = 2**value + 5
	case cost.Unit == model.RateUnit || cost.IsEfficiency():
		*value /= 4
	default:
		*value++
	}
}

func TestDesignReachesEachAlgorithmAndRepeatsInRounds(t *testing.T) {
	cluster := clusterOf("product: a2\nservers: 4")
	c := testenv.Must(Design(t.Context(), cluster, Request{MaxSize: 64 * model.MiB, Repeats: 2}))
	round, reached := len(c.Runs)/2, map[string]bool{}
	for i, run := range c.Runs[:round] {
		if again := c.Runs[round+i]; again.Repeat != 2 || again.Name == run.Name || again.Sizes != run.Sizes || run.Sizes.Last() > 64*model.MiB {
			t.Errorf("%+v is repeated as %+v", run, again)
		}
		settings, _, _ := env.Parse(model.A2, run.Env.Sorted())
		predictor := predict.New(testenv.Must(run.group(cluster)), predict.Options{})
		for size := 0; size < run.Sizes.Count && run.Servers == 4; size++ {
			reached[testenv.Must(predictor.Run(model.Call{Op: run.Op, Bytes: run.Sizes.size(size)}, settings)).Level1] = true
		}
	}
	for _, name := range []string{"ring", "NHR", "NB", "pipeline"} {
		if !reached[name] {
			t.Errorf("%s is not among %v", name, reached)
		}
	}
}

func TestOneRankHasNothingToMeasure(t *testing.T) {
	_, err := Design(t.Context(), clusterOf("product: a2\nranks_per_server: 1"), Request{MaxSize: model.GiB, Repeats: 1})
	wantInputError(t, err, "no two ranks")
}
