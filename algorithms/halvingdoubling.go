package algorithms

import (
	"math/bits"

	"hcclsim/internal/schedule"
)

// HalvingDoubling is HCCL's H-D_R. The first members pair up until a power of two of them is left; those
// halve the data, farthest partner first, and double it again.
func HalvingDoubling() Algorithm {
	return define(Algorithm{
		Name: "H-D_R",
		ReduceScatter: func(d Data) schedule.Schedule {
			c := newCube(d, 0)
			unfold := c.betweenPairs(d.move(c.toIdle(), d.slice(), fenced, receiversSlice))
			return schedule.Sequence(c.foldAll(), c.halve(c.ownedUnits), unfold)
		},
		AllGather: func(d Data) schedule.Schedule {
			c := newCube(d, 0)
			fold := c.betweenPairs(d.move(c.toActive(), d.slice(), fenced, sendersSlice))
			return schedule.Sequence(fold, c.double(c.ownedUnits), c.unfoldAll())
		},
		AllReduce: func(d Data) schedule.Schedule {
			c := newCube(d, 0)
			return schedule.Sequence(c.foldAll(), c.halve(c.equalUnits), c.copyUnit(), c.double(c.equalUnits), c.unfoldAll())
		},
		Reduce: func(d Data) schedule.Schedule {
			c := newCube(d, d.Root)
			return schedule.Sequence(c.foldAll(), c.halve(c.equalUnits), c.copyUnit(), c.double(c.unitsToRoot))
		},
		Broadcast: func(d Data) schedule.Schedule {
			c := newCube(d, d.Root)
			return schedule.Sequence(steps(c.levels, c.spread), c.unfoldAll())
		},
	})
}

// corners maps members to the corners of a hypercube. The first 2*pairs share a corner two by two.
type corners struct {
	ranks, pairs int32
	active       int32 // 0 if a pair's even member works for it, 1 if the odd one does
}

func (c corners) cornerOf(member int32) (corner int32, active bool) {
	if member < 2*c.pairs {
		return member >> 1, member&1 == c.active
	}
	return member - c.pairs, member < c.ranks
}

// firstMember is the lowest member of a corner, and so also the corner's first slice.
func (c corners) firstMember(corner int32) int32 { return corner + min(corner, c.pairs) }

// cubeStep has the corners whose number, under mask, is match send along one edge.
type cubeStep struct {
	corners
	edge        int32
	mask, match int32
	// With weighed set, a share is the mean number of members in the run of corners whose data moves.
	// That run holds the corner sender^flip.
	weighed bool
	flip    int32
}

func (s cubeStep) Sends(rank int32, out []schedule.Send) []schedule.Send {
	corner, active := s.cornerOf(rank)
	if !active || corner&s.mask != s.match {
		return out
	}
	send := schedule.Send{To: s.firstMember(corner ^ s.edge), Share: 1}
	if corner^s.edge < s.pairs {
		send.To += s.active
	}
	if s.weighed {
		first := (corner ^ s.flip) &^ (s.edge - 1)
		send.Share = float64(s.firstMember(first+s.edge)-s.firstMember(first)) / float64(s.edge)
	}
	return append(out, send)
}

// cube builds the steps of one call. The data has a unit for each corner.
type cube struct {
	corners
	data   Data
	levels int
	root   int32 // a corner
}

func newCube(d Data, root int) cube {
	levels := bits.Len(uint(d.Ranks)) - 1
	c := cube{corners: corners{ranks: int32(d.Ranks), pairs: int32(d.Ranks - 1<<levels)}, data: d, levels: levels}
	if int32(root) < 2*c.pairs {
		c.active = int32(root & 1)
	}
	c.root, _ = c.cornerOf(int32(root))
	return c
}

// unitMover is the transfer in which each corner sends, along edge, the run of edge units that holds unit corner^flip.
type unitMover func(edge, flip int32) schedule.Transfer

func (c cube) halve(move unitMover) schedule.Schedule {
	return steps(c.levels, func(step int) schedule.Transfer {
		edge := int32(1) << (c.levels - 1 - step)
		return adding(move(edge, edge))
	})
}

