package predict

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"testing"

	"hcclsim/internal/input"
	"hcclsim/model"
	"hcclsim/model/env"
	"hcclsim/topology"
)

func predictorFor(t *testing.T, spec topology.Spec) *Predictor {
	t.Helper()
	cluster, err := topology.Build(spec)
	if err != nil {
		t.Fatal(err)
	}
	return New(cluster.All(), Options{})
}

// Eight ranks with NICs of 1 byte/us, in two leaves whose uplinks carry 2 bytes/us.
func TestBound(t *testing.T) {
	spec := topology.Spec{Servers: 8, Fabric: topology.Fabric{ServersPerLeaf: 4, Oversubscription: 2}}
	spec.Links[model.RoCE].Bandwidth = 1e6
	predictor := predictorFor(t, spec)
	incast := make([]model.Bytes, 64)
	incast[1*8+0], incast[2*8+0], incast[0*8+0] = 30, 40, 1000
	for _, c := range []struct {
		call model.Call
		want model.Time
	}{
		{model.Call{Op: model.AllReduce}, 800},
		{model.Call{Op: model.Broadcast}, 800},
		{model.Call{Op: model.AllGather}, 700},
		{model.Call{Op: model.Scatter, Root: 5}, 700},
		{model.Call{Op: model.AllToAll}, 4 * 4 * 100 / 2},
		{model.Call{Op: model.AllToAllV, Counts: incast}, 70},
		{model.Call{Op: model.ReduceScatterV, Counts: []model.Bytes{10, 10, 10, 10, 10, 10, 10, 730}}, 790},
		{model.Call{Op: model.SendRecv}, 800},
		{model.Call{Op: model.BatchSendRecv, Pairs: []model.Pair{{From: 0, To: 4}, {From: 1, To: 5}, {From: 2, To: 6}, {From: 7, To: 3}}}, 3 * 800 / 2},
	} {
		c.call.Bytes = 800
		if got := predictor.Bound(c.call); !near(got, c.want) {
			t.Errorf("%v: got %v, want %v", c.call.Op, got, c.want)
		}
	}
}

func pick[T any](r *rand.Rand, choices ...T) T { return choices[r.IntN(len(choices))] }

// randomSpec has links that reach their nominal rate with no latency, so that predictions press on the limit.
func randomSpec(r *rand.Rand) topology.Spec {
	spec := topology.Spec{
		Product: pick(r, model.A3, model.A3, model.A2, model.A2, model.A2Box16, model.Ascend910),
		Servers: 1 + r.IntN(5), RanksPerServer: []int{pick(r, 1, 2, 4, 8)},
		Fabric: topology.Fabric{ServersPerLeaf: 2, Oversubscription: pick(r, 1.0, 8), Wiring: pick(r, topology.TopOfRack, topology.Rail)},
	}
	if spec.Product == model.A3 && r.IntN(2) == 0 {
		spec.Servers, spec.Superpods, spec.ServersPerSuperpod = 0, 2, []int{1 + r.IntN(3), 2}
	}
	for _, link := range []model.Link{model.HCCS, model.RoCE} {
		spec.Links[link] = topology.LinkSpec{Efficiency: 1, Latency: new(model.Time)}
	}
	if r.IntN(3) == 0 {
		spec.Degraded = []topology.Degradation{{Link: pick(r, model.HCCS, model.RoCE), Factor: 0.25}}
	}
	return spec
}

func randomCall(r *rand.Rand, ranks int) model.Call {
	call := model.Call{
		Op: pick(r, model.Ops()...), Bytes: 1 + model.Bytes(r.Int64N(2<<r.IntN(32))),
		DType: pick(r, model.FP16, model.FP32, model.Int64), Root: r.IntN(ranks), ZeroCopy: r.IntN(4) == 0,
	}
	if call.Op.TakesCounts() {
		call, _ = WithImbalance(call, ranks, 1+r.Float64()*float64(ranks-1))
	}
	return call
}

func TestNoPredictionBeatsTheBound(t *testing.T) {
	predicted := 0
	for seed := range uint64(150) {
		r := rand.New(rand.NewPCG(seed, 1))
		spec := randomSpec(r)
		predictor := predictorFor(t, spec)
		library, err := predictor.Library()
		if err != nil {
			continue
		}
		for range 12 {
			call := randomCall(r, predictor.Ranks())
			fixed := env.Settings{Mode: pick(r, env.DefaultMode, env.AIV), Determinism: pick(r, env.AnyOrder, env.AnyOrder, env.Deterministic, env.Strict)}
			request := Request{
				Calls: []model.Call{call}, Settings: pick(r, library.Candidates(call.Op, fixed)...), Timing: model.Device,
				Schedule: pick(r, "", "", "", "", "ring", "NHR", "mesh"),
			}
			simulation, err := predictor.Simulate(t.Context(), request)
			if _, refused := errors.AsType[*input.Error](err); refused {
				continue
			} else if err != nil {
				t.Fatalf("seed %d: %v", seed, err)
			}
			predicted++
			got := simulation.Results[0]
			if !(got.Time >= got.Bound*(1-1e-9) && got.Low <= got.Time && got.Time <= got.High) {
				t.Errorf("seed %d, %s: %v against a limit of %v", seed, describe(spec, request, got), got.Time, got.Bound)
			}
		}
	}
	if predicted < 1000 {
		t.Errorf("only %d calls were not refused", predicted)
	}
}

func describe(spec topology.Spec, request Request, got Prediction) string {
	return fmt.Sprintf("%v on %d ranks of %v, %v, %+v%s", got.Op, got.Ranks, spec.Product, got.Bytes, got.Choice, request.Schedule)
}

func TestAPreparedCallHoldsNoCosts(t *testing.T) {
	predictor := predictorFor(t, topology.Spec{Product: model.A2, Servers: 3})
	call := model.Call{Op: model.AllReduce, Bytes: 64 * model.MiB}
	run, err := predictor.Run(call, env.Settings{})
	if err != nil {
		t.Fatal(err)
	}
	prepared, err := predictor.Prepare(t.Context(), call, run)
	if err != nil {
		t.Fatal(err)
	}
	slow := predictor.basis.Costs
	slow.Links[model.RoCE].Efficiency /= 2
	var seen []model.Time
	for _, costs := range []model.Costs{predictor.basis.Costs, slow, predictor.basis.Costs} {
		again, err := prepared.Time(t.Context(), &costs, model.Queued)
		plain := New(predictor.group, Options{NoShortcuts: true})
		plain.basis.Costs = costs
		fresh, freshErr := plain.Simulate(t.Context(), Request{Calls: []model.Call{call}})
		if err := errors.Join(err, freshErr); err != nil {
			t.Fatal(err)
		}
		if !near(again.Total, fresh.Results[0].Time) {
			t.Errorf("timed again: %v; afresh: %v", again.Total, fresh.Results[0].Time)
		}
		seen = append(seen, again.Total)
	}
	if seen[1] <= seen[0] {
		t.Errorf("slower NICs gave %v", seen)
	}
}
