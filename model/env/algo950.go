package env

import (
	"fmt"
	"slices"
	"strings"

	"hcclsim/model"
)

// Executor is how an algorithm of the 950 combines its templates.
type Executor string

// The executors.
const (
	Sole          Executor = "sole"
	Sequence      Executor = "sequence"
	Parallel      Executor = "parallel"
	Pipelined     Executor = "pipeline"
	Concurrent    Executor = "concur"
	StrictOrdered Executor = "strictordered"
)

// Template is what an algorithm of the 950 runs on one level.
type Template string

// The templates that a prediction can use.
const (
	Mesh              Template = "mesh"
	MeshOneShot       Template = "meshoneshot"
	MeshTwoShot       Template = "meshtwoshot"
	MeshChunk         Template = "meshchunk"
	MeshChunkTwoShot  Template = "meshchunktwoshot"
	MeshConcur        Template = "meshconcur"
	MeshSingleChannel Template = "meshsinglechannel"
	NHRTemplate       Template = "nhr"
	NHRAICPUReduce    Template = "nhraicpureduce"
)

var (
	executorNames = []string{string(Sole), string(Sequence), string(Parallel), string(Pipelined), string(Concurrent), string(StrictOrdered)}
	// lateTemplateNames came after August 2026.
	lateTemplateNames = []string{string(MeshSingleChannel), "meshmultijetty", "nhrmultijetty", "pairwise"}
	templateNames     = append([]string{
		string(Mesh), string(MeshOneShot), string(MeshTwoShot), string(MeshChunk), string(MeshChunkTwoShot), string(MeshConcur),
		string(NHRTemplate), string(NHRAICPUReduce), "mesh2die", "meshmultilink", "nhrmultilink", "meshconcurrent",
	}, lateTemplateNames...)
	// clauseOps are the ops that a clause can name.
	clauseOps = []model.Op{
		model.AllReduce, model.AllGather, model.AllGatherV, model.ReduceScatter, model.ReduceScatterV,
		model.Broadcast, model.Reduce, model.Scatter, model.AllToAll, model.AllToAllV, model.AllToAllVC,
	}
)

// Clause is what the 950's HCCL_ALGO says of one op: a filter on its algorithms. The zero value admits all.
type Clause struct {
	not      bool
	executor Executor
	levels   [4]term
}

// term is what a clause says of one level. Without a template it says nothing.
type term struct {
	not      bool
	template Template
}

// Only is the clause that admits one algorithm.
func Only(executor Executor, templates ...Template) Clause {
	c := Clause{executor: executor}
	for level, template := range templates {
		c.levels[level].template = template
	}
	return c
}

// Admits reports whether an algorithm passes the filter.
func (c Clause) Admits(executor Executor, templates []Template) bool {
	if c == (Clause{}) {
		return true
	}
	matches := executor == c.executor
	for level, t := range c.levels {
		if t.template != "" && (level < len(templates) && templates[level] == t.template) == t.not {
			matches = false
		}
	}
	return matches != c.not
}

// String writes the clause without its op. It is empty for the zero value.
func (c Clause) String() string {
	negated := func(not bool, text string) string { return when(not, "not(") + text + when(not, ")") }
	var terms []string
	for level, t := range c.levels {
		if t.template != "" {
			terms = append(terms, when(level > len(terms), levelNames[level]+"=")+negated(t.not, string(t.template)))
		}
	}
	return when(c != Clause{}, negated(c.not, fmt.Sprintf("%s{%s}", c.executor, strings.Join(terms, ","))))
}

// Selector is the 950's cost-based selector, through which alone HCCL_ALGO and the tuner plugin act.
type Selector struct {
	On      bool // HCCL_USE_NEW_SELECTOR=1
	Clauses [model.OpCount]Clause
}

// SelectorCovers reports whether the selector of August 2026 decides for an op. Later ones decide for more.
func SelectorCovers(op model.Op) bool {
	return op == model.AllReduce || op == model.AllGather || op == model.ReduceScatter
}

// algo writes the clauses as a value of HCCL_ALGO.
func (s Selector) algo() string {
	first := s.Clauses[clauseOps[0]]
	if !slices.ContainsFunc(clauseOps, func(op model.Op) bool { return s.Clauses[op] != first }) {
		return first.String()
	}
	var clauses []string
	for _, op := range clauseOps {
		if s.Clauses[op] != (Clause{}) {
			clauses = append(clauses, op.String()+":"+s.Clauses[op].String())
		}
	}
	return strings.Join(clauses, ";")
}

func (s Selector) facts() []Fact {
	facts := []Fact{{"selector", either(s.On, "costs", "thresholds")}}
	for _, op := range clauseOps {
		obeyed := when(SelectorCovers(op), s.Clauses[op].String())
		facts = append(facts, Fact{op.String() + ".algo", either(obeyed == "", "auto", obeyed)})
	}
	return facts
}

// Split is a value of HCCL_ALG_MULTIPLE_DIMENSION_SPLIT_RATIO.
type Split struct {
	set       bool
	meshFirst float64
}

// MeshFirst is the share of the data that the parallel executor sends through the mesh first.
func (s Split) MeshFirst() float64 {
	if !s.set {
		return 0.5
	}
	return s.meshFirst
}
