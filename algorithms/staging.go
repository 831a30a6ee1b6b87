package algorithms

import (
	"math"

	"hcclsim/internal/schedule"
	"hcclsim/model"
)

// meshEffort is one mesh phase: fork, a flag, join, fork, the copies, a flag, join.
func meshEffort(peers int) schedule.Effort {
	return forked(schedule.Effort{Handshakes: readyAndDone, Copies: 1, Peers: peers}, peers, 2)
}

// everyRankWorks is local work on all the ranks, however many there are.
func everyRankWorks(bytes schedule.Volume, copies int) schedule.Leg {
	return LocalCopy(math.MaxInt32, bytes, copies)
}

// localSums adds count vectors to another. The copy engine does each as a copy that adds on arrival.
func localSums(bytes schedule.Volume, count int) schedule.Leg {
	return everyRankWorks(bytes*schedule.Volume(count), count)
}

// ReducedLocally makes every reducing transfer a plain one, followed by a local sum.
func ReducedLocally(s schedule.Schedule) schedule.Schedule {
	return s.EachStep(func(legs []schedule.Leg) schedule.Schedule {
		var sums []schedule.Schedule
		for i := range legs {
			if leg := &legs[i]; leg.Inline {
				leg.Inline = false
				sums = append(sums, schedule.Step(localSums(leg.Bytes, max(1, leg.Peers))))
			}
		}
		return schedule.Sequence(schedule.Step(legs...), schedule.Sequence(sums...))
	})
}

// Buffered sends each step of an alltoall through a staging buffer, a chunk at a time.
func Buffered(s schedule.Schedule, buffer model.Bytes) schedule.Schedule {
	return s.EachStep(func(legs []schedule.Leg) schedule.Schedule {
		if len(legs) != 1 || legs[0].Cargo == nil {
			return schedule.Step(legs...)
		}
		return throughBuffer(buffer, legs[0], true)
	})
}

// throughBuffer is, for each chunk of a leg in which every sender also receives: a copy in, the
// transfer and a copy out, in series.
func throughBuffer(buffer model.Bytes, leg schedule.Leg, everyRankSends bool) schedule.Schedule {
	chunks := max(1, int(math.Ceil(float64(leg.Bytes)/float64(buffer))))
	leg.Bytes /= schedule.Volume(chunks)
	leg.Alignment = 0 // each chunk starts at the head of the buffer
	work := everyRankWorks(leg.Bytes, 1)
	if !everyRankSends {
		work.Pattern = sendersOf{leg.Pattern}
	}
	staging := schedule.Step(work)
	return schedule.Chunks(chunks, 0, 1, schedule.Sequence(staging, schedule.Step(leg), staging))
}

// sendersOf is local work on the ranks that send in a pattern.
type sendersOf struct{ schedule.Pattern }

func (s sendersOf) Sends(rank int32, out []schedule.Send) []schedule.Send {
	known := len(out)
	out = s.Pattern.Sends(rank, out)
	for i := known; i < len(out); i++ {
		out[i].To = rank
	}
	return out
}

func (s sendersOf) Period(ranks int32) int32 { return schedule.PeriodOf(s.Pattern, ranks) }
