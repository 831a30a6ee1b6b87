package script

import (
	"maps"
	"slices"
	"strings"

	"hcclsim/internal/lazyregexp"

	"gopkg.in/yaml.v3"
	"mvdan.cc/sh/v3/syntax"
)

// The keys under which launchers' YAML files keep variables and commands.
var (
	variablesKey = lazyregexp.New(`^(\w+_)?(envs?|environment|env_vars|environment_variables)$|^env_common$`)
	commandKey   = lazyregexp.New(`^(\w+_)?(cmd|command)$|^(entrypoint|run|script)$`)
)

// readConfigs reads the YAML formats other than Kubernetes'.
func (r *reader) readConfigs(objects []*yaml.Node) {
	for _, object := range objects {
		if r.file.Format == Compose {
			r.readCompose(object)
		} else {
			r.readConfig(object, variables{})
		}
	}
	if len(r.file.Jobs) == 0 && slices.ContainsFunc(r.lines, func(line string) bool { return hcclName.MatchString(withoutComment(line)) }) {
		r.addJob(Job{Kind: Environment}, variables{}, true) // its names are then reported as not followed
	}
}

// readConfig finds variables and commands at any depth. A mapping's variables hold for all the commands within it.
func (r *reader) readConfig(node *yaml.Node, outer variables) {
	r.copies += len(outer)
	if r.steps++; r.exhausted() {
		return
	}
	vars, jobs, line := maps.Clone(outer), len(r.file.Jobs), 0
	var commands, others []*yaml.Node
	for _, e := range slices.Concat(entries(node, 0), entries(at(node, "runtime_env"), 0)) {
		switch key := e.key.Value; {
		case key == "runtime_env":
		case variablesKey.MatchString(key) && holdsVariables(e.value):
			line = e.key.Line
			r.setVariables(vars, e.value, known, key == "env_vars")
		case commandKey.MatchString(key) && isCommand(e.value):
			commands = append(commands, e.value)
		default:
			others = append(others, e.value)
		}
	}
	for _, command := range commands {
		r.startCommand(launch{job: Job{Kind: Command}, line: command.Line, vars: maps.Clone(vars)}, command)
	}
	for _, child := range append(others, items(node)...) {
		r.readConfig(child, vars)
	}
	if line > 0 && len(r.file.Jobs) == jobs {
		r.addJob(Job{Kind: Environment, Line: line}, vars, true)
	}
}

var variableStart = lazyregexp.New(`^[A-Z][A-Z0-9_]*(=|$)`)

// holdsVariables tells variables from other settings under such a key, as of a reinforcement learning environment.
func holdsVariables(node *yaml.Node) bool {
	return slices.ContainsFunc(entries(node, 0), func(e entry) bool { return variableStart.MatchString(e.key.Value) }) ||
		slices.ContainsFunc(items(node), func(item *yaml.Node) bool { return variableStart.MatchString(item.Value + scalarAt(item, "name")) })
}

func isCommand(node *yaml.Node) bool {
	words := strings.Fields(node.Value)
	for _, item := range items(node) {
		words = append(words, strings.Fields(item.Value)...)
	}
	return len(words) > 1 && (strings.HasPrefix(words[0], "-") || slices.ContainsFunc(words, isLauncher))
}

// setVariables follows a mapping of names to values, a list of NAME=value, or a list of name and value pairs.
func (r *reader) setVariables(vars variables, node *yaml.Node, expand func(string) value, forRay bool) {
	set := func(name, content *yaml.Node) *setting {
		var s *setting
		switch {
		case content.Tag == "!!null":
			s = r.setEntryAt(vars, name.Value, name.Line, unknown("the caller's environment"))
		case content.Kind != yaml.ScalarNode, r.file.Format != Compose && strings.Contains(content.Value, "$"):
			s = r.setEntryAt(vars, name.Value, name.Line, unknown("a template"))
		default:
			s = r.setEntryAt(vars, name.Value, name.Line, expand(content.Value))
		}
		if forRay {
			r.checkRayString(s, content)
		}
		return s
	}
	for _, e := range entries(node, 0) {
		set(e.key, e.value)
	}
	for _, item := range items(node) {
		switch name, content, assigns := strings.Cut(item.Value, "="); {
		case at(item, "name") != nil && at(item, "value") != nil:
			set(at(item, "name"), at(item, "value")).span = span{notation: yamlEntry}
		case assigns:
			r.setEntryAt(vars, name, item.Line, expand(content))
		case syntax.ValidName(name):
			r.setEntryAt(vars, name, item.Line, unknown("the caller's environment"))
		}
	}
}

// setEntryAt exports a variable that a line sets in a notation other than the shell's.
func (r *reader) setEntryAt(vars variables, name string, line int, content value) *setting {
	line = r.lineNaming(name, line)
	v := Var{Name: name, Line: line, Source: r.line(line), span: span{notation: bareValue}}
	if _, after, found := strings.Cut(v.Source, name); found && content.text != "" {
		if i := strings.Index(after, content.text); i >= 0 {
			v.span.start = len(v.Source) - len(after) + i
			v.span.end = v.span.start + len(content.text)
		}
	}
	return r.assign(vars, v, content, true)
}

// lineNaming goes back from a line to the nearest that spells a name, since a shell variable may have carried the text from there.
func (r *reader) lineNaming(name string, line int) int {
	const farthest = 500
	line = min(line, len(r.lines))
	if !r.watches(name) {
		return line
	}
	for at := line; at > max(0, line-farthest) && !r.exhausted(); at-- {
		if r.copies++; strings.Contains(r.line(at), name) && strings.Contains(withoutComment(r.line(at)), name) {
			return at
		}
	}
	return line
}

// indentedOptions are lines of a folded scalar that YAML does not join, though they continue a command.
var indentedOptions = lazyregexp.New(`([^\\])\n\s+-`)

// startCommand follows a command that is a list of words, or a script. Without one, the variables alone are the job.
func (r *reader) startCommand(l launch, command *yaml.Node) {
	for _, word := range items(command) {
		l.args = append(l.args, scalarArgument(word, known(word.Value)))
	}
	if command != nil && command.Value != "" {
		text := command.Value
		if command.Style&yaml.FoldedStyle != 0 {
			text = indentedOptions.ReplaceAllString(text, "$1 -")
		}
		script := scalarArgument(command, known(text))
		if l.args = inShell(script); strings.HasPrefix(text, "-") {
			l.args = splitWords(script)
		}
	}
	r.startProgram(l)
}

// startProgram is start for a command that may be only the options of a program which the file does not name.
func (r *reader) startProgram(l launch) {
	if len(l.args) > 0 && strings.HasPrefix(l.args[0].text, "-") {
		r.notFollowed("", l.args[0].line, "the file does not name the program that takes these options, so they were not checked")
		l.args = nil
	}
	r.start(l)
}

func inShell(script argument) []argument {
	return []argument{{value: known("sh"), line: script.line}, {value: known("-c"), line: script.line}, script}
}
