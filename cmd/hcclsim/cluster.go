package main

import (
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"hcclsim/internal/input"
	"hcclsim/scenarios"
	"hcclsim/topology"
)

// clusterFlags say which ranks of which cluster take part.
type clusterFlags struct {
	topo, group string
}

func (f *clusterFlags) register(flags *pflag.FlagSet) {
	registerTopo(flags, &f.topo)
	flags.StringVar(&f.group, "group", "", "only the first group of `SIZE[:STRIDE]` ranks (default all ranks)")
}

func registerTopo(flags *pflag.FlagSet, name *string) {
	flags.StringVar(name, "topo", "", "the topology `FILE`, or a built-in one such as a3.yaml or a2.yaml")
}

func (f *clusterFlags) open(command *cobra.Command) (*topology.Cluster, *topology.Group, error) {
	cluster, err := openCluster(command, f.topo)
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

func openCluster(command *cobra.Command, name string) (*topology.Cluster, error) {
	if name == "" {
		return nil, missingFlag("--topo", "write a file with `hcclsim topo init`, or name one of "+strings.Join(scenarios.Names(), ", "))
	}
	spec, embedded, err := scenarios.OpenTopology(name)
	if err != nil {
		return nil, err
	}
	if embedded {
		note(command, "there is no file "+name+", so the built-in scenario is used")
	}
	return topology.Build(spec)
}
