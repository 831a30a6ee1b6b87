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

// Has reports whether the file had the field.
func (s Source) Has(field string) bool { return s.lines[field] > 0 }

// At places an error at the field's line, or else at that of the nearest field around it.
func (s Source) At(err error, field string) error {
	if err == nil {
		return nil
	}
	path := field
	for !s.Has(path) && path != "" {
		path = path[:max(0, strings.LastIndexAny(path, ".["))]
	}
	return At(err, s.File, s.lines[path], field)
}

// Errorf reports a fault in the field.
func (s Source) Errorf(field, fix, format string, args ...any) error {
	return s.At(&Error{Problem: fmt.Sprintf(format, args...), Fix: fix}, field)
}
