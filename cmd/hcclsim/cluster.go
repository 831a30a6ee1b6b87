package main

import (
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"hcclsim/internal/input"
	"hcclsim/model"
	"hcclsim/planner/predict"
	"hcclsim/reports"
	"hcclsim/scenarios"
	"hcclsim/topology"
)

// clusterFlags say which ranks of which cluster take part.
type clusterFlags struct {
	topo, costs, group string
}

func (f *clusterFlags) register(flags *pflag.FlagSet) {
	registerTopo(flags, &f.topo)
	registerCosts(flags, &f.costs)
	flags.StringVar(&f.group, "group", "", "only the first group of `SIZE[:STRIDE]` ranks (default all ranks)")
}

func registerTopo(flags *pflag.FlagSet, name *string) {
	flags.StringVar(name, "topo", "", "a topology or rank table `FILE`, or a built-in topology such as a3.yaml")
	registerRelease(flags)
}

func registerCosts(flags *pflag.FlagSet, name *string) {
	flags.StringVar(name, "costs", "", "a costs `FILE` from calibrate fit (default the product's preset)")
}

func (f *clusterFlags) open(command *cobra.Command) (*topology.Cluster, *topology.Group, error) {
	cluster, err := openCluster(command, f.topo, f.costs)
	if err != nil {
		return nil, nil, err
	}
	if f.group == "" {
		return cluster, cluster.All(), nil
	}
	size, stride, err := topology.ParseGroup(f.group)
	if err != nil {
		return nil, nil, input.InFlag(err, "--group")
	}
	group, err := cluster.Group(size, stride)
	return cluster, group, input.InFlag(err, "--group")
}

func openCluster(command *cobra.Command, topo, costs string) (*topology.Cluster, error) {
	spec, err := openSpec(command, topo, costs)
	if err != nil {
		return nil, err
	}
	return buildCluster(command, spec)
}

// buildCluster also tells the user what there is to know of the release.
func buildCluster(command *cobra.Command, spec topology.Spec) (*topology.Cluster, error) {
	cluster, err := topology.Build(spec)
	if err != nil {
		return nil, err
	}
	for _, text := range cluster.ReleaseNotes() {
		note(command, text)
	}
	return cluster, nil
}

// openSpec reads a topology, with --cann laid over it, and the costs file if one is named.
func openSpec(command *cobra.Command, topo, costs string) (topology.Spec, error) {
	if topo == "" {
		return topology.Spec{}, missingFlag("--topo", "write a file with `hcclsim topo init`, or name one of "+strings.Join(scenarios.Names(), ", "))
	}
	spec, err := openTopology(command, topo)
	if err == nil {
		spec.Release, err = namedRelease(command, spec.Release)
	}
	if err != nil || costs == "" {
		return spec, err
	}
	text, err := input.ReadText(costs)
	if err == nil {
		spec.Calibration, err = model.ParseCalibration(costs, text, spec.Product)
	}
	return spec, err
}

// inputs starts the record of a question about what open gave.
func (f *clusterFlags) inputs(group *topology.Group) predict.Inputs {
	return predict.Inputs{
		ClusterInputs: reports.ClusterInputs(version(), f.topo, f.costs, group.Cluster()), Group: f.group, Ranks: group.Ranks(),
	}
}
