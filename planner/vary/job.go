package vary

import (
	"context"
	"errors"
	"slices"

	"hcclsim/internal/input"
	"hcclsim/internal/lists"
	"hcclsim/model/env"
	"hcclsim/planner/forecast"
	"hcclsim/planner/job"
	"hcclsim/planner/step"
	"hcclsim/scenarios/workload"
	"hcclsim/topology"
)

// JobBase is what the cases of a job share.
type JobBase struct {
	Topologies []Topology
	Vars       Variables
	// Build counts the job's calls on a cluster. With fill, a training job's DP takes all its ranks.
	Build func(cluster *topology.Cluster, edit Edit, fill bool) (workload.Workload, error)
	// Anchor sets a measured step against the first case. It may give nil.
	Anchor func(context.Context, job.Request) (*step.Anchor, error)
	// Request has the timing, the options and the progress.
	Request job.Request
}

// JobStudy is one job in several cases, side by side.
type JobStudy struct {
	Axes  []Axis     `json:"vary"`
	Cases []*JobCase `json:"cases"`
	// Baseline is the index of the case that ratios are to: the first that is not refused.
	Baseline int `json:"baseline"`
	// Basis is what the cases are compared by.
	Basis Basis `json:"basis"`
	// Filled says that DP follows each cluster's size, in place of the job's own.
	Filled bool `json:"filled"`
	// Ranking leaves out the cases that do not fit in memory, unless none fits.
	// It is absent for sums over different numbers of ranks, which say nothing of speed.
	Ranking *Ranking `json:"ranking,omitempty"`
	Caveats []string `json:"caveats"`
}

// JobCase is one value for each axis, and the job's answer.
type JobCase struct {
	*Variant
	Step          *forecast.Forecast `json:"step,omitempty"`          // as `workload` gives it for this case alone
	NoStep        string             `json:"no_step,omitempty"`       // why there is no step
	Communication *job.Cost          `json:"communication,omitempty"` // the calls and their sums
	DP            int                `json:"dp,omitempty"`            // the data-parallel degree of a Megatron or MindSpeed job
	GlobalBatch   int                `json:"global_batch,omitempty"`  // and its samples in one step
	Ratio         float64            `json:"ratio,omitempty"`         // the time over the baseline's, on the study's basis
	Workload      workload.Workload  `json:"-"`

	settings env.Settings
}

// Job runs a job in every case. One in which it cannot run is refused, with its reason.
func Job(ctx context.Context, base JobBase, axes []Axis) (*JobStudy, error) {
	s := &JobStudy{Axes: axes, Caveats: []string{}}
	for _, v := range variantsOf(base.Topologies, axes) {
		c := &JobCase{Variant: v}
		if s.Cases = append(s.Cases, c); c.err == nil {
			c.settings, c.err = c.readSettings(base.Vars, axes)
		}
	}
	if err := checkValues(s.Variants(), axes); err != nil {
		return nil, err
	}
	s.buildJobs(base)
	anchor, err := s.anchor(ctx, base)
	if err != nil {
		return nil, err
	}
	for _, c := range s.Cases {
		if c.err == nil {
			c.err = c.answer(ctx, base.Request, anchor)
		}
		if fault, refused := errors.AsType[*input.Error](c.err); refused {
			c.Refusal = (&input.Error{Field: fault.Field, Problem: fault.Problem, Fix: fault.Fix}).Error()
		} else if c.err != nil {
			return nil, c.err
		} else {
			s.Caveats = lists.AppendNew(s.Caveats, c.Communication.Caveats...)
		}
	}
	if s.Baseline = slices.IndexFunc(s.Cases, func(c *JobCase) bool { return c.err == nil }); s.Baseline < 0 {
		return nil, &input.Error{Problem: "the job runs in no case. With " + s.Cases[0].Name + ": " + s.Cases[0].err.Error()}
	}
	s.compare()
	return s, nil
}

// Variants are the cases without their answers.
func (s *JobStudy) Variants() (variants []*Variant) {
	for _, c := range s.Cases {
		variants = append(variants, c.Variant)
	}
	return variants
}

// Running lists the cases that are not refused.
func (s *JobStudy) Running() []*JobCase {
	return slices.DeleteFunc(slices.Clone(s.Cases), func(c *JobCase) bool { return c.err != nil })
}

// buildJobs lets DP follow the cluster, unless the cases are edits of one topology whose size suits the job as it is written.
func (s *JobStudy) buildJobs(base JobBase) {
	cases := s.Running()
	fill := varies(s.Axes, TopologyKey) || s.ClustersDifferInSize()
	for _, c := range cases {
		own, err := base.Build(c.Cluster, c.edit(s.Axes), false)
		if err == nil {
			_, err = job.CheckSize(own, c.Cluster)
		}
		if c.Workload = own; fill || err != nil {
			c.Workload, c.err = base.Build(c.Cluster, c.edit(s.Axes), true)
			s.Filled = s.Filled || c.err == nil && c.Workload.Ranks != own.Ranks
		}
		// Among several clusters, one that is larger than the job is no mistake.
		c.Workload.FirstRanks, c.Ranks = true, c.Workload.Ranks
	}
}

func (s *JobStudy) anchor(ctx context.Context, base JobBase) (*step.Anchor, error) {
	cases := s.Running()
	if len(cases) == 0 {
		return nil, nil
	}
	anchor, err := base.Anchor(ctx, cases[0].request(base.Request))
	switch {
	case anchor == nil:
		return nil, err
	case cases[0] != s.Cases[0]:
		return nil, s.Cases[0].namedError(s.Axes)
	case differ(cases, (*JobCase).device):
		return nil, &input.Error{
			Field: "--measured-step", Problem: "is of the first case, and says nothing of the cases with another chip", Fix: "leave it out",
		}
	}
	return anchor, nil
}

func (c *JobCase) request(shared job.Request) job.Request {
	shared.Cluster, shared.Workload, shared.Settings = c.Cluster, c.Workload, c.settings
	return shared
}

func (c *JobCase) answer(ctx context.Context, shared job.Request, anchor *step.Anchor) (err error) {
	request := c.request(shared)
	if c.Communication, err = job.Price(ctx, request); err != nil {
		return err
	}
	c.Notes = append(c.Notes, c.Communication.Notes...)
	if training := c.Workload.Training; training != nil {
		c.DP, c.GlobalBatch = training.DP, training.GlobalBatch
	}
	c.Step, c.NoStep, err = forecast.IfModelled(ctx, request, forecast.NewEstimator(request), anchor)
	return err
}

func differ[T comparable](cases []*JobCase, of func(*JobCase) T) bool {
	return slices.ContainsFunc(cases, func(c *JobCase) bool { return of(c) != of(cases[0]) })
}
