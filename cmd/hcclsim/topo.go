package main

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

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
	var product model.Product
	var release model.Release
	var out string
	command := &cobra.Command{
		Use:   "init",
		Short: "Write a commented topology file to edit",
		Example: `  hcclsim topo init --product a3
  hcclsim topo init --product a2 --out cluster.yaml`,
		Args: onlyFlags,
		RunE: func(command *cobra.Command, _ []string) error {
			noteRelease(command, release, product)
			return writeNewFile(command, out, topology.Template(product, release), "edit it, then check it with `hcclsim topo show`")
		},
	}
	valueVar(command.Flags(), &product, model.ParseProduct, productFlag, "a3", "the `PRODUCT`: "+strings.Join(spelt(model.Products()...), ", "))
	registerRelease(command.Flags(), &release)
	registerNewFile(command.Flags(), &out)
	return command
}

func newTopoShowCommand() *cobra.Command {
	var where clusterFlags
	var format reports.Format
	var sources bool
	command := &cobra.Command{
		Use:   "show --topo FILE",
		Short: "Describe a topology: its levels, its links, and where each figure comes from",
		Long:  "show checks a topology file and describes it. Its CSV lists the links. These are built in:\n  " + strings.Join(scenarios.Names(), "\n  "),
		Example: `  hcclsim topo show --topo a3.yaml
  hcclsim topo show a2.yaml --sources`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			if where.topo != "" && len(args) > 0 {
				return &input.Error{Field: "--topo", Problem: "two topologies are named", Fix: "give one"}
			}
			where.topo = cmp.Or(append(args, where.topo)...)
			cluster, err := where.openCluster(command)
			if err != nil {
				return err
			}
			return reports.Write(command.OutOrStdout(), format, reports.Topology{Description: cluster.Describe(), Sources: sources})
		},
	}
	where.registerWithCosts(command.Flags())
	command.Flags().BoolVar(&sources, "sources", false, "also list every cost, and the source of each figure")
	registerFormat(command.Flags(), &format)
	return command
}

func newTopoImportCommand() *cobra.Command {
	var where clusterFlags
	var out string
	command := &cobra.Command{
		Use:   "import RANKTABLE --product PRODUCT",
		Short: "Derive a topology file from a rank table",
		Long: `import checks a rank table of any version, and writes its servers and superpods as a topology.
A table names neither the product nor the link speeds: give the first, and add the rest to the file.`,
		Example: `  hcclsim topo import ranktable.json --product a3
  hcclsim topo import ranktable.json --product a3 --out imported.yaml`,
		Args: cobra.ExactArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			text, err := input.ReadText(args[0])
			if err != nil {
				return err
			}
			imported, err := where.importRankTable(command, args[0], text)
			if err != nil {
				return err
			}
			noteRelease(command, where.release, imported.Spec.Product)
			file := imported.YAML()
			if cann := where.release.On(imported.Spec.Product); cann.Named.Named() {
				file = fmt.Appendf(file, "cann: %v\n", cann.Named)
			}
			return writeNewFile(command, out, file, "add your link speeds and fabric, then check it with `hcclsim topo show`")
		},
	}
	where.registerProduct(command.Flags(), "the `PRODUCT` that the table is for, such as a3, a2 or 950dt")
	registerNewFile(command.Flags(), &out)
	return command
}
