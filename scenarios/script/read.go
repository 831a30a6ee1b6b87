package script

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"path/filepath"
	"slices"
	"strings"

	"hcclsim/internal/input"
	"hcclsim/internal/lazyregexp"
	"hcclsim/internal/lists"
	"hcclsim/model"
	"hcclsim/model/env"
)

// reader holds what is learnt about one file, by all the shells that it starts.
type reader struct {
	Options
	file       File
	lines      []string
	settings   []*setting           // of watched variables, in the order they were made
	launchers  []bool               // for each job, whether it counts as a launcher
	containers map[string]variables // by the name that docker run gave them
	followed   map[place]bool
	embedded   []*embedded
	reachable  map[string]*embedded // by the last part of the path at which a command finds them
	ray        *rayNode
	running    []int // the IDs of the jobs in the background
	steps      int
	copies     int // of variables
}

// Read works out the jobs of a file. Give it the file's bytes as they are: line ends matter to a shell.
func Read(name string, raw []byte, options Options) (File, error) {
	if err := input.CheckSize(name, int64(len(raw)), largestScript); err != nil {
		return File{}, err
	}
	data, err := input.Text(name, raw)
	if fault, ok := errors.AsType[*input.Error](err); ok {
		fault.Fix = readable
	}
	if err != nil {
		return File{}, err
	}
	text := string(data)
	r := &reader{
		Options: options, lines: strings.Split(text, "\n"), containers: map[string]variables{},
		followed: map[place]bool{}, reachable: map[string]*embedded{},
	}
	r.file = File{Name: name, Format: cmp.Or(options.Format, detect(name, text))}
	if line, kind := r.describeText(text); kind != "" && options.Format == "" {
		return File{}, r.otherKind(line, kind)
	}
	switch r.file.Format {
	case Shell, DotEnv:
		err = r.readShell(text)
	case DockerEnv, EnvOutput:
		r.readPairs()
	case Kubernetes, Compose, RayEnv, JobYAML:
		err = r.readYAML(text)
	default:
		err = input.Unknown("format", string(options.Format), Formats())
	}
	if r.exhausted() {
		err = r.tooLong()
	}
	if err != nil {
		return File{}, err
	}
	if strings.TrimSpace(text) == "" {
		r.report(finding(model.Warning, "", 1, "", "the file is empty, so it sets nothing"))
	}
	r.dropHelperCommands()
	if err := r.checkUTF8(); err != nil {
		return File{}, err
	}
	r.explainLosses()
	r.reportUnfollowedNames()
	r.flagExplained()
	if r.file.Format == Shell || r.file.Format == DotEnv {
		r.checkEncoding(raw)
		r.checkLineEnds(raw)
	}
	slices.SortStableFunc(r.file.Findings, func(a, b model.Finding) int { return a.Line - b.Line })
	return r.file, nil
}

var (
	manifestLine = lazyregexp.New(`(?m)^(apiVersion|kind|containers|spec|services|env_vars|envs):`)
	yamlStart    = lazyregexp.New(`\A(?:\s*(?:#.*|---)\n)*\s*(?:(?:- )?[a-z][\w-]*:\s|\{\s*"|\[\s*[{"])`)
	sessionLine  = lazyregexp.New(`(?m)^(PWD|SHLVL|_|HOSTNAME)=[^$"'` + "`" + `\n]*$`)
	scriptLine   = lazyregexp.New(`(?m)^(#|export\s|declare\s)`)
	hereDocument = lazyregexp.New(`<<-?\s*['"]?\w`)
	pairLine     = lazyregexp.New(`^\w+=`)
)

func detect(name, text string) Format {
	base := strings.ToLower(filepath.Base(name))
	switch extension := filepath.Ext(base); {
	case strings.HasPrefix(text, "#!"), extension == ".sh", extension == ".bash":
		return Shell
	case extension == ".yaml", extension == ".yml", yamlStart.MatchString(text), json.Valid([]byte(text)),
		manifestLine.MatchString(text) && !hereDocument.MatchString(text):
		return JobYAML // until its keys tell more
	case sessionLine.MatchString(text) && !scriptLine.MatchString(text):
		return EnvOutput
	case extension == ".env", strings.HasPrefix(base, ".env"):
		return DotEnv
	}
	for line := range strings.Lines(text) {
		if line = strings.TrimSpace(line); line != "" && line[0] != '#' && (!pairLine.MatchString(line) || startsCommand(line)) {
			return Shell
		}
	}
	if scriptLine.MatchString(text) || strings.Contains(text, `="`) || strings.Contains(text, "='") || strings.Contains(text, "$") {
		return DotEnv
	}
	return EnvOutput
}

