package fuzz

import (
	"encoding/json"
	"testing"

	"hcclsim/model"
	"hcclsim/topology"
	"hcclsim/topology/ranktable"
)

// checkEncodes fails for a result that holds NaN or an infinity.
func checkEncodes[T any](t *testing.T, result T) {
	t.Helper()
	if _, err := json.Marshal(result); err != nil {
		t.Error(err)
	}
}

func checkBuilds(t *testing.T, spec topology.Spec) {
	t.Helper()
	const quick = 1024
	if cluster, err := topology.Build(spec); accepted(t, err) && cluster.Ranks() <= quick {
		checkEncodes(t, cluster.Describe())
	}
}

func FuzzTopology(f *testing.F) {
	seed(f, samples(f, "scenarios/*.yaml")...)
	seed(f, `{product: a3, superpods: 2, servers_per_superpod: &n [4, 6], servers_per_logical_superpod: *n, nics_per_server: 8,
links: {hccs: {bandwidth: 196 GB/s, latency: 1.3 us}, roce: {bandwidth: 200 Gb/s, efficiency: 0.95}},
fabric: {servers_per_leaf: 4, oversubscription: "2:1", wiring: rail}, degraded: [{rank: 3, link: roce, factor: 0.5}]}`,
		"{product: h100, servers: 2, nccl: {channels: 8, tree_pattern: balanced, cpu: amd}}")
	f.Fuzz(func(t *testing.T, text string) {
		if spec, err := topology.Parse("cluster.yaml", []byte(text)); accepted(t, err) {
			checkBuilds(t, spec)
		}
	})
}

func FuzzCosts(f *testing.F) {
	seed(f, samples(f, "topology/presets/fitted/a2.yaml")...)
	f.Fuzz(func(t *testing.T, text string) {
		costs, err := model.ParseCalibration("costs.yaml", []byte(text), model.A2)
		if !accepted(t, err) {
			return
		}
		if _, err := model.ParseCalibration("again.yaml", costs.YAML(), model.A2); err != nil {
			t.Errorf("written out, the costs are refused: %v", err)
		}
	})
}

func FuzzRankTable(f *testing.F) {
	seed(f, samples(f, "topology/ranktable/testdata/*.json")...)
	f.Fuzz(func(t *testing.T, text string) {
		ranktable.IsRankTable([]byte(text))
		for _, product := range []model.Product{model.A2, model.A3, model.Generic} {
			if table, err := ranktable.Read("table.json", []byte(text), ranktable.Options{Product: product}); accepted(t, err) {
				_, err = table.Import()
				accepted(t, err)
			}
		}
	})
}
