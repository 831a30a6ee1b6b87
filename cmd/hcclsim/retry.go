package main

import (
	"cmp"

	"github.com/spf13/cobra"

	"hcclsim/internal/input"
	"hcclsim/model"
	"hcclsim/planner/retry"
	"hcclsim/reports"
	"hcclsim/topology"
	"hcclsim/topology/ranktable"
)

type retryFlags struct {
	cluster                    clusterFlags
	op, size, dtype, agreement string
	env                        []string
	outages                    outageFlags
	output                     outputFlags
	request                    retry.Request // what needs no parsing
}

func newRetryCommand() *cobra.Command {
	var f retryFlags
	command := &cobra.Command{
		Use:   "retry --topo FILE [--for TIME] [--outages rate=RATE,mean=TIME]",
		Short: "Say which link faults operator retry survives, and tune it",
		Long: `retry models HCCL_OP_RETRY_ENABLE and HCCL_OP_RETRY_PARAMS on A3. It names the preconditions that
are not met, and the longest outages that an op survives. With --for it plays one outage; with
--outages it finds the setting that loses the least time.`,
		Example: `  hcclsim retry --topo a3.yaml
  hcclsim retry --topo a3.yaml --link roce --rank 3 --at 1ms --for 2min
  hcclsim retry --topo a3.yaml --fault npu --for 45s --env "HCCL_OP_RETRY_PARAMS=MaxCnt:3,HoldTime:5000,IntervalTime:1000"
  hcclsim retry --topo a3.yaml --outages rate=2/day,mean=30s,fault=npu --restart 20min`,
		Args: onlyFlags,
		RunE: func(command *cobra.Command, _ []string) error { return f.run(command) },
	}
	flags, job := command.Flags(), &f.request.Job
	flags.SortFlags = false
	f.cluster.register(flags)
	flags.StringVar(&f.op, "op", "allreduce", "the `OP` that the outage strikes")
	flags.StringVar(&f.size, "size", "256MiB", "one rank's largest buffer: a `SIZE` such as 64MiB")
	registerDType(flags, &f.dtype)
	registerEnv(flags, &f.env, retryOnlyVariables...)
	f.outages.register(flags)
	flags.StringVar(&f.agreement, "agreement", "0", "the `TIME` that ranks take to stop and compare their state")
	flags.BoolVar(&job.InPlace, "in-place", false, "the op writes its result over its input")
	registerZeroCopy(flags, &f.request.Call.ZeroCopy)
	registerCapture(flags, &f.request.Call.Captured)
	flags.BoolVar(&job.GraphMode, "graph-mode", false, "the op runs in GE's graph mode, which is not --capture")
	flags.BoolVar(&job.DifferentOps, "different-ops", false, "ranks may be in different ops when a link fails")
	flags.IntVar(&job.Communicators, "communicators", 1, "the `NUMBER` of communicators that have retry")
	f.output.register(flags)
	registerNoShortcuts(flags, &f.request.Options)
	return command
}

func (f *retryFlags) run(command *cobra.Command) error {
	cluster, group, err := f.cluster.open(command)
	if err == nil {
		err = needHCCL(cluster.Product(), "retry and timeouts", "use an Ascend topology")
	}
	if err != nil {
		return err
	}
	request := f.request
	variables, err := readRetryVariables(command, cluster.Product(), f.env, &request)
	if err != nil {
		return err
	}
	if err := f.parse(command, group, &request); err != nil {
		return err
	}
	progress, stop := showProgress(command.ErrOrStderr())
	request.Progress = progress
	study, err := retry.Run(command.Context(), group, request)
	stop()
	if err != nil {
		return err
	}
	inputs, call := f.cluster.inputs(group), request.Call
	inputs.Ops, inputs.Sizes, inputs.DType, inputs.ZeroCopy = []model.Op{call.Op}, []model.Bytes{call.Bytes}, call.DType, call.ZeroCopy
	inputs.Capture, inputs.Env, inputs.Timing = call.Captured, variables, model.Device
	return f.output.write(command, reports.Retry{Study: study, Inputs: inputs})
}

func (f *retryFlags) parse(command *cobra.Command, group *topology.Group, request *retry.Request) error {
	if request.Job.Communicators < 1 {
		return &input.Error{Field: "--communicators", Problem: "is not positive", Fix: "give at least 1"}
	}
	link := model.RoCE
	if group.Product() == model.A3 && !request.Settings.NoInterHCCS && group.Place(0).Superpod == group.Place(group.Ranks()-1).Superpod {
		link = model.HCCS
	}
	return cmp.Or(
		parseFlag(&request.Call.Op, "--op", f.op, model.ParseOp),
		parseFlag(&request.Call.Bytes, "--size", f.size, model.ParseBytes),
		parseFlag(&request.Call.DType, "--dtype", f.dtype, model.ParseDType),
		parseFlag(&request.Timers.Agreement, "--agreement", f.agreement, parseDuration),
		f.outages.parse(command.Flags(), link, request),
		f.readRankTable(group, request),
		f.output.check(),
	)
}

// readRankTable finds what retry needs of a rank table, if the topology is one.
func (f *retryFlags) readRankTable(group *topology.Group, request *retry.Request) error {
	text, ok := rankTableText(f.cluster.topo)
	if !ok {
		return nil
	}
	options := ranktable.Options{Product: group.Product(), Settings: request.Settings}
	options.Settings.Retry.L2 = options.Settings.Retry.L2 || request.ChooseLevels
	table, err := ranktable.Read(f.cluster.topo, text, options)
	if err == nil {
		request.Job.WithoutHostIP, request.Job.WithoutBackup = table.WithoutHostIP(), table.WithoutBackup()
	}
	return err
}
