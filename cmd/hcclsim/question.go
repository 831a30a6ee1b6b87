package main

import (
	"maps"
	"slices"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"hcclsim/model"
	"hcclsim/model/env"
	"hcclsim/planner/predict"
	"hcclsim/planner/vary"
	"hcclsim/reports"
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

func (f *questionFlags) registerVary(flags *pflag.FlagSet) {
	flags.StringArrayVar(&f.vary, "vary", nil,
		"compare values of a topology key or an HCCL or NCCL variable, as `KEY=A,B,C`; the value unset leaves a variable out; repeatable")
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

// openCases is open for --vary. It builds no cluster: the group, say, need only fit the cases.
func (f *questionFlags) openCases(command *cobra.Command) (base vary.Base, axes []vary.Axis, err error) {
	if err := refuseFlags(command, "is about one case, and --vary makes several", dropOne, "explain", "trace"); err != nil {
		return base, nil, err
	}
	if axes, err = vary.Parse(f.vary); err != nil {
		return base, nil, err
	}
	if slices.ContainsFunc(axes, func(a vary.Axis) bool { return a.Key == releaseFlag }) {
		if err := refuseFlags(command, "names one release, and --vary several", dropOne, releaseFlag); err != nil {
			return base, nil, err
		}
	}
	file, err := f.cluster.read(command)
	if err != nil {
		return base, nil, err
	}
	environment, err := f.env.read(command, file.spec.Product)
	if err != nil {
		return base, nil, err
	}
	calls, err := f.calls.read(command)
	return vary.Base{
		Spec: file.spec, Vars: environment.Vars, GroupSize: f.cluster.group.size, GroupStride: f.cluster.group.stride,
		Calls: calls, Options: f.options, Timing: f.timing,
	}, axes, err
}

// casesReport records the baseline's cluster as the input, and those of its variables that are not varied.
func (f *questionFlags) casesReport(study *vary.Study) reports.WhatIf {
	baseline := study.Cases[study.Baseline]
	fixed := maps.Clone(baseline.Env)
	for _, axis := range study.Axes {
		delete(fixed, axis.Key)
	}
	return reports.WhatIf{Inputs: f.cluster.inputs(baseline.Cluster, baseline.Ranks, study.Calls, fixed, f.timing), Study: study}
}
