package main

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"hcclsim/internal/input"
	"hcclsim/model"
	"hcclsim/planner/buffer"
	"hcclsim/planner/predict"
	"hcclsim/reports"
	"hcclsim/scenarios/moe"
	"hcclsim/scenarios/workload"
)

type buffsizeFlags struct {
	questionFlags
	moe    moeFlags
	job    jobFlags
	budget string
}

// oneCallFlags describe calls and their group, which a workload does for itself.
var oneCallFlags = []string{"op", "size", "group", "dtype", "reduce", "root", "counts", "imbalance", "pairs", "zero-copy"}

// sweepFlags change times or their weighing, and no floor.
var sweepFlags = []string{"memory-budget", "costs", "timing", "capture"}

func newBuffsizeCommand() *cobra.Command {
	flags := buffsizeFlags{questionFlags: questionFlags{calls: callFlags{ops: []string{"allreduce"}}}}
	command := &cobra.Command{
		Use:   "buffsize",
		Short: "Choose HCCL_BUFFSIZE: time against memory, and the floors of MoE operators",
		Long: `buffsize sweeps HCCL_BUFFSIZE for a call (--size) or a job (--workload), and recommends the smallest
size within 2% of the best time. Given a MoE job's shape, it prints the floor that each dispatch
operator sets, and needs no topology. Give the present size as --env HCCL_BUFFSIZE=N (default 200).`,
		Example: `  hcclsim buffsize --topo a3.yaml --op allreduce --size 1GiB --memory-budget 512MiB
  hcclsim buffsize --workload ddp-2x8
  hcclsim buffsize --moe-rule a3-v2 --tokens 64 --hidden 7168 --experts 256 --top-k 8 --ep 32
  hcclsim buffsize --product a3 --model deepseek-v3 --ep 16 --tp 8 --max-num-seqs 256 --env HCCL_BUFFSIZE=1024`,
		Args: onlyFlags,
		RunE: func(command *cobra.Command, _ []string) error { return flags.run(command) },
	}
	flags.register(command.Flags())
	flags.job.register(command.Flags())
	command.Flags().StringVar(&flags.budget, "memory-budget", "", "the most device memory for one rank's buffers: a `SIZE` such as 2GiB")
	flags.moe.register(command.Flags())
	return command
}

func (f *buffsizeFlags) run(command *cobra.Command) error {
	if err := f.output.check(); err != nil {
		return err
	}
	switch {
	case f.job != jobFlags{}:
		return f.sweepWorkload(command)
	case slices.ContainsFunc(oneCallFlags, command.Flags().Changed):
		return f.sweepCalls(command)
	case f.moe.given() != nil:
		return f.showFloors(command)
	}
	return &input.Error{
		Problem: "buffsize needs something to size the buffer for",
		Fix:     "give --topo and --size, or --workload, or a MoE job's --tokens, --hidden, --experts, --top-k and --ep",
	}
}

func (f *buffsizeFlags) showFloors(command *cobra.Command) error {
	if err := refuseFlags(command, "is for a sweep, which needs --size or --workload", leaveOut, sweepFlags...); err != nil {
		return err
	}
	family, err := f.family(command)
	if err != nil {
		return err
	}
	if release, err := namedRelease(command, model.Release{}); err != nil {
		return err
	} else if release.Named() {
		note(command, "the floors follow --moe-rule, whatever the release of CANN")
	}
	// Only HCCL_BUFFSIZE matters here, and every product reads it alike.
	settings, err := parseSettings(command, model.A3, f.env)
	if err != nil {
		return input.InFlag(err, "--env")
	}
	window, err := f.moe.window(family, settings.Buffer())
	if err != nil {
		return err
	}
	return f.output.write(command, reports.Floors{Window: window})
}

// family is that of the topology or of --product, if either is given.
func (f *buffsizeFlags) family(command *cobra.Command) (model.Family, error) {
	switch {
	case f.cluster.topo != "":
		spec, err := openSpec(command, f.cluster.topo, "")
		if err != nil {
			return model.NoFamily, err
		}
		return familyOn(command, spec.Product)
	case f.moe.product != "":
		family, err := parseFamily(f.moe.product)
		return family, input.InFlag(err, "--product")
	}
	return model.NoFamily, nil
}

