package hccl

import (
	"math/bits"

	"hcclsim/algorithms"
	"hcclsim/algorithms/internal/compose"
	"hcclsim/internal/schedule"
	"hcclsim/model"
	"hcclsim/model/env"
)

// The phases that executors share.

// inServer runs level0's algorithm.
func (q *query) inServer(op model.Op, on axis, n schedule.Volume) schedule.Schedule {
	return q.phase(op, q.level0Algorithm(op), on, n)
}

func (q *query) level0Algorithm(op model.Op) algorithms.Algorithm {
	switch {
	case q.wiring == fullMesh && op == model.ReduceScatter && (!q.inline || q.detOn()):
		return algorithms.RotatingMesh()
	case q.wiring == fullMesh && q.op == model.Scatter:
		return algorithms.Mesh()
	case q.wiring == fullMesh:
		return algorithms.ServerMesh()
	case q.wiring == doubleRing:
		return algorithms.DoubleRing()
	case q.wiring == fourRings:
		return q.parts.fourRings()
	default:
		return algorithms.Ring()
	}
}

// sliced is the named algorithm in its usual form, which cuts the vector into slices.
func (q *query) sliced(name env.Algorithm) algorithms.Algorithm {
	switch name {
	case hdr:
		return algorithms.HalvingDoubling()
	case nhr:
		return algorithms.NHR()
	case nhrV1:
		return q.parts.nhrV1
	case nb:
		return algorithms.NB()
	case ahc:
		if q.layout.equalPods || q.op != model.AllReduce && q.ranksPerServer > 1 {
			return q.parts.ahcBroke()
		}
		return q.parts.ahc()
	default:
		return algorithms.Ring()
	}
}

// sized is the named algorithm in the form that it takes for a vector of this size on this many ranks.
func (q *query) sized(name env.Algorithm, op model.Op, vector schedule.Volume, ranks int) algorithms.Algorithm {
	switch {
	case name == nhr && op == model.AllReduce && vector <= schedule.Volume(256*kib),
		name == nhr && op == model.Broadcast && vector <= schedule.Volume(2*mib):
		return algorithms.NHRTree()
	case name == nb && op == model.Broadcast && binaryIsQuicker(vector, ranks):
		return algorithms.NBBinary()
	default:
		return q.sliced(name)
	}
}

// binaryIsQuicker compares NB's two broadcasts with HCCL's own constants: the whole vector in each of
// K steps, against 2K steps that move it twice in all.
func binaryIsQuicker(vector schedule.Volume, ranks int) bool {
	const stepLatency, rate = 60 * model.Microsecond, model.Rate(20 * gib)
	steps, moved := model.Time(bits.Len(uint(ranks-1))), rate.TimeFor(model.Bytes(vector))
	return ranks == 2 || steps*moved <= steps*stepLatency+2*moved*model.Time(ranks-1)/model.Time(ranks)
}

// onLevel1 runs level1's algorithm.
func (q *query) onLevel1(op model.Op, on axis, n schedule.Volume) schedule.Schedule {
	return q.level1Phase(op, q.sized(q.level1, op, n/schedule.Volume(q.ranksPerServer), on.Size), on, n)
}

// onLevel2 runs level2's algorithm, which keeps its sliced form at every size.
func (q *query) onLevel2(op model.Op, on axis, n schedule.Volume) schedule.Schedule {
	return q.phase(op, q.sliced(q.level2), on, n)
}

type levelFunc func(model.Op, axis, schedule.Volume) schedule.Schedule

// nest surrounds the outer levels of an allreduce, a broadcast or a reduce with an inner one.
func (q *query) nest(level levelFunc, on axis, n schedule.Volume, outer schedule.Schedule) schedule.Schedule {
	on = on.Sliced()
	switch q.op {
	case model.Broadcast:
		return schedule.Sequence(q.voidOutsideRootsBlock(on, level(model.Scatter, on, n)), outer, level(model.AllGather, on, n))
	case model.Reduce:
		return schedule.Sequence(level(model.ReduceScatter, on, n), outer, level(model.Gather, on.Only(compose.RootsBlock), n))
	default:
		return schedule.Sequence(level(model.ReduceScatter, on, n), outer, level(model.AllGather, on, n))
	}
}

// voidOutsideRootsBlock is for a broadcast's scatter. HCCL runs it in every group, though only the root's block has the data.
func (q *query) voidOutsideRootsBlock(on axis, scatter schedule.Schedule) schedule.Schedule {
	block := on.Size * on.Stride
	return scatter.EachTransfer(func(transfer *schedule.Transfer) {
		if payload := transfer.Payload; payload != nil {
			transfer.Payload = func(hop schedule.Hop) []schedule.Chunk {
				if hop.From/block != q.call.Root/block {
					return nil
				}
				return payload(hop)
			}
		}
	})
}

// betweenServers is levels 1 and 2 of any collective but scatter, once level0 has sliced the data.
func (q *query) betweenServers(n schedule.Volume) schedule.Schedule {
	op, l1, l2 := q.op.Plain(), q.level1Axis().Sliced(), q.level2Axis().Sliced()
	switch {
	case q.level1 == ahc:
		return q.onLevel1(op, q.serversAxis().Sliced(), n)
	case q.pods == 1:
		return q.onLevel1(op, l1, n)
	case op.Shared():
		return q.innerFirst(q.onLevel1(op, l1, n), q.onLevel2(op, l2, n))
	default:
		return q.nest(q.onLevel1, l1, n, q.onLevel2(op, l2, n))
	}
}

// innerFirst orders phases for a reduce-scatter. An allgather undoes them in reverse.
func (q *query) innerFirst(inner, outer schedule.Schedule) schedule.Schedule {
	if q.op.Plain() == model.AllGather {
		return schedule.Sequence(outer, inner)
	}
	return schedule.Sequence(inner, outer)
}

// allLevels is an allreduce, a broadcast or a reduce through every level.
func (q *query) allLevels(n schedule.Volume) schedule.Schedule {
	return q.nest(q.inServer, q.level0Axis(), n, q.betweenServers(n))
}

// scatterLevels scatters from the outermost level inwards. Above level0 only the root's column works.
func (q *query) scatterLevels(n schedule.Volume) schedule.Schedule {
	return schedule.Sequence(
		q.onLevel2(model.Scatter, q.level2Axis().Blocked().Only(compose.RootsColumn), n),
		q.onLevel1(model.Scatter, q.level1Axis().Blocked().Only(compose.RootsColumn), n),
		q.inServer(model.Scatter, q.level0Axis().Blocked(), n))
}
