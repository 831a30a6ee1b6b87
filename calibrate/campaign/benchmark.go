package campaign

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"hcclsim/model"
	"hcclsim/model/env"
	"hcclsim/planner/predict"
)

// The calls that a benchmark makes at each size.
const (
	warmUpCalls = 10
	timedCalls  = 20
)

// startUp is a guess at the time to launch a run, open its devices and connect its ranks.
const startUp = 20 * time.Second

// benchmark is all that a campaign knows of one family of test programs.
type benchmark struct {
	name string
	// backend and device are PyTorch's names for the library and its devices. They are empty for a vendor's tests.
	backend, device string
	// binary names the program for an op, if there is one.
	binary func(model.Op) (string, bool)
	// allows reports whether the program takes this many ranks on a server.
	allows func(product model.Product, op model.Op, perServer int) bool
	// firstSize is the size at which a sweep starts when it is asked to start at size.
	firstSize func(op model.Op, ranks int, size model.Bytes) model.Bytes
	flags     func(Run) []string
	// devices is the variable that picks the devices of each server.
	devices func(Placement) env.Var
	// parse gives a log's times in order, or the first sign that the run failed.
	parse func(log []byte) ([]model.Time, error)
	// rowPattern and failurePattern let a script judge a log as parse does, with grep -E.
	rowPattern, failurePattern string
	// tuning, site and needed are shell patterns of variables' names. An inherited variable is removed if it
	// is tuning and not site, and is passed to every rank if it is site or needed.
	tuning, site, needed []string
	// disturbing are patterns of variables that renumber the devices or slow the host. They are always removed.
	disturbing []string
	// implied gives the variables under which the program runs as a job does without them. It may be nil.
	implied func(model.Product) predict.Variables
	// unmodelled turns off, in the runs for a fit, what the library might run and no schedule describes.
	unmodelled predict.Variables
	// protocols says that the costs are those of protocols on each link, and not of copies, alignment and a staging buffer.
	protocols bool
}

func benchmarkFor(product model.Product, suite Suite) *benchmark {
	if product.RunsNCCL() {
		return [...]*benchmark{VendorTests: ncclTests, PyTorch: torchNCCL}[suite]
	}
	return [...]*benchmark{VendorTests: hcclTest, PyTorch: torchHCCL}[suite]
}

func (c *Campaign) benchmark() (*benchmark, error) {
	for _, bench := range []*benchmark{hcclTest, ncclTests, torchHCCL, torchNCCL} {
		if c.Benchmark == bench.name {
			return bench, nil
		}
	}
	return nil, fmt.Errorf("the campaign is for %q, which this hcclsim cannot run", c.Benchmark)
}

func (b *benchmark) runs(product model.Product, op model.Op, p Placement) bool {
	_, exists := b.binary(op)
	return exists && b.allows(product, op, p.perServer())
}

// times reads a run's log, which must have a row for every size: exit status 0 proves nothing.
func (b *benchmark) times(run Run, log []byte) ([]model.Time, error) {
	times, err := b.parse(log)
	if err == nil && len(times) != run.Sizes.Count {
		err = fmt.Errorf("printed %d rows for %d sizes", len(times), run.Sizes.Count)
	}
	return times, err
}

// calls is the predicted time of all of a run's calls.
func (r Run) calls() time.Duration {
	var total model.Time
	for _, one := range r.Predicted {
		total += one * (warmUpCalls + timedCalls)
	}
	return time.Duration(float64(total/model.Second) * float64(time.Second))
}

// deadline is generous, as the costs are not yet fitted and HCCL waits two minutes for a missing peer.
func (r Run) deadline(given time.Duration) time.Duration {
	if given > 0 {
		return given
	}
	return (5*time.Minute + 10*r.calls()).Round(time.Second)
}

// Estimate is the cluster time that some runs will take.
type Estimate struct {
	runs, rounds int
	calls        time.Duration
}

// Estimate covers all the campaign's runs.
func (c *Campaign) Estimate() Estimate { return estimateOf(c.allRuns()) }

func estimateOf(runs []*Run) Estimate {
	e := Estimate{runs: len(runs)}
	for _, round := range inRounds(runs) {
		e.rounds++
		e.calls += slices.MaxFunc(round, func(a, b *Run) int { return cmp.Compare(a.calls(), b.calls()) }).calls()
	}
	return e
}

func (e Estimate) String() string {
	runs, each := fmt.Sprint(e.runs, " runs"), "run"
	if e.rounds < e.runs {
		runs, each = fmt.Sprintf("%s in %d rounds", runs, e.rounds), "round"
	}
	total := e.calls + time.Duration(e.rounds)*startUp
	return fmt.Sprintf("%s, about %.0f min: %v of predicted calls, and a guess of %v to start each %s",
		runs, math.Ceil(total.Minutes()), e.calls.Round(time.Second), startUp, each)
}

// firstLine shortens a program's message to fit one line of ours.
func firstLine(text string) string {
	for line := range strings.Lines(text) {
		if line = strings.Trim(line, "-= \t\r\n"); line != "" {
			return fmt.Sprintf("%.200s", line)
		}
	}
	return ""
}
