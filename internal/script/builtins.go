package script

import (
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

func (sh *shell) runAssign(vars variables, a *syntax.Assign, export bool) {
	line := sh.lineOf(a)
	v := Var{Name: a.Name.Value, Line: line, Source: sh.line(line), spot: sh.spotOf(a)}
	scope := *sh
	scope.vars = vars
	earlier := &syntax.ParamExp{Param: a.Name, Dollar: a.Pos()}
	switch {
	case a.Index != nil:
		sh.assign(vars, v, unknown("an array"), export)
	case a.Array != nil:
		var words []*syntax.Word
		if _, declared := vars[v.Name]; a.Append && declared {
			earlier.Index = &syntax.Word{Parts: []syntax.WordPart{&syntax.Lit{Value: "@"}}}
			words = append(words, &syntax.Word{Parts: []syntax.WordPart{
				&syntax.DblQuoted{Left: a.Pos(), Right: a.Pos(), Parts: []syntax.WordPart{earlier}},
			}})
		}
		for _, element := range a.Array.Elems {
			if element.Index != nil || element.Value == nil {
				sh.assign(vars, v, unknown("an array"), false)
				return
			}
			words = append(words, element.Value)
		}
		sh.assignList(vars, v, scope.fields(words...))
	case a.Append && a.Value != nil:
		sh.assign(vars, v, scope.literal(&syntax.Word{Parts: append([]syntax.WordPart{earlier}, a.Value.Parts...)}), export)
	case !a.Append:
		sh.assign(vars, v, scope.literal(a.Value), export)
	}
}

func (sh *shell) assignList(vars variables, v Var, args []argument) {
	content := known("")
	if len(args) > 0 {
		content = joined(args).value
	}
	if len(content.text) > longestValue {
		sh.assign(vars, v, unknown("an array"), false)
		return
	}
	sh.assign(vars, v, content, false).elements = texts(args)
}

// declare follows export, declare, typeset, local and readonly.
func (sh *shell) declare(cmd *syntax.DeclClause) outcome {
	variant, flags := cmd.Variant.Value, ""
	sh.checkDeclaration(cmd)
	before := maps.Clone(sh.vars) // all the words are expanded before any is assigned
	for _, a := range cmd.Args {
		export := variant == "export" && !strings.Contains(flags, "-n") || strings.Contains(flags, "x") && !strings.Contains(flags, "+x")
		if a.Name == nil {
			for _, arg := range sh.fields(a.Value) {
				if strings.HasPrefix(arg.text, "-") || strings.HasPrefix(arg.text, "+") {
					flags += arg.text
				} else {
					sh.declareArgument(arg, export)
				}
			}
			continue
		}
		name := a.Name.Value
		if sh.frame != nil && variant != "export" && variant != "readonly" && !strings.Contains(flags, "g") {
			sh.frame.locals = append(sh.frame.locals, name)
			if a.Naked {
				sh.vars[name] = binding{exported: sh.vars[name].exported}
			}
		}
		switch {
		case a.Naked:
		case variant != "export" && strings.ContainsAny(flags, "nAlu") || strings.Contains(flags, "i") && !isNumber(a.Value):
			sh.forget(name, sh.lineOf(a), "a variable with attributes")
		default:
			scratch := maps.Clone(before)
			sh.runAssign(scratch, a, sh.exportAll)
			sh.vars[name] = scratch[name]
		}
		if export || variant == "export" || strings.Contains(flags, "+x") {
			sh.setExported(name, export)
		}
	}
	return succeeds
}

func isNumber(word *syntax.Word) bool {
	return word != nil && word.Lit() != "" && strings.Trim(word.Lit(), "0123456789") == ""
}

func (sh *shell) setExported(name string, exported bool) {
	b, declared := sh.vars[name]
	b.inherits = b.inherits || !declared
	b.exported = exported
	sh.vars[name] = b
}

// declareArgument follows a quoted or computed argument, as in export "NAME=value".
func (sh *shell) declareArgument(arg argument, export bool) {
	switch name, _, _ := strings.Cut(arg.text, "="); {
	case strings.Contains(name, gap):
		sh.report(finding(Note, "", arg.line, "", "what this sets is unknown: the name comes from %s", arg.origin))
	case sh.assignArgument(sh.vars, arg, export || sh.exportAll):
	case export && syntax.ValidName(name):
		sh.setExported(name, true)
	}
}

// assignArgument follows an argument of the form NAME=value, and reports whether it is one.
func (sh *shell) assignArgument(vars variables, arg argument, export bool) bool {
	name, content, assigns := strings.Cut(arg.text, "=")
	if !assigns || !syntax.ValidName(name) {
		return false
	}
	sh.assign(vars, Var{Name: name, Line: arg.line, Source: sh.line(arg.line), spot: arg.spot}, arg.with(content), export)
	return true
}

func (sh *shell) call(cmd *syntax.CallExpr, redirects []*syntax.Redirect) outcome {
	args := sh.fields(cmd.Args...)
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
	sh.launch(launch{job: sh.job, line: args[0].line, args: args, vars: vars, stdin: sh.hereDocument(redirects)})
	return undecided
}

func (sh *shell) callFunction(f function, cmd *syntax.CallExpr, args []argument, vars variables) {
	if sh.depth >= deepestCall {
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
		for _, name := range words {
			if syntax.ValidName(name) && words[0] != "-f" {
				sh.vars.unset(name)
			}
		}
	case "set":
		sh.setOptions(args)
	case "shift":
		for _, name := range positionalNames {
			sh.vars[name] = binding{uncertain: true}
		}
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
		// CANN's and ATB's set_env.sh are in nearly every script, and a note on each would be noise.
		if len(args) > 0 && path.Base(words[0]) != "set_env.sh" {
			sh.report(finding(Note, "", command.line, "", "%s is not followed, and may set or change variables: check it too", args[0].written))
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
