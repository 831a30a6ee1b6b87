package ranktable_test

import (
	"testing"

	"hcclsim/internal/testenv"
	"hcclsim/model"
	"hcclsim/topology/ranktable"
)

func FuzzRankTable(f *testing.F) {
	testenv.Seed(f, testenv.Samples(f, "topology/ranktable/testdata/*.json")...)
	f.Fuzz(func(t *testing.T, text string) {
		ranktable.IsRankTable([]byte(text))
		for _, product := range []model.Product{model.A2, model.A3, model.Generic} {
			if table, err := ranktable.Read("table.json", []byte(text), ranktable.Options{Product: product}); testenv.Accepted(t, err) {
				_, err = table.Import()
				testenv.Accepted(t, err)
			}
		}
	})
}
