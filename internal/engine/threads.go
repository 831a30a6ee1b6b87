package engine

import "math"

// thread is one stream of one rank, at index lane*ranks + rank. It stands at a step or at a fork.
// Two ends of a flow have met when their threads have the same seq.
type thread struct {
	seq     int64 // or idle
	pc      int32
	pending int32 // unfinished flows of its step, or branches of its fork
	rank    int32
}

const idle = -1

// front is the earliest unfinished step, which decides the phase that time belongs to.
type front struct {
	seq     int64
	phase   int32
	threads int // that still stand there; if none, the rest is out of date
}

// walk takes a thread from the op at pc to the next place where it must wait.
func (m *machine) walk(id, pc int32, seq int64) {
	t := &m.threads[id]
	idleSince := seq
	for pc != m.stop {
		o := &m.ops[pc]
		switch o.kind {
		case stepOp, forkOp:
			t.pc, t.seq = pc, seq
			if o.kind == stepOp {
				m.enter(id, o)
			} else {
				m.fork(id, o)
			}
			if t.pending > 0 {
				return
			}
			pc, seq = o.next, seq+o.steps
		case loopOp, branchOp:
			pc++
		case loopEndOp:
			loop := &m.ops[o.loop]
			left := loop.steps - m.within(loop, seq-1) - 1
			if left == 0 || seq-idleSince >= loop.body { // with no part in one turn, it has none in any
				pc, seq = loop.next, seq+left
			} else {
				pc = o.loop + 1
				m.noteTurn(id, loop, seq+left)
			}
		case branchEndOp:
			t.seq = idle
			m.noteBranchEnd(pc)
			m.release(o.lane*int32(m.ranks()) + t.rank)
			return
		}
	}
	t.seq = idle
	m.clock[t.rank] = m.now + m.skipped
}

// enter starts those of the thread's flows whose other end is already there.
func (m *machine) enter(id int32, step *op) {
	t := &m.threads[id]
	lane := id - t.rank
	m.work += visitWork
	if m.tracer != nil {
		m.tracer.entered[id] = m.now
	}
	for l := step.firstTransfer; l < step.endTransfer; l++ {
		pattern := m.transfers[l].pattern
		table := m.tables[pattern]
		if t.rank < table.low || t.rank > table.high {
			continue
		}
		rows := m.onDemand.visit(pattern, table)
		mine := rows.ends[rows.first[t.rank]:rows.first[t.rank+1]]
		t.pending += int32(len(mine))
		for _, end := range mine {
			if m.threads[lane+end.peer].seq == t.seq {
				m.start(l, rows, end.flow, lane)
			}
		}
	}
}

func (m *machine) fork(id int32, fork *op) {
	t := &m.threads[id]
	t.pending = 1 // keeps a branch that ends at once from resuming the thread
	for pc := t.pc + 1; pc < fork.next; pc = m.ops[pc].next {
		branch := &m.ops[pc]
		t.pending++
		m.walk(branch.lane*int32(m.ranks())+t.rank, pc, t.seq+branch.seq-fork.seq)
	}
	t.pending--
}

// release tells a thread that one thing it waits for has ended.
func (m *machine) release(id int32) {
	t := &m.threads[id]
	if t.pending--; t.pending > 0 {
		return
	}
	o := &m.ops[t.pc]
	if t.seq == m.front.seq && o.kind == stepOp {
		m.front.threads--
	}
	if m.tracer != nil && o.kind == stepOp {
		m.tracer.leave(m, id, o)
	}
	m.walk(id, o.next, t.seq+o.steps)
}

// earliest brings the front up to date.
func (m *machine) earliest() front {
	if m.front.threads > 0 {
		return m.front
	}
	found := front{seq: math.MaxInt64}
	for i := range m.threads {
		t := &m.threads[i]
		if t.seq == idle || t.seq > found.seq || m.ops[t.pc].kind != stepOp {
			continue
		}
		if t.seq < found.seq {
			found = front{seq: t.seq, phase: m.ops[t.pc].phase}
		}
		found.threads++
	}
	if found.threads > 0 {
		m.front = found
	}
	return m.front
}
