package main

import (
	"math"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"hcclsim/calibrate"
	"hcclsim/calibrate/campaign"
	"hcclsim/internal/input"
	"hcclsim/model"
	"hcclsim/topology"
)

// measurementFlags say what a benchmark's log omits.
type measurementFlags struct {
	defaults calibrate.Defaults
	env      variableFlags
	hostFile string
}

func (f *measurementFlags) register(flags *pflag.FlagSet) {
	d, count := &f.defaults, between(1, math.MaxInt32)
	valueVar(flags, &d.Op, optional(model.ParseOp), "op", "", "for a log: the `OP` that it measured, unless it shows its command")
	valueVar(flags, &d.Ranks, count, "ranks", "", "for a log: the `NUMBER` of ranks, unless it shows them")
	valueVar(flags, &d.Servers, count, "servers", "", "for a log: the `NUMBER` of servers (default the fewest that hold the ranks)")
	valueVar(flags, &d.Stride, count, "stride", "", "for a log: the `DISTANCE` between a server's ranks (default 1)")
	valueVar(flags, &d.DType, optional(model.ParseDType), "dtype", "", "for a log: the elements' `TYPE` (default fp32, as hccl_test)")
	f.env.registerAs(flags, "for a log: an HCCL or NCCL variable that was set, as `NAME=VALUE`; repeatable")
	valueVar(flags, &d.Timing, optional(model.ParseTiming), "timing", "", "for a log: `TIMING` is device if it ran with -t 1 (default queued)")
	flags.StringVar(&f.hostFile, "hostfile", "", "a `FILE` of the servers in the topology's order, to place the hosts that logs name")
}

// read reads files and campaign folders, and tells the user of every failed row. The result has at least one point.
// It builds the cluster that was measured, and gives a spec without a release that of the campaigns.
func (f *measurementFlags) read(command *cobra.Command, spec *topology.Spec, paths []string) (
	measured calibrate.Measurements, cluster *topology.Cluster, err error,
) {
	if len(paths) == 0 {
		return measured, nil, &input.Error{
			Problem: "no measurements are named", Fix: "add a measurement CSV, a log of hccl_test or nccl-tests, or a campaign folder",
		}
	}
	environment, err := f.env.read(command, spec.Product)
	if err != nil {
		return measured, nil, err
	}
	defaults := f.defaults
	defaults.Vars = environment.Vars
	if measured, err = calibrate.Read(paths, defaults, campaign.Read); err != nil {
		return measured, nil, err
	}
	if f.hostFile != "" {
		hosts, err := campaign.ReadHosts(f.hostFile)
		if err != nil {
			return measured, nil, input.InFlag(err, "--hostfile")
		}
		if err := measured.NumberHosts(hosts); err != nil {
			return measured, nil, err
		}
	}
	if spec.Release, err = measured.Release(spec.Release); err != nil {
		return measured, nil, err
	}
	if cluster, err = buildCluster(command, *spec); err != nil {
		return measured, nil, err
	}
	if err := measured.DropUnmodelled(cluster); err != nil {
		return measured, nil, err
	}
	note(command, measured.Notes...)
	for _, failure := range measured.Failed {
		note(command, "left out: "+failure.String())
	}
	if len(measured.Points) == 0 {
		return measured, nil, &input.Error{Problem: "these files hold no row that succeeded", Fix: "see the notes above, and measure again"}
	}
	return measured, cluster, nil
}
