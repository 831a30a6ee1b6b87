package algorithms

import (
	"slices"

	"hcclsim/internal/schedule"
	"hcclsim/model"
)

// Paths are the ways through equal nodes of GPUs that NCCL's channels take. Each visits a node's
// GPUs in an order of its own, entering and leaving by other NICs, and carries an equal part of the data.
// Patterns hold them by pointer.
type Paths struct {
	nodes, perNode int32
	orders         [][]int32 // by path: the GPUs of a node, first to last
	places         [][]int32 // by path and GPU: its place in the order
	trees          [2]nodeTree
}

// NewPaths makes paths out of the orders in which they visit the GPUs of every node.
func NewPaths(nodes int, orders [][]int) *Paths {
	p := &Paths{nodes: int32(nodes), perNode: int32(len(orders[0])), trees: doubleBinaryTree(nodes)}
	for _, order := range orders {
		gpus, places := make([]int32, len(order)), make([]int32, len(order))
		for place, gpu := range order {
			gpus[place], places[gpu] = int32(gpu), int32(place)
		}
		p.orders, p.places = append(p.orders, gpus), append(p.places, places)
	}
	return p
}

func (p *Paths) ranks() int32 { return p.nodes * p.perNode }

// position is how far along a path's ring a rank is.
func (p *Paths) position(path int, rank int32) int32 {
	gpu := rank % p.perNode
	return rank - gpu + p.places[path][gpu]
}

// rankAt undoes position, for any number of turns round the ring.
func (p *Paths) rankAt(path int, position int32) int32 {
	position = int32(mod(int(position), int(p.ranks())))
	place := position % p.perNode
	return position - place + p.orders[path][place]
}

// part narrows pieces to a path's part of them.
func (p *Paths) part(path int, pieces []schedule.Chunk) []schedule.Chunk {
	return schedule.Parts(pieces, ratio(path, len(p.orders)), ratio(path+1, len(p.orders)))
}

// Kernel is one call on the paths.
type Kernel struct {
	*Paths
	Protocol model.Protocol
	Bytes    schedule.Volume // the whole vector
	Channels int             // in use, over all the paths
	Chunk    schedule.Volume // what a channel passes on at a time
}

// transfer has each path move its part of bytes. It exposes no latency.
func (k Kernel) transfer(pattern schedule.Pattern, bytes schedule.Volume, payload schedule.Payload) schedule.Transfer {
	paths := float64(len(k.orders))
	return schedule.Transfer{
		Pattern: pattern, Bytes: bytes / schedule.Volume(paths), Payload: payload,
		Overhead: schedule.Overhead{Channels: schedule.Channels{Protocol: k.Protocol, Count: float64(k.Channels) / paths}},
	}
}

// onRing exposes the mean latency of the ring's hops. Slots let a sender run ahead, so only the data's own
// way round, which takes each hop in turn, counts.
func (k Kernel) onRing(transfer schedule.Transfer) schedule.Transfer {
	if k.nodes > 1 {
		transfer.Channels.NetworkHops = 1 / float64(k.perNode)
	}
	transfer.Channels.LocalHops = 1 - transfer.Channels.NetworkHops
	return transfer
}

// pipelined passes the vector through stages in chunks. The first chunk goes hop by hop, and pays each
// latency. The rest follow it closely, so that they flow through all the stages at once.
func (k Kernel) pipelined(stages, stream func(bytes schedule.Volume) []schedule.Transfer) schedule.Schedule {
	first := min(k.Bytes, k.Chunk*schedule.Volume(k.Channels))
	hops := stages(first)
	if k.Protocol != model.Simple {
		// Flags within the data let a GPU pass it on as it comes; only a NIC waits for a whole chunk.
		// A smaller chunk that waits at every hop takes as long.
		var waits float64
		for _, hop := range hops {
			waits += hop.Channels.NetworkHops
		}
		first *= schedule.Volume(max(1, waits) / float64(len(hops)))
		hops = stages(first)
	}
	fill := steps(len(hops), func(stage int) schedule.Transfer { return hops[stage] })
	if first == k.Bytes {
		return fill.Named("only chunk")
	}
	rest := stream(k.Bytes - first)
	for i := range rest {
		rest[i].Channels.LocalHops, rest[i].Channels.NetworkHops = 0, 0
	}
	edge := float64(first / k.Bytes)
	return schedule.Sequence(
		schedule.InPasses(1, 0, edge, fill).Named("first chunk"),
		schedule.InPasses(1, edge, 1, schedule.Pipeline(rest...)).Named("later chunks"))
}

