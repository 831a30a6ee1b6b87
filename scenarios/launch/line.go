// Package launch reads the command that starts vLLM, SGLang, Megatron or MindSpeed as the job that a workload file describes.
//
// Package script has already expanded the command and its variables. Nothing is run. The only files opened are
// the command's --config and its model's config.json.
package launch

import (
	"path"
	"slices"
	"strings"

	"hcclsim/internal/lazyregexp"
	"hcclsim/scenarios/script"
	"hcclsim/scenarios/workload"
)

// Line is a command that starts a framework.
type Line struct {
	Framework workload.Framework

	file    string
	job     script.Job
	dialect *dialect
	served  script.Word // the model, where it stands before the flags
	flags   []flag
	loose   []script.Word // words of unknown value, which may hold any flag
	unread  error         // why --config was not read
}

var (
	trainingProgram = lazyregexp.New(`^(pretrain|posttrain)_\w+(\.py)?$`)
	vllmModule      = lazyregexp.New(`vllm[./]entrypoints[./]`)
)

// Find reads a job of the named file. It gives nil if the command starts none of the frameworks.
func Find(file string, job script.Job) *Line {
	l := &Line{file: file, job: job}
	command := job.Command
	for i, word := range command {
		program, rest := path.Base(word.Text), command[i+1:]
		serves := len(rest) > 0 && rest[0].Text == "serve"
		switch {
		case program == "vllm" && serves, vllmModule.MatchString(word.Text):
			l.Framework, l.dialect = workload.VLLM, &vllmDialect
		case program == "sglang" && serves, program == "sglang.launch_server", strings.HasSuffix(word.Text, "sglang/launch_server.py"):
			l.Framework, l.dialect = workload.SGLang, &sglangDialect
		case trainingProgram.MatchString(program):
			return l.readTraining()
		default:
			continue
		}
		if serves {
			if rest = rest[1:]; len(rest) > 0 && !strings.HasPrefix(rest[0].Text, "-") && !strings.ContainsAny(rest[0].Text, "@*") {
				l.served, rest = rest[0], rest[1:]
			}
		}
		l.parse(rest)
		if !l.served.Known && l.served.Text != "" && len(rest) == 0 { // one variable holds the model and its flags
			l.loose = append(l.loose, l.served)
		}
		l.unread = l.readConfig()
		return l
	}
	if slices.ContainsFunc(command, func(w script.Word) bool { return megatronOnly.MatchString(w.Text) }) {
		return l.readTraining()
	}
	return nil
}

// readTraining takes the launcher's flags together with the program's, as no name is in both.
func (l *Line) readTraining() *Line {
	l.Framework, l.dialect = workload.Megatron, &megatronDialect
	l.parse(l.job.Command[1:])
	return l
}

// Number is the line of the file at which the command starts.
func (l *Line) Number() int { return l.job.Line }

// Serves reports whether the command starts a server. A nil Line starts none.
func (l *Line) Serves() bool { return l != nil && l.Framework != workload.Megatron }

// Served is the model as a server's command names it.
func (l *Line) Served() string {
	if f, found := l.find("--model", "--model-path"); found && len(f.values) > 0 {
		return f.values[0].Text
	}
	return l.served.Text
}

// Value is the word that a flag has, which is empty for a switch. A key of a JSON flag is named as in "--additional-config.enable-sp".
func (l *Line) Value(name string) (word script.Word, found bool) {
	f, found := l.find(name)
	if len(f.values) > 0 {
		return f.values[0], true
	}
	return script.Word{Line: f.line, Known: true}, found
}

// Unknown says why the command may hold flags that were not seen. It is nil if all were.
func (l *Line) Unknown() error {
	if l.unread != nil || len(l.loose) == 0 {
		return l.unread
	}
	word := l.loose[0]
	return l.fault(flag{name: word.Text, line: word.Line}, "is not known, and may hold any flag", supplyValue)
}

// NotUnderstood lists the flags that change communication in a way that the job leaves out.
func (l *Line) NotUnderstood() (names []string) {
	for _, f := range l.flags {
		name, _ := strings.CutPrefix(f.name, "--")
		if last, _ := l.find(f.name); last.isOn() && l.dialect.communicates.MatchString(name) && !l.dialect.understood.MatchString(name) &&
			!slices.Contains(names, f.name) {
			names = append(names, f.name)
		}
	}
	return names
}

// isOn is false of a flag whose value turns it off, or is a degree of 1.
func (f flag) isOn() bool {
	if len(f.values) == 0 {
		return true
	}
	value := strings.ToLower(f.values[0].Text)
	return !slices.Contains([]string{"0", "false", "none", "no", "off", ""}, value) && (value != "1" || !strings.HasSuffix(f.name, "-size"))
}

// ExpertParallel reports whether a server's command asks, or may ask, for operators that route tokens to experts.
func (l *Line) ExpertParallel() bool {
	r := reading{Line: l}
	if l.Framework == workload.SGLang {
		return r.deepEPBackend() != "" || r.err != nil
	}
	return r.on("--enable-expert-parallel") || r.err != nil
}

// Ranks is the size of the job as far as the command tells, or 0.
func (l *Line) Ranks() int {
	r := reading{Line: l}
	var ranks int
	switch l.Framework {
	case workload.VLLM:
		ranks = ranksOf(r.vllmDegrees())
	case workload.SGLang:
		ranks = ranksOf(r.sglangDegrees())
	default:
		ranks = r.launcherRanks()
	}
	if r.err != nil {
		return 0
	}
	return ranks
}
