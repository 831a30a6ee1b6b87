package main

import (
	"cmp"
	"fmt"
	"io"
	"slices"

	"github.com/spf13/cobra"

	"hcclsim/internal/input"
	"hcclsim/model"
	"hcclsim/planner/check"
	"hcclsim/reports"
	"hcclsim/scenarios/moe"
	"hcclsim/scenarios/script"
	"hcclsim/scenarios/workload"
)

type checkFlags struct {
	product, topo, costs  string
	env, envFiles, config []string
	readAs                string
	model, workload, rule string
	output                outputFlags
}

func newCheckCommand() *cobra.Command {
	var f checkFlags
	command := &cobra.Command{
		Use:   "check --product PRODUCT [FILE...]",
		Short: "Say what a launch script's HCCL settings really do",
		Long: `check reads shell scripts, .env files, the output of env, Kubernetes manifests and rank tables;
a FILE of - is standard input. It runs nothing. What HCCL refuses is an error, and the exit status
is then 1; what is lost or harmful is a warning. --workload or --model adds the check of
HCCL_BUFFSIZE against the MoE floor.`,
		Example: `  hcclsim check --product a3 --env HCCL_OP_EXPANSION_MODE=AIV --env HCCL_EXEC_TIMEOUT=3600
  hcclsim check --topo a2-2x8.yaml --env "HCCL_ALGO=allreduce=level0:NA;level1:ring"
  hcclsim check --product a3 --workload deepseek-v3-decode --env HCCL_BUFFSIZE=2048 --format json`,
		RunE: f.run,
	}
	flags := command.Flags()
	flags.SortFlags = false
	flags.StringVar(&f.product, "product", "", "the `PRODUCT` that the job runs on, such as a3 or a2; --topo also gives it")
	registerTopo(flags, &f.topo)
	registerCosts(flags, &f.costs)
	flags.StringArrayVar(&f.env, "env", nil, "a variable as `NAME=VALUE`, which outranks the files; repeatable")
	flags.StringArrayVar(&f.envFiles, "env-file", nil, "the same as the argument `FILE`")
	flags.StringArrayVar(&f.config, "comm", nil, "a `KEY=VALUE` of one communicator's hccl_config, such as hccl_buffer_size=400; repeatable")
	flags.StringVar(&f.readAs, "read-as", "", "the `KIND` of file: shell, dotenv, docker-env, env-output or kubernetes (default by its name and text)")
	flags.StringVar(&f.model, "model", "", "the config.json or built-in `MODEL` of a vllm serve line, for the MoE floor")
	registerWorkload(flags, &f.workload)
	flags.StringVar(&f.rule, "moe-rule", "", "the MoE operator's `RULE`, such as a3-hierarchy (default the product's usual one)")
	f.output.register(flags)
	return command
}

func (f *checkFlags) run(command *cobra.Command, paths []string) error {
	var request check.Request
	if err := cmp.Or(f.output.check(), f.readTarget(command, &request)); err != nil {
		return err
	}
	if err := cmp.Or(f.readSettings(command, append(paths, f.envFiles...), &request), f.readJob(&request)); err != nil {
		return err
	}
	result, err := check.Run(command.Context(), request)
	if err != nil {
		return err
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
	switch {
	case f.product == "" && f.topo == "":
		return missingFlag("--product", "name one, such as a3 or a2, or give --topo")
	case f.topo == "" && f.costs != "":
		return missingFlag("--topo", "--costs needs it")
	}
	if f.product != "" {
		if err := parseFlag(&request.Product, "--product", f.product, model.ParseProduct); err != nil {
			return err
		}
	}
	if f.topo == "" {
		request.Release, err = releaseOn(command, request.Product)
		return err
	}
	if request.Cluster, err = openCluster(command, f.topo, f.costs); err != nil {
		return err
	}
	request.Product, request.Release = request.Cluster.Product(), request.Cluster.Release()
	return nil
}

func (f *checkFlags) readSettings(command *cobra.Command, paths []string, request *check.Request) (err error) {
	kinds := script.Formats()
	if request.Format = f.readAs; f.readAs != "" && !slices.Contains(kinds, f.readAs) {
		return input.InFlag(input.Unknown("kind of file", f.readAs, kinds), "--read-as")
	}
	if request.Vars, err = parseVars(f.env); err != nil {
		return input.InFlag(err, "--env")
	}
	if request.Config, err = parseVars(f.config); err != nil {
		return input.InFlag(err, "--comm")
	}
	for _, path := range paths {
		file, err := readLaunchFile(command.InOrStdin(), path)
		if err != nil {
			return err
		}
		request.Files = append(request.Files, file)
	}
	return nil
}

func (f *checkFlags) readJob(request *check.Request) error {
	if f.model != "" && f.workload != "" {
		return &input.Error{Field: "--model", Problem: "is named by the workload", Fix: "give only one of the two"}
	}
	if f.model != "" {
		m, err := workload.OpenModel(f.model)
		if err != nil {
			return input.InFlag(err, "--model")
		}
		request.Model = &m
	}
	if f.workload != "" {
		w, _, err := workload.Open(f.workload, request.Product)
		if err != nil {
			return err
		}
		request.Workload = &w
	}
	if f.rule != "" {
		family, _ := moe.FamilyOf(request.Product)
		rules, err := rulesFor([]string{f.rule}, family)
		if err != nil {
			return err
		}
		if len(rules) > 1 {
			return &input.Error{Field: "--moe-rule", Problem: "takes one rule here", Fix: "`hcclsim buffsize` compares them all"}
		}
		request.Rule = &rules[0]
	}
	return nil
}

// readLaunchFile keeps the bytes as they are, because a shell minds a carriage return.
func readLaunchFile(stdin io.Reader, path string) (file check.File, err error) {
	if path == "-" {
		data, err := input.ReadAll("stdin", stdin)
		return check.File{Name: "stdin", Data: data}, err
	}
	data, err := input.ReadRaw(path)
	return check.File{Name: path, Data: data}, err
}
