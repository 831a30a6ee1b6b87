package main

import (
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"hcclsim/internal/input"
	"hcclsim/model"
	"hcclsim/model/env"
	"hcclsim/planner/check"
	"hcclsim/reports"
	"hcclsim/scenarios/moe"
	"hcclsim/scenarios/script"
	"hcclsim/scenarios/workload"
)

type checkFlags struct {
	cluster               clusterFlags
	envFiles              []string
	model, workload, rule string
	output                outputFlags
	request               check.Request
}

func newCheckCommand() *cobra.Command {
	var f checkFlags
	command := &cobra.Command{
		Use:   "check [--product PRODUCT] [FILE...]",
		Short: "Say what a launch script's HCCL settings really do, or why a job failed",
		Long: `check reads shell scripts, .env files, the output of env, Kubernetes manifests and rank tables;
a FILE of - is standard input. It runs nothing. What HCCL refuses is an error, and the exit status
is then 1; what is lost or harmful is a warning. --workload or --model adds the check of
HCCL_BUFFSIZE against the MoE floor.

A FILE may also be a job's log or plog, of any size, which needs no --product. check then lists
the errors of HCCL and of the MoE operators, causes first, each with its fix.`,
		Example: `  hcclsim check --product a3 --env HCCL_OP_EXPANSION_MODE=AIV --env HCCL_EXEC_TIMEOUT=3600
  hcclsim check --topo a2-2x8.yaml --env "HCCL_ALGO=allreduce=level0:NA;level1:ring"
  hcclsim check --product a3 --workload deepseek-v3-decode --env HCCL_BUFFSIZE=2048 --format json`,
		RunE: f.run,
	}
	flags := command.Flags()
	flags.SortFlags = false
	f.cluster.registerWithCosts(flags)
	flags.Lookup(productFlag).Usage = "the `PRODUCT` that the job runs on, such as a3 or a2; --topo also gives it, and tries each variable on every op"
	repeatableVar(flags, &f.request.Vars, env.ParseVar, "env", "a variable as `NAME=VALUE`, which outranks the files; repeatable")
	flags.StringArrayVar(&f.envFiles, "env-file", nil, "the same as the argument `FILE`")
	repeatableVar(flags, &f.request.Config, env.ParseVar, "comm", "a `KEY=VALUE` of one communicator's hccl_config: hccl_buffer_size, "+
		"hccl_op_expansion_mode, hccl_algo, hccl_exec_timeout, hccl_retry_enable, hccl_retry_params, qos_traffic_class or qos_service_level; repeatable")
	valueVar(flags, &f.request.Format, parseKindOfFile, "read-as", "",
		"the `KIND` of file: shell, dotenv, docker-env, env-output, kubernetes, compose, ray-runtime-env, yaml or log (default by its name and text)")
	flags.StringVar(&f.model, "model", "", "the config.json or built-in `MODEL` of a vLLM or SGLang command, for the MoE floor")
	registerArgs(flags, &f.request.Args)
	registerWorkload(flags, &f.workload)
	flags.StringVar(&f.rule, "moe-rule", "", "the MoE operator's `RULE`, such as a3-hierarchy (default the product's usual one)")
	f.output.register(flags)
	return command
}

func kindsOfFile() []string { return append(script.Formats(), check.LogFormat) }

func parseKindOfFile(text string) (string, error) {
	if kinds := kindsOfFile(); !slices.Contains(kinds, text) {
		return "", input.Unknown("kind of file", text, kinds)
	}
	return text, nil
}

func (f *checkFlags) run(command *cobra.Command, paths []string) error {
	request := f.request
	files := checkFiles{format: request.Format}
	if err := files.read(command, append(paths, f.envFiles...)); err != nil {
		return err
	}
	if len(files.logs) > 0 && len(files.launches)+len(request.Vars)+len(request.Config) == 0 {
		return f.runOnLogs(command, files)
	}
	if request.Files = files.launches; request.Format == check.LogFormat {
		request.Format = ""
	}
	if err := f.readTarget(command, &request); err != nil {
		return err
	}
	if err := f.readJob(&request); err != nil {
		return err
	}
	result, err := check.Run(command.Context(), request)
	if err != nil {
		return err
	}
	if len(files.logs) > 0 {
		result.AddLogs(files.explainLogs(&request.Product, request.Model))
	}
	if err := f.output.write(command, reports.Check{Result: result}); err != nil {
		return err
	}
	if count := result.Count(model.Error); count > 0 {
		return fmt.Errorf("check found %d error(s)", count)
	}
	return nil
}

func (f *checkFlags) readTarget(command *cobra.Command, request *check.Request) (err error) {
	switch where := f.cluster; {
	case where.topo != "":
		if request.Cluster, err = where.openCluster(command); err != nil {
			return err
		}
		request.Product, request.Release = request.Cluster.Product(), request.Cluster.Release()
	case where.product == nil:
		return missingFlag("--product", "name one, such as a3 or a2, or give --topo")
	case where.costs != "":
		return missingFlag("--topo", "--costs needs it")
	default:
		request.Product, request.Release = *where.product, where.release
		noteRelease(command, request.Release, request.Product)
	}
	return nil
}

func (f *checkFlags) readJob(request *check.Request) (err error) {
	if f.model != "" && f.workload != "" {
		return &input.Error{Field: "--model", Problem: "is named by the workload", Fix: "give only one of the two"}
	}
	if request.Model, err = openModel(f.model); err != nil {
		return err
	}
	if f.workload != "" {
		w, _, err := workload.Open(f.workload, request.Product)
		if err != nil {
			return err
		}
		request.Workload = &w
	}
	if f.rule == "" {
		return nil
	}
	rules, err := moe.Select([]string{f.rule}, &request.Product)
	if err != nil {
		return input.InFlag(err, "--moe-rule")
	}
	if len(rules) > 1 {
		return &input.Error{Field: "--moe-rule", Problem: "takes one rule here", Fix: "`hcclsim buffsize` compares them all"}
	}
	request.Rule = &rules[0]
	return nil
}
