package script

import (
	"strconv"
	"strings"

	"hcclsim/model/env"
)

// notation is how a NAME and its value are written at some place of a file.
type notation int

const (
	shellAssignment notation = iota // NAME="value", also as an argument
	bareAssignment                  // NAME=value, taken literally
	yamlEntry                       // name and value are separate scalars
	bareValue                       // the value follows the name somewhere on the line, and the span holds no quotes
)

// span is the part of a variable's source line that sets it.
type span struct {
	notation   notation
	start, end int // bytes of the line; both 0 if the setting does not fit on it
}

// Rewrite returns the variable's source line, changed to set name to value in the file's own notation.
func (v Var) Rewrite(name, value string) string {
	s := v.span
	switch {
	case s.notation == bareAssignment:
		return name + "=" + value
	case s.notation == bareValue && s.end > 0:
		return strings.TrimSpace(strings.Replace(v.Source[:s.start], v.Name, name, 1) + value + v.Source[s.end:])
	case s.notation == bareValue:
		return name + ": " + strconv.Quote(value)
	case s.notation == yamlEntry && s.end > 0 && (name == v.Name || strings.Contains(v.Source[:s.start], v.Name)):
		return strings.TrimSpace(strings.Replace(v.Source[:s.start], v.Name, name, 1) + strconv.Quote(value) + v.Source[s.end:])
	case s.notation == yamlEntry:
		return "- {name: " + name + ", value: " + strconv.Quote(value) + "}"
	case s.end == 0:
		return "export " + name + "=" + env.Quote(value)
	}
	return strings.TrimSpace(v.Source[:s.start] + name + "=" + env.Quote(value) + v.Source[s.end:])
}
