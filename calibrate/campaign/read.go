package campaign

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"hcclsim/calibrate"
	"hcclsim/calibrate/logs"
	"hcclsim/internal/input"
)

// Read adds the finished runs of a campaign's folder to the measurements, and counts as failed
// those whose last start failed. It is a calibrate.FolderReader.
func Read(m *calibrate.Measurements, dir string) error {
	c, err := Load(dir)
	if err != nil {
		return err
	}
	if c.Release.Named() {
		m.RecordRelease(dir, c.Release)
	}
	if c.throughPyTorch() {
		m.Note(dir, "was measured through PyTorch, so small calls include its cost on the host")
	}
	for server, name := range recordedNames(dir) {
		m.NameServer(server, name)
	}
	for _, run := range c.Runs {
		points, failures := len(m.Points), len(m.Failed)
		if run.Log == "" {
			m.Failed = append(m.Failed, run.lastFailure(dir)...)
		} else if err := c.readRun(m, run); err != nil {
			return err
		}
		for i := points; i < len(m.Points); i++ {
			m.Points[i].OnServers, m.Points[i].FirstDevice = run.nodes(), run.FirstDevice
		}
		for i := failures; i < len(m.Failed); i++ {
			m.Failed[i].OnServers = run.OnServers
		}
	}
	if finished := len(c.Finished()); finished < len(c.Runs) {
		m.Note(dir, "only %d of the campaign's %d runs have finished", finished, len(c.Runs))
	}
	return nil
}

// lastFailure is that of an unfinished run, if it was started. Of a start by the script, only the output is left.
func (r Run) lastFailure(dir string) []calibrate.Failure {
	last := Attempt{Log: r.tryName(1), Problem: "did not finish"}
	if len(r.Attempts) > 0 {
		last = r.Attempts[len(r.Attempts)-1]
	} else if _, err := os.Stat(filepath.Join(dir, last.Log)); err != nil {
		return nil
	}
	if last.Problem == "" {
		return nil
	}
	return []calibrate.Failure{{File: filepath.Join(dir, last.Log), Reason: last.Problem}}
}

func (c *Campaign) readRun(m *calibrate.Measurements, run Run) error {
	text, err := input.ReadText(run.Log)
	if err != nil {
		return err
	}
	measured := calibrate.Point{
		Op: run.Op, Ranks: run.Ranks, Servers: run.Servers, Stride: run.Stride, DType: run.DType, Vars: run.Env.Sorted(), Timing: run.Timing,
	}
	if c.throughPyTorch() {
		return c.readTorchRun(m, run, text, measured)
	}
	points, failures := len(m.Points), len(m.Failed)
	if c.Benchmark == NCCLTests {
		err = m.AddNCCLTestsRun(run.Log, text, measured)
	} else {
		err = m.AddHCCLTestRun(run.Log, text, measured)
	}
	if rows := len(m.Points) - points; len(m.Failed) == failures && rows < run.Sizes.Count {
		m.Failed = append(m.Failed, calibrate.Failure{File: run.Log, Reason: fmt.Sprintf("has only %d of its %d rows", rows, run.Sizes.Count)})
	}
	return err
}

func (c *Campaign) readTorchRun(m *calibrate.Measurements, run Run, log []byte, measured calibrate.Point) error {
	bench, err := c.benchmark()
	if err != nil {
		return err
	}
	nameNodes(m, log)
	times, problem := bench.times(run, log)
	if problem != nil {
		m.Failed = append(m.Failed, calibrate.Failure{File: run.Log, Reason: problem.Error()})
		times = nil
	}
	rows := make([]logs.Row, len(times))
	for i, time := range times {
		rows[i] = logs.Row{Line: i + 2, Size: run.Sizes.size(i), Time: time}
	}
	m.AddRows(run.Log, strings.ToUpper(bench.backend), rows, measured)
	return nil
}
