package hccl

import (
	"hcclsim/algorithms"
	"hcclsim/algorithms/internal/compose"
	"hcclsim/internal/schedule"
	"hcclsim/model"
)

type axis = compose.Axis

func (q *query) grid() compose.Grid {
	return compose.Grid{GroupCache: &q.parts.groupCache, Ranks: q.ranks, Op: q.op, Root: q.call.Root}
}

func overRoCEIf(forced bool) model.Link {
	if forced {
		return model.RoCE
	}
	return model.NoLink
}

func (q *query) level0OverRoCE() bool { return q.settings.IntraRoCE && q.product.cardsOverRoCE }

func (q *query) level0Axis() axis {
	return axis{Name: "L0", Size: q.ranksPerServer, Stride: 1, Via: overRoCEIf(q.level0OverRoCE())}
}

func (q *query) level1Axis() axis {
	return axis{Name: "L1", Size: q.serversPerPod, Stride: q.ranksPerServer, Via: overRoCEIf(q.serversOverRoCE())}
}

// serversOverRoCE reports whether level1 takes the NICs. HCCL sets one transport for a whole group, so
// that one pair which needs RoCE puts every pair on it.
func (q *query) serversOverRoCE() bool {
	if q.product.superpods {
		return q.noHCCS
	}
	return q.layout.hosts > 1 || q.servers > 1 && q.settings.IntraRoCE
}

func (q *query) level2Axis() axis {
	return axis{Name: "L2", Size: q.pods, Stride: q.ranksPerServer * q.serversPerPod, Via: model.RoCE}
}

// serversAxis is level1 and level2 as one, each pair on the best link that it has.
func (q *query) serversAxis() axis {
	a := q.level1Axis()
	a.Name, a.Size = "L1+L2", q.servers
	return a
}

// superpodAxis is level0 and level1 as one.
func (q *query) superpodAxis() axis {
	return axis{Name: "L0+L1", Size: q.ranksPerServer * q.serversPerPod, Stride: 1, Via: overRoCEIf(q.noHCCS && q.serversPerPod > 1)}
}

// flatAxis is all the ranks.
func (q *query) flatAxis() axis {
	return axis{Name: "flat", Size: q.ranks, Stride: 1, Via: overRoCEIf(q.overRoCE() || q.serversOverRoCE() || q.level0OverRoCE())}
}

// phase runs one algorithm on every group of an axis, for a loop whose largest buffer is n.
func (q *query) phase(op model.Op, algorithm algorithms.Algorithm, on axis, n schedule.Volume) schedule.Schedule {
	if on.Size == 1 {
		return schedule.Schedule{}
	}
	return q.placed(algorithm.For(op)(q.data(algorithm.Name, on, n)), algorithm.Name, op, on)
}

// data is what the named algorithm works on in one group of an axis.
func (q *query) data(algorithm string, on axis, n schedule.Volume) algorithms.Data {
	data := q.grid().Data(on, n)
	data.RDMA, data.NoBarrier = on.Via == model.RoCE, !q.product.superpods && algorithm == nhr.String()
	return data
}

// placed puts one group's steps on every group of an axis, as a phase.
func (q *query) placed(steps schedule.Schedule, algorithm string, op model.Op, on axis) schedule.Schedule {
	body := q.onDevice(steps, on.Via == model.RoCE)
	return q.grid().OnShares(body, on).Named(on.Name + " " + algorithm + " " + op.String())
}
