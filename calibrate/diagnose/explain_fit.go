package diagnose

import (
	"math"
	"slices"

	"hcclsim/model"
)

// misfit grows slowly far out, so that one odd reading cannot outweigh the rest. A link that is faster than a fault
// would make it counts half, since a port may be slow in one direction only. Of two faults in one call the worse sets
// its time, so an effect shows only as far as it exceeds the one that is common to the set.
func (r *reading) misfit(effect, common float64) float64 {
	z := (r.excess() - max(0, effect-common)) / r.sigma
	if r.link != nil && z < 0 {
		return math.Log1p(z*z/4) / 2
	}
	return math.Log1p(z * z / 4)
}

// findHeadroom finds how much of each set's level may be the work of faults: what it is further off the prediction
// than the job's best kind of call.
func (q *inquiry) findHeadroom() {
	best := math.Inf(1)
	for _, set := range q.weightySets() {
		best = min(best, set.level)
	}
	for _, set := range q.sets {
		if set.unsized {
			set.headroom = math.Inf(1)
		} else if !set.matrix {
			set.headroom = max(0, set.level-best)
		}
	}
}

// weightySets leaves out calls that take next to none of the time, which is then mostly latency.
func (q *inquiry) weightySets() []*siblings {
	var total model.Time
	for _, set := range q.sets {
		total += set.total()
	}
	return slices.DeleteFunc(q.sizedSets(), func(set *siblings) bool { return set.total() < total/50 })
}

// fitSet gives the effect that all of a set's readings would have with a theory, and how much better they then fit.
// If it is masked, the siblings that it spares may be slowed by another fault, as far as the set has headroom.
func fitSet(touched []touch, slowdown float64, masked bool) (common, gain float64) {
	set, effects := touched[0].set, make([]float64, len(touched))
	for i, one := range touched {
		effects[i] = max(one.effect, one.effectAt(slowdown))
	}
	var earlier []*reading // slowed by the faults found so far, and not by this one
	if len(set.slowed) > 0 && (set.headroom > 0 || len(touched)+len(set.slowed) >= len(set.readings)) {
		earlier = slices.DeleteFunc(slices.Clone(set.slowed), func(r *reading) bool {
			return slices.ContainsFunc(touched, func(one touch) bool { return one.reading == r })
		})
	}
	gainWith := func(common float64) (gain float64) {
		for i, one := range touched {
			gain += one.misfit(one.effect, set.common) - one.misfit(effects[i], common)
		}
		for _, r := range earlier {
			gain += r.misfit(r.effect, set.common) - r.misfit(r.effect, common)
		}
		return gain
	}
	common = set.common
	if len(touched)+len(earlier) == len(set.readings) {
		least := slices.Min(effects)
		for _, r := range earlier {
			least = min(least, r.effect)
		}
		common = max(common, least)
	}
	if gain = gainWith(common); !masked || set.headroom <= common || len(touched) == len(set.readings) {
		return common, gain
	}
	unseen := make([]float64, len(touched))
	for i, one := range touched {
		unseen[i] = effects[i] - one.excess()
	}
	hidden := max(common, min(set.headroom, quantileOf(unseen, 0.5)))
	if more := gainWith(hidden); more > gain {
		return hidden, more
	}
	return common, gain
}

// gainAt charges a masked theory as much as one reading that is far off, for the second fault that it needs.
func (t *theory) gainAt(slowdown float64, masked bool) (sum float64) {
	const secondFault = 4
	for _, touched := range t.touched {
		_, gain := fitSet(touched, slowdown, masked)
		sum += gain
	}
	if masked {
		return sum - secondFault
	}
	return sum
}

// fit scans the factors coarsely, and then finely round the best.
func (t *theory) fit() {
	const least, most, coarse, fine = 1.1, 200, 1.08, 1.008
	t.gain, t.slowdown, t.masked = 0, least, false
	scan := func(from, to, step float64, masked bool) {
		for slowdown := from; slowdown < to; slowdown *= step {
			if gain := t.gainAt(slowdown, masked); gain > t.gain+1e-9 {
				t.gain, t.slowdown, t.masked = gain, slowdown, masked
			}
		}
	}
	scan(least, most, coarse, false)
	roomy := func(touched []touch) bool { return touched[0].set.headroom > math.Log(least) }
	if len(t.touched) > 1 && slices.ContainsFunc(t.touched, roomy) { // it takes one set to show a fault that another hides
		scan(least, most, coarse, true)
	}
	scan(max(least, t.slowdown/coarse), t.slowdown*coarse, fine, t.masked)
}

// accountsFor lists the open readings of whose excess the theory gives at least half.
func (t *theory) accountsFor() (readings []*reading) {
	for _, touched := range t.touched {
		common, _ := fitSet(touched, t.slowdown, t.masked)
		for _, one := range touched {
			if one.open() && one.effectAt(t.slowdown)-common >= one.excess()/2 {
				readings = append(readings, one.reading)
			}
		}
	}
	return readings
}
