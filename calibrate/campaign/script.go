package campaign

import (
	"bytes"
	_ "embed" // the script's template
	"fmt"
	"slices"
	"strings"
	"text/template"

	"hcclsim/model"
	"hcclsim/model/env"
)

//go:embed script.sh.tmpl
var scriptTemplate string

// scriptText is what the template is filled with. It quotes the fields that may hold a user's text.
type scriptText struct {
	Benchmark, ID, Manifest, Folder string
	Grace, Patience                 int
	Estimate                        Estimate
	Hosts, HostLine                 string
	NeedsHostFile, Survey           bool
	Kept, Removed, Forward          string
	Disturbing, Launcher, Mark      string
	RootFlag, RootProblem           string
	RowPattern, FailurePattern      string
	Release                         model.Release
	Exports, Lines                  []string
}

// Script writes the campaign as a POSIX shell script that fills dir as Execute would. The variables that it
// inherits are those of the shell that starts it; the site's Environ holds only those to set on top of them.
func (c *Campaign) Script(dir string, site Site) ([]byte, error) {
	bench, err := c.benchmark()
	if err != nil {
		return nil, err
	}
	manifest, err := c.manifest()
	if err != nil {
		return nil, err
	}
	kind := site.Launcher.kind
	text := scriptText{
		Benchmark: bench.name, ID: c.id(), Manifest: string(manifest), Folder: dir, Release: c.Release,
		Grace: int(grace.Seconds()), Patience: patience, Estimate: c.Estimate(),
		Survey: c.IsSurvey(), Hosts: strings.Join(site.Hosts, "\n"), NeedsHostFile: len(site.Hosts) == 0 && !kind.allocates,
		HostLine: strings.NewReplacer("{host}", "&", "{slots}", "$slots").Replace(kind.hostLine),
		Kept:     strings.Join(slices.Concat(bench.site, bench.needed), " | "), Removed: strings.Join(bench.tuning, " | "),
		Disturbing: strings.Join(bench.disturbing, " | "), Launcher: site.Launcher.program, Mark: markName,
		RootFlag: rootFlag, RootProblem: rootProblem,
		Forward: kind.forward, RowPattern: bench.rowPattern, FailurePattern: bench.failurePattern,
	}
	given := site.inherit(bench)
	for _, entry := range given.environ {
		name, value, _ := strings.Cut(entry, "=")
		text.Exports = append(text.Exports, env.Var{Name: name, Value: value}.Export())
	}
	for i, run := range c.Runs {
		launch, program := site.command(bench, run)
		at := slices.Index(launch, site.Launcher.program)
		start := strings.TrimSpace(quoteAll(launch[:at]) + ` "$launcher" ` + quoteAll(slices.Concat(launch[at+1:], given.forward)))
		verb := "measure"
		if text.Survey {
			verb = "start " + run.OnServers.String()
		}
		text.Lines = append(text.Lines, fmt.Sprintf("%s %s %d %d %d %g %s $forward %s",
			verb, run.Name, slices.Max(run.nodes())+1, run.perServer(), run.Sizes.Count, run.deadline(site.Deadline).Seconds(),
			start, quoteAll(program)))
		if text.Survey && (i+1 == len(c.Runs) || c.Runs[i+1].Round != run.Round) {
			text.Lines = append(text.Lines, "end_round")
		}
	}
	parsed, err := template.New("script").Funcs(template.FuncMap{"quote": env.Quote}).Parse(scriptTemplate)
	if err != nil {
		return nil, err
	}
	var script bytes.Buffer
	err = parsed.Execute(&script, text)
	return script.Bytes(), err
}

func quoteAll(words []string) string {
	quoted := make([]string, len(words))
	for i, word := range words {
		quoted[i] = env.Quote(word)
	}
	return strings.Join(quoted, " ")
}