// Ring runs any op but alltoall round every path's ring. Broadcast and reduce take it as a chain.
func (k Kernel) Ring(op model.Op, root int) schedule.Schedule {
	switch op {
	case model.ReduceScatter:
		return k.ringPass(1, true).Named("reducescatter")
	case model.AllGather:
		return k.ringPass(0, false).Named("allgather")
	case model.AllReduce:
		return schedule.Sequence(k.Ring(model.ReduceScatter, root), k.Ring(model.AllGather, root))
	default:
		return k.chain(op == model.Reduce, int32(root))
	}
}

// ringPass starts with each rank sending the slice of the one lag places behind it.
func (k Kernel) ringPass(lag int32, adds bool) schedule.Schedule {
	transfer := k.onRing(k.transfer(nextOnPaths{k.Paths}, k.Bytes/schedule.Volume(k.ranks()), func(hop schedule.Hop) []schedule.Chunk {
		owner := k.rankAt(hop.Nth, k.position(hop.Nth, int32(hop.From))-lag-int32(hop.Turn))
		return k.part(hop.Nth, oneSlot(int(owner)))
	}))
	transfer.Adds = adds
	return schedule.Repeat(int(k.ranks())-1, schedule.Step(transfer))
}

// chain starts at the root, or for a reduce just after it.
func (k Kernel) chain(reduces bool, root int32) schedule.Schedule {
	first := int32(0)
	if reduces {
		first = 1
	}
	hops := func(from, to int32, bytes schedule.Volume) schedule.Transfer {
		links := chainHops{k.Paths, root, first + from, first + to}
		transfer := k.onRing(k.transfer(links, bytes, func(hop schedule.Hop) []schedule.Chunk {
			return k.part(links.path(hop), schedule.Slots(0, int(k.ranks())))
		}))
		transfer.Adds = reduces
		transfer.Stage = func(hop schedule.Hop) int { return int(links.distance(links.path(hop), int32(hop.From))) }
		return transfer
	}
	return k.pipelined(func(bytes schedule.Volume) []schedule.Transfer {
		transfers := make([]schedule.Transfer, k.ranks()-1)
		for hop := range transfers {
			transfers[hop] = hops(int32(hop), int32(hop), bytes)
		}
		return transfers
	}, func(bytes schedule.Volume) []schedule.Transfer {
		return []schedule.Transfer{hops(0, k.ranks()-2, bytes)}
	})
}

// nextOnPaths has each rank send to the next on every path.
type nextOnPaths struct{ *Paths }

func (n nextOnPaths) Sends(rank int32, out []schedule.Send) []schedule.Send {
	for path := range n.orders {
		out = append(out, schedule.Send{To: n.rankAt(path, n.position(path, rank)+1), Share: 1})
	}
	return out
}

// chainHops has, on every path, the ranks whose distance from the root is in near..far send to the next.
type chainHops struct {
	*Paths
	root, near, far int32
}

func (c chainHops) distance(path int, rank int32) int32 {
	return ahead(c.position(path, rank), c.ranks()-c.position(path, c.root), c.ranks())
}

func (c chainHops) sendsOn(path int, rank int32) bool {
	distance := c.distance(path, rank)
	return c.near <= distance && distance <= c.far
}

func (c chainHops) Sends(rank int32, out []schedule.Send) []schedule.Send {
	// A rank's distance on any path is within two nodes of its distance by number, which spares most the search.
	slack := 2 * c.perNode
	if away := int32(mod(int(rank-c.root-c.near+slack), int(c.ranks()))); away > c.far-c.near+2*slack {
		return out
	}
	for path := range c.orders {
		if c.sendsOn(path, rank) {
			out = append(out, schedule.Send{To: c.rankAt(path, c.position(path, rank)+1), Share: 1})
		}
	}
	return out
}

func (c chainHops) path(hop schedule.Hop) int {
	var paths []int
	for path := range c.orders {
		if c.sendsOn(path, int32(hop.From)) {
			paths = append(paths, path)
		}
	}
	return paths[hop.Nth]
}

// pathThrough is the path on which a GPU has the given place, or -1. It requires that there is at most one.
func (p *Paths) pathThrough(rank, place int32) int {
	gpu := rank % p.perNode
	return slices.IndexFunc(p.orders, func(order []int32) bool { return order[place] == gpu })
}
