package diagnose

import (
	"cmp"
	"maps"
	"math"
	"slices"

	"hcclsim/model"
)

// In a job whose ranks meet in collectives, every rank's step is as long. A rank that comes late to one group has therefore
// either worked longer than the other members, or been held longer in its other groups. What the second does not account
// for is its own lateness. That takes durations alone, holds for groups of two, and clears a rank that passes on a delay,
// whether it came from a late rank, from a slow link, or from a rank that has no profile.

const (
	// healthyNoise is by how much a healthy rank's work, or a call's duration, is taken to vary.
	healthyNoise = 0.03
	// leastLateness is the share of its work below which no rank is a suspect, however steadily it is late.
	leastLateness = 0.04
	// falseAlarms is the chance of a suspect in a healthy job that the thresholds aim at.
	falseAlarms = 0.001
	// earlyBand is how close, as a share of their work, members come that count as on time together.
	earlyBand = 0.1
	// mostAbsorbed is how many times its lateness at a collective a rank may also lose in its pipeline's bubble.
	mostAbsorbed = 3
	// mostDeviations is how far a rank must stand from the others, in their standard deviations, however few they are.
	mostDeviations = 12
	leastJitters   = 12
	leastCrowd     = 16 // ranks whose spread says how uneven the job is
)

// lateness is how late a rank comes to one group, over the whole profile.
type lateness struct {
	group  *groupSums
	place  int        // among the group's members
	late   model.Time // after the members that are on time
	own    model.Time // of that, what its other groups do not account for
	early  model.Time // how much earlier than those members it comes, beyond what its other groups account for
	stage  int
	waited model.Time // how much longer than those members it waited in its other groups
	work   model.Time // that own is a share of
	chance float64    // the standard deviation of that share in a healthy job
}

func (a lateness) share() float64 { return float64(a.own / a.work) }

// cost is the time for which the group waits for the rank's own lateness.
func (a lateness) cost() model.Time { return max(0, min(a.own, a.late)) }

// latenesses gives each rank's lateness in every group where it has a peer of its own stage.
func (l *ledger) latenesses(v view) [][]lateness {
	byRank := make([][]lateness, len(l.ranks))
	for i := range l.groups {
		g, peers := &l.groups[i], map[int][]int{}
		for place, rank := range g.Members {
			if m := g.members[place]; m.shared > 0 && m.spent[v].all > 0 && (v == steady || m.calls == len(g.Calls)) {
				peers[l.ranks[rank].stage] = append(peers[l.ranks[rank].stage], place)
			}
		}
		for _, stage := range slices.Sorted(maps.Keys(peers)) {
			if len(peers[stage]) > 1 {
				for _, a := range l.compare(g, peers[stage], v) {
					byRank[g.Members[a.place]] = append(byRank[g.Members[a.place]], a)
				}
			}
		}
	}
	return byRank
}

// confirm cuts a steady lateness down to what the whole profile bears out. The typical windows of two groups need not
// be the same steps, so a delay that is passed on may seem a rank's own.
func confirm(typical, recorded [][]lateness) {
	for rank, all := range typical {
		for i, a := range all {
			at := slices.IndexFunc(recorded[rank], func(b lateness) bool { return b.group == a.group })
			if at >= 0 && a.own > 0 && recorded[rank][at].late > -a.own { // else another member's stall hides it
				all[i].own = min(a.own, max(0, 2*recorded[rank][at].own))
			}
		}
	}
}

// onTime lists the members that come early together. Half of a group or more may be late, so its median will not do.
func (l *ledger) onTime(g *groupSums, places []int, v view, band model.Time) []int {
	wait := func(place int) model.Time {
		return g.members[place].spent[v].wait + l.ranks[g.Members[place]].spent[v].p2p
	}
	sorted := slices.SortedStableFunc(slices.Values(places), func(a, b int) int { return cmp.Compare(wait(b), wait(a)) })
	least := wait(sorted[len(sorted)/4]) - band
	return slices.DeleteFunc(sorted, func(place int) bool { return wait(place) < least })
}

// norm is what is usual among some members of a group.
type norm struct {
	wait, gaps, stalled model.Time
	elsewhere           spent
}

func (l *ledger) normOf(g *groupSums, places []int, v view) norm {
	var waits, gaps, stalls []model.Time
	var elsewhere []spent
	for _, place := range places {
		r, here := l.ranks[g.Members[place]], g.members[place].spent[v]
		stalls = append(stalls, r.spent[whole].all-r.spent[v].all)
		r.spent[v].add(here, -1)
		waits, gaps, elsewhere = append(waits, here.wait), append(gaps, r.gaps), append(elsewhere, r.spent[v])
	}
	return norm{quantileOf(waits, 0.5), quantileOf(gaps, 0.5), quantileOf(stalls, 0.5), typicalSpent(elsewhere)}
}

