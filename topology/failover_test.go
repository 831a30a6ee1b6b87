package topology

import (
	"testing"

	"hcclsim/internal/engine"
	"hcclsim/model"
)

func TestFailoverSharesOneNIC(t *testing.T) {
	groupOf := func(nics int) *Group {
		cluster, err := Build(Spec{Product: model.A3, Superpods: 2, RanksPerServer: []int{4}, NICsPerServer: nics})
		if err != nil {
			t.Fatal(err)
		}
		return cluster.All()
	}
	nicOf := func(g *Group, rank int32) int32 {
		var route engine.Route
		g.Route(rank, 4, model.RoCE, &route)
		return route.Resources[0]
	}
	before := groupOf(4)
	after, ok := before.AfterFailover(3)
	if !ok || nicOf(after, 2) != nicOf(after, 3) || nicOf(after, 0) == nicOf(after, 1) || nicOf(before, 2) == nicOf(before, 3) {
		t.Error("only ranks 2 and 3 of the derived cluster should share a NIC")
	}
	if _, ok := groupOf(2).AfterFailover(3); ok {
		t.Error("dies that share a NIC have no other")
	}
}
