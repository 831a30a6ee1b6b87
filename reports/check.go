package reports

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"hcclsim/algorithms"
	"hcclsim/internal/input"
	"hcclsim/internal/lists"
	"hcclsim/model"
	"hcclsim/model/env"
	"hcclsim/planner/check"
	"hcclsim/planner/predict"
)

// Check is what a launch's settings really do.
type Check struct{ *check.Result }

var readings = map[string]string{
	"shell":           "a bash script, without running it",
	"dotenv":          "an .env file that a shell sources after `set -a`. For `docker run --env-file`, add --read-as docker-env",
	"docker-env":      "a file for `docker run --env-file`, where quotes and comments stay in the value",
	"env-output":      "the output of `env`",
	"kubernetes":      "a Kubernetes manifest",
	"compose":         "a Docker Compose file",
	"ray-runtime-env": "a runtime_env of Ray",
	"yaml":            "YAML with a job's variables and commands",
	"rank-table":      "a rank table",
	"log":             "a log",
}

func (c Check) build(b builder) {
	b.title("HCCL settings on %s", c.Product)
	c.addVerdict(b)
	for _, file := range c.Files {
		b.prose("Read %s as %s.", file.File, readings[file.As])
	}
	for _, f := range c.Findings {
		addFinding(b, f)
	}
	for i, job := range c.Jobs {
		if job.File != "" || len(job.Variables) > 0 || len(c.Files) == 0 {
			addCheckedJob(b, job, c.FollowedInFull(job.File))
			addConditions(b, job, c.Jobs[:i])
			addAlgoEffects(b, job)
		}
	}
}

// addVerdict leads with what was not checked, so that "0 errors" is never read without it.
func (c Check) addVerdict(b builder) {
	const mostNamed = 3
	var places []string
	for _, gap := range c.NotChecked {
		place := cmp.Or(gap.Variable, "the job")
		if gap.Line > 0 {
			place = fmt.Sprintf("%s:%d", gap.File, gap.Line)
		}
		places = lists.AppendNew(places, place)
	}
	if len(places) > mostNamed {
		places = append(places[:mostNamed], fmt.Sprintf("and %d more", len(places)-mostNamed))
	}
	lead := "On"
	switch {
	case c.Verdict == check.NotChecked:
		lead = "Verdict: not checked, at " + strings.Join(places, ", ") + ". In the rest, on"
	case len(places) > 0:
		lead = "Verdict: failed, and not checked at " + strings.Join(places, ", ") + ". On"
	}
	b.prose("%s %s: %s, %s, %s.", lead, strings.TrimSuffix(c.Product.String()+" with "+c.Label(), " with "),
		counted(c.Count(model.Error), "error"), counted(c.Count(model.Warning), "warning"), counted(c.Count(model.Note), "note"))
}

func addFinding(b builder, f model.Finding) {
	place := ""
	if f.Line > 0 {
		place = fmt.Sprintf("%s:%d: ", f.File, f.Line)
	}
	b.gap()
	b.prose("%s%s %s", place, strings.ToUpper(string(f.Severity)), input.Printable(f.Variable))
	b.indented(4).prose("%s", input.Printable(f.Message))
	switch {
	case f.FixIsLine:
		for line := range strings.SplitSeq(f.Fix, "\n") {
			b.only(anyText).indented(4).code("> " + line)
			b.only(webPage).code(line)
		}
	case f.Fix != "":
		b.indented(4).prose("Fix: %s", input.Printable(f.Fix))
	}
}

func addCheckedJob(b builder, job check.Job, followedInFull bool) {
	b.gap()
	name := "The job"
	if job.Line > 0 && job.Name != "" {
		name = fmt.Sprintf("%s (line %d)", input.Printable(job.Name), job.Line)
	}
	switch {
	case len(job.Variables) == 0 && followedInFull:
		b.prose("%s sees no variable of HCCL.", name)
	case len(job.Variables) == 0:
		b.prose("%s may get variables from the lines that were not checked. The others give it none of HCCL's.", name)
	default:
		b.prose("%s sees:", name)
		b.indented(2).table(variablesTable(job.Variables))
	}
	b.gap()
	b.item("In effect: ", "%s", factWords(job.Effective))
	b.gap()
	setsTimer := slices.ContainsFunc(job.Variables, func(v check.Variable) bool {
		return slices.ContainsFunc(job.Timers, func(t check.Timer) bool { return t.Name == v.Name })
	})
	if setsTimer || job.File == "" { // the defaults are the same for every script
		addTimers(b, job)
	}
}

