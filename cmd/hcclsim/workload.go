package main

import (
	"cmp"
	"context"
	"strings"

	"github.com/spf13/cobra"

	"hcclsim/internal/input"
	"hcclsim/model/env"
	"hcclsim/planner/forecast"
	"hcclsim/planner/job"
	"hcclsim/reports"
	"hcclsim/scenarios/workload"
)

type workloadFlags struct {
	questionFlags
	job  jobFlags
	step stepFlags
	out  string
}

func newWorkloadCommand() *cobra.Command {
	var f workloadFlags
	command := &cobra.Command{
		Use:   "workload {SCRIPT | FILE | PROFILE} [--topo FILE]",
		Short: "Estimate a job's step and memory, and list its collectives",
		Long: `For a Megatron or MindSpeed training job, workload estimates the step's time, what it is made of, and
each pipeline stage's memory. The topology's chip and device_memory say which device it runs on.

For any job, it lists the collectives by communicator, with their links, sizes, counts and times. All
the groups of a communicator run at once. Given an Ascend profile (a folder or a .json file), it sets
the observed times against the predicted ones, to tell waiting from slow transfer; --timing is then
device by default. Without --topo, the workload's own topology is used.

A SCRIPT starts vLLM, SGLang, Megatron or MindSpeed. Its flags, variables and --config file are read,
and nothing is run. --out writes its job as a workload file to edit.

--vary compares clusters or settings for the job. On clusters of different sizes, a training job keeps
its global batch and its other degrees, and DP follows. --measured-step is then of the first case.

Built-in workloads: ` + strings.Join(workload.Names(), ", "),
		Example: `  hcclsim workload llama3-70b-train
  hcclsim workload llama3-70b-train --measured-step 40s
  hcclsim workload llama3-70b-train --vary topo=a2.yaml,a3.yaml
  hcclsim workload deepseek-v3-decode --env HCCL_BUFFSIZE=512 --format json`,
		Args: cobra.MaximumNArgs(1),
		RunE: f.run,
	}
	flags := command.Flags()
	flags.SortFlags = false
	f.job.register(flags)
	f.job.registerModel(flags)
	flags.StringVar(&f.out, "out", "", "write a launch script's job to a new workload `FILE`, and list nothing")
	f.step.register(flags)
	f.cluster.registerWithCosts(flags)
	f.env.register(flags)
	f.registerVary(flags)
	registerCapture(flags, &f.calls.Capture)
	registerTiming(flags, &f.timing)
	f.output.register(flags)
	registerNoShortcuts(flags, &f.options)
	return command
}

func (f *workloadFlags) run(command *cobra.Command, args []string) error {
	if err := f.job.take(args); err != nil {
		return err
	}
	if command.Flags().Changed("out") {
		return f.writeJob(command)
	}
	if f.vary != nil {
		return f.runCases(command)
	}
	request, inputs, err := f.job.open(command, f.questionFlags)
	if err != nil {
		return err
	}
	progress, stop := showProgress(command.ErrOrStderr())
	request.Progress = progress
	report, err := f.answer(command.Context(), request)
	stop()
	if err != nil {
		return err
	}
	report.Inputs = inputs
	return f.output.write(command, report)
}

func (f *workloadFlags) answer(ctx context.Context, request job.Request) (report reports.Workload, err error) {
	estimator, anchor, err := f.step.open(ctx, request)
	if err != nil {
		return report, err
	}
	if report.Cost, err = job.Price(ctx, request); err != nil {
		return report, err
	}
	report.Step, report.NoStep, err = forecast.IfModelled(ctx, request, estimator, anchor)
	return report, err
}

// writeJob also writes a job that cannot be counted yet, since the file is where a user mends it.
func (f *workloadFlags) writeJob(command *cobra.Command) error {
	source, err := f.job.source(command)
	unused := refuseFlags(command, "does not go with --out", leaveOut, "format", "report", "env", "env-file", "capture", "timing", "measured-step", "vary")
	if err := cmp.Or(err, unused); err != nil {
		return err
	}
	if source.line == nil {
		return &input.Error{Field: "--out", Problem: "writes the job of a launch script, and this is none", Fix: leaveOut}
	}
	product, ranks, err := f.cluster.productAndRanks(command)
	if err != nil {
		return err
	}
	job, err := source.readLine(product)
	if err != nil {
		return err
	}
	if _, err := job.Build(product, ranks); err != nil {
		note(command, "the file needs an edit before it can be used: "+err.Error())
	}
	text, err := job.YAML()
	if err != nil {
		return err
	}
	return writeNewFile(command, f.out, text, "give it to workload, buffsize or plan with --topo, and with --env-file "+env.Quote(f.job.workload))
}
