package job

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"

	"hcclsim/algorithms"
	"hcclsim/internal/lists"
	"hcclsim/model"
	"hcclsim/model/env"
	"hcclsim/planner/algo"
	"hcclsim/planner/predict"
	"hcclsim/scenarios/workload"
)

// negligible is the share of the job's communication for which no algorithm or mode is worth a setting.
const negligible = 0.001

// member is a communicator, with what has been chosen for it so far.
type member struct {
	*group
	now, chosen env.Settings
	advice      []algo.Advice
	reasons     []string
}

func (m *member) because(format string, args ...any) {
	m.reasons = append(m.reasons, fmt.Sprintf(format, args...))
}

// search is the state of one plan.
type search struct {
	Request
	minGain    float64
	route      Route
	members    []*member
	window     *window
	queuePairs env.QueuePairs
	// world is all the job's ranks, if no member is: the default group, through which checkpoints and such go.
	world    *group
	total    model.Time // of all the job's calls, as they run now
	warnings []string
	notes    []string
}

func (s *search) warn(format string, args ...any) {
	s.warnings = append(s.warnings, fmt.Sprintf(format, args...))
}

// Make chooses the job's queue pairs, and then each communicator's buffer size, then its algorithms at that size, then its expansion mode.
// A change for speed must save minGain, as a share of the time that it affects, and must still save under
// every variant of the costs. The request's buffer size and algorithms are the starting point; its other
// variables stay fixed.
func Make(ctx context.Context, request Request, minGain float64) (*Plan, error) {
	groups, err := openGroups(request)
	if err != nil {
		return nil, err
	}
	s := &search{Request: request, queuePairs: request.Settings.QueuePairs, minGain: minGain}
	s.warnings, s.notes = append([]string{}, request.Workload.Warnings...), append([]string{}, request.Workload.Notes...)
	s.route = routeOf(request.Workload.Framework)
	if s.window, err = windowOf(request); err != nil {
		return nil, err
	}
	for _, g := range groups {
		m := &member{group: g, now: g.present(request.Settings), advice: []algo.Advice{}, reasons: []string{}}
		m.chosen, m.chosen.Algo = m.now, env.Algo{}
		sum, err := g.sum(ctx, m.now)
		if err != nil {
			return nil, err
		}
		s.members, s.total = append(s.members, m), s.total+sum.Total
	}
	s.limitReach()
	if s.world, err = s.openWorld(); err != nil {
		return nil, err
	}
	if err := s.chooseQueuePairs(ctx); err != nil {
		return nil, err
	}
	if err := s.chooseBuffers(ctx); err != nil {
		return nil, err
	}
	for _, m := range s.members {
		if err := s.chooseAlgorithms(ctx, m); err != nil {
			return nil, err
		}
	}
	if err := s.chooseMode(ctx); err != nil {
		return nil, err
	}
	variables, err := s.variables(ctx)
	if err != nil {
		return nil, err
	}
	return s.report(ctx, variables)
}

func (s *search) chooseAlgorithms(ctx context.Context, m *member) error {
	if library, err := m.cache.Library(); err == nil {
		if _, bySize := library.(algorithms.Tuner); bySize {
			s.notes = lists.AppendNew(s.notes, "Algorithms are not chosen here: plan a communicator's with `hcclsim plan --group`, and --tuner-rules.")
			return nil
		}
	}
	request := algo.Request{Fixed: m.chosen, MinGain: s.minGain, OneCommunicator: true}
	request.Fixed.Algo = env.Algo{}
	var distinct []int
	collectives := m.collectives()
	for at, traffic := range collectives {
		i := slices.IndexFunc(distinct, func(earlier int) bool { return sameCall(collectives[earlier], traffic) })
		if i < 0 {
			i, distinct = len(distinct), append(distinct, at)
			request.Calls, request.Weights = append(request.Calls, traffic.Call), append(request.Weights, 0)
		}
		request.Weights[i] += float64(traffic.Count)
	}
	if len(distinct) == 0 {
		return nil
	}
	plan, err := algo.Make(ctx, m.cache, request)
	if err != nil {
		return workload.InCommunicator(err, m.Name)
	}
	for _, note := range plan.Notes {
		s.notes = append(s.notes, fmt.Sprintf("In %s, %s.", m.Name, note))
	}
	before, beforeErr := m.sum(ctx, request.Fixed)
	after, err := m.sum(ctx, plan.Settings)
	if m.chosen, m.advice = plan.Settings, plan.Ops; before.Total-after.Total < s.total*negligible {
		m.chosen = request.Fixed
		for i := range m.advice {
			if advice := &m.advice[i]; advice.Verdict == algo.Set {
				advice.Verdict, advice.Deployed = algo.SmallGain, algo.Comparison{}
			}
		}
	}
	return cmp.Or(beforeErr, err)
}

// report times what each communicator really gets from the variables and its own config.
func (s *search) report(ctx context.Context, variables env.Settings) (*Plan, error) {
	plan := &Plan{Env: predict.VariablesOf(variables), Unset: []string{}, variables: variables}
	for _, v := range s.Settings.Vars() {
		if _, kept := plan.Env[v.Name]; !kept {
			plan.Unset = append(plan.Unset, v.Name)
		}
	}
	var groups []*group
	var evidence []predict.Evidence
	for _, m := range s.members {
		config, effective := s.configure(m, variables)
		if err := s.tellPrice(ctx, m, effective, config); err != nil {
			return nil, err
		}
		now, nowErr := m.setup(ctx, m.now)
		planned, err := m.setup(ctx, effective)
		if err := cmp.Or(nowErr, err); err != nil {
			return nil, err
		}
		plan.Communicators = append(plan.Communicators, GroupPlan{
			Name: m.Name, Size: m.Size, Stride: m.Stride, Now: now, Planned: planned, Gain: model.Saving(now.Total, planned.Total),
			Config: config, Ops: m.advice, Reasons: m.reasons, effective: effective,
		})
		if name := m.Buffer.Variable; name != "" && (m.Buffer.Size > 0 || effective.Buffer() != variables.Buffer()) {
			plan.Env[name] = strconv.Itoa(planned.BufferMB)
		}
		s.notes = m.withNotes(m.withNotes(s.notes, m.now), effective)
		plan.Now.add(now.Outcome)
		plan.Planned.add(planned.Outcome)
		groups, evidence = append(groups, m.group), append(evidence, now.Evidence, planned.Evidence)
	}
	s.deliver(plan)
	plan.Gain = model.Saving(plan.Now.Total, plan.Planned.Total)
	plan.Warnings, plan.Notes, plan.Caveats = s.warnings, s.notes, caveats(groups, evidence)
	return plan, nil
}

func (g *group) setup(ctx context.Context, settings env.Settings) (Setup, error) {
	setup := Setup{BufferMB: settings.Buffer().MiBs(), Algo: settings.Algo.String(), Mode: settings.Mode.String()}
	times, err := g.time(ctx, settings)
	aiv := false
	for i, t := range times {
		setup.Sum.add(sumOf(g.Traffic[i], t.Estimate))
		aiv = aiv || t.Run.Driver == model.VectorDriver && !g.Traffic[i].Call.IsMoEKernel()
		setup.Evidence = setup.Evidence.Weaker(t.Evidence)
	}
	if g.Size > 1 {
		setup.MemoryMiB = env.BufferMemory(settings.Buffer(), aiv).MiBs()
	}
	return setup, err
}
