package diagnose

import (
	"cmp"
	"slices"

	"hcclsim/model"
	"hcclsim/scenarios/profile"
)

// leastWork is the share of a rank's time that is taken as its own work however long its calls last, since calls may
// run beside the work.
const leastWork = 0.2

// ledger is where every rank's time went.
type ledger struct {
	run     profile.Run
	groups  []groupSums
	ranks   []rankSums
	jitters map[groupKind]model.Time
	// impliedWork stands in for the time between calls where the profile does not give that.
	impliedWork model.Time
}

// rankSums is one rank's time over all its groups.
type rankSums struct {
	spent           [views]spent
	stage, pipeline int
	calls, shared   int
	first, end      model.Time // of its calls
	step            model.Time // the median time from a call to its counterpart in the next step; 0 if unknown
	elapsed         model.Time // the length of the profile, without stalls where steps show them
	outside         model.Time // of that, the time in no call
	gaps            model.Time // likewise, but from the spans alone
	typicalWork     model.Time // of the ranks of its stage; 0 if unknown
}

func newLedger(run profile.Run) *ledger {
	l := &ledger{run: run, groups: make([]groupSums, len(run.Groups)), ranks: make([]rankSums, len(run.Ranks))}
	stages, pipelines := stagesOf(run)
	for rank, stage := range stages {
		l.ranks[rank].stage, l.ranks[rank].pipeline = stage, pipelines[rank]
	}
	for i := range run.Groups {
		l.groups[i] = sumGroup(run, &run.Groups[i])
		l.enter(&l.groups[i])
	}
	if startsTell(run) {
		l.findWork()
	}
	l.findJitters()
	return l
}

// startsTell is false if members' calls start together though their durations differ. A rank that waits longer began earlier,
// so such starts give no more than the order.
func startsTell(run profile.Run) bool {
	together, apart := 0, 0
	for _, g := range run.Groups {
		for k, call := range g.Calls {
			if len(call.Spans) < 2 || !synchronises(call.Op) {
				continue
			}
			pair := call.Spans[k%(len(call.Spans)-1):][:2]
			if a, b := pair[0], pair[1]; isRecorded(a) && isRecorded(b) && a.Duration != b.Duration && a.Start+b.Start > 0 {
				if max(a.Start-b.Start, b.Start-a.Start) < 0.001 { // a nanosecond, as the profiler rounds
					together++
				} else {
					apart++
				}
			}
		}
	}
	return together <= 4*apart
}

func (l *ledger) enter(g *groupSums) {
	for i, rank := range g.Members {
		r, m := &l.ranks[rank], g.members[i]
		if m.calls == 0 {
			continue
		}
		for v := range views {
			r.spent[v].add(m.spent[v], 1)
		}
		first := g.Calls[slices.IndexFunc(g.Calls, func(c profile.Call) bool { return isRecorded(c.Spans[i]) })].Spans[i].Start
		if r.calls == 0 || first < r.first {
			r.first = first
		}
		for _, call := range slices.Backward(g.Calls) {
			if span := call.Spans[i]; isRecorded(span) {
				r.end = max(r.end, span.Start+span.Duration)
				break
			}
		}
		r.calls, r.shared = r.calls+m.calls, r.shared+m.shared
		if steps := l.run.Steps; r.step == 0 && steps > 2 && m.calls == len(g.Calls) && m.calls%steps == 0 {
			times, period := make([]model.Time, steps-1), m.calls/steps
			for s := range times {
				times[s] = g.Calls[(s+1)*period].Spans[i].Start - g.Calls[s*period].Spans[i].Start
			}
			r.step = typical(times)
		}
	}
}

func (l *ledger) findWork() {
	works := map[int][]model.Time{}
	for rank := range l.ranks {
		r, steps, inCalls := &l.ranks[rank], model.Time(l.run.Steps), l.ranks[rank].spent[whole].all
		switch marked := l.run.Ranks[rank].Step * steps; {
		case r.step > 0:
			r.elapsed, inCalls = r.step*steps, r.spent[steady].all
		case marked > 0:
			r.elapsed = marked
		case r.calls > 1: // the work before the first call is not seen
			r.elapsed = r.end - r.first + (r.end-r.first-inCalls)/model.Time(r.calls-1)
		}
		if r.calls > 0 && r.elapsed > inCalls/2 {
			r.outside = max(0, r.elapsed-inCalls)
			stalled := max(0, inCalls-r.spent[steady].all)
			works[r.stage] = append(works[r.stage], max(r.outside, leastWork*(r.elapsed-stalled)))
			if r.gaps = r.outside; r.step == 0 {
				r.gaps = r.end - r.first - inCalls
			}
		}
	}
	typicalOf := map[int]model.Time{}
	for stage, times := range works {
		typicalOf[stage] = typical(times)
	}
	for rank := range l.ranks {
		l.ranks[rank].typicalWork = typicalOf[l.ranks[rank].stage]
	}
}

// perStep turns a time over the whole profile into that of one step.
func (l *ledger) perStep(t model.Time) model.Time { return t / model.Time(max(1, l.run.Steps)) }

// per words what perStep gives.
func (l *ledger) per() string {
	if l.run.Steps == 0 {
		return "over the profile"
	}
	return "a step"
}

// title names a group for a reader.
func (g *groupSums) title() string {
	return cmp.Or(g.Label, g.Name, "a group") + " (" + profile.RankList(g.Members) + ")"
}
