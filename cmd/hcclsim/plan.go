package main

import (
	"bytes"
	"context"
	"fmt"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"hcclsim/algorithms"
	"hcclsim/internal/atomicfile"
	"hcclsim/internal/input"
	"hcclsim/planner/algo"
	"hcclsim/planner/forecast"
	"hcclsim/planner/job"
	"hcclsim/planner/vary"
	"hcclsim/reports"
)

type planFlags struct {
	questionFlags
	job                      jobFlags
	step                     stepFlags
	minGain                  float64
	explain, inference       bool
	rulesFile, rulesRevision string
}

func newPlanCommand() *cobra.Command {
	var f planFlags
	command := &cobra.Command{
		Use:   "plan --topo FILE",
		Short: "Find what to set, or learn that the defaults are best",
		Long: `plan says what to set and what that saves: HCCL_ALGO, and beside it the buffer size, the expansion
mode and the layout. A value is exported only if it makes no call fail and slows no other op by over
10%. Variables given with --env stay fixed, except HCCL_ALGO, which is compared with the plan's. On
NVIDIA products it does the same with NCCL_ALGO and NCCL_PROTO. There and on the 950, --tuner-rules
also writes a choice per size.

With --workload or --profile, it chooses the algorithms, buffer size and expansion mode of each of
a job's communicators, and prints the variables, flags or PyTorch options that set them. For a Megatron
or MindSpeed job it says what share of a step that saves.`,
		Example: `  hcclsim plan --topo a3.yaml
  hcclsim plan --topo a2.yaml --op allreduce,allgather --size 16MiB..1GiB --dtype bf16
  hcclsim plan --topo a2.yaml --op allreduce --vary servers=2,4,8
  hcclsim plan --workload llama3-70b-train
  hcclsim plan --topo a3.yaml --group 8:16 --env HCCL_BUFFSIZE=512 --format json`,
		Args: onlyFlags,
		RunE: func(command *cobra.Command, _ []string) error { return f.run(command) },
	}
	flags := command.Flags()
	f.register(flags, "allreduce,allgather,reducescatter,broadcast,reduce,scatter,alltoall,alltoallv", "1KiB..4GiB")
	f.registerVary(flags)
	f.job.register(flags)
	f.job.registerModel(flags)
	f.step.register(flags)
	flags.BoolVar(&f.inference, "inference", false, "a profile or a list of calls is of a job that serves a model, so the plan may choose AIV")
	flags.StringVar(&f.rulesFile, "tuner-rules", "",
		"also write a choice per size to `FILE`, for the tuner plugin of the 950 or of NCCL; only hcclsim's own rule file is replaced")
	flags.StringVar(&f.rulesRevision, "tuner-revision", "",
		"the `REVISION` of the plugin that will read the rules: on the 950, aug, mid or late (default aug)")
	valueVar(flags, &f.minGain, parsePercent, "min-gain", "3%", "leave out an op whose mean gain is under this `PERCENT`")
	flags.BoolVar(&f.explain, "explain", false, "show every op and size, the executors, and each setting's gains and losses")
	return command
}

func (f *planFlags) run(command *cobra.Command) error {
	rules, err := f.rulesRequest(command)
	if err != nil {
		return err
	}
	if f.job.given() || f.inference {
		return f.runJob(command)
	}
	if err := refuseFlags(command, "is the step of a job", "give the job with --workload", "measured-step"); err != nil {
		return err
	}
	flags := command.Flags()
	request := algo.Request{MinGain: f.minGain, Rules: rules, AnyOp: !flags.Changed("op"), AnySize: !flags.Changed("size") && f.calls.Counts == ""}
	// An op that the user named must be planned or fail; one that came with the defaults may be left out.
	request.SkipRefused = request.AnyOp || flags.Lookup("op").Value.String() == everyOp
	if f.vary != nil {
		return f.runCases(command, request)
	}
	return f.runCalls(command, request)
}

func (f *planFlags) runCalls(command *cobra.Command, request algo.Request) error {
	q, err := f.open(command)
	if err != nil {
		return err
	}
	if request.AnySize && q.predictor.FeelsAlignment() {
		q.calls = q.calls.SharedEvenlyBy(q.group.Ranks())
	}
	if request.Calls, err = q.calls.For(q.group.Ranks()); err != nil {
		return err
	}
	request.Fixed, request.Brief = q.settings, !f.explain && request.Rules == nil && f.output.onlyTable()
	progress, stop := showProgress(command.ErrOrStderr())
	result, err := algo.Make(command.Context(), q.predictor.NewCache(f.timing, progress), request)
	stop()
	if err == nil && request.Rules != nil {
		err = writeRules(command, result.Rules)
	}
	if err != nil {
		return err
	}
	report := reports.Plan{Inputs: f.inputs(q), Plan: result, Explain: f.explain, Cluster: new(q.group.Cluster().Describe())}
	report.Inputs.MinGain = &f.minGain
	return f.output.write(command, report)
}

