package reports

import (
	"fmt"
	"math"
	"slices"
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
		return fmt.Sprintf("The estimate is the same in each case: %s.", figure)
	case r.Alike[len(r.Alike)-1].Ratio < 1+vary.Noise:
		return fmt.Sprintf("By these estimates the choice hardly matters. %s has the best, at %s; then %s.", fastest, figure, n.places(r.Alike))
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

func (r WhatIf) addConclusions(b builder, names caseNames) {
	for _, c := range r.Conclusions {
		r.addConclusion(b, names, c)
		b.gap()
	}
	if slices.ContainsFunc(r.Conclusions, func(c vary.Conclusion) bool { return c.Together != nil }) {
		b.item("Warning: ", "in a job, all the groups of this shape run at once and share links. Only the times marked \"all groups\" count that%s; "+
			"the others are of one group alone.", r.withoutAdvice())
	} else if slices.ContainsFunc(r.Cases, func(c *vary.Case) bool { return c.Siblings != nil && len(c.Siblings.Calls) < len(r.Conclusions) }) {
		b.item("Note: ", "the group runs alone here. In a job, all the groups of its shape run at once and may share links, which is not timed.")
	}
	for i, c := range r.Cases {
		if c.Refusal != "" {
			b.only(webPage).prose("%s cannot run; the notes below say why.", names.inProse(i))
		}
	}
	if slices.ContainsFunc(r.Cases, func(c *vary.Case) bool { return c.Refusal == "" && c.Ranks != r.Inputs.Ranks }) {
		b.prose("The cases differ in their number of ranks, so the faster call need not mean the faster job. `workload --vary` compares a job.")
	}
}

func (r WhatIf) withoutAdvice() string {
	if r.Advised {
		return ", and they are without the advice"
	}
	return ""
}

// addConclusion ranks the cases as a job would meet them: with all groups at once, where that matters.
func (r WhatIf) addConclusion(b builder, names caseNames, c vary.Conclusion) {
	ranking, call := c.Ranking, fmt.Sprintf("%v of %v", c.Op, c.Bytes)
	time, otherSizes := r.Cases[c.Fastest].Points[c.Point].Time, ""
	switch {
	case c.Together != nil:
		ranking, call = *c.Together, call+", all groups at once"
		time = r.Cases[ranking.Fastest].Together(c.Point).Time
	case c.Upset != nil:
		otherSizes = fmt.Sprintf(" At %v, %s is clearly faster than %s.", c.Upset.Bytes, names.inProse(c.Upset.Case), names.inProse(c.Fastest))
	case c.ClearAt > 0:
		otherSizes = fmt.Sprintf(" At %v, %s is clearly the fastest.", c.ClearAt, names.inProse(c.Fastest))
	}
	b.prose("For %s: %s%s", call, names.ranking(ranking, time.String()), otherSizes)
	if len(r.Conclusions) == 1 {
		names.addEffects(b, ranking, "the call")
	}
}
