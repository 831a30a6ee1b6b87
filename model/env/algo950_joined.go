package env

import "strings"

// SplitTemplates parts the templates that a tuner's files write as one word, such as meshnhr, and reports whether it could.
func SplitTemplates(joined string) ([]string, bool) {
	if joined == "" {
		return nil, true
	}
	for _, name := range templateNames {
		if rest, found := strings.CutPrefix(joined, name); found {
			if others, ok := SplitTemplates(rest); ok {
				return append([]string{name}, others...), true
			}
		}
	}
	return nil, false
}
