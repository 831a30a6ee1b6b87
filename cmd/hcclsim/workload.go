package main

import (
	"strings"

	"github.com/spf13/cobra"

	"hcclsim/internal/input"
	"hcclsim/planner/job"
	"hcclsim/reports"
	"hcclsim/scenarios/workload"
)

func newWorkloadCommand() *cobra.Command {
	var flags questionFlags
	var source jobFlags
	command := &cobra.Command{
		Use:   "workload {FILE | PROFILE} [--topo FILE]",
		Short: "List the collectives that a job issues, and what they cost",
		Long: `workload lists a job's collectives by communicator, with their links, sizes, counts and times. All the
groups of a communicator run at once. Given an Ascend profile (a folder or a .json file), it sets the
observed times against the predicted ones, to tell waiting from slow transfer; --timing is then
device by default.

Built-in workloads: ` + strings.Join(workload.Names(), ", "),
		Example: `  hcclsim workload llama3-70b-train
  hcclsim workload deepseek-v3-decode --env HCCL_BUFFSIZE=512 --format json`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			if err := source.take(args); err != nil {
				return err
			}
			return priceJob(command, &flags, source)
		},
	}
	set := command.Flags()
	set.SortFlags = false
	source.register(set)
	registerTopo(set, &flags.cluster.topo)
	registerCosts(set, &flags.cluster.costs)
	registerEnv(set, &flags.env)
	registerCapture(set, &flags.calls.capture)
	registerTiming(set, &flags.timing)
	flags.output.register(set)
	registerNoShortcuts(set, &flags.options)
	return command
}

func priceJob(command *cobra.Command, flags *questionFlags, source jobFlags) error {
	request, inputs, err := source.parse(command, flags)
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
	return flags.output.write(command, reports.Workload{Inputs: inputs, Cost: cost})
}

// take reads the argument, which stands for --workload or --profile.
func (f *jobFlags) take(args []string) error {
	switch {
	case len(args) == 0:
	case f.workload != "" || f.profile != "":
		return &input.Error{Problem: "the job is given twice", Fix: "give the argument or the flag"}
	default:
		f.workload = args[0]
	}
	return nil
}
