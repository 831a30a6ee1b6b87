package input

import (
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Printable spells out, as \n or \x1b, whatever in a user's text would break a line, act on a terminal or reorder
// what it shows.
func Printable(text string) string {
	if utf8.ValidString(text) && !strings.ContainsFunc(text, isControl) {
		return text
	}
	var out strings.Builder
	for _, r := range text {
		if isControl(r) {
			out.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		} else {
			out.WriteRune(r)
		}
	}
	return out.String()
}

func isControl(r rune) bool {
	return unicode.In(r, unicode.Cc, unicode.Zl, unicode.Zp, unicode.Bidi_Control)
}

// abridged keeps both ends of a text that quotes too much of a file.
func abridged(text string) string {
	const end = 400
	if len(text) <= 3*end {
		return text
	}
	return strings.ToValidUTF8(text[:end]+" ... "+text[len(text)-end:], "")
}
