package algorithms

import (
	"slices"

	"hcclsim/internal/schedule"
)

// nodeTree is a binary tree over nodes.
type nodeTree struct {
	parent   []int32 // -1 for the root
	children [][]int32
	depth    []int32
	widest   int // the most children of a node
}

// doubleBinaryTree gives two trees in which a node that has children in one is mostly a leaf of the other.
func doubleBinaryTree(nodes int) [2]nodeTree {
	second := func(node int) int { return nodes - 1 - node }
	if nodes%2 == 1 {
		second = func(node int) int { return (node + 1) % nodes }
	}
	return [2]nodeTree{binaryTree(nodes, func(node int) int { return node }), binaryTree(nodes, second)}
}

// binaryTree hangs each node from the neighbour whose lowest set bit is next higher, then relabels them.
func binaryTree(nodes int, label func(int) int) nodeTree {
	t := nodeTree{parent: make([]int32, nodes), children: make([][]int32, nodes), depth: make([]int32, nodes)}
	parentOf := func(node int) int {
		bit := node & -node
		if parent := (node - bit) | 2*bit; parent < nodes {
			return parent
		}
		return node - bit
	}
	t.parent[label(0)] = -1
	for node := 1; node < nodes; node++ {
		self, parent := label(node), label(parentOf(node))
		t.parent[self], t.children[parent] = int32(parent), append(t.children[parent], int32(self))
		t.widest = max(t.widest, len(t.children[parent]))
		for above := node; above != 0; above = parentOf(above) {
			t.depth[self]++
		}
	}
	return t
}

// Tree is the allreduce on the double binary tree. Sums go along each node's chain to its first GPU and up
// the trees, each of which has half of the data; the result comes back the same way. No two paths may
// have a GPU in the same place.
func (k Kernel) Tree() schedule.Schedule {
	depth := max(slices.Max(k.trees[0].depth), slices.Max(k.trees[1].depth))
	stages := func(bytes schedule.Volume) []schedule.Transfer {
		var transfers []schedule.Transfer
		for place := k.perNode - 1; place > 0; place-- {
			transfers = append(transfers, k.chainTransfer(chainLink{k.Paths, place, place - 1}, bytes))
		}
		for level := depth; level > 0; level-- {
			transfers = append(transfers, k.treeTransfer(treeLevel{k.Paths, level, true}, bytes))
		}
		for level := range depth {
			transfers = append(transfers, k.treeTransfer(treeLevel{k.Paths, level, false}, bytes))
		}
		for place := range k.perNode - 1 {
			transfers = append(transfers, k.chainTransfer(chainLink{k.Paths, place, place + 1}, bytes))
		}
		return transfers
	}
	return k.pipelined(stages, stages)
}

func (k Kernel) chainTransfer(link chainLink, bytes schedule.Volume) schedule.Transfer {
	transfer := k.transfer(link, bytes, func(hop schedule.Hop) []schedule.Chunk {
		return k.part(k.pathThrough(int32(hop.From), link.from), schedule.Slots(0, int(k.ranks())))
	})
	transfer.Adds, transfer.Channels.Duplex, transfer.Channels.LocalHops = link.to < link.from, true, 1
	return transfer
}

func (k Kernel) treeTransfer(level treeLevel, bytes schedule.Volume) schedule.Transfer {
	transfer := k.transfer(level, bytes/2, func(hop schedule.Hop) []schedule.Chunk {
		half := 0.0
		if hop.Nth >= len(level.peers(0, int32(hop.From)/k.perNode)) {
			half = 0.5
		}
		return schedule.Parts(k.part(k.pathThrough(int32(hop.From), 0), schedule.Slots(0, int(k.ranks()))), half, half+0.5)
	})
	transfer.Adds, transfer.Channels.Duplex, transfer.Channels.NetworkHops = level.up, true, 1
	// Each tree has half of the channels, and a channel serves a node's children in turn.
	transfer.Channels.Count /= float64(2 * k.trees[0].widest)
	return transfer
}

// chainLink has, in every node and on every path, the GPU in one place send to that in another.
type chainLink struct {
	*Paths
	from, to int32
}

func (c chainLink) Sends(rank int32, out []schedule.Send) []schedule.Send {
	if path := c.pathThrough(rank, c.from); path >= 0 {
		return append(out, schedule.Send{To: rank - rank%c.perNode + c.orders[path][c.to], Share: 1})
	}
	return out
}

// treeLevel has the nodes at one depth of either tree send to their parents, or to their children.
type treeLevel struct {
	*Paths
	depth int32
	up    bool
}

func (l treeLevel) peers(tree int, node int32) []int32 {
	switch t := &l.trees[tree]; {
	case t.depth[node] != l.depth:
		return nil
	case l.up:
		return t.parent[node : node+1]
	default:
		return t.children[node]
	}
}

func (l treeLevel) Sends(rank int32, out []schedule.Send) []schedule.Send {
	if l.pathThrough(rank, 0) < 0 {
		return out
	}
	for tree := range l.trees {
		for _, node := range l.peers(tree, rank/l.perNode) {
			out = append(out, schedule.Send{To: node*l.perNode + rank%l.perNode, Share: 1})
		}
	}
	return out
}
