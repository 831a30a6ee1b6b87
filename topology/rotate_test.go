package topology

import (
	"math/rand/v2"
	"testing"

	"hcclsim/internal/engine"
	"hcclsim/model"
)

func TestShortestRotation(t *testing.T) {
	for text, want := range map[string]int32{
		"{product: generic, servers: 8}": 1,
		"{product: generic, servers: 8, fabric: {servers_per_leaf: 4, oversubscription: 2}}": 4,
		"{product: generic, servers: 6, fabric: {servers_per_leaf: 4, oversubscription: 2}}": 6,
		"{product: generic, servers: 8, degraded: [{rank: 7, link: roce, factor: 0.5}]}":     8,
		"{product: a2}":                     1,
		"{product: a2, nics_per_server: 2}": 4,
		"{product: a2, servers: 4, fabric: {servers_per_leaf: 4, oversubscription: 2, wiring: rail}}": 8,
		"{product: a3, superpods: 1, servers_per_superpod: 4}":                                        16,
		"{product: a3, superpods: 3, servers_per_superpod: 2}":                                        32,
		"{product: a3, superpods: 2, servers_per_superpod: [1, 3]}":                                   64,
	} {
		group := mustLoad(t, text).All()
		next, got := make([]int32, len(group.Resources())), int32(1)
		for !group.Rotate(got, next) {
			got++
		}
		if got != want {
			t.Errorf("%s: got %d, want %d", text, got, want)
		}
	}
}

// regularGroup is every few ranks of a healthy cluster, which unlike a random group is often symmetric.
func regularGroup(t *testing.T, random *rand.Rand) *Group {
	t.Helper()
	cluster := mustBuild(t, randomSpec(random))
	stride := 1 + random.IntN(2)*random.IntN(4)
	group, err := cluster.GroupOf(strided((cluster.Ranks()+stride-1)/stride, stride))
	if err != nil {
		t.Fatal(err)
	}
	return group
}

func TestARotationKeepsEveryRoute(t *testing.T) {
	random, rotations := rand.New(rand.NewPCG(3, 4)), 0
	for range 400 {
		group := regularGroup(t, random)
		next := make([]int32, len(group.Resources()))
		for by := int32(1); int(2*by) <= group.Ranks(); by++ {
			if group.Rotate(by, next) {
				rotations++
				checkRotation(t, group, by, next)
			}
		}
	}
	if rotations < 100 {
		t.Errorf("only %d rotations were tried", rotations)
	}
}

func checkRotation(t *testing.T, g *Group, by int32, next []int32) {
	t.Helper()
	ranks := int32(g.Ranks())
	for via := range model.LinkCount {
		for pair := range ranks * ranks {
			src, dst := pair/ranks, pair%ranks
			var want, got engine.Route
			g.Route(src, dst, via, &want)
			g.Route((src+by)%ranks, (dst+by)%ranks, via, &got)
			alike := true
			for hop, id := range want.Resources[:want.Hops] {
				want.Resources[hop] = next[id]
				alike = alike && g.resources[id] == g.resources[next[id]]
			}
			if got != want || !alike {
				t.Fatalf("%s ranks %v, rotated by %d: %d to %d is %v, want %v", g.Product(), g.places, by, src, dst, got, want)
			}
		}
	}
}
