package algorithms

import (
	"slices"

	"hcclsim/internal/schedule"
)

// pods are the groups of consecutive members that both kinds of AHC work on.
type pods struct {
	ranks        int
	sizes, first []int     // by pod
	classes      []podSize // smallest first
	inside       Algorithm
	between      Algorithm
}

// podSize is all the pods of one size, which run their phases as one.
type podSize struct {
	size   int
	groups *schedule.Groups
}

// newPods cuts any group of twice the smallest size or more into pods of that size. The last keeps the remainder.
func newPods(groups []int) *pods {
	const largestRing = 3
	p := &pods{inside: NHR(), between: Ring()}
	smallest := slices.Min(groups)
	for _, left := range groups {
		for ; left >= 2*smallest; left -= smallest {
			p.add(smallest)
		}
		p.add(left)
	}
	for _, size := range slices.Compact(slices.Sorted(slices.Values(p.sizes))) {
		p.classes = append(p.classes, podSize{size, schedule.NewGroups(p.ranks, p.membersOfSize(size))})
	}
	if len(p.sizes) > largestRing {
		p.between = NHR()
	}
	return p
}

// podPhases are what the two kinds of AHC do differently.
type podPhases interface {
	regions(d Data, build form) schedule.Schedule // inside each pod
	teams(d Data, build form) schedule.Schedule   // between the pods
	allReduce(d Data) schedule.Schedule
}

func (p *pods) algorithm(name string, phases podPhases) Algorithm {
	return define(Algorithm{
		Name: name,
		ReduceScatter: func(d Data) schedule.Schedule {
			return schedule.Sequence(phases.regions(d, p.inside.ReduceScatter), phases.teams(d, p.between.ReduceScatter))
		},
		AllGather: func(d Data) schedule.Schedule {
			return schedule.Sequence(phases.teams(d, p.between.AllGather), phases.regions(d, p.inside.AllGather))
		},
		AllReduce: phases.allReduce,
	})
}

func (p *pods) add(size int) {
	p.sizes, p.first = append(p.sizes, size), append(p.first, p.ranks)
	p.ranks += size
}

func (p *pods) membersOfSize(size int) [][]int {
	var lists [][]int
	for pod, first := range p.first {
		if p.sizes[pod] != size {
			continue
		}
		members := make([]int, size)
		for i := range members {
			members[i] = first + i
		}
		lists = append(lists, members)
	}
	return lists
}

func (p *pods) count() int { return len(p.sizes) }

func (p *pods) smallest() int { return p.classes[0].size }

func (p *pods) largest() int { return p.classes[len(p.classes)-1].size }

// inEach runs a phase inside every pod. The phase names the slots of the whole call.
func (p *pods) inEach(phase func(size int) schedule.Schedule) schedule.Schedule {
	parts := make([]schedule.Schedule, len(p.classes))
	for i, class := range p.classes {
		parts[i] = schedule.Across(class.groups, phase(class.size), func(_, slot int) []schedule.Chunk { return oneSlot(slot) })
	}
	return schedule.Sequence(parts...)
}

// byRegion runs a phase inside every pod for each region in turn. A region is the slices of one pod's members.
func (p *pods) byRegion(phase func(region, size int) schedule.Schedule) schedule.Schedule {
	parts := make([]schedule.Schedule, p.count())
	for region := range parts {
		parts[region] = p.inEach(func(size int) schedule.Schedule { return phase(region, size) })
	}
	return schedule.Sequence(parts...)
}

// wave is disjoint teams that work at the same time. A team has a member from each pod, and looks after
// an interval of the data.
type wave struct {
	teams     *schedule.Groups
	intervals []interval // by team
	teamOf    []int32    // by member of a team
	longest   float64
}

// interval is in fractions of the data. Its length is kept apart so that equal ones are exactly equal.
type interval struct{ from, to, length float64 }

func newWave(ranks int, teams [][]int, intervals []interval) *wave {
	w := &wave{teams: schedule.NewGroups(ranks, teams), intervals: intervals, teamOf: make([]int32, ranks)}
	for team, members := range teams {
		w.longest = max(w.longest, intervals[team].length)
		for _, member := range members {
			w.teamOf[member] = int32(team)
		}
	}
	return w
}

// run has every team run body, which is sized for the longest interval. The data ends at the fraction end.
func (w *wave) run(body schedule.Schedule, end float64, meaning func(team, slot int) []schedule.Chunk) schedule.Schedule {
	return schedule.Across(w.teams, body, meaning).EachTransfer(func(transfer *schedule.Transfer) {
		transfer.Pattern = byInterval{w, end, transfer.Pattern}
	})
}

// byInterval scales each team's flows by the data in its interval.
type byInterval struct {
	wave  *wave
	end   float64
	inner schedule.Pattern
}

func (b byInterval) Sends(rank int32, out []schedule.Send) []schedule.Send {
	known := len(out)
	if out = b.inner.Sends(rank, out); len(out) == known {
		return out
	}
	own := b.wave.intervals[b.wave.teamOf[rank]]
	if own.to > b.end {
		own.length = max(0, b.end-own.from)
	}
	for i := known; i < len(out); i++ {
		out[i].Share *= own.length / b.wave.longest
	}
	return out
}
