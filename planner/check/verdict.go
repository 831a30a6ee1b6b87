package check

import (
	"slices"

	"hcclsim/model"
)

// Verdict sums up a check.
type Verdict string

// The verdicts. The first that applies is given.
const (
	Failed     Verdict = "failed"      // there is an error
	NotChecked Verdict = "not checked" // something could not be followed, and may hide one
	Warned     Verdict = "warnings"
	Passed     Verdict = "passed"
)

// Gap is a part of the input that could not be followed.
type Gap struct {
	File     string `json:"file"`
	Line     int    `json:"line"`
	Variable string `json:"variable"` // may be empty
	Reason   string `json:"reason"`
}

// conclude gives the verdict, once all findings are in.
func (r *Result) conclude() {
	r.NotChecked = []Gap{}
	for _, f := range r.Findings {
		if f.NotChecked {
			r.NotChecked = append(r.NotChecked, Gap{f.File, f.Line, f.Variable, f.Message})
		}
	}
	switch {
	case r.Count(model.Error) > 0:
		r.Verdict = Failed
	case len(r.NotChecked) > 0:
		r.Verdict = NotChecked
	case r.Count(model.Warning) > 0:
		r.Verdict = Warned
	default:
		r.Verdict = Passed
	}
}

// FollowedInFull reports whether nothing in the file was left unchecked.
func (r *Result) FollowedInFull(file string) bool {
	return !slices.ContainsFunc(r.NotChecked, func(gap Gap) bool { return gap.File == file })
}
