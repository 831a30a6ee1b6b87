package main

import (
	"math"

	"github.com/spf13/cobra"

	"hcclsim/calibrate"
	"hcclsim/planner/predict"
	"hcclsim/reports"
)

type validateFlags struct {
	cluster      clusterFlags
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
	f.cluster.registerWithCosts(flags)
	f.measurements.register(flags)
	valueVar(flags, &f.worst, between(0, math.MaxInt32), "worst", "10", "the `NUMBER` of points that the table lists; JSON and CSV have them all")
	f.output.register(flags)
	registerNoShortcuts(flags, &f.options)
	return command
}

func (f *validateFlags) run(command *cobra.Command, paths []string) error {
	file, err := f.cluster.read(command)
	if err != nil {
		return err
	}
	measured, cluster, err := f.measurements.read(command, &file.spec, paths)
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
		Inputs:     reports.ValidationInputs{ClusterInputs: f.cluster.record(cluster), Files: paths},
		Validation: result, Failed: append([]calibrate.Failure{}, measured.Failed...), Listed: f.worst,
	})
}
