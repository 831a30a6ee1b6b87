package input

import (
	"regexp"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"
)

// Plain turns full-width characters and odd spaces into ASCII, and trims the text. The micro sign becomes u.
func Plain(text string) string {
	return strings.ReplaceAll(strings.TrimSpace(norm.NFKC.String(text)), "μ", "u")
}

// Key is what all spellings of a name share, whatever their case, width, spaces, brackets, hyphens and underscores.
func Key(name string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsSpace(r) || strings.ContainsRune("-_()[]", r) {
			return -1
		}
		return unicode.ToLower(r)
	}, Plain(name))
}

func indexOf(name string, known []string) int {
	key := Key(name)
	return slices.IndexFunc(known, func(word string) bool { return Key(word) == key })
}

var (
	colourCode = regexp.MustCompile(`\x1b\[[0-9;?]*[A-Za-z]`)
	// launcherPrefix matches timestamps, and the labels of MPICH ([0]), Open MPI ([1,0]<stdout>:) and srun (0:).
	launcherPrefix = regexp.MustCompile(`^(?:\s*(?:\[[^\]]*\](?:<std\w+>)?:?|\d{4}-\d\d-\d\d[T ][\d:.,]+(?:Z|[+-]\d\d:?\d\d)?|\d+:\s))*`)
)

// LogLine is a line of a log without its colour codes, timestamps and launcher's labels.
func LogLine(line string) string {
	return launcherPrefix.ReplaceAllString(colourCode.ReplaceAllString(line, ""), "")
}
