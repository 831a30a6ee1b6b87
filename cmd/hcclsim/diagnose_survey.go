package main

import (
	"github.com/spf13/cobra"

	"hcclsim/calibrate/diagnose"
	"hcclsim/topology"
)

func (f *diagnoseFlags) diagnoseMeasurements(command *cobra.Command, paths []string) (result diagnose.Result, cluster *topology.Cluster, err error) {
	if err := refuseFlags(command, "applies only to a profile", leaveOut, "profile-group"); err != nil {
		return result, nil, err
	}
	file, err := f.cluster.read(command)
	if err != nil {
		return result, nil, err
	}
	request, earlier := diagnose.SurveyRequest{Options: f.options}, file.spec
	if request.Measured, request.Cluster, err = f.measurements.read(command, &file.spec, paths); err != nil {
		return result, nil, err
	}
	if len(f.baseline) > 0 {
		baseline, _, err := f.measurements.read(command, &earlier, f.baseline)
		if err != nil {
			return result, nil, err
		}
		request.Baseline = &baseline
	}
	progress, stop := showProgress(command.ErrOrStderr())
	defer stop()
	request.Progress = progress
	result, err = diagnose.Benchmarks(command.Context(), request)
	return result, request.Cluster, err
}
