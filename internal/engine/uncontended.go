package engine

import (
	"context"

	"hcclsim/model"
)

// This file decides which steps the sweep may take.
//
// A resource is private if all the flows that ever use it have one end in common. That rank is in
// one step at a time, so flows of different steps never meet there. A step is uncontended if its
// resources are all private, and each carries only one of its flows, or one of its pairs (see pairs.go).

// owners holds, by resource, the ranks that are an end of every flow on it so far.
type owners [][2]int32

const (
	notUsed = -2
	nobody  = -1
)

func newOwners(resources int) owners {
	o := make(owners, resources)
	for i := range o {
		o[i] = [2]int32{notUsed, notUsed}
	}
	return o
}

func (o owners) note(t *table, r *rows) {
	for i, ends := range r.flows {
		for _, at := range t.route(r, i) {
			owner := &o[at]
			if owner[0] == notUsed {
				*owner = [2]int32{ends.src, ends.dst}
			}
			if owner[0] != ends.src && owner[0] != ends.dst {
				owner[0] = nobody
			}
			if owner[1] != ends.src && owner[1] != ends.dst {
				owner[1] = nobody
			}
		}
	}
}

func (o owners) shared(at int32) bool { return o[at] == [2]int32{nobody, nobody} }

func (o owners) allPrivate(t *table, r *rows) bool {
	for i := range r.flows {
		for _, at := range t.route(r, i) {
			if o.shared(at) {
				return false
			}
		}
	}
	return true
}

// findUncontended marks the patterns that would make an uncontended step on their own.
func (a *analysis) findUncontended(ctx context.Context, c *compiler, o owners) error {
	var shared linkSet
	for at, r := range a.partition.pooled {
		if o.shared(int32(at)) {
			shared |= 1 << r.Link
		}
	}
	a.allPrivate = shared == 0
	var scratch rows
	for i, t := range a.tables {
		if err := ctx.Err(); err != nil {
			return err
		}
		a.uncontended[i] = (t.crowd <= 1 || t.pairing != nil) && (t.links&shared == 0 || o.allPrivate(t, c.rowsOf(t, &scratch)))
	}
	return nil
}

// clash reports whether two patterns may use the same resource.
func (a *analysis) clash(first, second int32) bool {
	t, u := a.tables[first], a.tables[second]
	if t.links&u.links == 0 {
		return false
	}
	if t.rows == nil || u.rows == nil {
		return true
	}
	pair := [2]int32{first, second}
	if known, ok := a.clashes.Load(pair); ok {
		return known == true
	}
	used := make([]bool, len(a.partition.pooled))
	for i := range t.size {
		for _, at := range t.route(t.rows, i) {
			used[at] = true
		}
	}
	found := false
	for i := range u.size {
		for _, at := range u.route(u.rows, i) {
			found = found || used[at]
		}
	}
	a.clashes.Store(pair, found)
	return found
}

// contents says which sorts of step a part of a program has. Uncontended local work is neither.
type contents struct{ uncontended, busy, paired bool }

func (r *Replay) contentsOf(step *op) contents {
	transfers := r.transfersOf(step)
	var links linkSet
	paired := false
	for i, l := range transfers {
		if !r.uncontended[l.pattern] {
			return contents{busy: true}
		}
		for _, other := range transfers[:i] {
			if r.clash(other.pattern, l.pattern) {
				return contents{busy: true}
			}
		}
		links |= r.tables[l.pattern].links
		paired = paired || r.tables[l.pattern].pairing != nil
	}
	return contents{uncontended: links&^(1<<model.Memory) != 0, paired: paired}
}

// markBusySpans finds the longest runs of ops in from..to that have no uncontended flows between ranks.
// Local work between busy steps goes with them, since more busy spans are more likely to overlap.
func (r *Replay) markBusySpans(from, to int32) contents {
	var all contents
	var busySpan *op
	for pc := from; pc < to; pc = r.ops[pc].next {
		o := &r.ops[pc]
		var has contents
		switch o.kind {
		case stepOp:
			has = r.contentsOf(o)
		case loopOp:
			has = r.markBusySpans(pc+1, o.next-1)
		default: // a fork, whose streams may compete
			has.busy, o.solo = true, r.soloBranch(pc)
		}
		all = contents{all.uncontended || has.uncontended, all.busy || has.busy, all.paired || has.paired}
		if has.uncontended {
			busySpan = nil
		} else if has.busy {
			if busySpan == nil {
				busySpan = o
			}
			busySpan.busySpanEnd = o.next
		}
	}
	return all
}
