package diagnose

import (
	"math"
	"slices"

	"hcclsim/model"
	"hcclsim/scenarios/profile"
)

const (
	mostWindows = 15
	// leastUnmarked is how many mixed calls a group needs to be cut into three windows where no steps are marked.
	leastUnmarked = 6
	// stallRatio is how many times longer than any that recurs a wait must be to count as a stall.
	stallRatio  = 3
	mostJitters = 256
)

// spent is a rank's time in the calls of one group.
type spent struct {
	all  model.Time
	idle model.Time // of that, beyond each call's shortest duration
	wait model.Time // of idle, in synchronising calls
	p2p  model.Time // of all, in sends and receives
}

func (s spent) transfer() model.Time { return s.all - s.idle }

func (s *spent) add(t spent, times float64) {
	by := model.Time(times)
	s.all, s.idle, s.wait, s.p2p = s.all+by*t.all, s.idle+by*t.idle, s.wait+by*t.wait, s.p2p+by*t.p2p
}

// view is a way of adding up a profile.
type view int

const (
	whole  view = iota // as recorded
	steady             // as if every step were the typical one, which leaves out one-off stalls
	views
)

// memberSums is what one rank did in one group.
type memberSums struct {
	spent   [views]spent
	calls   int
	shared  int     // synchronising calls that another member recorded too
	last    int     // of those, the calls to which it came last
	squares float64 // of those calls' durations
}

// groupSums is a group's calls, added up for each member.
type groupSums struct {
	*profile.Group
	members  []memberSums
	transfer model.Time // of the synchronising calls
	windows  int        // the parts of the profile whose median is the steady view
}

func sumGroup(run profile.Run, g *profile.Group) groupSums {
	s := groupSums{Group: g, members: make([]memberSums, len(g.Members)), windows: windowsOf(run.Steps, g.Calls)}
	for _, call := range g.Calls {
		transfer, recorded := transferOf(call)
		if synchronises(call.Op) {
			s.transfer += transfer
		}
		for i, span := range call.Spans {
			if span.Duration <= 0 {
				continue
			}
			m := &s.members[i]
			m.calls++
			m.spent[whole].add(spentIn(call.Op, span, transfer), 1)
			if recorded > 1 && synchronises(call.Op) {
				m.shared++
				m.squares += float64(span.Duration * span.Duration)
				if span.Duration == transfer {
					m.last++
				}
			}
		}
	}
	if s.recurs(run) {
		s.sumSteady(run.Steps)
	}
	return s
}

func spentIn(op model.Op, span profile.Span, transfer model.Time) spent {
	s := spent{all: span.Duration, idle: span.Duration - transfer}
	if synchronises(op) {
		s.wait = s.idle
	} else if pointToPoint(op) {
		s.p2p = span.Duration
	}
	return s
}

func windowsOf(steps int, calls []profile.Call) int {
	differs := func(c profile.Call) bool { return c.Op != calls[0].Op || c.Size != calls[0].Size }
	switch {
	case steps > 1:
		return max(1, min(steps, len(calls), mostWindows))
	case len(calls) >= leastUnmarked, steps == 0 && len(calls) >= 3 && !slices.ContainsFunc(calls, differs):
		return 3
	}
	return 1
}

// recurs is false for a group that serves only start-up or checkpoints.
func (s *groupSums) recurs(run profile.Run) bool {
	if len(s.Calls) != 1 {
		return len(s.Calls) > 1
	}
	goesOn := func(g profile.Group) bool { return len(g.Calls) > 1 && !opensProfile(g.Calls[1]) }
	// A rank has one first call. If several claim to be it, the starts do not give the order.
	opensToo := func(g profile.Group) bool {
		return len(g.Calls) > 1 && opensProfile(g.Calls[0]) && slices.Contains(g.Members, s.Members[0])
	}
	return run.Steps <= 1 && (!opensProfile(s.Calls[0]) || !slices.ContainsFunc(run.Groups, goesOn) || slices.ContainsFunc(run.Groups, opensToo))
}

