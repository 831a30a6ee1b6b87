package main

import (
	"cmp"
	"strings"

	"github.com/spf13/cobra"

	"hcclsim/internal/atomicfile"
	"hcclsim/internal/input"
	"hcclsim/model"
	"hcclsim/reports"
	"hcclsim/scenarios"
	"hcclsim/topology"
)

func newTopoCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "topo",
		Short: "Write, describe or import a topology file",
		Example: `  hcclsim topo init --product a2 --out cluster.yaml
  hcclsim topo show --topo cluster.yaml`,
		RunE: needSubcommand,
	}
	command.AddCommand(newTopoInitCommand(), newTopoShowCommand(), newTopoImportCommand())
	return command
}

func newTopoInitCommand() *cobra.Command {
	var productName, out string
	command := &cobra.Command{
		Use:   "init",
		Short: "Write a commented topology file to edit",
		Example: `  hcclsim topo init --product a3
  hcclsim topo init --product a2 --out cluster.yaml`,
		Args: onlyFlags,
		RunE: func(command *cobra.Command, _ []string) error {
			product, err := model.ParseProduct(productName)
			if err != nil {
				return input.InFlag(err, "--product")
			}
			if out == "" {
				_, err = command.OutOrStdout().Write(topology.Template(product))
			} else if err = atomicfile.Create(out, topology.Template(product)); err == nil {
				note(command, "wrote "+out+"; edit it, then check it with `hcclsim topo show`")
			}
			return err
		},
	}
	command.Flags().StringVar(&productName, "product", "a3", "the `PRODUCT`: "+strings.Join(spelt(model.Products()...), ", "))
	registerNewFile(command.Flags(), &out)
	return command
}

func newTopoShowCommand() *cobra.Command {
	var name, costs, formatName string
	var sources bool
	command := &cobra.Command{
		Use:   "show --topo FILE",
		Short: "Describe a topology: its levels, its links, and where each figure comes from",
		Long:  "show checks a topology file and describes it. Its CSV lists the links. These are built in:\n  " + strings.Join(scenarios.Names(), "\n  "),
		Example: `  hcclsim topo show --topo a3.yaml
  hcclsim topo show a2.yaml --sources`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			if name != "" && len(args) > 0 {
				return &input.Error{Field: "--topo", Problem: "two topologies are named", Fix: "give one"}
			}
			format, err := reports.ParseFormat(formatName)
			if err != nil {
				return input.InFlag(err, "--format")
			}
			cluster, err := openCluster(command, cmp.Or(append(args, name)...), costs)
			if err != nil {
				return err
			}
			return reports.Write(command.OutOrStdout(), format, reports.Topology{Description: cluster.Describe(), Sources: sources})
		},
	}
	registerTopo(command.Flags(), &name)
	registerCosts(command.Flags(), &costs)
	command.Flags().BoolVar(&sources, "sources", false, "also list every cost, and the source of each figure")
	registerFormat(command.Flags(), &formatName)
	return command
}