// startsCommand tells NAME=value python train.py from a value with spaces in it.
func startsCommand(line string) bool {
	return strings.HasSuffix(line, `\`) || slices.ContainsFunc(strings.Fields(line), isLauncher)
}

func (r *reader) line(number int) string {
	if number < 1 || number > len(r.lines) {
		return ""
	}
	return r.lines[number-1]
}

// report adds a finding once, however often a function or a YAML anchor repeats its line.
func (r *reader) report(f model.Finding) {
	r.file.Findings = lists.AppendNew(r.file.Findings, f)
}

func (r *reader) hasError(variable string, line int) bool {
	return slices.ContainsFunc(r.file.Findings, func(f model.Finding) bool {
		return f.Severity == model.Error && f.Line == line && f.Variable == variable
	})
}

// flagExplained marks the variables whose line the shell cut short.
func (r *reader) flagExplained() {
	for _, job := range r.file.Jobs {
		for i, v := range job.Vars {
			job.Vars[i].Flagged = v.Flagged || v.span.notation == shellAssignment && r.hasError(v.Name, v.Line)
		}
	}
}

// checkUTF8 refuses a watched variable whose value could not be decoded.
func (r *reader) checkUTF8() error {
	for _, job := range r.file.Jobs {
		for _, set := range job.Vars {
			for _, v := range append([]Var{set}, set.Alternatives...) {
				if err := input.CheckUTF8(v.Value); err != nil && r.watches(v.Name) {
					return input.At(err, r.file.Name, v.Line, v.Name)
				}
			}
		}
	}
	return nil
}

// checkEncoding reports an encoding that hcclsim can read, but a shell cannot.
func (r *reader) checkEncoding(raw []byte) {
	const shown = ". The values shown are those after conversion"
	name := env.Quote(r.file.Name)
	switch {
	case input.IsUTF16(raw):
		r.report(finding(model.Error, "", 1, "dos2unix "+name, "the file is UTF-16, which a shell cannot read"+shown))
	case bytes.HasPrefix(raw, []byte("\ufeff")) && strings.TrimSpace(r.line(1)) != "":
		severity := model.Error
		if strings.HasPrefix(r.line(1), "#") { // only a comment or the #! is lost
			severity = model.Warning
		}
		r.report(finding(severity, "", 1, "dos2unix "+name,
			"the file starts with a byte-order mark, so a shell takes line 1 for an unknown command"+shown))
	case len(r.lines) > 2 && !bytes.Contains(raw, []byte("\n")):
		r.report(finding(model.Error, "", 1, "mac2unix "+name, "the file has old Mac line ends (CR), so a shell sees one line"+shown))
	}
}

// checkLineEnds reports Windows line ends once, preferably where they spoil a watched value.
func (r *reader) checkLineEnds(raw []byte) {
	lines := bytes.Split(raw, []byte("\n"))
	spoilt := func(line []byte) bool { return bytes.HasSuffix(line, []byte("\r")) }
	variable, line := "", 1+slices.IndexFunc(lines, func(line []byte) bool {
		return spoilt(line) && (!bytes.Contains(line, []byte("#")) || bytes.HasPrefix(line, []byte("#!")))
	})
	if line == 0 || len(lines) == 1 && len(r.lines) > 2 {
		return
	}
	for _, s := range r.settings {
		if s.Line <= len(lines) && spoilt(lines[s.Line-1]) && s.span.end == len(s.Source) {
			variable, line = s.Name, s.Line
			break
		}
	}
	r.report(finding(model.Error, variable, line, "dos2unix "+env.Quote(r.file.Name),
		"the file has Windows line ends (CRLF): a shell keeps the carriage return (U+000D) in each line's last value, "+
			"and a backslash no longer continues a line. The values shown are those after conversion"))
}
