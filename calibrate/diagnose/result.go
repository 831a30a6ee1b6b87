package diagnose

import (
	"cmp"
	"slices"
)

// Result is a diagnosis.
type Result struct {
	Suspects []Suspect `json:"suspects"` // worst first; empty if none was found
	Unseen   []string  `json:"unseen"`   // what could not be checked, and so is not cleared
	Notes    []string  `json:"notes"`
	Job      *Job      `json:"job,omitempty"`    // what the profiles show
	Survey   *Survey   `json:"survey,omitempty"` // what the benchmarks show
}

// finish puts the worst suspect first, and leaves no list null in JSON.
func (r *Result) finish() {
	r.Suspects, r.Unseen, r.Notes = append([]Suspect{}, r.Suspects...), append([]string{}, r.Unseen...), append([]string{}, r.Notes...)
	slices.SortStableFunc(r.Suspects, func(a, b Suspect) int { return cmp.Compare(b.Cost, a.Cost) })
}
