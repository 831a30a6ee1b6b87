package hccl

import (
	"math"

	"hcclsim/algorithms"
	"hcclsim/internal/schedule"
	"hcclsim/model"
	"hcclsim/model/env"
)

// A3's three-level ring executors. Level0's rings make most of the staging copies themselves, on side streams.

var a3RingAllReduce = executor{
	limit: wholeBuffer,
	loop: func(q *query, p part) schedule.Schedule {
		if q.ranksPerServer == 1 {
			return q.staged(p, q.betweenServers(p.Bytes))
		}
		return schedule.Sequence(q.ringReduceScatter(algorithms.CopiesFirst, p.Bytes), q.reduceBetweenServers(p.Bytes), q.ringAllGather(p))
	},
}

var a3RingAllGather = executor{
	limit: bufferShare,
	loop: func(q *query, p part) schedule.Schedule {
		if q.servers == 1 && q.wiring == doubleRing {
			return q.ringAllGather(p)
		}
		return schedule.Sequence(q.copyIn(p.Share), q.betweenServers(p.Bytes), q.ringAllGather(p))
	},
}

var semiRingAllGather = executor{
	name: "AllGatherSemiRingExecutor",
	loop: func(q *query, p part) schedule.Schedule {
		return schedule.Sequence(q.copyIn(p.Share), q.phase(model.AllGather, algorithms.SemiRing(), q.level0Axis(), p.Bytes))
	},
}

var (
	a3RingReduceScatter    = ringReduceScatterWith(algorithms.CopiesFirst)
	a3AlignedReduceScatter = ringReduceScatterWith(algorithms.CopiesBeside)
)

func ringReduceScatterWith(copies algorithms.RingCopies) executor {
	return executor{
		limit: bufferShare,
		loop: func(q *query, p part) schedule.Schedule {
			if q.servers == 1 {
				return q.ringReduceScatter(copies, p.Bytes)
			}
			return schedule.Sequence(q.ringReduceScatter(copies, p.Bytes), q.betweenServers(p.Bytes), q.copyOut(p.Share))
		},
	}
}

var a3RingBroadcast = executor{
	name: "BroadCastRingFor91093Executor", limit: wholeBuffer,
	loop: func(q *query, p part) schedule.Schedule {
		var scatter, allGather algorithms.Algorithm
		switch {
		case q.ranksPerServer == 1 && !q.graphMode:
			return schedule.Sequence(q.copyIn(p.Bytes), q.betweenServers(p.Bytes), q.copyOut(p.Bytes))
		case q.wiring == doubleRing && q.graphMode:
			scatter, allGather = algorithms.AlignedDoubleRing(algorithms.NoCopyStreams), algorithms.DoubleRing()
		case q.wiring == doubleRing:
			scatter, allGather = algorithms.AlignedDoubleRing(algorithms.CopiesBeside), algorithms.DirectDoubleRing()
		case q.graphMode:
			scatter, allGather = algorithms.Ring(), algorithms.Ring()
		default:
			scatter, allGather = algorithms.DirectRing(), algorithms.DirectRing()
		}
		return schedule.Sequence(q.scatterInEveryServer(scatter, p.Bytes), q.betweenServers(p.Bytes),
			q.phase(model.AllGather, allGather, q.level0Axis(), p.Bytes))
	},
}

var a3Reduce = executor{
	name: "ReduceRingFor91093Executor", limit: wholeBuffer,
	loop: func(q *query, p part) schedule.Schedule {
		return q.staged(p, q.nest(q.inServer, q.level0Axis(), p.Bytes, q.reduceBetweenServers(p.Bytes)))
	},
}

var a3Scatter = executor{
	name: "ScatterRingFor91093Executor", limit: bufferShare,
	narrow: func(q *query) {
		// Retry, AIV and AICPU_CacheDisable use a second implementation, with another fall-back.
		otherwise := nhr
		if q.retry || q.aiv || q.settings.Mode == env.AICPUCacheDisable {
			otherwise = ring
		}
		q.level2 = only(q.level2, otherwise, ring, nhr, nb)
	},
	loop: func(q *query, p part) schedule.Schedule {
		body := schedule.Sequence(q.onRoot(q.localCopy("copy in", p.Bytes, q.ranks)), q.scatterLevels(p.Bytes))
		if q.ranksPerServer == 1 { // no level0 ring hides the copy out
			return schedule.Sequence(body, q.copyOut(p.Share))
		}
		return body
	},
}

