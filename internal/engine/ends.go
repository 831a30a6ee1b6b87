package engine

import (
	"context"

	"hcclsim/model"
)

// Ends replays the schedule, and says when each rank leaves it.
func (r *Replay) Ends(ctx context.Context, costModel CostModel) ([]model.Time, error) {
	m := r.engine.machines.get(r)
	defer r.engine.machines.put(m)
	if err := m.prices.set(r, costModel); err != nil {
		return nil, err
	}
	if err := m.run(ctx); err != nil {
		return nil, err
	}
	ends := make([]model.Time, len(r.partition.ranks.of))
	for rank, class := range r.partition.ranks.of {
		ends[rank] = model.Time(m.clock[class])
	}
	return ends, nil
}
