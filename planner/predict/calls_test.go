package predict

import (
	"slices"
	"testing"

	"hcclsim/model"
)

func TestCallsAreMadeForAnyNumberOfRanks(t *testing.T) {
	described := Calls{Ops: []model.Op{model.AllReduce, model.AllGatherV}, Sizes: []model.Bytes{1024, 2048}, DType: model.FP16, Imbalance: 2}
	for ranks, want := range map[int][]model.Bytes{2: {1024, 0}, 3: {684, 172, 172}} { // 2/3 and 1/6 of 1024, in whole elements
		calls, err := described.For(ranks)
		if err != nil || len(calls) != 4 {
			t.Fatalf("on %d ranks: %v, %v", ranks, calls, err)
		}
		if calls[1].Op != model.AllReduce || calls[1].Bytes != 2048 || calls[1].Counts != nil || !slices.Equal(calls[2].Counts, want) {
			t.Errorf("on %d ranks the calls are %+v", ranks, calls)
		}
	}
	if even := described.SharedEvenlyBy(48); !slices.Equal(even.Sizes, []model.Bytes{768, 1536}) || described.Sizes[0] != 1024 {
		t.Errorf("48 ranks share %v, and the original has %v", even.Sizes, described.Sizes)
	}
}
