package algorithms

import (
	"math"

	"hcclsim/internal/schedule"
)

// everyRankWorks is local work on all the ranks, however many there are.
func everyRankWorks(bytes schedule.Volume, copies int) schedule.Transfer {
	return LocalCopy(math.MaxInt32, bytes, copies)
}

// localSums adds count vectors to another. The copy engine does each as a copy that adds on arrival.
func localSums(bytes schedule.Volume, count int) schedule.Transfer {
	return everyRankWorks(bytes*schedule.Volume(count), count)
}

// ReducedLocally makes every reducing flow a plain one, followed by a local sum.
func ReducedLocally(s schedule.Schedule) schedule.Schedule {
	return s.EachStep(func(transfers []schedule.Transfer) schedule.Schedule {
		var sums []schedule.Schedule
		for i := range transfers {
			if transfer := &transfers[i]; transfer.Inline {
				transfer.Inline = false
				sums = append(sums, schedule.Step(localSums(transfer.Bytes, max(1, transfer.Peers))))
			}
		}
		return schedule.Sequence(schedule.Step(transfers...), schedule.Sequence(sums...))
	})
}
