package hccl950

import (
	"slices"
	"strconv"

	"hcclsim/model"
	"hcclsim/model/env"
)

// Sizes, to keep the tables short.
const (
	kib = model.KiB
	mib = model.MiB
	gib = model.GiB
)

// row is one line of a selection table. By default the first whose layout and sizes both hold wins.
// HCCL_ALGO and the tuner can ask for any whose layout holds.
type row struct {
	when string
	on   func(*query) bool
	// sizes is nil for an algorithm that the thresholds never pick here, and that may therefore not exist here.
	sizes func(*query) bool
	algorithm
	alone   bool // no later row is on offer
	outline string
}

func rule(when string, on, sizes func(*query) bool, a algorithm) row {
	return row{when: when, on: on, sizes: sizes, algorithm: a}
}

func byName(on func(*query) bool, a algorithm) row { return row{on: on, algorithm: a} }

func only(when string, on func(*query) bool, a algorithm) row {
	return row{when: when, on: on, sizes: always, algorithm: a, alone: true}
}

func (r row) inOutline(approximation string) row {
	r.outline = approximation
	return r
}

func always(*query) bool        { return true }
func oneLevel(q *query) bool    { return q.levels == 1 }
func twoRanks(q *query) bool    { return q.levels == 1 && q.ranks == 2 }
func twoLevels(q *query) bool   { return q.levels == 2 }
func layered(q *query) bool     { return q.levels > 1 }
func threeLevels(q *query) bool { return q.levels == 3 }

// oneLevelInline is one mesh, and a reduction that its links can do on arrival.
func oneLevelInline(q *query) bool { return q.levels == 1 && !q.wide() }

func upTo(size model.Bytes) func(*query) bool {
	return func(q *query) bool { return q.selectionSize <= size }
}
func below(size model.Bytes) func(*query) bool {
	return func(q *query) bool { return q.selectionSize < size }
}
func from(size model.Bytes) func(*query) bool {
	return func(q *query) bool { return q.selectionSize >= size }
}

// perPairAbove tests factor x selectionSize / ranks^2 against a size.
func perPairAbove(factor float64, size model.Bytes) func(*query) bool {
	return func(q *query) bool { return factor*float64(q.selectionSize) > float64(size)*float64(q.ranks*q.ranks) }
}

func (q *query) wide() bool {
	return q.op.Reduces() && (q.call.DType.Size() == 8 || q.call.Reduction == model.Prod)
}

func (q *query) strict() bool {
	return q.settings.Determinism == env.Strict && q.ranks >= 3 && (q.op == model.AllReduce || q.op == model.ReduceScatter)
}

const (
	mesh, oneShot, twoShot, meshConcur = env.Mesh, env.MeshOneShot, env.MeshTwoShot, env.MeshConcur
	nhr                                = env.NHRTemplate
)

var (
	parallel = of(env.Parallel, mesh, nhr)
	sequence = of(env.Sequence, meshConcur, nhr)
)

// unusual comes before every table of the AI CPU but the alltoall's.
var unusual = []row{
	only("strict order", (*query).strict, of(env.StrictOrdered, mesh)).
		inOutline("strict order is modelled in outline: every share goes straight to its owner, which sums in order of rank"),
	only("a product or a 64-bit reduction, on several levels", func(q *query) bool { return layered(q) && q.wide() },
		sole(env.NHRAICPUReduce)).
		inOutline("the AI CPU's own sums are priced as the copy engine's, so this time is a lower limit"),
	only("meshes of unequal size", func(q *query) bool { return q.uneven }, sole(nhr)).
		inOutline("HCCL's choice for meshes of unequal size is not known, and NHR is assumed"),
	only("one rank in each server", func(q *query) bool { return layered(q) && q.ranksPerMesh == 1 }, sole(nhr)),
}

// common follows the tables of allreduce, allgather and reduce-scatter.
var common = []row{
	rule("three levels of full boards, joined by UBoE", func(q *query) bool { return q.levels == 3 && q.uboe && q.fullBoards }, always,
		of(env.Pipelined, mesh, nhr, nhr)).
		inOutline(pipelineOutline),
	rule("three levels", threeLevels, always, of(env.Sequence, meshConcur, nhr, nhr)),
	byName(func(q *query) bool { return !q.wide() }, sole(nhr)),
	byName(oneLevelInline, of(env.Concurrent, mesh, nhr)),
	byName(twoLevels, of(env.Pipelined, mesh, nhr)).inOutline(pipelineOutline),
}

// upperLevels covers the rooted ops beyond one mesh.
var upperLevels = []row{
	rule("two levels", twoLevels, always, parallel),
	rule("three levels", threeLevels, always, parallel).inOutline("HCCL's choice on three levels is not known, and that of two is assumed"),
}

