// Package forecast joins a training job's step and its memory into one answer.
package forecast

import (
	"context"
	"errors"

	"hcclsim/internal/input"
	"hcclsim/model"
	"hcclsim/planner/job"
	"hcclsim/planner/memory"
	"hcclsim/planner/step"
)

// Forecast is a job's step with its memory, and the device that both are for.
type Forecast struct {
	step.Step
	MemoryMiB int         `json:"memory_mib"` // the peak of a rank of the fullest stage
	Memory    Memory      `json:"memory"`
	Device    step.Device `json:"device"`
}

// Memory is each pipeline stage's peak, against the device's memory.
type Memory struct {
	Verdict     memory.Verdict `json:"verdict"`      // the worst of any stage
	DeviceMiB   int            `json:"device_mib"`   // 0 if it is not known
	DeviceGiven bool           `json:"device_given"` // by the topology; if not, it is the usual size
	Fullest     int            `json:"fullest"`      // the stage with the largest peak
	Stages      []StageMemory  `json:"stages"`
	Assumed     []string       `json:"assumed"` // what the sizes take for granted
	Savers      []string       `json:"savers"`  // flags that lower the need by an amount that is not modelled
}

// StageMemory is the peak of one rank of a pipeline stage.
type StageMemory struct {
	Weights     int            `json:"weights_mib"`     // the stage's share of the model
	Gradients   int            `json:"gradients_mib"`   // of those weights
	Optimizer   int            `json:"optimizer_mib"`   // the master weights and Adam's moments
	Activations int            `json:"activations_mib"` // those kept for the backward pass, and one layer's working set
	Logits      int            `json:"logits_mib"`      // the output layer's and the loss's
	Buffers     int            `json:"buffers_mib"`     // HCCL's, for all the communicators
	Runtime     int            `json:"runtime_mib"`     // a guess at the driver's, the workspace and the allocator's gaps
	Total       int            `json:"total_mib"`       // all of these
	Low         int            `json:"low_mib"`         // the total's range starts here
	High        int            `json:"high_mib"`        // and ends here
	Verdict     memory.Verdict `json:"verdict"`
}

// Of forecasts a request's training job, with an estimator of the same request. The anchor may be nil.
// The errors are those of the estimator's Estimate.
func Of(ctx context.Context, request job.Request, estimator *step.Estimator, anchor *step.Anchor) (*Forecast, error) {
	s, err := estimator.Estimate(ctx, request.Workload.Training)
	if err != nil {
		return nil, err
	}
	need := needOf(request, 0)
	return &Forecast{Step: anchor.Apply(s), MemoryMiB: need.Peak().Total.MiBs(), Memory: inMiB(need), Device: *estimator.Device()}, nil
}

// needOf is the job's memory, with so much more for its buffers than they take now.
func needOf(request job.Request, more model.Bytes) memory.Memory {
	w, cluster := request.Workload, request.Cluster
	return memory.Estimate(w.Training, memory.DeviceOf(cluster), memory.Buffers(w, cluster.Product(), request.Settings)+more)
}

// NewEstimator makes the estimator of a request's cluster and variables.
func NewEstimator(request job.Request) *step.Estimator {
	return step.New(request.Cluster, step.Options{
		Settings: request.Settings, Timing: request.Timing, Captured: request.Workload.Captured(), Predict: request.Options,
	})
}

// IfModelled is Of for any job. Where there is no forecast it says why, in words that follow "as".
func IfModelled(ctx context.Context, request job.Request, estimator *step.Estimator, anchor *step.Anchor) (f *Forecast, whyNot string, err error) {
	if whyNot = estimator.Unmodelled(request.Workload.Training); whyNot != "" {
		return nil, whyNot, nil
	}
	f, err = Of(ctx, request, estimator, anchor)
	if refusal, refused := errors.AsType[*input.Error](err); refused { // another stage's call; the counted stage's sums still hold
		return nil, "a call of the step cannot be timed: " + refusal.Problem, nil
	}
	return f, "", err
}

func inMiB(need memory.Memory) Memory {
	m := Memory{
		Verdict: need.Verdict, DeviceMiB: need.Device.Memory.MiBs(), DeviceGiven: need.Device.Given, Fullest: need.Fullest,
		Assumed: append([]string{}, need.Assumed...), Savers: append([]string{}, need.Savers...),
	}
	mib := model.Bytes.MiBs
	for _, s := range need.Stages {
		m.Stages = append(m.Stages, StageMemory{
			mib(s.Weights), mib(s.Gradients), mib(s.Optimizer), mib(s.Activations), mib(s.Logits), mib(s.Buffers), mib(s.Runtime),
			mib(s.Total), mib(s.Low), mib(s.High), s.Verdict,
		})
	}
	return m
}
