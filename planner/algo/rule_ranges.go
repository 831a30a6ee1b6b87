package algo

import (
	"cmp"
	"context"
	"slices"

	"hcclsim/algorithms"
	"hcclsim/model"
	"hcclsim/model/env"
	"hcclsim/planner/impact"
	"hcclsim/planner/predict"
)

// largestProbe is the largest size at which the library is asked for its default. The last rule runs on from there.
const largestProbe = model.TiB

// departures turns the sizes that leave the default into ranges, in rising order. A size speaks for those
// up to halfway to a near neighbour, or else from 3/4 to 3/2 of itself: nothing was predicted further out.
func (r *ruler) departures(c *contest, picks []int) []algorithms.Rule {
	type point struct {
		bytes model.Bytes
		index int
	}
	points, like := make([]point, len(picks)), c.calls[0]
	for i, call := range c.calls {
		points[i] = point{call.Buffer(r.cache.Ranks()), i}
	}
	slices.SortStableFunc(points, func(a, b point) int { return cmp.Compare(a.bytes, b.bytes) })
	points = slices.CompactFunc(points, func(a, b point) bool { return a.bytes == b.bytes })
	like.Bytes = 1
	unit := like.Buffer(r.cache.Ranks()) // every buffer is a multiple of it
	near := func(smaller, larger point) bool { return 2*larger.bytes <= 5*smaller.bytes }

	var rules []algorithms.Rule
	for i, p := range points {
		if picks[p.index] == 0 {
			continue
		}
		below, above := p.bytes*3/4, p.bytes*3/2
		if i > 0 && near(points[i-1], p) {
			below = (points[i-1].bytes + p.bytes) / 2
		}
		if i+1 < len(points) && near(p, points[i+1]) {
			above = (p.bytes + points[i+1].bytes) / 2
		}
		// The winner may not be on offer over all that range.
		for _, rule := range r.choices(like, c.candidates[picks[p.index]], below.RoundDown(unit)+1, above.RoundDown(unit)) {
			if rule.From <= p.bytes && p.bytes <= rule.To {
				rules = append(rules, rule)
			}
		}
	}
	return rules
}

// withoutLosses pulls each end of a range back to its planned size, if the rule would be much slower than the default out there.
func (r *ruler) withoutLosses(ctx context.Context, c *contest, rules []algorithms.Rule) ([]algorithms.Rule, error) {
	for i := range rules {
		rule := &rules[i]
		planned := c.calls[slices.IndexFunc(c.calls, func(call model.Call) bool {
			size := call.Buffer(r.cache.Ranks())
			return rule.From <= size && size <= rule.To
		})]
		for _, end := range []*model.Bytes{&rule.From, &rule.To} {
			call := planned
			call.Bytes = *end
			before, after := r.cache.Ask(predict.Query{Call: call, Settings: r.base}), r.cache.Ask(predict.Query{Call: call, Settings: rule.Settings})
			if err := r.cache.Time(ctx, before, after); err != nil {
				return nil, err
			}
			if after.Time > before.Time*(1+impact.Tolerance) {
				*end = planned.Buffer(r.cache.Ranks())
			}
		}
	}
	return rules, nil
}

// cover fills the gaps between an op's departures with its defaults. It is empty if the library refuses the op.
func (r *ruler) cover(like model.Call, departures []algorithms.Rule) []algorithms.Rule {
	var rules []algorithms.Rule
	add := func(rule algorithms.Rule) {
		switch last := len(rules) - 1; {
		case last < 0:
			rule.From = 0
			rules = append(rules, rule)
		case rules[last].Choice == rule.Choice && rules[last].Default == rule.Default:
			rules[last].To = rule.To
		default:
			rules[last].To = rule.From - 1 // over any sizes that the library refuses
			rules = append(rules, rule)
		}
	}
	next := model.Bytes(1)
	addDefaults := func(to model.Bytes) {
		for _, rule := range r.choices(like, r.base, next, to) {
			rule.Default = true
			add(rule)
		}
	}
	for _, rule := range departures {
		addDefaults(rule.From - 1)
		add(rule)
		next = rule.To + 1
	}
	addDefaults(max(largestProbe, next))
	if len(rules) > 0 {
		rules[len(rules)-1].To = algorithms.AnySize
	}
	return rules
}

// pickAt is what the library does with one size.
type pickAt struct {
	choice  algorithms.Choice
	refused bool
}

// choices cuts a range of sizes wherever the library's choice under the settings changes, and leaves out what it refuses.
func (r *ruler) choices(like model.Call, settings env.Settings, from, to model.Bytes) []algorithms.Rule {
	ask := func(size model.Bytes) pickAt {
		like.Bytes = size
		run, err := r.cache.Run(like, settings)
		return pickAt{run.Choice, err != nil}
	}
	var rules []algorithms.Rule
	for from <= to {
		first := ask(from)
		last := lastAlike(from, to, func(size model.Bytes) bool { return ask(size) == first })
		if !first.refused {
			rules = append(rules, algorithms.Rule{Op: like.Op, From: from, To: last, DType: like.DType, Choice: first.choice, Settings: settings})
		}
		from = last + 1
	}
	return rules
}

// lastAlike finds the end of the run of sizes, starting at from, for which alike holds. It walks in short
// strides before it bisects, since a library may leave a choice and come back to it.
func lastAlike(from, to model.Bytes, alike func(model.Bytes) bool) model.Bytes {
	const stridesPerSize = 16
	beyond := from
	for alike(beyond) {
		if from = beyond; from == to {
			return to
		}
		beyond = min(to, from+from/stridesPerSize+1)
	}
	for beyond-from > 1 {
		if middle := from + (beyond-from)/2; alike(middle) {
			from = middle
		} else {
			beyond = middle
		}
	}
	return from
}
