package topology

import (
	"fmt"

	"hcclsim/internal/engine"
	"hcclsim/model"
)

// Group is some ranks of a cluster and the links between them. It numbers its ranks from 0, in the cluster's
// order, and holds only the resources that they can use. It never changes, and is safe for concurrent use.
type Group struct {
	cluster   *Cluster
	places    []Place
	ends      []endpoint
	tiers     []tier
	firstTier [model.LinkCount]uint8 // where the search for a route starts, for each link that may be forced
	resources []engine.Resource      // rank r's memory is resource r
	owners    []owner                // one for each resource
	leaves    []int                  // those that its NICs are attached to, by the cluster's numbers
	leafOf    []int32                // by rank, a place in leaves; nil if there are not several
}

var _ engine.Network = (*Group)(nil)

// endpoint is all that Route reads of a rank.
type endpoint struct {
	server int32
	uplink int32 // its leaf's way to the spine, followed by the way back; noUplink if it cannot be the bottleneck
	inflow int32 // noInflow if none of its tiers passes one
	tiers  [maxTiers]attachment
}

const noUplink, noInflow = -1, -1

// attachment is how a rank joins a tier. On a switch, out and in are the resources of its port.
// With a link for each pair, out is the first of its links to the others, and in is its position in the domain.
type attachment struct{ domain, out, in int32 }

// owner is what names a resource.
type owner struct {
	role  role
	index int32 // a rank of the cluster, or a leaf
	other int32 // the far end of a pair's link, or the last rank on a port
}

type role uint8

const (
	memoryRole role = iota
	pairRole
	outRole
	inRole
	uplinkRole
	downlinkRole
	inflowRole
)

// Cluster is the cluster that the group is part of.
func (g *Group) Cluster() *Cluster { return g.cluster }

// Product is the cluster's product.
func (g *Group) Product() model.Product { return g.cluster.product }

// Devices are the cluster's device settings.
func (g *Group) Devices() Devices { return g.cluster.devices }

// Ranks is how many ranks the group has.
func (g *Group) Ranks() int { return len(g.places) }

// Place is where the group's rank is in the cluster.
func (g *Group) Place(rank int) Place { return g.places[rank] }

// Resources lists what the group's flows share. The caller must not change it.
func (g *Group) Resources() []engine.Resource { return g.resources }

// Route writes the way from src to dst. It takes the link via if that joins the two, and otherwise
// the next one outwards that does; for model.NoLink, or a link that the product lacks, it takes the best.
func (g *Group) Route(src, dst int32, via model.Link, route *engine.Route) {
	if src == dst {
		route.Path, route.Hops, route.Resources[0] = engine.Path{Link: model.Memory}, 1, src
		return
	}
	from, to := &g.ends[src], &g.ends[dst]
	level := g.firstTier[via]
	for from.tiers[level].domain != to.tiers[level].domain {
		level++
	}
	t, out, in := &g.tiers[level], from.tiers[level].out, to.tiers[level].in
	route.Path = engine.Path{Link: t.link, BetweenServers: from.server != to.server}
	switch {
	case t.perPair:
		route.Hops, route.Resources[0] = 1, pairLink(out, in, src, dst)
	case t.scope == inCluster && from.uplink != to.uplink:
		// One by one, which is measurably quicker than an array literal.
		route.Hops, route.Resources[0], route.Resources[1] = 4, out, from.uplink
		route.Resources[2], route.Resources[3] = to.uplink+1, in
	default:
		route.Hops, route.Resources[0], route.Resources[1] = 2, out, in
	}
	if t.sharesInflow {
		route.Resources[route.Hops] = to.inflow
		route.Hops++
	}
}

// pairLink is the resource from src to dst, given src's attachment.out and dst's attachment.in.
func pairLink(out, in, src, dst int32) int32 {
	if dst > src {
		in-- // a rank has no link to itself
	}
	return out + in
}

// ResourceName says in words which link a resource is. Ranks and leaves have the cluster's numbers.
// It also knows the resources of the group's Hashed networks.
func (g *Group) ResourceName(id int32) string {
	if int(id) >= len(g.resources) {
		return g.singleUplinkName(int(id) - len(g.resources))
	}
	link, o := g.resources[id].Link, g.owners[id]
	ranks := fmt.Sprintf("rank %d", o.index)
	if o.other > o.index {
		ranks = fmt.Sprintf("ranks %d to %d", o.index, o.other)
	}
	switch o.role {
	case pairRole:
		return fmt.Sprintf("%s from rank %d to rank %d", link, o.index, o.other)
	case outRole:
		return fmt.Sprintf("%s out of %s", link, ranks)
	case inRole:
		return fmt.Sprintf("%s into %s", link, ranks)
	case uplinkRole:
		return fmt.Sprintf("%s uplink of leaf %d", link, o.index)
	case downlinkRole:
		return fmt.Sprintf("%s downlink of leaf %d", link, o.index)
	case inflowRole:
		return "inflow of " + ranks
	default:
		return "memory of " + ranks
	}
}
