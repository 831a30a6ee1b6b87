package input

import (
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

// Match returns the known name that name is a spelling of, or "" if there is none.
func Match(name string, known []string) string {
	if slices.Contains(known, name) {
		return name
	}
	key := Key(name)
	if i := slices.IndexFunc(known, func(word string) bool { return Key(word) == key }); i >= 0 {
		return known[i]
	}
	return ""
}