// ringReduceScatter is level0 of a reduction, from the user's input.
func (q *query) ringReduceScatter(copies algorithms.RingCopies, n schedule.Volume) schedule.Schedule {
	switch {
	case q.ranksPerServer == 1:
		return q.localCopy("copy in", n, q.ranks)
	case q.wiring == doubleRing:
		return q.phase(model.ReduceScatter, algorithms.AlignedDoubleRing(copies), q.level0Axis(), n)
	default:
		return q.phase(model.ReduceScatter, algorithms.DirectRing(), q.level0Axis(), n)
	}
}

// ringAllGather is level0 of an allgather or an allreduce, into the user's output.
func (q *query) ringAllGather(p part) schedule.Schedule {
	on := func(rings algorithms.Algorithm) schedule.Schedule {
		return q.phase(model.AllGather, rings, q.level0Axis(), p.Bytes)
	}
	switch {
	case q.wiring == doubleRing && q.graphMode:
		return on(algorithms.AlignedDoubleRing(algorithms.NoCopyStreams))
	case q.wiring == doubleRing:
		var unstaged schedule.Volume
		if q.servers == 1 && q.op.Shared() {
			unstaged = p.Share
		}
		rings := on(algorithms.AlignedDoubleRing(algorithms.CopiesBeside))
		return schedule.Sequence(algorithms.OpenDoubleRing(q.ranks, unstaged).Named(rings.Phase), rings)
	case q.graphMode:
		return on(algorithms.Ring())
	case q.ranksPerServer == 1:
		return q.localCopy("copy out", p.Bytes, q.ranks)
	default:
		return on(algorithms.DirectRing())
	}
}

// reduceBetweenServers is betweenServers for an allreduce or a reduce. On one server, level1 still copies its slice.
func (q *query) reduceBetweenServers(n schedule.Volume) schedule.Schedule {
	if q.servers == 1 {
		return q.localCopy("copy between levels", n/schedule.Volume(q.ranksPerServer), 1)
	}
	return q.betweenServers(n)
}

// scatterInEveryServer starts a broadcast. The other servers run the root's steps too, on data that mean nothing.
func (q *query) scatterInEveryServer(rings algorithms.Algorithm, n schedule.Volume) schedule.Schedule {
	if q.ranksPerServer == 1 {
		return schedule.Schedule{}
	}
	grid, on := q.grid(), q.level0Axis()
	shares := grid.Shares(on)
	return grid.Place(rings.Scatter(grid.Data(on, n)), on, func(first, slot int) []schedule.Chunk {
		if first/q.ranksPerServer != q.call.Root/q.ranksPerServer {
			return nil
		}
		return shares(first, slot)
	}).Named(on.Name + " " + rings.Name + " " + model.Scatter.String())
}

// regrouping runs a ring executor on unequal servers, which HCCL regroups into logical rings (ARS).
// These are plain rings, with all the copies in series.
func regrouping(rings executor) executor {
	rings.loop = func(q *query, p part) schedule.Schedule {
		if q.op.Shared() {
			return q.staged(p, q.innerFirst(q.inServer(q.op, q.level0Axis(), p.Bytes), q.betweenServers(p.Bytes)))
		}
		return q.staged(p, q.allLevels(p.Bytes))
	}
	rings.narrow = func(q *query) {
		perPod := q.layout.podRanks[0]
		q.level1 = only(q.level1, nhr, ring, nb)
		q.ranksPerServer = q.cheapestRing(perPod)
		q.serversPerPod, q.pods = perPod/q.ranksPerServer, len(q.layout.podServers)
		q.servers = q.serversPerPod * q.pods
		q.wiring = singleRing
		if q.ranksPerServer > 2 && q.ranksPerServer%2 == 0 {
			q.wiring = doubleRing
		}
	}
	return rings
}

// cheapestRing is the logical ring's size by HCCL's own formula and constants, which are not our costs.
func (q *query) cheapestRing(perPod int) int {
	if !q.layout.wholePackages {
		return 1
	}
	const step, hccs, sio = 13e-6, 18.3 * float64(gib), 204 * float64(gib)
	data := float64(q.bytes)
	if q.op.Shared() {
		data = float64(times(perPod, q.share))
	}
	best, least := 1, math.Inf(1)
	for size := 1; size <= perPod; size++ {
		if perPod%size != 0 {
			continue
		}
		a, b := float64(size), float64(perPod/size)
		outerSteps, inner := math.Log2(b), (a-1)/a*data/hccs
		if q.level1 == ring {
			outerSteps = b - 1
		}
		if size == 2 {
			inner = data / (2 * sio)
		} else if size%2 == 0 {
			inner /= 2
		}
		if cost := (a-1+outerSteps)*step + inner + (b-1)/b*data/(a*hccs); cost < least {
			best, least = size, cost
		}
	}
	return best
}
