package check

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"hcclsim/internal/lists"
	"hcclsim/model"
	"hcclsim/model/env"
	"hcclsim/scenarios/errorlog"
	"hcclsim/scenarios/workload"
)

// LogFormat is the kind of file that holds a job's output.
const LogFormat = "log"

// LogRequest is the errors in a job's logs, and what else is known of the job.
type LogRequest struct {
	Files   []string
	Errors  []errorlog.Group
	Product *model.Product  // nil if not known
	Model   *workload.Model // for the numbers that a message leaves out; may be nil
}

// LogResult is what went wrong in a job, by its logs.
type LogResult struct {
	Product *model.Product `json:"product,omitempty"`
	Files   []Reading      `json:"files"`
	// Verdict is "failed" if there is an error, and else "warnings": a log never passes.
	Verdict Verdict `json:"verdict"`
	// Findings has causes before their echoes. It is never empty: a log with no known error gets a warning.
	Findings []LogFinding `json:"findings"`
}

// LogFinding is one error, with all its repeats.
type LogFinding struct {
	model.Finding
	Code string `json:"code,omitempty"` // HCCL's, or a short name for an error that has none
	// Role is cause, not-understood, not-hccl, cause-or-echo, echo or no-reason.
	Role      string       `json:"role,omitempty"`
	Quote     string       `json:"quote,omitempty"`     // the log's own words
	Count     int          `json:"count"`               // how often it was reported
	Ranks     []int        `json:"ranks,omitempty"`     // that reported it, where a prefix names them
	Processes []string     `json:"processes,omitempty"` // the other reporters
	Buffer    *ShortBuffer `json:"buffer,omitempty"`
}

// Logs gives the fix for each error of a job's logs.
func Logs(request LogRequest) *LogResult {
	result := &LogResult{Product: request.Product}
	for _, name := range request.Files {
		result.Files = append(result.Files, Reading{File: name, As: LogFormat})
	}
	for _, group := range request.Errors {
		result.Findings = append(result.Findings, request.explain(group))
	}
	if !slices.ContainsFunc(request.Errors, func(g errorlog.Group) bool { return g.Role != errorlog.Foreign }) {
		result.Findings = slices.Insert(result.Findings, 0, LogFinding{Finding: model.Finding{
			Severity: model.Warning, File: request.Files[0],
			Message: "no known error of HCCL or of the MoE operators was found. That does not show that the job is sound: " +
				"a hang prints nothing until it times out, and the rank that failed may have written elsewhere",
			Fix: "give the logs of all nodes, with HCCL's own from ~/ascend/log/debug/plog, and check the launch script",
		}})
	}
	whole := Result{Findings: result.Plain()}
	whole.conclude()
	result.Verdict = whole.Verdict
	return result
}

// Plain gives the findings without their details.
func (r *LogResult) Plain() []model.Finding {
	findings := make([]model.Finding, len(r.Findings))
	for i, f := range r.Findings {
		findings[i] = f.Finding
	}
	return findings
}

// AddLogs puts what a job's logs show before what its scripts do.
func (r *Result) AddLogs(logs *LogResult) {
	r.Files, r.Findings = append(r.Files, logs.Files...), append(logs.Plain(), r.Findings...)
	r.conclude()
}

func (r LogRequest) explain(g errorlog.Group) LogFinding {
	f := LogFinding{
		Finding: model.Finding{Severity: model.Error, Variable: g.Variable, File: g.File, Line: g.Line, Message: g.Meaning, Fix: g.Fix},
		Code:    g.Code, Role: g.Role.String(), Quote: g.Quote, Count: g.Count, Ranks: g.Ranks, Processes: g.Processes,
	}
	switch g.Topic {
	case errorlog.ShortBuffer:
		r.sizeBuffer(&f, g.Facts.Window)
	case errorlog.BadVariable:
		r.judgeVariable(&f, env.Var{Name: g.Facts.Variable, Value: g.Facts.Value})
	case errorlog.TakenPort:
		if g.Facts.Port > 0 {
			f.Message += " " + strconv.Itoa(g.Facts.Port)
		}
	case errorlog.AwaitedRank:
		silent := slices.DeleteFunc(slices.Clone(g.Awaited), func(rank int) bool { return slices.Contains(g.Ranks, rank) })
		if len(silent) > 0 {
			f.Message += ". Look first at " + rankWords(silent) + ", for which others waited"
		}
	case errorlog.NoTopic:
	}
	if g.Export.Name != "" {
		f.Message += ". " + strings.ToUpper(f.Fix[:1]) + f.Fix[1:]
		f.Fix, f.FixIsLine = g.Export.Export(), true
	}
	r.relate(&f, g)
	if strings.HasPrefix(g.Code, "E") {
		f.Message = g.Code + ": " + f.Message
	}
	if g.Role == errorlog.NotUnderstood || g.Role == errorlog.Foreign || g.Role == errorlog.Wrapper {
		f.Message += `: "` + g.Quote + `"`
	}
	f.Message += repeatWords(g)
	return f
}

