package main

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"hcclsim/internal/input"
)

// suggestFlag adds the nearest known flag to the error for an unknown one.
func suggestFlag(command *cobra.Command, err error) error {
	unknown, ok := errors.AsType[*pflag.NotExistError](err)
	if !ok {
		return err
	}
	var known []string
	command.Flags().VisitAll(func(flag *pflag.Flag) { known = append(known, flag.Name) })
	if near, ok := input.Closest(unknown.GetSpecifiedName(), known); ok {
		return fmt.Errorf("%w; did you mean --%s?", err, near)
	}
	return err
}

// onlyFlags refuses a stray argument, most often a file without its flag or a size with a space in it.
func onlyFlags(_ *cobra.Command, args []string) error {
	if len(args) == 0 {
		return nil
	}
	return &input.Error{
		Problem: fmt.Sprintf("unexpected argument %q", args[0]),
		Fix:     "put a flag before every value, as in --topo a3.yaml, and quote values that hold spaces",
	}
}

// needSubcommand is the action of a command that only groups others.
func needSubcommand(command *cobra.Command, args []string) error {
	if len(args) == 0 {
		return command.Help()
	}
	var known []string
	for _, sub := range command.Commands() {
		known = append(known, sub.Name())
	}
	return input.Unknown(command.Name()+" command", args[0], known)
}

func missingFlag(flag, fix string) error {
	return &input.Error{Field: flag, Problem: "is required", Fix: fix}
}

// parseFlag stores a flag's parsed value, and names the flag if the value is bad.
func parseFlag[T any](into *T, flag, text string, parse func(string) (T, error)) (err error) {
	*into, err = parse(text)
	return input.InFlag(err, flag)
}

// oneWord accepts exactly one of the command's ValidArgs.
func oneWord(what string) cobra.PositionalArgs {
	return func(command *cobra.Command, args []string) error {
		if len(args) != 1 {
			return &input.Error{Problem: "name one " + what, Fix: "use one of " + strings.Join(command.ValidArgs, ", ")}
		}
		if !slices.Contains(command.ValidArgs, args[0]) {
			return input.Unknown(what, args[0], command.ValidArgs)
		}
		return nil
	}
}

// refuseFlags rejects the first of the named flags that was set.
func refuseFlags(command *cobra.Command, problem, fix string, names ...string) error {
	if i := slices.IndexFunc(names, command.Flags().Changed); i >= 0 {
		return &input.Error{Field: "--" + names[i], Problem: problem, Fix: fix}
	}
	return nil
}

// The usual fixes for a flag that is refused.
const (
	leaveOut = "leave it out"
	dropOne  = "drop one of the two"
)

// needsFlag refuses flags that would do nothing without another.
func needsFlag(flags *pflag.FlagSet, needed string, dependants ...string) error {
	for _, name := range dependants {
		if flags.Changed(name) && !flags.Changed(needed) {
			return &input.Error{Field: "--" + name, Problem: "does nothing alone", Fix: "give --" + needed + " too"}
		}
	}
	return nil
}
