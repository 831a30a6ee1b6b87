package topology

import (
	"encoding/json"
	"errors"
	"regexp"
	"slices"
	"strings"
	"testing"

	"hcclsim/internal/input"
	"hcclsim/model"
)

func load(text string) (*Cluster, error) {
	spec, err := Parse("t.yaml", []byte(text))
	if err != nil {
		return nil, err
	}
	return Build(spec)
}

func mustLoad(t testing.TB, text string) *Cluster {
	t.Helper()
	cluster, err := load(text)
	if err != nil {
		t.Fatalf("%v in\n%s", err, text)
	}
	return cluster
}

func TestBadFilesNameLineFieldAndFix(t *testing.T) {
	for _, c := range []struct {
		text        string
		line        int
		field, says string
	}{
		{"", 1, "product", "missing"},
		{"product a3", 1, "", "keys and values"},
		{"product: a3\n\tservers: 2", 2, "", "not valid YAML"},
		{"product: a3\n---\nproduct: a2", 2, "", "second"},
		{"product: a3\nversion: 2", 2, "version", "newer"},
		{"product: a3\nserver: 2", 2, "server", `"servers"`},
		{"product: a3\nservers: 2\nservers: 3", 3, "servers", "line 2"},
		{"product: a3\nservers: 0", 2, "servers", "at least 1"},
		{"product: a3\nservers:", 2, "servers", "no value"},
		{"product: a3\nservers: 99999999999", 2, "servers", "too large"},
		{"product: a3\nservers: 16385", 2, "servers", "262144"},
		{"product: a3\nsuperpods: 200000\nservers_per_superpod: 200000", 3, "servers_per_superpod", "262144"},
		{"product: a3\nsuperpods: 2\nservers: 8", 3, "servers", "ambiguous"},
		{"product: a3\nsuperpods: 3\nservers_per_superpod: [4, 6]", 3, "servers_per_superpod", "for 3"},
		{"product: a3\nservers_per_superpod: [3, 3]\nservers_per_logical_superpod: 2", 3, "servers_per_logical_superpod", "joins"},
		{"product: a3\nservers: 3\nservers_per_logical_superpod: 2", 3, "servers_per_logical_superpod", "covers"},
		{"product: a2\nsuperpods: 2", 2, "superpods", "no superpods"},
		{"product: a2\nranks_per_server: 16", 2, "ranks_per_server", "at most 8"},
		{"product: 300i-duo\nservers: 2", 2, "servers", "one server"},
		{"product: 300i-duo\nlinks:\n  nic: {efficiency: 1}", 3, "links.roce", "no roce"},
		{"product: a2\nlinks:\n  roce: {bandwidth: 200}", 3, "links.roce.bandwidth", "no unit"},
		{"product: a2\nlinks:\n  roce: {efficiency: 95}", 3, "links.roce.efficiency", "at most 1"},
		{"product: h100\nnccl:\n  intra: 0 GB/s", 3, "nccl.intra", "carries nothing"},
		{"product: a2\nlinks:\n  roce: {}\n  nic: {}", 4, "links.nic", "already set on line 3"},
		{"product: a2\nfabric:\n  oversubscription: \"2:0\"", 3, "fabric.oversubscription", "ratio"},
		{"product: a2\ndegraded:\n  - {rank: 8, link: roce, factor: 0.5}", 3, "degraded[0].rank", "0 to 7"},
		{"product: a2\ndegraded:\n  - {rank: 1, link: roce}", 3, "degraded[0].factor", "missing"},
	} {
		_, err := load(c.text)
		fault, ok := errors.AsType[*input.Error](err)
		if !ok || fault.File != "t.yaml" || fault.Line != c.line || fault.Field != c.field || fault.Fix == "" || !strings.Contains(err.Error(), c.says) {
			t.Errorf("%q gives %v", c.text, err)
		}
	}
}

func TestTemplatesSpellOutThePreset(t *testing.T) {
	for _, product := range model.Products() {
		text := string(Template(product, model.Release{}))
		plain := mustLoad(t, text)
		spelt := mustLoad(t, regexp.MustCompile(`(?m)^# `).ReplaceAllString(text, ""))
		if plain.Costs() != spelt.Costs() || len(spelt.Describe().Degraded) != 1 {
			t.Errorf("%s: uncommenting the template changes the costs, or has no effect", product)
		}
		for i, link := range plain.Describe().Links {
			if link.Effective <= 0 || link.Effective > link.Nominal || link.Nominal != spelt.Describe().Links[i].Nominal {
				t.Errorf("%s: %+v", product, link)
			}
		}
		if _, err := json.Marshal(plain.Describe()); err != nil {
			t.Error(err)
		}
	}
}

func TestTheFileOutranksThePreset(t *testing.T) {
	cluster := mustLoad(t, "product: a3\nhccs_ports: 6\nrdma_lite: false\nlinks:\n  nic: {bandwidth: 400 Gb/s, efficiency: 0.5, latency: 0 us}")
	d := cluster.Describe()
	if hccs := d.Links[1]; hccs.Nominal != 168e9 {
		t.Errorf("six ports give %v", hccs.Nominal)
	}
	if roce := d.Links[2]; roce.Effective != 25e9 || roce.Latency != 0 || roce.LatencyOrigin != model.Given {
		t.Errorf("got %+v", roce)
	}
	if got := cluster.All().Devices(); got != (Devices{InfNaN: true, HCCSPorts: 6}) {
		t.Errorf("got %+v", got)
	}
}

func TestUnequalLayoutsAndGroups(t *testing.T) {
	cluster := mustLoad(t, "product: a3\nservers_per_superpod: [1, 3]\nservers_per_logical_superpod: [1, 2, 1]\nranks_per_server: [2, 4, 2, 4]")
	group, err := cluster.Group(3, 5)
	if err != nil {
		t.Fatal(err)
	}
	if want := []Place{{0, 0, 0, 0}, {5, 1, 1, 3}, {10, 2, 3, 2}}; !slices.Equal(group.places, want) {
		t.Errorf("got %v", group.places)
	}
	for _, text := range []string{"4:4", "13", "0", "2:", "2:9223372036854775807"} {
		size, stride, err := ParseGroup(text)
		if err == nil {
			_, err = cluster.Group(size, stride)
		}
		if err == nil {
			t.Errorf("group %s is accepted", text)
		}
	}
	for _, ranks := range [][]int{nil, {1, 1}, {2, 1}, {12}, {-1}} {
		if _, err := cluster.GroupOf(ranks); err == nil {
			t.Errorf("ranks %v are accepted", ranks)
		}
	}
}
