// Package step estimates a training step of Megatron or MindSpeed. Compute comes from a few costs of the device, each
// collective's time from the engine, and the two meet in the pipeline's schedule.
package step

import (
	"context"
	"fmt"
	"math"

	"hcclsim/internal/input"
	"hcclsim/model"
	"hcclsim/model/env"
	"hcclsim/planner/predict"
	"hcclsim/scenarios/workload"
	"hcclsim/topology"
)

// Step is one optimizer step of a job.
type Step struct {
	predict.Estimate
	TokensPerSecond float64 `json:"tokens_per_s"` // of the whole job
	// MFU is the model's arithmetic over the devices' peak. It counts causal attention as half, and no recomputation.
	MFU   float64 `json:"mfu"`
	Parts Parts   `json:"parts"` // they add up to the time
	// Stage is the busiest stage of the pipeline, whose time the parts divide.
	Stage int `json:"stage"`
	// Assumed lists what no measured run stands behind.
	Assumed []string `json:"assumed"`
	Anchor  *Anchor  `json:"anchor,omitempty"` // the measured run that scales every time

	doubt doubt
}

// Parts is where a step's time goes.
type Parts struct {
	Compute       model.Time `json:"compute_us"`       // forward and backward passes, with any recomputation
	Communication model.Time `json:"communication_us"` // what compute does not hide
	Communicators []Exposed  `json:"communicators"`    // the same, by communicator
	Bubble        model.Time `json:"bubble_us"`        // waiting for other stages
	Optimizer     model.Time `json:"optimizer_us"`     // updating the weights
	Hosts         model.Time `json:"hosts_us"`         // waiting for the slowest server, and each step's overhead
}

// Exposed is what one communicator adds to a step.
type Exposed struct {
	Name string     `json:"name"`
	Time model.Time `json:"time_us"` // that compute does not hide
}

// Options say how a job's collectives are timed.
type Options struct {
	Settings env.Settings // the job's variables; a communicator with a buffer size of its own keeps that
	Timing   model.Timing
	Captured bool // the calls are replayed from a captured graph
	Predict  predict.Options
}

// Estimator estimates jobs on one cluster. It remembers the collectives that it has timed, and is for one goroutine.
type Estimator struct {
	cluster  *topology.Cluster
	options  Options
	device   *Device // nil if the product's compute is not modelled
	groups   map[string]*groups
	sketches map[degrees]*channels
}

// New makes an Estimator with the compute costs of the cluster's product and chip.
func New(cluster *topology.Cluster, options Options) *Estimator {
	e := &Estimator{cluster: cluster, options: options, groups: map[string]*groups{}, sketches: map[degrees]*channels{}}
	if p, known := presetOf(cluster.Product()); known {
		e.device = new(deviceOf(cluster, p))
	}
	return e
}

// Device is what the ranks compute with. It is nil where the product's compute is not modelled.
func (e *Estimator) Device() *Device { return e.device }

// FabricCaveats says what is assumed of the uplinks, if any collective that was timed so far crosses them.
func (e *Estimator) FabricCaveats() []string {
	for _, g := range e.groups {
		if caveats := g.cache.FabricCaveats(); caveats != nil {
			return caveats
		}
	}
	return nil
}

// Unmodelled says why a job has no step, in words that follow "as". It is empty if the job has one.
// The job is a Workload's Training, and may be nil.
func (e *Estimator) Unmodelled(j *workload.TrainingJob) string {
	switch {
	case j == nil:
		return "hcclsim models the compute only of Megatron and MindSpeed training jobs"
	case e.device == nil:
		return fmt.Sprintf("hcclsim has no compute costs for %v", e.cluster.Product())
	case j.Ranks > e.cluster.Ranks():
		return fmt.Sprintf("the job has %d ranks, and the cluster only %d", j.Ranks, e.cluster.Ranks())
	case passesInRound(j) > mostPasses/sketchRounds:
		return fmt.Sprintf("a pipeline of %d x %d stages is too long to replay", j.PP, j.VirtualStages)
	case j.VirtualStages > 1 && j.MicroBatches%j.PP != 0:
		return fmt.Sprintf("an interleaved pipeline needs a multiple of its %d stages in micro-batches, and the job has %d", j.PP, j.MicroBatches)
	default:
		return ""
	}
}

