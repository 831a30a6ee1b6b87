// Package job works on a whole training or serving job: what its collectives cost, and which algorithm,
// buffer size and expansion mode each of its communicators should have.
package job

import (
	"context"
	"slices"

	"hcclsim/algorithms"
	"hcclsim/internal/lists"
	"hcclsim/model"
	"hcclsim/model/env"
	"hcclsim/planner/predict"
	"hcclsim/scenarios/workload"
	"hcclsim/topology"
)

// Request is a job on a cluster.
type Request struct {
	Cluster  *topology.Cluster
	Workload workload.Workload
	// Settings are the job's variables. A communicator with a buffer size of its own keeps that.
	Settings env.Settings
	Timing   model.Timing
	Options  predict.Options
	Progress predict.Progress
	// NoLargerBuffers keeps a plan from raising a buffer for speed. A MoE floor still raises one.
	NoLargerBuffers bool
}

// Cost is the communication of one step, as one rank sees it.
type Cost struct {
	Communicators []GroupCost `json:"communicators"`
	Sum
	// Observed is what a profile recorded for all the calls, and Waiting the part that is put down to late ranks.
	Observed model.Time `json:"observed_us,omitempty"`
	Waiting  model.Time `json:"waiting_us,omitempty"`
	Warnings []string   `json:"warnings"`
	Notes    []string   `json:"notes"`
	Caveats  []string   `json:"caveats"`
}

// Sum adds up calls. Neither time is that of a step, which also computes.
type Sum struct {
	Total model.Time `json:"total_us"` // each call's time by its count; no step time, as it leaves out compute
	// Low and High add up the ends of the calls' ranges, since their errors tend the same way.
	Low  model.Time `json:"total_low_us"`
	High model.Time `json:"total_high_us"`
	// NeverHidden leaves out the calls that can run behind compute.
	NeverHidden model.Time `json:"never_hidden_us"`
}

func (s *Sum) add(other Sum) {
	s.Total, s.Low, s.High, s.NeverHidden = s.Total+other.Total, s.Low+other.Low, s.High+other.High, s.NeverHidden+other.NeverHidden
}

// GroupCost is the calls of one communicator.
type GroupCost struct {
	Name   string `json:"name"`
	Size   int    `json:"size"`           // the ranks in each group
	Stride int    `json:"stride"`         // the distance between a group's ranks
	AtOnce int    `json:"groups_at_once"` // how many groups run together and share links
	predict.Spread
	Links    []model.Link `json:"links"`
	BufferMB int          `json:"buffsize_mb"` // the size of its buffer
	Calls    []CallCost   `json:"calls"`
	Sum
	Share float64 `json:"share"` // of the job's total
}

// CallCost is one call that the step repeats. Its estimate is for one call, with all the groups running at once.
type CallCost struct {
	Source string      `json:"source"` // the part of the job that makes the call
	Op     model.Op    `json:"op"`
	Bytes  model.Bytes `json:"bytes"`
	DType  model.DType `json:"dtype"`
	Count  int         `json:"count"`  // how often in a step
	Hidden int         `json:"hidden"` // it can run behind compute
	// Captured says that the call is replayed from a captured graph.
	Captured bool `json:"captured"`
	predict.Estimate
	// Alone is the time of the most widely spread group if no other ran.
	Alone model.Time `json:"alone_us"`
	// Contention is the time over Alone.
	Contention float64 `json:"contention"`
	algorithms.Choice
	Loops   int          `json:"loops"` // passes through the buffer
	Retries bool         `json:"retry"` // operator retry is active for it
	Links   []model.Link `json:"links"`
	Sum
	Observed *Observation `json:"observed,omitempty"`
}

