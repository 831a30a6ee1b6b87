package script

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"

	"hcclsim/internal/lists"
)

// longestValue stops a script that doubles a value over and over.
const longestValue = 1 << 16

// argument is one expanded word of a command.
type argument struct {
	value
	line    int
	written string
	span    span
}

// expansion is the environment in which one word is expanded. It notes what the result rests on.
// Its expand.Config has no hooks, so the library can neither run a command nor read a folder.
type expansion struct {
	shell     *shell
	line      int
	defaulted []string // names that the word gives a default
	result    value
	gaps      int
}

func (sh *shell) newExpansion(node syntax.Node) *expansion {
	e := &expansion{shell: sh, line: sh.lineOf(node)}
	for inner := range syntax.Preorder(node) {
		if p, ok := inner.(*syntax.ParamExp); ok && p.Param != nil && p.Exp != nil {
			switch p.Exp.Op {
			case syntax.DefaultUnset, syntax.DefaultUnsetOrNull, syntax.AssignUnset, syntax.AssignUnsetOrNull:
				e.defaulted = append(e.defaulted, p.Param.Value)
			}
		}
	}
	return e
}

func (e *expansion) config() *expand.Config { return &expand.Config{Env: e} }

func (e *expansion) missing(origin string) string {
	e.gaps++
	e.result.origin = cmp.Or(e.result.origin, origin)
	return gap
}

func (e *expansion) assume(names ...string) {
	for _, name := range names {
		e.result.assumes = lists.AppendNew(e.result.assumes, name)
	}
}

func scalar(text string) expand.Variable {
	return expand.Variable{Set: true, Kind: expand.String, Str: text}
}

// Get implements expand.Environ.
func (e *expansion) Get(name string) expand.Variable {
	b, declared := e.shell.vars[name]
	declared = declared && !b.inherits
	switch {
	case isMask(name):
		return scalar(e.missing(placeholderOrigin))
	case name == "IFS" && len(b.settings) == 0:
		return expand.Variable{}
	case !declared && slices.Contains(e.defaulted, name):
		e.assume(name)
		return expand.Variable{}
	case (!declared || b.uncertain) && (name == "@" || name == "*"):
		return expand.Variable{Set: true, Kind: expand.Indexed, List: []string{e.missing("the script's arguments")}}
	case !declared:
		return scalar(e.missing("$" + name + ", which this file does not set"))
	case len(b.settings) == 0 && !b.uncertain:
		return expand.Variable{}
	}
	if !e.shell.inEchoOrTest {
		b.consume()
	}
	if b.uncertain {
		return scalar(e.missing("$" + name + ", which depends on a condition or a loop"))
	}
	s := b.settings[0]
	e.assume(s.value.assumes...)
	if !s.Known {
		e.missing(s.value.origin)
	}
	if s.elements != nil {
		return expand.Variable{Set: true, Kind: expand.Indexed, List: s.elements}
	}
	return scalar(s.value.text)
}

// Each implements expand.Environ. Only ${!prefix*} lists variables, and the caller's would be among them.
func (e *expansion) Each(func(string, expand.Variable) bool) { e.missing("the caller's environment") }

// Set implements expand.WriteEnviron, for ${NAME:=default} and arithmetic.
func (e *expansion) Set(name string, v expand.Variable) error {
	content := e.result.with(v.String())
	if e.gaps > 0 {
		content.text = gap
	}
	sh := e.shell
	sh.assign(sh.vars, Var{Name: name, Line: e.line, Source: sh.line(e.line)}, content, sh.exportAll)
	return nil
}

// withGaps replaces each part that cannot be worked out by a gap.
func (e *expansion) withGaps(parts []syntax.WordPart) []syntax.WordPart {
	settled := slices.Clone(parts)
	for i, part := range parts {
		switch part := part.(type) {
		case *syntax.DblQuoted:
			settled[i] = &syntax.DblQuoted{Parts: e.withGaps(part.Parts)}
		case *syntax.CmdSubst, *syntax.ProcSubst:
			settled[i] = &syntax.Lit{Value: e.missing("a command, which is never run here")}
		case *syntax.ArithmExp:
			before := e.gaps
			number, err := expand.Arithm(e.config(), part.X)
			settled[i] = &syntax.Lit{Value: strconv.Itoa(number)}
			if err != nil || e.gaps > before {
				settled[i] = &syntax.Lit{Value: e.missing("arithmetic that cannot be worked out here")}
			}
		case *syntax.ParamExp:
			before := e.gaps
			_, err := expand.Literal(e.config(), &syntax.Word{Parts: []syntax.WordPart{part}})
			edits := part.Length || part.Excl || part.Slice != nil || part.Repl != nil || part.Exp != nil
			if err != nil || e.gaps > before && edits {
				settled[i] = &syntax.Lit{Value: e.missing("an expansion that cannot be worked out here")}
			}
		}
	}
	return settled
}

// literal expands the right side of an assignment.
func (sh *shell) literal(word *syntax.Word) value {
	if word == nil {
		return known("")
	}
	e := sh.newExpansion(word)
	text, err := expand.AssignValue(e.config(), &syntax.Word{Parts: e.withGaps(word.Parts)})
	if err != nil || len(text) > longestValue {
		text = e.missing("an expansion that cannot be worked out here")
	}
	return e.result.with(text)
}

// fields expands a command's words. A glob stays as it is written.
func (sh *shell) fields(words ...*syntax.Word) []argument {
	var args []argument
	for _, word := range words {
		if sh.exhausted() {
			args = append(args, argument{value: unknown("a word that was not followed")})
			continue
		}
		e := sh.newExpansion(word)
		texts, err := expand.Fields(e.config(), &syntax.Word{Parts: e.withGaps(word.Parts)})
		sh.copies += wordCopies * len(texts)
		if err != nil || len(texts) > longestValue {
			texts = []string{e.missing("an expansion that cannot be worked out here")}
		}
		for _, text := range texts {
			arg := argument{value: e.result.with(text), line: e.line, written: shown(text)}
			if len(texts) == 1 {
				arg.written, arg.span = sh.written(word), sh.spanOf(word)
			}
			args = append(args, arg)
		}
	}
	return args
}

func texts(args []argument) []string {
	list := make([]string, len(args))
	for i, arg := range args {
		list[i] = arg.text
	}
	return list
}

// joined is the arguments as one text, as eval and ssh make it.
func joined(args []argument) argument {
	all := args[0]
	for _, arg := range args[1:] {
		all.origin = cmp.Or(all.origin, arg.origin)
	}
	all.text = strings.Join(texts(args), " ")
	return all
}

// document expands a here-document.
func (sh *shell) document(word *syntax.Word) value {
	e := sh.newExpansion(word)
	text, err := expand.Document(e.config(), &syntax.Word{Parts: e.withGaps(word.Parts)})
	if err != nil {
		text = e.missing("an expansion that cannot be worked out here")
	}
	return e.result.with(text)
}
