package algo

import (
	"cmp"
	"context"
	"math"
	"slices"

	"hcclsim/model"
	"hcclsim/planner"
)

// finalist is a candidate that gains enough under the present costs.
type finalist struct {
	index int
	gain  float64
}

// mostFinalists bounds the candidates of an op that are replayed under other costs.
const mostFinalists = 3

// judge picks the op's winner: the best candidate that gains enough, costs no time over all the sizes
// together, and still gains under every variant of the costs. Failing that, it says what stopped the best.
func (s *search) judge(ctx context.Context, c *contest, minGain float64) error {
	ranked := c.ranked()
	c.winner, c.verdict = ranked[0], SmallGain
	tried := 0
	for _, entry := range ranked {
		if entry.gain <= 0 || entry.gain < minGain || tried == mostFinalists {
			break
		}
		verdict := Lopsided
		if trials := c.trials[entry.index]; total(trials) <= total(c.defaults())*(1+tie) {
			tried++
			least, err := s.leastGain(ctx, trials, c.defaults())
			if err != nil {
				return err
			}
			if verdict = Uncertain; least > 0 {
				c.winner, c.verdict, c.leastGain = entry, Set, least
				return nil
			}
		}
		if entry == ranked[0] {
			c.verdict = verdict
		}
	}
	return nil
}

// ranked lists the distinct candidates that run at every size, by their mean gain. The default is among them.
func (c *contest) ranked() []finalist {
	ratios := make([]float64, len(c.candidates))
	for i, trials := range c.trials {
		same := func(earlier []trial) bool {
			return slices.EqualFunc(earlier, trials, func(a, b trial) bool { return a.replay == b.replay })
		}
		ratios[i] = math.Inf(1)
		if refusal(trials) == nil && !slices.ContainsFunc(c.trials[:i], same) {
			ratios[i] = meanRatio(trials, c.defaults())
		}
	}
	var ranked []finalist
	for best := firstNearLeast(ratios); !math.IsInf(ratios[best], 1); best = firstNearLeast(ratios) {
		ranked = append(ranked, finalist{best, 1 - ratios[best]})
		ratios[best] = math.Inf(1)
	}
	return ranked
}

func total(trials []trial) (sum model.Time) {
	for _, t := range trials {
		sum += t.time() * model.Time(cmp.Or(t.weight, 1))
	}
	return sum
}

// leastGain is the lowest mean gain of the trials over the defaults under any variant of the costs.
func (b *bench) leastGain(ctx context.Context, trials, defaults []trial) (float64, error) {
	var pending []trial
	for i, t := range trials {
		if t.replay != defaults[i].replay {
			pending = append(pending, t, defaults[i])
		}
	}
	pending = slices.DeleteFunc(pending, func(t trial) bool { return t.varied != nil })
	variants := b.predictor.Variants()
	if err := planner.Each(ctx, len(pending), b.progress, func(ctx context.Context, i int) error {
		return b.vary(ctx, pending[i], variants)
	}); err != nil {
		return 0, err
	}
	least := 1.0
	for variant := range variants {
		least = min(least, 1-ratioOf(trials, func(i int) (model.Time, model.Time) {
			if trials[i].replay == defaults[i].replay {
				return trials[i].time(), trials[i].time()
			}
			return trials[i].varied[variant], defaults[i].varied[variant]
		}))
	}
	return least, nil
}

func (b *bench) vary(ctx context.Context, t trial, variants []model.Costs) error {
	prepared, err := b.predictor.Prepare(ctx, t.call, t.run)
	for i := 0; i < len(variants) && err == nil; i++ {
		var times planner.Times
		times, err = prepared.Time(ctx, &variants[i], b.timing)
		t.varied = append(t.varied, times.Total)
	}
	return err
}
