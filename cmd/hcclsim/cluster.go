package main

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"hcclsim/internal/input"
	"hcclsim/model"
	"hcclsim/planner/predict"
	"hcclsim/reports"
	"hcclsim/scenarios"
	"hcclsim/topology"
	"hcclsim/topology/ranktable"
)

const (
	productFlag = "product"
	releaseFlag = "cann"
)

// clusterFlags say which ranks of which cluster take part.
type clusterFlags struct {
	topo, costs string
	product     *model.Product // nil unless given
	release     model.Release
	group       groupShape
}

// groupShape is a value of the form SIZE[:STRIDE]. A size of 0 stands for all ranks.
type groupShape struct {
	text         string
	size, stride int
}

func parseGroup(text string) (group groupShape, err error) {
	if group.text = text; text != "" {
		group.size, group.stride, err = topology.ParseGroup(text)
	}
	return group, err
}

func (f *clusterFlags) registerTopo(flags *pflag.FlagSet) {
	flags.StringVar(&f.topo, "topo", "", "a topology or rank table `FILE`; if there is none of that name, a built-in topology such as a3.yaml")
	f.registerProduct(flags, "the `PRODUCT`, such as a3 or a2, if --topo names a rank table")
}

func (f *clusterFlags) registerProduct(flags *pflag.FlagSet, usage string) {
	valueVar(flags, &f.product, optional(model.ParseProduct), productFlag, "", usage)
	registerRelease(flags, &f.release)
}

func (f *clusterFlags) registerWithCosts(flags *pflag.FlagSet) {
	f.registerTopo(flags)
	flags.StringVar(&f.costs, "costs", "", "a costs `FILE` from calibrate fit; what it fitted outranks the topology (default the product's preset)")
}

func (f *clusterFlags) registerWithGroup(flags *pflag.FlagSet) {
	f.registerWithCosts(flags)
	valueVar(flags, &f.group, parseGroup, "group", "", "only the first group of `SIZE[:STRIDE]` ranks, alone on the cluster (default all ranks)")
}

// topoFile is what --topo names, with --cann and --costs laid over it.
type topoFile struct {
	spec      topology.Spec
	rankTable []byte // the file's text, if it is one
}

// read reads a topology file, a built-in topology or a rank table.
func (f *clusterFlags) read(command *cobra.Command) (read topoFile, err error) {
	if f.topo == "" {
		return read, missingFlag("--topo", "write a file with `hcclsim topo init`, or name one of "+strings.Join(scenarios.Names(), ", "))
	}
	file, err := scenarios.ReadTopology(f.topo)
	if err != nil {
		return read, err
	}
	if file.BuiltIn {
		note(command, "there is no file "+f.topo+", so the built-in scenario is used")
	}
	if ranktable.IsRankTable(file.Text) {
		var imported ranktable.Imported
		imported, err = f.importRankTable(command, file.Name, file.Text)
		read = topoFile{imported.Spec, file.Text}
	} else {
		read.spec, err = topology.Parse(file.Name, file.Text)
	}
	if err != nil {
		return read, err
	}
	if f.product != nil && *f.product != read.spec.Product {
		return read, &input.Error{
			Field: "--product", Problem: fmt.Sprintf("is %v, but %s describes %v", *f.product, f.topo, read.spec.Product),
			Fix: leaveOut,
		}
	}
	read.spec.Release = cmp.Or(f.release, read.spec.Release)
	if f.costs == "" {
		return read, nil
	}
	text, err := input.ReadText(f.costs)
	if err == nil {
		read.spec.Calibration, err = model.ParseCalibration(f.costs, text, read.spec.Product)
	}
	if warning := read.spec.Calibration.Warning(); warning != "" {
		note(command, f.costs+": "+warning)
	}
	return read, err
}

func (f *clusterFlags) importRankTable(command *cobra.Command, name string, text []byte) (ranktable.Imported, error) {
	var options ranktable.Options
	if f.product != nil {
		options.Product = *f.product
	}
	table, err := ranktable.Read(name, text, options)
	if err != nil {
		return ranktable.Imported{}, err
	}
	imported, err := table.Import()
	for _, text := range imported.Notes {
		note(command, name+": "+text)
	}
	return imported, err
}

// open builds the cluster, and picks the ranks of --group.
func (f *clusterFlags) open(command *cobra.Command) (*topology.Group, error) {
	file, err := f.read(command)
	if err != nil {
		return nil, err
	}
	return f.build(command, file.spec)
}

// build is open for a topology that has been read.
func (f *clusterFlags) build(command *cobra.Command, spec topology.Spec) (*topology.Group, error) {
	cluster, err := buildCluster(command, spec)
	if err != nil {
		return nil, err
	}
	if f.group.size == 0 {
		return cluster.All(), nil
	}
	group, err := cluster.Group(f.group.size, f.group.stride)
	return group, input.InFlag(err, "--group")
}

// openCluster is open for a command without --group.
func (f *clusterFlags) openCluster(command *cobra.Command) (*topology.Cluster, error) {
	file, err := f.read(command)
	if err != nil {
		return nil, err
	}
	return buildCluster(command, file.spec)
}

// buildCluster also tells the user what there is to know of the release.
func buildCluster(command *cobra.Command, spec topology.Spec) (*topology.Cluster, error) {
	cluster, err := topology.Build(spec)
	if err == nil {
		note(command, cluster.ReleaseNotes()...)
	}
	return cluster, err
}

// noteRelease does the same where there is a product and no cluster.
func noteRelease(command *cobra.Command, release model.Release, product model.Product) {
	if why := release.Unheeded(product); why != "" {
		note(command, why)
	}
}

// record is the part of every result's inputs that says which cluster it is about.
func (f *clusterFlags) record(cluster *topology.Cluster) predict.ClusterInputs {
	return reports.ClusterInputs(version(), f.topo, f.costs, cluster)
}

// inputs records a question about calls on so many of the cluster's ranks.
func (f *clusterFlags) inputs(cluster *topology.Cluster, ranks int, calls predict.Calls, vars predict.Variables, timing model.Timing) predict.Inputs {
	return predict.Inputs{ClusterInputs: f.record(cluster), Group: f.group.text, Ranks: ranks, Calls: calls, Env: vars, Timing: timing}
}
