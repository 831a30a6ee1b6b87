package diagnose

import (
	"cmp"
	"context"
	"maps"
	"math"
	"slices"

	"hcclsim/calibrate"
	"hcclsim/internal/lists"
	"hcclsim/topology"
)

// The search explains the logarithm of each probe's time over its prediction as an offset for its class, plus the largest effect
// of any cause. The offsets take up whatever all servers share, so wrong costs make no suspect.
const (
	// leastEffect is the least that a cause must add to some call, however quiet the measurements are.
	leastEffect = 0.07
	// The scatter of runs is taken to be usualScatter, with the weight of priorRuns runs, until the runs say otherwise.
	usualScatter, priorRuns = 0.03, 4
	// falseSuspects is the share of healthy surveys that may get a suspect, if their noise is normal.
	falseSuspects = 0.001
	// lookAhead is how many doubtful causes are tried in a row. Each fault looks like noise until the others are found.
	lookAhead = 3
	// mostTried is how many of the slowest servers and sites have their causes fitted in each step.
	mostTried = 6
)

type surveyor struct {
	*probeTimer
	probeSet
	servers    []topology.Server
	onServer   [][]int // each server's probes
	names      map[int]string
	unnumbered bool // the hosts' numbers are made up
}

// effects is what the causes add to each probe. Where several slow a call, the slowest decides.
func (s *surveyor) effects(causes []cause) []float64 {
	effects := make([]float64, len(s.probes))
	for _, c := range causes {
		for k, i := range c.probes {
			effects[i] = max(effects[i], c.responses[k].at(c.slowdown))
		}
	}
	return effects
}

// residuals is what the effects and the classes' offsets leave unexplained, and each class's weight.
func (s *surveyor) residuals(effects []float64) (residuals, weights []float64) {
	sums, weights := make([]float64, s.classes), make([]float64, s.classes)
	for i, p := range s.probes {
		sums[p.class] += p.weight * (p.excess - effects[i])
		weights[p.class] += p.weight
	}
	residuals = make([]float64, len(s.probes))
	for i, p := range s.probes {
		residuals[i] = p.excess - effects[i] - sums[p.class]/weights[p.class]
	}
	return residuals, weights
}

func (s *surveyor) squares(effects []float64) (sum float64) {
	residuals, _ := s.residuals(effects)
	for i, r := range residuals {
		sum += s.probes[i].weight * r * r
	}
	return sum
}

func (s *surveyor) byRun(values []float64) []float64 {
	means := make([]float64, s.runs)
	for i, p := range s.probes {
		means[p.run] += p.weight * values[i]
	}
	return means
}

// scatter is the standard deviation of a run that the causes leave. A few wild runs do not widen it much.
func (s *surveyor) scatter(causes []cause) float64 {
	residuals, _ := s.residuals(s.effects(causes))
	sizes := s.byRun(residuals)
	for i := range sizes {
		sizes[i] = math.Abs(sizes[i])
	}
	const normalMedian = 0.6745 // of the absolute values
	sum, wild := priorRuns*usualScatter*usualScatter, 3*max(usualScatter, calibrate.Quantile(0.5, sizes)/normalMedian)
	for _, size := range sizes {
		sum += min(size, wild) * min(size, wild)
	}
	return math.Sqrt(sum / float64(max(0, s.runs-s.curves-len(causes))+priorRuns))
}

// leastGain is the gain that noise reaches on some server in no more than falseSuspects of surveys.
func (s *surveyor) leastGain(scatter float64) float64 {
	z := math.Sqrt2 * math.Erfcinv(2*falseSuspects/float64(s.runs))
	return z * z * scatter * scatter
}

// strength is above 1 for a cause that the data demands. It counts only the probes that the other causes leave healthy,
// so a server between two slow partners is not blamed with them.
func (s *surveyor) strength(causes []cause, k int) float64 {
	all, others := s.effects(causes), s.effects(slices.Delete(slices.Clone(causes), k, k+1))
	residuals, _ := s.residuals(all)
	without := slices.Clone(all)
	var borneOut []float64
	for _, i := range causes[k].probes {
		if own := all[i] - others[i]; own > others[i] {
			if without[i] = others[i]; own >= leastEffect {
				borneOut = append(borneOut, 1+residuals[i]/own)
			}
		}
	}
	if len(borneOut) == 0 || calibrate.Quantile(0.5, borneOut) < 0.5 { // one wild row among sound ones
		return 0
	}
	return (s.squares(without) - s.squares(all)) / s.leastGain(s.scatter(causes))
}

// search adds the cause that explains most, again and again, and then drops those that the data does not demand.
func (s *surveyor) search(ctx context.Context) (causes []cause, err error) {
	for doubtful := 0; doubtful < lookAhead && len(causes) < s.runs-s.curves; {
		best, err := s.bestCause(ctx, causes, nil)
		if err != nil {
			return nil, err
		}
		if best == nil {
			break
		}
		if causes = append(causes, *best); s.strength(causes, len(causes)-1) < 1 {
			doubtful++
		} else {
			doubtful = 0
		}
	}
	for range 2 { // the first were chosen while the others still passed for noise
		if causes, err = s.rechoose(ctx, causes); err != nil {
			return nil, err
		}
		causes = s.prune(causes)
	}
	for k, c := range causes {
		causes[k] = c.alike[0]
		causes[k].alike = c.alike[1:]
	}
	return causes, nil
}

func (s *surveyor) rechoose(ctx context.Context, causes []cause) ([]cause, error) {
	for k := range causes {
		best, err := s.bestCause(ctx, slices.Delete(slices.Clone(causes), k, k+1), causes[k].probes)
		if err != nil {
			return nil, err
		}
		if best != nil {
			causes[k] = *best
		}
	}
	return causes, nil
}

