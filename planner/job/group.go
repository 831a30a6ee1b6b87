package job

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"hcclsim/algorithms"
	"hcclsim/internal/input"
	"hcclsim/internal/lists"
	"hcclsim/model"
	"hcclsim/model/env"
	"hcclsim/planner"
	"hcclsim/scenarios"
)

// group is a communicator on the cluster. It remembers what it has timed, and is for one goroutine.
type group struct {
	scenarios.Communicator
	predictor *planner.Predictor
	timing    model.Timing
	progress  planner.Progress
	known     map[env.Settings][]timed
}

// timed is one call under one setting.
type timed struct {
	run      algorithms.Run
	estimate planner.Estimate
	links    []model.Link
}

func openGroups(request Request) ([]*group, error) {
	w := request.Workload
	if ranks := request.Cluster.Ranks(); w.Ranks > ranks {
		return nil, &input.Error{File: w.Name, Problem: fmt.Sprintf("the job has %d ranks, and the cluster only %d", w.Ranks, ranks),
			Fix: "choose a larger --topo"}
	}
	var groups []*group
	for _, c := range w.Communicators {
		predictor, err := planner.ForGroups(request.Cluster, c.Groups, request.Options)
		if err != nil {
			return nil, inCommunicator(err, c.Name)
		}
		c.Traffic = slices.DeleteFunc(slices.Clone(c.Traffic), func(t scenarios.Traffic) bool { return t.Count == 0 })
		groups = append(groups, &group{c, predictor, request.Timing, request.Progress, map[env.Settings][]timed{}})
	}
	if !slices.ContainsFunc(groups, func(g *group) bool { return len(g.Traffic) > 0 }) {
		return nil, &input.Error{File: w.Name, Problem: "the job makes no collective call", Fix: "give it more than one rank"}
	}
	return groups, nil
}

// inCommunicator says whose call was refused.
func inCommunicator(err error, name string) error {
	if refusal, ok := errors.AsType[*input.Error](err); ok {
		named := *refusal
		named.Problem = fmt.Sprintf("communicator %s: %s", name, refusal.Problem)
		return &named
	}
	return err
}

func isRefusal(err error) bool {
	_, refused := errors.AsType[*input.Error](err)
	return refused
}

// alone is the communicator with only one of its groups running.
func (g *group) alone() *group {
	if len(g.Groups) == 1 {
		return g
	}
	return &group{g.Communicator, g.predictor.Alone(), g.timing, g.progress, map[env.Settings][]timed{}}
}

// present is what the communicator runs under, given the job's variables.
func (g *group) present(variables env.Settings) env.Settings {
	if g.Buffer.Size > 0 {
		variables.BuffSize = g.Buffer.Size
	}
	variables.BuffSize = variables.Buffer()
	return variables
}

func (g *group) runsKernels() bool {
	return slices.ContainsFunc(g.Traffic, func(t scenarios.Traffic) bool { return t.Kernel })
}

// collectives is the traffic that HCCL's settings can change.
func (g *group) collectives() []scenarios.Traffic {
	return slices.DeleteFunc(slices.Clone(g.Traffic), func(t scenarios.Traffic) bool { return t.Kernel })
}

func (g *group) run(traffic scenarios.Traffic, settings env.Settings) (algorithms.Run, error) {
	if traffic.Kernel {
		return g.predictor.RunKernel(traffic.Call)
	}
	return g.predictor.Run(traffic.Call, settings)
}

// eachCall prepares every distinct call for work, and returns for each traffic the index of the first like it.
func (g *group) eachCall(ctx context.Context, settings env.Settings,
	work func(ctx context.Context, i int, run algorithms.Run, prepared *planner.Prepared) error,
) ([]int, error) {
	first := make([]int, len(g.Traffic))
	for i, traffic := range g.Traffic {
		first[i] = slices.IndexFunc(g.Traffic[:i+1], func(t scenarios.Traffic) bool { return sameCall(t, traffic) })
	}
	err := planner.Each(ctx, len(first), g.progress, func(ctx context.Context, i int) error {
		if first[i] != i {
			return nil
		}
		run, err := g.run(g.Traffic[i], settings)
		if err != nil {
			return err
		}
		prepared, err := g.predictor.Prepare(ctx, g.Traffic[i].Call, run)
		if err != nil {
			return err
		}
		return work(ctx, i, run, prepared)
	})
	return first, inCommunicator(err, g.Name)
}

