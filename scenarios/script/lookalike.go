package script

import (
	"fmt"
	"slices"
	"strings"

	"hcclsim/model"

	"golang.org/x/text/unicode/runenames"
	"golang.org/x/text/width"
)

// lookalikes are what web pages and input methods put for ASCII, beside the full-width forms.
var lookalikes = strings.NewReplacer(
	"“", `"`, "”", `"`, "‘", "'", "’", "'", "、", ",", "。", ".", "–", "-", "—", "-", "−", "-", "‑", "-",
	"\u00a0", " ", "\u200b", "", "\ufeff", "",
)

func toASCII(text string) string { return lookalikes.Replace(width.Fold.String(text)) }

// nameLookalikes lists the characters that toASCII replaces, each with its code point.
func nameLookalikes(text string) string {
	var names []string
	for _, r := range text {
		if toASCII(string(r)) == string(r) {
			continue
		}
		kind := strings.ReplaceAll(strings.ToLower(runenames.Name(r)), "fullwidth", "full-width")
		if name := fmt.Sprintf("%s %c (%U)", kind, r, r); !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return strings.Join(names, ", ")
}

func (r *reader) checkLookalikes(s *setting) {
	if plain := toASCII(s.Value); plain != s.Value && !strings.HasPrefix(s.Value, "/") { // a path may hold any character
		s.Flagged = true
		if r.hasError(s.Name, s.Line) { // cut short by a semicolon, whose fix has the whole value
			return
		}
		fix := s.Rewrite(s.Name, unquote(strings.TrimSpace(plain)))
		if strings.HasSuffix(plain, ";export") { // the semicolon was meant to part two commands
			fix = toASCII(strings.TrimSpace(s.Source))
		}
		r.report(finding(model.Error, s.Name, s.Line, fix,
			"the job sees %s, with characters that only look like ASCII: %s", s.Value, nameLookalikes(s.Value)))
	}
}
