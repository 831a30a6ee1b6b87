package env

import (
	"slices"
	"strings"

	"hcclsim/model"
)

// Algorithm is a name that HCCL_ALGO can give to a level.
type Algorithm uint8

// The algorithms. Auto stands for a level that is left out or written NA.
const (
	Auto Algorithm = iota
	Null
	Ring
	HDR
	NHR
	NHRV1
	NB
	AHC
	AHCBroke
	Pipeline
	Pairwise
	FullMesh
)

var algorithmNames = []string{
	Auto: "NA", Null: "null", Ring: "ring", HDR: "H-D_R", NHR: "NHR", NHRV1: "NHR_V1", NB: "NB",
	AHC: "AHC", AHCBroke: "AHC_BROKE", Pipeline: "pipeline", Pairwise: "pairwise", FullMesh: "fullmesh",
}

// String spells the algorithm as HCCL_ALGO does.
func (a Algorithm) String() string { return algorithmNames[a] }

// Levels is one clause of HCCL_ALGO: what it asks for within a server, between servers and between superpods.
type Levels struct {
	// Level0NA says that level0:NA was written, without which HCCL does not obey level1:pairwise.
	Level0NA               bool
	Level0, Level1, Level2 Algorithm
}

// String writes the clause. It is empty if nothing is set.
func (l Levels) String() string {
	var items []string
	for level, algorithm := range []Algorithm{l.normal().Level0, l.Level1, l.Level2} {
		if algorithm != Auto || level == 0 && l.Level0NA {
			items = append(items, levelNames[level]+":"+algorithm.String())
		}
	}
	return strings.Join(items, ";")
}

// normal resolves the one contradiction that the fields allow.
func (l Levels) normal() Levels {
	if l.Level0NA {
		l.Level0 = Auto
	}
	return l
}

// keyedOps are the ops that a clause can name, by their own names.
var keyedOps = [...]model.Op{
	model.AllReduce, model.AllGather, model.ReduceScatter, model.Broadcast, model.Reduce,
	model.Scatter, model.Gather, model.AllToAll, model.SendRecv,
}

// Algo is a value of HCCL_ALGO: one global clause, or a clause for each of some ops. It is comparable,
// and the zero value is unset.
type Algo struct {
	global Levels
	perOp  [len(keyedOps)]Levels
}

// Global is the value whose one clause covers every op.
func Global(l Levels) Algo { return Algo{global: l.normal()} }

// For is what the value asks of op. The clause for alltoall covers its V forms; no other is shared.
func (a Algo) For(op model.Op) Levels {
	if key := keyOf(op); key >= 0 && a.global == (Levels{}) {
		return a.perOp[key]
	}
	return a.global
}

// With returns the per-op form in which op has the levels l. A global clause is first written out for
// each op that can be named. Allgatherv, reducescatterv and batchsendrecv cannot: only a global clause
// reaches them, so for these With changes nothing.
func (a Algo) With(op model.Op, l Levels) Algo {
	key := keyOf(op)
	if key < 0 {
		return a
	}
	var out Algo
	for i, other := range keyedOps {
		out.perOp[i] = a.For(other).forOneOp()
	}
	out.perOp[key] = l.forOneOp()
	return out
}

// forOneOp drops level0:null, which only a global clause may hold.
func (l Levels) forOneOp() Levels {
	if l.Level0 == Null {
		l.Level0 = Auto
	}
	return l.normal()
}

func keyOf(op model.Op) int {
	if op.Plain() == model.AllToAll {
		op = model.AllToAll
	}
	return slices.Index(keyedOps[:], op)
}

// String writes the value so that parsing gives it back. It is empty if nothing is set.
func (a Algo) String() string {
	if a.global != (Levels{}) {
		return a.global.String()
	}
	var clauses []string
	for i, levels := range a.perOp {
		if levels != (Levels{}) {
			clauses = append(clauses, keyedOps[i].String()+"="+levels.String())
		}
	}
	return strings.Join(clauses, "/")
}

// obeyed leaves out what HCCL parses and then drops: level0, and pairwise without level0:NA or outside alltoall.
func (a Algo) obeyed() Algo {
	obey := func(l Levels, allToAll bool) Levels {
		if l.Level1 == Pairwise && (!l.Level0NA || !allToAll) {
			l.Level1 = Auto
		}
		l.Level0 = Auto
		return l
	}
	a.global = obey(a.global, true)
	for i, op := range keyedOps {
		a.perOp[i] = obey(a.perOp[i], op == model.AllToAll)
	}
	return a
}

// Clauses lists the value's clauses, without their ops.
func (a Algo) Clauses() []Levels {
	return slices.DeleteFunc(append([]Levels{a.global}, a.perOp[:]...), func(l Levels) bool { return l == Levels{} })
}

func (a Algo) choosesNothing() bool {
	return !slices.ContainsFunc(a.Clauses(), func(l Levels) bool { return l.Level1 != Auto || l.Level2 != Auto })
}
