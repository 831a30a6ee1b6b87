package hccl

import (
	"fmt"

	"hcclsim/algorithms"
	"hcclsim/algorithms/internal/compose"
	"hcclsim/internal/input"
	"hcclsim/internal/schedule"
	"hcclsim/model"
	"hcclsim/model/env"
)

// executor is one of HCCL's ways to run an op.
type executor struct {
	name string
	// always is the algorithm of every level, in an executor that does not read HCCL_ALGO.
	always env.Algorithm
	// narrow changes the query's levels, or its grid, to what the executor implements.
	narrow    func(*query)
	pipelined bool // it implements the level value "pipeline"
	kernel    bool // it runs on the vector cores
	aicpu     bool // it is expanded on the AI CPU, whatever the expansion mode

	// limit is the most that one loop moves: of a rank's share where the op has shares, else of the
	// whole buffer. Without one the executor never loops.
	limit func(*query) model.Bytes
	// loop builds one pass through the staging buffer.
	loop func(*query, part) schedule.Schedule
	// whole, if set, builds the call out of its loops, which then do not simply follow each other.
	whole func(*query, loops) schedule.Schedule

	// outline says what is approximated, where the source was read only in outline.
	outline string
	refuse  *input.Error
}

// called is the same executor under another name.
func (e executor) called(name string) executor {
	e.name = name
	return e
}

func (e executor) within(limit func(*query) model.Bytes) executor {
	e.limit = limit
	return e
}

func (e executor) onAICPU() executor {
	e.aicpu = true
	return e
}

// narrowed changes the query before the executor's own narrowing does.
func (e executor) narrowed(first func(*query)) executor {
	then := e.narrow
	e.narrow = func(q *query) {
		first(q)
		if then != nil {
			then(q)
		}
	}
	return e
}

func (e executor) inOutline(approximation string) executor {
	e.outline = approximation
	return e
}

type (
	part  = compose.Part
	loops = compose.Loops
)

// cut divides the call into the executor's loops.
func (q *query) cut(run executor) (loops, error) {
	if run.limit == nil || q.graphMode && q.isCollective() {
		return compose.OneLoop(q.call, q.ranks), nil
	}
	limit := run.limit(q)
	if limit < q.call.DType.Size() {
		return loops{}, refusal(fmt.Sprintf("a buffer of %s is too small for %s on %d ranks", q.buffSize, q.op, q.ranks), "raise HCCL_BUFFSIZE")
	}
	return compose.Cut(q.call, q.ranks, limit), nil
}

// each runs loop on every loop's part, one after another.
func (q *query) each(l loops, loop func(*query, part) schedule.Schedule) schedule.Schedule {
	return l.Each(func(p part) schedule.Schedule { return loop(q, p) })
}

func (q *query) build(run executor, l loops) schedule.Schedule {
	if run.whole != nil {
		return l.Weigh(run.whole(q, l))
	}
	return l.Weigh(q.each(l, run.loop))
}

func (q *query) choice(run executor) algorithms.Choice {
	choice := algorithms.Choice{Executor: run.name, Short: shortName(run.name), Driver: q.driver}
	if run.kernel {
		choice.Driver = model.VectorDriver
	}
	// Recutting or regrouping may leave one server in each superpod. A flat executor is not affected.
	lostLevel1 := q.serversPerPod == 1 && (q.layout.equalServers && !q.uncut || q.regrouped) && run.always == auto
	if q.layout.hasLevel1() && !lostLevel1 && q.level1 != auto {
		choice.Level1 = q.level1.String()
	}
	if q.layout.hasLevel2() && q.level2 != auto {
		choice.Level2 = q.level2.String()
	}
	return choice
}

// variant is what the steps depend on beyond the call and the choice.
func (q *query) variant(run executor, l loops) string {
	var buffer model.Bytes
	message := q.bytes
	if run.name == groupedAllToAll.name {
		message = q.share
	}
	// The alltoall and point-to-point executors also cut messages by half of the buffer, which no loop counts.
	if l.Count() > 1 || !q.isCollective() && 2*message > q.buffSize {
		buffer = q.buffSize
	}
	return fmt.Sprint(int64(buffer), q.uncut, q.noHCCS, q.settings.IntraRoCE, q.graphMode, q.op.Reduces() && q.detOn())
}

// The limits that several executors share.

func wholeBuffer(q *query) model.Bytes { return q.buffSize }

// bufferShare is one rank's share of the staging buffer.
func bufferShare(q *query) model.Bytes { return aligned(q.buffSize / model.Bytes(q.ranks)) }

// bufferFor is bufferShare where the op has shares, else wholeBuffer.
func bufferFor(q *query) model.Bytes {
	if q.op.Shared() {
		return bufferShare(q)
	}
	return q.buffSize
}

// aligned rounds a limit down to HCCL's slice alignment, unless nothing would be left.
func aligned(limit model.Bytes) model.Bytes {
	if limit < sliceAlignment {
		return limit
	}
	return limit.RoundDown(sliceAlignment)
}

const (
	sliceAlignment = 128
	// slotAlignment is the coarser alignment of the mesh and pipeline executors' staging slots.
	slotAlignment = 16 * kib
)