func familyOn(command *cobra.Command, product model.Product) (model.Family, error) {
	if named, given, err := namedProduct(command); err != nil || given && named != product {
		return model.NoFamily, cmp.Or(err, refuseFlags(command, "is decided by --topo", leaveOut, productFlag))
	}
	return familyOf(product)
}

func (f *buffsizeFlags) sweepCalls(command *cobra.Command) error {
	q, err := f.parse(command)
	if err == nil {
		err = needHCCLBuffer(q.inputs.Product)
	}
	if err != nil {
		return err
	}
	request, report := buffer.ForCalls(q.predictor, q.calls), reports.BuffSize{Inputs: q.inputs}
	request.Settings = q.settings
	if f.moe.given() != nil {
		family, err := familyOn(command, q.inputs.Product)
		if err != nil {
			return err
		}
		if report.MoE, err = f.moe.window(family, q.settings.Buffer()); err != nil {
			return err
		}
		request.Floor = report.MoE.Binding().Advised()
	}
	return f.sweep(command, request, report, nil)
}

func (f *buffsizeFlags) sweepWorkload(command *cobra.Command) error {
	shapeFlags := slices.DeleteFunc(f.moe.given(), func(name string) bool { return name == "moe-rule" })
	if err := refuseFlags(command, "is decided by --workload", leaveOut, append(shapeFlags, oneCallFlags...)...); err != nil {
		return err
	}
	asked, in, err := f.job.parse(command, &f.questionFlags)
	if err == nil {
		err = needHCCLBuffer(asked.Cluster.Product())
	}
	if err != nil {
		return err
	}
	workload := asked.Workload
	request, err := buffer.ForWorkload(asked.Cluster, workload, f.options)
	if err != nil {
		return err
	}
	request.Settings = asked.Settings
	report := reports.BuffSize{Workload: cmp.Or(in.Workload, f.job.workload, f.job.profile), Inputs: predict.Inputs{
		ClusterInputs: in.ClusterInputs, Ranks: in.Ranks, Capture: in.Capture, Env: in.Env, Timing: in.Timing,
	}}
	if workload.MoE == nil {
		err = refuseFlags(command, "has nothing to apply to: this workload runs no MoE dispatch operator", leaveOut, "moe-rule")
	} else {
		report.MoE, err = f.workloadWindow(workload.MoE, in.Product, &request)
	}
	if err != nil {
		return err
	}
	return f.sweep(command, request, report, workload.Notes)
}

// workloadWindow also gives the request its floor, if the variable sizes the operators' communicator.
func (f *buffsizeFlags) workloadWindow(experts *workload.MoE, product model.Product, request *buffer.Request) (*moe.Window, error) {
	family, err := familyOf(product)
	if err != nil {
		return nil, err
	}
	names := f.moe.rules
	if names == nil && experts.Rule != "" {
		names = []string{experts.Rule}
	}
	rules, err := rulesFor(names, family)
	if err != nil {
		return nil, err
	}
	return request.Require(rules, experts)
}

func (f *buffsizeFlags) sweep(command *cobra.Command, request buffer.Request, report reports.BuffSize, notes []string) (err error) {
	if command.Flags().Changed("memory-budget") {
		if err := parseFlag(&request.Budget, "--memory-budget", f.budget, parseBudget); err != nil {
			return err
		}
	}
	progress, stop := showProgress(command.ErrOrStderr())
	request.Timing, request.Progress = report.Inputs.Timing, progress
	report.Result, err = buffer.Advise(command.Context(), request)
	stop()
	if err != nil {
		return err
	}
	report.Notes = append(report.Notes, notes...)
	return f.output.write(command, report)
}

// parseBudget refuses a budget in bytes, which was most likely meant in the variable's own unit.
func parseBudget(text string) (model.Bytes, error) {
	budget, err := model.ParseBytes(text)
	if err == nil && budget < model.MiB {
		return 0, &input.Error{Problem: fmt.Sprintf("%v holds no buffer", budget), Fix: "give a unit, as in 800MiB or 2GiB"}
	}
	return budget, err
}
