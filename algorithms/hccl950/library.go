// Package hccl950 says what HCCL runs on Ascend 950PR and 950DT.
//
// An algorithm is an engine, an executor and a template for each level. The expansion mode gives a
// chain of engines (engines.go), each with an ordered table for each op (select.go). The executor
// (executors.go) then composes the templates (templates.go) in loops of the staging buffer.
//
// The rules follow the open HCCL source of August 2026.
package hccl950

import (
	"fmt"
	"slices"
	"strings"

	"hcclsim/algorithms"
	"hcclsim/algorithms/internal/compose"
	"hcclsim/internal/input"
	"hcclsim/internal/schedule"
	"hcclsim/model"
	"hcclsim/model/env"
	"hcclsim/topology"
)

// product is all that differs between the 950s.
type product struct {
	ccuMS bool // its CCU can work through its own small buffers
}

var products = map[model.Product]product{model.Ascend950PR: {}, model.Ascend950DT: {ccuMS: true}}

type library struct {
	layout
	product    product
	groupCache *compose.GroupCache
}

// New returns HCCL on a group of 950s.
func New(group *topology.Group) (algorithms.Library, error) {
	product, ok := products[group.Product()]
	if !ok {
		return nil, &input.Error{Problem: fmt.Sprintf("the 950's HCCL does not run on %v", group.Product()), Fix: "choose 950pr or 950dt"}
	}
	return &library{layout: layoutOf(group), product: product, groupCache: &compose.GroupCache{}}, nil
}

// Shape implements algorithms.Shaped.
func (l *library) Shape() string { return fmt.Sprint(l.layout) }

// Terms implements algorithms.Library.
func (l *library) Terms() algorithms.Terms {
	return algorithms.Terms{Name: "HCCL", Choosers: []string{env.AlgoName}, Buffer: env.BuffSizeName, Warning: unnamedOps}
}

// query is one call with everything that the selection tables test.
type query struct {
	*library
	call     model.Call
	settings env.Settings
	op       model.Op
	bytes    model.Bytes // one rank's largest buffer
	// selectionSize is the size that HCCL's selectors test: bytes, but one share in an allgather or a reduce-scatter.
	selectionSize model.Bytes
}

func (l *library) ask(call model.Call, settings env.Settings) *query {
	q := &query{library: l, call: call, settings: settings, op: call.Op, bytes: call.Buffer(l.ranks)}
	if q.selectionSize = q.bytes; q.op.Plain() == model.AllGather || q.op.Plain() == model.ReduceScatter {
		q.selectionSize = call.Share(l.ranks)
	}
	return q
}

// Run implements algorithms.Library.
func (l *library) Run(call model.Call, settings env.Settings) (algorithms.Run, error) {
	q := l.ask(call, settings)
	if call.Op.Plain() == model.SendRecv || call.Op == model.Gather {
		return q.messages(), nil
	}
	picked, notes := q.choose()
	loops := q.cut(picked)
	return algorithms.Run{
		Choice: picked.choice(q.op), Loops: loops.Count(), Reason: picked.when, Variant: q.variant(loops),
		Notes:    append(notes, q.outlines(picked)...),
		Schedule: func() schedule.Schedule { return q.build(picked, loops) },
	}, nil
}

// pick is a row of an engine's table.
type pick struct {
	*engine
	row
}

func (p pick) choice(op model.Op) algorithms.Choice {
	short := strings.TrimPrefix(p.algorithm.title(), titles.executors[env.Sole])
	if p.driver != model.AICPUDriver { // the default engine goes without saying
		short = p.title + short
	}
	return algorithms.Choice{Executor: p.title + titles.ops[op] + p.algorithm.title(), Short: short, Driver: p.driver}
}

// options lists what each engine of the mode's chain has for the call. Within an engine the
// thresholds' pick comes first, so the first of all is what runs by default.
func (q *query) options() (all []pick, notes []string) {
	for _, e := range chainOf(q.settings.Mode) {
		rows, limit := e.offer(q)
		if limit != "" {
			if all == nil && q.ranks > 1 {
				notes = append(notes, fmt.Sprintf("HCCL falls back from %s, which does not cover %s", e.driver, limit))
			}
			continue
		}
		for _, r := range rows {
			all = append(all, pick{e, r})
		}
	}
	return all, notes
}

