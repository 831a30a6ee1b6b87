package main

import (
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"hcclsim/internal/input"
	"hcclsim/model"
	"hcclsim/planner/overlap"
	"hcclsim/planner/predict"
	"hcclsim/reports"
)

// sampleShape is the only one that the vendor's AllGatherAdd takes as shipped.
const sampleShape = "240x256"

type overlapFlags struct {
	cluster clusterFlags
	env     variableFlags
	size    model.Bytes
	output  outputFlags
	request overlap.Request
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
	flags, request := command.Flags(), &f.request
	flags.SortFlags = false
	f.cluster.registerWithGroup(flags)
	valueVar(flags, &request.Operator, overlap.ParseOperator, "op", "allgatheradd",
		"the `OPERATOR`: allgatheradd, allgathermatmul, matmulreducescatter or matmulallreduce")
	valueVar(flags, &request.Shape, overlap.ParseShape, "shape", sampleShape,
		"one rank's `SHAPE`: MxK for allgatheradd; a matmul needs MxKxN, with M before the gather or scatter")
	valueVar(flags, &f.size, model.ParseBytes, "size", "", "for allgatheradd, the `SIZE` of the gathered tensor, in place of --shape")
	registerDType(flags, &request.DType)
	flags.IntSliceVar(&request.Turns, "turns", nil, "for allgatheradd, a `LIST` of commTurn values; 1 is always tried (default twelve from 1 to 64)")
	flags.StringVar(&request.Chip, "chip", "", "the chip's `NAME`: 910B1 to 910B4 on a2; 9362, 9372, 9381, 9382, 9391 or 9392 on a3 "+
		"(default the topology's chip, or 910B3 on a2, 910B2C on a2-box16, 9382 on a3)")
	valueVar(flags, &request.MatmulTime, model.ParseTime, "matmul-time", "",
		"the measured `TIME` of the unfused matmul, such as 800us; it scales each tile's matmul, and changes no tile (default modelled)")
	registerStepShare(flags, &request.StepShare, "")
	f.env.register(flags)
	f.output.register(flags)
	registerNoShortcuts(flags, &request.Options)
	return command
}

func (f *overlapFlags) run(command *cobra.Command) error {
	group, err := f.cluster.open(command)
	if err != nil {
		return err
	}
	request := f.request
	if request.Shape, err = f.shape(command.Flags(), group.Ranks()); err != nil {
		return err
	}
	if request.Settings, err = f.env.settings(command, group.Product()); err != nil {
		return err
	}
	progress, stop := showProgress(command.ErrOrStderr())
	request.Timeline, request.Progress = f.output.report != "", progress
	study, err := overlap.Run(command.Context(), group, request)
	stop()
	if err != nil {
		return err
	}
	calls := predict.Calls{Ops: []model.Op{study.Collective.Op}, DType: request.DType}
	inputs := f.cluster.inputs(group.Cluster(), group.Ranks(), calls, predict.VariablesOf(request.Settings), model.Device)
	return f.output.write(command, reports.Overlap{Study: study, Inputs: inputs})
}

// shape is that of --shape, or the one row that --size stands for.
func (f *overlapFlags) shape(flags *pflag.FlagSet, ranks int) (shape overlap.Shape, err error) {
	switch matmul := f.request.Operator != overlap.AllGatherAdd; {
	case flags.Changed("size") && (matmul || flags.Changed("shape")):
		return shape, &input.Error{Field: "--size", Problem: "only stands in for the --shape of allgatheradd", Fix: "give --shape alone"}
	case flags.Changed("size") && f.size == 0:
		return shape, &input.Error{Field: "--size", Problem: "is zero", Fix: "give a size such as 64MiB"}
	case flags.Changed("size"):
		call := model.Call{Bytes: f.size, DType: f.request.DType}
		return overlap.Shape{M: 1, K: int64(call.Share(ranks) / call.DType.Size())}, nil
	case matmul && !flags.Changed("shape"):
		return shape, missingFlag("--shape", "give one rank's matmul as MxKxN, such as 4096x3072x8192")
	}
	return f.request.Shape, nil
}
