package main

import (
	"io"
	"slices"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"hcclsim/internal/input"
	"hcclsim/model"
	"hcclsim/model/env"
	"hcclsim/planner/check"
)

// variableFlags give the job's environment variables.
type variableFlags struct {
	vars     []env.Var
	file     string
	inScript []env.Var // those of the job's own launch script, which the flags outrank
}

func (f *variableFlags) register(flags *pflag.FlagSet) {
	f.registerAs(flags, "an HCCL or NCCL variable of the job, as `NAME=VALUE`; repeatable. This shell's own are not read")
}

func (f *variableFlags) registerAs(flags *pflag.FlagSet, usage string) {
	repeatableVar(flags, &f.vars, env.ParseVar, "env", usage)
	flags.StringVar(&f.file, "env-file", "", "take the variables that change a prediction from a script, .env `FILE` or manifest; --env outranks it")
}

// read lays --env over --env-file. Also names what the command needs of the file besides the variables that change a prediction.
func (f *variableFlags) read(command *cobra.Command, product model.Product, also ...string) (check.Environment, error) {
	if !command.Flags().Changed("env-file") {
		return check.Environment{Vars: f.vars}, nil
	}
	file, err := readLaunchFile(command.InOrStdin(), f.file)
	if err != nil {
		return check.Environment{}, err
	}
	environment, err := check.Merge(product, f.vars, file, also...)
	note(command, environment.Notes...)
	return environment, err
}

// withScript lays the flags over the script's own variables.
func (f *variableFlags) withScript(command *cobra.Command, product model.Product) (check.Environment, error) {
	environment, err := f.read(command, product)
	if err != nil {
		return environment, input.InFlag(err, "--env-file")
	}
	for _, v := range f.inScript {
		if !slices.ContainsFunc(environment.Vars, func(given env.Var) bool { return given.Name == v.Name }) {
			environment.Vars = append(slices.Clip(environment.Vars), v)
		}
	}
	return environment, nil
}

// settings reads the variables as the product's library does, and tells the user of those that it would ignore.
func (f *variableFlags) settings(command *cobra.Command, product model.Product) (env.Settings, error) {
	environment, err := f.withScript(command, product)
	if err != nil {
		return env.Settings{}, err
	}
	settings, notes, err := env.Parse(product, environment.Vars)
	note(command, notes...)
	return settings, input.InFlag(environment.Locate(err), "--env")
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
