package topology

import (
	"iter"
	"slices"

	"hcclsim/internal/engine"
	"hcclsim/model"
)

// newGroup wires up the given ranks of the cluster, which ascend.
func newGroup(c *Cluster, ranks []int) *Group {
	expected := len(ranks) * (2 + 2*len(c.preset.tiers))
	g := &Group{
		cluster:   c,
		places:    make([]Place, len(ranks)),
		ends:      make([]endpoint, len(ranks)),
		tiers:     c.preset.tiers,
		resources: make([]engine.Resource, 0, expected),
		owners:    make([]owner, 0, expected),
	}
	for i, rank := range ranks {
		g.places[i] = c.place(rank)
		g.ends[i] = endpoint{server: int32(g.places[i].Server), uplink: noUplink, inflow: noInflow}
		g.add(model.Memory, g.rate(i, model.Memory), memoryRole, rank, rank)
	}
	for level, t := range g.tiers {
		g.firstTier[t.link] = uint8(level)
		for first, end := range runs(g.places, func(at Place) int { return c.domain(at, t) }) {
			if t.perPair {
				g.wirePairs(level, first, end)
			} else {
				g.wirePorts(level, first, end)
			}
		}
	}
	g.findLeaves()
	g.wireUplinks()
	g.wireInflows()
	return g
}

// runs yields the start and the end of each longest run of ranks with the same key.
func runs(places []Place, key func(Place) int) iter.Seq2[int, int] {
	return func(yield func(first, end int) bool) {
		for first, end := 0, 0; first < len(places); first = end {
			for shared := key(places[first]); end < len(places) && key(places[end]) == shared; {
				end++
			}
			if !yield(first, end) {
				return
			}
		}
	}
}

// wirePairs gives each pair of a domain its own link, which is as fast as its slower end.
func (g *Group) wirePairs(level, first, end int) {
	link := g.tiers[level].link
	for src := first; src < end; src++ {
		g.ends[src].tiers[level] = attachment{domain: int32(first), out: int32(len(g.resources)), in: int32(src - first)}
		for dst := first; dst < end; dst++ {
			if dst != src {
				g.add(link, min(g.rate(src, link), g.rate(dst, link)), pairRole, g.places[src].Rank, g.places[dst].Rank)
			}
		}
	}
}

// wirePorts joins the ranks of a domain through a switch that never blocks.
func (g *Group) wirePorts(level, first, end int) {
	link := g.tiers[level].link
	for rank := first; rank < end; {
		at, last := g.cluster.portOf(g.places[rank], link), rank
		for last+1 < end && g.cluster.portOf(g.places[last+1], link) == at {
			last++
		}
		rate, low, high := g.cluster.rate(at), g.places[rank].Rank, g.places[last].Rank
		shared := attachment{domain: int32(first), out: g.add(link, rate, outRole, low, high), in: g.add(link, rate, inRole, low, high)}
		for ; rank <= last; rank++ {
			g.ends[rank].tiers[level] = shared
		}
	}
}

// findLeaves numbers the leaves of the group, in the order of its ranks.
func (g *Group) findLeaves() {
	c, link := g.cluster, g.NICLink()
	if !c.preset.hasNICs() {
		return
	}
	numbers, leafOf := map[int]int32{}, make([]int32, len(g.places))
	for rank, at := range g.places {
		leaf := c.leafOf(c.portOf(at, link))
		number, known := numbers[leaf]
		if !known {
			number, g.leaves = int32(len(g.leaves)), append(g.leaves, leaf)
			numbers[leaf] = number
		}
		leafOf[rank] = number
	}
	if g.SpansLeaves() {
		g.leafOf = leafOf
	}
}

// wireUplinks joins the group's leaves to the spine, unless their uplinks together could never be the bottleneck.
func (g *Group) wireUplinks() {
	c, link, first := g.cluster, g.NICLink(), int32(len(g.resources))
	if c.fabric.Oversubscription <= 1 || !g.SpansLeaves() {
		return
	}
	for _, leaf := range g.leaves {
		g.add(link, c.uplinkRate(), uplinkRole, leaf, 0)
		g.add(link, c.uplinkRate(), downlinkRole, leaf, 0)
	}
	for rank, leaf := range g.leafOf {
		g.ends[rank].uplink = first + 2*leaf
	}
}

// wireInflows gives each rank its inflow, if the product has tiers that share one.
func (g *Group) wireInflows() {
	if !slices.ContainsFunc(g.tiers, func(t tier) bool { return t.sharesInflow }) {
		return
	}
	inflow := engine.Inflow()
	for rank, at := range g.places {
		g.ends[rank].inflow = g.add(inflow.Link, inflow.Nominal, inflowRole, at.Rank, at.Rank)
	}
}

func (g *Group) rate(rank int, link model.Link) model.Rate {
	return g.cluster.rate(g.cluster.portOf(g.places[rank], link))
}

func (g *Group) add(link model.Link, rate model.Rate, role role, index, other int) int32 {
	g.resources = append(g.resources, engine.Resource{Link: link, Nominal: rate})
	g.owners = append(g.owners, owner{role: role, index: int32(index), other: int32(other)})
	return int32(len(g.resources) - 1)
}
