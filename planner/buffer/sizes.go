package buffer

import (
	"cmp"
	"slices"

	"hcclsim/algorithms"
	"hcclsim/model"
	"hcclsim/model/env"
)

const (
	leastTopMB = 1024 // the size that recipes set most, so always worth showing
	mostTopMB  = 8192 // a communicator then takes a quarter of a 64 GB device
	mostPieces = 128
	// timedJumps bounds the replays for a workload of many distinct calls. All jumps are listed.
	timedJumps = 6
)

// grid lists the sizes to start from: powers of two from bottom until every call fits twice,
// and the landmarks, such as the present size and the floor.
func (s *sweep) grid(bottom int) []int {
	largest := s.largest()
	sizes := []int{env.DefaultBuffer.MiBs(), s.presentMB(), s.leastMB(), s.ruleOfThumb.MiBs(), s.Floor.MiBs()}
	top := min(max(leastTopMB, 2*largest.MiBs()), mostTopMB)
	for size := bottom; size < 2*top; size *= 2 {
		sizes = append(sizes, size)
	}
	if affordable := s.largestAffordable(); affordable < top {
		sizes = append(sizes, affordable)
	}
	return normalised(sizes)
}

// largest is the largest message that the variable reaches.
func (s *sweep) largest() (largest model.Bytes) {
	for _, l := range s.loads {
		if l.followsVariable() {
			largest = max(largest, l.Call.Bytes)
		}
	}
	return largest
}

// leastMB is the smallest size to recommend, unless the budget allows none so large.
func (s *sweep) leastMB() int { return Least(s.Settings.Buffer(), s.largest()).MiBs() }

// bottomMB spares the first round the slowest replays, of messages in very many pieces. The search for the
// recommendation still goes below it.
func (s *sweep) bottomMB() int {
	bottom := 1
	for _, l := range s.loads {
		for l.followsVariable() && cutsMessages(l.Call.Op) && bottom < leastTopMB && model.FromMiBs(bottom)*mostPieces < l.Call.Bytes {
			bottom *= 2
		}
	}
	return bottom
}

// largestAffordable is the largest size within the budget, with room for AIV's buffers if that mode is on.
func (s *sweep) largestAffordable() int {
	left, followers := int(s.Budget/model.MiB), 0
	for _, c := range s.Communicators {
		left -= c.memoryMiB(0, s.Settings.Mode == env.AIV)
		if c.follows() {
			followers++
		}
	}
	return left / (2 * max(1, followers))
}

func normalised(sizes []int) []int {
	sizes = slices.DeleteFunc(sizes, func(size int) bool { return size < 1 })
	slices.Sort(sizes)
	return slices.Compact(sizes)
}

// jumps finds each size at which a call changes executor, the heaviest call first. It needs no replay.
func (s *sweep) jumps(sizes []int) []Jump {
	loads := slices.Clone(s.loads)
	slices.SortStableFunc(loads, func(a, b load) int { return cmp.Compare(b.volume(), a.volume()) })
	jumps := []Jump{}
	for _, l := range loads {
		for i := 1; i < len(sizes) && l.followsVariable(); i++ {
			jumps = append(jumps, s.jumpsBetween(l, sizes[i-1], sizes[i])...)
		}
	}
	return jumps
}

func (s *sweep) jumpsBetween(l load, low, high int) []Jump {
	below, from := s.choice(l, low), s.choice(l, high)
	switch middle := (low + high) / 2; {
	case below == from:
		return nil
	case middle > low:
		return append(s.jumpsBetween(l, low, middle), s.jumpsBetween(l, middle, high)...)
	case below == algorithms.Choice{} || from == algorithms.Choice{}:
		return nil
	}
	return []Jump{{SizeMB: high, Communicator: l.on.Name, Op: l.Call.Op, Bytes: l.Call.Bytes, Below: below, From: from}}
}

// choice is empty where HCCL refuses the call, which measure reports.
func (s *sweep) choice(l load, sizeMB int) algorithms.Choice {
	return s.ask(l, sizeMB).Run.Choice
}

// withJumps adds the sizes on both sides of the first jumps.
func withJumps(sizes []int, jumps []Jump) []int {
	var edges []int
	for _, jump := range jumps {
		if len(edges) < 2*timedJumps && !slices.Contains(edges, jump.SizeMB) {
			edges = append(edges, jump.SizeMB-1, jump.SizeMB)
		}
	}
	return normalised(append(edges, sizes...))
}
