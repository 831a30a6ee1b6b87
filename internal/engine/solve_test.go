package engine

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

// fullSolve is textbook progressive filling: raise all open flows together until one is stopped.
func fullSolve(s *solver, live []int32) map[int32]float64 {
	rates := map[int32]float64{}
	for len(rates) < len(live) {
		used, weight := make([]float64, len(s.resources)), make([]float64, len(s.resources))
		for _, id := range live {
			f := &s.flows[id]
			rate, closed := rates[id]
			for _, at := range f.route[:f.hops] {
				if used[at] += rate * f.weight; !closed {
					weight[at] += f.weight
				}
			}
		}
		lowest, stopped := math.Inf(1), int32(0)
		for _, id := range live {
			if _, closed := rates[id]; closed {
				continue
			}
			f := &s.flows[id]
			level := f.cap
			for _, at := range f.route[:f.hops] {
				level = min(level, (s.resources[at].capacity-used[at])/weight[at])
			}
			if level < lowest {
				lowest, stopped = level, id
			}
		}
		rates[stopped] = lowest
	}
	return rates
}

func randomFlow(random *rand.Rand, resources int) activeFlow {
	f := activeFlow{weight: float64(1 + random.IntN(2)), cap: math.MaxFloat64, hops: uint8(1 + random.IntN(MaxHops))}
	if random.IntN(4) == 0 {
		f.cap = float64(1 + random.IntN(6))
	}
	for hop := range f.hops {
		f.route[hop] = int32(random.IntN(resources))
	}
	return f
}

func TestLocalSolveEqualsAFullSolve(t *testing.T) {
	for seed := range uint64(200) {
		random := rand.New(rand.NewPCG(seed, 2))
		var s solver
		s.reset(2 + random.IntN(30))
		for i := range s.resources {
			s.resources[i].capacity = float64(6 * (1 + random.IntN(4)))
		}
		var live []int32
		for instant := range 60 {
			for n := random.IntN(3); n > 0 && len(live) > 0; n-- {
				i := random.IntN(len(live))
				s.remove(live[i], 0)
				live = slices.Delete(live, i, i+1)
			}
			for range random.IntN(4) {
				live, s.flows = append(live, int32(len(s.flows))), append(s.flows, randomFlow(random, len(s.resources)))
				s.add(live[len(live)-1])
			}
			for _, change := range s.solve() {
				s.flows[change.flow].rate = change.rate
			}
			for id, want := range fullSolve(&s, live) {
				if got := s.flows[id].rate; !near(got, want, 1e-9) {
					t.Fatalf("seed %d, instant %d: flow %d has rate %v, want %v", seed, instant, id, got, want)
				}
			}
		}
	}
}
