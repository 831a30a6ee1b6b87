package hccl

import (
	"cmp"
	"slices"
	"sync"

	"hcclsim/internal/input"
	"hcclsim/model"
)

// row is one line of a selection table. The first row that holds wins, so every table ends with
// one that always does.
type row struct {
	condition
	executor executor
	quoted   bool // its refusal ends with the reason, which tells the user what calls it affects
}

// run completes a row.
func (c condition) run(e executor) row { return row{condition: c, executor: e} }

// refuse completes a row that HCCL answers with an error.
func (c condition) refuse(problem, fix string) row {
	return c.run(executor{refuse: refusal(problem, fix)})
}

func refusal(problem, fix string) *input.Error { return &input.Error{Problem: problem, Fix: fix} }

// reason is what --explain prints of the row.
func (r *row) reason(q *query) string { return cmp.Or(r.describe(q), "any size") }

// refusal is the error of a row that HCCL refuses, and else nil.
func (r *row) refusal(q *query) *input.Error {
	if refused := r.executor.refuse; r.quoted {
		return refusal(refused.Problem+r.describe(q), refused.Fix)
	}
	return r.executor.refuse
}

// tables has a product's table for each op, under one release.
type tables [model.OpCount][]row

// perRelease gives the tables of each known release, and builds each on first use.
func perRelease(build func(*rules) tables) map[model.Release]func() *tables {
	built := map[model.Release]func() *tables{}
	for _, release := range model.Releases() {
		built[release] = sync.OnceValue(func() *tables {
			all := build(rulesOf(release))
			for op, table := range all {
				all[op] = slices.DeleteFunc(slices.Concat(commonRows(model.Op(op)), table), func(r row) bool { return r.absent })
			}
			return &all
		})
	}
	return built
}

// commonRows come first on every product.
func commonRows(op model.Op) []row {
	return []row{
		is("a single rank only copies its input to its output", func(q *query) bool { return q.ranks == 1 }).run(singleRank),
		when(has(op == model.SendRecv), because("send and receive have no choice of algorithm")).run(sendRecv),
		when(has(op == model.BatchSendRecv), because("batched sends and receives have no choice of algorithm")).run(batchSendRecv),
		when(has(op == model.Gather), because("HCCL has no gather call")).run(gatherBySends),
	}
}

// table is the rows for the call's op.
func (q *query) table() []row { return q.product.tables[q.Release()]()[q.op] }

// choose finds the first row that holds.
func (q *query) choose() *row {
	table := q.table()
	for i := range table {
		if table[i].holds(q) {
			return &table[i]
		}
	}
	panic("hccl: the table for " + q.op.String() + " has no last row")
}
