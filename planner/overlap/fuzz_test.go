package overlap_test

import (
	"testing"

	"hcclsim/internal/testenv"
	"hcclsim/planner/overlap"
)

func FuzzShape(f *testing.F) {
	f.Add("4096x1024x512")
	f.Fuzz(func(t *testing.T, text string) {
		_, err := overlap.ParseShape(text)
		testenv.Accepted(t, err)
	})
}
