package topology

import (
	"reflect"
	"strings"
	"testing"

	"hcclsim/internal/input"
	"hcclsim/model"
)

func parseSpec(t *testing.T, text string) Spec {
	t.Helper()
	spec, err := Parse("t.yaml", []byte(text))
	if err != nil {
		t.Fatal(err)
	}
	spec.Source = input.Source{}
	return spec
}

func TestWithIsAnEditOfTheFile(t *testing.T) {
	const pods = "superpods: 2, servers_per_superpod: 4"
	const slow = "degraded: [{rank: 3, link: roce, factor: 0.5}]"
	for _, c := range []struct{ before, key, value, after string }{
		{"servers: 2", "servers", "8", "servers: 8"},
		{pods, "servers", "2", "servers: 2, servers_per_superpod: [2]"},
		{pods, "servers", "10", "servers: 10, servers_per_superpod: [4, 4, 2]"},
		{"servers_per_superpod: [2, 3]", "servers", "8", "servers: 8, servers_per_superpod: [2, 3, 3]"},
		{pods + ", servers: 8", "superpods", "3", "superpods: 3, servers_per_superpod: 4"},
		{pods, "servers_per_superpod", "[4, 6]", "superpods: 2, servers_per_superpod: [4, 6]"},
		{"links: {roce: {efficiency: 0.5}}", "links.nic.bandwidth", "100 Gb/s", "links: {roce: {efficiency: 0.5, bandwidth: 100 Gb/s}}"},
		{"fabric: {wiring: rail}", "fabric.oversubscription", "3:1", "fabric: {wiring: rail, oversubscription: 3}"},
		{"fabric: {wiring: rail}", "fabric.wiring", "top-of-rack", ""},
		{"rdma_lite: false", "rdma_lite", "true", "rdma_lite: true"},
		{slow, "degraded", "[]", ""},
		{slow, "degraded[0].factor", "0.1", strings.Replace(slow, "0.5", "0.1", 1)},
	} {
		file := func(keys string) Spec { return parseSpec(t, "{product: a3, "+keys+"}") }
		before := file(c.before)
		got, err := before.With(c.key, c.value)
		if want := file(c.after); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%s with %s=%s: got %+v, %v; want %+v", c.before, c.key, c.value, got, err, want)
		}
		if !reflect.DeepEqual(before, file(c.before)) {
			t.Errorf("%s=%s changed the original", c.key, c.value)
		}
	}
}

func TestWithRefusesWhatFittedCostsWouldUndo(t *testing.T) {
	spec := parseSpec(t, "product: a2")
	spec.Calibration = &model.Calibration{Product: spec.Product, Costs: []model.FittedCost{{Key: model.RoCE.LatencyKey(), Value: 5}}}
	if _, err := spec.With("links.roce.latency", "9 us"); err == nil || !strings.Contains(err.Error(), "--costs") {
		t.Errorf("latency: got %v", err)
	}
	if _, err := spec.With("links.roce.bandwidth", "1 GB/s"); err != nil {
		t.Errorf("bandwidth: got %v", err)
	}
}
