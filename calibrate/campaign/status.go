package campaign

import (
	"fmt"
	"path/filepath"
	"strings"

	"hcclsim/model"
	"hcclsim/planner/predict"
)

// Status is how far a campaign has got.
type Status struct {
	Folder   string `json:"folder"`
	Runs     int    `json:"runs"`
	Finished int    `json:"finished"`
	Rounds   int    `json:"rounds,omitempty"` // of a survey
	// Trials has an entry for each run and its repeats, or for each kind of run of a survey.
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
	trials := map[string]int{}
	for _, run := range c.Runs {
		key := strings.TrimSuffix(run.Name, fmt.Sprint("-r", run.Repeat))
		if s.Rounds = run.Round; c.IsSurvey() {
			key = fmt.Sprint(run.Purpose, run.Op, run.Placement)
		}
		if _, known := trials[key]; !known {
			trials[key] = len(s.Trials)
			s.Trials = append(s.Trials, Trial{Purpose: run.Purpose, Op: run.Op, Placement: run.Placement, Env: run.Env, Sizes: run.Sizes})
		}
		trial := &s.Trials[trials[key]]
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
