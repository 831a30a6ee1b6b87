package algo

import (
	"cmp"
	"context"
	"math"
	"slices"

	"hcclsim/model"
	"hcclsim/model/env"
	"hcclsim/planner/impact"
)

// finalist is a candidate with its mean gain under the present costs.
type finalist struct {
	index int
	gain  float64
}

// ruling is what becomes of a finalist.
type ruling struct {
	verdict   Verdict
	leastGain float64
	harm      *impact.Report // of an Unsafe one
}

// mostFinalists bounds the candidates of an op that are replayed under other costs.
const mostFinalists = 3

// judge picks the op's winner: the best candidate that gains enough and passes every test. Failing that,
// it says what stopped the best.
func (s *search) judge(ctx context.Context, c *contest) error {
	ranked := c.ranked()
	c.winner, c.verdict = ranked[0], SmallGain
	tried := 0
	for i, entry := range ranked {
		if entry.gain <= 0 || entry.gain < s.MinGain || tried == mostFinalists {
			break
		}
		ruled, err := s.test(ctx, c, entry.index)
		if err != nil {
			return err
		}
		c.barred = c.barred || ruled.verdict == Unsafe
		if i == 0 || ruled.verdict == Set {
			c.winner, c.ruling = entry, ruled
		}
		if ruled.verdict == Set {
			break
		}
		if ruled.verdict != Lopsided {
			tried++
		}
	}
	return nil
}

// test holds a candidate that gains on the mean to the other conditions, the cheapest first.
func (s *search) test(ctx context.Context, c *contest, candidate int) (ruling, error) {
	trials := c.trials[candidate]
	switch {
	case c.rare:
		return ruling{verdict: Rare}, nil
	case s.lopsided(trials, c.defaults()):
		return ruling{verdict: Lopsided}, nil
	}
	if only, err := s.gainsOnlyUnaligned(ctx, c, c.candidates[candidate]); only || err != nil {
		return ruling{verdict: Unaligned}, err
	}
	least, err := s.leastGain(ctx, trials, c.defaults())
	if err != nil || least <= 0 {
		return ruling{verdict: Uncertain}, err
	}
	_, harm, err := s.vet(ctx, c.candidates[candidate], c.op)
	if err != nil || !harm.Clean() {
		return ruling{verdict: Unsafe, harm: &harm}, err
	}
	return ruling{verdict: Set, leastGain: least}, nil
}

// ranked lists the distinct candidates that run at every size, by their mean gain. The default is among them.
func (c *contest) ranked() []finalist {
	ratios := make([]float64, len(c.candidates))
	for i, trials := range c.trials {
		same := func(earlier []trial) bool { return unlike(earlier, trials) == 0 }
		ratios[i] = math.Inf(1)
		if i == 0 || refusal(trials) == nil && !slices.ContainsFunc(c.trials[:i], same) {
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

// lopsided reports whether the trials lose more time at some sizes than they gain at the others, or lose
// much at a size of which the user has not said whether the job sends it.
func (s *search) lopsided(trials, defaults []trial) bool {
	var after, before model.Time
	for i, t := range trials {
		if weight := model.Time(cmp.Or(t.weight, 1)); !t.Alike(defaults[i].Answer) {
			after, before = after+weight*t.Time, before+weight*defaults[i].Time
		}
	}
	return after > before*(1+tie) || s.AnySize && compare(trials, defaults).WorstLoss > impact.Tolerance
}

// gainsOnlyUnaligned reports whether a setting's gain is gone at the sizes that a framework would pad the calls to.
// A communicator's own calls are as they are.
func (s *search) gainsOnlyUnaligned(ctx context.Context, c *contest, settings env.Settings) (bool, error) {
	if s.OneCommunicator || !c.op.Shared() || !s.cache.FeelsAlignment() {
		return false, nil
	}
	padded := &contest{op: c.op, calls: slices.Clone(c.calls), weights: c.weights}
	for i, call := range c.calls {
		if size := s.cache.Padded(call.Bytes); call.Counts == nil && size <= call.Bytes+call.Bytes/8 {
			padded.calls[i].Bytes = size
		}
	}
	padded.trials = [][]trial{s.try(padded, s.base)}
	trials, err := s.against(ctx, padded, settings)
	return compare(trials, padded.defaults()).Gain <= 0, err
}

// leastGain is the lowest mean gain of the trials over the defaults under any variant of the costs.
func (s *search) leastGain(ctx context.Context, trials, defaults []trial) (float64, error) {
	if err := s.cache.Vary(ctx, differing(trials, defaults)...); err != nil {
		return 0, err
	}
	if cmp.Or(refusal(trials), refusal(defaults)) != nil {
		return 0, nil // too large for the engine under other costs
	}
	least := 1.0
	for variant := range s.cache.Variants() {
		least = min(least, 1-ratioOf(trials, func(i int) (model.Time, model.Time) {
			if trials[i].Alike(defaults[i].Answer) {
				return trials[i].Time, trials[i].Time
			}
			return trials[i].Varied[variant], defaults[i].Varied[variant]
		}))
	}
	return least, nil
}

func (s *search) changeTo(settings env.Settings) impact.Change {
	return impact.Change{From: s.base, To: settings, Like: s.Calls[0]}
}

// vet prices a setting that names these ops on all that it touches, and picks out the harm that bars it from being deployed.
func (s *search) vet(ctx context.Context, settings env.Settings, named ...model.Op) (whole, harm impact.Report, err error) {
	if s.OneCommunicator {
		whole = impact.Report{Failures: impact.FailuresOf(s.cache.Predictor, s.Calls, s.changeTo(settings))}
		return whole, whole, nil
	}
	// A clause also reaches the op's V forms. It is meant for those that were asked for, if they gain as well.
	meantFor := slices.Clone(named)
	for _, c := range s.common() {
		if !slices.ContainsFunc(named, func(op model.Op) bool { return op != c.op && op.Plain() == c.op.Plain() }) {
			continue
		}
		trials, err := s.against(ctx, c, settings)
		if err != nil {
			return whole, harm, err
		}
		if compare(trials, c.defaults()).Gain > 0 && !s.lopsided(trials, c.defaults()) {
			meantFor = append(meantFor, c.op)
		}
	}
	whole, err = impact.Vet(ctx, s.cache, s.changeTo(settings), meantFor...)
	return whole, whole.Harm(meantFor...), err
}
