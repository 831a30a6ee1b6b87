package calibrate

import (
	"fmt"
	"path/filepath"

	"hcclsim/calibrate/campaign"
	"hcclsim/calibrate/logs/hccltest"
	"hcclsim/calibrate/logs/nccltests"
	"hcclsim/internal/input"
)

// readCampaign reads the finished runs of a campaign, and reports those whose last start failed.
func readCampaign(m *Measurements, dir string) error {
	c, err := campaign.Load(dir)
	if err != nil {
		return err
	}
	if c.Release.Named() {
		m.releases = append(m.releases, recordedRelease{dir, c.Release})
	}
	for _, run := range c.Runs {
		switch {
		case run.Log != "":
			if err := readCampaignRun(m, c.Benchmark, run); err != nil {
				return err
			}
		case len(run.Attempts) > 0:
			if last := run.Attempts[len(run.Attempts)-1]; last.Problem != "" {
				m.Failed = append(m.Failed, Failure{File: filepath.Join(dir, last.Log), Reason: last.Problem})
			}
		}
	}
	if finished := len(c.Finished()); finished < len(c.Runs) {
		m.note(dir, "only %d of the campaign's %d runs have finished", finished, len(c.Runs))
	}
	return nil
}

func readCampaignRun(m *Measurements, benchmark string, run campaign.Run) error {
	text, err := input.ReadText(run.Log)
	if err != nil {
		return err
	}
	point := Point{
		Op: run.Op, Ranks: run.Ranks, Servers: run.Servers, stride: run.Stride, dtype: run.DType, Vars: run.Env.Sorted(), Timing: run.Timing,
	}
	points, failures := len(m.Points), len(m.Failed)
	if benchmark == campaign.NCCLTests {
		err = m.addNCCLTests(run.Log, nccltests.Parse(text), func(nccltests.Run) (Point, error) { return point, nil })
	} else {
		err = m.addHCCLTest(hccltest.Parse(run.Log, text), func(hccltest.Row) (Point, error) { return point, nil })
	}
	if rows := len(m.Points) - points; len(m.Failed) == failures && rows < run.Sizes.Count {
		m.Failed = append(m.Failed, Failure{File: run.Log, Reason: fmt.Sprintf("has only %d of its %d rows", rows, run.Sizes.Count)})
	}
	return err
}
