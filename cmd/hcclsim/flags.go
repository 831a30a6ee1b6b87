package main

import (
	"fmt"

	"github.com/spf13/pflag"

	"hcclsim/internal/input"
	"hcclsim/model"
	"hcclsim/planner/predict"
	"hcclsim/reports"
)

// A flag that several commands take is declared once, so that it reads the same in each.

func registerRelease(flags *pflag.FlagSet, release *model.Release) {
	valueVar(flags, release, model.ParseRelease, releaseFlag, "",
		"the `RELEASE` of CANN whose rules apply: 8.5, 9.0, 9.1, 9.2, or the nearest to a version such as 8.3.RC1 "+
			"(default the topology's, or else the newest)")
}

func registerDType(flags *pflag.FlagSet, dtype *model.DType) {
	valueVar(flags, dtype, model.ParseDType, "dtype", "fp16", "the elements' `TYPE`: fp16, bf16, fp32, fp64, int8 to uint64, or the 950's hif8, fp8e4m3, fp8e5m2 or fp8e8m0")
}

func registerTiming(flags *pflag.FlagSet, timing *model.Timing) {
	valueVar(flags, timing, model.ParseTiming, "timing", "queued",
		"what a time includes: `TIMING` is queued (back-to-back calls, as hccl_test), device (the op alone) or synced (with a host sync)")
}

func registerFormat(flags *pflag.FlagSet, format *reports.Format) {
	valueVar(flags, format, reports.ParseFormat, "format", "table", "the output's `FORMAT`: table, json or csv; only a table rounds")
}

func registerNoShortcuts(flags *pflag.FlagSet, options *predict.Options) {
	flags.BoolVar(&options.NoShortcuts, "no-shortcuts", false, "use the plain engine: the same times, more slowly")
}

func registerZeroCopy(flags *pflag.FlagSet, on *bool) {
	flags.BoolVar(on, "zero-copy", false, "the buffers are registered for zero-copy")
}

func registerCapture(flags *pflag.FlagSet, on *bool) {
	flags.BoolVar(on, "capture", false, "the calls are replayed from a captured graph (aclgraph), so the host launches none of them")
}

func registerWorkload(flags *pflag.FlagSet, name *string) {
	flags.StringVar(name, "workload", "", "a workload `FILE`, or a built-in workload such as llama3-70b-train")
}

func registerNewFile(flags *pflag.FlagSet, path *string) {
	flags.StringVar(path, "out", "", "a new `FILE` to write (default standard output)")
}

func registerStepShare(flags *pflag.FlagSet, share *float64, fallback string) {
	valueVar(flags, share, parseShare, "step-share", fallback, "the `SHARE` of the job's step that this op takes today, such as 0.2 or 20%")
}

// needHCCL refuses a product of NVIDIA's for work whose subject only HCCL has.
func needHCCL(product model.Product, subject, fix string) error {
	if !product.RunsNCCL() {
		return nil
	}
	return &input.Error{Field: "--topo", Problem: fmt.Sprintf("%v runs NCCL, and this is about HCCL's %s", product, subject), Fix: fix}
}
