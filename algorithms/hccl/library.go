// Package hccl says what HCCL runs on the classic Ascend products: A3, A2, 910 and 300I.
//
// A call goes through HCCL's own three stages. Each op gets a level1 and a level2 algorithm
// (levels.go). An ordered table picks the executor (select_*.go). The executor narrows the levels to
// what it implements and composes phases (exec_*.go) in loops of the staging buffer.
//
// The rules follow HCCL's open source, for single calls and captured ones. What differs between its
// releases is data (releases.go), from which the tables are built.
package hccl

import (
	"errors"
	"fmt"

	"hcclsim/algorithms"
	"hcclsim/internal/input"
	"hcclsim/internal/schedule"
	"hcclsim/model"
	"hcclsim/model/env"
	"hcclsim/topology"
)

type library struct {
	product product
	layout  layout
	devices topology.Devices
	parts   *parts
	release model.Release // as the user named it
	rules   *rules
}

// New returns HCCL on a group of ranks, or the reason why HCCL would not form that communicator.
func New(group *topology.Group) (algorithms.Library, error) {
	product, ok := products[group.Product()]
	if !ok {
		return nil, refusal(fmt.Sprintf("HCCL does not run on %s", group.Product()), "choose an Ascend product")
	}
	layout := layoutOf(group, product.module)
	if product.accepts != nil {
		if err := product.accepts(&layout); err != nil {
			return nil, err
		}
	}
	l := library{product: product, layout: layout, devices: group.Devices(), parts: newParts(&layout)}
	return l.under(group.Cluster().Release()), nil
}

// Release implements algorithms.Versioned.
func (l *library) Release() model.Release { return l.release.Rules() }

// Under implements algorithms.Versioned.
func (l *library) Under(release model.Release) algorithms.Library { return l.under(release) }

func (l *library) under(release model.Release) *library {
	other := *l
	other.release, other.rules = release, rulesOf(release.Rules())
	return &other
}

// Shape implements algorithms.Shaped. Device numbers matter only through the wiring.
func (l *library) Shape() string {
	shape := l.layout
	shape.firstDevices = nil
	return fmt.Sprint(shape, l.product.level0(&l.layout), l.Release())
}

// Terms implements algorithms.Library.
func (l *library) Terms() algorithms.Terms {
	return algorithms.Terms{Name: "HCCL", Choosers: []string{env.AlgoName}, Buffer: env.BuffSizeName, Option: "hccl_algo"}
}

// Run implements algorithms.Library.
func (l *library) Run(call model.Call, settings env.Settings) (algorithms.Run, error) {
	run, err := l.run(call, settings)
	if cause, refused := errors.AsType[*input.Error](err); refused {
		return run, l.refusalOf(call, settings, *cause)
	}
	return run, err
}

// refusalOf asks every release for the call, and adds to the cause those in which it does not run.
func (l *library) refusalOf(call model.Call, settings env.Settings, cause input.Error) *algorithms.Refusal {
	var failing []model.Release
	for _, release := range model.Releases() {
		if _, err := l.under(release).run(call, settings); err != nil {
			failing = append(failing, release)
		}
	}
	cause.Problem += " (" + affected(failing) + ")"
	return &algorithms.Refusal{Cause: &cause, Releases: failing}
}

func (l *library) run(call model.Call, settings env.Settings) (algorithms.Run, error) {
	q, err := l.ask(call, settings)
	if err != nil {
		return algorithms.Run{}, err
	}
	return q.run()
}

func (q *query) run() (algorithms.Run, error) {
	chosen := q.choose()
	run := chosen.executor
	if refused := chosen.refusal(q); refused != nil {
		return algorithms.Run{}, refused
	}
	reason := chosen.reason(q) // before the executor changes the query
	if run.aicpu {
		q.driver = model.AICPUDriver
	}
	q.narrowLevels(run)
	loops, err := q.cut(run)
	if err != nil {
		return algorithms.Run{}, err
	}
	choice := q.choice(run)
	return algorithms.Run{
		Choice:   choice,
		Loops:    loops.Count(),
		Reason:   reason,
		Notes:    q.notes(run, choice),
		Variant:  q.variant(run, loops),
		Retries:  q.retry,
		NoRetry:  q.noRetry,
		Schedule: func() schedule.Schedule { return q.build(run, loops) },
	}, nil
}
