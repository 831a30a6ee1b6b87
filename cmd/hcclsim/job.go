package main

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"hcclsim/internal/input"
	"hcclsim/model"
	"hcclsim/planner/job"
	"hcclsim/planner/predict"
	"hcclsim/reports"
	"hcclsim/scenarios/profile"
	"hcclsim/scenarios/workload"
	"hcclsim/topology"
)

// jobFlags say which job a command is about.
type jobFlags struct {
	workload, profile string
	group             groupShape
	model             string // model and args go with a launch script
	args              []string
}

func (f *jobFlags) register(flags *pflag.FlagSet) {
	registerWorkload(flags, &f.workload)
	flags.Lookup("workload").Usage = "a launch script or a workload `FILE`, or a built-in workload such as llama3-70b-train"
	registerArgs(flags, &f.args)
	flags.StringVar(&f.profile, "profile", "",
		"the `PATH` of an Ascend profile: a folder with one rank or all, a trace_view.json or a database; --timing is then device unless given")
	valueVar(flags, &f.group, parseGroup, "profile-group", "", "the `SIZE[:STRIDE]` of each group that the profile does not describe")
}

func (f jobFlags) given() bool {
	return f.workload+f.profile+f.model != "" || f.group.size != 0 || f.args != nil
}

// isProfile tells a profile from a workload, which is a YAML file or a built-in name.
func isProfile(path string) bool {
	if slices.Contains(workload.Names(), path) {
		return false
	}
	info, err := os.Stat(path)
	return err == nil && info.IsDir() || strings.EqualFold(filepath.Ext(path), ".json") || profile.Holds(path)
}

// take lets a command's argument stand for --workload.
func (f *jobFlags) take(args []string) error {
	if len(args) == 0 {
		return nil
	}
	if f.workload != "" || f.profile != "" {
		return &input.Error{Problem: "the job is given twice", Fix: "give the argument or the flag"}
	}
	f.workload = args[0]
	return nil
}

// source checks the flags, and reads --workload. It is empty for a profile.
func (f *jobFlags) source(command *cobra.Command) (jobSource, error) {
	if f.profile == "" && isProfile(f.workload) {
		f.workload, f.profile = "", f.workload
	}
	if err := f.check(); err != nil || f.profile != "" {
		return jobSource{}, cmp.Or(err, f.refuseScriptFlags())
	}
	return f.openSource(command)
}

// open reads the job, its cluster and its variables.
func (f jobFlags) open(command *cobra.Command, shared questionFlags) (job.Request, reports.JobInputs, error) {
	source, err := f.source(command)
	if err != nil {
		return job.Request{}, reports.JobInputs{}, err
	}
	return f.openFrom(command, source, shared)
}

func (f jobFlags) openFrom(command *cobra.Command, source jobSource, shared questionFlags) (request job.Request, inputs reports.JobInputs, err error) {
	if source.line != nil {
		source.line.Override(shared.env.vars)
	}
	request = job.Request{Timing: f.timing(command, shared.timing), Options: shared.options}
	if request.Workload, request.Cluster, err = f.read(command, source, &shared.cluster); err != nil {
		return request, inputs, err
	}
	w, cluster := &request.Workload, request.Cluster
	remark, err := job.CheckSize(*w, cluster)
	if err != nil {
		return request, inputs, input.At(err, cmp.Or(f.workload, f.profile), 0, "")
	}
	if remark != "" {
		w.Notes = append(w.Notes, remark)
	}
	if shared.calls.Capture {
		w.Capture()
	}
	request.Settings, err = source.settings(command, shared.env, cluster.Product())
	return request, reports.JobInputs{
		ClusterInputs: shared.cluster.record(cluster), Workload: w.Name, Ranks: w.Ranks,
		Capture: shared.calls.Capture, Env: predict.VariablesOf(request.Settings), Timing: request.Timing,
	}, err
}

// timing is that of --timing, whose default for a profile is what a profiler records.
func (f jobFlags) timing(command *cobra.Command, given model.Timing) model.Timing {
	if f.profile != "" && !command.Flags().Changed("timing") {
		return model.Device
	}
	return given
}

func (f jobFlags) check() error {
	switch {
	case f.workload == "" && f.profile == "":
		return missingFlag("--workload", "name a file, a profile, or one of "+strings.Join(workload.Names(), ", "))
	case f.workload != "" && f.profile != "":
		return &input.Error{Field: "--profile", Problem: "stands in place of --workload", Fix: "give only one"}
	case f.profile == "" && f.group.size != 0:
		return &input.Error{Field: profile.GroupSizeFlag, Problem: "applies only to a profile", Fix: leaveOut}
	}
	return nil
}

// read opens the cluster first, since its product decides some of a workload's calls. Without --topo the workload
// comes first, and its own topology takes the flag's place.
func (f jobFlags) read(command *cobra.Command, source jobSource, where *clusterFlags) (w workload.Workload, cluster *topology.Cluster, err error) {
	if source.file != nil && where.topo == "" {
		if w, err = source.build(model.Generic, 0); err != nil {
			return w, nil, err
		}
		where.topo = w.Topology
		cluster, err = where.openCluster(command)
		return w, cluster, err
	}
	if cluster, err = where.openCluster(command); err != nil {
		return w, nil, err
	}
	if f.profile != "" {
		progress, stop := showProgress(command.ErrOrStderr())
		defer stop()
		w, err = profile.Read(command.Context(), f.profile, profile.Options{GroupSize: f.group.size, Stride: f.group.stride, Progress: progress})
	} else {
		w, err = source.build(cluster.Product(), cluster.Ranks())
	}
	return w, cluster, err
}

// openModel gives nil for no name.
func openModel(name string) (*workload.Model, error) {
	if name == "" {
		return nil, nil
	}
	m, err := workload.OpenModel(name)
	return &m, input.InFlag(err, "--model")
}
