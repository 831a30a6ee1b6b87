package algo

import (
	"context"
	"slices"

	"hcclsim/model"
	"hcclsim/model/env"
	"hcclsim/planner/predict"
)

// trial is one call under one setting. Trials that run alike compare as equal even before they are timed.
type trial struct {
	predict.Answer
	weight float64 // how often a job makes the call; 0 in a plan without weights
}

// contest is the candidates of one op, each tried at all the op's sizes.
type contest struct {
	op      model.Op
	calls   []model.Call
	weights []float64
	// rare says that the op came with the defaults, and that jobs hardly send it. Nothing is set for it.
	rare bool

	candidates []env.Settings
	trials     [][]trial // by candidate, then by size
	given      []trial   // nil unless the user chose algorithms

	winner finalist
	ruling // before the winners are joined
	// barred says that a candidate would have won, but for the harm that it does to a whole job.
	barred bool
}

func (c *contest) defaults() []trial { return c.trials[0] }

func contestsOf(request Request) []*contest {
	var contests []*contest
	for at, call := range request.Calls {
		i := slices.IndexFunc(contests, func(c *contest) bool { return c.op == call.Op })
		if i < 0 {
			i, contests = len(contests), append(contests, &contest{op: call.Op, rare: request.AnyOp && !call.Op.Common()})
		}
		var weight float64
		if request.Weights != nil {
			weight = request.Weights[at]
		}
		contests[i].calls, contests[i].weights = append(contests[i].calls, call), append(contests[i].weights, weight)
	}
	return contests
}

// try asks what the op's calls run under a setting. It times nothing.
func (s *search) try(c *contest, settings env.Settings) []trial {
	return s.tryOn(model.Release{}, c, settings)
}

func (s *search) tryOn(release model.Release, c *contest, settings env.Settings) []trial {
	trials := make([]trial, len(c.calls))
	for i, call := range c.calls {
		trials[i] = trial{s.cache.Ask(predict.Query{Call: call, Settings: settings, Release: release}), c.weights[i]}
	}
	return trials
}

// against tries a setting, and times what is needed to compare it with the default.
func (s *search) against(ctx context.Context, c *contest, settings env.Settings) ([]trial, error) {
	trials := s.try(c, settings)
	return trials, s.cache.Time(ctx, differing(trials, c.defaults())...)
}

// differing lists, of two lists of trials of the same calls, the pairs that do not run alike.
func differing(trials, references []trial) []predict.Answer {
	pairs := make([]predict.Answer, 0, 2*unlike(trials, references))
	for i := range trials {
		if trials[i].Replay != references[i].Replay {
			pairs = append(pairs, trials[i].Answer, references[i].Answer)
		}
	}
	return pairs
}

// unlike counts those pairs.
func unlike(trials, references []trial) (count int) {
	for i := range trials {
		if trials[i].Replay != references[i].Replay {
			count++
		}
	}
	return count
}

func refusal(trials []trial) error {
	for i := range trials {
		if err := trials[i].Refusal; err != nil {
			return err
		}
	}
	return nil
}

// headlineSizes are those at which a reader wants to see a time: a token, a small tensor, a gradient bucket, and a large one.
func headlineSizes() []model.Bytes {
	return []model.Bytes{64 * model.KiB, 4 * model.MiB, 64 * model.MiB, model.GiB}
}

// isHeadline reports whether a size is among the few that stand for the op's. In a short list all are.
func (c *contest) isHeadline(size int) bool {
	distance := func(a, b model.Bytes) float64 { return float64(max(a, b)) / float64(min(a, b)) }
	return len(c.calls) <= len(headlineSizes())+1 || slices.ContainsFunc(headlineSizes(), func(wanted model.Bytes) bool {
		own := distance(c.calls[size].Bytes, wanted)
		return !slices.ContainsFunc(c.calls, func(other model.Call) bool { return distance(other.Bytes, wanted) < own })
	})
}
