package main

import (
	"cmp"
	"fmt"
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
	workload, profile, groupSize string
}

func (f *jobFlags) register(flags *pflag.FlagSet) {
	registerWorkload(flags, &f.workload)
	flags.StringVar(&f.profile, "profile", "", "the `PATH` of an Ascend profile: one rank's folder, or its trace_view.json")
	flags.StringVar(&f.groupSize, "profile-group", "", "the `SIZE[:STRIDE]` of each group that the profile does not describe")
}

// isProfile tells a profile from a workload, which is a YAML file or a built-in name.
func isProfile(path string) bool {
	if slices.Contains(workload.Names(), path) {
		return false
	}
	info, err := os.Stat(path)
	return err == nil && info.IsDir() || strings.EqualFold(filepath.Ext(path), ".json")
}

// parse opens the job and its cluster, and reads the flags that every question shares.
func (f jobFlags) parse(command *cobra.Command, flags *questionFlags) (request job.Request, inputs reports.JobInputs, err error) {
	if f.profile == "" && isProfile(f.workload) {
		f.workload, f.profile = "", f.workload
	}
	request.Options = flags.options
	if err := cmp.Or(f.check(), parseFlag(&request.Timing, "--timing", flags.timing, model.ParseTiming), flags.output.check()); err != nil {
		return request, inputs, err
	}
	open := f.openDescribed
	if f.profile != "" {
		open = f.openProfiled
		if !command.Flags().Changed("timing") {
			request.Timing = model.Device // which is what a profiler records
		}
	}
	where := flags.cluster
	if request.Workload, request.Cluster, err = open(command, &where); err != nil {
		return request, inputs, err
	}
	if flags.calls.capture {
		request.Workload.Capture()
	}
	product := request.Cluster.Product()
	request.Settings, err = parseSettings(command, product, flags.env)
	return request, reports.JobInputs{
		ClusterInputs: reports.ClusterInputs(version(), where.topo, where.costs, request.Cluster),
		Workload:      request.Workload.Name, Ranks: request.Workload.Ranks,
		Capture: flags.calls.capture, Env: predict.VariablesOf(request.Settings), Timing: request.Timing,
	}, input.InFlag(err, "--env")
}

func (f jobFlags) check() error {
	switch {
	case f.workload == "" && f.profile == "":
		return missingFlag("--workload", "name a file, a profile, or one of "+strings.Join(workload.Names(), ", "))
	case f.workload != "" && f.profile != "":
		return &input.Error{Field: "--profile", Problem: "stands in place of --workload", Fix: "give only one"}
	case f.profile == "" && f.groupSize != "":
		return &input.Error{Field: profile.GroupSizeFlag, Problem: "applies only to a profile", Fix: "leave it out"}
	}
	return nil
}

// openDescribed takes the workload's own topology where --topo is missing.
func (f jobFlags) openDescribed(command *cobra.Command, where *clusterFlags) (w workload.Workload, cluster *topology.Cluster, err error) {
	if where.topo == "" {
		if w, _, err = workload.Open(f.workload, model.Generic); err != nil {
			return w, nil, err
		}
		where.topo = w.Topology
	}
	if cluster, err = openCluster(command, where.topo, where.costs); err != nil {
		return w, nil, err
	}
	w, embedded, err := workload.Open(f.workload, cluster.Product())
	if embedded {
		note(command, "there is no file "+f.workload+", so the built-in workload is used")
	}
	if err == nil && w.Ranks != cluster.Ranks() {
		err = &input.Error{
			File: f.workload, Problem: fmt.Sprintf("the job has %d ranks, and %s has %d", w.Ranks, where.topo, cluster.Ranks()),
			Fix: "make tp x cp x pp x dp, or `ranks`, equal the cluster's ranks, or give a --topo of only the job's servers",
		}
	}
	return w, cluster, err
}

func (f jobFlags) openProfiled(command *cobra.Command, where *clusterFlags) (w workload.Workload, cluster *topology.Cluster, err error) {
	var options profile.Options
	if f.groupSize != "" {
		if options.GroupSize, options.Stride, err = topology.ParseGroup(f.groupSize); err != nil {
			return w, nil, input.InFlag(err, profile.GroupSizeFlag)
		}
	}
	if cluster, err = openCluster(command, where.topo, where.costs); err != nil {
		return w, nil, err
	}
	if w, err = profile.Read(f.profile, options); err == nil && w.Ranks < cluster.Ranks() {
		w.Notes = append(w.Notes, fmt.Sprintf("The profile shows %d ranks, which are taken as the first of the cluster's %d.", w.Ranks, cluster.Ranks()))
	}
	return w, cluster, err
}
