package job

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"hcclsim/internal/input"
	"hcclsim/internal/lists"
	"hcclsim/model"
	"hcclsim/model/env"
	"hcclsim/planner/predict"
	"hcclsim/scenarios/workload"
)

// group is a communicator on the cluster. It remembers what it has timed, and is for one goroutine.
type group struct {
	workload.Communicator
	cache *predict.Cache
	// single is for one of its groups, with no other running.
	single *predict.Cache
}

func openGroups(request Request) ([]*group, error) {
	w := request.Workload
	if _, err := CheckSize(w, request.Cluster); err != nil {
		return nil, input.At(err, w.Name, 0, "")
	}
	var groups []*group
	for _, c := range w.Communicators {
		predictor, err := predict.ForGroups(request.Cluster, c.Groups, request.Options)
		if err != nil {
			return nil, workload.InCommunicator(err, c.Name)
		}
		c.Traffic = slices.DeleteFunc(slices.Clone(c.Traffic), func(t workload.Traffic) bool { return t.Count == 0 })
		g := &group{Communicator: c, cache: predictor.NewCache(request.Timing, request.Progress)}
		if g.single = g.cache; len(c.Groups) > 1 {
			g.single = g.cache.For(predictor.Alone())
		}
		groups = append(groups, g)
	}
	if !slices.ContainsFunc(groups, func(g *group) bool { return len(g.Traffic) > 0 }) {
		return nil, &input.Error{File: w.Name, Problem: "the job makes no collective call", Fix: "give it more than one rank"}
	}
	return groups, nil
}

func isRefusal(err error) bool {
	_, refused := errors.AsType[*input.Error](err)
	return refused
}

// alone is the communicator with only one of its groups running.
func (g *group) alone() *group { return &group{g.Communicator, g.single, g.single} }

// present is what the communicator runs under, given the job's variables.
func (g *group) present(variables env.Settings) env.Settings {
	variables = g.Under(variables)
	variables.BuffSize = variables.Buffer()
	return variables
}

func (g *group) runsKernels() bool {
	return slices.ContainsFunc(g.Traffic, func(t workload.Traffic) bool { return t.Call.IsMoEKernel() })
}

// collectives is the traffic that HCCL's settings can change.
func (g *group) collectives() []workload.Traffic {
	return slices.DeleteFunc(slices.Clone(g.Traffic), func(t workload.Traffic) bool { return t.Call.IsMoEKernel() })
}

// ops lists the collectives that the communicator makes.
func (g *group) ops() (ops []model.Op) {
	for _, traffic := range g.collectives() {
		ops = lists.AppendNew(ops, traffic.Call.Op)
	}
	return ops
}

// ask says what each traffic's call runs.
func (g *group) ask(settings env.Settings) []predict.Answer {
	answers := make([]predict.Answer, len(g.Traffic))
	for i, traffic := range g.Traffic {
		answers[i] = g.cache.Ask(predict.Query{Call: traffic.Call, Settings: settings})
	}
	return answers
}

func sameCall(a, b workload.Traffic) bool {
	x, y := a.Call, b.Call
	return x.MoE == y.MoE && x.Op == y.Op && x.Bytes == y.Bytes && x.DType == y.DType && x.Reduction == y.Reduction &&
		x.Root == y.Root && x.ZeroCopy == y.ZeroCopy && x.Captured == y.Captured &&
		slices.Equal(x.Counts, y.Counts) && slices.Equal(x.Pairs, y.Pairs)
}

// time predicts each traffic's call.
func (g *group) time(ctx context.Context, settings env.Settings) ([]predict.Answer, error) {
	return g.replay(ctx, settings, g.cache.Time)
}

// replay hands the calls to one of the cache's ways of timing them, and fails if any is refused.
func (g *group) replay(ctx context.Context, settings env.Settings, how func(context.Context, ...predict.Answer) error) ([]predict.Answer, error) {
	answers := g.ask(settings)
	err := predict.FirstRefusal(answers)
	if err == nil {
		err = how(ctx, answers...)
	}
	if err = cmp.Or(err, predict.FirstRefusal(answers)); err != nil {
		return nil, workload.InCommunicator(err, g.Name)
	}
	return answers, nil
}

// withNotes adds what the library says of the calls, and names those that a note is for, unless it is for all.
func (g *group) withNotes(notes []string, settings env.Settings) []string {
	var said []string
	all, callsOf := map[string]bool{}, map[string][]string{}
	for i, answer := range g.ask(settings) {
		call := fmt.Sprintf("%v of %v", g.Traffic[i].Call.Op, g.Traffic[i].Call.Bytes)
		all[call] = true
		for _, note := range answer.Run.Notes {
			said, callsOf[note] = lists.AppendNew(said, note), append(callsOf[note], call)
		}
	}
	for _, note := range said {
		where := g.Name
		if calls := slices.Compact(slices.Sorted(slices.Values(callsOf[note]))); len(calls) < len(all) {
			const mostNamed = 3
			if len(calls) > mostNamed {
				calls = []string{calls[0], fmt.Sprintf("%d other calls", len(calls)-1)}
			}
			where += ", for " + lists.And(calls)
		}
		notes = lists.AppendNew(notes, fmt.Sprintf("In %s, %s.", where, note))
	}
	return notes
}

// sum is the communicator's time in one step.
func (g *group) sum(ctx context.Context, settings env.Settings) (Sum, error) {
	var sum Sum
	times, err := g.time(ctx, settings)
	for i, t := range times {
		sum.add(sumOf(g.Traffic[i], t.Estimate))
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
	answers, err := g.replay(ctx, settings, g.cache.Vary)
	totals := make([]model.Time, len(g.cache.Variants()))
	for i, answer := range answers {
		for variant, time := range answer.Varied {
			totals[variant] += time * model.Time(g.Traffic[i].Count)
		}
	}
	return totals, err
}

// runsAlike reports whether two choices of algorithms make no difference to the communicator's calls.
func (g *group) runsAlike(a, b env.Settings) bool {
	return len(predict.Differing(g.ask(a), g.ask(b))) == 0
}
