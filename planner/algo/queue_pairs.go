package algo

import (
	"context"

	"hcclsim/algorithms"
	"hcclsim/planner/predict"
)

// moreQueuePairs finds the number of queue pairs to offer. It is chosen at the headline sizes that collide, and
// must gain there under every variant of the costs and of the hash.
func (s *search) moreQueuePairs(ctx context.Context) (_ algorithms.Alternative, worthIt bool, _ error) {
	colliding := &contest{}
	var defaults []trial
	for _, c := range s.common() {
		for size, t := range c.defaults() {
			if t.Collisions != nil && c.isHeadline(size) {
				colliding.calls, colliding.weights = append(colliding.calls, t.Call), append(colliding.weights, t.weight)
				defaults = append(defaults, t)
			}
		}
	}
	colliding.trials = [][]trial{defaults}
	options := s.cache.QueuePairOptions(s.base)
	if defaults == nil || options == nil {
		return algorithms.Alternative{}, false, nil
	}
	gains := make([]float64, len(options))
	for i, settings := range options {
		trials, err := s.against(ctx, colliding, settings)
		if err != nil {
			return algorithms.Alternative{}, false, err
		}
		if effect := compare(trials, defaults); effect.BestGain >= s.MinGain {
			gains[i] = effect.Gain
		}
	}
	for _, i := range predict.FewestThatGain(gains) {
		least, err := s.leastGain(ctx, s.try(colliding, options[i]), defaults)
		if err != nil || least > 0 {
			return algorithms.Alternative{Settings: options[i], Advisable: true, Conditions: []string{predict.QueuePairsCondition}}, err == nil, err
		}
	}
	return algorithms.Alternative{}, false, nil
}
