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
	"hcclsim/planner/impact"
	"hcclsim/planner/predict"
)

// Request is what to plan for.
type Request struct {
	// Calls are the rows of the plan, those of one op together.
	Calls []model.Call
	// Weights, if given, say how often a job makes each call, and are above 0. Gains are then shares of
	// the weighted sum of the times, rather than geometric means.
	Weights []float64
	// Fixed is kept, apart from its choice of algorithms, which is only compared with the plan's.
	Fixed env.Settings
	// MinGain is the least mean gain, as a share, for which an op is worth naming in the setting.
	MinGain float64
	// AnyOp says that the user named no ops. Then nothing is set for those that jobs hardly send.
	AnyOp bool
	// AnySize says that the user named no sizes. Then a setting may not lose much at any of them.
	AnySize bool
	// SkipRefused leaves out an op that the library or the engine refuses, with a note, where it would fail the plan.
	SkipRefused bool
	// OneCommunicator plans for a communicator that makes only these calls. The setting need not be safe for a
	// whole job, and nothing but algorithms is weighed.
	OneCommunicator bool
	// Brief leaves out the rows that are neither headlines nor needed for the advice, which stays the same.
	Brief bool
	// Rules, if given, asks for a choice per size as well.
	Rules *RulesRequest
}

// search is the state of one plan.
type search struct {
	Request
	cache      *predict.Cache
	library    algorithms.Library
	base       env.Settings // the user's, with the choice of algorithms left to the library
	contests   []*contest
	leftOut    []model.Op
	notes      []string
	incomplete bool // some candidate was too large to time
}

// Make replays every distinct way in which the library could run the calls, and picks the winners.
func Make(ctx context.Context, cache *predict.Cache, request Request) (*Plan, error) {
	library, err := cache.Library()
	if err == nil && !request.OneCommunicator {
		err = cache.CheckPlannable(len(request.Calls))
	}
	if err != nil {
		return nil, err
	}
	s := &search{
		Request: request, cache: cache, library: library, base: library.Deploy(request.Fixed, nil),
		notes: []string{},
	}
	var rules *ruler
	if request.Rules != nil {
		if rules, err = s.newRuler(); err != nil {
			return nil, err
		}
	}
	if err := s.enter(ctx); err != nil {
		return nil, err
	}
	chosen, err := s.deploy(ctx)
	if err != nil {
		return nil, err
	}
	plan := &Plan{Settings: chosen.settings, Terms: library.Terms(), MinGain: request.MinGain, OwnSizes: !request.AnySize}
	if !request.OneCommunicator {
		if err := s.weighTheRest(ctx, plan, chosen); err != nil {
			return nil, err
		}
	}
	s.report(plan, chosen)
	if rules != nil {
		err = rules.addRules(ctx, plan, chosen)
	}
	return plan, err
}

// weighTheRest adds what lies beside the one setting: its price, and the other levers.
func (s *search) weighTheRest(ctx context.Context, plan *Plan, chosen deployment) (err error) {
	plan.Slowdowns, plan.AlsoChanges = append([]impact.Slowdown{}, chosen.impact.Slowdowns...), []model.Op{}
	for _, op := range chosen.impact.Changed {
		if !slices.ContainsFunc(s.contests, func(c *contest) bool { return c.op == op }) {
			plan.AlsoChanges = append(plan.AlsoChanges, op)
		}
	}
	if plan.Releases, err = s.onEachRelease(ctx, chosen); err != nil {
		return err
	}
	if plan.Alternatives, err = s.alternatives(ctx); err != nil {
		return err
	}
	if plan.Offers, err = s.offers(ctx, chosen); err != nil {
		return err
	}
	if plan.Layouts, err = s.betterLayouts(ctx); err != nil {
		return err
	}
	var calls []model.Call
	for _, c := range s.common() {
		calls = append(calls, c.calls...)
	}
	plan.Cliffs, err = s.cache.Cliffs(ctx, calls, chosen.settings)
	return err
}

// common is the contests for which something may be set.
func (s *search) common() []*contest {
	return slices.DeleteFunc(slices.Clone(s.contests), func(c *contest) bool { return c.rare })
}

// enter times every op's default, and then its other candidates. It fails if no op is left.
func (s *search) enter(ctx context.Context) error {
	contests := slices.DeleteFunc(contestsOf(s.Request), s.tooSlowUnasked)
	var wanted []predict.Answer
	for _, c := range contests {
		c.candidates, c.trials = []env.Settings{s.base}, [][]trial{s.try(c, s.base)}
		if err := refusal(c.defaults()); err != nil && !s.SkipRefused {
			return err
		}
		for size, t := range c.defaults() {
			if !s.Brief || !c.rare && c.isHeadline(size) {
				wanted = append(wanted, t.Answer)
			}
		}
	}
	if err := s.cache.Time(ctx, wanted...); err != nil {
		return err
	}
	var reason error = &input.Error{Problem: "there is nothing to plan", Fix: "give at least one op and size"}
	for _, c := range contests {
		switch err := refusal(c.defaults()); {
		case err == nil:
			s.contests = append(s.contests, c)
		case !s.SkipRefused:
			return err
		default:
			s.notes, s.leftOut, reason = append(s.notes, fmt.Sprintf("%v is left out: %v", c.op, err)), append(s.leftOut, c.op), err
		}
	}
	if len(s.contests) == 0 {
		return reason
	}
	return s.enterRivals(ctx)
}

// tooSlowUnasked leaves out an op that came with the defaults, and that would take minutes to plan.
func (s *search) tooSlowUnasked(c *contest) bool {
	slow := s.AnyOp && s.cache.SlowToHash(c.op)
	if slow {
		s.leftOut = append(s.leftOut, c.op)
		s.notes = append(s.notes, fmt.Sprintf("%v is left out, as it is slow to simulate under ecmp; give --op %[1]v and a few sizes", c.op))
	}
	return slow
}

func (s *search) enterRivals(ctx context.Context) error {
	choseAlgorithms := len(predict.VariablesOf(s.Fixed).Beyond(predict.VariablesOf(s.base))) > 0
	var wanted [][]predict.Answer
	for _, c := range s.contests {
		if choseAlgorithms {
			c.given = s.try(c, s.Fixed)
			wanted = append(wanted, differing(c.given, c.defaults()))
		}
		if s.Brief && c.rare {
			continue
		}
		c.candidates = s.library.Candidates(c.op, s.base)
		for _, candidate := range c.candidates[1:] {
			trials := s.try(c, candidate)
			c.trials, wanted = append(c.trials, trials), append(wanted, differing(trials, c.defaults()))
		}
	}
	if err := s.cache.Time(ctx, slices.Concat(wanted...)...); err != nil {
		return err
	}
	for _, c := range s.contests {
		for _, trials := range c.trials {
			if i := slices.IndexFunc(trials, trial.TooLarge); i >= 0 {
				s.notes = append(s.notes, fmt.Sprintf("some candidates for %v were not timed: %v", c.op, trials[i].Refusal))
				s.incomplete = true
				break
			}
		}
	}
	return nil
}
