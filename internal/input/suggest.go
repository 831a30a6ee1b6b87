package input

import (
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/agnivade/levenshtein"
)

// Closest returns the known word that word most likely misspells, if any is near.
func Closest(word string, known []string) (string, bool) {
	best, limit := "", min(len(word)/3+1, 4)+1
	for _, candidate := range known {
		if len(word) > utf8.UTFMax*(len(candidate)+limit) {
			continue // far off, and costly to measure
		}
		if d := levenshtein.ComputeDistance(strings.ToLower(word), strings.ToLower(candidate)); d < limit {
			best, limit = candidate, d
		}
	}
	return best, best != ""
}

// Unknown reports a word that is not among the known ones, with the nearest as the fix.
func Unknown(what, word string, known []string) *Error {
	fix := "use one of " + strings.Join(known, ", ")
	if near, ok := Closest(word, known); ok {
		fix = fmt.Sprintf("did you mean %q?", near)
	}
	return &Error{Problem: fmt.Sprintf("unknown %s %q", what, word), Fix: fix}
}
