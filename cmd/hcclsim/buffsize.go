package main

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"hcclsim/internal/input"
	"hcclsim/model"
	"hcclsim/model/env"
	"hcclsim/planner/buffer"
	"hcclsim/planner/predict"
	"hcclsim/reports"
	"hcclsim/scenarios/launch"
	"hcclsim/scenarios/moe"
	"hcclsim/scenarios/workload"
)

type buffsizeFlags struct {
	questionFlags
	moe    moeFlags
	job    jobFlags
	budget model.Bytes
}

func newBuffsizeCommand() *cobra.Command {
	var f buffsizeFlags
	command := &cobra.Command{
		Use:   "buffsize [SCRIPT]",
		Short: "Choose HCCL_BUFFSIZE: time against memory, and the floors of MoE operators",
		Long: `buffsize sweeps HCCL_BUFFSIZE for a call (--size) or a job (--workload), and recommends the smallest
size within 2% of the best time. Given a MoE job's shape, it prints the floor that each dispatch
operator sets, and needs no topology. Give the present size as --env HCCL_BUFFSIZE=N (default 200).

A launch script may stand for the workload, and gives the present size too. With --product in place
of --topo, a vLLM or SGLang script gets its floors alone.`,
		Example: `  hcclsim buffsize --topo a3.yaml --op allreduce --size 1GiB --memory-budget 512MiB
  hcclsim buffsize --workload ddp-2x8
  hcclsim buffsize --moe-rule a3-v2 --tokens 64 --hidden 7168 --experts 256 --top-k 8 --ep 32
  hcclsim buffsize --product a3 --model deepseek-v3 --ep 16 --tp 8 --max-num-seqs 256 --env HCCL_BUFFSIZE=1024`,
		Args: cobra.MaximumNArgs(1),
		RunE: f.run,
	}
	flags := command.Flags()
	f.register(flags, "allreduce", "")
	flags.Lookup(productFlag).Usage = "the `PRODUCT` of a rank table; without --topo, list only its MoE rules: a3, a2 or 950"
	f.job.register(flags)
	valueVar(flags, &f.budget, parseBudget, "memory-budget", "", "the most device memory for one rank's buffers: a `SIZE` such as 2GiB")
	f.moe.register(flags)
	return command
}

func (f *buffsizeFlags) run(command *cobra.Command, args []string) error {
	if err := f.job.take(args); err != nil {
		return err
	}
	switch {
	case f.job.given():
		return f.sizeForJob(command)
	case slices.ContainsFunc(callFlagNames, command.Flags().Changed):
		return f.sweepCalls(command)
	case f.moe.given():
		return f.showFloors(command)
	}
	return &input.Error{
		Problem: "buffsize needs something to size the buffer for",
		Fix:     "give --topo and --size, or --workload, or a MoE job's --tokens, --hidden, --experts, --top-k and --ep",
	}
}

func needHCCLBuffer(product model.Product) error {
	return needHCCL(product, "staging buffer", "compare sizes of NCCL's with `simulate --vary NCCL_BUFFSIZE=4194304,8388608`")
}

func refuseSweepFlags(command *cobra.Command, needs string) error {
	return refuseFlags(command, "is for a sweep, which needs "+needs, leaveOut, "memory-budget", "costs", "timing", "capture")
}

func (f *buffsizeFlags) showFloors(command *cobra.Command) error {
	if err := refuseSweepFlags(command, "--size or --workload"); err != nil {
		return err
	}
	product := f.cluster.product
	if f.cluster.topo != "" {
		file, err := f.cluster.read(command)
		if err != nil {
			return err
		}
		product = &file.spec.Product
	}
	if f.cluster.release.Named() {
		note(command, "the floors follow --moe-rule, whatever the release of CANN")
	}
	// Only HCCL_BUFFSIZE and the HCCL_INTRA pair matter here, and A2 and A3 read them alike.
	settings, err := f.env.settings(command, model.A3)
	if err != nil {
		return err
	}
	window, err := f.moe.window(product, settings)
	if err != nil {
		return err
	}
	return f.output.write(command, reports.Floors{Window: window})
}

