package main

import (
	"cmp"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"hcclsim/internal/input"
	"hcclsim/model"
	"hcclsim/model/env"
	"hcclsim/planner/predict"
	"hcclsim/topology"
)

// questionFlags are the flags of every command that predicts calls.
type questionFlags struct {
	cluster clusterFlags
	calls   callFlags
	env     []string
	vary    []string // only on commands that call registerVary
	timing  string
	output  outputFlags
	options predict.Options
}

// question is what those flags ask.
type question struct {
	inputs    predict.Inputs
	cluster   topology.Description
	predictor *predict.Predictor
	calls     []model.Call
	settings  env.Settings
}

func (f *questionFlags) register(flags *pflag.FlagSet) {
	flags.SortFlags = false
	f.cluster.register(flags)
	f.calls.register(flags)
	registerEnv(flags, &f.env)
	registerTiming(flags, &f.timing)
	f.output.register(flags)
	registerNoShortcuts(flags, &f.options)
}

func (f *questionFlags) parse(command *cobra.Command) (*question, error) {
	cluster, group, err := f.cluster.open(command)
	if err != nil {
		return nil, err
	}
	q := &question{
		cluster:   cluster.Describe(),
		predictor: predict.New(group, f.options),
		inputs:    f.cluster.inputs(group),
	}
	if err := cmp.Or(
		parseFlag(&q.inputs.Timing, "--timing", f.timing, model.ParseTiming),
		f.output.check(),
	); err != nil {
		return nil, err
	}
	if q.calls, err = f.calls.parse(command.Flags(), &q.inputs); err != nil {
		return nil, err
	}
	if q.settings, err = parseSettings(command, cluster.Product(), f.env); err != nil {
		return nil, input.InFlag(err, "--env")
	}
	q.inputs.Env = predict.VariablesOf(q.settings)
	return q, nil
}
