package topology

import (
	"slices"
	"strings"
	"testing"

	"hcclsim/internal/engine"
	"hcclsim/model"
)

func TestUplinksAreAsFastAsNICsByDefault(t *testing.T) {
	for fabric, want := range map[Fabric]int{
		{}: 32, {Oversubscription: 2}: 16, {Wiring: Rail}: 4, {Wiring: Rail, Oversubscription: 100}: 1, {Uplinks: 6}: 6,
	} {
		cluster, err := Build(Spec{Product: model.A2, Servers: 8, Fabric: fabric})
		if err != nil || cluster.Fabric().Uplinks != want {
			t.Errorf("%+v does not give %d uplinks: %v", fabric, want, err)
		}
	}
}

func TestHashesAreIndependent(t *testing.T) {
	const seeds, uplinks = 4000, 4
	cluster, err := Build(Spec{Product: model.A2, Servers: 8, Fabric: Fabric{Wiring: Rail, Balancing: ECMP}})
	if err != nil {
		t.Fatal(err)
	}
	all := cluster.All()
	part, err := cluster.Group(2, 32)
	if err != nil {
		t.Fatal(err)
	}
	routeOf := func(h *Hashed, src, dst int32, pair uint8) [engine.MaxHops]int32 {
		route := engine.Route{QueuePair: pair}
		h.Route(src, dst, model.NoLink, &route)
		return route.Resources
	}
	own, others := all.Hashed(all, seeds), all.Hashed(part, seeds)
	alike := map[string]int{}
	for seed, h := range own {
		route := routeOf(h, 0, 32, 0)
		up, down := all.ResourceName(route[1]), all.ResourceName(route[2])
		if !strings.HasSuffix(up, "of leaf 0") || !strings.HasSuffix(down, "of leaf 8") || !slices.Contains(strings.Fields(down), "downlink") {
			t.Fatalf("the route goes by %s and %s", up, down)
		}
		for name, same := range map[string]bool{
			"the way down":          strings.Fields(up)[2] == strings.Fields(down)[2],
			"another queue pair":    routeOf(h, 0, 32, 1)[1] == route[1],
			"another pair of ranks": routeOf(h, 8, 40, 0)[1] == route[1],
			"another communicator":  routeOf(others[seed], 0, 32, 0)[1] == route[1],
		} {
			count := alike[name]
			if same {
				count++
			}
			alike[name] = count
		}
	}
	for name, count := range alike {
		if share := float64(count) / seeds * uplinks; share < 0.9 || share > 1.1 {
			t.Errorf("%s takes the same uplink in %d of %d seeds", name, count, seeds)
		}
	}
}
