package check

import (
	"slices"
	"strings"

	"hcclsim/model"
	"hcclsim/model/env"
	"hcclsim/planner/impact"
	"hcclsim/planner/predict"
)

// Result is the answer to a Request.
type Result struct {
	Product model.Product `json:"product"`
	model.CANN
	// Verdict is "failed" if there is an error, else "not checked" if NotChecked has an entry, else "warnings" or "passed".
	Verdict    Verdict         `json:"verdict"`
	NotChecked []Gap           `json:"not_checked"`
	Files      []Reading       `json:"files"`
	Findings   []model.Finding `json:"findings"`
	// Effective is that of the job which sees the most variables of HCCL.
	Effective env.Effective `json:"effective"`
	Jobs      []Job         `json:"jobs"`
}

// Reading says how a file was read.
type Reading struct {
	File string `json:"file"`
	As   string `json:"read_as"`
}

// Job is what one launched program sees.
type Job struct {
	Name      string        `json:"name"`
	File      string        `json:"file"`
	Line      int           `json:"line"`
	Variables []Variable    `json:"variables"`
	Effective env.Effective `json:"effective"`
	Timers    []Timer       `json:"timers"`
	// Conditions are what the settings rely on or cost, and what was not checked.
	Conditions []string `json:"conditions"`
	// Refused are the typical calls that would not run on the topology.
	Refused []RefusedCall `json:"refused,omitempty"`
	Algo    []AlgoEffect  `json:"algo,omitempty"`
	// Impact has what each variable does to every op, where it makes one slower or fail.
	Impact  []VariableImpact `json:"impact,omitempty"`
	Caveats []string         `json:"caveats,omitempty"` // of the times in Algo
}

// Variable is one variable as a job sees it.
type Variable struct {
	Name    string      `json:"name"`
	Value   string      `json:"value"`
	Known   bool        `json:"known"` // false if only running the file would tell the value
	Line    int         `json:"line"`
	Verdict env.Verdict `json:"verdict"`
}

// AlgoEffect is what HCCL_ALGO makes of one call.
type AlgoEffect struct {
	Set     predict.Prediction `json:"set"`
	Default predict.Prediction `json:"default"`
	Ratio   float64            `json:"time_ratio"` // above 1 is slower than the default
}

// VariableImpact holds the job's settings against the same without one variable.
type VariableImpact struct {
	Variable string `json:"variable"`
	impact.Report
}

// Count is the number of findings of a severity.
func (r *Result) Count(severity model.Severity) int {
	count := 0
	for _, f := range r.Findings {
		if f.Severity == severity {
			count++
		}
	}
	return count
}

// add keeps one finding for a line, variable and severity, however many rules or jobs come upon it.
func (r *Result) add(f model.Finding) {
	i := slices.IndexFunc(r.Findings, func(old model.Finding) bool {
		return old.File == f.File && old.Line == f.Line && old.Variable == f.Variable && old.Severity == f.Severity
	})
	if i < 0 {
		r.Findings = append(r.Findings, f)
		return
	}
	old := &r.Findings[i]
	old.NotChecked = old.NotChecked || f.NotChecked
	if !strings.Contains(old.Message, f.Message) {
		old.Message += ". Also: " + f.Message
	}
	if old.Fix == "" {
		old.Fix, old.FixIsLine = f.Fix, f.FixIsLine
	}
}
