package main

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"hcclsim/internal/input"
	"hcclsim/planner/algo"
	"hcclsim/reports"
)

func newPlanCommand() *cobra.Command {
	flags := questionFlags{calls: callFlags{
		ops:   []string{"allreduce", "allgather", "reducescatter", "broadcast", "reduce", "scatter", "alltoall", "alltoallv"},
		sizes: []string{"1KiB..4GiB"},
	}}
	var minGain string
	var explain bool
	var forJob planJobFlags
	var rules rulesFlags
	command := &cobra.Command{
		Use:   "plan --topo FILE",
		Short: "Find what to set, or learn that the defaults are best",
		Long: `plan says what to set and what that saves: HCCL_ALGO, and beside it the buffer size, the expansion
mode and the layout. A value is exported only if it makes no call fail and slows no other op by over
10%. Variables given with --env stay fixed, except HCCL_ALGO, which is compared with the plan's. On
NVIDIA products it does the same with NCCL_ALGO and NCCL_PROTO. There and on the 950, --tuner-rules
also writes a choice per size.

With --workload or --profile, it chooses the algorithms, buffer size and expansion mode of each of
a job's communicators, and prints the variables and PyTorch options that set them.`,
		Example: `  hcclsim plan --topo a3.yaml
  hcclsim plan --topo a2.yaml --op allreduce,allgather --size 16MiB..1GiB --dtype bf16
  hcclsim plan --topo a2.yaml --op allreduce --vary servers=2,4,8
  hcclsim plan --workload llama3-70b-train
  hcclsim plan --topo a3.yaml --group 8:16 --env HCCL_BUFFSIZE=512 --format json`,
		Args: onlyFlags,
		RunE: func(command *cobra.Command, _ []string) error {
			rulesRequest, err := rules.request(command)
			if err != nil {
				return err
			}
			if forJob.given() {
				return forJob.plan(command, &flags, minGain)
			}
			return plan(command, &flags, minGain, explain, rulesRequest)
		},
	}
	flags.register(command.Flags())
	flags.registerVary(command.Flags())
	forJob.register(command.Flags())
	rules.register(command.Flags())
	command.Flags().StringVar(&minGain, "min-gain", "3%", "leave out an op whose mean gain is under this `PERCENT`")
	command.Flags().BoolVar(&explain, "explain", false, "show every op and size, the executors, and each setting's gains and losses")
	return command
}

// planRequest reads what plan asks of one cluster or of several.
func planRequest(command *cobra.Command, flags *questionFlags, minGain string) (algo.Request, error) {
	request := algo.Request{AnyOp: !command.Flags().Changed("op"), AnySize: !command.Flags().Changed("size") && flags.calls.counts == ""}
	// An op that the user named must be planned or fail; one that came with the defaults may be left out.
	request.SkipRefused = request.AnyOp || flags.calls.allOps()
	return request, parseFlag(&request.MinGain, "--min-gain", minGain, parsePercent)
}

func plan(command *cobra.Command, flags *questionFlags, minGain string, explain bool, rules *algo.RulesRequest) error {
	request, err := planRequest(command, flags, minGain)
	if err != nil {
		return err
	}
	if flags.vary != nil {
		return planCases(command, flags, request)
	}
	q, err := flags.parse(command)
	if err != nil {
		return err
	}
	if request.AnySize && q.predictor.FeelsAlignment() {
		if q.calls, err = flags.calls.evenly(&q.inputs, q.inputs.Ranks); err != nil {
			return err
		}
	}
	request.Calls, request.Fixed, request.Rules = q.calls, q.settings, rules
	request.Brief = !explain && rules == nil && flags.output.onlyTable()
	q.inputs.MinGain = &request.MinGain

	progress, stop := showProgress(command.ErrOrStderr())
	result, err := algo.Make(command.Context(), q.predictor.NewCache(q.inputs.Timing, progress), request)
	stop()
	if err == nil && rules != nil {
		err = writeRules(command, result.Rules)
	}
	if err != nil {
		return err
	}
	return flags.output.write(command, reports.Plan{Inputs: q.inputs, Plan: result, Explain: explain, Cluster: &q.cluster})
}

// parsePercent reads "3" or "3%" as the share 0.03. It refuses a bare "0.03", which may mean either.
func parsePercent(text string) (float64, error) {
	number, signed := strings.CutSuffix(text, "%")
	value, err := strconv.ParseFloat(number, 64)
	if err == nil && !signed && value > 0 && value < 1 {
		return 0, &input.Error{Problem: fmt.Sprintf("%q may be a share or a percentage", text), Fix: fmt.Sprintf("write %.6g%% or %.6g%%", 100*value, value)}
	}
	if err == nil && value >= 0 && value <= 100 {
		return value / 100, nil
	}
	return 0, &input.Error{Problem: fmt.Sprintf("%q is no percentage", text), Fix: "give one from 0 to 100, such as 3%"}
}