func (f *buffsizeFlags) sweepCalls(command *cobra.Command) error {
	q, err := f.open(command)
	if err != nil {
		return err
	}
	calls, err := q.calls.For(q.group.Ranks())
	if err := cmp.Or(err, needHCCLBuffer(q.group.Product())); err != nil {
		return err
	}
	request, report := buffer.ForCalls(q.predictor, calls), reports.BuffSize{Inputs: f.inputs(q)}
	request.Settings, request.Timing = q.settings, f.timing
	if f.moe.given() {
		if report.MoE, err = f.moe.window(new(q.group.Product()), q.settings); err != nil {
			return err
		}
		request.Floor = report.MoE.Binding().Advised()
	}
	return f.sweep(command, request, report, workload.Workload{})
}

func (f *buffsizeFlags) sizeForJob(command *cobra.Command) error {
	f.job.model = f.moe.model
	shape := slices.DeleteFunc(f.moe.givenShape(), func(name string) bool { return name == "model" })
	if err := refuseFlags(command, "is decided by --workload", leaveOut, append(shape, callFlagNames...)...); err != nil {
		return err
	}
	source, err := f.job.source(command)
	switch {
	case err != nil:
		return err
	case source.line != nil && source.line.Serves() && f.cluster.topo == "":
		return f.showServerFloors(command, source)
	}
	return f.sweepWorkload(command, source)
}

func (f *buffsizeFlags) showServerFloors(command *cobra.Command, source jobSource) error {
	if f.cluster.product == nil {
		return missingFlag("--product", "name one, such as a3 or a2, for the floors; or give --topo for a sweep")
	}
	product := *f.cluster.product
	source.line.Override(f.env.vars)
	job, err := source.readLine(product)
	if err := cmp.Or(refuseSweepFlags(command, "--topo"), needHCCLBuffer(product), err); err != nil {
		return err
	}
	settings, err := source.settings(command, f.env, product)
	if err != nil {
		return err
	}
	window, err := moe.ForWorkload(job.Operators(product, f.moe.rules), product, settings, f.moe.rules)
	if err == nil && window == nil {
		err = cmp.Or[error](source.line.Unknown(), &input.Error{
			File: f.job.workload, Line: source.line.Number(), Problem: "runs no operator that sets a MoE floor on " + product.String(),
			Fix: "give --topo to sweep the sizes",
		})
	}
	if err != nil {
		return err
	}
	if names := source.line.NotUnderstood(); names != nil {
		note(command, launch.LeftOut(names))
	}
	return f.output.write(command, reports.Floors{Window: window})
}

func (f *buffsizeFlags) sweepWorkload(command *cobra.Command, source jobSource) error {
	asked, inputs, err := f.job.openFrom(command, source, f.questionFlags)
	if err == nil {
		err = needHCCLBuffer(inputs.Product)
	}
	if err != nil {
		return err
	}
	w := asked.Workload
	request, err := buffer.ForWorkload(asked.Cluster, w, f.options)
	if err != nil {
		return err
	}
	request.Settings, request.Timing = asked.Settings, asked.Timing
	report := reports.BuffSize{Workload: cmp.Or(w.Name, f.job.workload, f.job.profile), Inputs: predict.Inputs{
		ClusterInputs: inputs.ClusterInputs, Ranks: w.Ranks, Calls: predict.Calls{Capture: inputs.Capture}, Env: inputs.Env, Timing: inputs.Timing,
	}}
	if w.MoE == nil {
		err = refuseFlags(command, "has nothing to apply to: this workload runs no MoE dispatch operator", leaveOut, "moe-rule")
	} else {
		report.MoE, err = request.Require(w, inputs.Product, f.moe.rules)
	}
	if err != nil {
		return err
	}
	return f.sweep(command, request, report, w)
}

