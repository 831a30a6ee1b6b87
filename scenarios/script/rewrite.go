package script

import (
	"strconv"
	"strings"
)

// notation is how a NAME and its value are written at some place of a file.
type notation int

const (
	shellAssignment notation = iota // NAME="value", also as an argument
	bareAssignment                  // NAME=value, taken literally
	yamlEntry                       // name and value are separate scalars
)

// spot is the part of a variable's source line that sets it.
type spot struct {
	notation   notation
	start, end int // bytes of the line; both 0 if the setting does not fit on it
}

// Rewrite returns the variable's source line, changed to set name to value in the file's own notation.
func (v Var) Rewrite(name, value string) string {
	s := v.spot
	switch {
	case s.notation == bareAssignment:
		return name + "=" + value
	case s.notation == yamlEntry && s.end > 0 && (name == v.Name || strings.Contains(v.Source[:s.start], v.Name)):
		return strings.TrimSpace(strings.Replace(v.Source[:s.start], v.Name, name, 1) + strconv.Quote(value) + v.Source[s.end:])
	case s.notation == yamlEntry:
		return "- {name: " + name + ", value: " + strconv.Quote(value) + "}"
	case s.end == 0:
		return "export " + name + "=" + quote(value)
	}
	return strings.TrimSpace(v.Source[:s.start] + name + "=" + quote(value) + v.Source[s.end:])
}

// quote writes a value as one shell word.
func quote(value string) string {
	special := func(r rune) bool {
		return !isNameRune(r) && !strings.ContainsRune("-.,:/=+@%^", r)
	}
	switch {
	case !strings.ContainsFunc(value, special):
		return value
	case !strings.ContainsAny(value, "\"$`\\!"):
		return `"` + value + `"`
	}
	return "'" + strings.ReplaceAll(value, "'", `'\''`) + "'"
}

func isNameRune(r rune) bool {
	return r == '_' || 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' || '0' <= r && r <= '9'
}
