package algorithms

import (
	"cmp"
	"math"
	"slices"

	"hcclsim/internal/schedule"
)

// AHC is the asymmetric hierarchical concatenate, for groups of consecutive members of the given positive
// sizes, which must add up to Data.Ranks. Each group shares the data out evenly among its members; wherever
// their shares overlap, one member of each group forms a team.
//
// Keep the result for all calls on one layout: the engine then analyses its patterns once.
func AHC(sizes []int) Algorithm {
	p := newPods(sizes)
	return p.algorithm("AHC", newAHC(p))
}

type ahc struct {
	*pods
	waves []*wave
	ticks int // the least common multiple of the sizes, or so many that more would change nothing
}

// fraction is exact, because the common multiple of the sizes may not fit in an integer.
type fraction struct{ num, den int }

func (f fraction) compare(g fraction) int { return cmp.Compare(f.num*g.den, g.num*f.den) }

func between(from, to fraction) interval {
	return interval{ratio(from.num, from.den), ratio(to.num, to.den), ratio(to.num*from.den-from.num*to.den, from.den*to.den)}
}

func newAHC(p *pods) ahc {
	const enoughTicks = 1 << 40
	a := ahc{pods: p, ticks: 1}
	var bounds []fraction
	for _, class := range p.classes {
		for member := range class.size + 1 {
			bounds = append(bounds, fraction{member, class.size})
		}
		for multiple := a.ticks; a.ticks%class.size != 0 && a.ticks < enoughTicks; {
			a.ticks += multiple
		}
	}
	slices.SortFunc(bounds, fraction.compare)
	a.waves = p.wavesBetween(slices.CompactFunc(bounds, func(f, g fraction) bool { return f.compare(g) == 0 }))
	return a
}

// wavesBetween forms a team for the interval between each two bounds. A member serves its teams by the
// distance of their start from the last bound of the smallest pod, so teams at one distance are disjoint.
func (p *pods) wavesBetween(bounds []fraction) []*wave {
	distance := func(team int) fraction {
		return fraction{bounds[team].num * p.smallest() % bounds[team].den, bounds[team].den}
	}
	order := make([]int, len(bounds)-1)
	for team := range order {
		order[team] = team
	}
	slices.SortStableFunc(order, func(a, b int) int { return distance(a).compare(distance(b)) })

	var waves []*wave
	var teams [][]int
	var intervals []interval
	for i, team := range order {
		teams, intervals = append(teams, p.covering(bounds[team])), append(intervals, between(bounds[team], bounds[team+1]))
		if i+1 == len(order) || distance(team).compare(distance(order[i+1])) != 0 {
			waves = append(waves, newWave(p.ranks, teams, intervals))
			teams, intervals = nil, nil
		}
	}
	return waves
}

// covering lists the member of each pod whose share holds the point.
func (p *pods) covering(point fraction) []int {
	members := make([]int, p.count())
	for pod, size := range p.sizes {
		members[pod] = p.first[pod] + point.num*size/point.den
	}
	return members
}

func (a ahc) eachWave(run func(*wave) schedule.Schedule) schedule.Schedule {
	parts := make([]schedule.Schedule, len(a.waves))
	for i, w := range a.waves {
		parts[i] = run(w)
	}
	return schedule.Sequence(parts...)
}

// regions has every pod share out each region evenly.
func (a ahc) regions(d Data, build form) schedule.Schedule {
	return a.byRegion(func(region, size int) schedule.Schedule {
		share := d.slices(a.sizes[region]) / schedule.Volume(size)
		return build(d.among(size, share)).On(func(member int) []schedule.Chunk {
			return stretch(a.first[region], a.sizes[region], ratio(member, size), ratio(member+1, size))
		})
	})
}

// teams gives each team's member its own pod's region of the interval. It times the largest region.
func (a ahc) teams(d Data, build form) schedule.Schedule {
	return a.eachWave(func(w *wave) schedule.Schedule {
		body := build(d.among(a.count(), d.slices(a.largest())*schedule.Volume(w.longest)))
		return w.run(body, 1, func(team, pod int) []schedule.Chunk {
			return stretch(a.first[pod], a.sizes[pod], w.intervals[team].from, w.intervals[team].to)
		})
	})
}

// allReduce gives every tick a coarse slice for each pod. Where the sizes have a large common multiple,
// the data therefore ends after a few ticks, and the first members of each pod carry all of it.
func (a ahc) allReduce(d Data) schedule.Schedule {
	end := 1.0
	if !d.even {
		reach := float64(d.Bytes/coarseSlice) / float64(a.ticks) / float64(a.count())
		// Any end within the first interval gives the same steps.
		end = min(1, max(reach, ratio(1, a.largest())))
	}
	inPods := func(build form) schedule.Schedule {
		return a.inEach(func(size int) schedule.Schedule {
			owners := inSlots(end, size)
			shares := cut{d.Bytes / schedule.Volume(owners), 1 / owners, int(math.Ceil(owners))}
			return build(d.dealt(shares, size)).On(shares.slots(d.Ranks))
		})
	}
	inTeams := a.eachWave(func(w *wave) schedule.Schedule {
		body := a.between.AllReduce(d.among(a.count(), d.Bytes*schedule.Volume(w.longest/end/float64(a.count()))))
		return w.run(body, end, func(team, pod int) []schedule.Chunk {
			own := stretch(0, d.Ranks, w.intervals[team].from/end, w.intervals[team].to/end)
			return schedule.Parts(own, ratio(pod, a.count()), ratio(pod+1, a.count()))
		})
	})
	return schedule.Sequence(inPods(a.inside.ReduceScatter), inTeams, inPods(a.inside.AllGather))
}
