package algo

import (
	"context"

	"hcclsim/model"
	"hcclsim/planner/impact"
)

// worthOwnConfig is the mean gain for which a setting that only suits some sizes is offered to one communicator.
const worthOwnConfig = 0.1

// stretch is neighbouring sizes of an op, at all of which one candidate gains enough.
type stretch struct {
	candidate, from, to int // to is excluded
	gains               float64
}

// offers keeps the gains that the one setting must leave, for communicators that make only the calls that gain.
func (s *search) offers(ctx context.Context, chosen deployment) ([]Offer, error) {
	offers := []Offer{}
	if s.library.Terms().Option == "" {
		return offers, nil
	}
	for i, c := range s.contests {
		if c.rare || c.verdict == Unaligned {
			continue
		}
		best := s.bestStretch(c, chosen.trials[i])
		if best.gains == 0 {
			continue
		}
		trials, references := c.trials[best.candidate][best.from:best.to], chosen.trials[i][best.from:best.to]
		wide := 3*len(trials) >= len(c.calls) && compare(trials, references).Gain >= worthOwnConfig
		if !wide && !c.barred {
			continue
		}
		least, err := s.leastGain(ctx, trials, references)
		if err != nil {
			return nil, err
		}
		if least <= 0 {
			continue
		}
		settings := c.candidates[best.candidate]
		whole, err := impact.Price(ctx, s.cache, s.changeTo(settings), impact.Sampled)
		if err != nil {
			return nil, err
		}
		offers = append(offers, Offer{
			Op: c.op, From: trials[0].Call.Bytes, To: trials[len(trials)-1].Call.Bytes, Algo: settings.Algo.String(),
			Choice: trials[len(trials)-1].Run.Choice, Comparison: compare(trials, c.defaults()[best.from:best.to]), Harm: whole.Harm(),
		})
	}
	return offers, nil
}

// bestStretch is the one with the largest sum of gains over the deployed setting. A near tie goes to the simpler candidate.
func (s *search) bestStretch(c *contest, deployed []trial) (best stretch) {
	for candidate, trials := range c.trials {
		open := stretch{candidate: candidate}
		for size, t := range trials {
			gain := model.Saving(deployed[size].Time, t.Time)
			if t.Refusal != nil || gain <= tie || gain < s.MinGain {
				open = stretch{candidate: candidate, from: size + 1}
				continue
			}
			if open.to, open.gains = size+1, open.gains+gain; open.gains > best.gains*(1+tie) {
				best = open
			}
		}
	}
	return best
}