// compare holds some members of a group against those of them that are on time.
func (l *ledger) compare(g *groupSums, places []int, v view) []lateness {
	work := cmp.Or(l.ranks[g.Members[places[0]]].typicalWork, l.impliedWork, g.transfer)
	onTime := l.onTime(g, places, v, earlyBand*work)
	common, found := l.normOf(g, onTime, v), make([]lateness, len(places))
	for i, place := range places {
		usual, its := common, l.normOf(g, []int{place}, v)
		if at := slices.Index(onTime[:min(2, len(onTime))], place); len(onTime) == 2 && at >= 0 {
			usual = l.normOf(g, onTime[1-at:][:1], v)
		}
		held := its.elsewhere
		held.add(usual.elsewhere, -1)
		a := lateness{group: g, place: place, late: usual.wait - its.wait, waited: held.wait, work: work}
		a.own = max(min(a.late, 0), a.late-max(held.all, 0))
		a.early, a.stage = max(0, min(-a.late, held.all-a.late)), l.ranks[g.Members[place]].stage
		// A pipeline's bubble absorbs lateness: the rank then waits less for its messages. As bubbles also shift by
		// themselves, that counts only if it is large.
		most := mostAbsorbed * a.late
		if usual.stalled < earlyBand*work {
			most = max(most, its.gaps-usual.gaps-a.late)
		}
		if absorbed := min(-held.all, -held.p2p, most); absorbed > 0 && a.own+absorbed > max(earlyBand*work, 2*healthyNoise*usual.elsewhere.p2p) {
			a.own += absorbed
		}
		a.chance = math.Sqrt(1+1/float64(len(onTime))) * l.noise(g, place, v, work)
		found[i] = a
	}
	return found
}

// noise is the standard deviation of a healthy member's waits in a group, as a share of its work.
func (l *ledger) noise(g *groupSums, place int, v view, work model.Time) float64 {
	m := g.members[place]
	ofWork := healthyNoise / math.Sqrt(float64(l.ranks[g.Members[place]].shared))
	ofJitter := float64(l.jitters[g.kind()]/work) * math.Sqrt(float64(m.shared))
	withoutStalls := min(1, m.spent[v].all/m.spent[whole].all)
	return max(ofWork, ofJitter, healthyNoise*math.Sqrt(m.squares)*float64(withoutStalls/work))
}

// groupKind is what the groups of one dimension of a job have in common.
type groupKind struct {
	label        string
	ranks, calls int
}

func (g *groupSums) kind() groupKind { return groupKind{g.Label, len(g.Members), len(g.Calls)} }

// findJitters finds the standard deviation of a rank's arrival at one call, for each kind of group that has calls enough.
// As that is taken to be healthyNoise of the work before the call, it also implies the work.
func (l *ledger) findJitters() {
	const upperQuartile = 2 * 1.15 // of the size of a sum of four normal deviates
	l.jitters = map[groupKind]model.Time{}
	rough := map[groupKind]model.Time{}
	// A steady fault repeats with the calls' pattern, so the lag at which durations change least shows the noise alone.
	for _, lag := range []int{0, 1, 2} {
		changes := map[groupKind][]float64{}
		for i := range l.groups {
			g := &l.groups[i]
			if lag > 0 {
				changes[g.kind()] = append(changes[g.kind()], g.jitters(lag)...)
			} else if period := len(g.Calls) / max(1, l.run.Steps); period > 0 {
				changes[g.kind()] = append(changes[g.kind()], g.jitters(period)...)
			}
		}
		for kind, values := range changes {
			jitter := model.Time(quantileOf(values, 0.75) / upperQuartile)
			if least, known := l.jitters[kind]; len(values) >= leastJitters && (!known || jitter < least) {
				l.jitters[kind] = jitter
			}
			if least, known := rough[kind]; len(values) > 1 && (!known || jitter < least) {
				rough[kind] = jitter
			}
		}
	}
	transfers := map[groupKind][]model.Time{}
	for i := range l.groups {
		transfers[l.groups[i].kind()] = append(transfers[l.groups[i].kind()], l.groups[i].transfer)
	}
	for kind, times := range transfers {
		l.impliedWork = max(l.impliedWork, typical(times), model.Time(kind.calls)*cmp.Or(l.jitters[kind], rough[kind])/healthyNoise)
	}
}
