package topology

import (
	"fmt"
	"slices"

	"hcclsim/internal/engine"
	"hcclsim/model"
)

// SpansLeaves reports whether the group's NICs are attached to more than one leaf.
func (g *Group) SpansLeaves() bool { return len(g.leaves) > 1 }

// NICLink is the kind of link that passes through the fabric.
func (g *Group) NICLink() model.Link { return g.cluster.preset.outermost().link }

// CrossesLeaves reports whether a flow that takes this path goes through the spine.
func (g *Group) CrossesLeaves(src, dst int32, path engine.Path) bool {
	return g.leafOf != nil && g.leafOf[src] != g.leafOf[dst] && path.Link == g.tiers[len(g.tiers)-1].link
}

// Hashed is a group on a fabric that keeps each queue pair on one uplink of the sender's leaf, and on one
// downlink of the receiver's. The two are drawn independently, and depend only on the seed and the pair.
// Its resources are the group's, and then the single uplinks.
type Hashed struct {
	group     *Group
	resources []engine.Resource
	uplinks   uint64
	key       uint64
}

var _ engine.Network = (*Hashed)(nil)

// Hashed gives the group under each of the seeds 0 to count-1. The communicator is the group itself, or one of
// those that it is the union of: another communicator has other queue pairs, even between the same two ranks.
func (g *Group) Hashed(communicator *Group, count int) []*Hashed {
	uplinks := g.cluster.fabric.Uplinks
	single := engine.Resource{Link: g.NICLink(), Nominal: g.cluster.uplinkRate() / model.Rate(uplinks)}
	resources := slices.Concat(g.resources, slices.Repeat([]engine.Resource{single}, 2*uplinks*len(g.leaves)))
	var identity uint64
	for _, at := range communicator.places {
		identity = hash(identity, uint64(at.Rank))
	}
	seeded := make([]*Hashed, count)
	for seed := range seeded {
		seeded[seed] = &Hashed{g, resources, uint64(uplinks), hash(identity, uint64(seed))}
	}
	return seeded
}

// Ranks implements engine.Network.
func (h *Hashed) Ranks() int { return h.group.Ranks() }

// Resources implements engine.Network.
func (h *Hashed) Resources() []engine.Resource { return h.resources }

// Route implements engine.Network.
func (h *Hashed) Route(src, dst int32, via model.Link, route *engine.Route) {
	g := h.group
	if g.Route(src, dst, via, route); !g.CrossesLeaves(src, dst, route.Path) {
		return
	}
	// The cluster's ranks, so that a group collides alike whether or not its siblings run.
	drawn := hash(h.key, uint64(g.places[src].Rank)<<36|uint64(g.places[dst].Rank)<<8|uint64(route.QueuePair))
	up, down := drawn>>32%h.uplinks, drawn<<32>>32%h.uplinks
	out, in := route.Resources[0], route.Resources[route.Hops-1]
	route.Hops, route.Resources = 4, [...]int32{out, h.link(g.leafOf[src], up), h.link(g.leafOf[dst], down) + 1, in}
}

// link is the resource of one uplink of a leaf. The way back follows it.
func (h *Hashed) link(leaf int32, uplink uint64) int32 {
	return int32(len(h.group.resources)) + 2*(leaf*int32(h.uplinks)+int32(uplink))
}

// singleUplinkName names the nth of the resources that Hashed adds.
func (g *Group) singleUplinkName(nth int) string {
	uplinks, direction := g.cluster.fabric.Uplinks, [...]string{"uplink", "downlink"}[nth%2]
	return fmt.Sprintf("%s %s %d of leaf %d", g.NICLink(), direction, nth/2%uplinks, g.leaves[nth/2/uplinks])
}

// hash mixes a value into a key, with the finaliser of SplitMix64.
func hash(key, value uint64) uint64 {
	x := key + (value+1)*0x9e3779b97f4a7c15
	x = (x ^ x>>30) * 0xbf58476d1ce4e5b9
	x = (x ^ x>>27) * 0x94d049bb133111eb
	return x ^ x>>31
}
