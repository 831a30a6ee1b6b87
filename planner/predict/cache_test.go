package predict

import (
	"math/rand/v2"
	"testing"

	"hcclsim/internal/testenv"
	"hcclsim/model"
	"hcclsim/model/env"
	"hcclsim/topology"
)

// The cache shares a replay between settings and releases, which is right only if Run.Key tells all their steps apart.
func TestRunsAlikeTakeTheSameTime(t *testing.T) {
	random := rand.New(rand.NewPCG(14, 1))
	pick := func(choices ...string) string { return choices[random.IntN(len(choices))] }
	shared := 0
	for _, text := range []string{
		"{product: a3, ranks_per_server: 8}", "{product: a3, superpods: 2, servers_per_superpod: [2, 3], ranks_per_server: 2}",
		"{product: a3, superpods: 2, servers_per_superpod: 1, ranks_per_server: 4}", "{product: a3, servers: 2, ranks_per_server: [4, 2]}",
		"{product: a2}", "{product: a2, servers: 3, ranks_per_server: 4}", "{product: a2, servers: 4, ranks_per_server: 1}",
		"{product: a2, servers: 2, ranks_per_server: [4, 2]}", "{product: a2-box16}", "{product: 910, servers: 2}", "{product: 950dt, servers: 2}",
	} {
		spec := testenv.Must(topology.Parse("test.yaml", []byte(text)))
		predictor := New(testenv.Must(topology.Build(spec)).All(), Options{})
		cache := predictor.NewCache(model.Device, nil)
		for range 60 {
			call := model.Call{Op: model.Op(random.IntN(int(model.OpCount))), Bytes: model.Bytes(2+random.IntN(3)) << (11 + random.IntN(17)), Captured: random.IntN(5) == 0}
			for range 12 {
				settings := env.Inspect(spec.Product, []env.Var{
					{Name: env.AlgoName, Value: pick("", "", "level0:NA;level1:"+pick("ring", "NHR", "NB", "AHC", "pipeline", "pairwise"))},
					{Name: env.BuffSizeName, Value: pick("200", "16", "100", "512")},
					{Name: env.ModeName, Value: pick("", "", "AIV", "HOST")},
					{Name: "HCCL_DETERMINISTIC", Value: pick("false", "false", "true", "strict")},
					{Name: env.RetryName, Value: pick("L1:0", "L1:0", "L1:1,L2:1")},
					{Name: "HCCL_INTER_HCCS_DISABLE", Value: pick("false", "false", "false", "true")},
				}).Effective.Settings
				releases := predictor.Releases()
				answer := cache.Ask(Query{Call: call, Settings: settings, Release: releases[random.IntN(len(releases))]})
				if !answer.Timed() {
					if err := cache.Time(t.Context(), answer); err != nil {
						t.Fatal(err)
					}
					continue
				}
				shared++
				own := testenv.Must(predictor.Estimate(t.Context(), testenv.Must(predictor.Prepare(t.Context(), call, answer.Run)), model.Device))
				if own.Time != answer.Time {
					t.Fatalf("%s: %+v under %v takes %v, and shares %v: %s", text, call, settings.Vars(), own.Time, answer.Time, answer.Run.Key())
				}
			}
		}
	}
	if shared < 1000 {
		t.Errorf("only %d replays were shared", shared)
	}
}

func TestEvenSize(t *testing.T) {
	for ranks, want := range map[int]model.Bytes{1: model.GiB, 64: model.GiB, 48: 768 * model.MiB, 40: 640 * model.MiB, 112: 896 * model.MiB} {
		if got := EvenSize(model.GiB, ranks); got != want {
			t.Errorf("on %d ranks: got %v, want %v", ranks, got, want)
		}
	}
}
