package engine

import (
	"math"
	"slices"
	"sync"

	"hcclsim/internal/schedule"
	"hcclsim/model"
)

// table is a pattern compiled for a partition. Its ranks and resources are classes, and one of its
// flows stands for all those that are alike.
type table struct {
	key       routed
	kinds     []kind
	size      int      // flows
	low, high int32    // the least and the greatest rank that is an end of one
	crowd     int      // the most flows on one resource
	links     linkSet  // the kinds of link that it uses
	rows      *rows    // nil if too large to keep: see onDemand
	pairing   *pairing // nil unless its flows compete, and only in pairs
	even      evenness
}

// kind is all that a flow's price and its time alone depend on. A table has few.
type kind struct {
	path      Path
	hops      uint8
	share     float64
	count     float64    // the real flows that it stands for
	narrowest model.Rate // the nominal rate that each of them has when nothing else flows
	inflow    model.Rate // likewise, how many ranks' Inflow; 0 if they pass none
}

type flow struct{ src, dst, kind int32 }

type hopList [MaxHops]int32

type rows struct {
	flows  []flow
	routes []hopList // apart from flows, since a sweep needs none

	// Rank r is an end of the flows ends[first[r]:first[r+1]]. Only events need this index.
	first   []int32
	ends    []end
	indexed sync.Once
}

type end struct{ flow, peer int32 }

type linkSet uint32

func (s linkSet) has(link model.Link) bool { return s&(1<<link) != 0 }

// empty keeps only the memory.
func (r *rows) empty() {
	*r = rows{flows: r.flows[:0], routes: r.routes[:0], first: r.first, ends: r.ends}
}

// extend lengthens the rows by at least so many, of any value. It doubles them, as appending would add only a quarter.
func (r *rows) extend(more int) {
	have := len(r.flows)
	r.flows, r.routes = slices.Grow(r.flows, have+more), slices.Grow(r.routes, have+more)
	n := min(cap(r.flows), cap(r.routes))
	r.flows, r.routes = r.flows[:n], r.routes[:n]
}

// index fills first and ends, once.
func (r *rows) index(ranks int) {
	r.indexed.Do(func() {
		first := zeroed(r.first, ranks+2)
		for _, t := range r.flows {
			first[t.src+2]++
			if t.dst != t.src {
				first[t.dst+2]++
			}
		}
		for rank := 2; rank < len(first); rank++ {
			first[rank] += first[rank-1]
		}
		ends := resized(r.ends, int(first[ranks+1]))
		for i, t := range r.flows {
			ends[first[t.src+1]] = end{int32(i), t.dst}
			first[t.src+1]++
			if t.dst != t.src {
				ends[first[t.dst+1]] = end{int32(i), t.src}
				first[t.dst+1]++
			}
		}
		r.first, r.ends = first, ends
	})
}

// compiler turns patterns into rows. It holds only scratch space.
type compiler struct {
	network   Network
	partition *partition

	kinds     []kind // of the last pattern
	kindIndex map[kind]int32
	sends     []schedule.Send
	route     Route
	bundles   []bundle
	bundleOf  map[bundleKey]int
	// A resource's flows in the last table are what its count exceeds floor by. Clearing the counts would cost a small table most of its time.
	counts     []int
	floor, top int
	partners   []int32 // by resource: 1 + the first of those flows
}

// bundle is a rank's flows that are alike under the partition.
type bundle struct {
	bundleKey
	count int32
}

type bundleKey struct {
	dst   int32
	share float64
	route Route
}

// compile overwrites out with the pattern's rows, and gives up once there are more than most.
func (c *compiler) compile(key routed, out *rows, most int) {
	out.empty()
	c.kinds = c.kinds[:0]
	clear(c.kindIndex)
	ranks := &c.partition.ranks
	if c.partition.folded {
		for class := int32(0); int(class) < ranks.count() && len(out.flows) <= most; class++ {
			c.sends = key.pattern.Sends(ranks.first[class], c.sends[:0])
			for _, b := range c.bundled(ranks.first[class], key.via) {
				out.flows = append(out.flows, flow{class, b.dst, c.kindOf(&b.route, b.share, float64(b.count)*float64(ranks.size[class]))})
				out.routes = append(out.routes, b.route.Resources)
			}
		}
		return
	}
	// Each rank is the class of its own number.
	sends, route, n := c.sends, &c.route, 0
	first, end := sendersOf(key.pattern, ranks.count())
	for rank := first; rank < end && n <= most; rank++ {
		sends = key.pattern.Sends(rank, sends[:0])
		if n+len(sends) > len(out.flows) {
			out.extend(len(sends))
		}
		for _, send := range sends {
			route.QueuePair = send.QueuePair
			c.network.Route(rank, send.To, key.via, route)
			// Field by field, since copying a struct whose fields were just stored stalls the processor.
			f, hops := &out.flows[n], &out.routes[n]
			f.src, f.dst, f.kind = rank, send.To, c.kindOf(route, send.Share, 1)
			for hop := range hops {
				hops[hop] = route.Resources[hop]
			}
			n++
		}
	}
	c.sends, out.flows, out.routes = sends, out.flows[:n], out.routes[:n]
}