func sameCall(a, b scenarios.Traffic) bool {
	x, y := a.Call, b.Call
	return a.Kernel == b.Kernel && x.Op == y.Op && x.Bytes == y.Bytes && x.DType == y.DType && x.Reduction == y.Reduction &&
		x.Root == y.Root && x.ZeroCopy == y.ZeroCopy && x.Captured == y.Captured &&
		slices.Equal(x.Counts, y.Counts) && slices.Equal(x.Pairs, y.Pairs)
}

// time predicts each traffic's call.
func (g *group) time(ctx context.Context, settings env.Settings) ([]timed, error) {
	if times, ok := g.known[settings]; ok {
		return times, nil
	}
	times := make([]timed, len(g.Traffic))
	first, err := g.eachCall(ctx, settings, func(ctx context.Context, i int, run algorithms.Run, prepared *planner.Prepared) error {
		estimate, err := g.predictor.Estimate(ctx, prepared, g.timing)
		times[i] = timed{run, estimate, prepared.Links()}
		return err
	})
	if err != nil {
		return nil, err
	}
	for i := range times {
		times[i] = times[first[i]]
	}
	g.known[settings] = times
	return times, nil
}

// withNotes adds what the library says of the calls under settings that have been timed.
func (g *group) withNotes(notes []string, settings env.Settings) []string {
	for _, t := range g.known[settings] {
		for _, note := range t.run.Notes {
			notes = lists.AppendNew(notes, fmt.Sprintf("In %s, %s.", g.Name, note))
		}
	}
	return notes
}

// sum is the communicator's time in one step.
func (g *group) sum(ctx context.Context, settings env.Settings) (Sum, error) {
	var sum Sum
	times, err := g.time(ctx, settings)
	for i, t := range times {
		sum.add(sumOf(g.Traffic[i], t.estimate))
	}
	return sum, err
}

// change takes a communicator from one setting to another.
type change struct {
	*group
	from, to env.Settings
}

// surelySaves reports whether the changes together save time, whichever of the likely costs hold.
func surelySaves(ctx context.Context, changes ...change) (bool, error) {
	var saved []model.Time
	for _, c := range changes {
		before, beforeErr := c.varied(ctx, c.from)
		after, err := c.varied(ctx, c.to)
		if err := cmp.Or(beforeErr, err); err != nil {
			return false, err
		}
		if saved == nil {
			saved = make([]model.Time, len(before))
		}
		for variant := range saved {
			saved[variant] += before[variant] - after[variant]
		}
	}
	return slices.Min(saved) > 0, nil
}

// varied is the communicator's total under each variant of the costs.
func (g *group) varied(ctx context.Context, settings env.Settings) ([]model.Time, error) {
	variants := g.predictor.Variants()
	times := make([][]model.Time, len(g.Traffic))
	first, err := g.eachCall(ctx, settings, func(ctx context.Context, i int, _ algorithms.Run, prepared *planner.Prepared) error {
		for v := range variants {
			result, err := prepared.Time(ctx, &variants[v], g.timing)
			if err != nil {
				return err
			}
			times[i] = append(times[i], result.Total)
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	totals := make([]model.Time, len(variants))
	for i, traffic := range g.Traffic {
		for v, time := range times[first[i]] {
			totals[v] += time * model.Time(traffic.Count)
		}
	}
	return totals, nil
}

// runsAlike reports whether two choices of algorithms make no difference to the communicator's calls.
func (g *group) runsAlike(a, b env.Settings) bool {
	return !slices.ContainsFunc(g.collectives(), func(t scenarios.Traffic) bool {
		one, err := g.run(t, a)
		other, otherErr := g.run(t, b)
		return err != nil || otherErr != nil || one.Key() != other.Key() || one.Reason != other.Reason || one.Loops != other.Loops
	})
}
