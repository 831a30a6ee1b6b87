package main

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"hcclsim/internal/atomicfile"
	"hcclsim/model/env"
	"hcclsim/reports"
)

// outputFlags are the flags of every command whose result can also be a page.
type outputFlags struct {
	format reports.Format
	report string
}

func (f *outputFlags) register(flags *pflag.FlagSet) {
	registerFormat(flags, &f.format)
	flags.StringVar(&f.report, "report", "", "also write a page to share, with its plots and data, in the folder `DIR`")
}

// checkReportFolder finds what would stop a page from being written, so that no work is lost to it.
func checkReportFolder(flags *pflag.FlagSet) error {
	if flag := flags.Lookup("report"); flag != nil && flag.Value.String() != "" {
		return reports.CheckFolder(flag.Value.String())
	}
	return nil
}

// onlyTable reports whether nothing but text for a reader is asked for.
func (f *outputFlags) onlyTable() bool {
	return f.format == reports.Table && f.report == ""
}

// write prints a report, and writes its folder if one was asked for.
func (f *outputFlags) write(command *cobra.Command, report reports.Report) error {
	if err := reports.Write(command.OutOrStdout(), f.format, report); err != nil || f.report == "" {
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

func flagWords(flag *pflag.Flag) (words []string) {
	name := "--" + flag.Name
	recorded, takesValue := flag.Value.(*recordedValue)
	switch {
	case takesValue:
		for _, text := range recorded.texts {
			words = append(words, name, env.Quote(text))
		}
		return words
	case flag.Value.String() == flag.NoOptDefVal:
		return []string{name}
	default:
		return []string{name + "=" + flag.Value.String()}
	}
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

// checkedOutput is standard output. It keeps its first failure, since cobra drops those of help and completion.
type checkedOutput struct {
	to  io.Writer
	err error
}

func (o *checkedOutput) Write(data []byte) (int, error) {
	if o.err != nil {
		return 0, o.err
	}
	n, err := o.to.Write(data)
	if failure, ok := errors.AsType[*fs.PathError](err); ok {
		err = failure.Err
	}
	if err != nil {
		o.err = fmt.Errorf("writing to standard output: %w", err)
	}
	return n, o.err
}
