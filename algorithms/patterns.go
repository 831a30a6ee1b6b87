package algorithms

import "hcclsim/internal/schedule"

// shift has some members each send to the one a fixed distance ahead, round the circle. The senders lie
// in the span of members that starts at first, at the offsets that have no bit of mask set.
type shift struct {
	ranks, by         int32
	first, span, mask int32
}

// rotation has every member send to the one by places ahead.
func rotation(ranks, by int) shift { return spaced(ranks, 0, ranks, 1, by) }

// senderRange selects count consecutive members as the senders.
func senderRange(ranks, first, count, by int) shift { return spaced(ranks, first, count, 1, by) }

// spaced has count members send, stride apart. The stride is a power of two.
func spaced(ranks, first, count, stride, by int) shift {
	// Equal patterns must be equal values, for the engine to analyse them once.
	switch {
	case ranks < 2 || count < 1:
		return shift{}
	case count == 1:
		stride = 1
	case count == ranks:
		first = 0
	}
	return shift{
		ranks: int32(ranks), by: int32(mod(by, ranks)),
		first: int32(mod(first, ranks)), span: int32((count-1)*stride + 1), mask: int32(stride - 1),
	}
}

func (s shift) Sends(rank int32, out []schedule.Send) []schedule.Send {
	offset := rank - s.first
	if offset < 0 {
		offset += s.ranks
	}
	if rank >= s.ranks || offset >= s.span || offset&s.mask != 0 {
		return out
	}
	return append(out, schedule.Send{To: ahead(rank, s.by, s.ranks), Share: 1})
}

func (s shift) Period(ranks int32) int32 {
	return periodIf(s.ranks == ranks && s.span == ranks && s.mask == 0, 1, ranks)
}

// periodIf is the period of a pattern that repeats only if it is regular over all the ranks.
func periodIf(regular bool, period, ranks int32) int32 {
	if regular && ranks%period == 0 {
		return period
	}
	return ranks
}

// ahead adds two numbers below ranks, modulo ranks, without dividing.
func ahead(rank, by, ranks int32) int32 {
	if rank += by; rank >= ranks {
		return rank - ranks
	}
	return rank
}

// everyPeer has each member send to all the others of its block of size members in a row.
type everyPeer struct{ ranks, size int32 }

func allToAll(ranks int) everyPeer { return everyPeer{int32(ranks), int32(ranks)} }

func (e everyPeer) Sends(rank int32, out []schedule.Send) []schedule.Send {
	if rank >= e.ranks {
		return out
	}
	own := rank % e.size
	for by := int32(1); by < e.size; by++ {
		out = append(out, schedule.Send{To: rank - own + ahead(own, by, e.size), Share: 1})
	}
	return out
}

func (e everyPeer) Period(ranks int32) int32 {
	if e.ranks == ranks && e.size == ranks {
		return 1
	}
	return periodIf(e.ranks == ranks, e.size, ranks)
}

// fanOut has the root send to all the others.
type fanOut struct{ ranks, root int32 }

func (f fanOut) Sends(rank int32, out []schedule.Send) []schedule.Send {
	if rank != f.root {
		return out
	}
	return everyPeer{f.ranks, f.ranks}.Sends(rank, out)
}

// fanIn has all the others send to the root.
type fanIn struct{ ranks, root int32 }

func (f fanIn) Sends(rank int32, out []schedule.Send) []schedule.Send {
	if rank == f.root || rank >= f.ranks {
		return out
	}
	return append(out, schedule.Send{To: f.root, Share: 1})
}

// swap has each of the first ranks members send to the one whose number differs in one bit.
type swap struct{ ranks, bit int32 }

func (s swap) Sends(rank int32, out []schedule.Send) []schedule.Send {
	if rank >= s.ranks {
		return out
	}
	return append(out, schedule.Send{To: rank ^ s.bit, Share: 1})
}
