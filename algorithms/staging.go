package algorithms

import (
	"math"

	"hcclsim/internal/schedule"
)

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
