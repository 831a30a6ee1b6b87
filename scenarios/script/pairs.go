package script

import (
	"strings"

	"hcclsim/internal/input"
	"hcclsim/internal/lazyregexp"
	"hcclsim/model"
	"hcclsim/model/env"

	"mvdan.cc/sh/v3/syntax"
)

var trailingComment = lazyregexp.New(`\s+#.*$`)

// readPairs reads the formats in which everything after the first = is the value.
func (r *reader) readPairs() {
	vars := variables{}
	docker := r.file.Format == DockerEnv
	for i, source := range r.lines {
		text := source
		if docker {
			text = strings.TrimLeft(source, " \t")
		}
		if text == "" || text[0] == '#' {
			continue
		}
		name, content, assigns := strings.Cut(text, "=")
		v := Var{Name: name, Line: i + 1, Source: source, span: span{notation: bareAssignment}}
		switch {
		case !syntax.ValidName(name):
			if docker { // in env's output this is the rest of a value of several lines
				r.checkDockerName(name, v)
			}
		case assigns:
			s := r.assign(vars, v, known(content), true)
			if docker && r.watches(name) {
				r.checkDockerValue(s)
			}
		case docker:
			r.assign(vars, v, unknown("the environment of whoever runs docker"), true)
		}
	}
	r.addJob(Job{Kind: Environment}, vars, true)
}

func (r *reader) checkDockerName(name string, v Var) {
	plain := strings.TrimPrefix(strings.TrimSpace(input.ToASCII(v.Source)), "export ")
	meant, content, _ := strings.Cut(plain, "=")
	meant = strings.TrimSpace(meant)
	fix := meant + "=" + unquote(strings.TrimSpace(content))
	switch {
	case strings.ContainsAny(name, " \t"):
		r.report(finding(model.Error, meant, v.Line, fix, "docker refuses the file: the name %q has white space in it", name))
	case input.ToASCII(name) != name && r.watches(meant):
		r.report(finding(model.Error, meant, v.Line, fix, "%s is not set: the line has %s", meant, input.Lookalikes(name)))
	}
}

func (r *reader) checkDockerValue(s *setting) {
	uncommented := trailingComment.ReplaceAllString(s.Value, "")
	trimmed := strings.TrimSpace(uncommented)
	var kept string
	switch {
	case s.Flagged:
		return
	case unquote(trimmed) != trimmed:
		kept = "the quotes"
	case uncommented != s.Value:
		kept = "the comment"
	case trimmed != s.Value:
		kept = "the white space"
	default:
		return
	}
	s.Flagged = true
	r.report(finding(model.Error, s.Name, s.Line, s.Rewrite(s.Name, unquote(trimmed)),
		"docker run --env-file keeps %s in the value, so the job sees %s", kept, env.Quote(s.Value)))
}

func unquote(text string) string {
	if n := len(text); n >= 2 && text[0] == text[n-1] && (text[0] == '"' || text[0] == '\'') {
		return text[1 : n-1]
	}
	return text
}
