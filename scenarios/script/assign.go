package script

import (
	"maps"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

func (sh *shell) runAssign(vars variables, a *syntax.Assign, export bool) {
	line := sh.lineOf(a)
	v := Var{Name: a.Name.Value, Line: line, Source: sh.line(line), span: sh.spanOf(a)}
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
		if sh.copies += len(before); sh.exhausted() {
			break
		}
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
			if len(sh.vars[name].settings) > 0 {
				sh.markFollowed(name, sh.lineOf(a))
			}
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
	written, _, _ := strings.Cut(arg.written, "=")
	switch name, _, _ := strings.Cut(arg.text, "="); {
	case strings.Contains(name, gap) && !sh.hasError(strings.TrimPrefix(written, "$"), arg.line):
		sh.notFollowed("", arg.line, "what this sets is unknown: the name comes from %s", arg.origin)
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
	sh.assign(vars, Var{Name: name, Line: arg.line, Source: sh.line(arg.line), span: arg.span}, arg.with(content), export)
	return true
}
