package diagnose

import (
	"hcclsim/model"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat/distuv"
)

// verdict is a rank's lateness in the group that shows it best.
type verdict struct {
	lateness
	compared  bool
	threshold float64 // the share from which it is late
}

func (v verdict) isLate() bool { return v.compared && v.share() >= v.threshold }

// showsMoreThan prefers, of two groups in which a rank is late, the one to which it comes last more often.
func (v verdict) showsMoreThan(w verdict) bool {
	if v.isLate() && w.isLate() {
		return v.group.members[v.place].last > w.group.members[w.place].last
	}
	return !w.compared || v.share()/v.threshold > w.share()/w.threshold
}

// judge finds each rank's own lateness, and the threshold that chance and the spread of the other ranks set for it.
func judge(byRank [][]lateness) []verdict {
	verdicts := make([]verdict, len(byRank))
	var shares []float64
	for _, all := range byRank {
		if len(all) > 0 {
			share := math.Inf(-1)
			for _, a := range all {
				share = max(share, a.share())
			}
			shares = append(shares, share)
		}
	}
	if len(shares) == 0 {
		return verdicts
	}
	z := distuv.UnitNormal.Quantile(1 - falseAlarms/float64(len(shares)))
	common, uneven := commonThreshold(shares, z), unevennessOf(byRank)
	for rank, all := range byRank {
		for _, a := range all {
			v := verdict{a, true, max(common, z*a.chance, uneven.threshold(a, z))}
			if len(shares) >= leastCrowd {
				v.threshold = min(v.threshold, uneven.beyondDoubt(a, all, z))
			}
			if v.showsMoreThan(verdicts[rank]) {
				verdicts[rank] = v
			}
		}
	}
	return verdicts
}

// commonThreshold is how late a rank must be to stand out from the others. Few ranks say little of their spread, so
// between the least and the most that they leave likely, healthyNoise decides.
func commonThreshold(shares []float64, z float64) float64 {
	const quartile, tenthToFortieth = 0.6745, 1.028 // of the normal distribution
	threshold := healthyNoise * (z + 0.5)
	var ordinary []float64
	for _, share := range shares {
		if share < threshold {
			ordinary = append(ordinary, max(0, share))
		}
	}
	// A quartile of values of which half are 0 has few degrees of freedom.
	if freedom := float64(len(ordinary)) / 4; freedom >= 1 {
		t := distuv.StudentsT{Sigma: 1, Nu: freedom}.Quantile(distuv.UnitNormal.CDF(z))
		threshold = min(threshold, t*max(quantileOf(ordinary, 0.75)/quartile, healthyNoise/100))
	}
	slices.Sort(shares)
	if others := shares[:len(shares)-1]; len(others) >= 3 { // one rank against all others, which holds for few ranks too
		t := distuv.StudentsT{Sigma: 1, Nu: float64(len(others)-1) / 2}.Quantile(distuv.UnitNormal.CDF(z))
		threshold = min(threshold, min(t, mostDeviations)*floats.Norm(others, 2)/math.Sqrt(float64(len(others)-1)))
	}
	if len(shares) >= leastCrowd { // the early ranks show the spread even if many are late
		spread := (quantileOf(shares, 0.4) - quantileOf(shares, 0.1)) / tenthToFortieth
		threshold = max(threshold, quantileOf(shares, 0.25)+z*spread)
	}
	return max(threshold, leastLateness)
}

// clearFollowers clears a rank that waits for a late one, where the members that it keeps waiting do not. It passes that
// delay on, even if the sums leave some of it over. It returns the ranks that follow each late rank in this way.
func clearFollowers(verdicts []verdict, byRank [][]lateness) map[int][]int {
	followers, cleared := map[int][]int{}, []int{}
	for source, v := range verdicts {
		if !v.isLate() {
			continue
		}
		for _, rank := range v.group.Members {
			i := slices.IndexFunc(byRank[rank], func(a lateness) bool { return a.group == v.group })
			if i < 0 || byRank[rank][i].late > v.late/2 {
				continue
			}
			passes := func(a lateness) bool { return a.group != v.group && a.waited >= v.late/2 && a.late >= v.late/4 }
			if slices.ContainsFunc(byRank[rank], passes) {
				followers[source] = append(followers[source], rank)
			}
			if w := verdicts[rank]; w.isLate() && passes(w.lateness) {
				cleared = append(cleared, rank)
			}
		}
	}
	for _, rank := range cleared {
		verdicts[rank].own = 0
	}
	return followers
}

// clearPipelines clears a rank whose pipeline holds a far later one. A delay shifts the bubbles of all stages,
// and the sums take only part of that out.
func (l *ledger) clearPipelines(verdicts []verdict) {
	const farLater = 2.5
	latest := map[int]model.Time{}
	for rank, v := range verdicts {
		if pipeline := l.ranks[rank].pipeline; v.isLate() {
			latest[pipeline] = max(latest[pipeline], v.own)
		}
	}
	for rank, v := range verdicts {
		if v.isLate() && farLater*v.own < latest[l.ranks[rank].pipeline] && v.share() < earlyBand {
			verdicts[rank].own = 0
		}
	}
}