// Price predicts every call of the job.
func Price(ctx context.Context, request Request) (*Cost, error) {
	groups, err := openGroups(request)
	if err != nil {
		return nil, err
	}
	window, err := windowOf(request)
	if err != nil {
		return nil, err
	}
	cost := &Cost{Warnings: append([]string{}, request.Workload.Warnings...), Notes: append([]string{}, request.Workload.Notes...)}
	var evidence []predict.Evidence
	for _, g := range groups {
		priced, err := g.price(ctx, g.present(request.Settings))
		if err != nil {
			return nil, err
		}
		cost.Communicators = append(cost.Communicators, priced)
		cost.add(priced.Sum)
		cost.Notes = g.withNotes(cost.Notes, g.present(request.Settings))
		cost.Warnings = append(cost.Warnings, window.warnings(g, g.present(request.Settings).Buffer())...)
		for _, call := range priced.Calls {
			if evidence = append(evidence, call.Evidence); call.Observed != nil {
				cost.Observed, cost.Waiting = cost.Observed+call.Observed.Total, cost.Waiting+call.Observed.Waiting
			}
		}
	}
	for i, priced := range cost.Communicators {
		cost.Communicators[i].Share = ratio(priced.Total, cost.Total)
	}
	cost.Caveats = caveats(groups, evidence)
	return cost, nil
}

func (g *group) price(ctx context.Context, settings env.Settings) (GroupCost, error) {
	cost := GroupCost{
		Name: g.Name, Size: g.Size, Stride: g.Stride, AtOnce: len(g.Groups), Spread: g.cache.Spread(),
		Links: []model.Link{}, BufferMB: settings.Buffer().MiBs(), Calls: []CallCost{},
	}
	together, err := g.time(ctx, settings)
	if err != nil {
		return cost, err
	}
	alone, err := g.alone().time(ctx, settings)
	if err != nil {
		return cost, err
	}
	for i, traffic := range g.Traffic {
		t := together[i]
		call := CallCost{
			Source: traffic.Source, Op: traffic.Call.Op, Bytes: traffic.Call.Bytes, DType: traffic.Call.DType,
			Count: traffic.Count, Hidden: traffic.Hidden, Captured: traffic.Call.Captured, Estimate: t.Estimate, Alone: alone[i].Time,
			Contention: ratio(t.Time, alone[i].Time),
			Choice:     t.Run.Choice, Loops: t.Run.Loops, Retries: t.Run.Retries,
			Links: append([]model.Link{}, t.Links...), Sum: sumOf(traffic, t.Estimate),
		}
		if traffic.Observed != nil {
			call.Observed = observe(*traffic.Observed, traffic.Count, t.Estimate)
		}
		cost.Calls, cost.Links = append(cost.Calls, call), append(cost.Links, t.Links...)
		cost.add(call.Sum)
	}
	slices.Sort(cost.Links)
	cost.Links = slices.Compact(cost.Links)
	return cost, nil
}

func sumOf(traffic workload.Traffic, each predict.Estimate) Sum {
	count := model.Time(traffic.Count)
	return Sum{
		Total: count * each.Time, Low: count * each.Low, High: count * each.High,
		NeverHidden: model.Time(traffic.Count-traffic.Hidden) * each.Time,
	}
}

func caveats(groups []*group, evidence []predict.Evidence) []string {
	sentences := []string{}
	for _, g := range groups {
		sentences = lists.AppendNew(sentences, g.cache.Caveats(evidence...)...)
	}
	for _, g := range groups {
		for _, t := range g.Traffic {
			sentences = lists.AppendNew(sentences, predict.CaptureCaveats(t.Call)...)
		}
	}
	if slices.ContainsFunc(groups, (*group).runsKernels) {
		sentences = append(sentences, "MoE dispatch and combine are timed with their own work and with even routing, "+
			"but without the wait for a rank that arrives late, which a profile counts in.")
	}
	return append(sentences, "Groups of one communicator contend for links; different communicators are timed apart.")
}

// MostContended is the call that loses most to the other groups, and whether the loss is worth a mention.
func (g GroupCost) MostContended() (call CallCost, noticeable bool) {
	for _, c := range g.Calls {
		if c.Contention > call.Contention {
			call = c
		}
	}
	return call, call.Contention > predict.NoticeableContention
}
