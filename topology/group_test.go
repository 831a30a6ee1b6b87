package topology

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"hcclsim/internal/engine"
	"hcclsim/model"
)

func TestRoutes(t *testing.T) {
	const (
		a3     = "{product: a3, superpods: 2, servers_per_superpod: 2}"
		leaves = "{product: generic, servers: 6, fabric: {oversubscription: '8:1'}, degraded: [{rank: 0, link: nic, factor: 0.2}]}"
		rail   = "{product: a2, servers: 4, fabric: {servers_per_leaf: 2, oversubscription: 2, wiring: rail}}"
	)
	for _, c := range []struct {
		text     string
		src, dst int32
		via      model.Link
		want     string
	}{
		{a3, 3, 3, model.RoCE, "memory of rank 3 1600"},
		{a3, 3, 2, model.NoLink, "sio from rank 3 to rank 2 270, inflow of rank 2"},
		{a3, 1, 31, model.NoLink, "hccs out of rank 1 196, hccs into rank 31 196, inflow of rank 31"},
		{a3, 1, 32, model.HCCS, "roce out of rank 1 25, roce into rank 32 25"},
		{a3, 0, 1, model.RoCE, "roce out of rank 0 25, roce into rank 1 25"},
		{"{product: a2, degraded: [{rank: 5, link: hccs, factor: 0.5}]}", 2, 5, model.NoLink, "hccs from rank 2 to rank 5 14"},
		{"{product: a2, servers: 2, nics_per_server: 2}", 5, 8, model.NoLink, "roce out of ranks 4 to 7 25, roce into ranks 8 to 11 25"},
		{"product: 910", 1, 5, model.NoLink, "pcie out of rank 1 32, pcie into rank 5 32"},
		{"product: a2-box16", 15, 8, model.NoLink, "hccs from rank 15 to rank 8 28"},
		{"product: 300i-duo", 1, 2, model.RoCE, "pcie out of ranks 0 to 1 32, pcie into ranks 2 to 3 32"},
		{leaves, 3, 0, model.NoLink, "roce out of rank 3 25, roce into rank 0 5"},
		{leaves, 0, 5, model.NoLink, "roce out of rank 0 5, roce uplink of leaf 0 12.5, roce downlink of leaf 1 12.5, roce into rank 5 25"},
		{rail, 1, 9, model.NoLink, "roce out of rank 1 25, roce into rank 9 25"},
		{rail, 1, 10, model.NoLink, "roce out of rank 1 25, roce uplink of leaf 1 25, roce downlink of leaf 2 25, roce into rank 10 25"},
	} {
		group := mustLoad(t, c.text).All()
		var route engine.Route
		group.Route(c.src, c.dst, c.via, &route)
		var hops []string
		for _, id := range route.Resources[:route.Hops] {
			hop := group.ResourceName(id)
			if resource := group.Resources()[id]; resource != engine.Inflow() {
				hop += fmt.Sprintf(" %g", float64(resource.Nominal/model.GBps))
			}
			hops = append(hops, hop)
		}
		if got := strings.Join(hops, ", "); got != c.want {
			t.Errorf("%s: got %s, want %s", c.text, got, c.want)
		}
	}
}

func TestCutRates(t *testing.T) {
	const a3 = "{product: a3, superpods: 2, servers_per_superpod: 4, fabric: {oversubscription: 4}}"
	for text, cuts := range map[string][]Cut{
		"product: a2":                        {{"rank", 3, 1, 7 * 28e9}},
		"{product: a2, ranks_per_server: 2}": {{"rank", 0, 1, 28e9}},
		"product: a2-box16":                  {{"mesh", 8, 8, 8 * (64e9 + 25e9)}},
		"product: 300i-duo":                  {{"card", 2, 2, 32e9}},
		a3: {
			{"rank", 0, 1, 270e9 + 196e9 + 25e9}, {"package", 2, 2, 2 * (196e9 + 25e9)},
			{"server", 16, 16, 16 * (196e9 + 25e9)}, {"superpod", 64, 64, 64 * 25e9 / 4},
		},
	} {
		all := slices.Collect(mustLoad(t, text).All().Cuts)
		for _, want := range cuts {
			if !slices.Contains(all, want) {
				t.Errorf("%s lacks %+v", text, want)
			}
		}
	}
}

