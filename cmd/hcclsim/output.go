package main

import (
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"hcclsim/internal/atomicfile"
	"hcclsim/internal/input"
	"hcclsim/model/env"
	"hcclsim/reports"
)

// outputFlags are the flags of every command whose result can also be a page.
type outputFlags struct {
	format, report string
}

func (f *outputFlags) register(flags *pflag.FlagSet) {
	registerFormat(flags, &f.format)
	flags.StringVar(&f.report, "report", "", "also write a page to share, with its plots and data, in the folder `DIR`")
}

// check finds what would stop write, so that no work is lost to it.
func (f *outputFlags) check() error {
	if _, err := reports.ParseFormat(f.format); err != nil {
		return input.InFlag(err, "--format")
	}
	if f.report == "" {
		return nil
	}
	return reports.CheckFolder(f.report)
}

// onlyTable reports whether nothing but text for a reader is asked for.
func (f *outputFlags) onlyTable() bool {
	format, _ := reports.ParseFormat(f.format)
	return format == reports.Table && f.report == ""
}

// write prints a report, and writes its folder if one was asked for.
func (f *outputFlags) write(command *cobra.Command, report reports.Pageable) error {
	format, err := reports.ParseFormat(f.format)
	if err != nil {
		return input.InFlag(err, "--format")
	}
	if err := reports.Write(command.OutOrStdout(), format, report); err != nil || f.report == "" {
		return err
	}
	if err := reports.WriteFolder(f.report, reports.Origin{Version: version(), Command: commandLine(command)}, report); err != nil {
		return err
	}
	note(command, "wrote "+filepath.Join(f.report, reports.PageName))
	return nil
}

// commandLine is a command that makes the same report. It names no particular folder and no
// format, so that the page's bytes depend on the question alone.
func commandLine(command *cobra.Command) string {
	words := []string{command.CommandPath()}
	command.Flags().VisitAll(func(flag *pflag.Flag) {
		if flag.Changed && flag.Name != "report" && flag.Name != "format" {
			words = append(words, flagWords(flag)...)
		}
	})
	words = append(words, "--report DIR")
	if command.ArgsLenAtDash() >= 0 {
		words = append(words, "--")
	}
	for _, arg := range command.Flags().Args() {
		words = append(words, env.Quote(arg))
	}
	return strings.Join(words, " ")
}

func flagWords(flag *pflag.Flag) []string {
	name, values := "--"+flag.Name, []string{flag.Value.String()}
	if flag.NoOptDefVal != "" {
		if values[0] == flag.NoOptDefVal {
			return []string{name}
		}
		return []string{name + "=" + env.Quote(values[0])}
	}
	if list, ok := flag.Value.(pflag.SliceValue); ok {
		if values = list.GetSlice(); flag.Value.Type() != "stringArray" {
			values = []string{strings.Join(values, ",")}
		}
	}
	var words []string
	for _, value := range values {
		words = append(words, name, env.Quote(value))
	}
	return words
}

// writeNewFile writes to a file that must not exist yet, and tells the user the next step. With no path, it prints.
func writeNewFile(command *cobra.Command, path string, text []byte, next string) (err error) {
	if path == "" {
		_, err = command.OutOrStdout().Write(text)
	} else if err = atomicfile.Create(path, text); err == nil {
		note(command, "wrote "+path+"; "+next)
	}
	return err
}
