package engine

import (
	"context"
	"math"
	"math/bits"
	"slices"

	"hcclsim/internal/schedule"
)

// fold finds the coarsest partition in which, for every pattern, the members of a class see the same
// multiset of flows: alike in share and path, and in the classes of their ends and resources. Such
// members stay in step through any schedule of these patterns, under any cost model.
//
// It is colour refinement, with multisets compared by 64-bit hashes. A difference travels one hop a
// round, so fold gives up and returns the identity once it has exhausted a budget of flows to read, or once it would
// save less than half the ranks. It gives up sooner once a class is tiny, as that of a root or a fault is:
// unless the classes settle within a few rounds, they then all end up as small.
func (e *Engine) fold(ctx context.Context, patterns []routed, budget float64) (_ *partition, exhausted bool, _ error) {
	const early = 16
	ranks := e.network.Ranks()
	tiny, roundsBesideTiny := int32(min(4, max(1, ranks/64))), 4
	f := newFolder(e.network)
	f.rotation = rotationOf(e.network, patterns)
	// Patterns are read in batches, each until it splits nothing, so that the first few do most of
	// the splitting and the others are read only once or twice.
	for next, stable := 0, 0; stable < len(patterns); {
		read, err := f.readBatch(ctx, patterns, next)
		if err != nil {
			return nil, false, err
		}
		splitRanks, splitResources := f.ranks.split(), f.resources.split()
		if !splitRanks && !splitResources {
			next, stable = (next+read)%len(patterns), stable+read
			continue
		}
		stable = 0
		if next*early < len(patterns) {
			next = 0 // the first patterns often split again, which is best known before the rest are read
		}
		if slices.Min(f.ranks.size) <= tiny {
			roundsBesideTiny--
		}
		if 2*f.ranks.count() > ranks || roundsBesideTiny < 0 {
			return e.identity, false, nil
		}
		if float64(f.reading) > budget {
			return e.identity, true, nil
		}
	}
	return foldedBy(f.ranks.classes, f.resources.classes, e.network.Resources()), false, nil
}

type folder struct {
	network          Network
	rotation         *rotation // nil if every rank must be read
	ranks, resources colouring
	reading          int // flows so far
	sends            []schedule.Send
	route            Route
	noResource       member // stands for the hops that a route lacks
}

// colouring is a partition being refined.
type colouring struct {
	classes
	members []member
	parts   map[uint64]int32 // by what its members were and saw
}

type member struct {
	colour uint64 // a hash of its class
	seen   uint64 // the sum of the hashes of its flows, since the last split
}

// colourOf is the hash of a class. Even class 0 needs one, to differ from a missing hop.
func colourOf(class int32) uint64 { return mix(mix(golden * uint64(class))) }

func newFolder(network Network) *folder {
	resources := network.Resources()
	f := &folder{network: network, ranks: oneColour(network.Ranks()), resources: oneColour(len(resources))}
	for i, r := range resources {
		f.resources.members[i].seen = mix(math.Float64bits(float64(r.Nominal))) + golden*uint64(r.Link)
	}
	f.resources.split()
	return f
}

func oneColour(n int) colouring {
	c := colouring{members: make([]member, n), parts: map[uint64]int32{}}
	c.of = make([]int32, n)
	for i := range c.members {
		c.members[i].colour = colourOf(0)
	}
	if n > 0 {
		c.first, c.size = []int32{0}, []int32{int32(n)}
	}
	return c
}

// readBatch reads enough patterns from first on to outweigh the cost of a split, and returns how many.
func (f *folder) readBatch(ctx context.Context, patterns []routed, first int) (int, error) {
	enough := f.reading + len(f.ranks.members) + len(f.resources.members)
	next := first
	for ; next < len(patterns) && f.reading < enough; next++ {
		if err := f.read(ctx, patterns[next], mix(golden*uint64(next))); err != nil {
			return 0, err
		}
	}
	if r := f.rotation; r != nil {
		r.ranks.complete(f.ranks.members, r.turns)
		r.resources.complete(f.resources.members, r.turns)
	}
	return next - first, nil
}