func randomSpec(random *rand.Rand) Spec {
	product := model.Products()[random.IntN(len(model.Products()))]
	p := loadPreset(product)
	spec := Spec{Product: product, RanksPerServer: []int{1 + random.IntN(p.maxRanksPerServer)}}
	if p.hasNICs() {
		spec.ServersPerSuperpod = []int{1 + random.IntN(3)}
		spec.NICsPerServer = random.IntN(p.maxRanksPerServer + 1)
		spec.Fabric = Fabric{ServersPerLeaf: 1 + random.IntN(3), Oversubscription: float64(1 + random.IntN(8)), Wiring: Wiring(random.IntN(2))}
	}
	if p.largestSuperpod > 0 {
		spec.Superpods = 1 + random.IntN(2)
	}
	return spec
}

func mustBuild(t *testing.T, spec Spec) *Cluster {
	t.Helper()
	cluster, err := Build(spec)
	if err != nil {
		t.Fatal(err)
	}
	return cluster
}

func randomGroup(t *testing.T, random *rand.Rand) *Group {
	t.Helper()
	spec := randomSpec(random)
	tiers := loadPreset(spec.Product).tiers
	spec.Degraded = []Degradation{{Link: tiers[random.IntN(len(tiers))].link, Factor: 0.5}}
	cluster := mustBuild(t, spec)
	ranks := slices.DeleteFunc(strided(cluster.Ranks(), 1), func(rank int) bool { return rank > 0 && random.IntN(3) == 0 })
	group, err := cluster.GroupOf(ranks)
	if err != nil {
		t.Fatal(err)
	}
	return group
}

// Any feasible set of flows across a cut is a witness: the cut's rate must be at least their sum.
func TestNoFlowExceedsACut(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 200 {
		group := randomGroup(t, random)
		for cut := range group.Cuts {
			for _, inward := range []bool{false, true} {
				if flow := greedyFlow(group, cut, inward); flow == 0 || flow > cut.Rate*(1+1e-12) {
					t.Fatalf("%v crosses %+v of %s ranks %v", flow, cut, group.Product(), group.places)
				}
			}
		}
	}
}

func greedyFlow(g *Group, cut Cut, inward bool) model.Rate {
	left := slices.Clone(g.Resources())
	var total model.Rate
	var route engine.Route
	for _, via := range model.Links() {
		if via == model.RoCE && g.Place(0).Server == g.Place(g.Ranks()-1).Server {
			continue
		}
		for pair := range cut.Count * (g.Ranks() - cut.Count) {
			src, dst := cut.First+pair%cut.Count, (cut.First+cut.Count+pair/cut.Count)%g.Ranks()
			if inward {
				src, dst = dst, src
			}
			g.Route(int32(src), int32(dst), via, &route)
			rate := left[route.Resources[0]].Nominal
			for _, id := range route.Resources[:route.Hops] {
				rate = min(rate, left[id].Nominal)
			}
			for _, id := range route.Resources[:route.Hops] {
				left[id].Nominal -= rate
			}
			total += rate
		}
	}
	return total
}

const hugeCluster = "{product: a3, superpods: 128, servers_per_superpod: 48, fabric: {oversubscription: 2}}"

func BenchmarkBuild98304Ranks(b *testing.B) {
	for b.Loop() {
		mustLoad(b, hugeCluster).All()
	}
}

func BenchmarkRoute(b *testing.B) {
	group := mustLoad(b, hugeCluster).All()
	var route engine.Route
	for src := int32(0); b.Loop(); src = (src + 1) & 4095 {
		group.Route(src, src+400, model.NoLink, &route)
	}
}
