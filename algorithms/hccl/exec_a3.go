package hccl

import (
	"math"

	"hcclsim/internal/schedule"
	"hcclsim/model"
	"hcclsim/model/env"
)

// A3's three-level ring executors. They hide most staging copies beside level0's steps, where a copy
// is always quicker than the transfer; only the copies that lie in series are scheduled.

var a3RingAllReduce = executor{
	limit: wholeBuffer,
	loop: func(q *query, p part) schedule.Schedule {
		return q.unlessOnRing(p, schedule.Sequence(q.ringCopyIn(p), q.allLevels(p.n)))
	},
}

var a3RingAllGather = executor{
	limit: bufferShare,
	loop: func(q *query, p part) schedule.Schedule {
		return q.unlessOnRing(p, schedule.Sequence(q.copyIn(p.c), q.betweenServers(p.n), q.inServer(model.AllGather, q.level0Axis(), p.n)))
	},
}

var a3RingReduceScatter = executor{
	limit: bufferShare,
	loop: func(q *query, p part) schedule.Schedule {
		inServer := schedule.Sequence(q.ringCopyIn(p), q.inServer(model.ReduceScatter, q.level0Axis(), p.n))
		if q.S == 1 {
			return inServer
		}
		return schedule.Sequence(inServer, q.betweenServers(p.n), q.copyOut(p.c))
	},
}

var a3RingBroadcast = executor{
	name: "BroadCastRingFor91093Executor", limit: wholeBuffer,
	loop: func(q *query, p part) schedule.Schedule {
		if q.r == 1 {
			return q.staged(p, q.allLevels(p.n))
		}
		return q.allLevels(p.n)
	},
}

var a3Reduce = plainReduce.called("ReduceRingFor91093Executor")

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
		return q.unlessOnRing(p, schedule.Sequence(q.onRoot(q.localCopy("copy in", p.n, q.N)), q.scatterLevels(p.n)))
	},
}

// ringCopyIn is what a reduce-scatter stages before its first step: two slices of a single ring. A
// double ring stages those itself, but needs the rest of one ring's half too.
func (q *query) ringCopyIn(p part) schedule.Schedule {
	slice := p.n / schedule.Volume(q.r)
	if q.wiring == doubleRing {
		return q.copyIn(p.n/2 - slice)
	}
	return q.copyIn(min(p.n, 2*slice))
}

// unlessOnRing adds the copy out when there is no level0 ring to hide it in.
func (q *query) unlessOnRing(p part, body schedule.Schedule) schedule.Schedule {
	switch {
	case q.r > 1:
		return body
	case q.op == model.Scatter:
		return schedule.Sequence(body, q.copyOut(p.c))
	default:
		return schedule.Sequence(body, q.copyOut(p.n))
	}
}

// regrouping runs a ring executor on unequal servers, which HCCL regroups into logical rings (ARS).
func regrouping(rings executor) executor {
	rings.narrow = func(q *query) {
		perPod := q.layout.podRanks[0]
		q.level1 = only(q.level1, nhr, ring, nb)
		q.r = q.cheapestRing(perPod)
		q.s, q.P = perPod/q.r, len(q.layout.pods)
		q.S = q.s * q.P
		q.wiring = singleRing
		if q.r > 2 && q.r%2 == 0 {
			q.wiring = doubleRing
		}
	}
	return rings.inOutline("the logical rings of unequal servers are modelled as ordinary servers, at every size")
}

// cheapestRing is the logical ring's size by HCCL's own formula and constants, which are not our costs.
func (q *query) cheapestRing(perPod int) int {
	if !q.layout.wholePackages {
		return 1
	}
	const step, hccs, sio = 13e-6, 18.3 * float64(gib), 204 * float64(gib)
	data := float64(q.n)
	if q.op.Shared() {
		data = float64(times(perPod, q.c))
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
