package main

import (
	"cmp"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"hcclsim/internal/input"
	"hcclsim/model"
	"hcclsim/model/env"
	"hcclsim/planner"
	"hcclsim/reports"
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
	options planner.Options
}

// question is what those flags ask.
type question struct {
	inputs    planner.Inputs
	cluster   topology.Description
	predictor *planner.Predictor
	calls     []model.Call
	settings  env.Settings
	format    reports.Format
}

func (f *questionFlags) register(flags *pflag.FlagSet) {
	flags.SortFlags = false
	f.cluster.register(flags)
	f.calls.register(flags)
	flags.StringArrayVar(&f.env, "env", nil, "an HCCL variable as `NAME=VALUE`; repeatable. The process's own are not read")
	registerEnvFile(flags)
	flags.StringVar(&f.timing, "timing", "queued", "what a time includes: `TIMING` is queued (as hccl_test), device or synced")
	f.output.register(flags)
	flags.BoolVar(&f.options.NoShortcuts, "no-shortcuts", false, "use the plain engine: the same times, more slowly")
}

func (f *questionFlags) parse(command *cobra.Command) (*question, error) {
	cluster, group, err := f.cluster.open(command)
	if err != nil {
		return nil, err
	}
	q := &question{
		cluster:   cluster.Describe(),
		predictor: planner.New(group, f.options),
		inputs: planner.Inputs{
			Version: version(), Topology: f.cluster.topo, Costs: f.cluster.costs, Product: cluster.Product(), Layout: reports.Layout(cluster.Describe()),
			Group: f.cluster.group, Ranks: group.Ranks(),
		},
	}
	if err := cmp.Or(
		parseFlag(&q.inputs.Timing, "--timing", f.timing, model.ParseTiming),
		parseFlag(&q.format, "--format", f.output.format, reports.ParseFormat),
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
	q.inputs.Env = planner.VariablesOf(q.settings)
	return q, nil
}
