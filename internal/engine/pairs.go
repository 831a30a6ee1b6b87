package engine

import "slices"

// This file lets the sweep take a step whose flows compete only two by two, such as the two rings that
// reach a rank through one inflow. The ends of such a pair follow from its starts in closed form.

// pairing is a table's flows, sorted by whether they share a resource with one other.
type pairing struct {
	lone  []flow
	pairs []pair
	kinds []pairKind
}

type pair struct {
	srcA, dstA, srcB, dstB int32
	kind                   int32
}

// pairKind is the kinds of a pair's flows, and the resource that they share.
type pairKind struct {
	a, b   int32
	shared Resource
}

// mostPairKinds keeps the search for a kind short.
const mostPairKinds = 32

// pairUp returns nil unless every flow of the table that was last described shares at most one resource, with one other flow.
func (c *compiler) pairUp(t *table) *pairing {
	if t.crowd != 2 {
		return nil
	}
	p := &pairing{}
	c.partners = zeroed(c.partners, len(c.partition.pooled))
	for i, f := range t.rows.flows {
		shared, count := int32(0), 0
		for _, at := range t.route(t.rows, i) {
			if c.counts[at]-c.floor > 1 {
				shared, count = at, count+1
			}
		}
		switch {
		case count > 1 || len(p.kinds) > mostPairKinds:
			return nil
		case count == 0:
			p.lone = append(p.lone, f)
		case c.partners[shared] == 0:
			c.partners[shared] = int32(i + 1)
		default:
			p.add(t.rows.flows[c.partners[shared]-1], f, c.partition.pooled[shared])
		}
	}
	return p
}

func (p *pairing) add(a, b flow, shared Resource) {
	k := pairKind{a.kind, b.kind, shared}
	i := slices.Index(p.kinds, k)
	if i < 0 {
		i, p.kinds = len(p.kinds), append(p.kinds, k)
	}
	p.pairs = append(p.pairs, pair{a.src, a.dst, b.src, b.dst, int32(i)})
}

// rival is a priced flow of a pair.
type rival struct {
	wait, alone float64 // its latency, and then how long it flows if it shares nothing
	stretch     float64 // its rate alone, over its rate beside the other
	relief      float64 // 1 / stretch
}

// rivals prices a kind of pair of the transfer.
func (m *machine) rivals(l transfer, k pairKind) [2]rival {
	kinds, capacity := m.tables[l.pattern].kinds, m.prices.capacity(k.shared)
	ids := [2]int32{k.a, k.b}
	var rates [2]float64
	for i, id := range ids {
		rates[i] = m.prices.rateAlone(&kinds[id], m.prices.terms[l.firstPrice+id].cap)
	}
	var both [2]rival
	for i, id := range ids {
		own, other := kinds[id].count, kinds[ids[1-i]].count
		share := max(capacity/(own+other), (capacity-other*rates[1-i])/own)
		terms, stretch := m.prices.terms[l.firstPrice+id], max(1, rates[i]/share)
		both[i] = rival{terms.wait, terms.bytes / rates[i], stretch, 1 / stretch}
	}
	return both
}

// sweepPairs is sweepTransfer for a table that has a pairing.
func (m *machine) sweepPairs(l transfer, p *pairing) (latest float64) {
	clock, ends := m.clock, m.ends
	m.pairPrices = m.pairPrices[:0]
	for _, k := range p.kinds {
		m.pairPrices = append(m.pairPrices, m.rivals(l, k))
	}
	for i := range p.pairs {
		t := &p.pairs[i]
		a, b := &m.pairPrices[t.kind][0], &m.pairPrices[t.kind][1]
		endA := later(clock[t.srcA], clock[t.dstA]) + a.wait + a.alone
		endB := later(clock[t.srcB], clock[t.dstB]) + b.wait + b.alone
		// They compete from the later start until one of them ends. Each loses a share of that time.
		from := later(endA-a.alone, endB-b.alone)
		if together := earlier((endA-from)*a.stretch, (endB-from)*b.stretch); together > 0 {
			endA, endB = endA+together*(1-a.relief), endB+together*(1-b.relief)
		}
		ends[t.srcA], ends[t.dstA] = later(ends[t.srcA], endA), later(ends[t.dstA], endA)
		ends[t.srcB], ends[t.dstB] = later(ends[t.srcB], endB), later(ends[t.dstB], endB)
		latest = later(latest, later(endA, endB))
	}
	return later(latest, sweepTransfer(p.lone, m.prices.alone[l.firstPrice:], clock, ends))
}

func earlier(a, b float64) float64 {
	if a < b {
		return a
	}
	return b
}
