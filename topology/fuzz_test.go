package topology_test

import (
	"testing"

	"hcclsim/internal/testenv"
	"hcclsim/topology"
)

func checkBuilds(t *testing.T, spec topology.Spec) {
	t.Helper()
	const quick = 1024
	if cluster, err := topology.Build(spec); testenv.Accepted(t, err) && cluster.Ranks() <= quick {
		testenv.CheckEncodes(t, cluster.Describe())
	}
}

func FuzzTopology(f *testing.F) {
	testenv.Seed(f, testenv.Samples(f, "scenarios/*.yaml")...)
	testenv.Seed(f, `{product: a3, superpods: 2, servers_per_superpod: &n [4, 6], servers_per_logical_superpod: *n, nics_per_server: 8,
links: {hccs: {bandwidth: 196 GB/s, latency: 1.3 us}, roce: {bandwidth: 200 Gb/s, efficiency: 0.95}},
fabric: {servers_per_leaf: 4, oversubscription: "2:1", wiring: rail}, degraded: [{rank: 3, link: roce, factor: 0.5}]}`,
		"{product: h100, servers: 2, nccl: {channels: 8, tree_pattern: balanced, cpu: amd}}")
	f.Fuzz(func(t *testing.T, text string) {
		if spec, err := topology.Parse("cluster.yaml", []byte(text)); testenv.Accepted(t, err) {
			checkBuilds(t, spec)
		}
	})
}

func FuzzGroup(f *testing.F) {
	testenv.Seed(f, "8", "8:2")
	f.Fuzz(func(t *testing.T, text string) {
		if size, stride, err := topology.ParseGroup(text); testenv.Accepted(t, err) && min(size, stride) < 1 {
			t.Errorf("group %d:%d", size, stride)
		}
	})
}
