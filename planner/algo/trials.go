package algo

import (
	"context"
	"errors"

	"hcclsim/algorithms"
	"hcclsim/internal/input"
	"hcclsim/model"
	"hcclsim/model/env"
	"hcclsim/planner"
)

// trial is one call under one setting. Its time is known once the bench has been flushed.
type trial struct {
	call   model.Call
	weight float64 // see subject
	*replay
}

// replay is shared by the trials of a call that the library runs alike.
type replay struct {
	run      algorithms.Run
	estimate planner.Estimate
	varied   []model.Time // under each variant of the costs; only for finalists
	refused  error        // by the library, or by the engine as too large
	vital    bool         // the plan cannot do without it, so a refusal stops the other replays
}

func (t trial) time() model.Time { return t.estimate.Time }
func (t trial) refusal() error   { return t.refused }

// subject is one call of the plan, with the replays that it has needed so far.
type subject struct {
	call    model.Call
	weight  float64            // how often a job makes the call; 0 in a plan without weights
	replays map[string]*replay // by the run's key
}

// bench collects trials, and replays the distinct ones together.
type bench struct {
	predictor *planner.Predictor
	timing    model.Timing
	progress  planner.Progress
	pending   []trial
}

// try queues every subject under settings that differ from the user's only in the choice of algorithms.
func (b *bench) try(subjects []subject, settings env.Settings) []trial {
	trials := make([]trial, len(subjects))
	for i, s := range subjects {
		run, err := b.predictor.Run(s.call, settings)
		known, ok := s.replays[run.Key()]
		if err == nil && ok {
			trials[i] = trial{s.call, s.weight, known}
			continue
		}
		trials[i] = b.queue(s.call, s.weight, run, err)
		if err == nil {
			s.replays[run.Key()] = trials[i].replay
		}
	}
	return trials
}

// tryAlternative queues the defaults' calls under settings that differ in more than the algorithms.
// An executor may then keep its name and change its steps, so the reason for it must match as well.
func (b *bench) tryAlternative(defaults []trial, settings env.Settings) []trial {
	trials := make([]trial, len(defaults))
	for i, known := range defaults {
		run, err := b.predictor.Run(known.call, settings)
		if err == nil && run.Key() == known.run.Key() && run.Reason == known.run.Reason && run.Loops == known.run.Loops {
			trials[i] = known
		} else {
			trials[i] = b.queue(known.call, known.weight, run, err)
		}
	}
	return trials
}

func (b *bench) queue(call model.Call, weight float64, run algorithms.Run, refused error) trial {
	t := trial{call, weight, &replay{run: run, refused: refused}}
	if refused == nil {
		b.pending = append(b.pending, t)
	}
	return t
}

// flush times the queued trials.
func (b *bench) flush(ctx context.Context) error {
	pending := b.pending
	b.pending = nil
	return planner.Each(ctx, len(pending), b.progress, func(ctx context.Context, i int) error {
		t := pending[i]
		prepared, err := b.predictor.Prepare(ctx, t.call, t.run)
		if err == nil {
			t.estimate, err = b.predictor.Estimate(ctx, prepared, b.timing)
		}
		if _, refused := errors.AsType[*input.Error](err); refused && !t.vital {
			t.refused = err
			return nil
		}
		return err
	})
}