// relate says how an error stands to the first one. What only follows from a cause is not an error of its own.
func (r LogRequest) relate(f *LogFinding, g errorlog.Group) {
	first := r.Errors[0]
	place := fmt.Sprintf("%s:%d", first.File, first.Line)
	switch follows := g.Role == errorlog.Echo || g.Role == errorlog.Transfer; {
	case g.Role == errorlog.Foreign:
		f.Severity = model.Note
	case g.Role == errorlog.NotUnderstood && first.Role == errorlog.Cause && g.Code == "":
		f.Severity = model.Warning
	case follows && (first.Role == errorlog.Cause || first.Role == errorlog.Transfer && g.Role == errorlog.Echo):
		f.Severity, f.Fix = model.Warning, "mend that one first. If this one stays, "+f.Fix
		f.Message += ". It probably follows from the error at " + place
	case follows && first.Role < g.Role:
		f.Message += ". It may follow from the error at " + place
	case g.Role == errorlog.Echo:
		f.Message += ". This is often the echo of another rank's failure, and none was found in what was read"
	}
}

// judgeVariable gives the finding that a script with the value would get, if the products in question agree on it.
func (r LogRequest) judgeVariable(f *LogFinding, v env.Var) {
	if v.Name == "" {
		return
	}
	f.Variable, f.Message = v.Name, "HCCL refused the value of "+v.Name
	if v.Value == "" {
		return
	}
	products := []model.Product{model.A3, model.A2, model.Ascend950DT}
	if r.Product != nil {
		products = []model.Product{*r.Product}
	}
	var verdicts []model.Finding
	for _, product := range products {
		for _, found := range env.Inspect(product, []env.Var{v}).Findings {
			if found.Severity == model.Error && found.Variable == v.Name {
				verdicts = lists.AppendNew(verdicts, found)
				break
			}
		}
	}
	switch {
	case len(verdicts) == 1:
		f.Message, f.Fix = f.Message+": "+verdicts[0].Message, verdicts[0].Fix
		if corrected := env.Var(verdicts[0].Corrected); corrected.Name != "" {
			f.Fix, f.FixIsLine = corrected.Export(), true
		}
	case len(verdicts) > 1:
		f.Fix = "add --product, since the values that it takes depend on that"
	}
}

func repeatWords(g errorlog.Group) string {
	var by []string
	if len(g.Ranks) > 0 {
		by = append(by, rankWords(g.Ranks))
	}
	if len(g.Processes) > 0 {
		by = append(by, abridged(g.Processes))
	}
	text := ". Reported once"
	if g.Count > 1 {
		text = fmt.Sprintf(". Reported %d times", g.Count)
	}
	if g.Files > 1 {
		text += fmt.Sprintf(" in %d logs", g.Files)
	}
	switch {
	case by != nil:
		return text + ", by " + lists.And(by)
	case g.Count == 1:
		return ""
	}
	return text
}

// rankWords writes ascending ranks as in "ranks 0-6 and 8".
func rankWords(ranks []int) string {
	if len(ranks) == 1 {
		return "rank " + strconv.Itoa(ranks[0])
	}
	var spans []string
	for from, to := 0, 0; from < len(ranks); from = to + 1 {
		for to = from; to+1 < len(ranks) && ranks[to+1] == ranks[to]+1; {
			to++
		}
		if spans = append(spans, strconv.Itoa(ranks[from])); to > from {
			spans[len(spans)-1] += "-" + strconv.Itoa(ranks[to])
		}
	}
	return "ranks " + abridged(spans)
}

func abridged(items []string) string {
	const most = 6
	if len(items) > most {
		return strings.Join(items[:most-1], ", ") + " and others"
	}
	return lists.And(items)
}
