package job

import (
	"context"
	"slices"

	"hcclsim/internal/lists"
	"hcclsim/model"
	"hcclsim/model/env"
	"hcclsim/planner/buffer"
	"hcclsim/planner/impact"
	"hcclsim/planner/predict"
	"hcclsim/scenarios/workload"
)

// openWorld is nil if a member that follows the variables already has all the job's ranks.
func (s *search) openWorld() (*group, error) {
	if slices.ContainsFunc(s.members, func(m *member) bool { return m.Size == s.Workload.Ranks && m.Buffer.Size == 0 }) {
		return nil, nil
	}
	ranks, err := s.Cluster.Group(s.Workload.Ranks, 1)
	if err != nil {
		return nil, err
	}
	cache := predict.New(ranks, s.Options).NewCache(s.Timing, s.Progress)
	return &group{Communicator: workload.Communicator{Size: s.Workload.Ranks}, cache: cache, single: cache}, nil
}

// change is what going from one set of variables to another means for the communicator's calls, listed or not.
func (g *group) change(from, to env.Settings) impact.Change {
	change := impact.Change{From: g.present(from), To: g.present(to), Like: model.Call{DType: model.FP16}}
	if calls := g.collectives(); len(calls) > 0 {
		change.Like.DType, change.Like.Captured = calls[0].Call.DType, calls[0].Call.Captured
	}
	return change
}

// harmOf is what bars a change of the variables: on any of the job's groups, a call fails or an op that the job does not make gets slower.
func (s *search) harmOf(ctx context.Context, from, to env.Settings) (impact.Report, error) {
	var groups []*group
	var made []model.Op
	for _, m := range s.members {
		groups, made = append(groups, m.group), lists.AppendNew(made, m.ops()...)
	}
	if s.world != nil {
		groups = append(groups, s.world)
	}
	for _, g := range groups {
		if change := g.change(from, to); change.From != change.To {
			whole, err := impact.Vet(ctx, g.single, change, made...)
			if harm := whole.Harm(made...); err != nil || !harm.Clean() {
				return harm, err
			}
		}
	}
	return impact.Report{}, nil
}

// floor is the least value of HCCL_BUFFSIZE under which the job's MoE operators run.
func (s *search) floor() (floor model.Bytes) {
	for _, m := range s.members {
		if m.Buffer.Size == 0 {
			floor = max(floor, s.window.floorOf(m.group))
		}
	}
	return floor
}

func (s *search) harmOfBuffer(ctx context.Context, size model.Bytes) (impact.Report, error) {
	from := s.Settings
	from.Algo = env.Algo{}
	if size == from.Buffer() {
		return impact.Report{}, nil
	}
	return s.harmOf(ctx, sized(from, buffer.Baseline(from.Buffer(), size, s.floor())), sized(from, size))
}

// tellPrice says what the member's planned settings cost the calls that the workload does not list.
func (s *search) tellPrice(ctx context.Context, m *member, planned env.Settings, config *Config) error {
	plain := planned
	plain.Algo, plain.Mode = env.Algo{}, s.Settings.Mode
	if planned.Buffer() < m.now.Buffer() {
		cost, err := buffer.Unlisted(ctx, m.single, sized(plain, m.now.Buffer()), planned.Buffer())
		if err != nil {
			return err
		}
		if !cost.Clean() {
			m.because("A larger message, as of a checkpoint, would pay for that: it %v.", cost.Worst())
		}
	}
	if planned == plain {
		return nil
	}
	change := m.change(plain, planned)
	change.From, change.To = plain, planned
	whole, err := impact.Price(ctx, m.single, change, impact.Sampled)
	switch harm := whole.Harm(); {
	case err != nil || len(harm.Failures)+len(harm.Slowdowns) == 0:
	case config != nil && (config.Algo != "" || config.Mode != 0):
		s.warn("The options of %s are for its listed calls alone, and must not become variables. Its setting %v.", m.Name, harm)
	default:
		s.warn("On %s, at sizes that the workload does not list, the setting %v.", m.Name, harm)
	}
	return err
}
