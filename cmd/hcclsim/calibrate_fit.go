package main

import (
	"context"

	"github.com/spf13/cobra"

	"hcclsim/calibrate"
	"hcclsim/calibrate/fit"
	"hcclsim/internal/atomicfile"
	"hcclsim/model"
	"hcclsim/planner/predict"
	"hcclsim/reports"
	"hcclsim/topology"
)

type fitFlags struct {
	cluster      clusterFlags
	out          string
	quotedPrior  bool
	accept       bool
	output       outputFlags
	measurements measurementFlags
}

func newFitCommand() *cobra.Command {
	var flags fitFlags
	command := &cobra.Command{
		Use:   "fit --topo FILE --out FILE MEASUREMENTS...",
		Short: "Fit the costs to measurements of your cluster",
		Long: `fit finds the costs under which the engine best reproduces the measurements: campaign folders,
hccl_test logs or CSV files. Costs that they do not determine keep the prior's value. Give the
file that it writes to any command as --costs.

It refuses a time below the physical limit. It stops with exit status 1, and writes nothing, if a
link's efficiency falls under 0.6 of the preset's, a cost moves implausibly far, or one group of
rows contradicts the rest. --accept goes on, and the costs file records that.`,
		Example: `  hcclsim calibrate fit --topo a2.yaml points.csv --out costs.yaml
  hcclsim calibrate fit --topo a2.yaml points.csv --prior quoted --out costs.yaml`,
		RunE: flags.run,
	}
	set := command.Flags()
	set.SortFlags = false
	flags.cluster.registerTopo(set)
	set.StringVar(&flags.out, "out", "", "write the costs to `FILE`; only an earlier costs file for the same product is replaced")
	valueVar(set, &flags.quotedPrior, model.IsQuotedPrior, "prior", "preset",
		"start from `COSTS`: preset, or quoted for the preset before its fit to public measurements")
	set.BoolVar(&flags.accept, "accept", false, "go on although the fit doubts the measurements, and record that in the costs")
	flags.measurements.register(set)
	flags.output.register(set)
	return command
}

func (f *fitFlags) run(command *cobra.Command, args []string) error {
	file, err := f.cluster.read(command)
	if err == nil {
		err = costsGuard(file.spec.Product).Check(f.out)
	}
	if err != nil {
		return err
	}
	spec, prior := file.spec, "preset"
	if spec.QuotedCosts = f.quotedPrior; f.quotedPrior {
		prior = "quoted"
	}
	measured, cluster, err := f.measurements.read(command, &spec, args)
	if err != nil {
		return err
	}
	cases, err := calibrate.Place(cluster, predict.Options{}, measured.Points)
	if err != nil {
		return err
	}
	progress, stop := showProgress(command.ErrOrStderr())
	result, err := fit.Costs(command.Context(), cluster.Product(), cases, cluster.CostBasis(), progress)
	stop()
	if err != nil {
		return err
	}
	if len(result.Doubts) > 0 && !f.accept {
		return &fit.DoubtError{Doubts: result.Doubts}
	}
	result.Accept()
	result.Calibration.Release = cluster.CANN().Rules
	if f.out == "" {
		note(command, "the costs were not saved; add --out costs.yaml")
	} else if err := costsGuard(spec.Product).Write(f.out, result.Calibration.YAML()); err != nil {
		return err
	}
	spec.Calibration = result.Calibration
	fitted, err := validateOn(command.Context(), spec, measured.Points)
	if err != nil {
		return err
	}
	return f.output.write(command, reports.Fit{
		Inputs:  reports.ValidationInputs{ClusterInputs: f.cluster.record(cluster), Files: args},
		Product: cluster.Product(), Prior: prior, Out: f.out, Result: result, Fitted: fitted,
	})
}

// validateOn predicts the points as `validate` would with the spec's costs.
func validateOn(ctx context.Context, spec topology.Spec, points []calibrate.Point) (*calibrate.Validation, error) {
	cluster, err := topology.Build(spec)
	if err != nil {
		return nil, err
	}
	cases, err := calibrate.Place(cluster, predict.Options{}, points)
	if err != nil {
		return nil, err
	}
	return calibrate.Validate(ctx, cases, nil)
}

// costsGuard lets a fit replace only an earlier one for the same product.
func costsGuard(product model.Product) atomicfile.Guard {
	return atomicfile.Guard{
		Recognises: func(old []byte) bool {
			_, err := model.ParseCalibration("", old, product)
			return err == nil || len(old) == 0
		},
		Problem: "exists, and is not a costs file for " + product.String(), Fix: "give --out another name",
	}
}