// read shows a pattern's flows to their ends and resources.
func (f *folder) read(ctx context.Context, key routed, salt uint64) error {
	const pollFlows = 1 << 20
	sends, reading, nextPoll := f.sends, f.reading, f.reading
	first, end := sendersOf(key.pattern, len(f.ranks.members))
	if f.rotation != nil {
		end = min(end, f.rotation.period)
	}
	for rank := first; rank < end; rank++ {
		if reading >= nextPoll {
			if err := ctx.Err(); err != nil {
				return err
			}
			nextPoll += pollFlows
		}
		sends = key.pattern.Sends(rank, sends[:0])
		reading += max(1, len(sends))
		for _, send := range sends {
			f.route.QueuePair = send.QueuePair
			f.network.Route(rank, send.To, key.via, &f.route)
			f.show(rank, send.To, salt+math.Float64bits(send.Share))
		}
	}
	f.sends, f.reading = sends, reading
	return nil
}

// show adds a hash of the flow along f.route to all that it uses, rotated by the part that each
// plays. Most of a large replay's time is spent here, so the loops over hops are unrolled.
func (f *folder) show(from, to int32, sum uint64) {
	src, dst, route := &f.ranks.members[from], &f.ranks.members[to], &f.route
	sum += golden*uint64(route.Path.Link) + src.colour + bits.RotateLeft64(dst.colour, 7)
	if route.Path.BetweenServers {
		sum = ^sum
	}
	resources, spare := f.resources.members, &f.noResource
	a, b, c, d := spare, spare, spare, spare
	switch route.Hops {
	case MaxHops:
		d = &resources[route.Resources[3]]
		fallthrough
	case 3:
		c = &resources[route.Resources[2]]
		fallthrough
	case 2:
		b = &resources[route.Resources[1]]
		fallthrough
	case 1:
		a = &resources[route.Resources[0]]
	}
	hash := mix(sum + bits.RotateLeft64(a.colour+b.colour+c.colour+d.colour, 19))
	src.seen += hash
	dst.seen += bits.RotateLeft64(hash, 29)
	a.seen += hash
	b.seen += bits.RotateLeft64(hash, 13)
	c.seen += bits.RotateLeft64(hash, 26)
	d.seen += bits.RotateLeft64(hash, 39)
}

// split moves the members that saw something else than their class's first into new classes, and
// reports whether there were any.
func (c *colouring) split() bool {
	before := c.count()
	clear(c.parts)
	last, lastClass := uint64(0), int32(-1) // neighbours mostly move together
	for i := range c.members {
		m, class := &c.members[i], c.of[i]
		if m.seen == c.members[c.first[class]].seen {
			continue
		}
		if p := mix(m.seen) + m.colour; p != last || lastClass < 0 {
			last, lastClass = p, c.classOf(p, int32(i))
		}
		c.size[class]--
		c.size[lastClass]++
		c.of[i], m.colour = lastClass, colourOf(lastClass)
	}
	for i := range c.members {
		c.members[i].seen = 0
	}
	return c.count() > before
}

func (c *colouring) classOf(p uint64, member int32) int32 {
	class, known := c.parts[p]
	if !known {
		class = int32(c.count())
		c.parts[p] = class
		c.first, c.size = append(c.first, member), append(c.size, 0)
	}
	return class
}

// golden is 2^64 over the golden ratio: multiplying by it spreads a number's bits upwards.
const golden = 0x9e3779b97f4a7c15

// mix scrambles 64 bits, as the wyrand generator does.
func mix(x uint64) uint64 {
	x += 0xa0761d6478bd642f
	high, low := bits.Mul64(x, x^0xe7037ed1a0b428db)
	return high ^ low
}
