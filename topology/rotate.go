package topology

import "hcclsim/internal/engine"

var _ engine.Symmetric = (*Group)(nil)

// Rotate reports whether the group looks the same when every rank is shifted by that many places, wrapping round.
// If so, it has written into next the resource that each resource becomes.
func (g *Group) Rotate(by int32, next []int32) bool {
	for i := range next {
		next[i] = unmapped
	}
	r := rotation{g, by, next}
	for rank := range int32(len(g.ends)) {
		if !r.keeps(rank) {
			return false
		}
	}
	return true
}

const unmapped = -1

type rotation struct {
	*Group
	by   int32
	next []int32
}

func (r rotation) moved(rank int32) int32 { return (rank + r.by) % int32(len(r.ends)) }

// keeps compares the endpoint of a rank with that of the rank it moves to. Servers and domains are
// runs of ranks, so it is enough that they end at the same places.
func (r rotation) keeps(rank int32) bool {
	after := (rank + 1) % int32(len(r.ends))
	from, fromNext := &r.ends[rank], &r.ends[after]
	to, toNext := &r.ends[r.moved(rank)], &r.ends[r.moved(after)]
	if (from.server == fromNext.server) != (to.server == toNext.server) || !r.maps(rank, r.moved(rank)) {
		return false
	}
	if from.uplink != noUplink && (!r.maps(from.uplink, to.uplink) || !r.maps(from.uplink+1, to.uplink+1)) {
		return false
	}
	if from.inflow != noInflow && !r.maps(from.inflow, to.inflow) {
		return false
	}
	for level, t := range r.tiers {
		a, b := from.tiers[level], to.tiers[level]
		switch {
		case (a.domain == fromNext.tiers[level].domain) != (b.domain == toNext.tiers[level].domain):
			return false
		case t.perPair && !r.keepsPairs(level, rank):
			return false
		case !t.perPair && (!r.maps(a.out, b.out) || !r.maps(a.in, b.in)):
			return false
		}
	}
	return true
}

func (r rotation) keepsPairs(level int, src int32) bool {
	domainOf := func(rank int32) int32 { return r.ends[rank].tiers[level].domain }
	link := func(src, dst int32) int32 {
		return pairLink(r.ends[src].tiers[level].out, r.ends[dst].tiers[level].in, src, dst)
	}
	for dst := domainOf(src); int(dst) < len(r.ends) && domainOf(dst) == domainOf(src); dst++ {
		from, to := r.moved(src), r.moved(dst)
		if dst != src && (domainOf(from) != domainOf(to) || !r.maps(link(src, dst), link(from, to))) {
			return false
		}
	}
	return true
}

// maps records that one resource becomes another, unless they differ or it already becomes a third.
func (r rotation) maps(from, to int32) bool {
	if r.next[from] == unmapped {
		r.next[from] = to
	}
	return r.next[from] == to && r.resources[from] == r.resources[to]
}
