package main

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"hcclsim/algorithms"
	"hcclsim/algorithms/custom"
	"hcclsim/internal/input"
	"hcclsim/model"
	"hcclsim/planner/versus"
	"hcclsim/scenarios"
)

type scheduleFlags struct {
	ops                  []model.Op
	ranks, servers, root int
	out                  string
}

func newScheduleCommand() *cobra.Command {
	var f scheduleFlags
	command := &cobra.Command{
		Use:   "schedule NAME",
		Short: "Print an algorithm as a schedule file, from which to write your own",
		Long: `schedule prints a built-in algorithm for one count of ranks, or the example bruck4, which is written for
any. Edit the file, and give it to simulate --schedule, which proves it before it times it.

A file lists steps under each op. The data has a slice for each of the n ranks. In a step, each rank r sends
the slices that it held when the step began, and the receives are implied:

  allgather:
    - repeat: n - 1                   # k counts from 0
      transfers:
        - {to: r + 1, slices: r - k}  # also from, if, and reduce: true to add on arrival

Values are whole-number expressions as in C, in n, r, k, to and root, with min, max, pow and log(x, base).
Division rounds down, log rounds up, and ranks and slices wrap round. run(first, count, stride) lists several,
and part(slices, 0, 1/2) is the first half of each. hcclsim schema schedule describes every key.`,
		Example: `  hcclsim schedule bruck4
  hcclsim schedule NHR --op allreduce --ranks 8`,
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) != 1 {
				return &input.Error{Problem: "name one algorithm", Fix: "use one of " + strings.Join(scheduleNames(), ", ")}
			}
			return nil
		},
		ValidArgs: scheduleNames(),
		RunE: func(command *cobra.Command, args []string) error {
			text, err := f.print(command, args[0])
			if err != nil {
				return err
			}
			return writeNewFile(command, f.out, text, "edit it, and compare it with `simulate --schedule "+f.out+",NHR`")
		},
	}
	flags := command.Flags()
	flags.SortFlags = false
	valueVar(flags, &f.ranks, between(2, custom.MostPrinted), "ranks", "", "the `COUNT` of ranks; as level1, that is the servers of one superpod")
	listVar(flags, &f.ops, parseOps, "op", "", "the `OPS` to print, with those that level1 runs for them (default all that the algorithm has)")
	flags.IntVar(&f.root, "root", 0, "the root's `RANK`")
	valueVar(flags, &f.servers, between(1, custom.MostPrinted), "servers", "1", "the `COUNT` of servers that share the ranks, for pipeline and AHC")
	registerNewFile(flags, &f.out)
	return command
}

func (f *scheduleFlags) print(command *cobra.Command, name string) ([]byte, error) {
	if example, ok := scenarios.Schedule(name); ok {
		return example.Text, refuseFlags(command, "does not apply to "+name+", which is printed as it is written", leaveOut, "ranks", "op", "root", "servers")
	}
	switch _, builtIn := builtInSchedule(name); {
	case !builtIn:
		return nil, input.Unknown("schedule", name, scheduleNames())
	case f.ranks == 0:
		return nil, missingFlag("--ranks", "give the count to write it for, as in --ranks 8")
	case f.servers > f.ranks:
		return nil, &input.Error{Field: "--servers", Problem: "is more than the ranks", Fix: "give each server a rank"}
	}
	servers := make([]int, f.servers)
	for rank := range f.ranks {
		servers[rank%f.servers]++
	}
	algorithm, err := algorithms.Named(name, servers, nil)
	if fault, ok := errors.AsType[*input.Error](err); ok {
		if strings.Contains(fault.Problem, "servers") {
			fault.Fix = "say with --servers how many share the ranks"
		}
		return nil, fault
	}
	if len(f.ops) == len(model.Ops()) {
		f.ops = nil
	}
	return custom.Print(algorithm, f.ops, f.ranks, f.root)
}

func scheduleNames() []string { return append(algorithms.BareNames(), scenarios.ScheduleNames()...) }

func builtInSchedule(name string) (string, bool) {
	names := algorithms.BareNames()
	if i := slices.IndexFunc(names, func(known string) bool { return strings.EqualFold(known, name) }); i >= 0 {
		return names[i], true
	}
	return "", false
}

// openSchedules reads the values of --schedule. Each is a comma list, unless it is the path of a file.
func openSchedules(values []string) (schedules []versus.Schedule, err error) {
	for _, value := range slices.Compact(slices.Clone(values)) {
		names := strings.Split(value, ",")
		if _, err := os.Stat(value); err == nil {
			names = []string{value}
		}
		for _, name := range names {
			if name = strings.TrimSpace(name); name == "" {
				continue
			}
			s, err := openSchedule(name)
			if err != nil {
				return nil, err
			}
			schedules = append(schedules, s)
		}
	}
	return schedules, nil
}

// openSchedule takes a built-in algorithm before a file of the same name, and a file before an example.
func openSchedule(name string) (s versus.Schedule, err error) {
	if builtIn, ok := builtInSchedule(name); ok {
		return versus.Schedule{Name: builtIn}, nil
	}
	file, isExample := scenarios.Schedule(name)
	info, err := os.Stat(name)
	switch missing := errors.Is(err, fs.ErrNotExist); {
	case isExample && (missing || err == nil && info.IsDir()):
	case missing && filepath.Ext(name) == "" && filepath.Base(name) == name:
		return s, input.InFlag(input.Unknown("schedule", name, scheduleNames()), "--schedule")
	default:
		file.Name = name
		if file.Text, err = input.ReadText(name); err != nil {
			return s, err
		}
	}
	algorithm, err := custom.Read(file.Name, file.Text)
	if err != nil {
		return s, err
	}
	return versus.Schedule{Name: algorithm.Name(), Path: file.Name, Algorithm: algorithm}, nil
}
