package reports

import (
	"fmt"
	"math"
	"strings"

	"hcclsim/internal/lists"
	"hcclsim/model"
	"hcclsim/planner/vary"
)

// ranking says which case is fastest, at the figure given, and names no winner that the ranges do not bear out.
func (n caseNames) ranking(r vary.Ranking, figure string) string {
	fastest := n.inProse(r.Fastest)
	switch {
	case len(r.Alike)+len(r.Slower) == 0:
		return fmt.Sprintf("%s is the only candidate, at %s.", fastest, figure)
	case len(r.Alike) == 0:
		return fmt.Sprintf("%s is fastest, at %s. Clearly slower: %s.", fastest, figure, n.places(r.Slower))
	case len(r.Slower) > 0:
		return fmt.Sprintf("%s has the best estimate, at %s, but cannot be told apart from %s. Clearly slower: %s.",
			fastest, figure, n.places(r.Alike), n.places(r.Slower))
	case noChange(r.Alike[len(r.Alike)-1].Ratio):
		return fmt.Sprintf("The choice makes no difference: the estimate is %s in each case.", figure)
	}
	return fmt.Sprintf("These cases cannot be told apart, as their differences are within the estimates' error. %s has the best estimate, at %s; then %s.",
		fastest, figure, n.places(r.Alike))
}

func (n caseNames) ratioKey(baseline int) string {
	return fmt.Sprintf("A ratio is a time over that of %s, so below 1 is faster. "+
		"Two cases are told apart if the gap between them exceeds their ranges, combined as independent errors.", n.inProse(baseline))
}

// places names a few cases, and sums up more.
func (n caseNames) places(places []vary.Place) string {
	const mostNamed = 3
	if len(places) > mostNamed {
		return fmt.Sprintf("%d other cases (%s)", len(places), timeChanges(places[0].Ratio, places[len(places)-1].Ratio))
	}
	var words []string
	for _, p := range places {
		words = append(words, fmt.Sprintf("%s (%s)", n.inProse(p.Case), timeChange(p.Ratio)))
	}
	return lists.And(words)
}

func (n caseNames) addEffects(b builder, r vary.Ranking, what string) {
	for _, e := range r.Effects {
		doubt := ""
		if !e.Apart && (!noChange(e.Least) || !noChange(e.Most)) {
			doubt = ", which is within the estimates' error"
		}
		b.indented(2).prose("With %s in place of %s, %s takes %s%s.", n.phrase(e.Axis, e.Value), n.phrases[e.Axis][0], what, timeChanges(e.Least, e.Most), doubt)
	}
}

func noChange(ratio float64) bool { return math.Abs(ratio-1) < 0.0005 }

func timeChange(ratio float64) string {
	switch {
	case noChange(ratio):
		return "the same time"
	case ratio < 1:
		return model.Percent(1-ratio) + " less time"
	case ratio < 1.995:
		return model.Percent(ratio-1) + " longer"
	}
	return fmt.Sprintf("%.1f times as long", ratio)
}

func timeChanges(least, most float64) string {
	from, to := timeChange(least), timeChange(most)
	if from == to {
		return from
	}
	if most < 1 || noChange(most) {
		from, to = to, from
	}
	for _, ending := range []string{" less time", " longer", " times as long"} {
		if figure, found := strings.CutSuffix(from, ending); found && strings.HasSuffix(to, ending) {
			return figure + " to " + to
		}
	}
	return "from " + from + " to " + to
}
