package main

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/pflag"

	"hcclsim/internal/input"
	"hcclsim/internal/lists"
	"hcclsim/model"
	"hcclsim/planner/predict"
)

// everyOp stands for all the ops in --op.
const everyOp = "all"

// callFlags say which collective calls to predict.
type callFlags struct {
	ops, sizes, pairs     []string
	dtype, reduce, counts string
	root                  int
	imbalance             float64
	zeroCopy, capture     bool
}

// register adds the flags. Ops and sizes hold the command's defaults.
func (f *callFlags) register(flags *pflag.FlagSet) {
	flags.StringSliceVar(&f.ops, "op", f.ops, "the collectives: `OPS` such as allreduce,allgather, or all")
	flags.StringArrayVar(&f.sizes, "size", f.sizes, "one rank's largest buffer: `SIZES` such as 64MiB, 1M,8M or 1KiB..1GiB")
	if len(f.sizes) > 0 { // show defaults as they are typed, without pflag's brackets
		flags.Lookup("size").DefValue = strings.Join(f.sizes, ",")
	}
	flags.Lookup("op").DefValue = strings.Join(f.ops, ",")
	registerDType(flags, &f.dtype)
	flags.StringVar(&f.reduce, "reduce", "sum", "the `REDUCTION`: sum, prod, max or min")
	flags.IntVar(&f.root, "root", 0, "the root's `RANK` within the group")
	flags.StringVar(&f.counts, "counts", "", "a CSV `FILE` of a V op's counts in bytes, in place of --size")
	flags.Float64Var(&f.imbalance, "imbalance", 1, "a V op's largest share over the mean, as a `FACTOR`")
	flags.StringSliceVar(&f.pairs, "pairs", nil, "batchsendrecv's messages: `PAIRS` such as 0:1,1:0")
	registerZeroCopy(flags, &f.zeroCopy)
	registerCapture(flags, &f.capture)
}

func (f *callFlags) allOps() bool { return slices.Contains(f.ops, everyOp) }

// parse makes a call for each op and size, and records the flags in inputs.
func (f *callFlags) parse(flags *pflag.FlagSet, inputs *predict.Inputs) ([]model.Call, error) {
	if err := f.parseCommon(flags, inputs); err != nil {
		return nil, err
	}
	return f.callsFor(inputs)
}

// evenly makes the calls anew, at sizes that so many ranks share evenly, and records those.
func (f *callFlags) evenly(inputs *predict.Inputs, ranks int) ([]model.Call, error) {
	inputs.Sizes = predict.EvenSizes(inputs.Sizes, ranks)
	return f.callsFor(inputs)
}

func (f *callFlags) callsFor(inputs *predict.Inputs) ([]model.Call, error) {
	var calls []model.Call
	for _, op := range inputs.Ops {
		ofOp, err := f.callsOf(op, inputs)
		if err != nil {
			return nil, err
		}
		calls = append(calls, ofOp...)
	}
	return calls, nil
}

// parseCommon records what does not depend on the number of ranks.
func (f *callFlags) parseCommon(flags *pflag.FlagSet, inputs *predict.Inputs) error {
	inputs.Root, inputs.ZeroCopy, inputs.Capture, inputs.Counts = f.root, f.zeroCopy, f.capture, f.counts
	if flags.Changed("imbalance") {
		inputs.Imbalance = f.imbalance
	}
	if err := cmp.Or(
		parseFlag(&inputs.Ops, "--op", strings.Join(f.ops, ","), parseOps),
		parseFlag(&inputs.DType, "--dtype", f.dtype, model.ParseDType),
		parseFlag(&inputs.Reduction, "--reduce", f.reduce, model.ParseReduction),
		parseFlag(&inputs.Pairs, "--pairs", strings.Join(f.pairs, ","), parsePairs),
		f.parseSizes(flags, inputs),
	); err != nil {
		return err
	}
	return checkApplicable(flags, inputs.Ops)
}

func (f *callFlags) parseSizes(flags *pflag.FlagSet, inputs *predict.Inputs) error {
	switch {
	case f.counts != "" && (flags.Changed("size") || flags.Changed("imbalance")):
		return &input.Error{Field: "--counts", Problem: "fixes the size and the shares", Fix: "leave out --size and --imbalance"}
	case f.counts != "":
		return nil
	case len(f.sizes) == 0:
		return missingFlag("--size", "give one rank's largest buffer, as in --size 256MiB")
	}
	return parseFlag(&inputs.Sizes, "--size", strings.Join(f.sizes, ","), model.ParseSizes)
}

// checkApplicable refuses a flag that none of the ops would heed.
func checkApplicable(flags *pflag.FlagSet, ops []model.Op) error {
	for _, rule := range []struct {
		flag    string
		applies func(model.Op) bool
	}{
		{"imbalance", model.Op.TakesCounts},
		{"pairs", func(op model.Op) bool { return op == model.BatchSendRecv }},
	} {
		if flags.Changed(rule.flag) && !slices.ContainsFunc(ops, rule.applies) {
			var takers []string
			for _, op := range model.Ops() {
				if rule.applies(op) {
					takers = append(takers, op.String())
				}
			}
			return &input.Error{Field: "--" + rule.flag, Problem: "applies to none of these ops", Fix: "it is for " + strings.Join(takers, ", ")}
		}
	}
	return nil
}

func (f *callFlags) callsOf(op model.Op, inputs *predict.Inputs) ([]model.Call, error) {
	call := model.Call{Op: op, DType: inputs.DType, Reduction: inputs.Reduction, Root: f.root, ZeroCopy: f.zeroCopy, Captured: f.capture}
	if op == model.BatchSendRecv {
		call.Pairs = inputs.Pairs
	}
	if f.counts != "" {
		data, err := input.ReadText(f.counts)
		if err == nil {
			call, err = predict.WithCounts(call, inputs.Ranks, f.counts, data)
		}
		return []model.Call{call}, input.InFlag(err, "--counts")
	}
	calls := make([]model.Call, len(inputs.Sizes))
	for i, size := range inputs.Sizes {
		calls[i] = call
		calls[i].Bytes = size
		if op.TakesCounts() {
			var err error
			if calls[i], err = predict.WithImbalance(calls[i], inputs.Ranks, f.imbalance); err != nil {
				return nil, input.InFlag(err, "--imbalance")
			}
			if len(calls[i].Counts)*len(calls) > predict.MaxCounts {
				return nil, &input.Error{
					Field: "--imbalance", Problem: fmt.Sprintf("these sizes need more than %d counts in all", predict.MaxCounts),
					Fix: "give fewer sizes, or a smaller --group",
				}
			}
		}
	}
	return calls, nil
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
