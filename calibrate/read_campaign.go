package calibrate

import (
	"fmt"
	"path/filepath"

	"hcclsim/calibrate/campaign"
	"hcclsim/calibrate/hccltest"
	"hcclsim/internal/input"
)

// readCampaign reads the finished runs of a campaign, and reports those whose last start failed.
func readCampaign(m *Measurements, dir string) error {
	c, err := campaign.Load(dir)
	if err != nil {
		return err
	}
	for _, run := range c.Runs {
		switch {
		case run.Log != "":
			if err := readCampaignRun(m, run); err != nil {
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

func readCampaignRun(m *Measurements, run campaign.Run) error {
	text, err := input.ReadText(run.Log)
	if err != nil {
		return err
	}
	log := hccltest.Parse(run.Log, text)
	if len(log.Failures) == 0 && len(log.Rows) < run.Sizes.Count {
		m.Failed = append(m.Failed, Failure{File: run.Log, Reason: fmt.Sprintf("has only %d of its %d rows", len(log.Rows), run.Sizes.Count)})
	}
	point := Point{
		Op: run.Op, Ranks: run.Ranks, Servers: run.Servers, Stride: run.Stride, DType: run.DType, Vars: run.Env.Sorted(), Timing: run.Timing,
	}
	return m.addHCCLTest(log, func(hccltest.Row) (Point, error) { return point, nil })
}