func (s *surveyor) prune(causes []cause) []cause {
	for len(causes) > 0 {
		strengths := make([]float64, len(causes))
		for k := range causes {
			strengths[k] = s.strength(causes, k)
		}
		weakest := slices.Index(strengths, slices.Min(strengths))
		if strengths[weakest] >= 1 {
			break
		}
		causes = slices.Delete(causes, weakest, weakest+1)
	}
	return causes
}

// bestCause lists as alike the causes that fit about as well as the best does, beside the others, the likeliest first.
// It is itself the closest fit in the likeliest place, so that no misfit of a simpler cause hides the next fault.
// Unless near is nil, it must bear on one of those probes. It is nil if nothing is left to explain.
func (s *surveyor) bestCause(ctx context.Context, others []cause, near []int) (*cause, error) {
	effects := s.effects(others)
	tried := s.worthTrying(effects, near)
	if err := s.respond(ctx, tried); err != nil {
		return nil, err
	}
	residuals, weights := s.residuals(effects)
	for k := range tried {
		s.fitSlowdown(&tried[k], effects, residuals, weights)
	}
	if tried = slices.DeleteFunc(tried, func(c cause) bool { return c.gain < leastEffect*leastEffect/4 }); len(tried) == 0 {
		return nil, nil
	}
	best := slices.MaxFunc(tried, func(a, b cause) int { return cmp.Compare(a.gain, b.gain) })
	// The second term allows for the engine's own error in how an effect varies from call to call.
	scatter := s.scatter(append(slices.Clone(others), best))
	margin := min(7*scatter*scatter+0.03*best.gain, best.gain/3)
	tried = slices.DeleteFunc(tried, func(c cause) bool { return c.gain < best.gain-margin })
	slices.SortStableFunc(tried, func(a, b cause) int { return cmp.Compare(a.seat, b.seat) })
	if tried[0].seat == inUplinks && len(s.servers) <= 2*s.perLeaf && len(tried) > 1 && tried[1].seat == inLeaf {
		tried[0], tried[1] = tried[1], tried[0] // with two leaves, one slow uplink is all that it takes
	}
	closest := tried[0]
	for _, c := range tried {
		if c.seat == closest.seat && c.index == closest.index && c.site == closest.site && c.gain > closest.gain {
			closest = c
		}
	}
	closest.alike = tried
	return &closest, nil
}

// worthTrying lists the causes on the servers, leaves and sites whose runs are furthest behind the quicker ones of their class.
func (s *surveyor) worthTrying(effects []float64, near []int) (causes []cause) {
	byClass, behind := make([][]float64, s.classes), make([]float64, len(s.probes))
	for i, p := range s.probes {
		byClass[p.class] = append(byClass[p.class], p.excess-effects[i])
	}
	quick := make([]float64, s.classes)
	for class, values := range byClass {
		quick[class] = calibrate.Quantile(0.15, values)
	}
	for i, p := range s.probes {
		behind[i] = p.excess - effects[i] - quick[p.class]
	}
	runs, servers, sites := s.byRun(behind), map[int]float64{}, map[string]float64{}
	for i, p := range s.probes {
		if _, isNear := slices.BinarySearch(near, i); runs[p.run] >= leastEffect && (near == nil || isNear) {
			score := p.weight * runs[p.run] * runs[p.run]
			sites[p.site] += score
			for _, server := range p.OnServers {
				servers[server] += score
			}
		}
	}
	var leaves []int
	for _, server := range highest(servers) {
		causes, leaves = append(causes, s.serverCauses(server)...), lists.AppendNew(leaves, s.leafOf(server))
	}
	nic, hasNICs := s.nic()
	if hasNICs && len(leaves) > 0 {
		causes = append(causes, cause{seat: inUplinks, spread: allPorts, link: nic})
		for _, leaf := range slices.Sorted(slices.Values(leaves)) {
			causes = append(causes, cause{seat: inLeaf, index: leaf, spread: allPorts, link: nic})
		}
	}
	for _, site := range highest(sites) {
		if hasNICs {
			causes = append(causes, cause{seat: inSite, site: site, spread: allPorts, link: nic})
		}
		causes = append(causes, cause{seat: inSite, site: site, spread: everyCall})
	}
	return causes
}

// highest lists the keys of the highest scores, and all that tie with the last of them.
func highest[K cmp.Ordered](scores map[K]float64) []K {
	keys := slices.Sorted(maps.Keys(scores))
	slices.SortStableFunc(keys, func(a, b K) int { return cmp.Compare(scores[b], scores[a]) })
	if len(keys) <= mostTried {
		return keys
	}
	least := scores[keys[mostTried-1]]
	return slices.DeleteFunc(keys, func(key K) bool { return scores[key] < least })
}

// fitSlowdown finds the slowdown with the largest gain, allowing for the classes' offsets to move.
func (s *surveyor) fitSlowdown(c *cause, effects, residuals, weights []float64) {
	shifts := make([]float64, s.classes)
	try := func(slowdown float64) {
		clear(shifts)
		gain := 0.0
		for k, i := range c.probes {
			p, added := &s.probes[i], max(0, c.responses[k].at(slowdown)-effects[i])
			gain += p.weight * added * (2*residuals[i] - added)
			shifts[p.class] += p.weight * added
		}
		for class, shift := range shifts {
			gain += shift * shift / weights[class]
		}
		if gain > c.gain {
			c.gain, c.slowdown = gain, slowdown
		}
	}
	const coarse, fine = 1.1, 1.005
	for slowdown := 1.05; slowdown < 200; slowdown *= coarse {
		try(slowdown)
	}
	for slowdown, end := max(1, c.slowdown/coarse), c.slowdown*coarse; slowdown < end; slowdown *= fine {
		try(slowdown)
	}
}
