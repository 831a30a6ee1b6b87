package script

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"hcclsim/internal/input"
	"hcclsim/model"
	"hcclsim/model/env"

	"mvdan.cc/sh/v3/syntax"
)

// dockerSwitches are the long options of docker run and exec that take no value.
var dockerSwitches = strings.Fields(`--detach --disable-content-trust --help --init --interactive --no-healthcheck
	--oom-kill-disable --privileged --publish-all --quiet --read-only --replace --rm --sig-proxy --tty --use-api-socket`)

const dockerShortSwitches = "ditPq"

// launchContainer follows docker run, create and exec, which pass on only the variables that they name.
func (sh *shell) launchContainer(l launch) {
	_, args := splitOptions(l.args[1:], "-H --host -c --context --config -l --log-level -n --namespace")
	if len(args) > 0 && args[0].text == "container" {
		args = args[1:]
	}
	if len(args) == 0 || !slices.Contains([]string{"run", "create", "exec"}, args[0].text) {
		return
	}
	host := l.vars
	l.vars, l.job = host.loseAll(outsideContainer), Job{Kind: Docker}
	verb := args[0].text
	var entrypoint []argument
	for args = args[1:]; len(args) > 0; {
		// A word that is unknown stands for more options if an option follows it, and else for the image.
		if args[0].text == gap && len(args) > 1 && (strings.HasPrefix(args[1].text, "-") || args[1].text == gap) {
			args = args[1:]
			continue
		}
		if !strings.HasPrefix(args[0].text, "-") {
			break
		}
		var option string
		var operand argument
		switch option, operand, args = dockerOption(args); option {
		case "-e", "--env":
			sh.passVariable(host, l.vars, operand)
		case "--env-file":
			sh.notFollowed("", operand.line, "%s is not followed: check it too, as a Docker env file", shown(operand.text))
		case "--name":
			l.job.Name = shown(operand.text)
		case "--entrypoint":
			entrypoint = []argument{operand}
		}
	}
	l.args = slices.Concat(entrypoint, args[min(1, len(args)):])
	if verb == "exec" && len(args) > 0 {
		own := l.vars
		l.vars = variables{}
		maps.Copy(l.vars, sh.containers[shown(args[0].text)])
		maps.Copy(l.vars, own)
	} else if l.job.Name != "" {
		sh.containers[l.job.Name] = maps.Clone(l.vars)
	}
	jobs := len(sh.file.Jobs)
	if sh.launch(l); len(sh.file.Jobs) == jobs {
		l.job.Name = cmp.Or(l.job.Name, "docker")
		sh.record(l, false)
	}
}

// dockerOption takes one option, and its value, whether that is attached or the next word.
func dockerOption(args []argument) (option string, operand argument, rest []argument) {
	word := args[0]
	option, attached, isAttached := strings.Cut(word.text, "=")
	if !strings.HasPrefix(word.text, "--") {
		letters := strings.TrimLeft(word.text[1:], dockerShortSwitches)
		if letters == "" || letters[0] == '=' {
			return "", argument{}, args[1:]
		}
		option, attached, isAttached = "-"+letters[:1], strings.TrimPrefix(letters[1:], "="), len(letters) > 1
	}
	switch {
	case isAttached:
		if prefix := strings.TrimSuffix(word.text, attached); word.span.end > 0 && strings.HasPrefix(word.written, prefix) {
			word.span.start += len(prefix)
		} else {
			word.span = span{}
		}
		word.text = attached
		return option, word, args[1:]
	case slices.Contains(dockerSwitches, option) || len(args) == 1:
		return "", argument{}, args[1:]
	}
	return option, args[1], args[2:]
}

// passVariable follows -e NAME=value, and -e NAME, which passes on the host's exported value.
func (sh *shell) passVariable(host, container variables, operand argument) {
	if sh.assignArgument(container, operand, true) {
		return
	}
	name := operand.text
	b, declared := host[name]
	sh.markFollowed(name, operand.line)
	switch meant := meantAssignment.FindStringSubmatch(input.ToASCII(name)); {
	case meant != nil && sh.watches(meant[1]):
		sh.report(finding(model.Error, meant[1], operand.line, "-e "+meant[1]+"="+env.Quote(unquote(meant[2])),
			"%s is not set: %q is not NAME=value in ASCII without spaces", meant[1], shown(name)))
	case !syntax.ValidName(name):
	case !declared:
		operand.value = unknown("the caller's environment").with(name + "=" + gap)
		sh.assignArgument(container, operand, true)
	case b.exported:
		container[name] = b
	default:
		for _, s := range b.settings {
			s.loss = notExported
		}
	}
}
