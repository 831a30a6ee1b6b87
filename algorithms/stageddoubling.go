package algorithms

import (
	"math/bits"

	"hcclsim/internal/schedule"
)

// StagedDoubling is A3's allgather of small data, for odd<<levels members. Each writes its slice to a
// partner, chosen so that every later transfer is one stretch of memory. NHR runs over the odd factor.
// Doubling does the rest, farthest partner first, with the last two steps merged into one of three reads.
func StagedDoubling() Algorithm {
	return define(Algorithm{Name: "staged-doubling", AllGather: stagedAllGather})
}

func stagedAllGather(d Data) schedule.Schedule {
	const mergedLevels = 2
	levels := bits.TrailingZeros(uint(d.Ranks))
	odd := d.Ranks >> levels
	order := blockOrder{odd: int32(odd), levels: int32(levels)}
	// held is what a member has while its partners in the lowest left bits are still to come.
	held := func(left int) schedule.Cargo {
		return func(hop schedule.Hop) []schedule.Piece {
			count := d.Ranks >> left
			return schedule.Slots(order.firstSlice(hop.From)/count*count, count)
		}
	}

	columns := lines{grid{rows: int32(odd), width: 1 << levels}, true, 0, 1 << levels, int32(odd)}
	parts := []schedule.Schedule{
		schedule.Step(pushed(d.move(order, d.slice(), confirmed, sendersSlice))),
		columns.run(NHR().AllGather(d.among(odd, d.slice())), func(column, row int) []schedule.Piece {
			return oneSlot(order.firstSlice(column) + row)
		}),
	}
	left := levels
	for ; left > mergedLevels; left-- {
		pattern := swap{int32(d.Ranks), 1 << (left - 1)}
		parts = append(parts, schedule.Step(d.move(pattern, d.slices(d.Ranks>>left), confirmed, held(left))))
	}
	if left > 0 {
		last := d.move(everyPeer{int32(d.Ranks), 1 << left}, d.slices(d.Ranks>>left), confirmed, held(left))
		if left == mergedLevels {
			last.Peers = 1<<left - 1
			last.Effort = forked(last.Effort, last.Peers, 1)
		}
		parts = append(parts, schedule.Step(last))
	}
	return schedule.Sequence(parts...)
}

// blockOrder deals the slices out in blocks of odd. A block goes to the members whose low bits are its
// number reversed.
type blockOrder struct{ odd, levels int32 }

func (b blockOrder) reversed(number int32) int32 {
	return int32(bits.Reverse32(uint32(number)) >> (32 - b.levels))
}

// firstSlice is the start of the block that a member helps to collect.
func (b blockOrder) firstSlice(member int) int { return int(b.reversed(int32(member)) * b.odd) }

func (b blockOrder) Sends(rank int32, out []schedule.Send) []schedule.Send {
	if rank >= b.odd<<b.levels {
		return out
	}
	return append(out, schedule.Send{To: (rank%b.odd)<<b.levels | b.reversed(rank/b.odd), Share: 1})
}
