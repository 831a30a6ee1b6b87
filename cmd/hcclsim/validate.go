package main

import (
	"github.com/spf13/cobra"

	"hcclsim/calibrate"
	"hcclsim/internal/input"
	"hcclsim/planner"
	"hcclsim/reports"
)

type validateFlags struct {
	topo, costs, format string
	worst               int
	measurements        measurementFlags
	options             planner.Options
}

func newValidateCommand() *cobra.Command {
	var f validateFlags
	command := &cobra.Command{
		Use:   "validate --topo FILE MEASUREMENTS...",
		Short: "Compare predictions with measurements",
		Long: `validate predicts every row of measurement CSVs, hccl_test logs and campaign folders, and shows
the worst points and the errors by op and size. It exits with 0 however large they are.`,
		Example: `  hcclsim validate --topo a2.yaml points.csv
  hcclsim validate --topo a2.yaml --op allreduce --ranks 8 --dtype fp16 allreduce.log`,
		RunE: f.run,
	}
	flags := command.Flags()
	flags.SortFlags = false
	registerTopo(flags, &f.topo)
	registerCosts(flags, &f.costs)
	f.measurements.register(flags)
	flags.IntVar(&f.worst, "worst", 10, "the `NUMBER` of points that the table lists; JSON and CSV have them all")
	flags.StringVar(&f.format, "format", "table", "`FORMAT`: table, json or csv")
	flags.BoolVar(&f.options.NoShortcuts, "no-shortcuts", false, "use the plain engine: the same times, more slowly")
	return command
}

func (f *validateFlags) run(command *cobra.Command, paths []string) error {
	format, err := reports.ParseFormat(f.format)
	if err != nil {
		return input.InFlag(err, "--format")
	}
	if f.worst < 0 {
		return &input.Error{Field: "--worst", Problem: "is negative", Fix: "use 0 or more"}
	}
	cluster, err := openCluster(command, f.topo, f.costs)
	if err != nil {
		return err
	}
	measured, err := f.measurements.read(command, paths)
	if err != nil {
		return err
	}
	cases, err := calibrate.Place(cluster, f.options, measured.Points)
	if err != nil {
		return err
	}
	progress, stop := showProgress(command.ErrOrStderr())
	result, err := calibrate.Validate(command.Context(), cases, progress)
	stop()
	if err != nil {
		return err
	}
	return reports.Write(command.OutOrStdout(), format, reports.Validation{
		Inputs: reports.ValidationInputs{
			Version: version(), Topology: f.topo, Costs: f.costs, Product: cluster.Product(),
			Layout: reports.Layout(cluster.Describe()), Files: paths,
		},
		Validation: result, Failed: append([]calibrate.Failure{}, measured.Failed...), Listed: f.worst,
	})
}