func (f *buffsizeFlags) sweep(command *cobra.Command, request buffer.Request, report reports.BuffSize, w workload.Workload) (err error) {
	progress, stop := showProgress(command.ErrOrStderr())
	request.Budget, request.Progress = f.budget, progress
	report.Result, err = buffer.Advise(command.Context(), request)
	stop()
	if err != nil {
		return err
	}
	report.Warnings, report.Notes = append(report.Warnings, w.Warnings...), append(report.Notes, w.Notes...)
	return f.output.write(command, report)
}

// parseBudget refuses a budget in bytes, which was most likely meant in the variable's own unit.
func parseBudget(text string) (model.Bytes, error) {
	budget, err := model.ParseBytes(text)
	if err == nil && budget < model.MiB {
		return 0, &input.Error{Problem: fmt.Sprintf("%v holds no buffer", budget), Fix: "give a unit, as in 800MiB or 2GiB"}
	}
	return budget, err
}

// moeFlags describe the MoE operators that set a floor for the buffer.
type moeFlags struct {
	rules   []string
	shape   *pflag.FlagSet // the flags that fill in the rest
	model   string
	job     moe.Job
	serving workload.Serving
}

func (f *moeFlags) register(all *pflag.FlagSet) {
	all.StringSliceVar(&f.rules, "moe-rule", nil, "the MoE operators' `RULES`, such as a3-v2 (default all that could apply)")
	flags, job, serving, count := pflag.NewFlagSet("shape", pflag.ContinueOnError), &f.job, &f.serving, between(0, 1<<24)
	flags.SortFlags = false
	flags.StringVar(&f.model, "model", "", "take a script's model, or --hidden, --experts and --top-k, from a config.json or a built-in `MODEL`")
	flags.IntVar(&job.Tokens, "tokens", 0, "the largest `NUMBER` of tokens on one rank in one call; on SGLang, "+
		"SGLANG_DEEPEP_NUM_MAX_DISPATCH_TOKENS_PER_RANK for deepep-ll, and a rank's prefill tokens for deepep-normal")
	flags.IntVar(&job.Hidden, "hidden", 0, "the hidden size, as a `NUMBER` of elements")
	flags.IntVar(&job.Experts, "experts", 0, "the `NUMBER` of routed experts on all ranks")
	flags.IntVar(&job.TopK, "top-k", 0, "the `NUMBER` of experts that a token goes to")
	flags.IntVar(&job.EP, "ep", 0, "the `NUMBER` of ranks that share the experts")
	valueVar(flags, &job.RedundantExperts, count, "redundant-experts", "", "the `NUMBER` of copies that EPLB adds to --experts")
	flags.IntVar(&job.SharedExperts, "shared-experts", 0, "the `NUMBER` of shared experts on ranks of their own: the operator's sharedExpertNum")
	flags.BoolVar(&job.Int8, "int8-dispatch", false, "DeepEP low latency dispatches int8")
	flags.BoolVar(&job.Rounds, "long-sequence-rounds", false, "DeepEP normal works in rounds, each of --tokens")
	valueVar(flags, &serving.MaxSeqs, count, "max-num-seqs", "",
		"in place of --tokens, the `NUMBER` in vLLM-Ascend's setting of that name: the batch is this times 1 + --speculative-tokens, "+
			"and at most 512 without --enforce-eager")
	valueVar(flags, &serving.TP, between(1, 1<<24), "tp", "1",
		"the `NUMBER` of ranks in vLLM-Ascend's tensor-parallel group; each has its share of the batch, up to 512 tokens (4096 for mega-moe)")
	valueVar(flags, &serving.SpeculativeTokens, count, "speculative-tokens", "", "the `NUMBER` in vLLM-Ascend's num_speculative_tokens")
	valueVar(flags, &serving.LargestGraph, count, "largest-graph", "",
		"the `NUMBER` of tokens in the largest graph, if vLLM-Ascend is given sizes; as the batch it outranks --max-num-seqs")
	valueVar(flags, &serving.MaxBatchedTokens, count, "max-num-batched-tokens", "",
		"the `NUMBER` in vLLM-Ascend's setting of that name; it is the batch of ffn-combine and under --prefill-mc2, and otherwise cuts the largest graph")
	flags.BoolVar(&serving.Eager, "enforce-eager", false, "vLLM-Ascend captures no graph")
	flags.BoolVar(&serving.PrefillMC2, "prefill-mc2", false, "vLLM-Ascend's enable_prefill_mc2 is on")
	flags.BoolVar(&serving.Fused, "fused-mc2", false, "vLLM-Ascend's enable_fused_mc2 is on, or VLLM_ASCEND_ENABLE_FUSED_MC2=1")
	flags.BoolVar(&serving.Hierarchy, "mc2-hierarchy", false, "vLLM-Ascend's enable_mc2_hierarchy_comm is on")
	f.shape = flags
	all.AddFlagSet(flags)
}

