package verify

import (
	"math/bits"
	"slices"
)

// sum names a multiset of contributions. Zero is the empty one, which a rank has of what it does not hold.
type sum int32

// sums stores multisets, each as a set of ranks and one rank that it holds more than once. They never
// change, so to copy data is to copy a name.
type sums struct {
	words   int
	members []uint64 // words for each sum
	repeats []doubling
	// last is the latest addition: the atoms of one chunk tend to repeat it.
	last struct{ a, b, total sum }
}

// doubling says whose contribution was first added twice, where and when. Its step is 0 if none was.
type doubling struct{ contributor, rank, step int32 }

func newSums(ranks int) sums {
	words := (ranks + 63) / 64
	s := sums{words: words, members: make([]uint64, (ranks+1)*words), repeats: make([]doubling, ranks+1)}
	for rank := range ranks {
		s.set(only(rank))[rank/64] = 1 << (rank % 64)
	}
	return s
}

// only is one rank's contribution.
func only(rank int) sum { return sum(rank + 1) }

func (s *sums) set(a sum) []uint64 { return s.members[int(a)*s.words:][:s.words] }

// add is the sum of a and b, made by a rank in a step.
func (s *sums) add(a, b sum, rank, step int32) sum {
	if s.last.a == a && s.last.b == b {
		return s.last.total
	}
	twice := s.repeats[a]
	if twice.step == 0 {
		twice = s.repeats[b]
	}
	other := s.set(b)
	for i, word := range s.set(a) {
		if both := word & other[i]; both != 0 && twice.step == 0 {
			twice = doubling{int32(i*64 + bits.TrailingZeros64(both)), rank, step}
		}
		s.members = append(s.members, word|other[i])
	}
	s.repeats = append(s.repeats, twice)
	s.last.a, s.last.b, s.last.total = a, b, sum(len(s.repeats)-1)
	return s.last.total
}

// same reports whether two sums are known to be equal. Doubled ones keep no counts, so they are not.
func (s *sums) same(a, b sum) bool {
	return a == b || s.repeats[a].step == 0 && s.repeats[b].step == 0 && slices.Equal(s.set(a), s.set(b))
}

// absent returns one of the ranks whose contribution a lacks, if there is any. A sum holds no other ranks'.
func (s *sums) absent(a sum, ranks span) (int, bool) {
	set, held := s.set(a), 0
	for _, word := range set {
		held += bits.OnesCount64(word)
	}
	if held == ranks.end-ranks.first {
		return 0, false
	}
	rank := ranks.first
	for set[rank/64]&(1<<(rank%64)) != 0 {
		rank++
	}
	return rank, true
}
