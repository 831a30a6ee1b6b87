package engine

import (
	"math"
	"testing"

	"hcclsim/internal/schedule"
	"hcclsim/model"
)

// leafSpine has a NIC and a memory for each rank, and an uplink for each leaf. Ranks of one server, if
// servers hold several, talk through a port each.
type leafSpine struct {
	inflows             bool // flows under one leaf also pass the receiver's inflow
	ranks, leaf, server int32
	resources           []Resource
}

const (
	nicOut = iota
	nicIn
	portOut
	portIn
	memory
	inflow
	perRank
)

func newLeafSpine(ranks, leaf int, oversubscription float64, nic model.Rate) *leafSpine {
	n := &leafSpine{ranks: int32(ranks), leaf: int32(leaf), server: 1}
	for range ranks {
		n.resources = append(n.resources, Resource{model.RoCE, nic}, Resource{model.RoCE, nic},
			Resource{model.HCCS, 4 * nic}, Resource{model.HCCS, 4 * nic}, Resource{model.Memory, 10 * nic}, Inflow())
	}
	uplink := Resource{model.RoCE, nic * model.Rate(float64(leaf)/oversubscription)}
	for first := 0; first < ranks; first += leaf {
		n.resources = append(n.resources, uplink, uplink)
	}
	return n
}

func (n *leafSpine) slow(rank int, factor float64) *leafSpine {
	n.resources[rank*perRank+nicOut].Nominal *= model.Rate(factor)
	n.resources[rank*perRank+nicIn].Nominal *= model.Rate(factor)
	return n
}

func (n *leafSpine) Ranks() int            { return int(n.ranks) }
func (n *leafSpine) Resources() []Resource { return n.resources }

func (n *leafSpine) Route(src, dst int32, via model.Link, route *Route) {
	from, to, uplinks := src*perRank, dst*perRank, n.ranks*perRank
	between := src/n.server != dst/n.server
	set := func(link model.Link, hops uint8, a, b, c, d int32) {
		route.Path, route.Hops = Path{link, between}, hops
		route.Resources[0], route.Resources[1], route.Resources[2], route.Resources[3] = a, b, c, d
	}
	switch {
	case src == dst:
		set(model.Memory, 1, from+memory, 0, 0, 0)
	case !between && via != model.RoCE:
		set(model.HCCS, 2, from+portOut, to+portIn, 0, 0)
	case src/n.leaf == dst/n.leaf:
		set(model.RoCE, 2, from+nicOut, to+nicIn, 0, 0)
	default:
		set(model.RoCE, 4, from+nicOut, uplinks+src/n.leaf*2, uplinks+dst/n.leaf*2+1, to+nicIn)
	}
	if n.inflows && src != dst && route.Hops < MaxHops {
		route.Resources[route.Hops] = to + inflow
		route.Hops++
	}
}

func (n *leafSpine) Rotate(by int32, next []int32) bool {
	whole := func(size int32) bool { return size >= n.ranks || by%size == 0 && n.ranks%size == 0 }
	own, uplinks := n.ranks*perRank, int32(len(next))-n.ranks*perRank
	for i := range int32(len(next)) {
		if next[i] = (i + by*perRank) % own; i >= own {
			next[i] = own + (i-own+by/n.leaf*2)%uplinks
		}
		if n.resources[i] != n.resources[next[i]] {
			return false
		}
	}
	return whole(n.leaf) && whole(n.server)
}

// costModel charges a latency between ranks, and a transfer's Compute. A transfer with a kernel is capped, and an
// unaligned one slowed.
type costModel struct {
	latency  model.Time
	cap      model.Rate
	inflow   model.Rate
	slowdown float64
	loss     float64 // of RoCE's efficiency
}

func (t *costModel) Efficiency(link model.Link) float64 {
	if link == model.RoCE {
		return 1 - t.loss
	}
	return 1
}

func (t *costModel) Inflow() model.Rate { return t.inflow }

