package main

import (
	"github.com/spf13/cobra"

	"hcclsim/calibrate"
	"hcclsim/internal/input"
	"hcclsim/planner/predict"
	"hcclsim/reports"
	"hcclsim/topology"
)

type validateFlags struct {
	topo, costs  string
	output       outputFlags
	worst        int
	measurements measurementFlags
	options      predict.Options
}

func newValidateCommand() *cobra.Command {
	var f validateFlags
	command := &cobra.Command{
		Use:   "validate --topo FILE MEASUREMENTS...",
		Short: "Compare predictions with measurements",
		Long: `validate predicts every row of measurement CSVs, benchmark logs and campaign folders, and shows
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
	f.output.register(flags)
	registerNoShortcuts(flags, &f.options)
	return command
}

func (f *validateFlags) run(command *cobra.Command, paths []string) error {
	if err := f.output.check(); err != nil {
		return err
	}
	if f.worst < 0 {
		return &input.Error{Field: "--worst", Problem: "is negative", Fix: "use 0 or more"}
	}
	spec, err := openSpec(command, f.topo, f.costs)
	if err != nil {
		return err
	}
	measured, cluster, err := f.measurements.read(command, &spec, paths)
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
	return f.output.write(command, reports.Validation{
		Inputs:     validationInputs(cluster, f.topo, f.costs, paths),
		Validation: result, Failed: append([]calibrate.Failure{}, measured.Failed...), Listed: f.worst,
	})
}

func validationInputs(cluster *topology.Cluster, topo, costs string, paths []string) reports.ValidationInputs {
	return reports.ValidationInputs{
		ClusterInputs: reports.ClusterInputs(version(), topo, costs, cluster), Files: paths,
	}
}
