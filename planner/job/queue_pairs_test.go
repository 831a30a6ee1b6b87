package job

import (
	"testing"

	"hcclsim/internal/testenv"
	"hcclsim/model"
	"hcclsim/model/env"
)

func TestQueuePairsAreSetOnlyUnderECMP(t *testing.T) {
	for balancing, wanted := range map[string]bool{"ideal": false, "ecmp": true} {
		request := requestFor("{product: a2, servers: 2, fabric: {servers_per_leaf: 1, balancing: "+balancing+"}}",
			communicator("dp", 16, 2, 8, calls(model.AllReduce, 128*model.MiB, 4)))
		plan := testenv.Must(Make(t.Context(), request, 0.03))
		if _, set := plan.Env[env.QueuePairsName]; set != wanted || wanted && plan.Gain < 0.2 {
			t.Errorf("%s: %v gains %v", balancing, plan.Env, plan.Gain)
		}
		if got := deployed(t, request, plan, 0); !near(got, plan.Planned.Total) {
			t.Errorf("%s: the plan promises %v, and its settings take %v", balancing, plan.Planned.Total, got)
		}
	}
}
