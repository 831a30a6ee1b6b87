package main

import (
	"cmp"

	"github.com/spf13/cobra"

	"hcclsim/internal/input"
	"hcclsim/model"
	"hcclsim/planner/overlap"
	"hcclsim/planner/predict"
	"hcclsim/reports"
)

// sampleShape is the only one that the vendor's AllGatherAdd takes as shipped.
const sampleShape = "240x256"

type overlapFlags struct {
	cluster                            clusterFlags
	op, shape, size, dtype, matmulTime string
	env                                []string
	output                             outputFlags
	request                            overlap.Request // what needs no parsing
}

func newOverlapCommand() *cobra.Command {
	var f overlapFlags
	command := &cobra.Command{
		Use:   "overlap --topo FILE --group SIZE --op OPERATOR --shape SHAPE",
		Short: "Say whether fusing a collective with compute pays, and in how many turns",
		Long: `overlap replays a collective that is cut into turns and fused with compute, and sets it against
the two run one after the other. For AllGatherAdd it finds the best commTurn. The matmul operators
pick their own tiles, which it predicts. Times are the device's.`,
		Example: `  hcclsim overlap --topo a2.yaml --group 2
  hcclsim overlap --topo a3.yaml --group 16 --op allgatheradd --shape 4096x4096 --turns 2,4,8
  hcclsim overlap --topo a2.yaml --group 8 --op matmulallreduce --shape 4096x3072x8192
  hcclsim overlap --topo a3.yaml --group 8 --op allgathermatmul --shape 1024x8192x3584 --step-share 0.2`,
		Args: onlyFlags,
		RunE: func(command *cobra.Command, _ []string) error { return f.run(command) },
	}
	flags := command.Flags()
	flags.SortFlags = false
	f.cluster.register(flags)
	flags.StringVar(&f.op, "op", "allgatheradd", "the `OPERATOR`: allgatheradd, allgathermatmul, matmulreducescatter or matmulallreduce")
	flags.StringVar(&f.shape, "shape", "", "one rank's `SHAPE`: MxKxN for a matmul, MxK for allgatheradd (default "+sampleShape+")")
	flags.StringVar(&f.size, "size", "", "for allgatheradd, the `SIZE` of the gathered tensor, in place of --shape")
	registerDType(flags, &f.dtype)
	flags.IntSliceVar(&f.request.Turns, "turns", nil, "for allgatheradd, a `LIST` of commTurn values (default 1 to 64)")
	flags.StringVar(&f.request.Chip, "chip", "", "the chip's `NAME`, such as 910B2 or 9392 (default 910B3 on a2, 9382 on a3)")
	flags.StringVar(&f.matmulTime, "matmul-time", "", "the measured `TIME` of the unfused matmul, such as 800us")
	registerStepShare(flags, &f.request.StepShare, 0)
	registerEnv(flags, &f.env)
	f.output.register(flags)
	registerNoShortcuts(flags, &f.request.Options)
	return command
}

func (f *overlapFlags) run(command *cobra.Command) error {
	cluster, group, err := f.cluster.open(command)
	if err != nil {
		return err
	}
	request, err := f.parse(group.Ranks())
	if err != nil {
		return err
	}
	if request.Settings, err = parseSettings(command, cluster.Product(), f.env); err != nil {
		return input.InFlag(err, "--env")
	}
	progress, stop := showProgress(command.ErrOrStderr())
	request.Progress = progress
	study, err := overlap.Run(command.Context(), group, request)
	stop()
	if err != nil {
		return err
	}
	inputs := f.cluster.inputs(group)
	inputs.Ops, inputs.DType = []model.Op{study.Collective.Op}, request.DType
	inputs.Env, inputs.Timing = predict.VariablesOf(request.Settings), model.Device
	return f.output.write(command, reports.Overlap{Study: study, Inputs: inputs})
}

func (f *overlapFlags) parse(ranks int) (overlap.Request, error) {
	request := f.request
	request.Timeline = f.output.report != ""
	if err := cmp.Or(
		parseFlag(&request.Operator, "--op", f.op, overlap.ParseOperator),
		parseFlag(&request.DType, "--dtype", f.dtype, model.ParseDType),
		parseFlag(&request.MatmulTime, "--matmul-time", cmp.Or(f.matmulTime, "0"), model.ParseTime),
		f.output.check(),
	); err != nil {
		return request, err
	}
	var err error
	request.Shape, err = f.parseShape(request, ranks)
	return request, err
}

func (f *overlapFlags) parseShape(request overlap.Request, ranks int) (shape overlap.Shape, err error) {
	matmul := request.Operator != overlap.AllGatherAdd
	switch {
	case f.size != "" && (matmul || f.shape != ""):
		return shape, &input.Error{Field: "--size", Problem: "only stands in for the --shape of allgatheradd", Fix: "give --shape alone"}
	case f.size != "":
		call := model.Call{DType: request.DType}
		if err = parseFlag(&call.Bytes, "--size", f.size, model.ParseBytes); err == nil && call.Bytes == 0 {
			err = &input.Error{Field: "--size", Problem: "is zero", Fix: "give a size such as 64MiB"}
		}
		return overlap.Shape{M: 1, K: int64(call.Share(ranks) / call.DType.Size())}, err
	case matmul && f.shape == "":
		return shape, missingFlag("--shape", "give one rank's matmul as MxKxN, such as 4096x3072x8192")
	}
	shape, err = overlap.ParseShape(cmp.Or(f.shape, sampleShape))
	return shape, input.InFlag(err, "--shape")
}
