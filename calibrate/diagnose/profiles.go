package diagnose

import (
	"context"
	"fmt"
	"slices"

	"hcclsim/internal/input"
	"hcclsim/model/env"
	"hcclsim/planner/predict"
	"hcclsim/scenarios/profile"
	"hcclsim/topology"
)

// Request asks for the diagnosis of a job's profiles.
type Request struct {
	Run      profile.Run
	Baseline *profile.Run      // an earlier run of the job, or nil
	Cluster  *topology.Cluster // without one, only late ranks are looked for
	Vars     []env.Var         // that the job ran with
	Options  predict.Options
	Progress predict.Progress
}

// Job is what the profiles of a run show.
type Job struct {
	Ranks int `json:"ranks"`
}

// Profiles diagnoses a job.
func Profiles(ctx context.Context, request Request) (Result, error) {
	run, cluster := request.Run, request.Cluster
	if cluster != nil && len(run.Ranks) > cluster.Ranks() {
		return Result{}, &input.Error{
			Field: "--topo", Problem: fmt.Sprintf("has %d ranks, but the profiled job has %d", cluster.Ranks(), len(run.Ranks)),
			Fix: "give the topology that the job ran on, or leave it out to look for late ranks alone",
		}
	}
	result := Result{Unseen: slices.Clone(run.Unseen), Notes: slices.Clone(run.Notes), Job: &Job{Ranks: len(run.Ranks)}}
	if cluster != nil {
		if err := slowLinks(ctx, request, &result); err != nil {
			return Result{}, err
		}
	}
	result.finish()
	return result, ctx.Err()
}