// Estimate gives a job's step. An Unmodelled job, and a call that the library refuses, are an *input.Error.
func (e *Estimator) Estimate(ctx context.Context, j *workload.TrainingJob) (Step, error) {
	return e.EstimateUnder(ctx, j, e.present)
}

// EstimateUnder is Estimate with each communicator's settings, its buffer size included, given by the caller.
func (e *Estimator) EstimateUnder(ctx context.Context, j *workload.TrainingJob, settings func(workload.Communicator) env.Settings) (Step, error) {
	if err := e.refuse(j); err != nil {
		return Step{}, err
	}
	open, err := e.channelsOf(j, settings)
	if err != nil {
		return Step{}, err
	}
	return e.estimate(j, timer{ctx: ctx, channels: open}, max(sketchRounds, min(exactRounds, mostPasses/passesInRound(j))))
}

// Sketch is Estimate for a search among the layouts of one job. It interpolates collectives between a few sizes, and replays
// only the start of a long pipeline, so its time may differ by a few percent.
func (e *Estimator) Sketch(ctx context.Context, j *workload.TrainingJob) (Step, error) {
	if err := e.refuse(j); err != nil {
		return Step{}, err
	}
	open, err := e.sketchChannels(j)
	if err != nil {
		return Step{}, err
	}
	return e.estimate(j, timer{ctx: ctx, channels: open, sketch: true}, sketchRounds)
}

// Floor is a Sketch's time if no collective took any. It times none, so a search can rule layouts out cheaply.
func (e *Estimator) Floor(j *workload.TrainingJob) (model.Time, error) {
	if err := e.refuse(j); err != nil {
		return 0, err
	}
	s, err := e.estimate(j, timer{channels: &channels{}}, sketchRounds)
	return s.Time, err
}

func (e *Estimator) refuse(j *workload.TrainingJob) error {
	if why := e.Unmodelled(j); why != "" {
		return &input.Error{Problem: "the step is not estimated, as " + why, Fix: "see `hcclsim workload` for the job's communication alone"}
	}
	return nil
}

func (e *Estimator) present(c workload.Communicator) env.Settings {
	return c.Under(e.options.Settings)
}

// stragglingServers is as far as measured runs show a step to slow with each further server.
const stragglingServers = 8

// The rounds of a pipeline that are replayed.
const (
	exactRounds  = 512
	sketchRounds = 4
	mostPasses   = 4_000_000 // each way, in all the rounds
)

func passesInRound(j *workload.TrainingJob) int { return j.PP * j.PP * j.VirtualStages }

func (e *Estimator) estimate(training *workload.TrainingJob, t timer, mostRounds int) (s Step, err error) {
	j := job{TrainingJob: training, timer: t, costs: &e.device.costs, layers: map[workload.Layer]passes{}}
	if s.Parts, s.Stage = j.parts(mostRounds); j.err != nil {
		return Step{}, j.err
	}
	busy := s.Parts.Compute + s.Parts.Communication + s.Parts.Bubble + s.Parts.Optimizer
	servers := e.cluster.All().Place(j.Ranks-1).Server + 1
	s.Parts.Hosts = busy*model.Time(j.costs[straggling]*float64(min(servers, stragglingServers)-1)) + model.Time(j.costs[stepOverhead])*model.Millisecond
	s.Time = busy + s.Parts.Hosts
	s.TokensPerSecond = float64(j.GlobalBatch) * float64(j.Sequence) / float64(s.Time/model.Second)
	s.MFU = s.TokensPerSecond * j.tokenFLOPs() / (float64(j.Ranks) * e.device.Peak * 1e12)
	e.judge(&s, training, &j.timer)
	return s, nil
}

// setRange puts the range so far either side of the time, as a distance between logarithms.
func (s *Step) setRange(distance float64) {
	s.Low, s.High = s.Time*model.Time(math.Exp(-distance)), s.Time*model.Time(math.Exp(distance))
}
