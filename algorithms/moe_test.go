package algorithms

import (
	"math"
	"testing"

	"hcclsim/model"
)

// Of the 15 pairs among 6 experts, 6 avoid a given third of them.
func TestReachesServer(t *testing.T) {
	if got := ReachesServer(model.MoEKernel{TopK: 2, Experts: 6}, 3); math.Abs(got-9.0/15) > 1e-12 {
		t.Errorf("got %g, want 9/15", got)
	}
}
