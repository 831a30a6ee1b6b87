package algo

import (
	"maps"
	"slices"

	"hcclsim/algorithms"
	"hcclsim/planner"
)

// weighing is an alternative, tried on every call of the plan.
type weighing struct {
	algorithms.Alternative
	trials [][]trial // by contest, then by size
}

func (s *search) enterAlternatives() []weighing {
	var weighings []weighing
	for _, alternative := range s.library.Alternatives(s.base) {
		w := weighing{Alternative: alternative}
		for _, c := range s.contests {
			w.trials = append(w.trials, s.tryAlternative(c.defaults(), alternative.Settings))
		}
		weighings = append(weighings, w)
	}
	return weighings
}

func (s *search) reportAlternatives(weighings []weighing) []Alternative {
	base := planner.VariablesOf(s.base)
	alternatives := make([]Alternative, len(weighings))
	for i, w := range weighings {
		variables := planner.VariablesOf(w.Settings)
		a := Alternative{Change: variables.Beyond(base), Conditions: append([]string{}, w.Conditions...), Advisable: w.Advisable}
		for _, name := range slices.Sorted(maps.Keys(base)) {
			if _, kept := variables[name]; !kept {
				a.Unset = append(a.Unset, name)
			}
		}
		for j, c := range s.contests {
			a.Ops = append(a.Ops, Effect{c.op, compare(w.trials[j], c.defaults())})
		}
		alternatives[i] = a
	}
	return alternatives
}
