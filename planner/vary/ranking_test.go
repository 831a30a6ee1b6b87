package vary

import (
	"math"
	"slices"
	"testing"

	"hcclsim/model"
	"hcclsim/planner/predict"
)

func TestRankingNamesNoWinnerWithinTheRanges(t *testing.T) {
	axes := []Axis{{"a", []string{"0", "1"}}, {"b", []string{"0", "1"}}}
	var variants []*Variant
	for _, values := range combinations(axes) {
		variants = append(variants, &Variant{Values: values})
	}
	// Two ranges of a factor 1.2 each join to exp(ln 1.2 x sqrt 2) = 1.294.
	var estimates []predict.Estimate
	for _, time := range []model.Time{130, 129, 0, 100} {
		estimates = append(estimates, predict.Estimate{Time: time, Low: time / 1.2, High: time * 1.2})
	}
	r := byRanges(estimates).rank(axes, variants)
	if r.Fastest != 3 || !slices.Equal(r.Alike, []Place{{1, 1.29}}) || !slices.Equal(r.Slower, []Place{{0, 1.3}}) {
		t.Errorf("got %+v", r)
	}
	for i, want := range []float64{100.0 / 129, 129.0 / 130} { // the case without a time is in no pair
		if e := r.Effects[i]; math.Abs(e.Least-want) > 1e-12 || e.Most != e.Least || e.Apart {
			t.Errorf("axis %d: got %+v, want a ratio of %v", i, e, want)
		}
	}
}
