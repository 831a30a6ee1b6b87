package planner

import (
	"hcclsim/algorithms"
	"hcclsim/internal/schedule"
	"hcclsim/model"
	"hcclsim/topology"
)

// runBare is Run for one named algorithm with no library around it. Having no driver, it pays only for its links.
func (p *Predictor) runBare(name string, call model.Call) (algorithms.Run, error) {
	if err := validate(call, p.Ranks()); err != nil {
		return algorithms.Run{}, err
	}
	servers := p.members(func(at topology.Place) int { return at.Server })
	superpods := p.members(func(at topology.Place) int { return at.Superpod })
	steps, err := algorithms.BareGrouped(name, call, servers, superpods)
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
