package algorithms

import "hcclsim/internal/schedule"

// AHCBroke is the form of AHC that never splits a slice: the members of a larger group that have no
// counterpart own empty ones instead. Its groups are as for AHC.
func AHCBroke(sizes []int) Algorithm {
	p := newPods(sizes)
	return p.algorithm("AHC_BROKE", newBroke(p))
}

type broke struct {
	*pods
	rounds []round
	// counterparts is the first round, with the data divided evenly among its teams.
	counterparts *wave
}

// round is the teams for a run of slice numbers that the same pods have.
type round struct {
	teams      *schedule.Groups
	firstSlice int
	owners     []int // those pods, which come first in each team
}

func newBroke(p *pods) broke {
	b := broke{pods: p}
	first := 0
	for _, class := range p.classes {
		var owners, others []int
		for pod, size := range p.sizes {
			if size > first {
				owners = append(owners, pod)
			} else {
				others = append(others, pod)
			}
		}
		teams := p.teamsFor(first, class.size, append(owners, others...))
		b.rounds = append(b.rounds, round{schedule.NewGroups(p.ranks, teams), first, owners})
		if first == 0 {
			intervals := make([]interval, class.size)
			for team := range intervals {
				intervals[team] = between(fraction{team, class.size}, fraction{team + 1, class.size})
			}
			b.counterparts = newWave(p.ranks, teams, intervals)
		}
		first = class.size
	}
	return b
}

// teamsFor lists, for each slice number in first..end-1, the member of each pod that looks after it.
func (p *pods) teamsFor(first, end int, order []int) [][]int {
	teams := make([][]int, end-first)
	for team := range teams {
		for _, pod := range order {
			teams[team] = append(teams[team], p.first[pod]+(first+team)%p.sizes[pod])
		}
	}
	return teams
}

// regions passes over each region in runs of one slice for each member. HCCL makes the last pass even
// when nothing is left for it.
func (b broke) regions(d Data, build form) schedule.Schedule {
	return b.byRegion(func(region, size int) schedule.Schedule {
		var passes []schedule.Schedule
		for done := 0; done <= b.sizes[region]; done += size {
			pass := d.among(size, d.slice())
			pass.empty = max(0, done+size-b.sizes[region])
			passes = append(passes, build(pass).On(func(member int) []schedule.Chunk {
				return oneSlot(b.first[region] + done + member)
			}))
		}
		return schedule.Sequence(passes...)
	})
}

func (b broke) teams(d Data, build form) schedule.Schedule {
	parts := make([]schedule.Schedule, len(b.rounds))
	for i, r := range b.rounds {
		team := d.among(b.count(), d.slice())
		team.empty = b.count() - len(r.owners)
		parts[i] = schedule.Across(r.teams, build(team), func(team, member int) []schedule.Chunk {
			if member >= len(r.owners) {
				return nil
			}
			return oneSlot(b.first[r.owners[member]] + r.firstSlice + team)
		})
	}
	return schedule.Sequence(parts...)
}

func (b broke) allReduce(d Data) schedule.Schedule {
	shares := d.coarse(b.smallest())
	slots := shares.slots(d.Ranks)
	inPods := func(build form) schedule.Schedule {
		return b.inEach(func(size int) schedule.Schedule { return build(d.dealt(shares, size)).On(slots) })
	}
	parts := d.among(1, shares.slice).coarse(b.count())
	body := b.between.AllReduce(d.dealt(parts, b.count())).On(parts.slots(1))
	inTeams := b.counterparts.run(body, ratio(shares.filled, b.smallest()), func(team, _ int) []schedule.Chunk { return slots(team) })
	return schedule.Sequence(inPods(b.inside.ReduceScatter), inTeams, inPods(b.inside.AllGather))
}
