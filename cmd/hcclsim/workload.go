package main

import (
	"strings"

	"github.com/spf13/cobra"

	"hcclsim/internal/input"
	"hcclsim/planner/job"
	"hcclsim/reports"
	"hcclsim/scenarios/workload"
)

type workloadFlags struct {
	questionFlags
	job jobFlags
}

func newWorkloadCommand() *cobra.Command {
	var f workloadFlags
	command := &cobra.Command{
		Use:   "workload {FILE | PROFILE} [--topo FILE]",
		Short: "List the collectives that a job issues, and what they cost",
		Long: `workload lists a job's collectives by communicator, with their links, sizes, counts and times. All the
groups of a communicator run at once. Given an Ascend profile (a folder or a .json file), it sets the
observed times against the predicted ones, to tell waiting from slow transfer; --timing is then
device by default. Without --topo, the workload's own topology is used.

Built-in workloads: ` + strings.Join(workload.Names(), ", "),
		Example: `  hcclsim workload llama3-70b-train
  hcclsim workload deepseek-v3-decode --env HCCL_BUFFSIZE=512 --format json`,
		Args: cobra.MaximumNArgs(1),
		RunE: f.run,
	}
	flags := command.Flags()
	flags.SortFlags = false
	f.job.register(flags)
	f.cluster.registerWithCosts(flags)
	f.env.register(flags)
	registerCapture(flags, &f.calls.Capture)
	registerTiming(flags, &f.timing)
	f.output.register(flags)
	registerNoShortcuts(flags, &f.options)
	return command
}

func (f *workloadFlags) run(command *cobra.Command, args []string) error {
	if len(args) > 0 {
		if f.job.workload != "" || f.job.profile != "" {
			return &input.Error{Problem: "the job is given twice", Fix: "give the argument or the flag"}
		}
		f.job.workload = args[0]
	}
	request, inputs, err := f.job.open(command, f.questionFlags)
	if err != nil {
		return err
	}
	progress, stop := showProgress(command.ErrOrStderr())
	request.Progress = progress
	cost, err := job.Price(command.Context(), request)
	stop()
	if err != nil {
		return err
	}
	return f.output.write(command, reports.Workload{Inputs: inputs, Cost: cost})
}
