package job

import (
	"context"
	"fmt"

	"hcclsim/model"
	"hcclsim/model/env"
	"hcclsim/planner/predict"
)

// chooseQueuePairs sets their number for the whole job, as no communicator has one of its own.
func (s *search) chooseQueuePairs(ctx context.Context) error {
	var options []env.Settings
	for _, m := range s.members {
		if options == nil && m.cache.FabricCaveats() != nil {
			options = m.cache.QueuePairOptions(s.Settings)
		}
	}
	gains, changes := make([]float64, len(options)), make([][]change, len(options))
	for i, option := range options {
		var err error
		if changes[i], gains[i], err = s.tryQueuePairs(ctx, option.QueuePairs); err != nil {
			return err
		}
	}
	for _, i := range predict.FewestThatGain(gains) {
		sure, err := surelySaves(ctx, changes[i]...)
		if err != nil {
			return err
		}
		if sure {
			s.queuePairs = options[i].QueuePairs
			for _, m := range s.members {
				m.chosen.QueuePairs = s.queuePairs
			}
			s.notes = append(s.notes, fmt.Sprintf("%s=%d saves %s of the calls' time, but only if %s.",
				env.QueuePairsName, s.queuePairs.Most(), model.PercentTo(gains[i], 1), predict.QueuePairsCondition))
			return nil
		}
	}
	return nil
}

// tryQueuePairs gives the share of the job's time that they save. It is 0 if that is too little, or a call becomes too large to replay.
func (s *search) tryQueuePairs(ctx context.Context, pairs env.QueuePairs) (changes []change, gain float64, _ error) {
	var before, after model.Time
	for _, m := range s.members {
		c := change{m.group, m.chosen, m.chosen}
		c.to.QueuePairs = pairs
		from, err := m.sum(ctx, c.from)
		if err != nil {
			return nil, 0, err
		}
		to, err := m.sum(ctx, c.to)
		if isRefusal(err) {
			return nil, 0, nil
		} else if err != nil {
			return nil, 0, err
		}
		if before, after = before+from.Total, after+to.Total; to.Total != from.Total {
			changes = append(changes, c)
		}
	}
	if gain = model.Saving(before, after); gain <= negligible || gain < s.minGain {
		return nil, 0, nil
	}
	return changes, gain, nil
}
