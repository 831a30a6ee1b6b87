package main

import (
	"bytes"
	"cmp"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"hcclsim/internal/input"
	"hcclsim/model"
	"hcclsim/model/env"
	"hcclsim/scenarios/launch"
	"hcclsim/scenarios/workload"
)

func registerArgs(flags *pflag.FlagSet, args *[]string) {
	repeatableVar(flags, args, func(text string) (string, error) { return text, nil }, "arg",
		"a `WORD` that the launch script is called with: the first is its $1; repeatable")
}

func (f *jobFlags) registerModel(flags *pflag.FlagSet) {
	flags.StringVar(&f.model, "model", "", "the config.json or built-in `MODEL`, where a launch script does not give its shape")
}

// jobSource is what --workload names: a workload file, or else the command of a launch script.
type jobSource struct {
	file  *workload.File
	line  *launch.Line
	model *workload.Model
}

// openSource reads --workload. It reads a file once, as that may be a pipe.
func (f jobFlags) openSource(command *cobra.Command) (source jobSource, err error) {
	data, err := input.ReadRaw(f.workload)
	if err != nil {
		var builtIn bool
		if source.file, builtIn, err = workload.OpenFile(f.workload); builtIn {
			note(command, "there is no file "+f.workload+", so the built-in workload is used")
		}
	} else if source.file, err = workload.Parse(f.workload, data); err != nil {
		return f.openScript(command, data, err)
	}
	return source, cmp.Or(err, f.refuseScriptFlags())
}

func (f jobFlags) refuseScriptFlags() error {
	switch {
	case f.model != "":
		return &input.Error{Field: "--model", Problem: "is decided by --workload, unless that is a launch script", Fix: leaveOut}
	case f.args != nil:
		return &input.Error{Field: "--arg", Problem: "applies only to a launch script", Fix: leaveOut}
	}
	return nil
}

// openScript takes the last command that starts a framework. Without one, a file that is no script has its fault as a workload.
func (f jobFlags) openScript(command *cobra.Command, data []byte, asWorkload error) (source jobSource, err error) {
	script, err := launch.ReadScript(f.workload, data, f.args)
	if len(script.Lines) == 0 {
		if !slices.Contains([]string{".sh", ".bash", ".env", ".slurm", ".sbatch"}, filepath.Ext(f.workload)) && !bytes.HasPrefix(data, []byte("#!")) {
			return source, asWorkload
		}
		return source, cmp.Or[error](err, script.Fault, &input.Error{
			File: f.workload, Problem: "has no command that starts vLLM, SGLang, Megatron or MindSpeed",
			Fix: "give the script that has one, or describe the job in a workload file",
		})
	}
	source.line = script.Lines[len(script.Lines)-1]
	if len(script.Lines) > 1 {
		note(command, fmt.Sprintf("%s starts %d jobs; the last is taken, at line %d", f.workload, len(script.Lines), source.line.Number()))
	}
	source.model, err = openModel(f.model)
	return source, cmp.Or(script.Fault, err)
}

func (s jobSource) readLine(product model.Product) (*launch.Job, error) {
	return s.line.Read(launch.Options{Product: product, Model: s.model})
}

// build counts the calls on a cluster of so many ranks; 0 leaves that to the file's own topology.
func (s jobSource) build(product model.Product, ranks int) (workload.Workload, error) {
	if s.line == nil {
		return s.file.BuildOn(product, ranks)
	}
	job, err := s.readLine(product)
	if err != nil {
		return workload.Workload{}, err
	}
	return job.Build(product, ranks)
}

// settings lays --env and --env-file over the script's own variables.
func (s jobSource) settings(command *cobra.Command, given variableFlags, product model.Product) (env.Settings, error) {
	return s.variables(command, given, product).settings(command, product)
}

// variables adds the script's own to those of the flags.
func (s jobSource) variables(command *cobra.Command, given variableFlags, product model.Product) *variableFlags {
	if s.line != nil {
		var notes []string
		given.inScript, notes = s.line.Variables(product)
		note(command, notes...)
	}
	return &given
}

// productAndRanks is what --topo or --product says of the cluster: Generic and 0 for what they do not.
func (f *clusterFlags) productAndRanks(command *cobra.Command) (model.Product, int, error) {
	if f.topo == "" {
		return *cmp.Or(f.product, new(model.Generic)), 0, nil
	}
	cluster, err := f.openCluster(command)
	if err != nil {
		return model.Generic, 0, err
	}
	return cluster.Product(), cluster.Ranks(), nil
}
