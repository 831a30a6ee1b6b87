package main

import (
	"cmp"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"hcclsim/calibrate/campaign"
	"hcclsim/internal/input"
	"hcclsim/model"
	"hcclsim/reports"
)

const mostRepeats = 100

// campaignFlags are the flags of `calibrate run`.
type campaignFlags struct {
	cluster                clusterFlags
	env                    variableFlags
	out, verify            string
	bin, hostFile          string
	launcher, launcherPath string
	launcherArgs           []string
	deadline               time.Duration
	request                campaign.Request
	format                 reports.Format
	dryRun, survey         bool
}

func newCalibrateRunCommand() *cobra.Command {
	var f campaignFlags
	command := &cobra.Command{
		Use:   "run --topo FILE",
		Short: "Measure the cluster with hccl_test, nccl-tests or PyTorch, or check a plan's gain on it",
		Long: `run chooses the hccl_test runs that tell the costs of this topology apart, starts them through
mpirun or srun, and keeps their logs in a folder. The same command resumes a campaign that failed
or was interrupted. On NVIDIA products it runs nccl-tests. It has been tested against stand-ins
for both, and has never met an NPU or a GPU.

With --survey it measures every server instead, alone and with two partners or more, in rounds of
runs that share no server. Give that folder to diagnose.

With --launcher torchrun it needs no MPI, compiler or ssh, and starts nothing: it writes a PyTorch
benchmark into the folder, and prints the command to start on each node. The same command then
reports on the folder. That benchmark has been tested on gloo alone.`,
		Example: `  hcclsim calibrate run --topo a2.yaml --dry-run --launcher mpich
  hcclsim calibrate run --topo a2.yaml --dry-run --launcher srun --repeats 5 --max-size 256MiB`,
		Args: onlyFlags,
		RunE: func(command *cobra.Command, _ []string) error { return f.run(command) },
	}
	flags := command.Flags()
	flags.SortFlags = false
	f.cluster.registerTopo(flags)
	flags.StringVar(&f.out, "out", "", "the folder `DIR` for the logs (default campaign, survey or verification)")
	flags.BoolVar(&f.survey, "survey", false, "measure every server and leaf, many pairs at once, for diagnose")
	flags.BoolVar(&f.dryRun, "dry-run", false, "start nothing, and print the campaign as a shell script")
	flags.StringVar(&f.verify, "verify", "",
		"measure the setting of a plan's JSON `FILE` against the default, on the plan's topology unless --topo is given")
	flags.StringVar(&f.bin, "bin", "", "the folder `DIR` of the benchmark's programs on every host (for hccl_test, default $ASCEND_HOME_PATH/tools/hccl_test/bin)")
	flags.StringVar(&f.hostFile, "hostfile", "", "a `FILE` of the servers in the topology's order (default this machine, or srun's allocation)")
	flags.StringVar(&f.launcher, "launcher", "", "the launcher's `KIND`: mpich, openmpi, srun or torchrun (default detected)")
	flags.StringVar(&f.launcherPath, "launcher-path", "", "the launcher's `PROGRAM` (default mpirun, or else srun, on the PATH)")
	flags.StringArrayVar(&f.launcherArgs, "launcher-arg", nil, "one more `WORD` for the launcher, as in --launcher-arg=--mpi=pmix; repeatable")
	f.env.register(flags)
	registerDType(flags, &f.request.DType)
	valueVar(flags, &f.request.MaxSize, parseMaxSize, "max-size", "1GiB", "the largest `SIZE` to measure")
	valueVar(flags, &f.request.Repeats, between(1, mostRepeats), "repeats", "3", "the `NUMBER` of times that each run is made, to measure noise")
	valueVar(flags, &f.deadline, parseDeadline, "deadline", "",
		"end a run after this `TIME`, such as 90s or 10min (default 5min and ten times its predicted calls)")
	registerFormat(flags, &f.format)
	return command
}

