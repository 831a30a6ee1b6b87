package algo

import (
	"cmp"
	"slices"

	"hcclsim/model"
)

// LeverKind is a kind of thing that a user can change.
type LeverKind uint8

// The kinds of lever.
const (
	SettingLever     LeverKind = iota // the plan's Change, or leaving the defaults
	AlternativeLever                  // one of its Alternatives
	OffersLever                       // its Offers
	LayoutsLever                      // its Layouts
	CliffLever                        // the cure for one of its Cliffs
)

// Lever is one thing that a user can change.
type Lever struct {
	Kind LeverKind
	// Index is the place of the alternative or the cliff in the plan.
	Index int
	// Saves is the most that it saves of any call.
	Saves float64
}

// Levers lists what is worth changing, the largest saving first. The setting is always among them. A cliff
// counts only if the user named the sizes, as otherwise the job may never send such a message.
func (p *Plan) Levers() []Lever {
	levers := []Lever{{Kind: SettingLever, Saves: p.BestDeployed().BestGain}}
	for i, a := range p.Alternatives {
		if gain := a.Best().BestGain; a.Advisable && gain > 0 && gain >= p.MinGain {
			levers = append(levers, Lever{AlternativeLever, i, gain})
		}
	}
	if len(p.Offers) > 0 {
		best := slices.MaxFunc(p.Offers, func(a, b Offer) int { return cmp.Compare(a.BestGain, b.BestGain) })
		levers = append(levers, Lever{Kind: OffersLever, Saves: best.BestGain})
	}
	if len(p.Layouts) > 0 {
		lever := Lever{Kind: LayoutsLever}
		for _, layout := range p.Layouts {
			_, most := layout.Gains()
			lever.Saves = max(lever.Saves, most)
		}
		levers = append(levers, lever)
	}
	if p.OwnSizes {
		for i, c := range p.Cliffs {
			levers = append(levers, Lever{CliffLever, i, model.Saving(c.Time, c.Cured)})
		}
	}
	slices.SortStableFunc(levers, func(a, b Lever) int { return cmp.Compare(b.Saves, a.Saves) })
	return levers
}

// Gains are the least and the most that the layout saves of any op.
func (l Layout) Gains() (least, most float64) {
	least = 1
	for _, op := range l.Ops {
		least, most = min(least, op.Gain), max(most, op.Gain)
	}
	return least, most
}

// BestDeployed is the setting's effect on the op of which it saves most at some size.
func (p *Plan) BestDeployed() (best Effect) {
	for _, advice := range p.Ops {
		if advice.Verdict == Set && advice.Deployed.BestGain > best.BestGain {
			best = Effect{Op: advice.Op, Comparison: advice.Deployed}
		}
	}
	return best
}

// AdviceFor is the advice on one of the plan's ops.
func (p *Plan) AdviceFor(op model.Op) Advice {
	return p.Ops[slices.IndexFunc(p.Ops, func(a Advice) bool { return a.Op == op })]
}

// WhyUnset sums up the verdicts of a plan that sets nothing: Ignored, DefaultBest or SmallGain if no op that jobs
// send came closer to being set, and otherwise Uncertain.
func (p *Plan) WhyUnset() Verdict {
	order := []Verdict{Ignored, DefaultBest, SmallGain}
	closest := 0
	for _, advice := range p.Ops {
		switch place := slices.Index(order, advice.Verdict); {
		case advice.Rare:
		case place < 0:
			return Uncertain
		default:
			closest = max(closest, place)
		}
	}
	return order[closest]
}

// NotSet lists the ops that the setting leaves alone, although they would gain enough at some size.
func (p *Plan) NotSet() []Advice {
	return slices.DeleteFunc(slices.Clone(p.Ops), func(advice Advice) bool {
		return advice.Verdict == Set || !slices.ContainsFunc(p.Rows, func(row Row) bool {
			return row.Op == advice.Op && row.Gain() > 0 && row.Gain() >= p.MinGain
		})
	})
}

// ReleasesByGain separates the releases on which the setting gains from the others.
func (p *Plan) ReleasesByGain() (gains, others []model.Release) {
	for _, r := range p.Releases {
		if r.Gain > 0 && r.BestGain > 0 {
			gains = append(gains, r.Release)
		} else {
			others = append(others, r.Release)
		}
	}
	return gains, others
}