func (c cube) double(move unitMover) schedule.Schedule {
	return steps(c.levels, func(step int) schedule.Transfer { return move(1<<step, 0) })
}

func (c cube) firstUnit(hop schedule.Hop, edge, flip int32) int32 {
	corner, _ := c.cornerOf(int32(hop.From))
	return (corner ^ flip) &^ (edge - 1)
}

// ownedUnits moves units that are the slices of each corner's members, so a pair's is twice as large.
func (c cube) ownedUnits(edge, flip int32) schedule.Transfer {
	pattern := cubeStep{corners: c.corners, edge: edge}
	if c.pairs > 0 {
		pattern.weighed, pattern.flip = true, flip
	}
	return c.data.move(pattern, c.data.slices(int(edge)), fenced, func(hop schedule.Hop) []schedule.Chunk {
		unit := c.firstUnit(hop, edge, flip)
		first, end := c.firstMember(unit), c.firstMember(unit+edge)
		return schedule.Slots(int(first), int(end-first))
	})
}

func (c cube) equalUnits(edge, flip int32) schedule.Transfer {
	units := 1 << c.levels
	bytes := c.data.Bytes * schedule.Volume(ratio(int(edge), units))
	return c.data.move(cubeStep{corners: c.corners, edge: edge}, bytes, fenced, func(hop schedule.Hop) []schedule.Chunk {
		unit := int(c.firstUnit(hop, edge, flip))
		return stretch(0, c.data.Ranks, ratio(unit, units), ratio(unit+int(edge), units))
	})
}

// unitsToRoot keeps only the flows of a doubling step that lead to the root.
func (c cube) unitsToRoot(edge, flip int32) schedule.Transfer {
	transfer := c.equalUnits(edge, flip)
	transfer.Pattern = c.alignedWith(c.root^edge, edge)
	return c.lopsided(transfer)
}

// spread is a step of the broadcast tree.
func (c cube) spread(step int) schedule.Transfer {
	transfer := c.data.moveAll(c.alignedWith(c.root, 1<<(c.levels-1-step)), fenced)
	if step == 0 {
		return transfer
	}
	return c.lopsided(transfer)
}

// lopsided is an exchange in which one side has nothing to send. Over RDMA it still writes no bytes and
// posts its flags, so that one round of them passes while the other side's bytes flow.
func (c cube) lopsided(transfer schedule.Transfer) schedule.Transfer {
	if c.data.RDMA {
		transfer.Handshakes.RDMA--
		transfer.Overlapped, transfer.Notifies, transfer.Beside = 1, 1, -1
	}
	return transfer
}

// alignedWith has the corners send that agree with the given one in the edge's bit and all lower ones.
func (c cube) alignedWith(corner, edge int32) cubeStep {
	mask := 2*edge - 1
	return cubeStep{corners: c.corners, edge: edge, mask: mask, match: corner & mask}
}

// copyUnit also charges the idle members, which have nothing to do until well after it.
func (c cube) copyUnit() schedule.Schedule {
	return schedule.Step(LocalCopy(c.data.Ranks, c.data.Bytes/schedule.Volume(int(1)<<c.levels), c.data.pieces()))
}

func (c cube) toActive() shift {
	return spaced(c.data.Ranks, int(1-c.active), int(c.pairs), 2, int(2*c.active-1))
}

func (c cube) toIdle() shift {
	return spaced(c.data.Ranks, int(c.active), int(c.pairs), 2, int(1-2*c.active))
}

func (c cube) betweenPairs(transfer schedule.Transfer) schedule.Schedule {
	if c.pairs == 0 {
		return schedule.Schedule{}
	}
	return schedule.Step(c.lopsided(transfer))
}

func (c cube) foldAll() schedule.Schedule {
	return c.betweenPairs(adding(c.data.moveAll(c.toActive(), fenced)))
}

func (c cube) unfoldAll() schedule.Schedule {
	return c.betweenPairs(c.data.moveAll(c.toIdle(), fenced))
}
