package main

import (
	"cmp"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"hcclsim/planner/predict"
	"hcclsim/planner/versus"
	"hcclsim/reports"
)

// versusFlags name the schedules that simulate runs in place of the library's own choice.
type versusFlags struct {
	values    []string
	role      versus.Role
	schedules []versus.Schedule
}

func (f *versusFlags) register(flags *pflag.FlagSet) {
	repeatableVar(flags, &f.values, func(text string) (string, error) { return text, nil }, "schedule",
		"replay an algorithm: a `NAME` such as ring, or a file as the schedule command prints. Several, with commas, are set beside HCCL's default")
	valueVar(flags, &f.role, versus.ParseRole, "as", "",
		"compare schedules in this `ROLE`: level1 of HCCL's executor, at its costs (the default for several), or bare, paying only for links")
}

func (f *versusFlags) open(command *cobra.Command) (err error) {
	switch f.schedules, err = openSchedules(f.values); {
	case err != nil:
		return err
	case f.schedules == nil:
		return refuseFlags(command, "does nothing alone", "give --schedule too", "as")
	case f.compares():
		return refuseFlags(command, "does not go with a comparison of schedules", leaveOut+", or give one schedule without --as", "vary", "explain", "trace")
	default:
		return nil
	}
}

// compares reports whether the schedules are set beside the default. One without a role is replayed alone.
func (f *versusFlags) compares() bool { return len(f.schedules) > 1 || f.role != "" }

// alone is the one bare schedule to replay, or the zero value.
func (f *versusFlags) alone() versus.Schedule {
	if f.compares() || f.schedules == nil {
		return versus.Schedule{}
	}
	return f.schedules[0]
}

func (f *simulateFlags) compare(command *cobra.Command, q question, request predict.Request, stopProgress func()) error {
	request.Cliffs, request.Timeline = false, false
	comparison, err := versus.Compare(command.Context(), q.predictor, request, f.versus.schedules, cmp.Or(f.versus.role, versus.Level1))
	if stopProgress(); err != nil {
		return err
	}
	return f.output.write(command, reports.Versus{Inputs: f.withSchedule(f.inputs(q)), Comparison: comparison})
}
