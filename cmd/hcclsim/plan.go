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
		ops:   []string{"allreduce", "allgather", "reducescatter", "broadcast", "reduce", "scatter", "alltoall"},
		sizes: []string{"1KiB..4GiB"},
	}}
	var minGain string
	var forJob planJobFlags
	var rules rulesFlags
	command := &cobra.Command{
		Use:   "plan --topo FILE",
		Short: "Find the HCCL_ALGO to deploy, or learn that the default is best",
		Long: `For each op and size, plan compares what HCCL does by default with the best that HCCL_ALGO can
reach. It ends with the one setting that is best over all the sizes. Variables given with --env
stay fixed, except HCCL_ALGO, which is compared with the plan's. On NVIDIA products it does the same
with NCCL_ALGO and NCCL_PROTO. There and on the 950, --tuner-rules also writes a choice per size.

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
			return plan(command, &flags, minGain, rulesRequest)
		},
	}
	flags.register(command.Flags())
	flags.registerVary(command.Flags())
	forJob.register(command.Flags())
	rules.register(command.Flags())
	command.Flags().StringVar(&minGain, "min-gain", "3%", "leave out an op whose mean gain is under this `PERCENT`")
	return command
}

func plan(command *cobra.Command, flags *questionFlags, minGain string, rules *algo.RulesRequest) error {
	if flags.vary != nil {
		return planCases(command, flags, minGain)
	}
	q, err := flags.parse(command)
	if err != nil {
		return err
	}
	request := algo.Request{Calls: q.calls, Fixed: q.settings, Timing: q.inputs.Timing, Rules: rules}
	// An op that the user named must be planned or fail; one that came with the defaults may be left out.
	request.SkipRefused = !command.Flags().Changed("op") || flags.calls.allOps()
	if err := parseFlag(&request.MinGain, "--min-gain", minGain, parsePercent); err != nil {
		return err
	}
	q.inputs.MinGain = &request.MinGain

	progress, stop := showProgress(command.ErrOrStderr())
	request.Progress = progress
	result, err := algo.Make(command.Context(), q.predictor, request)
	stop()
	if err == nil && rules != nil {
		err = writeRules(command, result.Rules)
	}
	if err != nil {
		return err
	}
	return flags.output.write(command, reports.Plan{Inputs: q.inputs, Plan: result, Cluster: &q.cluster})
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
