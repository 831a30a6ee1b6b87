package reports

import (
	"strings"

	"hcclsim/internal/input"
	"hcclsim/planner/check"
)

// CheckLog is what went wrong in a job, by its logs.
type CheckLog struct{ *check.LogResult }

func (c CheckLog) build(b builder) {
	b.title("Errors in the job's log")
	if len(c.Files) == 1 {
		b.prose("Read %s as a log.", input.Printable(c.Files[0].File))
	} else {
		b.prose("Read %d files as the logs of one job.", len(c.Files))
	}
	for _, f := range c.Findings {
		shown := f.Finding
		if shown.Variable == "" {
			shown.Variable, shown.Message = f.Code, strings.TrimPrefix(f.Message, f.Code+": ")
		}
		addFinding(b, shown)
		if !strings.Contains(f.Message, f.Quote) {
			b.indented(4).item("Log: ", "%s", input.Printable(f.Quote))
		}
	}
}

func (c CheckLog) data() *table { return Check{&check.Result{Findings: c.Plain()}}.data() }
