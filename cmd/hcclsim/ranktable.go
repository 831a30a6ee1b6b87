package main

import (
	"os"

	"github.com/spf13/cobra"

	"hcclsim/internal/atomicfile"
	"hcclsim/internal/input"
	"hcclsim/model"
	"hcclsim/scenarios"
	"hcclsim/topology"
	"hcclsim/topology/ranktable"
)

const productFlag = "product"

// offerProduct gives --product to every command that takes --topo, since that may name a rank table.
func offerProduct(command *cobra.Command) {
	if flags := command.Flags(); flags.Lookup("topo") != nil && flags.Lookup(productFlag) == nil {
		flags.String(productFlag, "", "the `PRODUCT`, such as a3 or a2, if --topo names a rank table")
	}
	for _, sub := range command.Commands() {
		offerProduct(sub)
	}
}

// namedProduct is the value of --product, if it was given.
func namedProduct(command *cobra.Command) (product model.Product, named bool, err error) {
	if !command.Flags().Changed(productFlag) {
		return product, false, nil
	}
	err = parseFlag(&product, "--product", command.Flags().Lookup(productFlag).Value.String(), model.ParseProduct)
	return product, true, err
}

// openTopology reads what --topo names: a topology file, a built-in scenario or a rank table.
func openTopology(command *cobra.Command, name string) (topology.Spec, error) {
	if text, ok := rankTableText(name); ok {
		imported, err := importRankTable(command, name, text)
		return imported.Spec, err
	}
	spec, embedded, err := scenarios.OpenTopology(name)
	if embedded {
		note(command, "there is no file "+name+", so the built-in scenario is used")
	}
	if err != nil {
		return spec, err
	}
	product, named, err := namedProduct(command)
	if err == nil && named && product != spec.Product {
		err = &input.Error{Field: "--product", Problem: "is " + product.String() + ", but " + name + " describes " + spec.Product.String(), Fix: "leave it out"}
	}
	return spec, err
}

// rankTableText reads only regular files, as a pipe could not be read again as a topology.
func rankTableText(name string) ([]byte, bool) {
	if info, err := os.Stat(name); err != nil || !info.Mode().IsRegular() {
		return nil, false
	}
	text, err := input.ReadText(name)
	return text, err == nil && ranktable.IsRankTable(text)
}

func importRankTable(command *cobra.Command, name string, text []byte) (ranktable.Imported, error) {
	product, _, err := namedProduct(command)
	if err != nil {
		return ranktable.Imported{}, err
	}
	table, err := ranktable.Read(name, text, ranktable.Options{Product: product})
	if err != nil {
		return ranktable.Imported{}, err
	}
	imported, err := table.Import()
	for _, text := range imported.Notes {
		note(command, name+": "+text)
	}
	return imported, err
}

func newTopoImportCommand() *cobra.Command {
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
			imported, err := importRankTable(command, args[0], text)
			if err != nil {
				return err
			}
			if out == "" {
				_, err = command.OutOrStdout().Write(imported.YAML())
			} else if err = atomicfile.Create(out, imported.YAML()); err == nil {
				note(command, "wrote "+out+"; add your link speeds and fabric, then check it with `hcclsim topo show`")
			}
			return err
		},
	}
	command.Flags().String(productFlag, "", "the `PRODUCT` that the table is for, such as a3, a2 or 950dt")
	registerNewFile(command.Flags(), &out)
	return command
}
