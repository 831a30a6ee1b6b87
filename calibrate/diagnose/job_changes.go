package diagnose

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"hcclsim/model"
	"hcclsim/scenarios/profile"
)

const (
	// leastTransferChange is the share by which a group's transfers must change, and leastOfStep the share of the step.
	leastTransferChange, leastOfStep = 0.1, 0.005
	// sizeTolerance allows for calls whose size depends on the data.
	sizeTolerance = 0.1
)

// Part is a part of a step's time.
type Part string

// The parts of a step.
const (
	Transfer Part = "transfer"
	Waiting  Part = "waiting"
	Compute  Part = "compute"
)

// JobChanges is what changed between two profiles.
type JobChanges struct {
	SameJob bool        `json:"same_job"`                 // if false, nothing is compared
	Before  model.Time  `json:"step_before_us,omitempty"` // the baseline's step, if both profiles give theirs
	Changes []JobChange `json:"changes"`                  // largest first
}

// JobChange is a part of the step that takes longer or shorter on some ranks.
type JobChange struct {
	Part   Part       `json:"part"`            // transfer, waiting, or compute between calls
	Group  string     `json:"group,omitempty"` // the label or name of the communicators
	Ranks  []int      `json:"ranks"`           // on which it changed
	Before model.Time `json:"before_us"`       // in a typical step, as the mean over those ranks
	After  model.Time `json:"after_us"`        // likewise
}

// groupPair is one communicator in both profiles.
type groupPair struct{ before, after *groupSums }

// scale turns a sum over the baseline into one over as many calls as the later profile has.
func (p groupPair) scale() float64 { return float64(len(p.after.Calls)) / float64(len(p.before.Calls)) }

// compareRuns says what changed, and what could not be compared.
func compareRuns(before, after *ledger) (*JobChanges, []string) {
	result := &JobChanges{Changes: []JobChange{}}
	if len(before.ranks) != len(after.ranks) {
		return result, []string{fmt.Sprintf("The baseline is of a different job, so nothing is compared: it has %d ranks, and this one %d.", len(before.ranks), len(after.ranks))}
	}
	pairs, others := pairGroups(before, after)
	if len(pairs) == 0 || len(others) >= len(pairs) {
		return result, []string{"The baseline is of a different job, so nothing is compared: " + difference(others) + "."}
	}
	var unseen []string
	if len(others) > 0 {
		unseen = append(unseen, "Not all is compared with the baseline: "+difference(others)+".")
	}
	for _, text := range before.run.Unseen {
		unseen = append(unseen, "In the baseline: "+text)
	}
	scales := make([]float64, len(pairs))
	for i, p := range pairs {
		scales[i] = p.scale()
	}
	scale := quantileOf(scales, 0.5)
	result.SameJob, result.Changes = true, append(result.Changes, groupChanges(pairs, after)...)
	if before.typicalElapsed() > 0 && after.typicalElapsed() > 0 {
		result.Before = after.perStep(before.typicalElapsed() * model.Time(scale))
		result.Changes = append(result.Changes, computeChanges(before, after, scale)...)
	} else {
		unseen = append(unseen, "The time between calls is not compared with the baseline, since a profile does not give it.")
	}
	slices.SortStableFunc(result.Changes, func(a, b JobChange) int {
		return cmp.Compare(math.Abs(float64(b.After-b.Before)), math.Abs(float64(a.After-a.Before)))
	})
	return result, unseen
}

func difference(others []*groupSums) string {
	switch len(others) {
	case 0:
		return "no communicator is in both profiles"
	case 1:
		return "it has no communicator with the members and calls of " + others[0].title()
	}
	return fmt.Sprintf("it has no communicator with the members and calls of %s, nor of %d more", others[0].title(), len(others)-1)
}

// pairGroups matches communicators by their members and calls, since their names may differ from run to run. A group of which
// the baseline has no rank's profile is in neither list.
func pairGroups(before, after *ledger) (pairs []groupPair, others []*groupSums) {
	free := map[string][]*groupSums{}
	for i := range before.groups {
		key := fmt.Sprint(before.groups[i].Members)
		free[key] = append(free[key], &before.groups[i])
	}
	for i := range after.groups {
		g := &after.groups[i]
		if len(g.Members) < 2 || !slices.ContainsFunc(g.Members, func(rank int) bool { return before.run.Ranks[rank].Profiled }) {
			continue
		}
		key := fmt.Sprint(g.Members)
		at := slices.IndexFunc(free[key], func(b *groupSums) bool {
			return (b.Label == g.Label || b.Label == "" || g.Label == "") && sameCalls(b.Calls, g.Calls, before.run.Steps, after.run.Steps)
		})
		if at < 0 {
			others = append(others, g)
			continue
		}
		pairs, free[key] = append(pairs, groupPair{free[key][at], g}), slices.Delete(free[key], at, at+1)
	}
	return pairs, others
}

