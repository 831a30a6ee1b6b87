package algo

import (
	"testing"

	"hcclsim/model"
	"hcclsim/model/env"
	"hcclsim/topology"
)

func TestQueuePairsAreOfferedOnlyWhereTheyGain(t *testing.T) {
	hashed := topology.Fabric{ServersPerLeaf: 1, Balancing: topology.ECMP}
	for _, c := range []struct {
		name    string
		product model.Product
		fabric  topology.Fabric
		size    model.Bytes
		given   int
		offered bool
	}{
		{"collisions", model.A2, hashed, model.GiB, 0, true},
		{"an ideal fabric", model.A2, topology.Fabric{ServersPerLeaf: 1, Oversubscription: 2}, model.GiB, 0, false},
		{"one leaf", model.A2, topology.Fabric{Balancing: topology.ECMP}, model.GiB, 0, false},
		{"one uplink", model.A2, topology.Fabric{ServersPerLeaf: 1, Uplinks: 1, Balancing: topology.ECMP}, model.GiB, 0, false},
		{"writes below the threshold", model.A2, hashed, 4 * model.MiB, 0, false},
		{"as many as advised", model.A2, hashed, model.GiB, 8, false},
		{"a product without the variable", model.Ascend910, hashed, model.GiB, 0, false},
	} {
		predictor := predictorFor(t, topology.Spec{Product: c.product, Servers: 2, Fabric: c.fabric})
		plan := mustPlan(t, predictor, Request{
			Calls: []model.Call{{Op: model.AllReduce, Bytes: c.size}}, MinGain: 0.03,
			Fixed: env.Settings{QueuePairs: env.QueuePairs{PerConnection: c.given}},
		})
		offered := false
		for _, a := range plan.Alternatives {
			if count, set := a.Change[env.QueuePairsName]; set {
				if offered = true; count != "2" && count != "4" && count != "8" || a.Best().BestGain < 0.1 {
					t.Errorf("%s: %+v", c.name, a)
				}
			}
		}
		if offered != c.offered {
			t.Errorf("%s: offered is %v", c.name, offered)
		}
	}
}
