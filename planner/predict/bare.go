package predict

import (
	"hcclsim/algorithms"
	"hcclsim/internal/schedule"
	"hcclsim/model"
	"hcclsim/topology"
)

// runBare is Run for one named algorithm with no library around it. Having no driver, it pays only for its links.
func (p *Predictor) runBare(name string, call model.Call) (algorithms.Run, error) {
	if p.groupClasses != nil {
		return p.onEveryGroupClass(func(alone *Predictor) (algorithms.Run, error) { return alone.runBare(name, call) })
	}
	if err := validate(call, p.Ranks()); err != nil {
		return algorithms.Run{}, err
	}
	steps, err := algorithms.Bare(name, call, p.members(serverOf), p.members(superpodOf))
	return algorithms.Run{Loops: 1, Schedule: func() schedule.Schedule { return steps }}, err
}

// members counts the group's ranks in each of the units, such as servers, that it spans.
func (p *Predictor) members(unit func(topology.Place) int) []int {
	var counts []int
	for rank := range p.Ranks() {
		if rank == 0 || unit(p.group.Place(rank)) != unit(p.group.Place(rank-1)) {
			counts = append(counts, 0)
		}
		counts[len(counts)-1]++
	}
	return counts
}
