package buffer

import (
	"context"

	"hcclsim/model"
	"hcclsim/model/env"
	"hcclsim/planner/impact"
	"hcclsim/planner/predict"
)

// leastBuffer leaves room for the calls that a workload does not list. MindSpeed gives its smallest groups as much.
const leastBuffer = 10 * model.MiB

// Least is the smallest size to advise, given the largest message. Little is measured of small buffers, so the
// vendor's rule holds: none is cut below that message.
func Least(present, largest model.Bytes) model.Bytes {
	return min(present, max(largest.RoundUp(model.MiB), leastBuffer))
}

// Baseline is the size beside which HCCL_BUFFSIZE must do no harm, when it goes from present to size. The
// default stands in for a larger size that is given up, and the MoE floor for one that cannot run the job.
func Baseline(present, size, floor model.Bytes) model.Bytes {
	if size < present {
		present = min(present, env.DefaultBuffer)
	}
	return max(present, floor)
}

// Unlisted is what a smaller buffer costs the messages that a job does not list, such as a checkpoint's.
func Unlisted(ctx context.Context, cache *predict.Cache, present env.Settings, size model.Bytes) (impact.Report, error) {
	report, err := impact.Price(ctx, cache, resized(present, present.Buffer(), size), impact.Sampled)
	report.Untimed = nil
	return report.Harm(), err
}

func resized(settings env.Settings, from, to model.Bytes) impact.Change {
	change := impact.Change{From: settings, To: settings, Like: model.Call{DType: model.FP16}}
	change.From.BuffSize, change.To.BuffSize = from, to
	return change
}

// priceUnlisted prices the recommendation on every op of the communicators that the variable reaches.
func (s *sweep) priceUnlisted(ctx context.Context, r *Result) error {
	present, size := s.Settings.Buffer(), model.FromMiBs(r.RecommendedMB)
	var unlisted, harm impact.Report
	for i, c := range s.Communicators {
		if !c.follows() || size == present {
			continue
		}
		alone := s.caches[i].For(c.Predictor.Alone())
		if size < present {
			cost, err := Unlisted(ctx, alone, s.Settings, size)
			if err != nil {
				return err
			}
			unlisted = unlisted.Join(cost)
		}
		var listed []model.Op
		for _, weighted := range c.Calls {
			listed = append(listed, weighted.Call.Op)
		}
		whole, err := impact.Vet(ctx, alone, resized(s.Settings, Baseline(present, size, s.Floor), size), listed...)
		if err != nil {
			return err
		}
		harm = harm.Join(whole.Harm(listed...))
	}
	if r.Safe = harm.Clean(); !unlisted.Clean() {
		r.Unlisted = &unlisted
	} else if !r.Safe {
		r.Unlisted = &harm
	}
	return nil
}
