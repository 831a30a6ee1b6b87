package main

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"hcclsim/internal/input"
	"hcclsim/model/env"
)

// explainFlagError names the flag of a bad value as every other error does, and suggests the nearest flag for an unknown one.
func explainFlagError(command *cobra.Command, err error) error {
	if invalid, ok := errors.AsType[*pflag.InvalidValueError](err); ok {
		cause := invalid.Unwrap()
		if number, ok := errors.AsType[*strconv.NumError](cause); ok && invalid.GetFlag().NoOptDefVal == "" {
			cause = &input.Error{Problem: fmt.Sprintf("%q is no number that can be used", number.Num), Fix: "give a whole number"}
		}
		return input.InFlag(cause, "--"+invalid.GetFlag().Name)
	}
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

// recordedValue keeps the texts that a flag was given, of which pflag keeps only the last.
type recordedValue struct {
	pflag.Value
	texts []string
}

func (v *recordedValue) Set(text string) error {
	v.texts = append(v.texts, text)
	return v.Value.Set(text)
}

// recordValues wraps every flag that takes a value, in the command and in those below it.
func recordValues(command *cobra.Command) {
	command.Flags().VisitAll(func(flag *pflag.Flag) {
		if flag.NoOptDefVal == "" {
			flag.Value = &recordedValue{Value: flag.Value}
			if flag.DefValue == "[]" { // which help would show, as it no longer knows the flag for a list
				flag.DefValue = ""
			}
		}
	})
	for _, sub := range command.Commands() {
		recordValues(sub)
	}
}

func isCommaList(flag *pflag.Flag) bool { return strings.HasSuffix(flag.Value.Type(), "Slice") }

// refuseSecondValues refuses a flag that takes one value, and was given two different ones. Set cannot do it, as completion parses a line twice.
func refuseSecondValues(flags *pflag.FlagSet) (err error) {
	flags.Visit(func(flag *pflag.Flag) {
		recorded, ok := flag.Value.(*recordedValue)
		if !ok || isCommaList(flag) || strings.HasSuffix(flag.Value.Type(), "Array") {
			return
		}
		if texts := slices.Compact(slices.Clone(recorded.texts)); len(texts) > 1 && err == nil {
			fix := "keep one of the two"
			if flag.Name == "topo" && flags.Lookup("vary") != nil {
				fix += ", or compare them with --vary " + env.Quote("topo="+strings.Join(texts, ","))
			} else if flag.Name == "topo" {
				fix += "; workload, simulate and plan compare topologies with --vary topo=A,B"
			}
			err = &input.Error{Field: "--" + flag.Name, Problem: fmt.Sprintf("is given twice, as %q and %q", texts[0], texts[1]), Fix: fix}
		}
	})
	return err
}

// inFlagWords renames the field of a library's error to the flag that gave it: top_k becomes --top-k.
func inFlagWords(err *input.Error, flags *pflag.FlagSet) {
	name := strings.ReplaceAll(err.Field, "_", "-")
	if name == "topology" {
		name = "topo"
	}
	if err.File == "" && flags.Lookup(name) != nil {
		err.Field = "--" + name
	}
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
