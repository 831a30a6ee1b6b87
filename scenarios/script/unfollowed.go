package script

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"hcclsim/internal/lazyregexp"
	"hcclsim/model"
)

// place is a name on a line of the file.
type place struct {
	name string
	line int
}

// hcclName finds HCCL's names in any text. Lower case is left out, as it is that of files and programs.
var hcclName = lazyregexp.New(`[A-Z0-9_]*(?:HCCL|HCOMM)_[A-Z0-9_]*[A-Z0-9]`)

// notFollowed reports a part of the file whose effect on the job is not known.
func (r *reader) notFollowed(variable string, line int, format string, args ...any) {
	f := finding(model.Note, variable, line, "", format, args...)
	f.NotChecked = true
	r.report(f)
}

// markFollowed records that the names on these lines are accounted for, though the lines do not set them.
func (r *reader) markFollowed(name string, lines ...int) {
	for _, line := range lines {
		r.followed[place{name, line}] = true
	}
}

// markPrinted accounts for the names in a command that only prints or searches its words.
func (sh *shell) markPrinted(cmd syntax.Node) {
	for i, text := range strings.Split(sh.written(cmd), "\n") {
		for _, name := range hcclName.FindAllString(text, -1) {
			sh.markFollowed(name, sh.lineOf(cmd)+i)
		}
	}
}

// reportUnfollowedNames reports each of HCCL's names, outside comments, that the reading has not accounted for.
// It goes by the text alone, so it also covers the ways of setting a variable that no reader here knows.
func (r *reader) reportUnfollowedNames() {
	const most = 200
	settings := map[string][]*setting{}
	for _, s := range r.settings {
		r.markFollowed(s.Name, s.Line)
		settings[s.Name] = append(settings[s.Name], s)
	}
	for _, f := range r.file.Findings {
		r.markFollowed(f.Variable, f.Line)
	}
	reported := 0
	for i, text := range r.lines {
		code := withoutComment(text)
		for _, at := range hcclName.FindAllStringIndex(code, -1) {
			name, line := code[at[0]:at[1]], i+1
			if !r.watches(name) || r.followed[place{name, line}] || reported == most {
				continue
			}
			isRead := strings.HasSuffix(strings.TrimRight(code[:at[0]], "{(#!"), "$")
			// A line such as ARGS="-e NAME=1" takes effect on another, which does not spell the name.
			setsLater := func(s *setting) bool {
				return !strings.Contains(r.line(s.Line), name) && s.span.notation == shellAssignment && strings.Contains(code[at[1]:], s.Value)
			}
			switch own := settings[name]; {
			case len(own) > 0 && isRead, slices.ContainsFunc(own, setsLater):
				continue
			case isRead:
				r.notFollowed(name, line, "the file reads it but does not set it, so the caller's value, if any, was not checked")
			default:
				r.notFollowed(name, line, "this line names it in a way that was not followed, so whether a job gets it, and its value, were not checked")
			}
			r.markFollowed(name, line)
			reported++
		}
	}
}

// withoutComment cuts a line at a # that starts a word outside quotes, as both a shell and YAML do.
func withoutComment(line string) string {
	var quote byte
	for i := 0; i < len(line); i++ {
		switch c := line[i]; {
		case c == '\\' && quote != '\'':
			i++
		case c == quote:
			quote = 0
		case quote != 0:
		case c == '"' || c == '\'':
			quote = c
		case c == '#' && (i == 0 || strings.IndexByte(" \t;", line[i-1]) >= 0):
			return line[:i]
		}
	}
	return line
}