// sumSteady cuts each member's calls into windows of whole steps, and takes the median window for them all.
func (s *groupSums) sumSteady(steps int) {
	type window struct {
		spent
		calls int
	}
	windows, seen := make([]window, len(s.members)*s.windows), make([]int, len(s.members))
	usual := s.usualLongestWait()
	for k, call := range s.Calls {
		transfer, _ := transferOf(call)
		stall := longestWait(call) > stallRatio*usual && (s.windows > 1 || k == 0)
		for i, span := range call.Spans {
			if calls := s.members[i].calls; span.Duration > 0 && seen[i] < calls {
				parts := max(steps, s.windows)
				w := &windows[i*s.windows+seen[i]*parts/calls*s.windows/parts]
				if stall {
					span.Duration = transfer
				}
				w.add(spentIn(call.Op, span, transfer), 1)
				w.calls, seen[i] = w.calls+1, seen[i]+1
			}
		}
	}
	collective := !slices.ContainsFunc(s.Calls, func(c profile.Call) bool { return pointToPoint(c.Op) })
	for i := range s.members {
		calls := s.members[i].calls
		if collective { // a profile that is cut short stands for the whole
			calls = len(s.Calls)
		}
		var totals []spent
		for _, w := range windows[i*s.windows:][:s.windows] {
			if w.calls > 0 {
				var total spent
				total.add(w.spent, float64(calls)/float64(w.calls))
				totals = append(totals, total)
			}
		}
		s.members[i].spent[steady] = typicalSpent(totals)
	}
}

func typicalSpent(list []spent) spent {
	values := make([]model.Time, len(list))
	of := func(part func(spent) model.Time) model.Time {
		for i, s := range list {
			values[i] = part(s)
		}
		return typical(values)
	}
	return spent{
		all: of(func(s spent) model.Time { return s.all }), idle: of(func(s spent) model.Time { return s.idle }),
		wait: of(func(s spent) model.Time { return s.wait }), p2p: of(func(s spent) model.Time { return s.p2p }),
	}
}

// usualLongestWait is the longest wait that recurs in the group. A call that waits far longer holds a stall. Where the calls
// are too few to say, only the one that opens the profile can be told to hold the wait for ranks to start.
func (s *groupSums) usualLongestWait() model.Time {
	waits := make([]model.Time, len(s.Calls))
	for k, call := range s.Calls {
		waits[k] = longestWait(call)
	}
	if s.windows == 1 && len(waits) > 1 && opensProfile(s.Calls[0]) {
		return slices.Max(waits[1:])
	}
	slices.Sort(waits)
	return waits[len(waits)-min(s.windows, max(3, s.windows/2))]
}

func opensProfile(call profile.Call) bool {
	return !slices.ContainsFunc(call.Spans, func(span profile.Span) bool { return span.Start > 0 })
}

func longestWait(call profile.Call) (longest model.Time) {
	transfer, _ := transferOf(call)
	for _, span := range call.Spans {
		longest = max(longest, span.Duration-transfer)
	}
	return longest
}

// jitters samples by how much the difference between two members' durations changes from one call to the one lag later.
func (s *groupSums) jitters(lag int) (changes []float64) {
	pairs := len(s.Members) - 1
	all := (len(s.Calls) - lag) * pairs
	for n, samples := 0, min(all, mostJitters); n < samples && pairs > 0; n++ {
		k, i := n*all/samples/pairs, n%pairs
		a, b := s.Calls[k].Spans[i:i+2], s.Calls[k+lag].Spans[i:i+2]
		if synchronises(s.Calls[k].Op) && synchronises(s.Calls[k+lag].Op) && min(a[0].Duration, a[1].Duration, b[0].Duration, b[1].Duration) > 0 {
			changes = append(changes, math.Abs(float64(a[0].Duration-a[1].Duration-b[0].Duration+b[1].Duration)))
		}
	}
	return changes
}

// typical is the median, or the smaller of two, since a stall only ever adds time. It sorts the values.
func typical[T ~float64](values []T) T {
	if len(values) == 2 {
		return min(values[0], values[1])
	}
	return quantileOf(values, 0.5)
}

// quantileOf interpolates, and is 0 for no values. It sorts them.
func quantileOf[T ~float64](values []T, q float64) T {
	if len(values) == 0 {
		return 0
	}
	slices.Sort(values)
	low, part := math.Modf(q * float64(len(values)-1))
	a, b := values[int(low)], values[min(int(low)+1, len(values)-1)]
	return a + T(part)*(b-a)
}
