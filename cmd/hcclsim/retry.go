package main

import (
	"cmp"
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"hcclsim/internal/input"
	"hcclsim/model"
	"hcclsim/planner/predict"
	"hcclsim/planner/retry"
	"hcclsim/reports"
)

type retryFlags struct {
	cluster clusterFlags
	env     variableFlags
	output  outputFlags
	request retry.Request
	outage  retry.Outage
	risk    retry.Risk
}

func newRetryCommand() *cobra.Command {
	var f retryFlags
	command := &cobra.Command{
		Use:   "retry --topo FILE [--for TIME] [--outages rate=RATE,mean=TIME]",
		Short: "Say which link faults operator retry survives, and tune it",
		Long: `retry models HCCL_OP_RETRY_ENABLE and HCCL_OP_RETRY_PARAMS on A3. It names the preconditions that
are not met, and the longest outages that an op survives. With --for it plays one outage; with
--outages it finds the setting that loses the least time. HCCL_RDMA_TIMEOUT, HCCL_RDMA_RETRY_CNT and
HCCL_EXEC_TIMEOUT count too. Without HCCL_OP_RETRY_ENABLE, the levels that cover the group are assumed.`,
		Example: `  hcclsim retry --topo a3.yaml
  hcclsim retry --topo a3.yaml --link roce --rank 3 --at 1ms --for 2min
  hcclsim retry --topo a3.yaml --fault npu --for 45s --env "HCCL_OP_RETRY_PARAMS=MaxCnt:3,HoldTime:5000,IntervalTime:1000"
  hcclsim retry --topo a3.yaml --outages rate=2/day,mean=30s,fault=npu --restart 20min`,
		Args: onlyFlags,
		RunE: func(command *cobra.Command, _ []string) error { return f.run(command) },
	}
	flags, call, job := command.Flags(), &f.request.Call, &f.request.Job
	flags.SortFlags = false
	f.cluster.registerWithGroup(flags)
	valueVar(flags, &call.Op, model.ParseOp, "op", "allreduce", "the `OP` that the outage hits")
	valueVar(flags, &call.Bytes, model.ParseBytes, "size", "256MiB", "one rank's largest buffer: a `SIZE` such as 64MiB")
	registerDType(flags, &call.DType)
	f.env.register(flags)
	f.registerOutages(flags)
	valueVar(flags, &f.request.Timers.Agreement, parseDuration, "agreement", "0", "the `TIME` that ranks take to stop and compare their state")
	flags.BoolVar(&job.InPlace, "in-place", false, "the op writes its result over its input")
	registerZeroCopy(flags, &call.ZeroCopy)
	registerCapture(flags, &call.Captured)
	flags.BoolVar(&job.GraphMode, "graph-mode", false, "the op runs in GE's graph mode, which is not --capture")
	flags.BoolVar(&job.DifferentOps, "different-ops", false, "ranks may be in different ops when a link fails")
	valueVar(flags, &job.Communicators, between(1, math.MaxInt32), "communicators", "1", "the `NUMBER` of communicators that have retry")
	f.output.register(flags)
	registerNoShortcuts(flags, &f.request.Options)
	return command
}

func (f *retryFlags) registerOutages(flags *pflag.FlagSet) {
	outage, risk := &f.outage, &f.risk
	valueVar(flags, &outage.For, parseLength, "for", "", "play one outage that lasts this `TIME`, such as 40s, 2min or ever")
	valueVar(flags, &outage.At, parseDuration, "at", "0", "the `TIME` into the op at which it starts")
	flags.IntVar(&outage.Rank, "rank", 0, "the `RANK`, within the group, whose link fails")
	valueVar(flags, &outage.Link, retry.ParseLink, "link", "",
		"the `LINK` that fails: roce or hccs (default the one between the group's farthest ranks)")
	valueVar(flags, &outage.Fault, retry.ParseFault, "fault", "port",
		"the `FAULT`: port (one die's is down), npu (both dies' are) or path (ports stay up, and traffic is lost beyond them)")
	repeatableVar(flags, &risk.Outages, parseOutages, "outages", "tune for random `OUTAGES` of the whole group: rate=2/day,mean=40s, "+
		"and optionally link=, fault= and lengths=fixed (not exponential); mean=ever is a dead link; repeatable")
	valueVar(flags, &risk.Restart, parseDuration, "restart", "30min", "the `TIME` that a failed op costs, lost work included")
	valueVar(flags, &risk.Length, parseLength, "job-length", "7day", "the job's useful `TIME`")
	registerStepShare(flags, &risk.StepShare, "0.1")
	valueVar(flags, &risk.Overhead, optional(parseShare), "overhead", "",
		"the job's measured slowdown under retry, as a `SHARE` such as 0.01 or 1% (default an estimate)")
	valueVar(flags, &risk.Samples, between(100, retry.MostSamples), "samples", "20000", "the rough `NUMBER` of outages to draw")
	flags.Uint64Var(&risk.Seed, "seed", 1, "the `SEED` of the draws")
}

