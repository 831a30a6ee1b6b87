package input

import (
	"fmt"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/runenames"
	"golang.org/x/text/width"
)

// dropped is what strings.Map takes for no character.
const dropped = -1

// lookalikes are what web pages and input methods put for ASCII, beside the full-width forms.
var lookalikes = map[rune]rune{
	'“': '"', '”': '"', '‘': '\'', '’': '\'', '、': ',', '。': '.', '–': '-', '—': '-', '−': '-', '‑': '-',
	'\u00a0': ' ', '\u200b': dropped, '\ufeff': dropped,
}

// meant is the ASCII character that r looks like, or else r.
func meant(r rune) rune {
	if plain, ok := lookalikes[r]; ok {
		return plain
	}
	if narrow := width.LookupRune(r).Narrow(); narrow != 0 && narrow <= unicode.MaxASCII {
		return narrow
	}
	return r
}

// ToASCII replaces the characters that only look like ASCII, and leaves all others.
func ToASCII(text string) string { return strings.Map(meant, text) }

// Lookalikes names the characters that ToASCII replaces, each with its code point. It is empty if there are none.
func Lookalikes(text string) string {
	var names []string
	for _, r := range text {
		if meant(r) == r {
			continue
		}
		kind := strings.ReplaceAll(strings.ToLower(runenames.Name(r)), "fullwidth", "full-width")
		if name := fmt.Sprintf("%s %c (%U)", kind, r, r); !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return strings.Join(names, ", ")
}
