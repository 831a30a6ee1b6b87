package hccl950

import (
	"fmt"
	"slices"

	"hcclsim/algorithms"
	"hcclsim/algorithms/internal/compose"
	"hcclsim/internal/schedule"
	"hcclsim/model"
	"hcclsim/model/env"
)

// cut divides the call into the algorithm's loops.
func (q *query) cut(p pick) compose.Loops {
	if !p.buffered {
		return compose.OneLoop(q.call, q.ranks)
	}
	return compose.Cut(q.call, q.ranks, q.settings.Buffer()/model.Bytes(job{q, p}.scratch()))
}

// variant is what the steps depend on beyond the call and the choice.
func (q *query) variant(loops compose.Loops) string {
	return fmt.Sprint(int64(min(loops.Limit, loops.Total)), q.settings.Split.MeshFirst())
}

// scratch is how many times a loop's size the algorithm needs of the buffer.
func (j job) scratch() int {
	switch {
	case j.op.Shared(), j.inOneShot():
		return j.ranks
	case j.op.Reduces() && (j.templates[0] == twoShot || j.templates[0] == env.MeshChunkTwoShot):
		return 2
	default:
		return 1
	}
}

// inOneShot reports whether a rank receives the whole vector of every other.
func (j job) inOneShot() bool {
	return j.templates[0] == oneShot || j.op == model.Reduce && j.clause() == sole(mesh).clause()
}

func (q *query) build(p pick, loops compose.Loops) schedule.Schedule {
	j := job{q, p}
	return loops.Weigh(loops.Each(func(part compose.Part) schedule.Schedule {
		return j.staged(part.Bytes, executors[p.executor](j, part.Bytes))
	}))
}

// staged adds the local copies that HCCL's own cost model counts. A mesh template copies only the rank's
// own part. NHR works inside the buffer, so the input is copied in and the output out.
func (j job) staged(n schedule.Volume, steps schedule.Schedule) schedule.Schedule {
	local := func(phase string, bytes schedule.Volume) schedule.Schedule {
		return schedule.Step(algorithms.LocalCopy(j.ranks, bytes, 1)).Named(phase)
	}
	share := n / schedule.Volume(j.ranks)
	switch {
	case !j.copying && j.ranks > 1:
		return steps
	case j.inOneShot():
		return schedule.Sequence(local("copy in", n), steps)
	case !slices.ContainsFunc(j.templates, func(name env.Template) bool { return templates[name].overClos }):
		return schedule.Sequence(local("copy in", share), steps)
	case j.op.Plain() == model.AllGather:
		return schedule.Sequence(local("copy in", share), steps, local("copy out", n))
	case j.op.Shared():
		return schedule.Sequence(local("copy in", n), steps, local("copy out", share))
	default:
		return schedule.Sequence(local("copy in", n), steps, local("copy out", n))
	}
}
