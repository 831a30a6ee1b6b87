package script

import (
	"slices"
	"strconv"
	"strings"

	"gopkg.in/yaml.v3"

	"hcclsim/internal/lazyregexp"
	"hcclsim/model"
)

// rayNode is the last ray start. Ray's workers inherit its environment, and not that of the program which asks for them.
type rayNode struct {
	line int
	vars variables
}

const raySubmitOptions = "--address --job-id --submission-id --runtime-env --runtime-env-json --working-dir --metadata-json " +
	"--entrypoint-num-cpus --entrypoint-num-gpus --entrypoint-memory --entrypoint-resources --headers --verify --log-style --log-color"

// launchRay follows ray start, ray stop and ray job submit.
func (sh *shell) launchRay(l launch) {
	switch words := texts(l.args[1:]); {
	case len(words) > 1 && words[0] == "job" && words[1] == "submit":
		sh.submitToRay(l)
	case len(words) > 0 && words[0] == "stop":
		sh.ray = nil
	case len(words) > 0 && slices.Contains([]string{"status", "list", "job"}, words[0]):
	case len(words) > 0 && words[0] == "start":
		sh.ray = &rayNode{line: l.line, vars: l.vars.inherited()}
		for _, b := range sh.ray.vars {
			for _, s := range b.settings {
				s.reachesRay = true
			}
		}
		fallthrough
	default:
		sh.record(l, true)
	}
}

func (sh *shell) submitToRay(l launch) {
	_, command := splitOptions(l.args[3:], raySubmitOptions)
	options := l.args[3 : len(l.args)-len(command)]
	sh.missRay(l.vars)
	for i, option := range options {
		name, attached, isAttached := strings.Cut(option.text, "=")
		operand := option
		if operand.text = attached; !isAttached && i+1 < len(options) {
			operand = options[i+1]
		}
		switch name {
		case "--runtime-env-json":
			sh.setRuntimeEnv(l.vars, operand)
		case "--runtime-env":
			sh.notFollowed("", operand.line, "%s is not followed, and may set or change variables: check it too", shown(operand.text))
		}
	}
	jobs := len(sh.file.Jobs)
	submitted := l
	submitted.args = command
	if sh.launch(submitted); len(sh.file.Jobs) == jobs {
		sh.record(l, true)
	}
	sh.markMain(jobs)
}

// missRay marks the exported settings that Ray's workers do not inherit.
func (r *reader) missRay(vars variables) {
	for name, b := range vars {
		for _, s := range b.settings {
			same := func(old *setting) bool { return old.Known && s.Known && old.Value == s.Value }
			if b.exported && (r.ray == nil || !slices.ContainsFunc(r.ray.vars[name].settings, same)) {
				s.missesRay, s.ray = true, r.ray
			}
		}
	}
}

var rayDriver = lazyregexp.New(`^(python[\d.]*|vllm|.+\.py)$`)

func (s *setting) lostToRay() model.Finding {
	f := finding(model.Warning, s.Name, s.Line, "", "ray job submit does not pass it on: Ray's workers inherit their variables from ray start")
	if s.ray != nil {
		f.Message = "set after the ray start of line " + strconv.Itoa(s.ray.line) + ", from which Ray's workers inherit, so they do not get this value"
	}
	f.Fix, f.Ignored = "export it before ray start on every node, or put it in env_vars of the job's runtime_env", true
	return f
}

// setRuntimeEnv follows a runtime_env that is given as a text of JSON or YAML.
func (r *reader) setRuntimeEnv(vars variables, text argument) {
	var document yaml.Node
	if yaml.Unmarshal([]byte(text.text), &document) != nil || len(document.Content) == 0 || document.Content[0].Kind != yaml.MappingNode {
		r.notFollowed("", text.line, "this runtime_env could not be read, so what it sets was not checked")
		return
	}
	for _, e := range entries(at(document.Content[0], "env_vars"), 0) {
		s := r.setEntryAt(vars, e.key.Value, text.line+e.key.Line-1, text.with(e.value.Value))
		s.reachesRay = true
		r.checkRayString(s, e.value)
	}
}

func (r *reader) checkRayString(s *setting, node *yaml.Node) {
	if r.watches(s.Name) && slices.Contains([]string{"!!int", "!!float", "!!bool"}, node.Tag) {
		f := finding(model.Warning, s.Name, s.Line, "", "Ray takes only strings in env_vars, and refuses %s without quotes", node.Value)
		f.Fix = "write " + strconv.Quote(node.Value)
		r.report(f)
	}
}

// hydraOverride sets one of a runtime_env's variables, as in +ray_kwargs.ray_init.runtime_env.env_vars.NAME="1".
var hydraOverride = lazyregexp.New(`(?s)^\+{0,2}(?:[\w.]+\.)?env_vars\.([A-Za-z_]\w*)=(.*)$`)

func (sh *shell) hydraVariables(l launch) {
	for _, arg := range l.args {
		if match := hydraOverride.FindStringSubmatch(arg.text); match != nil {
			sh.setEntryAt(l.vars, match[1], arg.line, arg.with(unquote(match[2]))).reachesRay = true
		}
	}
}
