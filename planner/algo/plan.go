// Package algo advises on the choice of algorithms: for each call, the library's default against the
// best that a setting can reach, and then the one setting to deploy for all the calls.
package algo

import (
	"context"
	"fmt"
	"slices"

	"hcclsim/algorithms"
	"hcclsim/internal/input"
	"hcclsim/model"
	"hcclsim/model/env"
	"hcclsim/planner"
)

// Request is what to plan for.
type Request struct {
	// Calls are the rows of the plan, those of one op together.
	Calls []model.Call
	// Weights, if given, say how often a job makes each call, and are above 0. Gains are then shares of
	// the weighted sum of the times, rather than geometric means.
	Weights []float64
	// Fixed is kept, apart from its choice of algorithms, which is only compared with the plan's.
	Fixed  env.Settings
	Timing model.Timing
	// MinGain is the least mean gain, as a share, for which an op is worth naming in the setting.
	MinGain float64
	// SkipRefused leaves out an op that the library or the engine refuses, with a note, where it would fail the plan.
	SkipRefused bool
	// NoAlternatives leaves out the settings that change more than the algorithms.
	NoAlternatives bool
	// Rules, if given, asks for a choice per size as well.
	Rules    *RulesRequest
	Progress planner.Progress
}

// contest is the candidates of one op, each tried at all the op's sizes.
type contest struct {
	op         model.Op
	subjects   []subject
	candidates []env.Settings
	trials     [][]trial // by candidate, then by size
	given      []trial   // nil unless the user chose algorithms

	winner    finalist
	verdict   Verdict // before the winners are joined
	leastGain float64
}

func (c *contest) defaults() []trial { return c.trials[0] }

// search is the state of one plan.
type search struct {
	bench
	library  algorithms.Library
	base     env.Settings // the user's, with the choice of algorithms left to the library
	contests []*contest
	leftOut  []model.Op
	notes    []string
}

// Make replays every distinct way in which the library could run the calls, and picks the winners.
func Make(ctx context.Context, predictor *planner.Predictor, request Request) (*Plan, error) {
	library, err := predictor.Library()
	if err != nil {
		return nil, err
	}
	s := &search{
		bench:   bench{predictor: predictor, timing: request.Timing, progress: request.Progress},
		library: library,
		base:    library.Deploy(request.Fixed, nil),
		notes:   []string{},
	}
	var rules *ruler
	if request.Rules != nil {
		if rules, err = s.newRuler(request); err != nil {
			return nil, err
		}
	}
	if err := s.enter(request); err != nil {
		return nil, err
	}
	if err := s.flush(ctx); err != nil {
		return nil, err
	}
	if err := s.dropRefused(); err != nil {
		return nil, err
	}
	var alternatives []weighing
	if !request.NoAlternatives {
		alternatives = s.enterAlternatives()
	}
	if err := s.flush(ctx); err != nil {
		return nil, err
	}
	chosen, err := s.deploy(ctx, request.MinGain)
	if err != nil {
		return nil, err
	}
	plan := s.report(request, chosen)
	plan.Settings = chosen.settings
	plan.AlsoChanges = s.sideEffects(chosen.settings)
	plan.Alternatives = s.reportAlternatives(alternatives)
	if rules != nil {
		err = rules.addRules(ctx, plan, chosen)
	}
	return plan, err
}

// enter queues every op's candidates.
func (s *search) enter(request Request) error {
	choseAlgorithms := len(planner.VariablesOf(request.Fixed).Beyond(planner.VariablesOf(s.base))) > 0
	s.contests = groupByOp(request.Calls, request.Weights)
	for _, c := range s.contests {
		c.candidates = s.library.Candidates(c.op, s.base)
		c.trials = [][]trial{s.try(c.subjects, c.candidates[0])}
		if err := refusal(c.defaults()); err != nil {
			if !request.SkipRefused {
				return err
			}
			continue
		}
		for _, t := range c.defaults() {
			t.vital = !request.SkipRefused
		}
		for _, candidate := range c.candidates[1:] {
			c.trials = append(c.trials, s.try(c.subjects, candidate))
		}
		if choseAlgorithms {
			c.given = s.try(c.subjects, request.Fixed)
		}
	}
	return nil
}

// dropRefused leaves out the ops whose default has no time. It fails if none is left.
func (s *search) dropRefused() error {
	var kept []*contest
	var reason error = &input.Error{Problem: "there is nothing to plan", Fix: "give at least one op and size"}
	for _, c := range s.contests {
		if err := refusal(c.defaults()); err != nil {
			s.notes, reason = append(s.notes, fmt.Sprintf("%v is left out: %v", c.op, err)), err
			s.leftOut = append(s.leftOut, c.op)
			continue
		}
		s.noteUntimed(c)
		kept = append(kept, c)
	}
	if s.contests = kept; len(kept) == 0 {
		return reason
	}
	return nil
}

// noteUntimed owns up to candidates that the library would run, but that were too large to replay.
func (s *search) noteUntimed(c *contest) {
	for _, trials := range c.trials {
		for _, t := range trials {
			if t.refused != nil && t.run.Schedule != nil {
				s.notes = append(s.notes, fmt.Sprintf("some candidates for %v were not timed: %v", c.op, t.refused))
				return
			}
		}
	}
}

func groupByOp(calls []model.Call, weights []float64) []*contest {
	var contests []*contest
	for at, call := range calls {
		s := subject{call: call, replays: map[string]*replay{}}
		if weights != nil {
			s.weight = weights[at]
		}
		i := slices.IndexFunc(contests, func(c *contest) bool { return c.op == call.Op })
		if i < 0 {
			i, contests = len(contests), append(contests, &contest{op: call.Op})
		}
		contests[i].subjects = append(contests[i].subjects, s)
	}
	return contests
}
