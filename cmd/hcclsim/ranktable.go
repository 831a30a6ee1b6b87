package main

import (
	"os"

	"github.com/spf13/cobra"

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
