package engine_test

import (
	"errors"
	"math"
	"math/rand/v2"
	"testing"

	"hcclsim/internal/input"
	"hcclsim/model"
	"hcclsim/model/env"
	"hcclsim/planner/predict"
	"hcclsim/topology"
)

func pick[T any](r *rand.Rand, choices ...T) T { return choices[r.IntN(len(choices))] }

func randomSpec(r *rand.Rand) topology.Spec {
	spec := topology.Spec{
		Product: pick(r, model.A3, model.A3, model.A2, model.Ascend910),
		Servers: 1 + r.IntN(6), RanksPerServer: []int{pick(r, 1, 2, 4, 8)},
		Fabric: topology.Fabric{
			ServersPerLeaf: pick(r, 1, 2, 4), Oversubscription: pick(r, 1.0, 2, 8),
			Wiring: pick(r, topology.TopOfRack, topology.Rail),
		},
	}
	if spec.Product == model.A3 && r.IntN(3) > 0 {
		spec.Servers, spec.Superpods = 0, 2
		spec.ServersPerSuperpod = pick(r, []int{1}, []int{2}, []int{3}, []int{3, 2})
	}
	if r.IntN(2) == 0 {
		spec.Degraded = []topology.Degradation{{Link: pick(r, model.HCCS, model.RoCE), Factor: pick(r, 0.3, 0.5)}}
	}
	return spec
}

// The same tolerances as on random schedules, but with real topologies, executors and prices.
func TestShortcutsAgreeOnExecutors(t *testing.T) {
	compared, inexact := 0, 0
	for seed := range uint64(150) {
		r := rand.New(rand.NewPCG(seed, 3))
		cluster, err := topology.Build(randomSpec(r))
		if err != nil {
			t.Fatalf("seed %d: %v", seed, err)
		}
		quick, plain := predict.New(cluster.All(), predict.Options{}), predict.New(cluster.All(), predict.Options{NoShortcuts: true})
		library, err := quick.Library()
		if err != nil {
			t.Fatalf("seed %d: %v", seed, err)
		}
		for range 8 {
			call := model.Call{Op: pick(r, model.Ops()...), Bytes: model.KiB << r.IntN(25), Root: r.IntN(quick.Ranks())}
			settings := pick(r, library.Candidates(call.Op, env.Settings{Mode: pick(r, env.DefaultMode, env.DefaultMode, env.AIV)})...)
			request := predict.Request{Calls: []model.Call{call}, Settings: settings, Timing: model.Device}
			want, err := plain.Simulate(t.Context(), request)
			if _, refused := errors.AsType[*input.Error](err); refused {
				continue
			}
			got, quickErr := quick.Simulate(t.Context(), request)
			if err := errors.Join(err, quickErr); err != nil {
				t.Fatalf("seed %d: %v", seed, err)
			}
			compared++
			time := float64(want.Results[0].Time)
			switch off := math.Abs(float64(got.Results[0].Time) - time); {
			case off > 1e-3*time:
				t.Errorf("seed %d, %+v: off by %.1e", seed, call, off/time)
			case off > 1e-9*time:
				t.Logf("seed %d, %+v: off by %.1e", seed, call, off/time)
				inexact++
			}
		}
	}
	if compared < 800 || inexact > compared/100 {
		t.Errorf("%d calls were compared, and %d were inexact", compared, inexact)
	}
}
