package script

import (
	"encoding/json"
	"path/filepath"
	"slices"
	"strings"

	"gopkg.in/yaml.v3"

	"hcclsim/internal/input"
	"hcclsim/internal/lazyregexp"
)

const readable = "hcclsim reads a launch from a shell script, an .env file, the output of env, a Kubernetes manifest, a Compose file, " +
	"Ray's runtime_env, or YAML with envs and a command; `check` also reads rank tables and error logs"

// otherKind refuses a file that is no launch.
func (r *reader) otherKind(line int, kind string) error {
	return &input.Error{File: r.file.Name, Line: line, Problem: "seems to be " + kind, Fix: readable}
}

const (
	python   = "Python (to check what it sets, print `env` from the job)"
	markdown = "Markdown (save the commands in it as a script)"
)

// otherKinds are told by the file's ending, or by its first line that is no comment.
var otherKinds = []struct {
	kind, endings string
	start         *lazyregexp.Regexp
}{
	{python, ".py .ipynb", lazyregexp.New(`^(import \w|from [\w.]+ import |def \w+\(|class \w+.*:$|"""|os\.environ)`)},
	{markdown, ".md .markdown", lazyregexp.New("^```")},
	{"a Dockerfile (check the output of `env` in its container)", ".dockerfile", lazyregexp.New(`^(FROM|ARG) \S+( (?i:AS) \S+)?$`)},
	{"HTML or XML", ".html .htm .xml .svg", lazyregexp.New(`^<([?!]|html|svg)`)},
	{"an INI or TOML file", ".ini .toml", lazyregexp.New(`^\[[\w.:-]+\]$`)},
	{"a table", ".csv .tsv", lazyregexp.New(`^\w+(,[\w ()/]*){2,}$`)},
	{"a program's source", ".c .cc .cpp .h .hpp .go .rs .java .js", lazyregexp.New(`^(package \w+;?$|/\*|// )`)},
	{"a Windows script", ".bat .cmd .ps1", lazyregexp.New(`^(?i:@echo off|\$env:)`)},
}

var (
	shellShebang = lazyregexp.New(`^#!.*sh\b`)
	pythonLine   = lazyregexp.New(`(?m)^(import [\w., ]+$|from [\w.]+ import |def \w+\(.*:$|\s*os\.environ\[)`)
	quotedText   = lazyregexp.New(`(?m) -c[ "']|^\s*: ['"]`) // a program or a comment, which may be in any language
	exportLine   = lazyregexp.New(`(?m)^\s*export \w+=`)
	capitalName  = lazyregexp.New(`(?m)^\W*[A-Z]|(?i:hccl)`)
	// shellLine is what a line of a script has and one of prose has not: an assignment, an expansion, an option, a path or a bracket.
	shellLine = lazyregexp.New(`^(\w+\+?=|[A-Z_0-9-]+ *=|[\w.~]*/\S|[(){}\["]|--?\w|[\w-]+ *\(\)|[a-z][\w.-]*( \S+){0,3} --?[a-z])|\$[\w{(]|\\$`)
	sentence  = lazyregexp.New(`^(\pL+,? ){4,}.*\pL[.?!]$`)

	shellWords = strings.Fields(`. : bash case cd conda declare do docker done echo elif else env esac eval exit export fi for function if
		kubectl local module nerdctl podman printf read readonly return sbatch set sh shift source ssh sudo then ulimit unset until while`)
)

// describeText says what a file seems to be, and where that shows, if it is plainly no launch. YAML is judged once it is parsed.
func (r *reader) describeText(text string) (line int, kind string) {
	if shellShebang.MatchString(text) {
		return 0, ""
	}
	ending := strings.ToLower(filepath.Ext(r.file.Name))
	namedScript := ending == ".sh" || ending == ".bash"
	var code []string
	for _, line := range r.lines {
		if line = strings.TrimSpace(input.ToASCII(line)); line != "" && line[0] != '#' {
			code = append(code, line)
		}
	}
	for _, other := range otherKinds {
		if slices.Contains(strings.Fields(other.endings), ending) || len(code) > 0 && other.start.MatchString(code[0]) {
			return 0, other.kind
		}
	}
	if r.file.Format == JobYAML || len(code) == 0 {
		return 0, ""
	}
	commands := len(slices.DeleteFunc(slices.Clone(code), func(line string) bool { return !looksLikeShell(line) }))
	embeds := hereDocument.MatchString(text) || quotedText.MatchString(text)
	switch fence := slices.IndexFunc(r.lines, func(line string) bool { return strings.HasPrefix(line, "```") }); {
	case strings.HasPrefix(text, "#!") && !namedScript:
		return 1, "a script for " + strings.TrimSpace(r.line(1)[2:]) + ", which is no shell"
	case fence >= 0 && !embeds:
		return fence + 1, markdown
	case pythonLine.MatchString(text) && !embeds:
		return 0, python
	case json.Valid([]byte(text)):
		return 0, "JSON"
	case commands == 0 && strings.ContainsRune(text, '\ufffd'):
		return 0, "binary data"
	case commands == 0 && (!namedScript || len(strings.Fields(code[0])) > 3 || yamlStart.MatchString(text)),
		!namedScript && !embeds && r.file.Format == Shell && !exportLine.MatchString(text) && 2*commands < len(code):
		return 0, "prose or a program's output, as few of its lines are commands (if it is a script, start it with #!/bin/bash)"
	case r.file.Format == EnvOutput && !capitalName.MatchString(text):
		return 0, "a program's settings, as none of its names is in capitals"
	}
	return 0, ""
}

func looksLikeShell(line string) bool {
	first, _, _ := strings.Cut(strings.NewReplacer("\t", " ", ";", " ").Replace(line), " ")
	_, wraps := wrappers[first]
	isKnown := wraps || isLauncher(first) || slices.Contains(shellWords, first) || slices.Contains(utilities, first)
	return (isKnown || shellLine.MatchString(line)) && !sentence.MatchString(line)
}

// yamlKinds are told by a key at the top. The first that fits counts.
var yamlKinds = []struct{ keys, kind string }{
	{"apiVersion kind", "a Kubernetes manifest that has no containers"},
	{"hidden_size architectures model_type text_config", "a model's config.json, which goes with --model"},
	{"parallel communicators calls", "a workload, which goes with --workload"},
	{"costs", "a costs file, which goes with --costs"},
	{"product servers superpods", "a topology, which goes with --topo"},
	{"tensor-parallel-size tensor_parallel_size data-parallel-size max-num-seqs", "vLLM's --config file, which goes with the script that names it"},
	{"traceEvents", "a profile's trace"},
}

// describeYAML says what a YAML or JSON file without variables and commands seems to be.
func describeYAML(text string, objects []*yaml.Node) string {
	for _, other := range yamlKinds {
		for key := range strings.FieldsSeq(other.keys) {
			if len(objects) > 0 && at(objects[0], key) != nil {
				return other.kind
			}
		}
	}
	if json.Valid([]byte(text)) {
		return "JSON that is no rank table, and has no containers, variables or command"
	}
	return "YAML that has no containers, variables or command"
}
