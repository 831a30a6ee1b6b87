package main

import (
	"context"
	"maps"
	"slices"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"hcclsim/model"
	"hcclsim/model/env"
	"hcclsim/planner/job"
	"hcclsim/planner/predict"
	"hcclsim/planner/step"
	"hcclsim/planner/vary"
	"hcclsim/reports"
	"hcclsim/scenarios/profile"
	"hcclsim/scenarios/workload"
	"hcclsim/topology"
)

func (f *questionFlags) registerVary(flags *pflag.FlagSet) {
	flags.StringArrayVar(&f.vary, "vary", nil, "compare values of a topology key or an HCCL or NCCL variable, as `KEY=A,B,C`, "+
		"or whole topologies, as topo=A,B; the value unset leaves a variable out; repeatable")
}

// openAxes reads --vary and its topologies. It builds no cluster: the group, say, need only fit the cases.
// The fallback stands in for --topo.
func (f *questionFlags) openAxes(command *cobra.Command, fallback string) (axes []vary.Axis, topologies []vary.Topology, err error) {
	if axes, err = vary.Parse(f.vary); err != nil {
		return nil, nil, err
	}
	names := []string{f.cluster.topo}
	if f.cluster.topo == "" {
		names[0] = fallback
	}
	for _, axis := range axes {
		switch axis.Key {
		case releaseFlag:
			err = refuseFlags(command, "names one release, and --vary several", dropOne, releaseFlag)
		case vary.TopologyKey:
			names, err = axis.Values, refuseFlags(command, "names one topology, and --vary several", "list them all in --vary topo=A,B", "topo")
		}
		if err != nil {
			return nil, nil, err
		}
	}
	for _, name := range names {
		one := f.cluster
		one.topo = name
		file, err := one.read(command)
		if err != nil {
			return nil, nil, err
		}
		topologies = append(topologies, vary.Topology{Name: name, Spec: file.spec})
	}
	return axes, topologies, nil
}

// sharedVariables reads the flags and the script once for each product. The first topology's are read at once, so that a fault is no case's.
func (f *questionFlags) sharedVariables(command *cobra.Command, source jobSource, first model.Product) (vary.Variables, error) {
	known := map[model.Product][]env.Var{}
	read := func(product model.Product) ([]env.Var, error) {
		if vars, found := known[product]; found {
			return vars, nil
		}
		environment, err := source.variables(command, f.env, product).withScript(command, product)
		if err == nil {
			known[product] = environment.Vars
		}
		return environment.Vars, err
	}
	_, err := read(first)
	return read, err
}

// openCases is open for --vary.
func (f *questionFlags) openCases(command *cobra.Command) (base vary.Base, axes []vary.Axis, err error) {
	if err := refuseFlags(command, "is about one case, and --vary makes several", dropOne, "explain", "trace"); err != nil {
		return base, nil, err
	}
	base = vary.Base{GroupSize: f.cluster.group.size, GroupStride: f.cluster.group.stride, Options: f.options, Timing: f.timing}
	if axes, base.Topologies, err = f.openAxes(command, ""); err != nil {
		return base, nil, err
	}
	if base.Vars, err = f.sharedVariables(command, jobSource{}, base.Topologies[0].Spec.Product); err != nil {
		return base, nil, err
	}
	base.Calls, err = f.calls.read(command)
	return base, axes, err
}

// recordBaseline gives the baseline's cluster as the input, and those of its variables that are not varied.
func (f *questionFlags) recordBaseline(baseline *vary.Variant, axes []vary.Axis) (clusterFlags, predict.Variables) {
	cluster, fixed := f.cluster, maps.Clone(baseline.Env)
	cluster.topo = baseline.Topology
	maps.DeleteFunc(fixed, func(name, _ string) bool {
		return slices.ContainsFunc(axes, func(a vary.Axis) bool { return a.Key == name })
	})
	return cluster, fixed
}

func (f *questionFlags) casesReport(study *vary.Study) reports.WhatIf {
	baseline := study.Cases[study.Baseline]
	cluster, fixed := f.recordBaseline(baseline.Variant, study.Axes)
	return reports.WhatIf{Inputs: cluster.inputs(baseline.Cluster, baseline.Ranks, study.Calls, fixed, f.timing), Study: study}
}

// runCases is `workload --vary`.
func (f *workloadFlags) runCases(command *cobra.Command) error {
	base, axes, err := f.openJobCases(command)
	if err != nil {
		return err
	}
	progress, stop := showProgress(command.ErrOrStderr())
	base.Request.Progress = progress
	study, err := vary.Job(command.Context(), base, axes)
	stop()
	if err != nil {
		return err
	}
	baseline := study.Cases[study.Baseline]
	cluster, fixed := f.recordBaseline(baseline.Variant, axes)
	return f.output.write(command, reports.JobWhatIf{JobStudy: study, Inputs: reports.JobInputs{
		ClusterInputs: cluster.record(baseline.Cluster), Workload: baseline.Workload.Name, Ranks: baseline.Ranks,
		Capture: f.calls.Capture, Env: fixed, Timing: base.Request.Timing,
	}})
}

func (f *workloadFlags) openJobCases(command *cobra.Command) (base vary.JobBase, axes []vary.Axis, err error) {
	source, err := f.job.source(command)
	if err != nil {
		return base, nil, err
	}
	var own string
	if source.file != nil {
		own = source.file.TopologyPath()
	} else if source.line != nil {
		source.line.Override(f.env.vars)
	}
	if axes, base.Topologies, err = f.openAxes(command, own); err != nil {
		return base, nil, err
	}
	if base.Vars, err = f.sharedVariables(command, source, base.Topologies[0].Spec.Product); err != nil {
		return base, nil, err
	}
	base.Request = job.Request{Timing: f.job.timing(command, f.timing), Options: f.options}
	base.Anchor = func(ctx context.Context, request job.Request) (*step.Anchor, error) {
		_, anchor, err := f.step.open(ctx, request)
		return anchor, err
	}
	var profiled workload.Workload
	if f.job.profile != "" {
		profiled, err = profile.Read(command.Context(), f.job.profile, profile.Options{GroupSize: f.job.group.size, Stride: f.job.group.stride})
	}
	base.Build = func(cluster *topology.Cluster, edit vary.Edit, fill bool) (w workload.Workload, err error) {
		if w = profiled; f.job.profile == "" {
			w, err = source.buildCase(cluster, edit, fill)
		}
		if f.calls.Capture {
			w.Capture()
		}
		return w, err
	}
	return base, axes, err
}

// buildCase is build for one case of --vary. It leaves the source as it is.
func (s jobSource) buildCase(cluster *topology.Cluster, edit vary.Edit, fill bool) (workload.Workload, error) {
	if s.line == nil {
		if fill {
			s.file = s.file.Filling()
		}
		return s.build(cluster.Product(), cluster.Ranks())
	}
	s.line = s.line.Without(edit.Names)
	s.line.Override(edit.Set)
	job, err := s.readLine(cluster.Product())
	if err != nil {
		return workload.Workload{}, err
	}
	if fill {
		job.File = job.File.Filling()
	}
	return job.Build(cluster.Product(), cluster.Ranks())
}
