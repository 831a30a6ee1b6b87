// Package input holds what every reader of a user's files and flags shares.
package input

import (
	"fmt"
	"strings"
)

// Error is a fault in what the user gave, as opposed to a failure of the work.
// Commands exit with status 2 for it.
type Error struct {
	File    string // empty for a flag
	Line    int    // from 1; 0 if unknown
	Field   string // a key path, a column or a flag
	Problem string
	Fix     string
}

func (e *Error) Error() string {
	var parts []string
	switch {
	case e.File != "" && e.Line > 0:
		parts = append(parts, fmt.Sprintf("%s:%d", e.File, e.Line))
	case e.File != "":
		parts = append(parts, e.File)
	}
	if e.Field != "" {
		parts = append(parts, abridged(e.Field))
	}
	text := strings.Join(append(parts, abridged(e.Problem)), ": ")
	if e.Fix != "" {
		text += "; " + e.Fix
	}
	return text
}
