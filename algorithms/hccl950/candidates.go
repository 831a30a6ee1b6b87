package hccl950

import (
	"slices"

	"hcclsim/algorithms"
	"hcclsim/model"
	"hcclsim/model/env"
)

// Candidates implements algorithms.Library. They hold on every release: the three ops that the selector of
// August 2026 covers, with its switch, and only algorithms that the thresholds pick on such a layout at some size.
func (l *library) Candidates(op model.Op, fixed env.Settings) []env.Settings {
	fixed.Selector = env.Selector{}
	candidates := []env.Settings{fixed}
	if !env.SelectorCovers(op) || l.ranks == 1 {
		return candidates
	}
	options, _ := l.ask(model.Call{Op: op}, fixed).options()
	for _, option := range options {
		candidate := fixed
		candidate.Selector.On, candidate.Selector.Clauses[op] = true, option.clause()
		if option.sizes != nil && !slices.Contains(candidates, candidate) {
			candidates = append(candidates, candidate)
		}
	}
	return candidates
}

// Deploy implements algorithms.Library.
func (l *library) Deploy(fixed env.Settings, winners []algorithms.Winner) env.Settings {
	fixed.Selector = env.Selector{On: len(winners) > 0}
	for _, winner := range winners {
		fixed.Selector.Clauses[winner.Op] = winner.Settings.Selector.Clauses[winner.Op]
	}
	return fixed
}

// Alternatives implements algorithms.Library.
func (l *library) Alternatives(fixed env.Settings) []algorithms.Alternative {
	var alternatives []algorithms.Alternative
	offer := func(mode env.Mode, conditions ...string) {
		settings := fixed
		settings.Mode = mode
		alternatives = append(alternatives, algorithms.Alternative{Settings: settings, Advisable: true, Conditions: conditions})
	}
	if chainOf(fixed.Mode)[0] == &aicpu && l.levels < 3 && !l.uneven {
		const inPlace, measure = "no allreduce is in place, which the CCU refuses", "a measurement agrees: no figure of the CCU is public"
		offer(env.AIV, "the job is inference: AIV takes vector cores from computation", "only one communicator runs at a time")
		offer(env.CCUSched, inPlace, measure)
		if l.levels == 1 && l.product.ccuMS {
			offer(env.CCUMS, inPlace, measure)
		}
	}
	if fixed.Determinism == env.Strict {
		relaxed := fixed
		relaxed.Determinism = env.AnyOrder
		alternatives = append(alternatives, algorithms.Alternative{Settings: relaxed, Conditions: []string{
			"results repeat from run to run, but their last bits may change with the size",
		}})
	}
	return alternatives
}
