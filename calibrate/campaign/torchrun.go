package campaign

import (
	_ "embed" // the benchmark
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"hcclsim/internal/atomicfile"
	"hcclsim/internal/input"
	"hcclsim/model/env"
	"hcclsim/planner/predict"
)

// Torchrun names the launcher that users start themselves, once on each node.
const Torchrun = "torchrun"

const (
	benchmarkFile = "benchmark.py"
	runsFile      = "runs.json"
)

//go:embed benchmark.py
var benchmarkSource []byte

// torchPlan is all that benchmark.py is told. Its classes have the same fields.
type torchPlan struct {
	Library  torchLibrary `json:"library"`
	Patience int          `json:"patience"`
	Columns  []string     `json:"columns"`
	Runs     []torchRun   `json:"runs"`
}

type torchLibrary struct {
	Backend    string            `json:"backend"`
	Device     string            `json:"device"`
	Disturbing []string          `json:"disturbing"`
	Kept       []string          `json:"kept"`
	Tuning     []string          `json:"tuning"`
	Exports    predict.Variables `json:"exports"`
}

// torchRun names its nodes, which may be any of the job's, in any order.
type torchRun struct {
	Name        string            `json:"name"`
	Repeat      int               `json:"repeat"`
	Round       int               `json:"round"`
	Op          string            `json:"op"`
	DType       string            `json:"dtype"`
	Nodes       []int             `json:"nodes"`
	Devices     []int             `json:"devices"`
	Sizes       []int64           `json:"sizes"`
	Env         predict.Variables `json:"env"`
	WarmUpCalls int               `json:"warm_up_calls"`
	TimedCalls  int               `json:"timed_calls"`
	Deadline    float64           `json:"deadline_s"`
	Cells       []string          `json:"cells"`
}

// WriteBenchmark readies the folder for torchrun, and takes over what earlier starts left in it.
// The site's Environ holds only the variables to set on top of each node's own.
func (c *Campaign) WriteBenchmark(dir string, site Site) error {
	plan, err := c.torchPlan(site)
	if err != nil {
		return err
	}
	return c.writeBenchmark(dir, plan)
}

func (c *Campaign) writeBenchmark(dir string, plan torchPlan) error {
	data, err := json.MarshalIndent(plan, "", "  ")
	if err != nil {
		return err
	}
	release, err := c.claim(dir)
	if err != nil {
		return err
	}
	defer release()
	if err := atomicfile.Write(filepath.Join(dir, runsFile), append(data, '\n')); err != nil {
		return err
	}
	return atomicfile.Write(filepath.Join(dir, benchmarkFile), benchmarkSource)
}

func (c *Campaign) torchPlan(site Site) (torchPlan, error) {
	bench, err := c.benchmark()
	if err != nil {
		return torchPlan{}, err
	}
	plan := torchPlan{
		Library:  torchLibrary{bench.backend, bench.device, bench.disturbing, bench.site, bench.tuning, predict.Variables{}},
		Patience: patience, Columns: []string{"op", "ranks", "servers", "stride", "dtype", "timing", "algo", "buffsize_mb", "expansion"},
	}
	if c.IsSurvey() {
		plan.Columns = append(plan.Columns, "on_servers", "first_device")
	}
	for _, entry := range site.inherit(bench).environ {
		name, value, _ := strings.Cut(entry, "=")
		plan.Library.Exports[name] = value
	}
	for _, run := range c.Runs {
		dtype, known := torchDTypes[run.DType]
		if !known {
			return plan, &input.Error{Field: "--dtype", Problem: "PyTorch has no collectives of " + run.DType.String(), Fix: "use the signed type"}
		}
		one := torchRun{
			Name: run.Name, Repeat: run.Repeat, Round: run.Round, Op: run.Op.String(), DType: dtype, Nodes: run.nodes(), Devices: run.deviceNumbers(),
			Env: run.Env.Beyond(nil), WarmUpCalls: warmUpCalls, TimedCalls: timedCalls,
			Deadline: run.deadline(site.Deadline).Seconds(), Cells: csvCells(bench, run),
		}
		for i := range run.Sizes.Count {
			one.Sizes = append(one.Sizes, int64(run.Sizes.size(i)))
		}
		plan.Runs = append(plan.Runs, one)
	}
	return plan, nil
}

// csvCells describes a run in the plan's columns. It is empty if the run has a variable for which
// a measurement CSV has no column, as its rows would then pass for those of another setting.
func csvCells(bench *benchmark, run Run) []string {
	cells := []string{
		run.Op.String(), strconv.Itoa(run.Ranks), strconv.Itoa(run.Servers), strconv.Itoa(run.Stride), run.DType.String(), run.Timing.String(),
	}
	left := run.Env.Beyond(bench.unmodelled)
	for _, name := range []string{env.AlgoName, env.BuffSizeName, env.ModeName} {
		cells = append(cells, left[name])
		delete(left, name)
	}
	if len(left) > 0 {
		return []string{}
	}
	if run.OnServers != nil {
		cells = append(cells, run.OnServers.String(), strconv.Itoa(run.FirstDevice))
	}
	return cells
}

// Start is how users start a campaign's benchmark themselves.
type Start struct {
	Nodes int `json:"nodes"`
	// Command is for a POSIX shell on each node. With several nodes, it reads NODE_RANK and MASTER_ADDR.
	Command string `json:"command"`
}

// TorchrunStart gives the command for the folder. It fixes each node's rank, which a rendezvous would assign in any order.
func (c *Campaign) TorchrunStart(dir, program string, args []string) Start {
	start := Start{Nodes: 1}
	for _, run := range c.Runs {
		start.Nodes = max(start.Nodes, slices.Max(run.nodes())+1)
	}
	// Every release of torchrun takes the flags with underscores.
	place := "--nnodes=1"
	if start.Nodes > 1 {
		place = fmt.Sprintf(`--nnodes=%d --node_rank="$NODE_RANK" --master_addr="$MASTER_ADDR"`, start.Nodes)
	}
	script := filepath.Join(dir, benchmarkFile)
	if strings.HasPrefix(script, "-") {
		script = "./" + script
	}
	start.Command = fmt.Sprintf(`%s %s --master_port="${MASTER_PORT:-29500}" --nproc_per_node=1 %s`,
		env.Quote(program), place, quoteAll(slices.Concat(args, []string{script})))
	return start
}

// torchAttempts are the failed starts of a run. benchmark.py records each in the first line of its log.
func torchAttempts(dir string, run Run) (attempts []Attempt) {
	for try := 1; ; try++ {
		name := run.tryName(try)
		log, err := os.ReadFile(filepath.Join(dir, name))
		if err != nil {
			return attempts
		}
		head, _, _ := strings.Cut(string(log), "\n")
		attempts = append(attempts, Attempt{Log: name, Problem: fmt.Sprintf("%.300s", strings.TrimPrefix(head, "failed: "))})
	}
}
