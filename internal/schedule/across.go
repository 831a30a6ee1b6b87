package schedule

import "slices"

// Groups are disjoint, equally long lists of ranks. Patterns hold them by pointer, so a caller that
// reuses one lets the engine reuse its analysis.
type Groups struct {
	size      int32
	ranks     []int32    // group after group
	positions []position // by rank
	stride    int32      // if not 0, the ranks are a grid: blocks of size*stride, with a group at each of their first stride ranks
}

type position struct {
	first  int32 // the index in ranks of the group's first member
	member int32 // -1 for a rank in no group
}

// NewGroups makes groups out of ranks 0..ranks-1. It panics if the lists overlap or differ in length.
func NewGroups(ranks int, lists [][]int) *Groups {
	g := &Groups{positions: make([]position, ranks)}
	for rank := range g.positions {
		g.positions[rank].member = -1
	}
	if len(lists) > 0 {
		g.size = int32(len(lists[0]))
		g.ranks = make([]int32, 0, len(lists)*len(lists[0]))
	}
	for _, list := range lists {
		first := int32(len(g.ranks))
		for member, rank := range list {
			if len(list) != int(g.size) || g.positions[rank].member >= 0 {
				panic("schedule: groups must be disjoint and equally long")
			}
			g.positions[rank] = position{first, int32(member)}
			g.ranks = append(g.ranks, int32(rank))
		}
	}
	g.stride = g.gridStride()
	return g
}

func (g *Groups) gridStride() int32 {
	if g.size == 0 || len(g.ranks) != len(g.positions) {
		return 0
	}
	stride := int32(1)
	if g.size > 1 {
		stride = g.ranks[1] - g.ranks[0]
	}
	if stride < 1 || len(g.ranks)%(int(stride)*int(g.size)) != 0 {
		return 0
	}
	for group := range slices.Chunk(g.ranks, int(g.size)) {
		if group[0]%(stride*g.size) >= stride {
			return 0
		}
		for member, rank := range group {
			if rank != group[0]+int32(member)*stride {
				return 0
			}
		}
	}
	return stride
}

// Size is the number of members of each group.
func (g *Groups) Size() int { return int(g.size) }

// Rank is the rank of a group's member.
func (g *Groups) Rank(group, member int) int { return int(g.ranks[group*int(g.size)+member]) }

// Across runs body, written for ranks 0..Size()-1, on every group at once. A slot of the body stands
// for the chunks that meaning gives for that group, in a fresh slice.
func Across(groups *Groups, body Schedule, meaning func(group, slot int) []Chunk) Schedule {
	return body.EachTransfer(func(transfer *Transfer) {
		transfer.Pattern = across{groups, transfer.Pattern}
		payload := transfer.Payload
		if payload == nil {
			return
		}
		transfer.Payload = func(hop Hop) []Chunk {
			sender := groups.positions[hop.From]
			group := int(sender.first / groups.size)
			hop.From, hop.To = int(sender.member), int(groups.positions[hop.To].member)
			return translate(payload(hop), func(slot int) []Chunk { return meaning(group, slot) })
		}
	})
}

// across is the same step of all the groups, as one pattern.
type across struct {
	groups *Groups
	inner  Pattern
}

func (a across) Sends(rank int32, out []Send) []Send {
	position := a.groups.positions[rank]
	if position.member < 0 {
		return out
	}
	known := len(out)
	out = a.inner.Sends(position.member, out)
	members := a.groups.ranks[position.first:]
	for i := known; i < len(out); i++ {
		out[i].To = members[out[i].To]
	}
	return out
}
