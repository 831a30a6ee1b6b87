package predict_test

import (
	"slices"
	"testing"

	"hcclsim/internal/testenv"
	"hcclsim/model"
	"hcclsim/planner/predict"
)

func FuzzCounts(f *testing.F) {
	testenv.Seed(f, "# to\n0,1K,2K\n4,0,8\n16,2,0\n", "2,4,6\n", "2\n4\n6\n", "title\r\n1,5K;1.024;\"6\"\r\n", "\xff\xfe2\x00\t\x004\x00\t\x006\x00")
	f.Fuzz(func(t *testing.T, text string) {
		for _, op := range []model.Op{model.AllToAllV, model.AllGatherV} {
			call, err := predict.WithCounts(model.Call{Op: op, DType: model.FP16}, 3, "counts.csv", []byte(text))
			if testenv.Accepted(t, err) && (slices.Min(call.Counts) < 0 || call.Bytes < slices.Max(call.Counts)) {
				t.Errorf("counts %v in a buffer of %v", call.Counts, call.Bytes)
			}
		}
	})
}
