package diagnose

import (
	"math"

	"gonum.org/v1/gonum/stat/distuv"
)

// Healthy devices differ for good by a few percent, and the slowest of many is no fault. No fault makes a rank early,
// so the early ranks show how far that goes, however many are late.

// earliness sums the squares of some early ranks' shares, and of what chance alone would give them.
type earliness struct{ count, squares, chance float64 }

func (e earliness) with(a lateness, times float64) earliness {
	share := float64(a.early / a.work)
	return earliness{e.count + times, e.squares + times*share*share, e.chance + times*a.chance*a.chance}
}

// lasting is the standard deviation of the part that chance does not explain.
func (e earliness) lasting() float64 { return math.Sqrt(max(0, e.squares-e.chance) / max(1, e.count)) }

type stageOfKind struct {
	kind  groupKind
	stage int
}

// unevenRanks is how early ranks come to each kind of group. A pipeline's bubble hides more of that in some stages than in others.
type unevenRanks struct {
	ofKind    map[groupKind]earliness
	ofStage   map[stageOfKind]earliness
	pipelined bool
	mirrors   map[*groupSums]lateness // the early one of two, which says no more than that the other is late
}

func unevennessOf(byRank [][]lateness) unevenRanks {
	u := unevenRanks{ofKind: map[groupKind]earliness{}, ofStage: map[stageOfKind]earliness{}, mirrors: map[*groupSums]lateness{}}
	for _, all := range byRank {
		for _, a := range all {
			if u.pipelined = u.pipelined || a.stage > 0; a.early <= 0 {
				continue
			}
			at := stageOfKind{a.group.kind(), a.stage}
			u.ofKind[at.kind], u.ofStage[at] = u.ofKind[at.kind].with(a, 1), u.ofStage[at].with(a, 1)
			if len(a.group.Members) == 2 {
				u.mirrors[a.group] = a
			}
		}
	}
	return u
}

// threshold is the lateness that the slowest of healthy ranks may reach. It never takes them to differ by more than healthyNoise.
func (u unevenRanks) threshold(a lateness, z float64) float64 {
	const fromMedian = 1.15 // an outlier lies further from its group's median than the spread round that suggests
	const leastPairs = 4
	kind, stage := u.ofKind[a.group.kind()], u.ofStage[stageOfKind{a.group.kind(), a.stage}]
	if mirror, has := u.mirrors[a.group]; has {
		kind, stage = kind.with(mirror, -1), stage.with(mirror, -1)
	}
	if kind.count < leastPairs && len(a.group.Members) == 2 { // one of two is always the later, and so few say nothing of by how much
		return healthyNoise * z
	}
	if kind.count < 1 {
		return 0
	}
	t := min(mostDeviations, distuv.StudentsT{Sigma: 1, Nu: kind.count}.Quantile(distuv.UnitNormal.CDF(z)))
	return min(healthyNoise*(z+1), math.Hypot(z*a.chance, t*fromMedian*max(kind.lasting(), stage.lasting())))
}

// beyondDoubt is a lower threshold for a job whose ranks keep close time. The time between calls is not always work, as
// where ranks idle until a fixed time, so a plain delay may be a small share of it. It holds only for a steady lateness
// that no other group has a part in.
func (u unevenRanks) beyondDoubt(a lateness, ofRank []lateness, z float64) float64 {
	const leastCost, leastCalls = 0.01, 8
	if u.pipelined || a.group.windows < 3 || len(a.group.Calls) < leastCalls || a.own < 0.9*a.late {
		return math.Inf(1)
	}
	threshold := leastCost
	for kind, e := range u.ofKind {
		for _, b := range ofRank {
			if mirror, has := u.mirrors[b.group]; has && b.group.kind() == kind {
				e = e.with(mirror, -1)
			}
		}
		threshold = max(threshold, 2*z*math.Sqrt(max(0, e.squares)/max(1, e.count)))
	}
	return threshold
}
