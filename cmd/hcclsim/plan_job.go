package main

import (
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"hcclsim/planner/job"
	"hcclsim/reports"
)

// planJobFlags are the flags with which plan is about a job, rather than a list of ops and sizes.
type planJobFlags struct {
	jobFlags
	inference bool
}

func (f *planJobFlags) register(flags *pflag.FlagSet) {
	f.jobFlags.register(flags)
	flags.BoolVar(&f.inference, "inference", false, "a profile or a list of calls is of a job that serves a model, so the plan may choose AIV")
}

func (f *planJobFlags) given() bool { return *f != planJobFlags{} }

func (f *planJobFlags) plan(command *cobra.Command, flags *questionFlags, minGain string) error {
	if err := refuseFlags(command, "does not go with a workload, which has its own groups and calls", leaveOut, append([]string{"vary", "explain"}, oneCallFlags...)...); err != nil {
		return err
	}
	var least float64
	if err := parseFlag(&least, "--min-gain", minGain, parsePercent); err != nil {
		return err
	}
	request, inputs, err := f.parse(command, flags)
	if err == nil {
		err = needHCCL(request.Cluster.Product(), "settings for each communicator", "list the job's calls with `workload`, and plan them with --group")
	}
	if err != nil {
		return err
	}
	request.Workload.Serves = request.Workload.Serves || f.inference
	inputs.MinGain, inputs.Inference = &least, request.Workload.Serves
	progress, stop := showProgress(command.ErrOrStderr())
	request.Progress = progress
	result, err := job.Make(command.Context(), request, least)
	stop()
	if err != nil {
		return err
	}
	return flags.output.write(command, reports.JobPlan{Inputs: inputs, Plan: result})
}
