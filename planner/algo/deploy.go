package algo

import (
	"cmp"
	"context"
	"slices"

	"hcclsim/algorithms"
	"hcclsim/model"
	"hcclsim/model/env"
	"hcclsim/planner/impact"
)

// deployment is a joint setting, tried on every call of the plan.
type deployment struct {
	winners  []algorithms.Winner
	settings env.Settings
	trials   [][]trial // by contest, then by size
	impact   impact.Report
}

// deploy joins the ops' winners, the largest gain first. What is named for one op can change another,
// so each joint setting is vetted and tried on all the calls, and kept only if it is better overall.
func (s *search) deploy(ctx context.Context) (deployment, error) {
	kept := deployment{settings: s.base}
	var won []*contest
	for _, c := range s.contests {
		kept.trials = append(kept.trials, c.defaults())
		if err := s.judge(ctx, c); err != nil {
			return kept, err
		}
		if c.verdict == Set {
			won = append(won, c)
		}
	}
	slices.SortStableFunc(won, func(a, b *contest) int { return cmp.Compare(b.winner.gain, a.winner.gain) })
	for _, c := range won {
		next, err := s.join(ctx, kept, algorithms.Winner{Op: c.op, Settings: c.candidates[c.winner.index]})
		if err != nil {
			return kept, err
		}
		if next.beats(kept) {
			kept = next
		}
	}
	return kept, nil
}

// join adds a winner to a deployment. One that would do harm gets no trials.
func (s *search) join(ctx context.Context, kept deployment, winner algorithms.Winner) (deployment, error) {
	next := deployment{winners: append(slices.Clone(kept.winners), winner)}
	slices.SortFunc(next.winners, func(a, b algorithms.Winner) int { return cmp.Compare(a.Op, b.Op) })
	next.settings = s.library.Deploy(s.base, next.winners)
	var named []model.Op
	for _, w := range next.winners {
		named = append(named, w.Op)
	}
	whole, harm, err := s.vet(ctx, next.settings, named...)
	if next.impact = whole; err != nil || !harm.Clean() {
		return next, err
	}
	for _, c := range s.contests {
		trials, err := s.against(ctx, c, next.settings)
		if err != nil {
			return next, err
		}
		next.trials = append(next.trials, trials)
	}
	return next, nil
}

func (d deployment) beats(other deployment) bool {
	trials := slices.Concat(d.trials...)
	return trials != nil && refusal(trials) == nil && meanRatio(trials, slices.Concat(other.trials...)) < 1
}

// gives reports whether the op runs as under its own winner, even if another op's clause brings that about.
func (d deployment) gives(i int, c *contest) bool {
	return slices.ContainsFunc(d.winners, func(w algorithms.Winner) bool { return w.Op == c.op }) ||
		c.verdict == Set && unlike(d.trials[i], c.trials[c.winner.index]) == 0
}

// onEachRelease compares the deployment with the default on every release, if the user has named none.
func (s *search) onEachRelease(ctx context.Context, chosen deployment) ([]ReleaseGain, error) {
	releases := s.cache.Releases()
	if len(releases) == 1 || len(chosen.winners) == 0 {
		return nil, nil
	}
	var gains []ReleaseGain
	for _, release := range releases {
		var trials, defaults []trial
		for i, c := range s.contests {
			if !chosen.gives(i, c) {
				continue
			}
			deployed := s.tryOn(release, c, chosen.settings)
			for size, t := range s.tryOn(release, c, s.base) {
				if t.Refusal == nil {
					trials, defaults = append(trials, deployed[size]), append(defaults, t)
				}
			}
		}
		if err := s.cache.Time(ctx, differing(trials, defaults)...); err != nil {
			return nil, err
		}
		gains = append(gains, ReleaseGain{release, compare(trials, defaults)})
	}
	return gains, nil
}
