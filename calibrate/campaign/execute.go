package campaign

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"hcclsim/internal/atomicfile"
	"hcclsim/internal/input"
)

// patience is how many runs, or whole rounds of a survey, may fail in a row before the fault is taken to be the site's.
const patience = 3

// Execute starts each unfinished run that the site has the servers for, and records it in the folder at once.
// A run that fails is recorded in its Attempts, and is no error. Tell hears of the progress, a line at a time.
func (c *Campaign) Execute(ctx context.Context, dir string, site Site, tell func(string)) error {
	bench, err := c.benchmark()
	if err != nil {
		return err
	}
	if c.IsSurvey() {
		if site, err = site.forSurvey(); err != nil {
			return err
		}
	}
	if err := c.checkBinaries(bench, site); err != nil {
		return err
	}
	release, err := c.claim(dir)
	if err != nil {
		return err
	}
	defer release()
	if c.IsSurvey() {
		if err := c.recordNames(dir, site.hosts()); err != nil {
			return err
		}
	}
	e := executor{campaign: c, bench: bench, dir: dir, site: site, inherited: site.inherit(bench)}
	entry, err := mark(dir)
	if err != nil {
		return err
	}
	if err := refuseLeftovers(ctx, dir, entry); err != nil {
		return err
	}
	e.inherited.environ = append(e.inherited.environ, entry)
	return e.work(ctx, c.queue(site), tell)
}

func (e *executor) work(ctx context.Context, queue []*Run, tell func(string)) error {
	tell(fmt.Sprintf("through %s, %v", e.site.Launcher.Name(), estimateOf(queue)))
	rounds, done, failures := inRounds(queue), 0, 0
	for i, round := range rounds {
		var group errgroup.Group
		for _, run := range round {
			group.Go(func() error { return e.attempt(ctx, run) })
		}
		if err := cmp.Or(group.Wait(), ctx.Err()); err != nil {
			return err
		}
		failures++
		for _, run := range round {
			done++
			tell(fmt.Sprintf("[%d/%d] %s (%s): %s", done, len(queue), run.Name, run.Purpose, cmp.Or(run.problem(), "done")))
			if run.Log != "" {
				failures = 0
			}
		}
		if failures == patience && i+1 < len(rounds) {
			tell(fmt.Sprintf("stopping, as %d runs in a row have failed", len(slices.Concat(rounds[i+1-patience:i+1]...))))
			break
		}
	}
	return nil
}

// queue puts runs that have failed last, so that a few which always fail cannot hold up the rest.
func (c *Campaign) queue(site Site) []*Run {
	var queue []*Run
	for i, run := range c.Runs {
		if run.Log == "" && site.fits(run) {
			queue = append(queue, &c.Runs[i])
		}
	}
	slices.SortStableFunc(queue, func(a, b *Run) int { return len(a.Attempts) - len(b.Attempts) })
	return queue
}

// checkBinaries looks only where the ranks surely run on this machine: a login node may have no CANN.
func (c *Campaign) checkBinaries(bench *benchmark, site Site) error {
	if !slices.Contains(site.hosts(), "localhost") {
		return nil
	}
	for _, run := range c.Runs {
		binary, _ := bench.binary(run.Op)
		if _, err := exec.LookPath(filepath.Join(site.BinDir, binary)); err != nil {
			return &input.Error{
				Field: "--bin", Problem: site.BinDir + " has no program " + binary, Fix: "build " + bench.name + ", and name its bin folder",
			}
		}
	}
	return nil
}

type executor struct {
	campaign  *Campaign
	bench     *benchmark
	dir       string
	site      Site
	inherited inheritance
	record    sync.Mutex // held to change a run, or to save the campaign
}

// attempt starts a run once. Its error is a failure to keep the record.
func (e *executor) attempt(ctx context.Context, run *Run) error {
	if ctx.Err() != nil {
		return ctx.Err()
	}
	if e.site.hosts() != nil {
		if err := atomicfile.Write(filepath.Join(e.dir, run.hostFileName()), e.site.hostFile(*run)); err != nil {
			return err
		}
	}
	output, name, err := e.createLog(run)
	if err != nil {
		return err
	}
	launch, program := e.site.command(e.bench, *run)
	attempt := Attempt{Began: time.Now(), Command: slices.Concat(launch, e.inherited.forward, program), Log: name}
	ended := process{attempt.Command, e.inherited.environ, e.dir, run.deadline(e.site.Deadline)}.run(ctx, output)
	attempt.Seconds = time.Since(attempt.Began).Seconds()
	if err := errors.Join(output.Sync(), output.Close()); err != nil {
		return err
	}
	e.record.Lock()
	defer e.record.Unlock()
	if attempt.Problem = e.judge(*run, output.Name(), ended); attempt.Problem == "" {
		attempt.Log = run.logName()
		if err := os.Rename(output.Name(), filepath.Join(e.dir, attempt.Log)); err != nil {
			return err
		}
		run.Log = filepath.Join(e.dir, attempt.Log)
	}
	run.Attempts = append(run.Attempts, attempt)
	return e.campaign.save(e.dir)
}

// createLog takes a name that no earlier attempt has, so that the output of each failure is kept.
func (e *executor) createLog(run *Run) (file *os.File, name string, err error) {
	for try := 1; ; try++ {
		name = run.tryName(try)
		file, err = os.OpenFile(filepath.Join(e.dir, name), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
		if !errors.Is(err, fs.ErrExist) {
			return file, name, err
		}
	}
}

// judge says what is wrong with a start that has ended, if anything.
func (e *executor) judge(run Run, path string, ended error) string {
	if errors.Is(ended, context.Canceled) {
		return "was interrupted"
	}
	log, err := input.ReadText(path)
	if err != nil {
		return cmp.Or(ended, err).Error()
	}
	times, err := e.bench.times(run, log)
	_, exited := errors.AsType[*exec.ExitError](ended)
	switch {
	case exited && bytes.Contains(log, []byte(rootFlag)):
		return rootProblem
	case exited && len(times) == 0 && len(log) > 0:
		return fmt.Sprintf("%v: %s", ended, firstLine(string(log)))
	case ended != nil:
		return ended.Error()
	case err != nil:
		return err.Error()
	}
	return ""
}

// problem is why the run's last attempt failed, and empty if it is finished or was never started.
func (r Run) problem() string {
	if r.Log != "" || len(r.Attempts) == 0 {
		return ""
	}
	return r.Attempts[len(r.Attempts)-1].Problem
}
