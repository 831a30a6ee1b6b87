package topology

import (
	"hcclsim/internal/engine"
	"hcclsim/model"
)

// Cut is a run of a group's ranks, and the most that can flow between it and the rest of the group.
type Cut struct {
	Kind         string // rank, package, card, mesh, server, leaf or superpod
	First, Count int
	Rate         model.Rate // nominal, in one direction, over all links together
}

// Cuts yields each rank, package, card or mesh, server, block of servers under the same leaves, and superpod
// that is less than the whole group. A rate is never understated, so no algorithm can beat a bound made from it.
func (g *Group) Cuts(yield func(Cut) bool) {
	meter := newCutMeter(g)
	for _, level := range g.cutLevels() {
		for first, end := range runs(g.places, level.key) {
			repeatsRank := end-first == 1 && level.kind != rankCut
			if end-first == g.Ranks() || repeatsRank {
				continue
			}
			if !yield(Cut{Kind: level.kind, First: first, Count: end - first, Rate: meter.rate(first, end)}) {
				return
			}
		}
	}
}

const rankCut = "rank"

// cutLevel is one way to partition the ranks: those with the same key stay together.
type cutLevel struct {
	kind string
	key  func(Place) int
}

func (g *Group) cutLevels() []cutLevel {
	levels := []cutLevel{{rankCut, func(at Place) int { return at.Rank }}}
	for _, t := range g.tiers {
		if t.scope < inServer {
			levels = append(levels, cutLevel{t.scope.String(), func(at Place) int { return g.cluster.domain(at, t) }})
		}
	}
	return append(levels,
		cutLevel{"server", func(at Place) int { return at.Server }},
		cutLevel{"leaf", func(at Place) int { return g.cluster.block(at.Server) }},
		cutLevel{"superpod", func(at Place) int { return at.Superpod }},
	)
}

// cutMeter adds up the links that leave a run of ranks.
type cutMeter struct {
	*Group
	usesNICs bool
	leaves   map[int32]*leafTally // by uplink
}

type leafTally struct {
	first, last int        // the group's ranks under the leaf lie between these
	pending     model.Rate // of the NICs counted so far in the current cut
}

func newCutMeter(g *Group) cutMeter {
	low, high, module := g.places[0], g.places[g.Ranks()-1], g.cluster.preset.ranksPerModule
	m := cutMeter{
		Group:    g,
		usesNICs: low.Server != high.Server || low.Device/module != high.Device/module,
		leaves:   map[int32]*leafTally{},
	}
	for rank := range g.ends {
		if uplink := g.ends[rank].uplink; uplink != noUplink {
			if m.leaves[uplink] == nil {
				m.leaves[uplink] = &leafTally{first: rank}
			}
			m.leaves[uplink].last = rank
		}
	}
	return m
}

func (m cutMeter) rate(first, end int) model.Rate {
	var total model.Rate
	for level, t := range m.tiers {
		switch {
		case t.perPair:
			total += m.pairsRate(level, first, end)
		case t.scope != inCluster:
			total += m.portsRate(level, first, end)
		case m.usesNICs:
			total += m.nicsRate(level, first, end)
		}
	}
	return total
}

// sameDomain reports whether other is a rank of the group that the tier joins to rank.
func (m cutMeter) sameDomain(level, rank, other int) bool {
	return other >= 0 && other < len(m.ends) && m.ends[rank].tiers[level].domain == m.ends[other].tiers[level].domain
}

func (m cutMeter) pairsRate(level, first, end int) model.Rate {
	var total model.Rate
	var route engine.Route
	count := func(src, dst int) {
		m.Route(int32(src), int32(dst), m.tiers[level].link, &route)
		total += m.resources[route.Resources[0]].Nominal
	}
	for src := first; src < end; src++ {
		for dst := first - 1; m.sameDomain(level, src, dst); dst-- {
			count(src, dst)
		}
		for dst := end; m.sameDomain(level, src, dst); dst++ {
			count(src, dst)
		}
	}
	return total
}

// portRate is the rate of the rank's port, or 0 if an earlier rank of the cut shares it.
func (m cutMeter) portRate(level, first, rank int) model.Rate {
	out := m.ends[rank].tiers[level].out
	if rank > first && m.ends[rank-1].tiers[level].out == out {
		return 0
	}
	return m.resources[out].Nominal
}

func (m cutMeter) portsRate(level, first, end int) model.Rate {
	var total model.Rate
	for rank := first; rank < end; rank++ {
		if m.sameDomain(level, rank, first-1) || m.sameDomain(level, rank, end) {
			total += m.portRate(level, first, rank)
		}
	}
	return total
}

// nicsRate caps the NICs of a leaf at the rate of its uplink, where the whole leaf lies within the cut.
func (m cutMeter) nicsRate(level, first, end int) model.Rate {
	var total model.Rate
	for rank := first; rank < end; rank++ {
		rate, uplink := m.portRate(level, first, rank), m.ends[rank].uplink
		leaf := m.leaves[uplink]
		if leaf == nil || leaf.first < first || leaf.last >= end {
			total += rate
			continue
		}
		leaf.pending += rate
		if rank == leaf.last {
			total += min(leaf.pending, m.resources[uplink].Nominal)
			leaf.pending = 0
		}
	}
	return total
}