// sendersOf is the range of ranks that may send in a pattern.
func sendersOf(pattern schedule.Pattern, ranks int) (first, end int32) {
	if narrow, ok := pattern.(schedule.Narrow); ok {
		first, end = narrow.Senders()
		return first, min(end, int32(ranks))
	}
	return 0, int32(ranks)
}

// bundled groups c.sends by the classes that they reach and cross.
func (c *compiler) bundled(rank int32, via model.Link) []bundle {
	c.bundles = c.bundles[:0]
	if c.bundleOf == nil {
		c.bundleOf = map[bundleKey]int{}
	}
	clear(c.bundleOf)
	for _, send := range c.sends {
		c.route.QueuePair = send.QueuePair
		c.network.Route(rank, send.To, via, &c.route)
		key := bundleKey{c.partition.ranks.of[send.To], send.Share, Route{Path: c.route.Path, Hops: c.route.Hops}}
		for hop, resource := range c.route.Resources[:c.route.Hops] {
			key.route.Resources[hop] = c.partition.resources.of[resource]
		}
		if len(c.sends) > 1 {
			if i, known := c.bundleOf[key]; known {
				c.bundles[i].count++
				continue
			}
			c.bundleOf[key] = len(c.bundles)
		}
		c.bundles = append(c.bundles, bundle{key, 1})
	}
	return c.bundles
}

// kindOf numbers the kind of a flow that stands for count real ones.
func (c *compiler) kindOf(route *Route, share, count float64) int32 {
	pooled, narrowest, inflow := c.partition.pooled, model.Rate(math.MaxFloat64), model.Rate(0)
	for _, resource := range route.Resources[:route.Hops] {
		if r := &pooled[resource]; r.Link == inflowLink {
			inflow = r.Nominal
		} else if r.Nominal < narrowest {
			narrowest = r.Nominal
		}
	}
	if count != 1 {
		narrowest, inflow = narrowest/model.Rate(count), inflow/model.Rate(count)
	}
	for i := range min(searchedKinds, len(c.kinds)) {
		k := &c.kinds[i]
		if k.narrowest == narrowest && k.inflow == inflow && k.share == share && k.count == count && k.hops == route.Hops &&
			k.path.Link == route.Path.Link && k.path.BetweenServers == route.Path.BetweenServers {
			return int32(i)
		}
	}
	return c.rareKind(kind{route.Path, route.Hops, share, count, narrowest, inflow})
}

// searchedKinds is how many of a table's kinds are quicker to find without a map.
const searchedKinds = 8

// rareKind numbers a kind that is not among the searched ones.
func (c *compiler) rareKind(k kind) int32 {
	if len(c.kinds) >= searchedKinds {
		if i, known := c.kindIndex[k]; known {
			return i
		}
		if c.kindIndex == nil {
			c.kindIndex = map[kind]int32{}
		}
		c.kindIndex[k] = int32(len(c.kinds))
	}
	c.kinds = append(c.kinds, k)
	return int32(len(c.kinds) - 1)
}

// describe makes the table, as yet without rows, of the pattern that was last compiled into r.
func (c *compiler) describe(key routed, r *rows) *table {
	t := &table{key: key, kinds: slices.Clone(c.kinds), size: len(r.flows)}
	for _, k := range t.kinds {
		t.links |= 1 << k.path.Link
		if k.inflow > 0 {
			t.links |= 1 << inflowLink
		}
	}
	c.counts, c.floor = resized(c.counts, len(c.partition.pooled)), c.top
	counts, floor, top := c.counts, c.floor, c.top
	low, high := int32(math.MaxInt32), int32(0)
	for i, f := range r.flows {
		low, high = min(low, f.src, f.dst), max(high, f.src, f.dst)
		for _, resource := range t.route(r, i) {
			count := max(counts[resource], floor) + 1
			counts[resource], top = count, max(top, count)
		}
	}
	c.top, t.crowd, t.low, t.high = top, top-floor, low, high
	return t
}

// route is the resources of the i-th flow in the table's rows.
func (t *table) route(r *rows, i int) []int32 {
	return r.routes[i][:t.kinds[r.flows[i].kind].hops]
}

// resized returns n elements of any value, in the memory of s if they fit.
func resized[T any](s []T, n int) []T {
	if n <= cap(s) {
		return s[:n]
	}
	return make([]T, n)
}

func zeroed[T any](s []T, n int) []T {
	s = resized(s, n)
	clear(s)
	return s
}
