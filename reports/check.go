package reports

import (
	"cmp"
	"fmt"
	"math"
	"strconv"
	"strings"

	"hcclsim/algorithms"
	"hcclsim/internal/input"
	"hcclsim/model"
	"hcclsim/model/env"
	"hcclsim/planner/check"
)

// Check is what a launch's settings really do.
type Check struct{ *check.Result }

var readings = map[string]string{
	"shell":      "a bash script, without running it",
	"dotenv":     "an .env file that a shell sources after `set -a`. For `docker run --env-file`, add --read-as docker-env",
	"docker-env": "a file for `docker run --env-file`, where quotes and comments stay in the value",
	"env-output": "the output of `env`",
	"kubernetes": "a Kubernetes manifest",
	"rank-table": "a rank table",
}

func (c Check) compose(d *document) {
	d.title("HCCL settings on %s", c.Product)
	c.print(d.page())
}

func (c Check) print(p *page) {
	for _, file := range c.Files {
		p.prose("Read %s as %s.", file.File, readings[file.As])
	}
	p.prose("On %s: %s, %s, %s.", strings.TrimSuffix(c.Product.String()+" with "+c.Label(), " with "),
		counted(c.Count(model.Error), "error"), counted(c.Count(model.Warning), "warning"), counted(c.Count(model.Note), "note"))
	for _, f := range c.Findings {
		printFinding(p, f)
	}
	for _, job := range c.Jobs {
		if job.File != "" || len(job.Variables) > 0 || len(c.Files) == 0 {
			printCheckedJob(p, job)
		}
	}
}

func printFinding(p *page, f model.Finding) {
	const indent = "    "
	place := ""
	if f.Line > 0 {
		place = fmt.Sprintf("%s:%d: ", f.File, f.Line)
	}
	p.blank()
	p.prose("%s%s %s", place, strings.ToUpper(string(f.Severity)), input.Printable(f.Variable))
	p.item(indent, "%s", input.Printable(f.Message))
	switch {
	case f.FixIsLine:
		for line := range strings.SplitSeq(f.Fix, "\n") {
			p.line(indent + "> " + input.Printable(line))
		}
	case f.Fix != "":
		p.item(indent, "Fix: %s", input.Printable(f.Fix))
	}
}

func printCheckedJob(p *page, job check.Job) {
	p.blank()
	name := "The job"
	if job.Line > 0 && job.Name != "" {
		name = fmt.Sprintf("%s (line %d)", input.Printable(job.Name), job.Line)
	}
	if len(job.Variables) == 0 {
		p.prose("%s sees no variable of HCCL.", name)
	} else {
		p.prose("%s sees:", name)
		p.table("  ", []column{text("variable"), text("value"), number("line"), text("verdict")}, seenRows(job.Variables))
	}
	p.blank()
	p.item("In effect: ", "%s", factWords(job.Effective))
	p.blank()
	var timers [][]string
	for _, t := range job.Timers {
		after := "never"
		if t.Expires > 0 {
			after = env.Seconds(model.Time(math.Round(float64(t.Expires/model.Millisecond))) * model.Millisecond)
		}
		timers = append(timers, []string{t.Name, after, t.Bounds})
	}
	p.table("  ", []column{text("timer"), number("fires"), text("bounds")}, timers)
	p.blank()
	for _, condition := range job.Conditions {
		p.item("- ", "%s", condition)
	}
	printAlgoEffects(p, job)
}

func seenRows(variables []check.Variable) [][]string {
	var rows [][]string
	for _, v := range variables {
		row := []string{input.Printable(v.Name), cmp.Or(input.Printable(v.Value), "(empty)"), "", v.Verdict.String()}
		if v.Line > 0 {
			row[2] = strconv.Itoa(v.Line)
		}
		if !v.Known {
			row[1], row[3] = "(not known)", strings.Replace(row[3], "ok", "not checked", 1)
		}
		rows = append(rows, row)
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

func printAlgoEffects(p *page, job check.Job) {
	if len(job.Algo) == 0 {
		return
	}
	runs := func(c algorithms.Choice) string { return cmp.Or(strings.Join(c.Levels(), " + "), "no level") }
	var rows [][]string
	for _, e := range job.Algo {
		rows = append(rows, []string{
			e.Set.Op.String(), e.Set.Bytes.String(), runs(e.Set.Choice), e.Set.Time.String(),
			runs(e.Default.Choice), e.Default.Time.String(), fmt.Sprintf("%.2f", e.Ratio), fmt.Sprint(e.Set.Evidence),
		})
	}
	p.blank()
	p.prose("What HCCL_ALGO becomes, for fp16 on all ranks:")
	p.table("  ", []column{text("op"), number("size"), text("runs"), number("time"), text("default"), number("time"), number("ratio"), text("evidence")}, rows)
	for _, caveat := range job.Caveats {
		p.prose("%s", caveat)
	}
}

func (c Check) records() [][]string {
	records := [][]string{{"severity", "variable", "file", "line", "message", "fix"}}
	for _, f := range c.Findings {
		records = append(records, []string{string(f.Severity), f.Variable, f.File, strconv.Itoa(f.Line), f.Message, f.Fix})
	}
	return records
}
