package main

import (
	"context"
	"fmt"

	"github.com/spf13/pflag"

	"hcclsim/internal/input"
	"hcclsim/model"
	"hcclsim/planner/forecast"
	"hcclsim/planner/job"
	"hcclsim/planner/step"
)

const measuredStepFlag = "--measured-step"

// stepFlags are the flags of every command that estimates a training step.
type stepFlags struct {
	measured model.Time // 0 unless it is given
}

func (f *stepFlags) register(flags *pflag.FlagSet) {
	valueVar(flags, &f.measured, parseStep, "measured-step", "",
		"the median `TIME` of a step of this job on this cluster, such as 12.5s, to which the estimates are scaled")
}

func parseStep(text string) (model.Time, error) {
	const day = 86400 * model.Second
	time, err := parseDuration(text)
	if err != nil || time < model.Millisecond || time > day {
		return 0, &input.Error{
			Problem: fmt.Sprintf("%q is no time of a training step", text),
			Fix:     "give one from 1ms to 24h with its unit, such as 12.5s; Megatron logs its elapsed time per iteration in ms",
		}
	}
	return time, nil
}

// open makes the estimator of a job's cluster and variables. The anchor is nil without --measured-step.
func (f stepFlags) open(ctx context.Context, request job.Request) (*step.Estimator, *step.Anchor, error) {
	estimator := forecast.NewEstimator(request)
	if f.measured == 0 {
		return estimator, nil, nil
	}
	if why := estimator.Unmodelled(request.Workload.Training); why != "" {
		return nil, nil, &input.Error{Field: measuredStepFlag, Problem: "there is no estimate of the step to scale, as " + why, Fix: leaveOut}
	}
	own, err := estimator.Estimate(ctx, request.Workload.Training)
	if err != nil {
		return nil, nil, err
	}
	if shortest := own.Time * model.Time(own.MFU); f.measured < shortest {
		return nil, nil, &input.Error{
			Field:   measuredStepFlag,
			Problem: fmt.Sprintf("%v is too short for this job, whose arithmetic takes %v at the devices' peak rate", f.measured, shortest),
			Fix:     "check its unit, and that the run had this job's global batch and ranks",
		}
	}
	return estimator, step.NewAnchor(own, f.measured), nil
}
