package algorithms

import (
	"slices"

	"hcclsim/internal/schedule"
)

// Superpods cuts ranks into consecutive groups, which need not be equal. Patterns hold it by pointer.
type Superpods struct {
	homes   []podSpan // by rank
	largest int
	equal   bool
}

type podSpan struct{ first, size int32 }

// NewSuperpods makes groups of the given sizes.
func NewSuperpods(sizes []int) *Superpods {
	pods := &Superpods{largest: slices.Max(sizes), equal: slices.Min(sizes) == slices.Max(sizes)}
	for _, size := range sizes {
		home := podSpan{int32(len(pods.homes)), int32(size)}
		pods.homes = append(pods.homes, slices.Repeat([]podSpan{home}, size)...)
	}
	return pods
}

// Together reports whether two ranks are in one group.
func (s *Superpods) Together(a, b int) bool { return s.homes[a] == s.homes[b] }

// period is that of a pattern which treats every group alike.
func (s *Superpods) period(ranks int32) int32 {
	return periodIf(s.equal && len(s.homes) == int(ranks), int32(s.largest), ranks)
}

// meeting is one step of "every rank exchanges with all the others, in ascending order": the two ranks
// of a pair reach each other together exactly when steps go by the sum of their numbers.
type meeting struct {
	ranks, sum int32
	apart      *Superpods // if set, only ranks of different groups meet
}

func (m meeting) Sends(rank int32, out []schedule.Send) []schedule.Send {
	peer := m.sum - rank
	if peer < 0 || peer >= m.ranks || peer == rank || m.apart != nil && m.apart.homes[peer] == m.apart.homes[rank] {
		return out
	}
	return append(out, schedule.Send{To: peer, Share: 1})
}

func (m meeting) Senders() (first, end int32) { return max(0, m.sum-m.ranks+1), min(m.ranks, m.sum+1) }

// meetings lists the steps of that exchange.
func meetings(ranks int, apart *Superpods) []schedule.Pattern {
	var steps []schedule.Pattern
	for sum := 1; sum <= 2*ranks-3; sum++ {
		steps = append(steps, meeting{int32(ranks), int32(sum), apart})
	}
	return steps
}

// neighbours is every rank sending to those of its group whose distance, either way round, is in near..far.
type neighbours struct {
	pods      *Superpods
	near, far int32
}

func (n neighbours) Sends(rank int32, out []schedule.Send) []schedule.Send {
	home := n.pods.homes[rank]
	for distance := n.near; distance <= min(n.far, home.size/2); distance++ {
		after, before := rank+distance, rank-distance
		if after >= home.first+home.size {
			after -= home.size
		}
		if before < home.first {
			before += home.size
		}
		out = append(out, schedule.Send{To: after, Share: 1})
		if before != after {
			out = append(out, schedule.Send{To: before, Share: 1})
		}
	}
	return out
}

func (n neighbours) Period(ranks int32) int32 { return n.pods.period(ranks) }

// outsider is every rank of equal groups sending to its nth peer outside its own.
type outsider struct {
	pods *Superpods
	nth  int32
}

func (o outsider) Sends(rank int32, out []schedule.Send) []schedule.Send {
	home, ranks := o.pods.homes[rank], int32(len(o.pods.homes))
	offset := rank - home.first + o.nth
	if offset >= ranks-home.size {
		offset -= ranks - home.size
	}
	peer := home.first + home.size + offset
	if peer >= ranks {
		peer -= ranks
	}
	return append(out, schedule.Send{To: peer, Share: 1})
}

func (o outsider) Period(ranks int32) int32 { return o.pods.period(ranks) }