func addTimers(b builder, job check.Job) {
	timers := newTable("timer", "fires", "bounds")
	for _, t := range job.Timers {
		after := "never"
		if t.Expires > 0 {
			after = env.Seconds(model.Time(math.Round(float64(t.Expires/model.Millisecond))) * model.Millisecond)
		}
		timers.add(textCell(t.Name), amountCell(after), textCell(t.Bounds))
	}
	b.indented(2).table(timers)
	b.gap()
}

// addConditions does not repeat a list that the job before has too.
func addConditions(b builder, job check.Job, earlier []check.Job) {
	if last := len(earlier) - 1; last >= 0 && len(job.Conditions) > 1 && slices.Equal(earlier[last].Conditions, job.Conditions) {
		b.item("- ", "The remarks on the job above hold for this one too.")
		return
	}
	for _, condition := range job.Conditions {
		b.item("- ", "%s", condition)
	}
}

func variablesTable(variables []check.Variable) *table {
	rows := newTable("variable", "value", "line", "verdict")
	for _, v := range variables {
		value, line, verdict := cmp.Or(v.Value, "(empty)"), amountCell(""), v.Verdict.String()
		if v.Line > 0 {
			line = countCell(v.Line)
		}
		if !v.Known {
			value, verdict = "(not known)", strings.Replace(verdict, "ok", "not checked", 1)
		}
		rows.add(textCell(v.Name), textCell(value), line, textCell(verdict))
	}
	return rows
}

// factWords gives the mode, the buffer, and whatever else differs from the defaults.
func factWords(e env.Effective) string {
	usual := map[string]string{}
	for _, f := range env.Inspect(e.Product, nil).Effective.Facts() {
		usual[f.Key] = f.Value
	}
	var words []string
	shown := map[env.Fact]bool{}
	for _, f := range e.Facts() {
		_, level, _ := strings.Cut(f.Key, ".")
		if (f.Key == "mode" || f.Key == "buffer_mib" || usual[f.Key] != f.Value) && !shown[env.Fact{Key: "all." + level, Value: f.Value}] {
			words, shown[f] = append(words, f.Key+"="+f.Value), true
		}
	}
	return strings.Join(words, ", ") + "; otherwise the defaults."
}

func addAlgoEffects(b builder, job check.Job) {
	if len(job.Algo) == 0 {
		return
	}
	runs := func(c algorithms.Choice) string { return cmp.Or(strings.Join(c.Levels(), " + "), "no level") }
	rows := newTable("op", "size", "runs", "time", "default", "time", "ratio", "evidence")
	for _, e := range job.Algo {
		rows.add(
			nameCell(e.Set.Op), bytesCell(e.Set.Bytes), textCell(runs(e.Set.Choice)), timeCell(e.Set.Time),
			textCell(runs(e.Default.Choice)), timeCell(e.Default.Time), amountCell(fmt.Sprintf("%.2f", e.Ratio)), textCell(e.Set.Evidence),
		)
	}
	b.gap()
	b.prose("What HCCL_ALGO becomes, for fp16 on all ranks:")
	b.indented(2).table(rows)
	addEvidence(b, weakestOf(job.Algo, func(e check.AlgoEffect) predict.Evidence { return e.Set.Evidence }), job.Caveats)
}

func (c Check) data() *table {
	rows := newTable("severity", "variable", "file", "line", "message", "fix")
	for _, f := range c.Findings {
		rows.add(textCell(f.Severity), textCell(f.Variable), textCell(f.File), countCell(f.Line), textCell(f.Message), textCell(f.Fix))
	}
	return rows
}