var aicpuTables = [model.OpCount][]row{
	model.AllReduce: slices.Concat(unusual, []row{
		rule("two ranks, from 8 MiB", twoRanks, from(8*mib), sole(meshConcur)),
		rule("one level, up to 8 MiB", oneLevel, upTo(8*mib), sole(oneShot)),
		rule("one level, 8 S / N^2 above 32 MiB", oneLevelInline, perPairAbove(8, 32*mib), sole(env.MeshChunkTwoShot)),
		rule("one level, above 8 MiB", oneLevel, always, sole(twoShot)),
		rule("two levels, up to 32 MiB", twoLevels, upTo(32*mib), sole(nhr)),
		rule("two levels, up to 4 GiB", twoLevels, upTo(4*gib), parallel),
		rule("two levels, above 4 GiB", twoLevels, always, sequence),
	}, common),
	model.AllGather: slices.Concat(unusual, []row{
		rule("two ranks, shares from 4 MiB", twoRanks, from(4*mib), sole(meshConcur)),
		rule("one level, above 1 GiB", oneLevel, func(q *query) bool { return q.bytes > gib }, sole(meshConcur)),
		rule("one level, up to 1 GiB", oneLevel, always, sole(mesh)),
	}, sharedOnTwoLevels(1024, mib), common),
	model.ReduceScatter: slices.Concat(unusual, []row{
		rule("two ranks, shares from 4 MiB", twoRanks, from(4*mib), sole(meshConcur)),
		rule("one level, S (8 / N)^2 above 16 MiB", oneLevelInline, perPairAbove(64, 16*mib), sole(env.MeshChunk)),
		rule("one level", oneLevel, always, sole(mesh)),
	}, sharedOnTwoLevels(256, 4*mib), common),
	model.Broadcast: slices.Concat(unusual, upperLevels, []row{rule("one level", oneLevel, always, sole(twoShot))}),
	model.Reduce: slices.Concat(unusual, upperLevels, []row{
		rule("one level, below 8 MiB", oneLevel, below(8*mib), sole(mesh)),
		rule("one level, from 8 MiB", oneLevel, always, sole(twoShot)),
	}),
	model.Scatter: slices.Concat(unusual, upperLevels, []row{rule("one level", oneLevel, always, sole(mesh))}),
	model.AllToAll: {
		rule("one level, up to 150 MiB", oneLevel, upTo(150*mib), sole(env.MeshSingleChannel)),
		rule("several levels, or above 150 MiB", always, always, sole(mesh)),
	},
}

// sharedOnTwoLevels is the rows of an allgather or a reduce-scatter.
func sharedOnTwoLevels(ranks int, smallShare model.Bytes) []row {
	return []row{
		rule("two levels, from "+strconv.Itoa(ranks)+" ranks and 1 GiB", twoLevels,
			func(q *query) bool { return q.ranks >= ranks && q.bytes >= gib }, parallel),
		rule("two levels, shares up to "+smallShare.String(), twoLevels, upTo(smallShare), sole(nhr)),
		rule("two levels, up to 4 GiB", twoLevels, func(q *query) bool { return q.bytes <= 4*gib }, parallel),
		rule("two levels, above 4 GiB", twoLevels, always, sequence),
	}
}

func aicpuTable(op model.Op) []row { return aicpuTables[op] }

// direct is what the other engines are assumed to run on all ranks at once.
func direct(op model.Op) algorithm {
	if op == model.Broadcast || op == model.Reduce {
		return sole(twoShot)
	}
	return sole(mesh)
}

func aivTable(op model.Op) []row {
	if op != model.AllReduce {
		return []row{rule("AIV", always, always, direct(op))}
	}
	small := func(q *query) bool { return q.selectionSize < 128*kib || q.ranks > 8 && q.selectionSize < 512*kib }
	return []row{
		rule("AIV, below 128 KiB (512 KiB above 8 ranks)", always, small, sole(oneShot)),
		rule("AIV, from 128 KiB (512 KiB above 8 ranks)", always, always, sole(twoShot)),
	}
}

func ccuMSTable(op model.Op) []row {
	if op != model.AllReduce {
		return []row{rule("CCU_MS", always, always, direct(op))}
	}
	return []row{
		rule("CCU_MS, below 512 KiB", always, below(512*kib), sole(oneShot)),
		rule("CCU_MS, from 512 KiB", always, always, sole(mesh)),
	}
}

func ccuSchedTable(op model.Op) []row {
	total := func(size model.Bytes) func(*query) bool { return func(q *query) bool { return q.bytes <= size } }
	rows := []row{
		rule("CCU_SCHED, one level, 8 S / N^2 up to 8 MiB", oneLevel, func(q *query) bool { return !perPairAbove(8, 8*mib)(q) }, direct(op)),
	}
	if !env.SelectorCovers(op) {
		return rows
	}
	few := func(q *query) bool { return twoLevels(q) && q.ranks < 64 }
	many := func(q *query) bool { return twoLevels(q) && q.ranks >= 64 }
	meshes := of(env.Sequence, mesh, mesh)
	return append(rows,
		rule("CCU_SCHED, under 64 ranks, up to 512 KiB", few, total(512*kib), sole(mesh)),
		rule("CCU_SCHED, under 64 ranks, up to 64 MiB", few, total(64*mib), meshes),
		rule("CCU_SCHED, up to 16 MiB on 64 ranks or 32 MiB on more", many,
			func(q *query) bool { return q.bytes <= 16*mib || q.ranks > 64 && q.bytes <= 32*mib }, meshes),
		rule("CCU_SCHED, from 64 ranks, up to 64 MiB", many, total(64*mib), parallel))
}
