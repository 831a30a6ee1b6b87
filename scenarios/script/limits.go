package script

import "hcclsim/internal/input"

// The limits on a launch file, which docs/files.md states. Functions and nested shells may recurse,
// and each branch and each job copies the variables.
const (
	largestScript = 1 << 20
	deepestCall   = 16
	mostSteps     = 100_000
	mostCopies    = 2_000_000
)

// What each of these adds to the count that mostCopies limits, in which copying one variable counts as 1.
const (
	jobCopies     = 400
	settingCopies = 400 // of a watched variable
	seenCopies    = 50  // a variable that a job sees
	wordCopies    = 8
)

// exhausted reports whether the reader has stopped following the file.
func (r *reader) exhausted() bool { return r.steps > mostSteps || r.copies > mostCopies }

func (r *reader) tooLong() error {
	return &input.Error{
		File: r.file.Name, Problem: "has too many statements, calls and variables to follow", Fix: "check the output of env instead",
	}
}

// mergeCopies is the cost of merging the variables with those of another branch.
func (vars variables) mergeCopies() (copies int) {
	for _, b := range vars {
		copies += 4 + len(b.settings)*len(b.settings)/16
	}
	return copies
}