func (t *costModel) Price(transfer *schedule.Transfer, path Path) Price {
	price := Price{Wait: transfer.Compute}
	if path.Link != model.Memory {
		price.Wait += t.latency
	}
	if transfer.Kernel != schedule.NoKernel {
		price.Cap = t.cap
	}
	if transfer.Alignment != 0 {
		price.Slowdown = t.slowdown
	}
	return price
}

type shift struct{ ranks, by int32 }

func (s shift) Sends(rank int32, out []schedule.Send) []schedule.Send {
	return append(out, schedule.Send{To: (rank + s.by) % s.ranks, Share: 1})
}

func (shift) Period(int32) int32 { return 1 }

// bothRings has each rank send to its two neighbours.
type bothRings struct{ ranks int32 }

func (b bothRings) Sends(rank int32, out []schedule.Send) []schedule.Send {
	return shift{b.ranks, b.ranks - 1}.Sends(rank, shift{b.ranks, 1}.Sends(rank, out))
}

type swap struct{ ranks, bit int32 }

func (s swap) Sends(rank int32, out []schedule.Send) []schedule.Send {
	if rank^s.bit >= s.ranks {
		return out
	}
	return append(out, schedule.Send{To: rank ^ s.bit, Share: 1})
}

func (s swap) Period(ranks int32) int32 {
	if ranks%(2*s.bit) == 0 {
		return 2 * s.bit
	}
	return ranks
}

type everyone struct{ ranks int32 }

func (e everyone) Sends(rank int32, out []schedule.Send) []schedule.Send {
	for k := int32(1); k < e.ranks; k++ {
		out = append(out, schedule.Send{To: (rank + k) % e.ranks, Share: 1})
	}
	return out
}

func (everyone) Period(int32) int32 { return 1 }

type edge struct {
	from, to int32
	share    float64
}

type edges struct{ list []edge }

func (e *edges) Sends(rank int32, out []schedule.Send) []schedule.Send {
	for _, edge := range e.list {
		if edge.from == rank {
			out = append(out, schedule.Send{To: edge.to, Share: edge.share})
		}
	}
	return out
}

func step(pattern schedule.Pattern, bytes float64) schedule.Schedule {
	return schedule.Step(schedule.Transfer{Pattern: pattern, Bytes: schedule.Volume(bytes)})
}

// bare builds the schedules of the oracle.
func bare(name string, ranks int, bytes float64) schedule.Schedule {
	p, slice := int32(ranks), bytes/float64(ranks)
	var steps []schedule.Schedule
	switch name {
	case "ring":
		return schedule.Repeat(2*(ranks-1), step(shift{p, 1}, slice))
	case "direct":
		return step(everyone{p}, slice)
	case "pairwise":
		for k := int32(1); k < p; k++ {
			steps = append(steps, step(shift{p, k}, slice))
		}
	default:
		for d := int32(1); d < p; d *= 2 {
			bit := d
			if name == "rhd-far" {
				bit = p / 2 / d
			}
			steps = append(steps, step(swap{p, bit}, bytes/2/float64(d)))
		}
		for i := len(steps) - 1; i >= 0; i-- {
			steps = append(steps, steps[i])
		}
	}
	return schedule.Sequence(steps...)
}

func prepare(t testing.TB, e *Engine, s schedule.Schedule) *Replay {
	t.Helper()
	r, err := e.Prepare(t.Context(), s)
	if err != nil {
		t.Fatal(err)
	}
	return r
}

func run(t testing.TB, e *Engine, s schedule.Schedule, prices CostModel) Result {
	t.Helper()
	result, err := prepare(t, e, s).Run(t.Context(), prices)
	if err != nil {
		t.Fatal(err)
	}
	return result
}

func bothWays(t *testing.T, test func(*testing.T, Options)) {
	t.Run("plain", func(t *testing.T) { test(t, Options{NoShortcuts: true}) })
	t.Run("shortcuts", func(t *testing.T) { test(t, Options{}) })
}

func near[T ~float64](got, want T, relative float64) bool {
	return math.Abs(float64(got-want)) <= relative*math.Abs(float64(want))
}
