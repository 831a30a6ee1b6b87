package main

import (
	"cmp"
	"slices"

	"github.com/spf13/cobra"

	"hcclsim/internal/input"
	"hcclsim/model"
	"hcclsim/planner/predict"
	"hcclsim/planner/vary"
	"hcclsim/reports"
)

type simulateFlags struct {
	questionFlags
	explain         bool
	late            [][]predict.Late
	schedule, trace string
	versus          versusFlags
}

func newSimulateCommand() *cobra.Command {
	var f simulateFlags
	command := &cobra.Command{
		Use:   "simulate --topo FILE --size SIZES",
		Short: "Predict how long a collective takes, and why",
		Long: `simulate replays what HCCL would run for a call. For one size it shows the phases, the busiest
link and the distance from the physical limit; for several, a line each.`,
		Example: `  hcclsim simulate --topo a3.yaml --op allreduce --size 256MiB --explain
  hcclsim simulate --topo a2.yaml --op allgather --size 1MiB..1GiB --env "HCCL_ALGO=level0:NA;level1:ring"
  hcclsim simulate --topo a3.yaml --op alltoallv --size 64MiB --imbalance 2 --group 32
  hcclsim simulate --topo a3.yaml --size 256MiB --schedule ring --format json
  hcclsim simulate --topo a3.yaml --size 1MiB..64MiB --schedule bruck4,NHR,ring`,
		Args: onlyFlags,
		RunE: func(command *cobra.Command, _ []string) error { return f.run(command) },
	}
	flags := command.Flags()
	f.register(flags, "allreduce", "")
	f.registerVary(flags)
	flags.BoolVar(&f.explain, "explain", false, "say what chose the executor, and at which sizes the choice changes")
	f.versus.register(flags)
	repeatableVar(flags, &f.late, parseLate, "late", "a rank of the group starts late, as `RANK:TIME` such as 3:2ms; repeatable")
	flags.StringVar(&f.trace, "trace", "", "write the call's timeline to `FILE`, as a Chrome trace that Perfetto opens")
	return command
}

func (f *simulateFlags) run(command *cobra.Command) error {
	if err := f.versus.open(command); err != nil {
		return err
	}
	if f.schedule = cmp.Or(f.versus.alone().Path, f.versus.alone().Name); f.schedule != "" {
		aboutHCCL := []string{"env", "env-file", "explain", "zero-copy", "capture", releaseFlag}
		if err := refuseFlags(command, "is about HCCL, which --schedule leaves out", dropOne+", or run the schedule inside HCCL with --as level1", aboutHCCL...); err != nil {
			return err
		}
	}
	if f.vary != nil {
		return f.runCases(command)
	}
	q, err := f.open(command)
	if err != nil {
		return err
	}
	calls, err := q.calls.For(q.group.Ranks())
	if err != nil {
		return err
	}
	if f.trace != "" && len(calls) > 1 {
		return &input.Error{Field: "--trace", Problem: "follows one call", Fix: "give one op and one size"}
	}
	progress, stop := showProgress(command.ErrOrStderr())
	request := predict.Request{
		Calls: calls, Settings: q.settings, Timing: f.timing, Schedule: f.schedule, ScheduleFile: f.versus.alone().Algorithm, Late: slices.Concat(f.late...),
		Explain: f.explain, Cliffs: true, Timeline: f.trace != "" || f.output.report != "", Progress: progress,
	}
	if f.versus.compares() {
		return f.compare(command, q, request, stop)
	}
	report := reports.Simulation{Inputs: f.withSchedule(f.inputs(q))}
	report.Simulation, err = q.predictor.Simulate(command.Context(), request)
	if group := f.cluster.group; err == nil && group.size > 0 {
		report.Siblings, err = q.predictor.Siblings(command.Context(), group.stride, request.LibraryCalls(), q.settings, f.timing, f.options)
	}
	if err == nil {
		report.Late, err = lateCalls(command.Context(), q.predictor, request)
	}
	stop()
	if err == nil && f.trace != "" {
		err = writeTrace(command, f.trace, report.Results[0])
	}
	if err != nil {
		return err
	}
	return f.output.write(command, report)
}

func (f *simulateFlags) runCases(command *cobra.Command) error {
	base, axes, err := f.openCases(command)
	if err != nil {
		return err
	}
	if f.schedule != "" && slices.ContainsFunc(axes, vary.Axis.IsVariable) {
		return &input.Error{Field: "--vary", Problem: "names a variable of HCCL, which --schedule leaves out", Fix: dropOne}
	}
	progress, stop := showProgress(command.ErrOrStderr())
	study, err := vary.Simulate(command.Context(), base, axes, predict.Request{
		Timing: f.timing, Schedule: f.schedule, ScheduleFile: f.versus.alone().Algorithm, Late: slices.Concat(f.late...), Progress: progress,
	})
	stop()
	if err != nil {
		return err
	}
	report := f.casesReport(study)
	report.Inputs = f.withSchedule(report.Inputs)
	return f.output.write(command, report)
}

// withSchedule records the late ranks, and a bare algorithm, to which no release of CANN applies.
func (f *simulateFlags) withSchedule(inputs predict.Inputs) predict.Inputs {
	inputs.Late = slices.Concat(f.late...)
	if f.schedule != "" {
		inputs.Schedule, inputs.CANN = f.schedule, model.CANN{}
	}
	return inputs
}

func writeTrace(command *cobra.Command, path string, prediction predict.Prediction) error {
	if timeline := prediction.Timeline; !timeline.Complete {
		note(command, "the call has too many steps for a trace, which holds its first "+timeline.End.String())
	}
	return reports.WriteTrace(path, prediction)
}
