package env

import (
	"regexp"
	"strings"
)

var plainWord = regexp.MustCompile(`^[\w./:,=+@%^-]+$`)

// Quote writes text as one word that a POSIX shell leaves alone, line breaks included. A plain word gets no quotes.
func Quote(text string) string {
	if plainWord.MatchString(text) {
		return text
	}
	return inQuotes(text)
}

// inQuotes prefers double quotes, as HCCL's guide does, where the shell expands nothing in them.
func inQuotes(text string) string {
	if strings.ContainsAny(text, "\"$`\\!") {
		return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
	}
	return `"` + text + `"`
}
