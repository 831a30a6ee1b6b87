package main

import (
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/spf13/pflag"

	"hcclsim/internal/input"
	"hcclsim/model"
	"hcclsim/planner/predict"
	"hcclsim/planner/retry"
)

// A flag that several commands take is declared once, so that it reads the same in each.

// registerEnv adds --env and --env-file. also is as for registerEnvFile.
func registerEnv(flags *pflag.FlagSet, texts *[]string, also ...string) {
	flags.StringArrayVar(texts, "env", nil, "an HCCL or NCCL variable of the job, as `NAME=VALUE`; repeatable. This shell's own are not read")
	registerEnvFile(flags, also...)
}

func registerDType(flags *pflag.FlagSet, name *string) {
	flags.StringVar(name, "dtype", "fp16", "the elements' `TYPE`, such as bf16, fp32 or int8")
}

func registerTiming(flags *pflag.FlagSet, name *string) {
	flags.StringVar(name, "timing", "queued", "what a time includes: `TIMING` is queued (as hccl_test), device or synced")
}

func registerFormat(flags *pflag.FlagSet, name *string) {
	flags.StringVar(name, "format", "table", "the output's `FORMAT`: table, json or csv")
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

func registerStepShare(flags *pflag.FlagSet, share *float64, fallback float64) {
	*share = fallback
	flags.Var((*shareValue)(share), "step-share", "the `SHARE` of the job's step that this op takes today, such as 0.2 or 20%")
}

// shareValue is a flag that is written as 0.2 or as 20%. Its range is for the command to check.
type shareValue float64

func (s *shareValue) Set(text string) error {
	number, percent := strings.CutSuffix(text, "%")
	value, err := strconv.ParseFloat(strings.TrimSpace(number), 64)
	if err != nil {
		return errors.New("write a share such as 0.2 or 20%")
	}
	if percent {
		value /= 100
	}
	*s = shareValue(value)
	return nil
}

func (s *shareValue) String() string { return strconv.FormatFloat(float64(*s), 'g', -1, 64) }
func (*shareValue) Type() string     { return "share" }

// parseDuration reads a time, in the longer units too.
func parseDuration(text string) (model.Time, error) {
	number, seconds := text, model.Time(1)
	for unit, factor := range map[string]model.Time{"min": 60, "h": 3600, "d": 86400, "day": 86400, "days": 86400, "week": 7 * 86400} {
		if rest, ok := strings.CutSuffix(text, unit); ok {
			number, seconds = rest+"s", factor
		}
	}
	length, err := model.ParseTime(number)
	if err != nil || length*seconds > retry.Forever {
		return 0, &input.Error{Problem: fmt.Sprintf("%q is no time that can be used", text), Fix: "write one such as 500ms, 40s, 30min, 2h or 7day"}
	}
	return length * seconds, nil
}
