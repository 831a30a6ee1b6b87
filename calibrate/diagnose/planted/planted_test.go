package planted

import (
	"math"
	"testing"

	"hcclsim/model"
)

func TestALateRankLengthensEveryRanksStep(t *testing.T) {
	for seed := range uint64(12) {
		var steps [2][]model.Time
		for i, job := range []Job{Random(seed), Random(seed, LateRank)} {
			p, err := job.Profile(t.Context())
			if err != nil {
				t.Fatalf("%v: %v", job, err)
			}
			for _, rank := range p.Run.Ranks {
				steps[i] = append(steps[i], rank.Step)
			}
		}
		for rank, healthy := range steps[0] {
			if ratio := float64(steps[1][rank] / healthy); math.Abs(ratio-1.1) >= 0.1 {
				t.Fatalf("%v: the step of rank %d changes by a factor of %.3f, want one between 1 and 1.2", Random(seed, LateRank), rank, ratio)
			}
		}
	}
}