// sameCalls reports whether two profiles of a group have the same mixture of ops and sizes, and as many calls in a step.
func sameCalls(a, b []profile.Call, stepsA, stepsB int) bool {
	type mixture struct {
		share, size [model.OpCount]float64
		unsized     bool
	}
	mix := func(calls []profile.Call) (m mixture) {
		for _, c := range calls {
			m.share[c.Op] += 1 / float64(len(calls))
			m.size[c.Op] += float64(c.Size) / float64(len(calls))
			m.unsized = m.unsized || c.Size == 0
		}
		return m
	}
	near := func(x, y float64) bool { return math.Abs(x-y) <= sizeTolerance*max(x, y) }
	x, y := mix(a), mix(b)
	for op := range model.OpCount {
		if math.Abs(x.share[op]-y.share[op]) > sizeTolerance {
			return false
		}
		if min(x.share[op], y.share[op]) > 0 && !x.unsized && !y.unsized && !near(x.size[op]/x.share[op], y.size[op]/y.share[op]) {
			return false
		}
	}
	return len(a) > 0 && (stepsA == 0 || stepsB == 0 || near(float64(len(a)*stepsB), float64(len(b)*stepsA)))
}

// changeSet merges the changes of one part, kind of group and direction.
type changeSet []JobChange

func (s *changeSet) add(c JobChange) {
	at := slices.IndexFunc(*s, func(d JobChange) bool {
		return d.Part == c.Part && d.Group == c.Group && (d.After > d.Before) == (c.After > c.Before)
	})
	if at < 0 {
		c.Ranks = slices.Clone(c.Ranks)
		*s = append(*s, c)
		return
	}
	d := &(*s)[at]
	weight := model.Time(len(c.Ranks)) / model.Time(len(c.Ranks)+len(d.Ranks))
	d.Before, d.After = d.Before+weight*(c.Before-d.Before), d.After+weight*(c.After-d.After)
	d.Ranks = slices.Compact(slices.Sorted(slices.Values(append(d.Ranks, c.Ranks...))))
}

func groupChanges(pairs []groupPair, l *ledger) (changes changeSet) {
	elapsed := l.typicalElapsed()
	if elapsed == 0 {
		for _, r := range l.ranks {
			elapsed = max(elapsed, r.spent[steady].all)
		}
	}
	for _, p := range pairs {
		// A missing member hides the wait for it in the transfer.
		if !slices.EqualFunc(p.before.members, p.after.members, func(a, b memberSums) bool { return (a.calls > 0) == (b.calls > 0) }) {
			p = p.onCommonMembers(l.run)
		}
		var before spent
		before.add(p.before.mean(steady), p.scale())
		after := p.after.mean(steady)
		report := func(part Part, before, after, least model.Time) {
			if max(after-before, before-after) > least {
				changes.add(JobChange{part, cmp.Or(p.after.Label, p.after.Name), p.after.Members, l.perStep(before), l.perStep(after)})
			}
		}
		report(Transfer, before.transfer(), after.transfer(), max(leastTransferChange*before.transfer(), leastOfStep*elapsed))
		report(Waiting, before.idle, after.idle, max(before.idle/4, healthyNoise*elapsed*model.Time(max(1, 3/math.Sqrt(float64(len(p.after.Calls)))))))
	}
	return changes
}

// onCommonMembers adds both profiles up again, without the members that one of them lacks.
func (p groupPair) onCommonMembers(run profile.Run) groupPair {
	without := func(g *groupSums, steps int) *groupSums {
		group := *g.Group
		group.Calls = slices.Clone(group.Calls)
		for k := range group.Calls {
			spans := slices.Clone(group.Calls[k].Spans)
			for i := range spans {
				if p.before.members[i].calls == 0 || p.after.members[i].calls == 0 {
					spans[i] = profile.Span{}
				}
			}
			group.Calls[k].Spans = spans
		}
		return new(sumGroup(profile.Run{Steps: steps}, &group))
	}
	return groupPair{without(p.before, int(math.Round(float64(run.Steps)/p.scale()))), without(p.after, run.Steps)}
}

func computeChanges(before, after *ledger, scale float64) (changes changeSet) {
	const deviations = 6 // of one profile's sum, and so over four of the difference of two
	for rank, now := range after.ranks {
		then := before.ranks[rank]
		if min(then.outside, now.outside) == 0 {
			continue
		}
		was := then.outside * model.Time(scale)
		least := max(leastLateness, deviations*healthyNoise/math.Sqrt(float64(min(then.calls, now.calls))))
		if math.Abs(float64(now.outside-was)) > least*float64(now.typicalWork) {
			changes.add(JobChange{Part: Compute, Ranks: []int{rank}, Before: after.perStep(was), After: after.perStep(now.outside)})
		}
	}
	return changes
}
