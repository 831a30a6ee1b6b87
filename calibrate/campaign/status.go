package campaign

import (
	"path/filepath"

	"hcclsim/model"
	"hcclsim/planner/predict"
)

// Status is how far a campaign has got.
type Status struct {
	Folder   string `json:"folder"`
	Runs     int    `json:"runs"`
	Finished int    `json:"finished"`
	// Trials has an entry for each run and its repeats.
	Trials   []Trial   `json:"trials"`
	Failures []Failure `json:"failures"`
	// NeedHosts counts the unfinished runs for which the site has too few servers.
	NeedHosts int `json:"need_hosts"`
	// Start is set if runs are unfinished, and it is the user who starts them.
	Start *Start `json:"start,omitempty"`
}

// Trial is a run and its repeats.
type Trial struct {
	Purpose string   `json:"purpose"`
	Op      model.Op `json:"op"`
	Placement
	Env      predict.Variables `json:"env"`
	Sizes    Sweep             `json:"sizes"`
	Repeats  int               `json:"repeats"`
	Finished int               `json:"finished"`
}

// Failure is a run whose last attempt failed.
type Failure struct {
	Log     string `json:"log"`
	Problem string `json:"problem"`
}

// Status sums the campaign up. The site is not looked at if every run is finished.
func (c *Campaign) Status(dir string, site Site) Status {
	s := Status{Folder: dir, Runs: len(c.Runs), Failures: []Failure{}}
	for _, run := range c.Runs {
		if run.Repeat == 1 {
			s.Trials = append(s.Trials, Trial{Purpose: run.Purpose, Op: run.Op, Placement: run.Placement, Env: run.Env, Sizes: run.Sizes})
		}
	}
	for i, run := range c.Runs {
		trial := &s.Trials[i%len(s.Trials)]
		trial.Repeats++
		switch {
		case run.Log != "":
			trial.Finished++
			s.Finished++
		case run.problem() != "":
			s.Failures = append(s.Failures, Failure{filepath.Join(dir, run.Attempts[len(run.Attempts)-1].Log), run.problem()})
		case !c.throughPyTorch() && !site.fits(run):
			s.NeedHosts++
		}
	}
	return s
}
