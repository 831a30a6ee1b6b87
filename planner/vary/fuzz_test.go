package vary_test

import (
	"strings"
	"testing"

	"hcclsim/internal/testenv"
	"hcclsim/planner/vary"
	"hcclsim/topology"
)

func FuzzAxes(f *testing.F) {
	testenv.Seed(f, "servers=2,4 ranks_per_server=[8,8],4", "links.roce.bandwidth=100Gb/s", "degraded[0].factor=0.5", "HCCL_BUFFSIZE=1,unset")
	base, err := topology.Parse("base.yaml", []byte("{product: a3, servers: 2, degraded: [{rank: 1, link: roce, factor: 0.5}]}"))
	if err != nil {
		f.Fatal(err)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if axes, err := vary.Parse(strings.Fields(text)); testenv.Accepted(t, err) && len(axes) > 0 {
			if spec, err := base.With(axes[0].Key, axes[0].Values[0]); testenv.Accepted(t, err) {
				_, err = topology.Build(spec)
				testenv.Accepted(t, err)
			}
		}
	})
}
