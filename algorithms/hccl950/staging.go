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

// cut divides the call into loops: of a rank's share where the op has shares, else of the whole buffer.
func (q *query) cut(p pick) compose.Loops {
	total := q.n
	if q.op.Shared() {
		total = q.call.Share(q.N)
	}
	if !p.buffered {
		return compose.Loops{Total: total, Limit: max(total, 1)}
	}
	element := q.call.DType.Size()
	limit := q.settings.Buffer() / model.Bytes(job{q, p}.scratch())
	return compose.Loops{Total: total, Limit: max(element, limit.RoundDown(element))}
}

// variant is what the steps depend on beyond the call and the choice.
func (q *query) variant(loops compose.Loops) string {
	return fmt.Sprint(int64(min(loops.Limit, loops.Total)), q.settings.Split.MeshFirst())
}

// scratch is how many times a loop's size the algorithm needs of the buffer.
func (j job) scratch() int {
	switch {
	case j.op.Shared(), j.inOneShot():
		return j.N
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
	built := loops.Each(func(n schedule.Volume) schedule.Schedule {
		if q.op.Shared() {
			n *= schedule.Volume(q.N)
		}
		return j.staged(n, executors[p.executor](j, n))
	})
	if q.call.Counts != nil {
		return schedule.Weigh(built, q.N, q.call.Counts)
	}
	return built
}

// staged adds the local copies that HCCL's own cost model counts. A mesh template copies only the rank's
// own part. NHR works inside the buffer, so the input is copied in and the output out.
func (j job) staged(n schedule.Volume, steps schedule.Schedule) schedule.Schedule {
	local := func(phase string, bytes schedule.Volume) schedule.Schedule {
		return schedule.Step(algorithms.LocalCopy(j.N, bytes, 1)).Named(phase)
	}
	share := n / schedule.Volume(j.N)
	switch {
	case !j.copying && j.N > 1:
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
