package versus

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"hcclsim/algorithms"
	"hcclsim/algorithms/custom"
	"hcclsim/internal/input"
	"hcclsim/internal/schedule"
	"hcclsim/model"
	"hcclsim/model/env"
	"hcclsim/planner/predict"
)

// contender is a schedule with the way in which it runs a call.
type contender struct {
	Schedule
	run      func(model.Call) (algorithms.Run, error)
	standsIn bool
}

// enter lists the library's default and then the schedules, each under a name of its own.
func enter(p *predict.Predictor, settings env.Settings, schedules []Schedule, role Role) (all []contender, err error) {
	library, err := p.Library()
	open, isOpen := library.(algorithms.Open)
	switch hasLibrary := p.Group().Product().Library() != model.NoLibrary; {
	case hasLibrary && err != nil:
		return nil, err
	case role == Level1 && !isOpen:
		return nil, &input.Error{
			Field: "--schedule", Problem: fmt.Sprintf("no schedule can stand in as level1 on product %v", p.Group().Product()),
			Fix: "compare the links' times alone with --as bare",
		}
	case hasLibrary:
		all = append(all, byDefault(p, settings, library.Terms().Name, role))
	}
	for _, s := range schedules {
		taken := func(c contender) bool { return strings.EqualFold(c.Name, s.Name) }
		if s.Algorithm != nil && (slices.ContainsFunc(all, taken) || isReserved(s.Name)) {
			s.Name = "./" + strings.TrimPrefix(s.Path, "./")
			if filepath.IsAbs(s.Path) {
				s.Name = s.Path
			}
		}
		switch named, isNamed := custom.Level1Named(s.Name); {
		case slices.ContainsFunc(all, taken):
		case role == Bare:
			all = append(all, bare(p, s))
		case isNamed:
			all = append(all, throughHCCLAlgo(p, settings, named))
		default:
			all = append(all, overQueuePairs(p, settings, standingIn(open, settings, s)))
		}
	}
	return all, nil
}

// overQueuePairs splits a contender's writes as those of the library's own algorithms are.
func overQueuePairs(p *predict.Predictor, settings env.Settings, c contender) contender {
	plain := c.run
	c.run = func(call model.Call) (algorithms.Run, error) {
		run, err := plain(call)
		return p.WithQueuePairs(run, call, settings.QueuePairs), err
	}
	return c
}

func isReserved(name string) bool {
	return slices.ContainsFunc(append(algorithms.BareNames(), Default), func(known string) bool { return strings.EqualFold(known, name) })
}

func byDefault(p *predict.Predictor, settings env.Settings, library string, role Role) contender {
	if role == Level1 {
		return contender{
			Schedule: Schedule{Name: Default, How: "what " + library + " picks"},
			run:      func(call model.Call) (algorithms.Run, error) { return p.Run(call, settings) },
		}
	}
	return contender{
		Schedule: Schedule{Name: Default, How: "the transfers of what " + library + " picks, on all its levels"},
		run: func(call model.Call) (algorithms.Run, error) {
			run, err := p.Run(call, settings)
			steps := run.Schedule
			run.QueuePairs = env.QueuePairs{} // as the bare schedules beside it have one
			run.Driver, run.Schedule = model.NoDriver, func() schedule.Schedule { return algorithms.FlowsOnly(steps()) }
			return run, err
		},
	}
}

func bare(p *predict.Predictor, s Schedule) contender {
	s.How = "built in, over all the ranks"
	if s.Algorithm != nil {
		s.How = s.Path + ", proved, over all the ranks"
	}
	return contender{Schedule: s, run: func(call model.Call) (algorithms.Run, error) { return p.RunBare(s.Name, s.Algorithm, call) }}
}

// throughHCCLAlgo is an algorithm that HCCL has, as a user gets it.
func throughHCCLAlgo(p *predict.Predictor, settings env.Settings, named env.Algorithm) contender {
	run := func(call model.Call) (algorithms.Run, error) {
		own := settings
		own.Algo = algorithms.NamingLevel1(settings.Algo, call.Op, named)
		run, err := p.Run(call, own)
		if obeyed := run.Level1 == named.String() || named == env.AHCBroke && run.Level1 == env.AHC.String(); err != nil || obeyed {
			return run, err
		}
		if run.Level1 == "" {
			return run, notObeyed(fmt.Sprintf("HCCL picks %s, which has no level1 here", run.Executor))
		}
		return run, notObeyed(fmt.Sprintf("HCCL does not obey level1:%v, and runs %s in %s", named, run.Level1, run.Executor))
	}
	how := fmt.Sprintf("HCCL's own, as level1:%v in HCCL_ALGO runs it, with any form for small sizes", named)
	return contender{Schedule: Schedule{Name: named.String(), How: how}, run: run}
}

func standingIn(library algorithms.Open, settings env.Settings, s Schedule) contender {
	standIn, origin := algorithms.StandIn{Name: s.Name, Replaces: env.NHR, Steps: builtIn(s.Name)}, "built in"
	if s.Algorithm != nil {
		standIn.Replaces, standIn.Steps, origin = s.Algorithm.Replaces(), s.Algorithm.Steps, s.Path+", proved wherever it runs"
	}
	s.How = fmt.Sprintf("%s, in the executor that level1:%v picks", origin, standIn.Replaces)
	if s.Algorithm != nil && s.Algorithm.StatesTasks() {
		s.How += ". The flags and copies under its tasks are taken on trust"
	}
	return contender{
		Schedule: s, standsIn: true,
		run: func(call model.Call) (algorithms.Run, error) { return library.RunWith(call, settings, standIn) },
	}
}

// builtIn is the steps of an algorithm that HCCL_ALGO cannot name. Each member of level1 is a server.
func builtIn(name string) func(model.Op, algorithms.Data) (schedule.Schedule, error) {
	return func(op model.Op, d algorithms.Data) (schedule.Schedule, error) {
		algorithm, err := algorithms.Named(name, slices.Repeat([]int{1}, d.Ranks), nil)
		if err == nil && algorithm.For(op) == nil {
			err = &input.Error{Problem: fmt.Sprintf("%s has no %v", name, op), Fix: "leave it out"}
		}
		if err != nil {
			return schedule.Schedule{}, input.InFlag(err, "--schedule")
		}
		return algorithm.For(op)(d), nil
	}
}
