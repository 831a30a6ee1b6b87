package algo

import (
	"math"
	"slices"
	"testing"

	"hcclsim/model"
	"hcclsim/model/env"
	"hcclsim/planner"
	"hcclsim/topology"
)

func predictorFor(t *testing.T, spec topology.Spec) *planner.Predictor {
	t.Helper()
	cluster, err := topology.Build(spec)
	if err != nil {
		t.Fatal(err)
	}
	return planner.New(cluster.All(), planner.Options{})
}

func callsOf(ops ...model.Op) (calls []model.Call) {
	for _, op := range ops {
		for _, size := range []model.Bytes{64 * model.KiB, 8 * model.MiB, model.GiB} {
			calls = append(calls, model.Call{Op: op, Bytes: size})
		}
	}
	return calls
}

func mustPlan(t *testing.T, predictor *planner.Predictor, request Request) *Plan {
	t.Helper()
	plan, err := Make(t.Context(), predictor, request)
	if err != nil {
		t.Fatal(err)
	}
	return plan
}

// TestNoSettingBeatsTheBest tries every pair of names, with neither the library's list of candidates
// nor the sharing of replays.
func TestNoSettingBeatsTheBest(t *testing.T) {
	for _, spec := range []topology.Spec{
		{Product: model.A3, Superpods: 3, ServersPerSuperpod: []int{3}, RanksPerServer: []int{4}},
		{Product: model.A3, Superpods: 2, ServersPerSuperpod: []int{2, 3}, RanksPerServer: []int{2}},
		{Product: model.A2, Servers: 6, RanksPerServer: []int{4}},
		{Product: model.A2, Servers: 1},
		{Product: model.A3, Superpods: 2, ServersPerSuperpod: []int{1}},
		{Product: model.A3, Superpods: 3, ServersPerSuperpod: []int{1}, RanksPerServer: []int{2}},
		{Product: model.A3, Servers: 3, RanksPerServer: []int{2, 4, 4}},
		{Product: model.Ascend910, Servers: 3},
	} {
		predictor := predictorFor(t, spec)
		calls := callsOf(model.AllReduce, model.AllGather, model.ReduceScatter, model.Broadcast, model.Reduce, model.Scatter, model.AllToAll)
		for i, row := range mustPlan(t, predictor, Request{Calls: calls}).Rows {
			for _, levels := range everyClause() {
				settings := env.Settings{Algo: env.Algo{}.With(row.Op, levels)}
				got, err := predictor.Simulate(t.Context(), planner.Request{Calls: calls[i : i+1], Settings: settings})
				if err == nil && got.Results[0].Time*(1+tie) < row.Best.Time {
					t.Errorf("%v of %d ranks, %v of %v: %v takes %v, the best %v",
						spec.Product, predictor.Ranks(), row.Op, row.Bytes, levels, got.Results[0].Time, row.Best.Time)
					break
				}
			}
		}
	}
}

func everyClause() (clauses []env.Levels) {
	for level1 := env.Ring; level1 <= env.Pairwise; level1++ {
		for _, level2 := range []env.Algorithm{env.Auto, env.Ring, env.HDR, env.NHR, env.NB} {
			clauses = append(clauses, env.Levels{Level0NA: true, Level1: level1, Level2: level2})
		}
	}
	return clauses
}

// HCCL recuts superpods of 2 and 3 servers into single servers joined by RoCE, unless AHC is named.
func TestUnequalSuperpodsGetASetting(t *testing.T) {
	predictor := predictorFor(t, topology.Spec{Product: model.A3, Superpods: 2, ServersPerSuperpod: []int{2, 3}, RanksPerServer: []int{4}})
	fixed := env.Settings{BuffSize: 100 * model.MiB}
	request := Request{Calls: callsOf(model.AllReduce), Fixed: fixed, MinGain: 0.03}
	plan := mustPlan(t, predictor, request)
	advice := plan.Ops[0]
	if advice.Verdict != Set || plan.Env["HCCL_BUFFSIZE"] != "100" || len(plan.Change) != 1 || plan.Change["HCCL_ALGO"] == "" {
		t.Fatalf("advice %+v, env %v", advice, plan.Env)
	}
	if !slices.Contains(plan.AlsoChanges, model.Broadcast) || slices.Contains(plan.AlsoChanges, model.SendRecv) {
		t.Errorf("AHC makes broadcast flat and leaves sendrecv alone, but the plan names %v", plan.AlsoChanges)
	}
	ratio, behind := 1.0, 1.0
	for _, row := range plan.Rows {
		ratio *= float64(row.Deployed.Time / row.Default.Time)
		behind *= float64(row.Deployed.Time / row.Best.Time)
	}
	if math.Abs(advice.Deployed.Gain-(1-math.Cbrt(ratio))) > 1e-12 || math.Abs(advice.GivesUp-max(0, math.Cbrt(behind)-1)) > 1e-12 {
		t.Errorf("%+v does not follow from the rows", advice)
	}

	request.MinGain = advice.WinnerGain + 0.001
	if plan = mustPlan(t, predictor, request); plan.Ops[0].Verdict != SmallGain || len(plan.Change) > 0 {
		t.Errorf("above its gain: advice %+v, env %v", plan.Ops[0], plan.Env)
	}
}

func TestRefusedOps(t *testing.T) {
	predictor := predictorFor(t, topology.Spec{Product: model.Ascend910, Servers: 2})
	request := Request{Calls: callsOf(model.AllGatherV, model.AllReduce)}
	if _, err := Make(t.Context(), predictor, request); err == nil {
		t.Error("910 has no allgatherv, but it was planned")
	}
	request.SkipRefused = true
	if plan := mustPlan(t, predictor, request); len(plan.Rows) != 3 || len(plan.Notes) != 1 {
		t.Errorf("%d rows, notes %q", len(plan.Rows), plan.Notes)
	}
}

func TestDeterminismIsKeptAndPriced(t *testing.T) {
	predictor := predictorFor(t, topology.Spec{Product: model.A2, Servers: 1})
	plan := mustPlan(t, predictor, Request{Calls: callsOf(model.AllReduce), Fixed: env.Settings{Determinism: env.Strict}})
	i := slices.IndexFunc(plan.Alternatives, func(a Alternative) bool { return slices.Contains(a.Unset, "HCCL_DETERMINISTIC") })
	if len(plan.Env) != 1 || plan.Env["HCCL_DETERMINISTIC"] != "strict" || i < 0 {
		t.Fatalf("env %v, alternatives %+v", plan.Env, plan.Alternatives)
	}
	if price := plan.Alternatives[i]; price.Advisable || price.Ops[0].BestGain <= 0 {
		t.Errorf("got %+v", price)
	}
}

func TestNearTiesGoToTheSimpler(t *testing.T) {
	for want, values := range [][]float64{{100, 99.95, 100}, {100, 90.05, 90}, {100, math.Inf(1), 99}} {
		if got := firstNearLeast(values); got != want {
			t.Errorf("%v: got %d, want %d", values, got, want)
		}
	}
}
