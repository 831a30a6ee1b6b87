package input

import (
	"fmt"
	"strings"
)

// Source remembers where a file's fields stood, for faults that show only after it has been read.
// The zero value is for input that came from no file.
type Source struct {
	File  string
	lines map[string]int // by key path, such as "degraded[0].rank"
}

// Errorf reports a fault in the field, at its line or else at that of the nearest field around it.
func (s Source) Errorf(field, fix, format string, args ...any) error {
	path := field
	for s.lines[path] == 0 && path != "" {
		path = path[:max(0, strings.LastIndexAny(path, ".["))]
	}
	return &Error{File: s.File, Line: s.lines[path], Field: field, Problem: fmt.Sprintf(format, args...), Fix: fix}
}
