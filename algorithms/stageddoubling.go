package algorithms

import (
	"math/bits"

	"hcclsim/internal/schedule"
)

// StagedDoubling is A3's allgather of small data, for odd<<levels members. Each writes its slice to a
// partner, chosen so that every later flow is one stretch of memory. NHR runs over the odd factor.
// Doubling does the rest, farthest partner first. The last two steps are merged into one of three reads,
// which go straight to the user's output, beside a copy of what the member already holds.
func StagedDoubling() Algorithm {
	return define(Algorithm{Name: "staged-doubling", AllGather: func(d Data) schedule.Schedule { return stagedAllGather(d, true) }})
}

// UnstagedDoubling is StagedDoubling on user memory, which needs no copy out and so merges no steps.
func UnstagedDoubling() Algorithm {
	return define(Algorithm{Name: "staged-doubling", AllGather: func(d Data) schedule.Schedule { return stagedAllGather(d, false) }})
}

func stagedAllGather(d Data, copiesOut bool) schedule.Schedule {
	levels := bits.TrailingZeros(uint(d.Ranks))
	odd := d.Ranks >> levels
	order := blockOrder{odd: int32(odd), levels: int32(levels)}
	// held is what a member has while its partners in the lowest left bits are still to come.
	held := func(left int) schedule.Payload {
		return func(hop schedule.Hop) []schedule.Chunk {
			count := d.Ranks >> left
			return schedule.Slots(order.firstSlice(hop.From)/count*count, count)
		}
	}

	columns := lines{grid{rows: int32(odd), width: 1 << levels}, true, 0, 1 << levels, int32(odd)}
	parts := []schedule.Schedule{
		schedule.Step(pushed(d.move(order, d.slice(), confirmed, sendersSlice))),
		columns.run(NHR().AllGather(d.among(odd, d.slice())), func(column, row int) []schedule.Chunk {
			return oneSlot(order.firstSlice(column) + row)
		}),
	}
	merged := 0
	if copiesOut {
		merged = min(levels, 2)
	}
	for left := levels; left > merged; left-- {
		read := doneBeside(d.move(swap{int32(d.Ranks), 1 << (left - 1)}, d.slices(d.Ranks>>left), confirmed, held(left)), left < levels)
		if left == merged+1 { // no read follows, so it closes itself
			read.Handshakes, read.Beside = confirmed, read.Beside-2
		}
		parts = append(parts, schedule.Step(read))
	}
	if !copiesOut {
		return schedule.Sequence(parts...)
	}
	copyOut := LocalCopy(d.Ranks, d.slices(d.Ranks>>merged), 1)
	last := d.move(everyPeer{int32(d.Ranks), 1 << merged}, copyOut.Bytes, confirmed, held(merged))
	switch merged {
	case 0:
		return schedule.Sequence(append(parts, schedule.Step(copyOut))...)
	case 1:
		last = rejoined(last, 1, 1)
	default: // the main stream takes one of the opening flags, and then the copy
		last.Peers = 3
		last.Overhead = forked(rejoined(last, 2, 1).Overhead, 3, 1)
	}
	return schedule.Sequence(append(parts, schedule.Step(last, copyOut))...)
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
