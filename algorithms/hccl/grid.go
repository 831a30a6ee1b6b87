package hccl

import (
	"hcclsim/algorithms"
	"hcclsim/internal/schedule"
	"hcclsim/model"
)

// axis is one direction of the grid of ranks: its groups have size members, stride ranks apart. A
// rank's other coordinates are its inner one, below the stride, and its outer one, above the group.
type axis struct {
	name         string
	size, stride int
	via          model.Link
	holds        holding
	among        subset
}

// holding says how much of the data a group works on.
type holding uint8

const (
	allData  holding = iota
	ownInner         // the shares of the ranks with its inner coordinate: the levels below have scattered
	ownOuter         // the shares of the ranks with its outer coordinate: the levels above have scattered
)

// subset says which groups work.
type subset uint8

const (
	allGroups   subset = iota
	rootsColumn        // those with the root's inner coordinate
	rootsBlock         // those with the root's outer coordinate
)

func (a axis) sliced() axis  { a.holds = ownInner; return a }
func (a axis) blocked() axis { a.holds = ownOuter; return a }

func (a axis) only(groups subset) axis { a.among = groups; return a }

func (a axis) span() int { return a.size * a.stride }

func overRoCEIf(forced bool) model.Link {
	if forced {
		return model.RoCE
	}
	return model.NoLink
}

func (q *query) level0Axis() axis {
	return axis{name: "L0", size: q.r, stride: 1, via: overRoCEIf(q.settings.IntraRoCE && q.product.cardsOverRoCE)}
}

func (q *query) level1Axis() axis {
	return axis{name: "L1", size: q.s, stride: q.r, via: overRoCEIf(q.noHCCS || q.settings.IntraRoCE && !q.product.superpods)}
}

func (q *query) level2Axis() axis {
	return axis{name: "L2", size: q.P, stride: q.r * q.s, via: model.RoCE}
}

// serversAxis is level1 and level2 as one, each pair on the best link that it has.
func (q *query) serversAxis() axis {
	a := q.level1Axis()
	a.name, a.size = "L1+L2", q.S
	return a
}

// superpodAxis is level0 and level1 as one.
func (q *query) superpodAxis() axis {
	return axis{name: "L0+L1", size: q.r * q.s, stride: 1, via: overRoCEIf(q.noHCCS && q.s > 1)}
}

// flatAxis is all the ranks. HCCL sets one transport for the whole group, so that on A3 one pair that
// needs RoCE puts every pair on it.
func (q *query) flatAxis() axis {
	intra := q.settings.IntraRoCE && q.product.cardsOverRoCE
	return axis{name: "flat", size: q.N, stride: 1, via: overRoCEIf(q.overRoCE() || intra)}
}

// phase runs one algorithm on every group of an axis, for a loop whose largest buffer is n.
func (q *query) phase(op model.Op, algorithm algorithms.Algorithm, on axis, n schedule.Volume) schedule.Schedule {
	if on.size == 1 {
		return schedule.Schedule{}
	}
	rdma := on.via == model.RoCE || on.stride > 1 && !q.product.superpods
	data := algorithms.Data{
		Ranks: on.size, Bytes: n, Root: q.call.Root / on.stride % on.size, RDMA: rdma,
		NoBarrier: q.wiring == fullMesh && rdma && algorithm.Name == nhr.String(),
	}
	outer := q.N / on.span()
	switch on.holds {
	case ownInner:
		data.Bytes /= schedule.Volume(on.stride)
	case ownOuter:
		data.Bytes /= schedule.Volume(outer)
	case allData:
	}
	if q.op.Shared() && on.holds != ownOuter {
		data.Pieces = outer
	}
	body := q.onDevice(algorithm.For(op)(data), rdma)
	return q.place(body, on, q.shares(on)).Named(on.name + " " + algorithm.Name + " " + op.String())
}

// place puts a schedule written for one group on all the groups of an axis. The meaning of a slot
// depends on the first rank of the group.
func (q *query) place(body schedule.Schedule, on axis, meaning func(first, slot int) []schedule.Piece) schedule.Schedule {
	if on.via != model.NoLink {
		body = body.EachLeg(func(leg *schedule.Leg) { leg.Via = on.via })
	}
	if on.size == q.N {
		return body
	}
	groups := q.parts.groups(q.N, on, q.call.Root)
	return schedule.Across(groups, body, func(group, slot int) []schedule.Piece { return meaning(groups.Rank(group, 0), slot) })
}

// shares gives member j of a group the shares of all the ranks with coordinate j that the group holds.
func (q *query) shares(on axis) func(first, slot int) []schedule.Piece {
	return func(first, slot int) []schedule.Piece {
		inner, inners := 0, on.stride
		if on.holds == ownInner {
			inner, inners = first%on.stride, 1
		}
		block, end := 0, q.N
		if on.holds == ownOuter {
			block = first / on.span() * on.span()
			end = block + on.span()
		}
		var pieces []schedule.Piece
		for ; block < end; block += on.span() {
			for i := range inners {
				pieces = append(pieces, schedule.Whole(block+slot*on.stride+inner+i))
			}
		}
		return pieces
	}
}
