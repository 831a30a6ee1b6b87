package script

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"hcclsim/internal/lazyregexp"
)

// launch is a program about to start.
type launch struct {
	job   Job
	line  int
	args  []argument
	vars  variables // its own copy
	stdin *argument // a here-document
	// scriptArgs are $0 and the arguments of a script file.
	scriptArgs []argument
}

var (
	launcherName = lazyregexp.New(`^(python[\d.]*|torchrun|vllm|sglang|deepspeed|accelerate|msrun|mpirun|mpiexec|srun|` +
		`ray|swift|lmdeploy|xllm|llamafactory-cli|mindieservice_daemon|\w+_test|.+\.(py|sh))$`)

	// utilities never use HCCL.
	utilities = strings.Fields(`apt apt-get awk basename break cat chmod chown clear conda continue cp curl cut date df dirname
		dnf du find free git grep hccn_tool head hostname ifconfig ip jq kill killall ln ls lsof mkdir modprobe mount mv netstat
		npu-smi ping pip pip3 pkill popd printenv ps pushd pwd rm rsync scp sed seq shopt sleep sort ss sync sysctl systemctl
		tail tar tee touch tr trap type ulimit umask uname uniq unzip wait wc wget which xargs yum`)

	// wrappers run the rest of their line. Each has the options that take a value, and a count of operands to skip.
	wrappers = map[string]struct {
		valued   string
		operands int
	}{
		"nohup": {}, "setsid": {}, "command": {}, "time": {}, "exec": {valued: "-a"}, "nice": {valued: "-n"},
		"stdbuf": {valued: "-i -o -e"}, "taskset": {operands: 1}, "timeout": {valued: "-s -k", operands: 1},
		"numactl": {valued: "-C -N -m -i -p"},
	}
)

func isLauncher(program string) bool { return launcherName.MatchString(path.Base(program)) }

// splitOptions separates the leading options, with the values of those listed in valued, from the rest.
func splitOptions(args []argument, valued string) (options []string, rest []argument) {
	for len(args) > 0 && strings.HasPrefix(args[0].text, "-") {
		n := 1
		if len(args) > 1 && slices.Contains(strings.Fields(valued), args[0].text) {
			n = 2
		}
		if args[0].text == "--" {
			return options, args[1:]
		}
		options, args = append(options, texts(args[:n])...), args[n:]
	}
	return options, args
}

// launch looks through wrappers to the program that they start.
func (sh *shell) launch(l launch) {
	for len(l.args) > 0 {
		program := path.Base(l.args[0].text)
		wrapper, isWrapper := wrappers[program]
		switch {
		case program == "command" && len(l.args) > 1 && l.args[1].text == "-v":
			return
		case isWrapper:
			_, rest := splitOptions(l.args[1:], wrapper.valued)
			l.args = rest[min(wrapper.operands, len(rest)):]
		case program == "env":
			l = sh.throughEnv(l)
		case program == "sudo":
			l = sh.throughSudo(l)
		case program == "docker", program == "podman", program == "nerdctl":
			sh.launchContainer(l)
			return
		case program == "ssh":
			sh.launchRemote(l)
			return
		case program == "bash", program == "sh", program == "zsh", program == "dash":
			sh.launchShell(l)
			return
		case program == "ray":
			sh.launchRay(l)
			return
		case sh.launchFile(l, l.args):
			return
		default:
			sh.hydraVariables(l)
			if sh.ray != nil && rayDriver.MatchString(program) && !isHelper(program, texts(l.args[1:])) {
				sh.missRay(l.vars)
			}
			if program == "mpirun" || program == "mpiexec" {
				sh.mpiVariables(l)
			}
			if !isHelper(program, texts(l.args[1:])) {
				sh.record(l, isLauncher(program))
			}
			return
		}
	}
}

func isHelper(program string, args []string) bool {
	line := strings.Join(args, " ") + " "
	if strings.HasPrefix(program, "python") {
		return strings.HasPrefix(line, "-c ") || strings.HasPrefix(line, "-m pip ") || strings.HasPrefix(line, "--version ")
	}
	return slices.Contains(utilities, program)
}

func (sh *shell) record(l launch, isLauncher bool) {
	job := l.job
	job.Line = l.line
	for _, arg := range l.args {
		word := Word{Text: arg.text, Line: arg.line, Known: arg.isKnown()}
		if !word.Known {
			word.Text = shown(arg.written)
		}
		job.Command = append(job.Command, word)
	}
	if len(job.Command) > 0 {
		job.Name = cmp.Or(job.Name, path.Base(job.Command[0].Text))
	}
	sh.addJob(job, l.vars, isLauncher)
}

func (sh *shell) takeAssignments(l launch) launch {
	for len(l.args) > 0 && sh.assignArgument(l.vars, l.args[0], true) {
		l.args = l.args[1:]
	}
	return l
}

