package main

import (
	"cmp"
	"fmt"
	"math"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"hcclsim/calibrate"
	"hcclsim/internal/input"
	"hcclsim/model"
	"hcclsim/topology"
)

// measurementFlags say what a benchmark's log omits.
type measurementFlags struct {
	op, dtype, timing      string
	ranks, servers, stride int
	env                    []string
}

func (f *measurementFlags) register(flags *pflag.FlagSet) {
	flags.StringVar(&f.op, "op", "", "for a log: the `OP` that it measured")
	flags.IntVar(&f.ranks, "ranks", 0, "for a log: the `NUMBER` of ranks")
	flags.IntVar(&f.servers, "servers", 0, "for a log: the `NUMBER` of servers (default the fewest that hold the ranks)")
	flags.IntVar(&f.stride, "stride", 0, "for a log: the `DISTANCE` between a server's ranks (default 1)")
	flags.StringVar(&f.dtype, "dtype", "", "for a log: the elements' `TYPE` (default fp32, as hccl_test)")
	flags.StringArrayVar(&f.env, "env", nil, "for a log: an HCCL or NCCL variable that was set, as `NAME=VALUE`; repeatable")
	registerEnvFile(flags)
	flags.StringVar(&f.timing, "timing", "", "for a log: `TIMING` is device if it ran with -t 1 (default queued)")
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
	defaults, err := f.defaults(command, spec.Product)
	if err != nil {
		return measured, nil, err
	}
	if measured, err = calibrate.Read(paths, defaults); err != nil {
		return measured, nil, err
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
	for _, text := range measured.Notes {
		note(command, text)
	}
	for _, failure := range measured.Failed {
		note(command, "left out: "+failure.String())
	}
	if len(measured.Points) == 0 {
		return measured, nil, &input.Error{Problem: "these files hold no row that succeeded", Fix: "see the notes above, and measure again"}
	}
	return measured, cluster, nil
}

func (f *measurementFlags) defaults(command *cobra.Command, product model.Product) (calibrate.Defaults, error) {
	vars, _, err := givenVars(command, product, f.env)
	d, flags := calibrate.Defaults{Ranks: f.ranks, Servers: f.servers, Stride: f.stride, Vars: vars}, command.Flags()
	err = cmp.Or(
		err,
		parseIfGiven(&d.Op, "--op", f.op, model.ParseOp),
		parseIfGiven(&d.DType, "--dtype", f.dtype, model.ParseDType),
		parseIfGiven(&d.Timing, "--timing", f.timing, model.ParseTiming),
		checkCountFlag(flags, "ranks", f.ranks),
		checkCountFlag(flags, "servers", f.servers),
		checkCountFlag(flags, "stride", f.stride),
	)
	return d, err
}

// parseIfGiven is parseFlag for a flag without a default, which leaves nil.
func parseIfGiven[T any](into **T, flag, text string, parse func(string) (T, error)) error {
	if text == "" {
		return nil
	}
	*into = new(T)
	return parseFlag(*into, flag, text, parse)
}

func checkCountFlag(flags *pflag.FlagSet, name string, value int) error {
	if !flags.Changed(name) || (value >= 1 && value <= math.MaxInt32) {
		return nil
	}
	return &input.Error{Field: "--" + name, Problem: fmt.Sprintf("%d is out of range", value), Fix: "use a whole number of at least 1"}
}
