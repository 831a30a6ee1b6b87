package main

import (
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"hcclsim/model"
	"hcclsim/model/env"
	"hcclsim/planner/predict"
	"hcclsim/topology"
)

// questionFlags are the flags of every command that predicts calls.
type questionFlags struct {
	cluster clusterFlags
	calls   callFlags
	env     variableFlags
	vary    []string // only on commands that call registerVary
	timing  model.Timing
	output  outputFlags
	options predict.Options
}

// register takes the command's default ops and sizes.
func (f *questionFlags) register(flags *pflag.FlagSet, ops, sizes string) {
	flags.SortFlags = false
	f.cluster.registerWithGroup(flags)
	f.calls.register(flags, ops, sizes)
	f.env.register(flags)
	registerTiming(flags, &f.timing)
	f.output.register(flags)
	registerNoShortcuts(flags, &f.options)
}

// question is some calls on a group, under some settings.
type question struct {
	group     *topology.Group
	predictor *predict.Predictor
	calls     predict.Calls
	settings  env.Settings
}

// open reads the files that the flags name.
func (f *questionFlags) open(command *cobra.Command) (q question, err error) {
	if q.group, err = f.cluster.open(command); err != nil {
		return q, err
	}
	if q.calls, err = f.calls.read(command); err != nil {
		return q, err
	}
	q.predictor = predict.New(q.group, f.options)
	q.settings, err = f.env.settings(command, q.group.Product())
	return q, err
}

// inputs records the question for its report.
func (f *questionFlags) inputs(q question) predict.Inputs {
	return f.cluster.inputs(q.group.Cluster(), q.group.Ranks(), q.calls, predict.VariablesOf(q.settings), f.timing)
}
