package main

import (
	"fmt"
	"os"
	"slices"

	"github.com/spf13/cobra"

	"hcclsim/calibrate/diagnose"
	"hcclsim/internal/input"
	"hcclsim/planner/predict"
	"hcclsim/reports"
	"hcclsim/scenarios/profile"
	"hcclsim/topology"
)

type diagnoseFlags struct {
	cluster      clusterFlags
	baseline     []string
	group        groupShape
	measurements measurementFlags
	output       outputFlags
	options      predict.Options
}

func newDiagnoseCommand() *cobra.Command {
	var f diagnoseFlags
	command := &cobra.Command{
		Use:   "diagnose [--topo FILE] PATH...",
		Short: "Name the slow rank, link or server",
		Long: `diagnose reads the profiles of a job's ranks, or the benchmarks of a cluster (a campaign folder, logs or
a CSV), and names what is slow, with the time that it costs. Without --topo it looks for late ranks
alone. It exits with 1 if there is a suspect.`,
		Example: `  hcclsim diagnose --topo a2.yaml profiles/
  hcclsim diagnose --topo a2.yaml --baseline yesterday/ profiles/`,
		RunE: f.run,
	}
	flags := command.Flags()
	flags.SortFlags = false
	f.cluster.registerWithCosts(flags)
	flags.StringArrayVar(&f.baseline, "baseline", nil, "the `PATH` of an earlier profile or survey, to say what changed; repeatable")
	valueVar(flags, &f.group, parseGroup, "profile-group", "", "the `SIZE[:STRIDE]` of each group that the profile does not describe")
	f.measurements.register(flags)
	command.Flag("env").Usage = "for a profile or log: an HCCL or NCCL variable that was set, as `NAME=VALUE`; repeatable"
	f.output.register(flags)
	registerNoShortcuts(flags, &f.options)
	return command
}

func (f *diagnoseFlags) run(command *cobra.Command, paths []string) error {
	if len(paths) == 0 {
		return &input.Error{Problem: "nothing is named to diagnose", Fix: "add the folder with every rank's profile, or a campaign folder, logs or a CSV"}
	}
	profiles, err := areProfiles(slices.Concat(paths, f.baseline))
	if err != nil {
		return err
	}
	examine := f.diagnoseMeasurements
	if profiles {
		examine = f.diagnoseProfiles
	}
	result, cluster, err := examine(command, paths)
	if err != nil {
		return err
	}
	report := reports.Diagnosis{Inputs: reports.DiagnosisInputs{Files: paths, Baseline: f.baseline}, Result: result}
	if cluster != nil {
		report.Inputs.ClusterInputs = new(f.cluster.record(cluster))
	}
	if err := f.output.write(command, report); err != nil {
		return err
	}
	if count := len(result.Suspects); count > 0 {
		return fmt.Errorf("diagnose found %d suspect(s)", count)
	}
	return nil
}

// areProfiles tells profiles from measurements, and refuses a mixture.
func areProfiles(paths []string) (bool, error) {
	profiles := false
	for i, path := range paths {
		if _, err := os.Stat(path); err != nil {
			return false, input.Unreadable(path, err)
		}
		holds := profile.Holds(path)
		if i > 0 && holds != profiles {
			with, without := paths[0], path
			if holds {
				with, without = without, with
			}
			return false, &input.Error{File: without, Problem: "holds no profile, but " + with + " does", Fix: "give either profiles or measurements"}
		}
		profiles = holds
	}
	return profiles, nil
}

func (f *diagnoseFlags) diagnoseProfiles(command *cobra.Command, paths []string) (result diagnose.Result, cluster *topology.Cluster, err error) {
	request := diagnose.Request{Options: f.options}
	if err := f.readCluster(command, &request); err != nil {
		return result, nil, err
	}
	if request.Run, err = f.readRun(command, paths); err != nil {
		return result, nil, err
	}
	if len(f.baseline) > 0 {
		baseline, err := f.readRun(command, f.baseline)
		if err != nil {
			return result, nil, err
		}
		request.Baseline = &baseline
	}
	progress, stop := showProgress(command.ErrOrStderr())
	defer stop()
	request.Progress = progress
	result, err = diagnose.Profiles(command.Context(), request)
	return result, request.Cluster, err
}

// readCluster reads what the predictions of a profile's calls need, and refuses the flags that would have no effect.
func (f *diagnoseFlags) readCluster(command *cobra.Command, request *diagnose.Request) (err error) {
	if err := refuseFlags(command, "applies only to a benchmark's log", leaveOut, "op", "ranks", "servers", "stride", "dtype", "timing", "hostfile"); err != nil {
		return err
	}
	if f.cluster.topo == "" {
		return refuseFlags(command, "applies only with --topo", leaveOut, "costs", productFlag, releaseFlag, "env")
	}
	if request.Cluster, err = f.cluster.openCluster(command); err != nil {
		return err
	}
	environment, err := f.measurements.env.read(command, request.Cluster.Product())
	request.Vars = environment.Vars
	return err
}

func (f *diagnoseFlags) readRun(command *cobra.Command, paths []string) (profile.Run, error) {
	progress, stop := showProgress(command.ErrOrStderr())
	defer stop()
	return profile.ReadRun(command.Context(), paths, profile.Options{GroupSize: f.group.size, Stride: f.group.stride, Progress: progress})
}
