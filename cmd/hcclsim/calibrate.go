package main

import "github.com/spf13/cobra"

func newCalibrateCommand() *cobra.Command {
	command := &cobra.Command{
		Use:     "calibrate",
		Short:   "Measure your cluster with hccl_test, and fit the costs to it",
		Example: `  hcclsim calibrate run --topo a2.yaml --dry-run --launcher mpich`,
		RunE:    needSubcommand,
	}
	command.AddCommand(newCalibrateRunCommand(), newFitCommand())
	return command
}
