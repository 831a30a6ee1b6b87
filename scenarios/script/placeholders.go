package script

import (
	"cmp"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"hcclsim/internal/lazyregexp"
	"hcclsim/model"
)

var (
	placeholder = lazyregexp.New(`<[\pL/](?:[\pL\pN_ ./:|,-]{0,60}[\pL\pN])?>`)
	// redirection is what only looks like a placeholder: <in>out, <in 2>&1, </dev/null> log.
	redirection  = lazyregexp.New(`^(</dev/|<[^>]* [12]>|<[^>]*>[A-Za-z0-9>&])`)
	assignedName = lazyregexp.New(`(\w+)=\S*$`)
)

// standIn is a whole value that stands for the real one: xxx, x.x.x.x, {name}, {{ name }} or your_name.
var standIn = lazyregexp.New(`^(?i:x{3,}|x+(\.x+){3}|\{[a-z_]\w*\}|\{\{.*|your[_-][\w-]+)$`)

// placeholderIn gives the placeholder in a variable's value, if there is one.
func placeholderIn(value string) string {
	return cmp.Or(placeholder.FindString(value), standIn.FindString(value))
}

const placeholderOrigin = "a placeholder that is not filled in"

// stretch is the bytes of a text from start up to end.
type stretch struct{ start, end int }

// findPlaceholders gives the <placeholders> that a shell would take for redirections: those outside quotes and here-documents.
func findPlaceholders(text string) []stretch {
	var candidates []stretch
	for _, at := range placeholder.FindAllStringIndex(text, -1) {
		if !strings.HasSuffix(text[:at[0]], "<") && !redirection.MatchString(text[at[0]:]) {
			candidates = append(candidates, stretch{at[0], at[1]})
		}
	}
	if len(candidates) == 0 {
		return nil
	}
	stmts, err := parse(masked(text, candidates))
	if err != nil {
		return candidates // so that the error which is reported is the other one
	}
	unquoted := map[int]bool{}
	for _, stmt := range stmts {
		syntax.Walk(stmt, func(node syntax.Node) bool {
			switch node := node.(type) {
			case *syntax.Redirect:
				return node.Hdoc == nil
			case *syntax.DblQuoted:
				return false
			case *syntax.ParamExp:
				unquoted[int(node.Pos().Offset())] = true
			}
			return true
		})
	}
	return slices.DeleteFunc(candidates, func(at stretch) bool { return !unquoted[at.start] })
}

// masked puts a variable of the same length, $____, in each placeholder's place, so that every offset stays.
func masked(text string, placeholders []stretch) string {
	bytes := []byte(text)
	for _, at := range placeholders {
		copy(bytes[at.start:], "$"+strings.Repeat("_", at.end-at.start-1))
	}
	return string(bytes)
}

func isMask(name string) bool { return len(name) > 1 && strings.Trim(name, "_") == "" }

// parseSource parses shell text, reports its placeholders, and reads each as a value that is not known.
func (r *reader) parseSource(s source) ([]*syntax.Stmt, error) {
	const mostReported = 100
	text := s.text
	if strings.HasSuffix(text, `\`) && !strings.HasSuffix(text, `\\`) { // bash drops a backslash that is the last byte
		text = strings.TrimSuffix(text, `\`)
	}
	placeholders := findPlaceholders(text)
	for _, at := range placeholders[:min(len(placeholders), mostReported)] {
		name, before := "", text[:at.start]
		if match := assignedName.FindStringSubmatch(before[strings.LastIndexByte(before, '\n')+1:]); match != nil {
			name = match[1]
		}
		r.reportPlaceholder(name, s.offset+1+strings.Count(before, "\n"), text[at.start:at.end],
			"a shell takes < and > for redirections, and the word after them for a file")
	}
	return parse(masked(text, placeholders))
}

func (r *reader) reportPlaceholder(variable string, line int, written, effect string) {
	f := finding(model.Error, variable, line, "", "the placeholder %s is not filled in: %s", written, effect)
	f.Fix, f.NotChecked = "put the real value in its place", true
	r.report(f)
}
