package hccl

import (
	"hcclsim/algorithms"
	"hcclsim/internal/schedule"
	"hcclsim/model"
)

// The executors that move data unreduced and sum it locally in a fixed order.

var orderedReduceScatter = executor{
	always: mesh, limit: bufferShare,
	loop: func(q *query, p part) schedule.Schedule {
		if q.op == model.ReduceScatter && !q.product.superpods && q.servers == 1 && q.halvesInOrder() {
			return halvingLoop(q, p)
		}
		return schedule.Sequence(q.orderedSums(p), q.copyOut(p.Share))
	},
}

var orderedAllReduce = executor{
	limit: wholeBuffer,
	narrow: func(q *query) {
		q.level1, q.level2 = only(q.level1, nhr, ring, nb), only(q.level2, nhr, ring, nb)
		if q.product.superpods {
			q.level1 = nhr
		}
	},
	loop: func(q *query, p part) schedule.Schedule {
		inner, outer := q.orderedAxes()
		inGroup, across := algorithms.ServerMesh(), q.sliced(q.level1)
		if q.product.superpods {
			inGroup, across = algorithms.NHR(), q.sliced(q.level2)
		}
		return schedule.Sequence(q.orderedSums(p),
			q.phase(model.AllGather, inGroup, inner.Blocked(), p.Bytes),
			q.phase(model.AllGather, across, outer, p.Bytes),
			q.copyOut(p.Bytes))
	},
}

// summingAllReduce is the plain allreduce with local sums on level0.
var summingAllReduce = executor{
	limit: wholeBuffer,
	loop: func(q *query, p part) schedule.Schedule {
		return schedule.Sequence(
			q.phase(model.ReduceScatter, algorithms.OrderedMesh(0), q.level0Axis(), p.Bytes),
			q.betweenServers(p.Bytes),
			q.inServer(model.AllGather, q.level0Axis(), p.Bytes),
			q.copyOut(p.Bytes))
	},
}

// orderedAxes are the inside and the outside of a group: a superpod on A3, else a server.
func (q *query) orderedAxes() (inner, outer axis) {
	if q.product.superpods {
		return q.superpodAxis(), q.level2Axis()
	}
	return q.level0Axis(), q.level1Axis()
}

// orderedSums leaves every rank with its share, summed in one order whatever the size.
func (q *query) orderedSums(p part) schedule.Schedule {
	inner, outer := q.orderedAxes()
	rounds := algorithms.OrderedRounds{Data: algorithms.Data{Ranks: inner.Size, Bytes: p.Bytes / schedule.Volume(outer.Size)}}
	if q.product.superpods {
		const distancesAtOnce = 8
		rounds.Batch = distancesAtOnce
	}
	place := func(steps schedule.Schedule) schedule.Schedule {
		return q.grid().Place(steps, inner, q.grid().Shares(inner))
	}
	// There is one round for each outer group's slices. Chunks of every slice cost the same.
	edge := 1 / float64(outer.Size)
	inGroup := schedule.Sequence(
		schedule.InPasses(1, 0, edge, place(rounds.First())),
		schedule.InPasses(outer.Size-1, edge, 1, place(rounds.Later())),
		place(rounds.LastSums()))
	return schedule.Sequence(inGroup.Named(inner.Name+" fixed-order reducescatter"),
		q.phase(model.ReduceScatter, algorithms.OrderedExchange(), outer.Sliced(), p.Bytes))
}
