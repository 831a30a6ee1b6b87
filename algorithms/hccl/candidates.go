package hccl

import (
	"slices"

	"hcclsim/algorithms"
	"hcclsim/model"
	"hcclsim/model/env"
)

// simplestFirst orders names so that, of two settings that run alike, the plainer is advised.
var simplestFirst = [...]env.Algorithm{ring, nhr, nb, hdr, nhrV1, pipeline, pairwise, ahc}

// Candidates implements algorithms.Library.
func (l *library) Candidates(op model.Op, fixed env.Settings) []env.Settings {
	fixed.Algo = env.Algo{}
	// Even one server reads level1: for a pairwise alltoall, and for A2's deterministic pipelines.
	level1 := append([]env.Algorithm{auto}, l.product.level1.of(op).worthNaming(op)...)
	level2 := []env.Algorithm{auto}
	if l.layout.hasLevel2() {
		level2 = append(level2, l.product.level2.of(op).worthNaming(op)...)
	}
	var levels []env.Levels
	for _, outer := range level2 {
		for _, inner := range level1 {
			if inner != ahc || outer == auto && l.layout.hasLevel2() {
				levels = append(levels, env.Levels{Level0NA: true, Level1: inner, Level2: outer})
			}
		}
	}
	slices.SortStableFunc(levels, func(a, b env.Levels) int { return namedLevels(a) - namedLevels(b) })
	candidates := []env.Settings{fixed}
	for _, choice := range levels[1:] {
		candidate := fixed
		candidate.Algo = pin(env.Algo{}, op, choice)
		candidates = append(candidates, candidate)
	}
	return candidates
}

func namedLevels(levels env.Levels) int {
	count := 0
	for _, name := range [...]env.Algorithm{levels.Level1, levels.Level2} {
		if name != auto {
			count++
		}
	}
	return count
}

// worthNaming lists the names that run as named. An alltoall has no algorithms to name, but some
// names turn its pipeline off.
func (r *renaming) worthNaming(op model.Op) []env.Algorithm {
	if r == nil {
		return nil
	}
	var names []env.Algorithm
	for _, name := range simplestFirst {
		becomes := r.cell(name)
		if becomes == name || op.Plain() == model.AllToAll && (becomes != auto || name == pairwise) {
			names = append(names, name)
		}
	}
	return names
}

// needsGlobalClause is true of the ops that have no key in HCCL_ALGO and inherit from none.
func needsGlobalClause(op model.Op) bool { return op == model.AllGatherV || op == model.ReduceScatterV }

func pin(algo env.Algo, op model.Op, levels env.Levels) env.Algo {
	if needsGlobalClause(op) {
		return env.Global(levels)
	}
	return algo.With(op.Plain(), levels)
}

// Deploy implements algorithms.Library. HCCL_ALGO cannot mix a global clause with per-op ones, so an op
// that needs the global form gets it only if no other op has a winner.
func (l *library) Deploy(fixed env.Settings, winners []algorithms.Winner) env.Settings {
	fixed.Algo = env.Algo{}
	perOp := slices.DeleteFunc(slices.Clone(winners), func(w algorithms.Winner) bool { return needsGlobalClause(w.Op) })
	if len(perOp) == 0 && len(winners) > 0 {
		perOp = winners[:1]
	}
	for _, winner := range perOp {
		fixed.Algo = pin(fixed.Algo, winner.Op, winner.Settings.Algo.For(winner.Op))
	}
	return fixed
}

// Alternatives implements algorithms.Library.
func (l *library) Alternatives(fixed env.Settings) []algorithms.Alternative {
	var alternatives []algorithms.Alternative
	retries := fixed.Retry.L1 || fixed.Retry.L2
	if l.product.aiv && fixed.Mode == env.DefaultMode && l.layout.equalServers && !l.layout.hasLevel2() && !retries {
		aiv := fixed
		aiv.Mode = env.AIV
		alternatives = append(alternatives, algorithms.Alternative{Settings: aiv, Advisable: true, Conditions: []string{
			"the job is inference: AIV takes vector cores from computation",
			"the layout is symmetric",
			"only one communicator runs at a time",
		}})
	}
	if fixed.Determinism != env.AnyOrder {
		anyOrder := fixed
		anyOrder.Determinism = env.AnyOrder
		alternatives = append(alternatives, algorithms.Alternative{Settings: anyOrder, Conditions: []string{
			"results may differ in their last bits from run to run",
		}})
	}
	return alternatives
}
