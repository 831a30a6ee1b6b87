package engine

import (
	"context"
	"math"
	"math/bits"

	"hcclsim/internal/schedule"
)

// fold finds the coarsest partition in which, for every pattern, the members of a class see the same
// multiset of transfers: alike in share and path, and in the classes of their ends and resources. Such
// members stay in step through any schedule of these patterns, under any tariff.
//
// It is colour refinement, with multisets compared by 64-bit hashes. A difference travels one hop a
// round, so fold gives up and returns the identity after a fixed amount of reading, or once it would
// save less than half the ranks.
func (e *Engine) fold(ctx context.Context, patterns []routed, transfers float64) (*partition, error) {
	const rounds, hops = 8, 256
	ranks := e.network.Ranks()
	budget := rounds*transfers + hops*float64(ranks)
	f := newFolder(e.network)
	// Patterns are read in batches, each until it splits nothing, so that the first few do most of
	// the splitting and the others are read only once or twice.
	for next, stable := 0, 0; stable < len(patterns); {
		read, err := f.readBatch(ctx, patterns, next)
		if err != nil {
			return nil, err
		}
		splitRanks, splitResources := f.ranks.split(), f.resources.split()
		if !splitRanks && !splitResources {
			next, stable = (next+read)%len(patterns), stable+read
			continue
		}
		stable = 0
		if 2*f.ranks.count() > ranks || float64(f.reading) > budget {
			return e.identity, nil
		}
	}
	return foldedBy(f.ranks.classes, f.resources.classes, e.network.Resources()), nil
}

type folder struct {
	network          Network
	ranks, resources colouring
	reading          int // transfers so far
	sends            []schedule.Send
	route            Route
}

// colouring is a partition being refined.
type colouring struct {
	classes
	members []member
	parts   map[part]int32
}

type member struct {
	colour uint64 // a hash of its class
	seen   uint64 // the sum of the hashes of its transfers, since the last split
}

type part struct {
	class int32
	seen  uint64
}

func newFolder(network Network) *folder {
	resources := network.Resources()
	f := &folder{network: network, ranks: oneColour(network.Ranks()), resources: oneColour(len(resources))}
	for i, r := range resources {
		f.resources.members[i].seen = mix(math.Float64bits(float64(r.Nominal))) + uint64(r.Link)
	}
	f.resources.split()
	return f
}

func oneColour(n int) colouring {
	c := colouring{members: make([]member, n), parts: map[part]int32{}}
	c.of = make([]int32, n)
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
		if err := f.read(ctx, patterns[next], mix(uint64(next)+golden)); err != nil {
			return 0, err
		}
	}
	return next - first, nil
}

// read adds a hash of each transfer to its ends and its resources, rotated by the part that they play.
func (f *folder) read(ctx context.Context, key routed, salt uint64) error {
	const pollTransfers = 1 << 20
	ranks, resources, route := f.ranks.members, f.resources.members, &f.route
	nextPoll := f.reading
	for rank := range ranks {
		if f.reading >= nextPoll {
			if err := ctx.Err(); err != nil {
				return err
			}
			nextPoll += pollTransfers
		}
		src := &ranks[rank]
		f.sends = key.pattern.Sends(int32(rank), f.sends[:0])
		f.reading += max(1, len(f.sends))
		for _, send := range f.sends {
			f.network.Route(int32(rank), send.To, key.via, route)
			dst, hops := &ranks[send.To], route.Resources[:route.Hops]
			sum := salt + pathBits(route) + src.colour + bits.RotateLeft64(dst.colour, 7)
			for _, at := range hops {
				sum = bits.RotateLeft64(sum, 11) + resources[at].colour
			}
			hash := mix(sum ^ mix(math.Float64bits(send.Share)))
			src.seen += hash
			dst.seen += bits.RotateLeft64(hash, 29)
			for _, at := range hops {
				resources[at].seen += hash
				hash = bits.RotateLeft64(hash, 13)
			}
		}
	}
	return nil
}

func pathBits(route *Route) uint64 {
	packed := uint64(route.Path.Link)<<16 | uint64(route.Hops)<<8
	if route.Path.BetweenServers {
		packed++
	}
	return packed
}

// split moves the members that saw something else than their class's first into new classes, and
// reports whether there were any.
func (c *colouring) split() bool {
	before := c.count()
	clear(c.parts)
	last, lastClass := part{class: -1}, int32(0) // neighbours mostly move together
	for i := range c.members {
		m, class := &c.members[i], c.of[i]
		if m.seen == c.members[c.first[class]].seen {
			continue
		}
		if p := (part{class, m.seen}); p != last {
			last, lastClass = p, c.classOf(p, int32(i))
		}
		c.size[class]--
		c.size[lastClass]++
		c.of[i], m.colour = lastClass, mix(mix(uint64(lastClass)))
	}
	for i := range c.members {
		c.members[i].seen = 0
	}
	return c.count() > before
}

func (c *colouring) classOf(p part, member int32) int32 {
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

// mix scrambles 64 bits, one to one. It is the finaliser of SplitMix64.
func mix(x uint64) uint64 {
	x = (x ^ x>>30) * 0xbf58476d1ce4e5b9
	x = (x ^ x>>27) * 0x94d049bb133111eb
	return x ^ x>>31
}
