package main

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"hcclsim/internal/input"
	"hcclsim/internal/lists"
	"hcclsim/model"
	"hcclsim/planner/predict"
)

// everyOp stands for all the ops in --op.
const everyOp = "all"

// callFlagNames describe calls and their group, which a workload does for itself.
var callFlagNames = []string{"op", "size", "group", "dtype", "reduce", "root", "counts", "imbalance", "pairs", "zero-copy"}

// callFlags say which collective calls to predict.
type callFlags predict.Calls

// register takes the command's default ops and sizes.
func (f *callFlags) register(flags *pflag.FlagSet, ops, sizes string) {
	listVar(flags, &f.Ops, parseOps, "op", ops, "the collectives: all, or a comma list of `OPS` from "+strings.Join(spelt(model.Ops()...), ", "))
	listVar(flags, &f.Sizes, model.ParseSizes, "size", sizes,
		"one rank's largest buffer: `SIZES` such as 64MiB, 1M,8M or the doubling range 1KiB..1GiB; K, KB and KiB all mean 1024")
	registerDType(flags, &f.DType)
	valueVar(flags, &f.Reduction, model.ParseReduction, "reduce", "sum", "the `REDUCTION`: sum, prod, max or min")
	flags.IntVar(&f.Root, "root", 0, "the root's `RANK` within the group")
	flags.StringVar(&f.Counts, "counts", "",
		"a CSV `FILE` of a V op's counts in bytes, in place of --size: one for each rank, or for an alltoall a row for each sender")
	valueVar(flags, &f.Imbalance, parseImbalance, "imbalance", "",
		"in a V op, rank 0's share is this `FACTOR` times the mean, and the others split the rest (default even shares)")
	listVar(flags, &f.Pairs, parsePairs, "pairs", "",
		"batchsendrecv's messages, each of --size: `PAIRS` of sender and receiver, such as 0:1,1:0 (default those of sendrecv)")
	registerZeroCopy(flags, &f.ZeroCopy)
	registerCapture(flags, &f.Capture)
}

// read checks the flags against each other, and reads the file of counts.
func (f *callFlags) read(command *cobra.Command) (calls predict.Calls, err error) {
	calls = predict.Calls(*f)
	switch flags := command.Flags(); {
	case f.Counts != "" && (flags.Changed("size") || flags.Changed("imbalance")):
		return calls, &input.Error{Field: "--counts", Problem: "fixes the size and the shares", Fix: "leave out --size and --imbalance"}
	case f.Counts == "" && len(f.Sizes) == 0:
		return calls, missingFlag("--size", "give one rank's largest buffer, as in --size 256MiB")
	case f.Counts != "":
		calls.Sizes = nil
		if calls.CountsCSV, err = input.ReadText(f.Counts); err != nil {
			return calls, input.InFlag(err, "--counts")
		}
	}
	return calls, cmp.Or(
		f.refuseUnheeded(command, "imbalance", model.Op.TakesCounts),
		f.refuseUnheeded(command, "pairs", func(op model.Op) bool { return op == model.BatchSendRecv }),
	)
}

// refuseUnheeded refuses a flag that applies to none of the ops.
func (f *callFlags) refuseUnheeded(command *cobra.Command, flag string, applies func(model.Op) bool) error {
	if slices.ContainsFunc(f.Ops, applies) {
		return nil
	}
	takers := slices.DeleteFunc(model.Ops(), func(op model.Op) bool { return !applies(op) })
	return refuseFlags(command, "applies to none of these ops", "it is for "+strings.Join(spelt(takers...), ", "), flag)
}

func parseImbalance(text string) (float64, error) {
	if factor, err := strconv.ParseFloat(text, 64); err == nil && factor >= 1 {
		return factor, nil
	}
	return 0, &input.Error{Problem: fmt.Sprintf("%q is out of range", text), Fix: "give the largest share over the mean, from 1 (even) upwards"}
}

func parseOps(text string) ([]model.Op, error) {
	if text == everyOp {
		return model.Ops(), nil
	}
	var ops []model.Op
	for name := range strings.SplitSeq(text, ",") {
		op, err := model.ParseOp(name)
		if err != nil {
			return nil, err
		}
		ops = lists.AppendNew(ops, op)
	}
	return ops, nil
}

func parsePairs(text string) ([]model.Pair, error) {
	if text == "" {
		return nil, nil
	}
	var pairs []model.Pair
	for item := range strings.SplitSeq(text, ",") {
		sender, receiver, _ := strings.Cut(strings.TrimSpace(item), ":")
		from, fromErr := strconv.Atoi(sender)
		to, toErr := strconv.Atoi(receiver)
		if fromErr != nil || toErr != nil {
			return nil, &input.Error{Problem: fmt.Sprintf("%q is no pair of ranks", item), Fix: "write SENDER:RECEIVER, as in 0:1,1:0"}
		}
		pairs = append(pairs, model.Pair{From: from, To: to})
	}
	return pairs, nil
}
