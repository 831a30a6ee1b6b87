// Package hccl says what HCCL runs on the classic Ascend products: A3, A2, 910 and 300I.
//
// A call goes through HCCL's own three stages. Each op gets a level1 and a level2 algorithm
// (levels.go). An ordered table picks the executor (select_*.go). The executor narrows the levels to
// what it implements and composes phases (exec_*.go) in loops of the staging buffer.
//
// The rules follow the open HCCL and HCOMM sources of August 2026, in single-operator mode.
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
	other.release = release
	return &other
}

// Shape implements algorithms.Shaped. Device numbers matter only through the wiring.
func (l *library) Shape() string {
	shape := l.layout
	shape.firstDevices = nil
	return fmt.Sprint(shape, l.product.level0(&l.layout))
}

// Terms implements algorithms.Library.
func (l *library) Terms() algorithms.Terms {
	return algorithms.Terms{Name: "HCCL", Choosers: []string{env.AlgoName}, Buffer: env.BuffSizeName}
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
	return &algorithms.Refusal{Cause: &cause, Releases: failing}
}

func (l *library) run(call model.Call, settings env.Settings) (algorithms.Run, error) {
	q, err := l.ask(call, settings)
	if err != nil {
		return algorithms.Run{}, err
	}
	chosen := q.choose()
	run := chosen.executor
	if run.refuse != nil {
		return algorithms.Run{}, run.refuse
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
		Reason:   chosen.when,
		Notes:    q.notes(run, choice),
		Retries:  q.retry,
		NoRetry:  q.noRetry,
		Schedule: func() schedule.Schedule { return q.build(run, loops) },
	}, nil
}

// row is one line of a selection table. The first row that holds wins, so every table ends with
// one that always does.
type row struct {
	when     string
	holds    func(*query) bool
	executor executor
}

func always(*query) bool { return true }

// choose walks the tables that apply to the call: those for unusual layouts, then the op's own.
func (q *query) choose() *row {
	for _, table := range [...][]row{anyProduct, q.product.layouts, q.product.tables[q.op]} {
		for i := range table {
			if table[i].holds(q) {
				return &table[i]
			}
		}
	}
	panic("hccl: the table for " + q.op.String() + " has no last row")
}

func refusal(problem, fix string) *input.Error { return &input.Error{Problem: problem, Fix: fix} }

// refused is the executor of a row that HCCL answers with an error.
func refused(problem, fix string) executor { return executor{refuse: refusal(problem, fix)} }
