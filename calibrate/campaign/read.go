package campaign

import (
	"fmt"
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
	for _, run := range c.Runs {
		switch {
		case run.Log != "":
			if err := c.readRun(m, run); err != nil {
				return err
			}
		case len(run.Attempts) > 0:
			if last := run.Attempts[len(run.Attempts)-1]; last.Problem != "" {
				m.Failed = append(m.Failed, calibrate.Failure{File: filepath.Join(dir, last.Log), Reason: last.Problem})
			}
		}
	}
	if finished := len(c.Finished()); finished < len(c.Runs) {
		m.Note(dir, "only %d of the campaign's %d runs have finished", finished, len(c.Runs))
	}
	return nil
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
