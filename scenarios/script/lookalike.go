package script

import (
	"strings"

	"hcclsim/internal/input"
	"hcclsim/model"
)

func (r *reader) checkLookalikes(s *setting) {
	if plain := input.ToASCII(s.Value); plain != s.Value && !strings.HasPrefix(s.Value, "/") { // a path may hold any character
		s.Flagged = true
		if r.hasError(s.Name, s.Line) { // cut short by a semicolon, whose fix has the whole value
			return
		}
		fix := s.Rewrite(s.Name, unquote(strings.TrimSpace(plain)))
		if strings.HasSuffix(plain, ";export") { // the semicolon was meant to separate two commands
			fix = input.ToASCII(strings.TrimSpace(s.Source))
		}
		r.report(finding(model.Error, s.Name, s.Line, fix,
			"the job sees %s, with characters that only look like ASCII: %s", s.Value, input.Lookalikes(s.Value)))
	}
}