func (f *moeFlags) given() bool { return f.rules != nil || f.givenShape() != nil }

func (f *moeFlags) givenShape() (names []string) {
	f.shape.VisitAll(func(flag *pflag.Flag) {
		if flag.Changed {
			names = append(names, flag.Name)
		}
	})
	return names
}

// window applies the rules to the job that the flags describe. The product is nil if it is not known.
func (f *moeFlags) window(product *model.Product, settings env.Settings) (*moe.Window, error) {
	_, err := moe.Select(f.rules, product)
	if err := cmp.Or(input.InFlag(err, "--product"), f.checkComplete()); err != nil {
		return nil, err
	}
	job := f.job
	if job.Model, err = openModel(f.model); err != nil {
		return nil, err
	}
	if !f.shape.Changed("tokens") {
		job.Serving = &f.serving
	}
	return job.Window(product, settings, f.rules)
}

// checkComplete demands the model's shape, and one way to the number of tokens.
func (f *moeFlags) checkComplete() error {
	given, s := f.shape.Changed, f.serving
	for _, name := range []string{"hidden", "experts", "top-k"} {
		if !given(name) && f.model == "" {
			return missingFlag("--"+name, "give it, or a config.json with --model")
		}
	}
	serving := []string{"tp", "max-num-seqs", "speculative-tokens", "largest-graph", "max-num-batched-tokens", "enforce-eager", "prefill-mc2"}
	onlyPrefill := len(f.rules) == 1 && strings.EqualFold(f.rules[0], workload.FFNCombine) && s.MaxBatchedTokens > 0
	switch i := slices.IndexFunc(serving, given); {
	case given("tokens") && i >= 0:
		return &input.Error{Field: "--" + serving[i], Problem: "serves to derive --tokens, which is given", Fix: dropOne}
	case given("tokens") && (s.Fused || s.Hierarchy):
		return &input.Error{Field: "--tokens", Problem: "does not go with --fused-mc2 or --mc2-hierarchy", Fix: "name the operator with --moe-rule"}
	case s.Eager && s.LargestGraph > 0:
		return &input.Error{Field: "--largest-graph", Problem: "has no effect with --enforce-eager", Fix: dropOne}
	case s.Fused && f.job.EP == 0:
		return missingFlag("--ep", "with --fused-mc2 it decides the operator")
	case s.PrefillMC2 && s.MaxBatchedTokens == 0:
		return missingFlag("--max-num-batched-tokens", "with --prefill-mc2 it decides the batch")
	case !given("tokens") && !s.PrefillMC2 && !onlyPrefill && s.MaxSeqs == 0 && s.LargestGraph == 0:
		return missingFlag("--tokens", "give the most tokens on one rank, or derive it from --max-num-seqs, --largest-graph or --prefill-mc2")
	}
	return nil
}