func (f *campaignFlags) run(command *cobra.Command) error {
	site, err := f.site()
	if err != nil {
		return err
	}
	if f.launcher == campaign.Torchrun {
		f.request.Suite = campaign.PyTorch
	}
	design, folder := f.design, cmp.Or(f.out, "campaign")
	if f.survey {
		folder = cmp.Or(f.out, "survey")
	}
	if f.verify != "" {
		design, folder = f.designVerification, cmp.Or(f.out, "verification")
	}
	c, err := design(command)
	if err != nil {
		return err
	}
	if f.request.Suite == campaign.PyTorch {
		return f.writeBenchmark(command, c, folder, site)
	}
	if f.bin == "" && c.Benchmark == campaign.NCCLTests {
		return &input.Error{
			Field: "--bin", Problem: "is required, as nccl-tests has no usual place",
			Fix: "build it with MPI=1, and name its build folder",
		}
	}
	if f.dryRun {
		return f.printScript(command, c, folder, site)
	}
	if err := c.Resume(folder); err != nil {
		return err
	}
	if len(c.Finished()) < len(c.Runs) {
		if err := f.execute(command, c, folder, &site); err != nil {
			return err
		}
	}
	return f.report(command, c, c.Status(folder, site))
}

func parseMaxSize(text string) (model.Bytes, error) {
	size, err := model.ParseBytes(text)
	if err == nil && size < campaign.LeastMaxSize {
		err = &input.Error{Problem: "is too small to tell rates from latencies", Fix: "give at least " + campaign.LeastMaxSize.String()}
	}
	return size, err
}

func parseDeadline(text string) (time.Duration, error) {
	limit, err := parseDuration(text)
	const year = 365 * 24 * 3600 * model.Second
	if err == nil && (limit < model.Second || limit > year) {
		err = &input.Error{Problem: "is not between a second and a year", Fix: "give a time such as 90s or 10min"}
	}
	return time.Duration(limit/model.Microsecond) * time.Microsecond, err
}

// site lacks the launcher, which a finished campaign does not need.
func (f *campaignFlags) site() (site campaign.Site, err error) {
	site = campaign.Site{LauncherArgs: f.launcherArgs, Deadline: f.deadline}
	if f.hostFile != "" {
		if site.Hosts, err = campaign.ReadHosts(f.hostFile); err != nil {
			return site, input.InFlag(err, "--hostfile")
		}
	}
	site.BinDir, err = filepath.Abs(cmp.Or(f.bin, campaign.HCCLTestFolder(os.Getenv("ASCEND_HOME_PATH"))))
	return site, err
}

func (f *campaignFlags) design(command *cobra.Command) (*campaign.Campaign, error) {
	cluster, err := f.cluster.openCluster(command)
	if err != nil {
		return nil, err
	}
	request := f.request
	if request.Fixed, err = f.env.settings(command, cluster.Product()); err != nil {
		return nil, err
	}
	progress, stop := showProgress(command.ErrOrStderr())
	defer stop()
	request.Progress = progress
	if f.survey {
		return campaign.Survey(command.Context(), cluster, request)
	}
	return campaign.Design(command.Context(), cluster, request)
}

func (f *campaignFlags) designVerification(command *cobra.Command) (*campaign.Campaign, error) {
	if err := refuseFlags(command, "does not apply to --verify", "the plan says what is measured", "dtype", "max-size", "survey"); err != nil {
		return nil, err
	}
	if f.request.Repeats < 2 {
		return nil, &input.Error{Field: "--repeats", Problem: "is too few to tell a gain from noise", Fix: fmt.Sprintf("give 2 to %d", mostRepeats)}
	}
	plan, err := campaign.ReadPlan(f.verify)
	if err != nil {
		return nil, err
	}
	where := f.cluster
	where.topo, where.release = cmp.Or(where.topo, plan.Inputs.Topology), cmp.Or(where.release, plan.Inputs.CANN)
	cluster, err := where.openCluster(command)
	if err != nil {
		return nil, err
	}
	settings, err := f.env.settings(command, cluster.Product())
	if err != nil {
		return nil, err
	}
	if tuning := settings.Vars(); len(tuning) > 0 {
		return nil, &input.Error{Field: "--env", Problem: tuning[0].Name + " would change what the plan predicted", Fix: "give it to `plan` instead"}
	}
	c, leftOut, err := plan.Campaign(cluster, f.request.Suite, f.request.Repeats)
	for _, op := range leftOut {
		note(command, op.String()+" is left out, as the benchmark cannot run it here")
	}
	return c, err
}

