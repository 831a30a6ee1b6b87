package predict

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"hcclsim/internal/input"
	"hcclsim/model"
)

func TestWithCounts(t *testing.T) {
	call, err := WithCounts(model.Call{Op: model.AllToAllV}, 2, "c.csv", []byte("# to 0, to 1\n0, 1K\n2, 4K\n"))
	if err != nil || !slices.Equal(call.Counts, []model.Bytes{0, 1024, 2, 4096}) || call.Bytes != 5*model.KiB {
		t.Errorf("got %+v, %v", call, err)
	}
	for text, want := range map[string]string{
		"2,2\n":       "needs 4 counts, not 2",
		"2,2\n2\n":    "c.csv:2: 1 counts for 2 ranks",
		"2,2\n2,-2\n": "c.csv:2: column 2",
		"2,2\n2,3\n":  "multiples of 2 B",
		"0,0\n0,0\n":  "every count is 0",
		"\"2,2\n":     "c.csv",
		"":            "not 0",
	} {
		_, err := WithCounts(model.Call{Op: model.AllToAllV}, 2, "c.csv", []byte(text))
		if bad, ok := errors.AsType[*input.Error](err); !ok || !strings.Contains(bad.Error(), want) {
			t.Errorf("%q: got %v, want %q", text, err, want)
		}
	}
}

func TestWithImbalance(t *testing.T) {
	for _, c := range []struct {
		op     model.Op
		factor float64
		want   []model.Bytes
	}{
		{model.AllGatherV, 1, nil},
		{model.AllGatherV, 2, []model.Bytes{40, 10, 10}},
		{model.AllToAllV, 3, []model.Bytes{60, 0, 0, 60, 0, 0, 60, 0, 0}},
	} {
		call, err := WithImbalance(model.Call{Op: c.op, Bytes: 60}, 3, c.factor)
		if err != nil || !slices.Equal(call.Counts, c.want) {
			t.Errorf("%v at %g: got %v, %v", c.op, c.factor, call.Counts, err)
		}
	}
}
