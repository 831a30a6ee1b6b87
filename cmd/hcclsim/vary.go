package main

import (
	"cmp"
	"maps"
	"slices"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"hcclsim/internal/input"
	"hcclsim/model"
	"hcclsim/planner/algo"
	"hcclsim/planner/predict"
	"hcclsim/planner/vary"
	"hcclsim/reports"
	"hcclsim/topology"
)

// registerVary adds --vary to a command that can answer for several cases.
func (f *questionFlags) registerVary(flags *pflag.FlagSet) {
	flags.StringArrayVar(&f.vary, "vary", nil, "compare values of a topology key or an HCCL or NCCL variable, as `KEY=A,B,C`; repeatable")
}

// whatIf is a question with --vary.
type whatIf struct {
	inputs predict.Inputs
	base   vary.Base
	axes   []vary.Axis
}

func planCases(command *cobra.Command, flags *questionFlags, request algo.Request) error {
	if err := refuseFlags(command, "is about one case, and --vary makes several", dropOne, "explain"); err != nil {
		return err
	}
	w, err := flags.parseWhatIf(command)
	if err != nil {
		return err
	}
	w.inputs.MinGain = &request.MinGain
	if request.AnySize {
		w.base.EvenCalls = func(ranks, sharedBy int) ([]model.Call, error) {
			if _, err := w.base.Calls(ranks); err != nil {
				return nil, err
			}
			return flags.calls.evenly(&w.inputs, sharedBy)
		}
	}
	progress, stop := showProgress(command.ErrOrStderr())
	w.base.Timing, w.base.Progress = w.inputs.Timing, progress
	study, err := vary.Plan(command.Context(), w.base, w.axes, request)
	stop()
	if err != nil {
		return err
	}
	return flags.output.write(command, w.report(study))
}

func simulateCases(command *cobra.Command, flags *questionFlags, request predict.Request) error {
	if err := refuseFlags(command, "is about one case, and --vary makes several", dropOne, "explain", "trace"); err != nil {
		return err
	}
	w, err := flags.parseWhatIf(command)
	if err != nil {
		return err
	}
	if request.Schedule != "" && slices.ContainsFunc(w.axes, vary.Axis.IsVariable) {
		return &input.Error{Field: "--vary", Problem: "names a variable of HCCL, which --schedule leaves out", Fix: "drop one of the two"}
	}
	request.Timing, w.inputs.Schedule = w.inputs.Timing, request.Schedule

	progress, stop := showProgress(command.ErrOrStderr())
	request.Progress = progress
	study, err := vary.Simulate(command.Context(), w.base, w.axes, request)
	stop()
	if err != nil {
		return err
	}
	return flags.output.write(command, w.report(study))
}

// parseWhatIf builds no cluster: the group, say, need only fit the cases.
func (f *questionFlags) parseWhatIf(command *cobra.Command) (*whatIf, error) {
	w := &whatIf{
		inputs: predict.Inputs{ClusterInputs: predict.ClusterInputs{Version: version(), Topology: f.cluster.topo, Costs: f.cluster.costs}, Group: f.cluster.group},
		base:   vary.Base{Options: f.options},
	}
	var err error
	if w.axes, err = vary.Parse(f.vary); err != nil {
		return nil, err
	}
	if slices.ContainsFunc(w.axes, func(a vary.Axis) bool { return a.Key == releaseFlag }) {
		if err := refuseFlags(command, "names one release, and --vary several", dropOne, releaseFlag); err != nil {
			return nil, err
		}
	}
	if w.base.Spec, err = openSpec(command, f.cluster.topo, f.cluster.costs); err != nil {
		return nil, err
	}
	if f.cluster.group != "" {
		if w.base.GroupSize, w.base.GroupStride, err = topology.ParseGroup(f.cluster.group); err != nil {
			return nil, input.InFlag(err, "--group")
		}
	}
	if w.base.Vars, _, err = givenVars(command, w.base.Spec.Product, f.env); err != nil {
		return nil, err
	}
	w.base.Calls = func(ranks int) ([]model.Call, error) {
		w.inputs.Ranks = ranks
		return f.calls.parse(command.Flags(), &w.inputs)
	}
	return w, cmp.Or(
		parseFlag(&w.inputs.Timing, "--timing", f.timing, model.ParseTiming),
		f.calls.parseCommon(command.Flags(), &w.inputs),
		f.output.check(),
	)
}

// report records the baseline's cluster as the input, and those of its variables that are not varied.
func (w *whatIf) report(study *vary.Study) reports.WhatIf {
	baseline, inputs := study.Cases[study.Baseline], w.inputs
	inputs.Product, inputs.Layout, inputs.Ranks = baseline.Cluster.Product(), reports.Layout(baseline.Cluster.Describe()), baseline.Ranks
	if inputs.Schedule == "" {
		inputs.CANN = baseline.CANN
	}
	inputs.Env = maps.Clone(baseline.Env)
	for _, axis := range w.axes {
		delete(inputs.Env, axis.Key)
	}
	return reports.WhatIf{Inputs: inputs, Study: study}
}
