package main

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"hcclsim/calibrate/campaign"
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
	if request.Measured, request.Cluster, err = f.measurements.read(command, &file.spec, logsIn(paths)); err != nil {
		return result, nil, err
	}
	if len(f.baseline) > 0 {
		baseline, _, err := f.measurements.read(command, &earlier, logsIn(f.baseline))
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

// logsIn puts the logs and CSVs of a folder in its place, unless it is a campaign's or has none.
func logsIn(paths []string) (files []string) {
	for _, path := range paths {
		entries, _ := os.ReadDir(path) // a file has none
		var inside []string
		for _, entry := range entries {
			if !entry.IsDir() && slices.Contains([]string{".log", ".out", ".txt", ".csv"}, strings.ToLower(filepath.Ext(entry.Name()))) {
				inside = append(inside, filepath.Join(path, entry.Name()))
			}
		}
		if inside == nil || slices.ContainsFunc(entries, func(e os.DirEntry) bool { return e.Name() == campaign.ManifestName }) {
			inside = []string{path}
		}
		files = append(files, inside...)
	}
	return files
}
