package hccl950

import (
	"slices"

	"hcclsim/algorithms"
	"hcclsim/algorithms/internal/compose"
	"hcclsim/internal/schedule"
	"hcclsim/model"
	"hcclsim/model/env"
)

// job is a call and the algorithm picked for it.
type job struct {
	*query
	pick
}

// executors build one loop, whose largest buffer is n.
var executors = map[env.Executor]func(j job, n schedule.Volume) schedule.Schedule{
	env.Sole: job.sole, env.StrictOrdered: job.sole, env.Sequence: job.sequence,
	env.Parallel: job.parallel, env.Pipelined: job.pipeline, env.Concurrent: job.concurrent,
}

// level is a template on an axis.
type level struct {
	template env.Template
	compose.Axis
}

func (j job) flat(template env.Template) level { return level{template, j.axes(1)[0]} }

// phase runs a template's form of an op on every group of its level.
func (j job) phase(op model.Op, on level, n schedule.Volume) schedule.Schedule {
	if on.Size == 1 {
		return schedule.Schedule{}
	}
	grid := compose.Grid{GroupCache: j.groupCache, Ranks: j.ranks, Op: j.op, Root: j.call.Root}
	steps := j.drive(templates[on.template].steps(op, grid.Data(on.Axis, n)))
	return grid.OnShares(steps, on.Axis).Named(on.Name + " " + string(on.template) + " " + op.Plain().String())
}

// sole runs one template over all the ranks.
func (j job) sole(n schedule.Volume) schedule.Schedule {
	return j.phase(j.op, j.flat(j.templates[0]), n)
}

// concurrent runs two templates over all the ranks at once, one on the mesh and one on the Clos.
func (j job) concurrent(n schedule.Volume) schedule.Schedule {
	share := meshShare(j.ranks)
	return sideBySide(share,
		j.phase(j.op, j.flat(j.templates[0]), n*schedule.Volume(share)),
		j.phase(j.op, j.flat(j.templates[1]), n*schedule.Volume(1-share)))
}

// sideBySide runs first on a share of every slot, and second on the rest.
func sideBySide(share float64, first, second schedule.Schedule) schedule.Schedule {
	switch share {
	case 0:
		return second
	case 1:
		return first
	}
	return schedule.Beside(schedule.InPasses(1, 0, share, first), schedule.InPasses(1, share, 1, second))
}

// sequence runs one level after another.
func (j job) sequence(n schedule.Volume) schedule.Schedule {
	return schedule.Sequence(j.phases(j.meshFirst(), n)...)
}

// parallel sends one part of the data through the mesh while the other takes the Clos, and then swaps them.
func (j job) parallel(n schedule.Volume) schedule.Schedule {
	share := j.settings.Split.MeshFirst()
	if j.op.Plain() == model.AllGather {
		share = 1 - share // it has only the way back, which ends on the level that comes first
	}
	first := j.phases(j.meshFirst(), n*schedule.Volume(share))
	second := j.phases(j.closFirst(), n*schedule.Volume(1-share))
	stages := make([]schedule.Schedule, len(first))
	for i := range stages {
		stages[i] = sideBySide(share, first[i], second[i])
	}
	return schedule.Sequence(stages...)
}

const (
	pipelineBlocks  = 4
	pipelineOutline = "the pipeline is modelled in outline: four equal blocks overlap the top level with the others, where HCCL sizes its steps by the links' rates"
)

// pipeline overlaps the top level with those below it, block by block.
func (j job) pipeline(n schedule.Volume) schedule.Schedule {
	out, back := j.halves(j.meshFirst(), n/pipelineBlocks)
	overlap := func(phases []schedule.Schedule, at int) schedule.Schedule {
		if len(phases) == 0 {
			return schedule.Schedule{}
		}
		return algorithms.BlockPipeline(pipelineBlocks, schedule.Sequence(phases[:at]...), schedule.Sequence(phases[at:]...))
	}
	return schedule.Sequence(overlap(out, len(out)-1), overlap(back, 1)).Named("top level overlapped with the others")
}

// meshFirst lists the levels from the inside: each works on the slices that those below it leave.
func (j job) meshFirst() []level {
	levels := make([]level, len(j.templates))
	for i, axis := range j.axes(len(levels)) {
		levels[i] = level{j.templates[i], axis.Sliced()}
	}
	if j.op.Rooted() {
		levels[0].Axis = levels[0].Only(compose.RootsBlock)
	}
	return levels
}

// closFirst lists two levels from the outside.
func (j job) closFirst() []level {
	axes := j.axes(2)
	if j.op.Rooted() {
		axes[1] = axes[1].Only(compose.RootsColumn)
	}
	return []level{{j.templates[1], axes[1]}, {j.templates[0], axes[0].Blocked()}}
}

// halves lists the phases that share the data out, level by level, and those that bring it back in
// reverse. In a rooted op, the first level's only group at work is the root's, until an allgather.
func (j job) halves(levels []level, n schedule.Volume) (out, back []schedule.Schedule) {
	op := j.op.Plain()
	for _, on := range levels {
		everywhere := level{on.template, on.Only(compose.AllGroups)}
		switch op {
		case model.Broadcast, model.Scatter:
			out = append(out, j.phase(model.Scatter, on, n))
		case model.AllGather:
		default:
			out = append(out, j.phase(model.ReduceScatter, everywhere, n))
		}
		switch op {
		case model.Reduce:
			back = append(back, j.phase(model.Gather, on, n))
		case model.ReduceScatter, model.Scatter:
		default:
			back = append(back, j.phase(model.AllGather, everywhere, n))
		}
	}
	slices.Reverse(back)
	return out, back
}

func (j job) phases(levels []level, n schedule.Volume) []schedule.Schedule {
	out, back := j.halves(levels, n)
	return append(out, back...)
}
