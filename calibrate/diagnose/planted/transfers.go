package planted

import (
	"context"
	"math/rand/v2"
	"slices"

	"hcclsim/internal/engine"
	"hcclsim/model"
	"hcclsim/model/env"
	"hcclsim/planner/predict"
	"hcclsim/scenarios/profile"
	"hcclsim/topology"
)

// price has the engine time every group's calls on the cluster as it really is.
func (s *simulation) price(ctx context.Context) (err error) {
	random := rand.New(rand.NewPCG(s.Seed, 3))
	for _, g := range s.groups {
		if g.times, err = timesOn(ctx, s.real, g); err != nil {
			return err
		}
		g.bias = model.Time(1 + s.Bias*random.NormFloat64())
	}
	return nil
}

func timesOn(ctx context.Context, cluster *topology.Cluster, g *group) ([]model.Time, error) {
	ranks, err := cluster.GroupOf(g.Members)
	if err != nil {
		return nil, err
	}
	p, costs := predict.New(ranks, predict.Options{}), cluster.Costs()
	var all []model.Time
	for _, call := range g.calls {
		run, err := p.Run(call, env.Settings{})
		if err != nil {
			return nil, err
		}
		prepared, err := p.Prepare(ctx, call, run)
		if err != nil {
			return nil, err
		}
		times, err := prepared.Time(ctx, &costs, model.Device)
		if err != nil {
			return nil, err
		}
		all = append(all, times.Total)
	}
	return all, nil
}

// peers lists who sends to whom in a hierarchical algorithm: a rank to all in its server, and round
// a ring of the same device. An alltoall sends to all.
func (s *simulation) peers(g *group) (pairs []model.Pair) {
	all := s.described.All()
	for _, from := range g.Members {
		at := all.Place(from)
		plane := slices.DeleteFunc(slices.Clone(g.Members), func(rank int) bool { return all.Place(rank).Device != at.Device })
		next := plane[(slices.Index(plane, from)+1)%len(plane)]
		for _, to := range g.Members {
			if to != from && (to == next || all.Place(to).Server == at.Server || g.Label == "ep") {
				pairs = append(pairs, model.Pair{From: from, To: to})
			}
		}
	}
	return pairs
}

// rateOn is the kind of link between two ranks, and the rate of its slower end.
func rateOn(cluster *topology.Cluster, pair model.Pair) (model.Link, model.Rate) {
	var route engine.Route
	all := cluster.All()
	all.Route(int32(pair.From), int32(pair.To), model.NoLink, &route)
	rate := all.Resources()[route.Resources[0]].Nominal
	for _, id := range route.Resources[:route.Hops] {
		if resource := all.Resources()[id]; resource.Link == route.Path.Link {
			rate = min(rate, resource.Nominal)
		}
	}
	return route.Path.Link, rate
}

// matrix gives each pair of peers the rate of its link, with noise.
func (s *simulation) matrix(g *group) (links []profile.Link) {
	const efficiency, latency = 0.8, 5 * model.Microsecond
	calls := len(g.Calls)
	bytes := g.calls[0].Bytes.CeilDiv(model.Bytes(len(g.Members))) * model.Bytes(calls)
	for _, pair := range s.peers(g) {
		kind, rate := rateOn(s.real, pair)
		took := ((rate * efficiency).TimeFor(bytes) + latency*model.Time(calls)) * model.Time(s.Slowdown) * s.noisy()
		links = append(links, profile.Link{From: pair.From, To: pair.To, Kind: kind, Bytes: bytes, Time: took})
	}
	return links
}

// trace says what a fault leaves in the profile, by timing the job without it.
func (s *simulation) trace(ctx context.Context, f Fault) (Trace, error) {
	const visible = 1.1
	if f.Kind == LateRank {
		return Uneven, nil
	}
	others := slices.DeleteFunc(slices.Clone(s.Faults), func(other Fault) bool { return other.Kind == f.Kind && other.Rank == f.Rank })
	without, err := s.truth(s.described, others...)
	if err != nil {
		return 0, err
	}
	slowed, spared := map[string]bool{}, map[string]bool{}
	for _, g := range s.groups {
		if g.Label == "default_group" {
			continue
		}
		if s.Matrix && s.showsInMatrix(g, without) {
			return Uneven, nil
		}
		times := g.times
		if slices.ContainsFunc(f.Degraded, func(d topology.Degradation) bool { return slices.Contains(g.Members, d.Rank) }) {
			if times, err = timesOn(ctx, without, g); err != nil {
				return 0, err
			}
		}
		slow := g.times[0] > visible*times[0]
		slowed[g.Label], spared[g.Label] = slowed[g.Label] || slow, spared[g.Label] || !slow
	}
	trace := Uncrossed
	for label, slow := range slowed {
		if slow && spared[label] {
			return Uneven, nil
		} else if slow {
			trace = Even
		}
	}
	return trace, nil
}

// showsInMatrix reports whether some of the group's links of a kind are slower than on the other cluster, and some not.
func (s *simulation) showsInMatrix(g *group, without *topology.Cluster) bool {
	var slowed, spared [model.LinkCount]bool
	for _, pair := range s.peers(g) {
		kind, rate := rateOn(s.real, pair)
		_, healthy := rateOn(without, pair)
		slowed[kind], spared[kind] = slowed[kind] || rate < healthy, spared[kind] || rate >= healthy
		if slowed[kind] && spared[kind] {
			return true
		}
	}
	return false
}