// choose filters the options by HCCL_ALGO, if the cost-based selector decides.
func (q *query) choose() (pick, []string) {
	options, notes := q.options()
	usual, selector := options[0], q.settings.Selector
	clause := selector.Clauses[q.op]
	if !selector.On || !env.SelectorCovers(q.op) || q.ranks == 1 {
		return usual, notes
	}
	const costModel = "HCCL's own cost model, which is not reproduced, decides"
	admitted := slices.DeleteFunc(options, func(p pick) bool { return !clause.Admits(p.executor, p.templates) })
	switch {
	case clause == env.Clause{}:
		return usual, append(notes, fmt.Sprintf("with %s=1, %s for %s; this is the thresholds' choice", env.SelectorName, costModel, q.op))
	case len(admitted) == 0:
		return usual, append(notes, fmt.Sprintf("%s is not known to exist for this call, and HCCL does not report a clause that it cannot use; this is the thresholds' choice", clause))
	}
	picked := admitted[0]
	if slices.ContainsFunc(admitted, func(p pick) bool { return p.clause() != picked.clause() }) {
		notes = append(notes, fmt.Sprintf("%s admits several algorithms, among which %s", clause, costModel))
	}
	if picked.engine != usual.engine {
		notes = append(notes, fmt.Sprintf("HCCL falls back from %s, which has no %s", usual.driver, clause))
	}
	if picked.sizes == nil {
		notes = append(notes, fmt.Sprintf("it is not confirmed that HCCL offers %s on this layout", picked.clause()))
	}
	if picked.engine != usual.engine || picked.clause() != usual.clause() {
		picked.when = env.AlgoName + " asks for " + clause.String()
	}
	return picked, notes
}

// unnamedOps warns that the switch which HCCL_ALGO needs changes other ops too.
const unnamedOps = env.SelectorName + "=1 hands any allreduce, allgather or reducescatter that " + env.AlgoName +
	" does not name to HCCL's own cost model, which may not pick the default shown here. Rules from --tuner-rules cover all three."

// outlines says which parts of the answer rest on less than HCCL's source.
func (q *query) outlines(p pick) []string {
	notes := []string{p.row.outline, p.engine.outline}
	if p.engine != &aicpu && q.op != model.AllReduce {
		notes = append(notes, fmt.Sprintf("the limits of %s are known for allreduce, and assumed for %s", p.driver, q.op))
	}
	if q.op != q.op.Plain() {
		notes = append(notes, fmt.Sprintf("%s is assumed to follow the thresholds of %s", q.op, q.op.Plain()))
	}
	if q.call.ZeroCopy {
		notes = append(notes, "zero-copy has no effect on the 950")
	}
	return slices.DeleteFunc(notes, func(note string) bool { return note == "" })
}

// messages is the run of the ops that HCCL makes of sends and receives.
func (q *query) messages() algorithms.Run {
	pairs, size, name := q.call.Messages(q.ranks), q.bytes, titles.ops[q.op]
	note := "sends are modelled in waves through the staging buffer: each rank sends one message and receives one at a time"
	if q.op == model.Gather {
		pairs, size, name = compose.ToRoot(q.ranks, q.call.Root), q.call.Share(q.ranks), titles.ops[model.BatchSendRecv]
		note = compose.GatherOutline
	}
	buffer := q.settings.Buffer()
	loops := compose.Loops{Total: size, Limit: buffer}
	return algorithms.Run{
		Choice: algorithms.Choice{Executor: aicpu.title + name, Driver: aicpu.driver},
		Loops:  loops.Count(), Variant: q.variant(loops), Reason: "point to point", Notes: []string{note},
		Schedule: func() schedule.Schedule {
			staged := func(model.Pair) algorithms.Delivery { return algorithms.Delivery{} }
			return algorithms.Messages(pairs, size, buffer, staged).Named("send and receive")
		},
	}
}
