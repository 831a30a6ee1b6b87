package workload

import (
	"fmt"
	"slices"

	"hcclsim/internal/lists"
	"hcclsim/model"
)

// builder collects a workload's communicators in the order of their first use.
type builder struct {
	groups []*groupBuilder
	moe    *MoE
	notes  []string
}

type groupBuilder struct {
	Communicator
	held bool // it takes a buffer even if this step makes no call on it
}

func (b *builder) group(name string, groups [][]int) *groupBuilder {
	if g := b.find(name); g != nil {
		return g
	}
	g := &groupBuilder{Communicator: Communicator{Name: name, Size: len(groups[0]), Stride: lists.Stride(groups[0]), Groups: groups}}
	b.groups = append(b.groups, g)
	return g
}

func (b *builder) find(name string) *groupBuilder {
	if i := slices.IndexFunc(b.groups, func(g *groupBuilder) bool { return g.Name == name }); i >= 0 {
		return b.groups[i]
	}
	return nil
}

func (b *builder) notef(format string, args ...any) {
	b.notes = append(b.notes, fmt.Sprintf(format, args...))
}

// communicators leaves out the groups that never allocate a buffer: those of one rank, and unused ones.
func (b *builder) communicators() []Communicator {
	var used []Communicator
	for _, g := range b.groups {
		if g.Size > 1 && (g.held || len(g.Traffic) > 0) {
			used = append(used, g.Communicator)
		}
	}
	return used
}

// tensor is what one call carries.
type tensor struct {
	elements int64
	dtype    model.DType
}

func (t tensor) bytes() model.Bytes { return model.Bytes(t.elements) * t.dtype.Size() }

func (t tensor) times(factor int) tensor { return tensor{t.elements * int64(factor), t.dtype} }

func (t tensor) over(parts int) tensor { return tensor{ceilDiv(t.elements, int64(parts)), t.dtype} }

func (t tensor) call(op model.Op) model.Call {
	return model.Call{Op: op, Bytes: t.bytes(), DType: t.dtype}
}

// add records count calls, of which hidden can run behind compute.
func (g *groupBuilder) add(source string, op model.Op, t tensor, count, hidden int) {
	g.record(Traffic{Source: source, Call: t.call(op), Count: count, Hidden: hidden})
}

func (g *groupBuilder) record(traffic Traffic) {
	if traffic.Count == 0 || traffic.Call.Bytes == 0 {
		return
	}
	for i := range g.Traffic {
		t := &g.Traffic[i]
		a, b := t.Call, traffic.Call
		if t.Source == traffic.Source && a.Op == b.Op && a.Bytes == b.Bytes && a.DType == b.DType && a.Captured == b.Captured {
			t.Count += traffic.Count
			t.Hidden += traffic.Hidden
			return
		}
	}
	g.Traffic = append(g.Traffic, traffic)
}

// countIf is count if the condition holds, and otherwise none.
func countIf(condition bool, count int) int {
	if condition {
		return count
	}
	return 0
}

func ceilDiv[N int | int64](a, b N) N { return (a + b - 1) / b }
