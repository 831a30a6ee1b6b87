package main

import (
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"hcclsim/internal/input"
	"hcclsim/internal/lists"
	"hcclsim/planner/layout"
	"hcclsim/reports"
)

type layoutFlags struct {
	questionFlags
	job  jobFlags
	step stepFlags
	keep []layout.Aspect
	top  int
}

func newLayoutCommand() *cobra.Command {
	var f layoutFlags
	command := &cobra.Command{
		Use:   "layout {SCRIPT | FILE} [--topo FILE]",
		Short: "Find the parallel layouts of a training job that are worth a run",
		Long: `For a Megatron or MindSpeed training job, layout searches TP, PP, virtual stages, stage sizes, CP, EP,
DP, the micro-batch, recomputation and the order of ranks. The ranks and the global batch stay as they
are. It lists the fastest layouts that fit beside the present one, each with its step, its memory and
the flags to change, and says which of them only a run can tell apart.

A SCRIPT is read, and nothing is run. Without --topo, a workload's own topology is used.`,
		Example: `  hcclsim layout llama3-70b-train
  hcclsim layout llama3-70b-train --measured-step 40s --keep tp,pp`,
		Args: cobra.MaximumNArgs(1),
		RunE: f.run,
	}
	flags := command.Flags()
	flags.SortFlags = false
	registerWorkload(flags, &f.job.workload)
	flags.Lookup("workload").Usage = "a launch script or a workload `FILE`, or a built-in workload such as llama3-70b-train"
	registerArgs(flags, &f.job.args)
	f.job.registerModel(flags)
	f.step.register(flags)
	listVar(flags, &f.keep, parseAspects, "keep", "", "a `LIST` of what must stay as it is, of "+strings.Join(aspectNames(), ", "))
	valueVar(flags, &f.top, between(1, layout.LargestTop), "top", strconv.Itoa(layout.UsualTop), "list at most `N` layouts")
	f.cluster.registerWithCosts(flags)
	f.env.register(flags)
	registerTiming(flags, &f.timing)
	f.output.register(flags)
	return command
}

func aspectNames() (names []string) {
	for _, aspect := range layout.Aspects() {
		names = append(names, string(aspect))
	}
	return names
}

func parseAspects(text string) (aspects []layout.Aspect, err error) {
	for name := range strings.SplitSeq(text, ",") {
		name = strings.ReplaceAll(strings.ToLower(strings.TrimSpace(name)), "_", "-")
		if !slices.Contains(aspectNames(), name) {
			return nil, input.Unknown("part of a layout", name, aspectNames())
		}
		aspects = lists.AppendNew(aspects, layout.Aspect(name))
	}
	return aspects, nil
}

func (f *layoutFlags) run(command *cobra.Command, args []string) error {
	if err := f.job.take(args); err != nil {
		return err
	}
	if f.job.workload == "" {
		return missingFlag("--workload", "name a launch script, a workload file, or a built-in workload such as llama3-70b-train")
	}
	if isProfile(f.job.workload) {
		return &input.Error{File: f.job.workload, Problem: "is a profile, which does not give the model's shape", Fix: "give the job's launch script"}
	}
	source, err := f.job.source(command)
	if err != nil {
		return err
	}
	request, inputs, err := f.job.openFrom(command, source, f.questionFlags)
	if err != nil {
		return err
	}
	search := layout.Request{Request: request, Script: source.line, Model: source.model, Keep: f.keep, Top: f.top}
	if search.Estimator, search.Anchor, err = f.step.open(command.Context(), request); err != nil {
		return err
	}
	result, err := layout.Search(command.Context(), search)
	if err != nil {
		return err
	}
	return f.output.write(command, reports.Layouts{Inputs: inputs, Kept: search.Keep, Result: result})
}