func (f *campaignFlags) printScript(command *cobra.Command, c *campaign.Campaign, folder string, site campaign.Site) (err error) {
	if f.launcher != "" {
		site.Launcher, err = campaign.NameLauncher(f.launcher, f.launcherPath)
	} else if site.Launcher, err = campaign.FindLauncher(command.Context(), "", f.launcherPath); err == nil {
		note(command, "the script is for this machine's "+site.Launcher.Name()+"; --launcher names another")
		site.Launcher, err = campaign.NameLauncher(site.Launcher.Name(), f.launcherPath)
	}
	if err != nil {
		return err
	}
	if err := f.inherit(command, c, &site, nil); err != nil {
		return err
	}
	script, err := c.Script(folder, site)
	if err != nil {
		return err
	}
	note(command, c.Estimate().String())
	_, err = command.OutOrStdout().Write(script)
	return err
}

// writeBenchmark leaves the runs to the user's own job, so unfinished ones are no error unless they have failed.
func (f *campaignFlags) writeBenchmark(command *cobra.Command, c *campaign.Campaign, folder string, site campaign.Site) error {
	if err := refuseFlags(command, "does not apply to --launcher torchrun",
		"leave it out: this only writes a benchmark, which you start on each node", "bin", "hostfile", "dry-run"); err != nil {
		return err
	}
	if err := cmp.Or(f.inherit(command, c, &site, nil), c.Resume(folder)); err != nil {
		return err
	}
	if len(c.Finished()) == len(c.Runs) {
		return f.report(command, c, c.Status(folder, site))
	}
	if err := c.WriteBenchmark(folder, site); err != nil {
		return err
	}
	note(command, "the whole campaign is "+c.Estimate().String())
	status, start := c.Status(folder, site), c.TorchrunStart(folder, cmp.Or(f.launcherPath, campaign.Torchrun), f.launcherArgs)
	status.Start = &start
	return f.report(command, c, status)
}

func (f *campaignFlags) execute(command *cobra.Command, c *campaign.Campaign, folder string, site *campaign.Site) (err error) {
	// A run has a process group of its own, so it would outlive a closed terminal or a scheduler's signal.
	ctx, stop := signal.NotifyContext(command.Context(), syscall.SIGTERM)
	defer stop()
	if !signal.Ignored(syscall.SIGHUP) { // as it is under nohup
		ctx, stop = signal.NotifyContext(ctx, syscall.SIGHUP)
		defer stop()
	}
	if site.Launcher, err = campaign.FindLauncher(ctx, f.launcher, f.launcherPath); err != nil {
		return err
	}
	if err := f.inherit(command, c, site, os.Environ()); err != nil {
		return err
	}
	return c.Execute(ctx, folder, *site, func(line string) { say(command.ErrOrStderr(), "%s", line) })
}

// inherit lays the --env variables that the runs do not set themselves over environ, and tells of those that get lost.
func (f *campaignFlags) inherit(command *cobra.Command, c *campaign.Campaign, site *campaign.Site, environ []string) error {
	for _, given := range f.env.vars {
		environ = slices.DeleteFunc(environ, func(entry string) bool { return strings.HasPrefix(entry, given.Name+"=") })
		if _, set := c.Runs[0].Env[given.Name]; !set {
			environ = append(environ, given.String())
		}
	}
	site.Environ = environ
	removed, err := c.Removed(*site)
	if len(removed) > 0 {
		note(command, "the runs do not inherit "+strings.Join(removed, ", "))
	}
	return err
}

// report fails if a run did. Runs that only lack hosts fail a verification or a survey, which needs them all.
func (f *campaignFlags) report(command *cobra.Command, c *campaign.Campaign, status campaign.Status) error {
	var report reports.Report = reports.Campaign{Topology: f.cluster.topo, Status: status}
	if f.verify != "" {
		gains, err := c.Gains()
		if err != nil {
			return err
		}
		report = reports.Verification{Status: status, Ops: gains}
	}
	if err := reports.Write(command.OutOrStdout(), f.format, report); err != nil {
		return err
	}
	if status.Start != nil {
		if len(status.Failures) > 0 {
			return fmt.Errorf("%d of %d runs have failed; starting the benchmark again resumes", len(status.Failures), status.Runs)
		}
		return nil
	}
	if missing := status.Runs - status.Finished; missing > status.NeedHosts || missing > 0 && (f.verify != "" || f.survey || status.Finished == 0) {
		return fmt.Errorf("%d of %d runs are unfinished; the same command resumes", missing, status.Runs)
	}
	return nil
}
