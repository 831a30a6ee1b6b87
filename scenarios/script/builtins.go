package script

import (
	"cmp"
	"maps"
	"path"
	"slices"
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// frame is one call of a function.
type frame struct {
	outer    variables   // as they were at the call
	locals   []string    // names to restore afterwards
	returned []variables // at each return
}

func (sh *shell) call(cmd *syntax.CallExpr, redirects []*syntax.Redirect) outcome {
	sh.inEchoOrTest = len(cmd.Args) > 0 && slices.Contains([]string{"echo", "printf", ":", "[", "test"}, cmd.Args[0].Lit())
	args := sh.fields(cmd.Args...)
	sh.inEchoOrTest = false
	if len(args) == 0 {
		result := succeeds
		for _, a := range cmd.Assigns {
			sh.runAssign(sh.vars, a, sh.exportAll)
			if strings.ContainsAny(sh.written(a), "(`") {
				result = undecided // that of a command substitution
			}
		}
		return result
	}
	if sh.checkCommand(cmd, args) {
		return fails
	}
	if sh.onlyPrints(args[0].text) {
		sh.markPrinted(cmd)
	}
	vars := maps.Clone(sh.vars)
	for _, a := range cmd.Assigns {
		sh.runAssign(vars, a, true)
	}
	if f, ok := sh.functions[args[0].text]; ok {
		sh.callFunction(f, cmd, args[1:], vars)
		return undecided
	}
	if result, ok := sh.builtin(args[0], args[1:]); ok {
		return result
	}
	stdin := cmp.Or(sh.hereDocument(redirects), sh.piped)
	if stdin != nil {
		sh.saveDocument(args, redirects, *stdin)
	}
	sh.launch(launch{job: sh.job, line: args[0].line, args: args, vars: vars, stdin: stdin})
	return undecided
}

// onlyPrints reports whether a command's words can reach no file and no other program.
func (sh *shell) onlyPrints(program string) bool {
	return program == "grep" || program == "printenv" || (program == "echo" || program == "printf") && !sh.captured
}

func (sh *shell) callFunction(f function, cmd *syntax.CallExpr, args []argument, vars variables) {
	if sh.depth >= deepestCall {
		sh.notFollowed("", sh.lineOf(cmd), "this call is nested too deeply to follow, so what it sets was not checked")
		return
	}
	callee := *sh
	callee.source, callee.vars, callee.frame = f.source, vars, &frame{outer: sh.vars, locals: positionalNames}
	callee.depth++
	for _, a := range cmd.Assigns {
		callee.frame.locals = append(callee.frame.locals, a.Name.Value)
	}
	callee.setPositional(args)
	callee.run(f.body)
	ends := callee.frame.returned
	if !callee.ended || len(ends) == 0 {
		ends, sh.ended = append(ends, callee.vars), callee.ended
	}
	sh.vars, sh.exportAll = ends[0], callee.exportAll
	for _, end := range ends[1:] {
		sh.vars = merge(sh.vars, end)
	}
	for _, name := range callee.frame.locals {
		delete(sh.vars, name)
		if b, ok := callee.frame.outer[name]; ok {
			sh.vars[name] = b
		}
	}
}

var positionalNames = []string{"1", "2", "3", "4", "5", "6", "7", "8", "9", "@", "*", "#"}

func (sh *shell) setPositional(args []argument) {
	for _, name := range positionalNames {
		delete(sh.vars, name)
	}
	set := func(name string, content value, elements []string) {
		s := &setting{Var: Var{Known: content.isKnown()}, value: content, elements: elements}
		sh.vars[name] = binding{settings: []*setting{s}}
	}
	all := known("")
	if len(args) > 0 {
		all = joined(args).value
	}
	set("@", all, texts(args))
	set("*", all, texts(args))
	for i, name := range positionalNames[:9] {
		if i < len(args) {
			set(name, args[i].value, nil)
		} else if all.isKnown() {
			sh.vars[name] = binding{}
		}
	}
	if all.isKnown() {
		set("#", known(strconv.Itoa(len(args))), nil)
	}
}

// shift drops the first arguments, if it is known what they are.
func (sh *shell) shift(words []string) {
	all := sh.vars["@"]
	count, err := strconv.Atoi(append(words, "1")[0])
	if all.uncertain || len(all.settings) != 1 || !all.settings[0].Known || err != nil || count < 0 || count > len(all.settings[0].elements) {
		for _, name := range positionalNames {
			sh.vars[name] = binding{uncertain: true}
		}
		return
	}
	var rest []argument
	for _, text := range all.settings[0].elements[count:] {
		rest = append(rest, argument{value: known(text)})
	}
	sh.setPositional(rest)
}

// builtin follows a command that the shell carries out itself, and reports whether it is one.
func (sh *shell) builtin(command argument, args []argument) (outcome, bool) {
	words := texts(args)
	switch command.text {
	case ":", "true", "cd", "echo":
	case "false":
		return fails, true
	case "[":
		return testArguments(args[:max(0, len(args)-1)]), true
	case "test":
		return testArguments(args), true
	case "unset":
		for i, name := range words {
			if syntax.ValidName(name) && words[0] != "-f" {
				sh.markFollowed(name, args[i].line)
				sh.vars.unset(name)
			}
		}
	case "wait", "kill", "pkill", "killall":
		sh.running = nil
		return undecided, true
	case "set":
		sh.setOptions(args)
	case "shift":
		sh.shift(words)
	case "read", "mapfile", "readarray", "getopts", "printf":
		if command.text == "printf" {
			if len(words) < 2 || words[0] != "-v" {
				break
			}
			words = words[1:2]
		}
		for _, name := range words {
			if syntax.ValidName(name) {
				sh.forget(name, command.line, "the command "+command.text)
			}
		}
		return undecided, true
	case "source", ".":
		if len(args) > 0 {
			sh.sourceFile(args[0])
		}
	case "eval":
		if len(args) > 0 {
			sh.runText(joined(args))
		}
		return undecided, true
	case "exit", "return":
		if command.text == "return" && sh.frame != nil {
			sh.frame.returned = append(sh.frame.returned, maps.Clone(sh.vars))
		}
		sh.ended = true
	default:
		return undecided, false
	}
	return succeeds, true
}

func (sh *shell) sourceFile(file argument) {
	if script, ok := sh.scriptAt(file); ok {
		sh.runText(script)
	} else if path.Base(file.text) != "set_env.sh" { // CANN's and ATB's are in nearly every script, and a note on each would be noise
		sh.noteOtherScript(file)
	}
}

func (sh *shell) setOptions(args []argument) {
	words := texts(args)
	for i, word := range words {
		isOption := strings.HasPrefix(word, "-") || strings.HasPrefix(word, "+")
		switch {
		case word == "--":
			sh.setPositional(args[i+1:])
			return
		case isOption && (strings.Contains(word, "a") || slices.Index(words, "allexport") == i+1):
			sh.exportAll = word[0] == '-'
		}
	}
}

func (sh *shell) hereDocument(redirects []*syntax.Redirect) *argument {
	for _, redirect := range redirects {
		if redirect.Op == syntax.WordHdoc {
			return &argument{value: sh.literal(redirect.Word), line: sh.lineOf(redirect.Word)}
		}
		if redirect.Hdoc != nil {
			content := known(redirect.Hdoc.Lit())
			if !strings.ContainsAny(sh.written(redirect.Word), `'"\`) {
				content = sh.document(redirect.Hdoc)
			}
			return &argument{value: content, line: sh.lineOf(redirect.Hdoc)}
		}
	}
	return nil
}
