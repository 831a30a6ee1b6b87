// Command hcclsim simulates HCCL's collectives on Ascend clusters, and plans their settings.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"runtime"
	"runtime/debug"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"hcclsim/internal/input"
)

// The exit statuses other than success.
const (
	exitFailure     = 1
	exitUsage       = 2
	exitInterrupted = 130 // as a shell reports SIGINT
)

func main() {
	postponeFirstCollection()
	os.Exit(run(os.Args[1:], os.Stdout, os.Stderr))
}

// postponeFirstCollection lets the heap reach 16 MiB rather than 4, since collecting costs a short command a quarter of its time.
func postponeFirstCollection() {
	if os.Getenv("GOGC") != "" {
		return
	}
	usual := debug.SetGCPercent(400)
	runtime.AddCleanup(new(*int), func(percent int) { debug.SetGCPercent(percent) }, usual)
}

// run runs one command line, and returns its exit status.
func run(args []string, stdout, stderr io.Writer) int {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	// A closed pipe is then a failed write, which ends a campaign in order. Children would inherit signal.Ignore.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	context.AfterFunc(ctx, stop) // a second Ctrl-C ends the process at once
	return runUntil(ctx, args, stdout, stderr)
}

func runUntil(ctx context.Context, args []string, stdout, stderr io.Writer) int {
	root := newRootCommand()
	root.SetArgs(append([]string{}, args...)) // cobra reads os.Args in place of nil
	output := &checkedOutput{to: stdout}
	root.SetOut(output)
	root.SetErr(stderr)
	// Whatever cobra refuses before it reaches this hook is a fault of usage.
	parsed := false
	root.PersistentPreRunE = func(command *cobra.Command, _ []string) error {
		parsed = true
		if err := refuseSecondValues(command.Flags()); err != nil {
			return err
		}
		return checkReportFolder(command.Flags())
	}

	command, err := root.ExecuteContextC(ctx)
	if output.err != nil {
		parsed, err = true, output.err
	}
	fault, badInput := errors.AsType[*input.Error](err)
	if badInput {
		inFlagWords(fault, command.Flags())
	}
	switch {
	case err == nil:
		return 0
	case errors.Is(err, context.Canceled):
		say(stderr, "hcclsim: interrupted")
		return exitInterrupted
	case !parsed && (!badInput || fault.Field == ""): // a bad value's error has its own fix
		say(stderr, "hcclsim: %v\nSee `%s --help`.", err, command.CommandPath())
		return exitUsage
	case badInput:
		say(stderr, "hcclsim: %v", err)
		return exitUsage
	default:
		say(stderr, "hcclsim: %v", err)
		return exitFailure
	}
}

func newRootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:   "hcclsim",
		Short: "Simulate HCCL's collectives on an Ascend cluster, and plan their settings",
		Long: `hcclsim works out what HCCL would run for a collective on your cluster, replays it on a model
of the links, and says which settings would help. It needs no NPU.`,
		Example: `  hcclsim plan --topo a3.yaml
  hcclsim simulate --topo a3.yaml --op allreduce --size 256MiB
  hcclsim topo init --product a3 --out cluster.yaml`,
		Version:       version(),
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.SetUsageTemplate(strings.ReplaceAll(root.UsageTemplate(), ".FlagUsages ", ".FlagUsagesWrapped 120 "))
	root.SetFlagErrorFunc(explainFlagError)
	root.AddCommand(
		newPlanCommand(), newSimulateCommand(), newWorkloadCommand(), newLayoutCommand(), newBuffsizeCommand(), newOverlapCommand(), newRetryCommand(),
		newCheckCommand(), newDiagnoseCommand(), newValidateCommand(), newTopoCommand(), newScheduleCommand(), newCalibrateCommand(), newSchemaCommand(), newCompletionCommand(),
	)
	root.Flags().Bool("version", false, "print the version") // cobra would also take -v, which reads as verbose
	recordValues(root)
	offerCompletions(root)
	return root
}

func newCalibrateCommand() *cobra.Command {
	command := &cobra.Command{
		Use:     "calibrate",
		Short:   "Measure your cluster with hccl_test, and fit the costs to it",
		Example: `  hcclsim calibrate run --topo a2.yaml --dry-run --launcher mpich`,
		RunE:    needSubcommand,
	}
	command.AddCommand(newCalibrateRunCommand(), newFitCommand())
	return command
}

// version is the module's version, which the go command derives from the commit.
func version() string {
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" {
		return info.Main.Version
	}
	return "(devel)"
}

// say writes a line to standard error, where a failure to write has nowhere left to be reported.
func say(stderr io.Writer, format string, args ...any) {
	for line := range strings.SplitSeq(fmt.Sprintf(format, args...), "\n") {
		_, _ = fmt.Fprintln(stderr, input.Printable(strings.ReplaceAll(line, "\t", "  ")))
	}
}

// note tells the user something that is no part of the result.
func note(command *cobra.Command, texts ...string) {
	for _, text := range texts {
		say(command.ErrOrStderr(), "note: %s", text)
	}
}
