package algo

import (
	"math/rand/v2"
	"slices"
	"testing"

	"hcclsim/algorithms"
	"hcclsim/model"
	"hcclsim/model/env"
	"hcclsim/planner/predict"
	"hcclsim/topology"
)

func ruleAt(t *testing.T, rules *Rules, op model.Op, size model.Bytes) algorithms.Rule {
	t.Helper()
	matching := slices.DeleteFunc(slices.Clone(rules.Ranges), func(r algorithms.Rule) bool { return r.Op != op || size < r.From || size > r.To })
	if len(matching) != 1 {
		t.Fatalf("%v of %d matches %v", op, size, matching)
	}
	return matching[0]
}

func TestRulesHoldWhatThePlanPredicts(t *testing.T) {
	departures := 0
	for _, spec := range []topology.Spec{
		{Product: model.H100, Servers: 3, RanksPerServer: []int{2}},
		{Product: model.Ascend950DT, Servers: 1},
		{Product: model.Ascend950DT, Servers: 3, RanksPerServer: []int{4}},
	} {
		predictor := predictorFor(t, spec)
		request := Request{Calls: callsOf(model.AllReduce, model.AllGather), MinGain: 0.03, Rules: &RulesRequest{Path: "/rules"}}
		plan := mustPlan(t, predictor, request)
		for i, row := range plan.Rows {
			rule := ruleAt(t, plan.Rules, row.Op, row.Bytes)
			got, err := predictor.Simulate(t.Context(), predict.Request{Calls: request.Calls[i : i+1], Settings: rule.Settings})
			if err != nil || rule.Choice != row.Ruled.Choice || got.Results[0].Time != row.Ruled.Time {
				t.Errorf("%v: rule %+v does not give %+v (%v)", spec.Product, rule, row.Ruled, err)
			}
			if !rule.Default {
				if departures++; row.Saving(row.Ruled.Time) < request.MinGain || rule.From < row.Bytes/2 || rule.To > 2*row.Bytes {
					t.Errorf("%v: rule %+v gains too little, or reaches too far from %v", spec.Product, rule, row.Bytes)
				}
			}
		}
		random := rand.New(rand.NewPCG(1, 2))
		for range 500 {
			op := []model.Op{model.AllReduce, model.AllGather, model.ReduceScatter}[random.IntN(3)]
			call := model.Call{Op: op, Bytes: 1 + model.Bytes(random.Int64N(2<<random.IntN(36)))}
			rule := ruleAt(t, plan.Rules, op, call.Bytes)
			if run, err := predictor.Run(call, env.Settings{}); err != nil || rule.Default && run.Choice != rule.Choice {
				t.Fatalf("%v: the default of %+v is %v, not %+v (%v)", spec.Product, call, run.Choice, rule, err)
			}
			ruleAt(t, plan.Rules, op, 0)
			ruleAt(t, plan.Rules, op, algorithms.AnySize)
		}
		request.MinGain = 1
		if ranges := mustPlan(t, predictor, request).Rules.Ranges; slices.ContainsFunc(ranges, func(r algorithms.Rule) bool { return !r.Default }) {
			t.Errorf("%v: a rule departs for less than the least gain", spec.Product)
		}
	}
	if departures == 0 {
		t.Error("no rule departs from a default, so these cases test too little")
	}
}
