package main

import (
	"errors"
	"slices"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"hcclsim/internal/input"
	"hcclsim/model"
	"hcclsim/model/env"
	"hcclsim/planner/check"
)

const envFileFlag = "env-file"

// registerEnvFile adds the flag that givenVars and parseSettings look for. also names what
// the command reads besides the variables that change a prediction.
func registerEnvFile(flags *pflag.FlagSet, also ...string) {
	flags.String(envFileFlag, "", "take the variables that change a prediction from a script, .env `FILE` or manifest; --env outranks it")
	flags.Lookup(envFileFlag).Annotations = map[string][]string{envFileFlag: also}
}

func parseVars(texts []string) ([]env.Var, error) {
	vars := make([]env.Var, len(texts))
	for i, text := range texts {
		var err error
		if vars[i], err = env.ParseVar(text); err != nil {
			return nil, err
		}
	}
	return vars, nil
}

// givenVars lays NAME=VALUE texts over --env-file. fromFile is those of the file that still count.
func givenVars(command *cobra.Command, product model.Product, texts []string) (vars []env.Var, fromFile []check.Setting, err error) {
	if vars, err = parseVars(texts); err != nil || !command.Flags().Changed(envFileFlag) {
		return vars, nil, input.InFlag(err, "--env")
	}
	file, err := readLaunchFile(command.InOrStdin(), command.Flag(envFileFlag).Value.String())
	if err != nil {
		return nil, nil, err
	}
	if fromFile, err = check.Variables(product, file, command.Flag(envFileFlag).Annotations[envFileFlag]...); err != nil {
		return nil, nil, err
	}
	if len(fromFile) == 0 {
		note(command, file.Name+" hands its job no variable that changes a prediction on "+product.String())
	}
	fromFile = slices.DeleteFunc(fromFile, func(v check.Setting) bool {
		return slices.ContainsFunc(vars, func(given env.Var) bool { return given.Name == v.Name })
	})
	for _, v := range fromFile {
		if !v.Known {
			return nil, nil, &input.Error{File: file.Name, Line: v.Line, Field: v.Name, Problem: "is not known without running the file", Fix: "give its value with --env"}
		}
		if v.Conditional {
			note(command, v.Name+" depends on a branch of "+file.Name+", and is taken as "+v.Value)
		}
		vars = append(vars, v.Var)
	}
	return vars, fromFile, nil
}

// parseSettings reads --env-file and NAME=VALUE texts, and tells the user of those that HCCL would ignore.
func parseSettings(command *cobra.Command, product model.Product, texts []string) (env.Settings, error) {
	vars, fromFile, err := givenVars(command, product, texts)
	if err != nil {
		return env.Settings{}, err
	}
	settings, notes, err := env.Parse(product, vars)
	for _, text := range notes {
		note(command, text)
	}
	if bad, ok := errors.AsType[*input.Error](err); ok {
		if i := slices.IndexFunc(fromFile, func(v check.Setting) bool { return v.Name == bad.Field }); i >= 0 {
			bad.File, bad.Line = command.Flag(envFileFlag).Value.String(), fromFile[i].Line
		}
	}
	return settings, err
}