func (f *retryFlags) run(command *cobra.Command) error {
	request, err := f.requestWithOutages(command.Flags())
	if err != nil {
		return err
	}
	file, err := f.cluster.read(command)
	if err != nil {
		return err
	}
	product := file.spec.Product
	group, err := f.cluster.build(command, file.spec)
	if err := cmp.Or(err, needHCCL(product, "retry and timeouts", "use an Ascend topology")); err != nil {
		return err
	}
	environment, err := f.env.read(command, product, retry.OwnVariables()...)
	if err != nil {
		return err
	}
	variables, notes, err := request.SetVariables(product, environment.Vars)
	if err != nil {
		return input.InFlag(environment.Locate(err), "--env")
	}
	note(command, notes...)
	if file.rankTable != nil {
		if err := request.SetRankTable(product, f.cluster.topo, file.rankTable); err != nil {
			return err
		}
	}
	progress, stop := showProgress(command.ErrOrStderr())
	request.Progress = progress
	study, err := retry.Run(command.Context(), group, request)
	stop()
	if err != nil {
		return err
	}
	c := request.Call
	calls := predict.Calls{Ops: []model.Op{c.Op}, Sizes: []model.Bytes{c.Bytes}, DType: c.DType, ZeroCopy: c.ZeroCopy, Capture: c.Captured}
	inputs := f.cluster.inputs(group.Cluster(), group.Ranks(), calls, variables, model.Device)
	return f.output.write(command, reports.Retry{Study: study, Inputs: inputs})
}

// requestWithOutages adds the one outage and the random ones, if they are asked for. --link and --fault serve both.
func (f *retryFlags) requestWithOutages(flags *pflag.FlagSet) (request retry.Request, err error) {
	request = f.request
	if flags.Changed("for") {
		request.Outage = &f.outage
	}
	if flags.Changed("outages") {
		request.Risk = &f.risk
	} else {
		err = needsFlag(flags, "for", "link", "fault")
	}
	for i := range f.risk.Outages {
		kind := &f.risk.Outages[i]
		kind.Link, kind.Fault = cmp.Or(kind.Link, f.outage.Link), cmp.Or(kind.Fault, f.outage.Fault)
	}
	return request, cmp.Or(
		needsFlag(flags, "for", "at", "rank"),
		needsFlag(flags, "outages", "restart", "job-length", "step-share", "overhead", "samples", "seed"),
		err,
	)
}

func parseOutages(text string) (kind retry.Outages, err error) {
	for item := range strings.SplitSeq(text, ",") {
		switch key, value, _ := strings.Cut(strings.TrimSpace(item), "="); key {
		case "rate":
			kind.PerDay, err = parsePerDay(value)
		case "mean":
			kind.Mean, err = parseLength(value)
		case "link":
			kind.Link, err = retry.ParseLink(value)
		case "fault":
			kind.Fault, err = retry.ParseFault(value)
		case "lengths":
			if kind.Fixed = value == "fixed"; !kind.Fixed && value != "exponential" {
				err = input.Unknown("kind of lengths", value, []string{"exponential", "fixed"})
			}
		default:
			err = input.Unknown("key", key, []string{"rate", "mean", "link", "fault", "lengths"})
		}
		if err != nil {
			return kind, err
		}
	}
	if kind.PerDay == 0 || kind.Mean == 0 {
		return kind, &input.Error{Problem: fmt.Sprintf("%q lacks a rate or a mean", text), Fix: "write rate=2/day,mean=40s"}
	}
	return kind, nil
}

func parsePerDay(text string) (float64, error) {
	count, unit, _ := strings.Cut(text, "/")
	n, countErr := strconv.ParseFloat(count, 64)
	period, unitErr := parseLength("1" + unit)
	if perDay := n * float64(retry.Day/period); countErr == nil && unitErr == nil && perDay >= 1e-6 && perDay <= 1e6 {
		return perDay, nil
	}
	return 0, &input.Error{Problem: fmt.Sprintf("%q is no rate of outages", text), Fix: "write a positive rate such as 2/day, 0.5/h or 1/week"}
}

// parseLength is parseDuration for what must take some time, and may never end.
func parseLength(text string) (model.Time, error) {
	if text == "ever" || text == "forever" {
		return retry.Forever, nil
	}
	length, err := parseDuration(text)
	if err == nil && length < model.Microsecond {
		err = &input.Error{Problem: fmt.Sprintf("%q is too short", text), Fix: "give a time such as 40s"}
	}
	return length, err
}
