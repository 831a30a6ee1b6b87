package hccl950

import (
	"hcclsim/algorithms"
	"hcclsim/internal/schedule"
	"hcclsim/model"
	"hcclsim/model/env"
)

// template is what runs on one level.
type template struct {
	title string
	algorithms.Algorithm
	// onArrival templates reduce in the flow. The others collect first and then sum locally, in a fixed order.
	onArrival bool
	overClos  bool // even between the ranks of one mesh
	detour    bool // part of every flow goes through the Clos
}

var templates = map[env.Template]template{
	env.Mesh:              {title: "Mesh", Algorithm: directMesh()},
	env.MeshSingleChannel: {title: "MeshSingleChannel", Algorithm: algorithms.Mesh()},
	env.MeshOneShot:       {title: "MeshOneShot", Algorithm: algorithms.OneShotMesh()},
	env.MeshTwoShot:       {title: "MeshTwoShot", Algorithm: algorithms.Mesh()},
	env.MeshChunk:         {title: "MeshChunk", Algorithm: algorithms.RotatingMesh(), onArrival: true},
	env.MeshChunkTwoShot:  {title: "MeshChunkTwoShot", Algorithm: algorithms.RotatingMesh(), onArrival: true},
	env.MeshConcur:        {title: "MeshConcur", Algorithm: algorithms.Mesh(), detour: true},
	env.NHRTemplate:       {title: "NHR", Algorithm: rootedNHR(), onArrival: true, overClos: true},
	env.NHRAICPUReduce:    {title: "NHRAicpuReduce", Algorithm: rootedNHR(), overClos: true},
}

// directMesh reduces in one shot: every rank sends all its data to the root.
func directMesh() algorithms.Algorithm {
	direct := algorithms.Mesh()
	direct.Reduce = algorithms.OneShotMesh().Reduce
	return direct
}

// rootedNHR adds a reduce, whose root collects the summed slices directly.
func rootedNHR() algorithms.Algorithm {
	rooted := algorithms.NHR()
	rooted.Gather = algorithms.Mesh().Gather
	rooted.Reduce = func(d algorithms.Data) schedule.Schedule {
		return schedule.Sequence(rooted.ReduceScatter(d), rooted.Gather(d))
	}
	return rooted
}

// steps is the template's form of an op, without the staging copies and barriers of the earlier products.
func (t template) steps(op model.Op, data algorithms.Data) schedule.Schedule {
	steps := flows(t.For(op)(data))
	if t.overClos {
		steps = steps.EachTransfer(func(transfer *schedule.Transfer) { transfer.Via = model.UBClos })
	}
	if t.detour {
		steps = withDetour(steps, meshShare(data.Ranks))
	}
	if !t.onArrival {
		steps = algorithms.ReducedLocally(steps)
	}
	return steps
}

func flows(steps schedule.Schedule) schedule.Schedule {
	return steps.Flows(func(*schedule.Transfer) {})
}

// closPorts is how many ports a rank has to the Clos, as HCCL's allreduce templates count them.
const closPorts = 8

// meshShare is the part of the data that stays on a mesh while the rest takes the Clos: in proportion to their ports.
func meshShare(ranks int) float64 { return float64(ranks-1) / float64(ranks-1+closPorts) }

// withDetour keeps a share of every flow on its own link, and sends the rest through the Clos.
func withDetour(steps schedule.Schedule, share float64) schedule.Schedule {
	part := func(transfer schedule.Transfer, from, to float64, via model.Link) schedule.Transfer {
		payload := transfer.Payload
		transfer.Payload = func(hop schedule.Hop) []schedule.Chunk { return schedule.Parts(payload(hop), from, to) }
		transfer.Bytes, transfer.Via = transfer.Bytes*schedule.Volume(to-from), via
		return transfer
	}
	return steps.EachStep(func(transfers []schedule.Transfer) schedule.Schedule {
		var both []schedule.Transfer
		for _, transfer := range transfers {
			both = append(both, part(transfer, 0, share, transfer.Via), part(transfer, share, 1, model.UBClos))
		}
		return schedule.Step(both...)
	})
}