func (f *planFlags) runCases(command *cobra.Command, request algo.Request) error {
	base, axes, err := f.openCases(command)
	if err != nil {
		return err
	}
	progress, stop := showProgress(command.ErrOrStderr())
	base.Progress = progress
	study, err := vary.Plan(command.Context(), base, axes, request)
	stop()
	if err != nil {
		return err
	}
	report := f.casesReport(study)
	report.Inputs.MinGain = &f.minGain
	return f.output.write(command, report)
}

func (f *planFlags) runJob(command *cobra.Command) error {
	if err := refuseFlags(command, "does not go with a job's plan", "compare the cases with `hcclsim workload JOB --vary`, and plan the one that you choose", "vary"); err != nil {
		return err
	}
	forCalls := append([]string{"explain"}, callFlagNames...)
	if err := refuseFlags(command, "does not go with a workload, which has its own groups and calls", leaveOut, forCalls...); err != nil {
		return err
	}
	request, inputs, err := f.job.open(command, f.questionFlags)
	if err == nil {
		err = needHCCL(inputs.Product, "settings for each communicator", "list the job's calls with `workload`, and plan them with --group")
	}
	if err != nil {
		return err
	}
	request.Workload.Serves = request.Workload.Serves || f.inference
	progress, stop := showProgress(command.ErrOrStderr())
	request.Progress = progress
	report, err := f.planJob(command.Context(), request)
	stop()
	if err != nil {
		return err
	}
	inputs.MinGain, inputs.Inference = &f.minGain, request.Workload.Serves
	report.Inputs = inputs
	return f.output.write(command, report)
}

func (f *planFlags) planJob(ctx context.Context, request job.Request) (report reports.JobPlan, err error) {
	estimator, anchor, err := f.step.open(ctx, request)
	if err != nil {
		return report, err
	}
	var now *forecast.Forecast
	if now, report.NoStep, err = forecast.IfModelled(ctx, request, estimator, anchor); err != nil {
		return report, err
	}
	if now == nil {
		report.Plan, err = job.Make(ctx, request, f.minGain)
	} else {
		report.Plan, report.Step, err = forecast.Plan(ctx, request, f.minGain, estimator, now)
	}
	return report, err
}

// parsePercent reads "3" or "3%" as the share 0.03. It refuses a bare "0.03", which may mean either.
func parsePercent(text string) (float64, error) {
	number, signed := strings.CutSuffix(text, "%")
	value, err := strconv.ParseFloat(number, 64)
	if err == nil && !signed && value > 0 && value < 1 {
		return 0, &input.Error{
			Problem: fmt.Sprintf("%q may be a share or a percentage", text),
			Fix:     fmt.Sprintf("write %.6g%% or %.6g%%", 100*value, value),
		}
	}
	if err == nil && value >= 0 && value <= 100 {
		return value / 100, nil
	}
	return 0, &input.Error{Problem: fmt.Sprintf("%q is no percentage", text), Fix: "give one from 0 to 100, such as 3%"}
}

// rulesRequest is nil if no rules are asked for.
func (f *planFlags) rulesRequest(command *cobra.Command) (*algo.RulesRequest, error) {
	flags := command.Flags()
	if f.rulesFile == "" {
		if flags.Changed("tuner-rules") || flags.Changed("tuner-revision") {
			return nil, &input.Error{Field: "--tuner-rules", Problem: "names no file", Fix: "give the file to write the rules to"}
		}
		return nil, nil
	}
	for _, name := range []string{"vary", "workload", "profile"} {
		if flags.Changed(name) {
			return nil, &input.Error{
				Field: "--tuner-rules", Problem: "does not go with --" + name + ", as rules are planned for one communicator",
				Fix: "plan that one with --topo and --group",
			}
		}
	}
	path, err := filepath.Abs(f.rulesFile)
	if err == nil {
		err = rulesGuard.Check(path)
	}
	return &algo.RulesRequest{Path: path, Revision: f.rulesRevision}, err
}

var rulesGuard = atomicfile.Guard{
	Recognises: func(old []byte) bool { return bytes.Contains(old, []byte(algorithms.RuleFileMark)) },
	Problem:    "exists, and is no rule file that hcclsim wrote", Fix: "remove it, or give --tuner-rules another name",
}

func writeRules(command *cobra.Command, rules *algo.Rules) error {
	err := rulesGuard.Write(rules.File, rules.Text)
	if err == nil {
		note(command, "wrote "+rules.File)
	}
	return err
}
