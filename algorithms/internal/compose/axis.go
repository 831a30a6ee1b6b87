// Package compose has what the libraries' executors share: it places an algorithm on the levels of a
// grid of ranks, cuts a call into loops of the staging buffer, and moves steps onto the vector cores.
package compose

import (
	"hcclsim/algorithms"
	"hcclsim/internal/schedule"
	"hcclsim/model"
)

// Axis is one direction of the grid of ranks: its groups have Size members, Stride ranks apart. A
// rank's other coordinates are its inner one, below the stride, and its outer one, above the group.
type Axis struct {
	Name         string
	Size, Stride int
	Via          model.Link
	holds        holding
	among        Subset
}

// holding says how much of the data a group works on.
type holding uint8

const (
	allData holding = iota
	ownInner
	ownOuter
)

// Subset says which groups work.
type Subset uint8

// The subsets.
const (
	AllGroups   Subset = iota
	RootsColumn        // those with the root's inner coordinate
	RootsBlock         // those with the root's outer coordinate
)

// Sliced gives a group the shares of the ranks with its inner coordinate: the levels below have scattered.
func (a Axis) Sliced() Axis { a.holds = ownInner; return a }

// Blocked gives a group the shares of the ranks with its outer coordinate: the levels above have scattered.
func (a Axis) Blocked() Axis { a.holds = ownOuter; return a }

// Only leaves the other groups idle.
func (a Axis) Only(groups Subset) Axis { a.among = groups; return a }

func (a Axis) span() int { return a.Size * a.Stride }

// Grid is the ranks of one call.
type Grid struct {
	GroupCache *GroupCache
	Ranks      int
	Op         model.Op
	Root       int
}

// Data is what one group of an axis works on, in a loop whose largest buffer is n.
func (g Grid) Data(on Axis, n schedule.Volume) algorithms.Data {
	data := algorithms.Data{Ranks: on.Size, Bytes: n, Root: g.Root / on.Stride % on.Size}
	outer := g.Ranks / on.span()
	switch on.holds {
	case ownInner:
		data.Bytes /= schedule.Volume(on.Stride)
	case ownOuter:
		data.Bytes /= schedule.Volume(outer)
	case allData:
	}
	if g.Op.Shared() && on.holds != ownOuter {
		data.Pieces = outer
	}
	return data
}

// Place puts a schedule written for one group on all the groups of an axis. The meaning of a slot
// depends on the first rank of the group.
func (g Grid) Place(body schedule.Schedule, on Axis, meaning func(first, slot int) []schedule.Chunk) schedule.Schedule {
	if on.Via != model.NoLink {
		body = body.EachTransfer(func(transfer *schedule.Transfer) { transfer.Via = on.Via })
	}
	if on.Size == g.Ranks {
		return body
	}
	groups := g.GroupCache.Groups(g.Ranks, on, g.Root)
	return schedule.Across(groups, body, func(group, slot int) []schedule.Chunk { return meaning(groups.Rank(group, 0), slot) })
}

// OnShares is Place for a schedule of Data.
func (g Grid) OnShares(body schedule.Schedule, on Axis) schedule.Schedule {
	return g.Place(body, on, g.Shares(on))
}

// Shares gives member j of a group the shares of all the ranks with coordinate j that the group holds.
func (g Grid) Shares(on Axis) func(first, slot int) []schedule.Chunk {
	return func(first, slot int) []schedule.Chunk {
		inner, inners := 0, on.Stride
		if on.holds == ownInner {
			inner, inners = first%on.Stride, 1
		}
		block, end := 0, g.Ranks
		if on.holds == ownOuter {
			block = first / on.span() * on.span()
			end = block + on.span()
		}
		var pieces []schedule.Chunk
		for ; block < end; block += on.span() {
			for i := range inners {
				pieces = append(pieces, schedule.Whole(block+slot*on.Stride+inner+i))
			}
		}
		return pieces
	}
}
