package algo

import (
	"math"
	"reflect"
	"slices"
	"strings"
	"testing"

	"hcclsim/model"
	"hcclsim/model/env"
	"hcclsim/planner/impact"
	"hcclsim/planner/predict"
	"hcclsim/topology"
)

func predictorFor(t *testing.T, spec topology.Spec) *predict.Predictor {
	t.Helper()
	cluster, err := topology.Build(spec)
	if err != nil {
		t.Fatal(err)
	}
	return predict.New(cluster.All(), predict.Options{})
}

func callsOf(ops ...model.Op) (calls []model.Call) {
	for _, op := range ops {
		for _, size := range []model.Bytes{64 * model.KiB, 8 * model.MiB, model.GiB} {
			calls = append(calls, model.Call{Op: op, Bytes: size})
		}
	}
	return calls
}

func mustPlan(t *testing.T, predictor *predict.Predictor, request Request) *Plan {
	t.Helper()
	plan, err := Make(t.Context(), predictor.NewCache(model.Queued, nil), request)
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
				got, err := predictor.Simulate(t.Context(), predict.Request{Calls: calls[i : i+1], Settings: settings})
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

// HCCL recuts superpods of 2 and 3 servers into single servers joined by RoCE, unless AHC is named. That fails the V ops.
func TestAHCOnUnequalSuperpodsIsForOneCommunicator(t *testing.T) {
	predictor := predictorFor(t, topology.Spec{Product: model.A3, Superpods: 2, ServersPerSuperpod: []int{2, 3}, RanksPerServer: []int{4}})
	request := Request{Calls: callsOf(model.AllReduce)[1:], Fixed: env.Settings{BuffSize: 100 * model.MiB}, MinGain: 0.03}
	plan := mustPlan(t, predictor, request)
	if strings.Contains(plan.Env[env.AlgoName], "AHC") || plan.Env[env.BuffSizeName] != "100" || len(plan.Offers) != 1 {
		t.Fatalf("env %v, offers %+v", plan.Env, plan.Offers)
	}
	if offer := plan.Offers[0]; !strings.Contains(offer.Algo, "AHC") || !strings.Contains(offer.Harm.String(), "allgatherv") || offer.Harm.Slowdowns[0].Op != model.Reduce {
		t.Errorf("got %+v", offer)
	}
	if len(plan.Layouts) == 0 || plan.Layouts[0].Cure != "the same servers in one superpod" {
		t.Errorf("got the layouts %+v", plan.Layouts)
	}

	request.OneCommunicator = true
	plan = mustPlan(t, predictor, request)
	advice, ratio, behind := plan.Ops[0], 1.0, 1.0
	for _, row := range plan.Rows {
		ratio *= float64(row.Deployed.Time / row.Default.Time)
		behind *= float64(row.Deployed.Time / row.Best.Time)
	}
	if advice.Verdict != Set || !strings.Contains(plan.Change[env.AlgoName], "AHC") ||
		math.Abs(advice.Deployed.Gain-(1-math.Sqrt(ratio))) > 1e-12 || math.Abs(advice.GivesUp-max(0, math.Sqrt(behind)-1)) > 1e-12 {
		t.Errorf("%+v does not follow from the rows", advice)
	}

	request.MinGain = advice.WinnerGain + 0.001
	if plan = mustPlan(t, predictor, request); plan.Ops[0].Verdict != SmallGain || len(plan.Change) > 0 {
		t.Errorf("above its gain: advice %+v, env %v", plan.Ops[0], plan.Env)
	}
}

// On 48 ranks NHR beats the pipeline at powers of two, only because their shares are unaligned.
func TestAGainThatPaddingEndsIsNotSet(t *testing.T) {
	calls := []model.Call{{Op: model.ReduceScatter, Bytes: model.GiB}}
	plan := mustPlan(t, predictorFor(t, topology.Spec{Product: model.A2, Servers: 6}), Request{Calls: calls})
	if plan.Rows[0].Gain() < 0.2 || plan.Ops[0].Verdict != Unaligned || len(plan.Change) > 0 {
		t.Errorf("advice %+v, env %v", plan.Ops[0], plan.Env)
	}
	if len(plan.Cliffs) != 1 || plan.Cliffs[0].PadTo != model.GiB.RoundUp(48*16*model.KiB) || plan.Cliffs[0].Factor() < 5 {
		t.Errorf("got the cliffs %+v", plan.Cliffs)
	}
}

func TestABriefPlanGivesTheSameAdvice(t *testing.T) {
	var calls []model.Call
	for _, op := range []model.Op{model.AllReduce, model.ReduceScatter, model.Broadcast, model.AllToAll, model.AllToAllV} {
		for _, size := range impact.Doublings() {
			calls = append(calls, model.Call{Op: op, Bytes: size})
		}
	}
	for _, spec := range []topology.Spec{{Product: model.A3, Superpods: 2, ServersPerSuperpod: []int{4, 3}}, {Product: model.A2, Servers: 8}} {
		request := Request{Calls: calls, AnyOp: true, AnySize: true, MinGain: 0.03}
		whole := mustPlan(t, predictorFor(t, spec), request)
		request.Brief = true
		brief := mustPlan(t, predictorFor(t, spec), request)
		advice := func(p *Plan) []any {
			return []any{p.Env, p.Offers, p.Layouts, p.Cliffs, p.Alternatives[0].Best(), p.Warnings}
		}
		if !reflect.DeepEqual(advice(brief), advice(whole)) || len(brief.Rows) >= len(whole.Rows) {
			t.Errorf("%d rows give %+v, and %d give %+v", len(brief.Rows), advice(brief), len(whole.Rows), advice(whole))
		}
	}
}

func TestRefusedOps(t *testing.T) {
	predictor := predictorFor(t, topology.Spec{Product: model.Ascend910, Servers: 2})
	request := Request{Calls: callsOf(model.AllGatherV, model.AllReduce)}
	if _, err := Make(t.Context(), predictor.NewCache(model.Queued, nil), request); err == nil {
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