func (sh *shell) throughEnv(l launch) launch {
	var options []string
	options, l.args = splitOptions(l.args[1:], "-u --unset -C --chdir")
	for i, option := range options {
		switch name, unsets := strings.CutPrefix(option, "--unset="); {
		case option == "-i", option == "-", option == "--ignore-environment":
			l.vars = variables{}
		case unsets:
			l.vars.unset(name)
			sh.markFollowed(name, l.line)
		case (option == "-u" || option == "--unset") && i+1 < len(options):
			l.vars.unset(options[i+1])
			sh.markFollowed(options[i+1], l.line)
		}
	}
	return sh.takeAssignments(l)
}

func (sh *shell) throughSudo(l launch) launch {
	var options []string
	options, l.args = splitOptions(l.args[1:], "-u -g")
	keeps := slices.ContainsFunc(options, func(option string) bool {
		return strings.HasPrefix(option, "--preserve-env") || strings.HasPrefix(option, "-") && strings.Contains(option, "E")
	})
	if !keeps && len(l.args) > 0 && !slices.Contains(utilities, l.args[0].text) {
		l.vars = l.vars.loseAll(clearedBySudo)
	}
	return sh.takeAssignments(l)
}

// mpiVariables follows Open MPI's -x NAME=value and MPICH's -genv NAME value.
func (sh *shell) mpiVariables(l launch) {
	for i, arg := range l.args {
		switch rest := l.args[i+1:]; {
		case arg.text == "-x" && len(rest) > 0:
			if !sh.assignArgument(l.vars, rest[0], true) && len(l.vars[rest[0].text].settings) > 0 {
				sh.markFollowed(rest[0].text, rest[0].line)
			}
		case (arg.text == "-genv" || arg.text == "-env") && len(rest) > 1:
			if !sh.assignArgument(l.vars, rest[0], true) {
				sh.assignArgument(l.vars, argument{value: rest[1].with(rest[0].text + "=" + rest[1].text), line: arg.line}, true)
			}
		}
	}
}

func (sh *shell) launchShell(l launch) {
	options, rest := splitOptions(l.args[1:], "-o -O -eo -euo -euxo")
	inline := slices.ContainsFunc(options, func(option string) bool {
		return strings.HasPrefix(option, "-") && !strings.HasPrefix(option, "--") && strings.Contains(option, "c")
	})
	switch {
	case inline && len(rest) > 0:
		sh.launchScript(l, rest[0])
	case len(rest) == 0 && l.stdin != nil:
		sh.launchScript(l, *l.stdin)
	case len(rest) > 0 && sh.launchFile(l, rest):
	default:
		if len(rest) > 0 && !strings.HasSuffix(rest[0].text, ".sh") {
			sh.noteOtherScript(rest[0])
		}
		sh.record(l, len(rest) > 0)
	}
}

// launchFile follows a script whose text is in this file, and reports whether command[0] is one.
func (sh *shell) launchFile(l launch, command []argument) bool {
	script, ok := sh.scriptAt(command[0])
	if ok {
		l.scriptArgs = command
		sh.launchScript(l, script)
	} else if strings.HasSuffix(command[0].text, ".sh") {
		sh.noteOtherScript(command[0])
	}
	return ok
}

func (sh *shell) noteOtherScript(file argument) {
	sh.notFollowed("", file.line, "%s is not followed, and may set or change variables: check it too", shown(file.written))
}

// launchScript follows a script in a new shell. A container is a job even if its script launches nothing.
func (sh *shell) launchScript(l launch, script argument) {
	child := sh.newShell(l.vars.inherited(), l.job)
	child.depth = sh.depth
	if len(l.scriptArgs) > 0 {
		child.setPositional(l.scriptArgs[1:])
	}
	jobs := len(sh.file.Jobs)
	if !child.runText(script) || len(sh.file.Jobs) == jobs && l.job.Kind != Command {
		l.vars = child.vars
		sh.record(l, false)
	}
}

func (sh *shell) launchRemote(l launch) {
	const valued = "-b -c -D -E -e -F -i -J -L -l -m -o -p -R -S -W"
	_, rest := splitOptions(l.args[1:], valued)
	_, rest = splitOptions(rest[min(1, len(rest)):], valued)
	host := l.vars
	l.vars, l.job.remote = variables{}, true
	jobs, ray, running := len(sh.file.Jobs), sh.ray, sh.running
	sh.ray, sh.running = nil, nil
	defer func() { sh.ray, sh.running = ray, running }()
	switch {
	case l.stdin != nil:
		sh.launchScript(l, *l.stdin)
	case len(rest) > 0:
		sh.launchScript(l, joined(rest))
	}
	if len(sh.file.Jobs) > jobs {
		host.loseAll(outsideRemote)
	}
}
