package predict

import (
	"slices"
	"testing"

	"hcclsim/model"
)

func TestCountsAsSpreadsheetsSaveThem(t *testing.T) {
	call := model.Call{Op: model.AllToAllV}
	for _, text := range []string{
		"Bytes, by sender\nto 0;to 1\n0;1,5K\n2.048;1.048.576\n;\n",
		"0\t1536\t\n  \n2048\t1M\t\n",
		"0,\"1,536\",\n\"2,048\",\"1,048,576\",\n",
	} {
		got, err := WithCounts(call, 2, "f", []byte(text))
		if err != nil || !slices.Equal(got.Counts, []model.Bytes{0, 1536, 2048, model.MiB}) {
			t.Errorf("%q: got %v, %v", text, got.Counts, err)
		}
	}
}
