package main

import (
	"github.com/spf13/cobra"

	"hcclsim/internal/input"
	"hcclsim/model"
	"hcclsim/planner/predict"
	"hcclsim/reports"
)

func newSimulateCommand() *cobra.Command {
	flags := questionFlags{calls: callFlags{ops: []string{"allreduce"}}}
	var request predict.Request
	var trace string
	command := &cobra.Command{
		Use:   "simulate --topo FILE --size SIZES",
		Short: "Predict how long a collective takes, and why",
		Long: `simulate replays what HCCL would run for a call. For one size it shows the phases, the busiest
link and the distance from the physical limit; for several, a line each.`,
		Example: `  hcclsim simulate --topo a3.yaml --op allreduce --size 256MiB --explain
  hcclsim simulate --topo a2.yaml --op allgather --size 1MiB..1GiB --env "HCCL_ALGO=level0:NA;level1:ring"
  hcclsim simulate --topo a3.yaml --op alltoallv --size 64MiB --imbalance 2 --group 32
  hcclsim simulate --topo a3.yaml --size 256MiB --schedule ring --format json`,
		Args: onlyFlags,
		RunE: func(command *cobra.Command, _ []string) error { return simulate(command, &flags, request, trace) },
	}
	flags.register(command.Flags())
	flags.registerVary(command.Flags())
	command.Flags().BoolVar(&request.Explain, "explain", false, "say what chose the executor, and at which sizes the choice changes")
	command.Flags().StringVar(&request.Schedule, "schedule", "", "replay the bare algorithm `NAME`, such as ring, without HCCL around it")
	command.Flags().StringVar(&trace, "trace", "", "write the call's timeline to `FILE`, as a Chrome trace that Perfetto opens")
	return command
}

func simulate(command *cobra.Command, flags *questionFlags, request predict.Request, trace string) error {
	if request.Schedule != "" {
		aboutHCCL := []string{"env", envFileFlag, "explain", "zero-copy", "capture", releaseFlag}
		if err := refuseFlags(command, "is about HCCL, which --schedule leaves out", dropOne, aboutHCCL...); err != nil {
			return err
		}
	}
	if flags.vary != nil {
		return simulateCases(command, flags, request)
	}
	q, err := flags.parse(command)
	if err != nil {
		return err
	}
	if trace != "" && len(q.calls) > 1 {
		return &input.Error{Field: "--trace", Problem: "follows one call", Fix: "give one op and one size"}
	}
	request.Cliffs = true
	request.Timeline = trace != "" || flags.output.report != ""
	request.Calls, request.Settings, request.Timing = q.calls, q.settings, q.inputs.Timing
	if request.Schedule != "" {
		q.inputs.Schedule, q.inputs.CANN = request.Schedule, model.CANN{}
	}

	progress, stop := showProgress(command.ErrOrStderr())
	request.Progress = progress
	result, err := q.predictor.Simulate(command.Context(), request)
	stop()
	if err != nil {
		return err
	}
	if trace != "" {
		if err := writeTrace(command, trace, result.Results[0]); err != nil {
			return err
		}
	}
	return flags.output.write(command, reports.Simulation{Inputs: q.inputs, Simulation: result})
}

func writeTrace(command *cobra.Command, path string, prediction predict.Prediction) error {
	if timeline := prediction.Timeline; !timeline.Complete {
		note(command, "the call has too many steps for a trace, which holds its first "+timeline.End.String())
	}
	return reports.WriteTrace(path, prediction)
}
