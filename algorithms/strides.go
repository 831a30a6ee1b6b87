package algorithms

import (
	"math/bits"

	"hcclsim/internal/schedule"
)

// depth is the number of steps in which doubling distances reach all the members.
func (d Data) depth() int { return bits.Len(uint(d.Ranks - 1)) }

// halved is the number of slices that step k of an NHR or NB reducescatter moves. They add up to Ranks-1.
func (d Data) halved(k int) int { return (d.Ranks - 1 + 1<<k) >> (k + 1) }

// stride is the slices of one flow of NHR or NB: count of them, 1<<gap apart, from the sender's
// number plus offset upwards and round the circle.
type stride struct{ offset, gap, count int32 }

func (d Data) stride(offset, gap, count int) stride {
	return stride{int32(d.wrap(offset)), int32(gap), int32(count)}
}

// below counts the slices of a stride that starts at first whose number, before wrapping, is under limit.
func (s stride) below(first, limit int32) int32 {
	return min(s.count, max(0, (limit-first+1<<s.gap-1)>>s.gap))
}

// stridedTransfer has every member send a stride of slices, a copy each, to the one by places ahead.
// Flows whose slices are all empty still shake hands.
func (d Data) stridedTransfer(by int, s stride, flags schedule.Handshakes) schedule.Transfer {
	transfer := d.move(rotation(d.Ranks, by), d.slices(int(s.count)), flags, func(hop schedule.Hop) []schedule.Chunk {
		var pieces []schedule.Chunk
		for i := range s.count {
			if slot := d.wrap(hop.From + int(s.offset+i<<s.gap)); slot < d.filled() {
				pieces = append(pieces, schedule.Whole(slot))
			}
		}
		return pieces
	})
	transfer.Copies *= int(s.below(0, int32(d.filled())))
	switch {
	case d.filled() == 0:
		transfer.Bytes = 0
	case d.empty > 0:
		transfer.Pattern, transfer.Bytes = d.sparse(by, s, allFlows), d.slice()
	}
	return transfer
}

// treeTransfer is a step of a scatter: the stridedTransfer of a reducescatter, sent only by those who have the data.
// The direction is that in which the data leaves the root.
func (d Data) treeTransfer(k, direction int, flags schedule.Handshakes) schedule.Transfer {
	transfer := d.move(d.tree(k, direction), d.slices(d.halved(k)), flags, func(hop schedule.Hop) []schedule.Chunk {
		// HCCL moves the full count even where the receiver needs one slice fewer.
		var pieces []schedule.Chunk
		for distance := d.wrap(direction * (hop.To - d.Root)); distance < d.Ranks; distance += 2 << k {
			pieces = append(pieces, schedule.Whole(d.wrap(d.Root+direction*distance)))
		}
		return pieces
	})
	transfer.Copies *= d.halved(k)
	return transfer
}

// tree is step k of a binomial tree in which the distance from sender to receiver doubles.
func (d Data) tree(k, direction int) shift {
	senders := min(1<<k, d.Ranks-1<<k)
	return senderRange(d.Ranks, d.Root+min(0, direction*(senders-1)), senders, direction<<k)
}

// sparse is a rotation in which only the first slices hold data. A share is one of those.
type sparse struct {
	ranks, by, filled int32
	stride            stride
	keeps             flowFilter
}

// flowFilter selects flows by whether they carry anything.
type flowFilter uint8

const (
	loadedFlows flowFilter = 1 << iota
	emptyFlows
	allFlows = loadedFlows | emptyFlows
)

func (d Data) sparse(by int, s stride, keeps flowFilter) sparse {
	return sparse{int32(d.Ranks), int32(d.wrap(by)), int32(d.filled()), s, keeps}
}

func (s sparse) Sends(rank int32, out []schedule.Send) []schedule.Send {
	if rank >= s.ranks {
		return out
	}
	first := ahead(rank, s.stride.offset, s.ranks)
	wrapped := s.stride.below(first, s.ranks+s.filled) - s.stride.below(first, s.ranks)
	loaded := s.stride.below(first, s.filled) + wrapped
	kind := loadedFlows
	if loaded == 0 {
		kind = emptyFlows
	}
	if s.keeps&kind == 0 {
		return out
	}
	return append(out, schedule.Send{To: ahead(rank, s.by, s.ranks), Share: float64(loaded)})
}
