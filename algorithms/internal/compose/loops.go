package compose

import (
	"hcclsim/internal/schedule"
	"hcclsim/model"
)

// Loops is a greedy cut of a call: full loops of Limit, then a short one for the rest.
type Loops struct{ Total, Limit model.Bytes }

// Count is the number of loops.
func (l Loops) Count() int { return max(1, int(l.Total.CeilDiv(l.Limit))) }

// Each runs loop on every loop's size, one after another.
func (l Loops) Each(loop func(size schedule.Volume) schedule.Schedule) schedule.Schedule {
	if l.Total <= l.Limit {
		return loop(schedule.Volume(l.Total))
	}
	full, rest := l.Total/l.Limit, l.Total%l.Limit
	edge := float64(full*l.Limit) / float64(l.Total)
	loops := schedule.InPasses(int(full), 0, edge, loop(schedule.Volume(l.Limit)))
	if rest == 0 {
		return loops
	}
	return schedule.Sequence(loops, schedule.InPasses(1, edge, 1, loop(schedule.Volume(rest))))
}
