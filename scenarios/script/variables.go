package script

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"hcclsim/internal/lists"
)

// gap stands in a text for a stretch that is not known, so that the rest of it survives:
// NAME=$(command) still has a name. It is a noncharacter, which no script holds.
const gap = "\ufdd0"

// value is a text that may have gaps.
type value struct {
	text    string
	origin  string // what fills the gaps
	assumes []string
}

func known(text string) value     { return value{text: text} }
func unknown(origin string) value { return value{text: gap, origin: origin} }

func (v value) isKnown() bool { return !strings.Contains(v.text, gap) }

// isCertain reports whether the value is the same whoever calls the script.
func (v value) isCertain() bool { return v.isKnown() && len(v.assumes) == 0 }

func (v value) with(text string) value {
	v.text = text
	return v
}

// setting is one assignment, and what became of it.
type setting struct {
	Var
	value    value
	elements []string // of an array
	seen     bool     // a job got it
	consumed bool     // the script read or unset it, so it is no loss if no job gets it
	replaced *setting
	loss     loss
	// A setting is lost if a program of Ray's gets it (missesRay), but neither a ray start nor a runtime_env does.
	missesRay, reachesRay bool
	ray                   *rayNode // the one that it came too late for
}

// binding is the state of a name in one shell.
type binding struct {
	settings  []*setting // those that may hold, the latest last; none if unset
	exported  bool
	inherits  bool // it has been exported, but its value is still the caller's
	uncertain bool // depends on a branch
}

// variables has no entry for a name that is still as the caller left it.
type variables map[string]binding

// assign sets a variable, which stays exported if it was.
func (r *reader) assign(vars variables, v Var, content value, export bool) *setting {
	if written := placeholderIn(content.text); written != "" && r.Watch != nil && r.watches(v.Name) {
		r.reportPlaceholder(v.Name, v.Line, written, "the job gets it as it is written")
		content = unknown(placeholderOrigin)
	}
	if v.Known = content.isKnown(); v.Known {
		v.Value = content.text
	}
	s := &setting{Var: v, value: content}
	old := vars[v.Name]
	for _, earlier := range old.settings {
		earlier.replaced = s
	}
	vars[v.Name] = binding{settings: []*setting{s}, exported: export || old.exported}
	if r.watches(v.Name) && !r.exhausted() {
		r.copies += settingCopies
		r.settings = append(r.settings, s)
		r.checkLookalikes(s)
	}
	return s
}

func (vars variables) unset(name string) {
	vars[name].consume()
	vars[name] = binding{}
}

func (b binding) consume() {
	for _, s := range b.settings {
		s.consumed = true
	}
}

// inherited returns what a child process gets.
func (vars variables) inherited() variables {
	child := maps.Clone(vars)
	for name, b := range vars {
		if !b.exported {
			b.lose(notExported)
			child[name] = binding{}
		}
	}
	return child
}

// merge joins the outcomes of two branches.
func merge(first, second variables) variables {
	merged := variables{}
	for _, vars := range []variables{first, second} {
		for name := range vars {
			a, inFirst := first[name]
			b, inSecond := second[name]
			both := slices.Clone(a.settings)
			for _, s := range b.settings {
				both = lists.AppendNew(both, s)
			}
			slices.SortStableFunc(both, func(x, y *setting) int { return x.Line - y.Line })
			differ := inFirst != inSecond || a.inherits || b.inherits || a.exported != b.exported || !slices.Equal(a.settings, b.settings)
			merged[name] = binding{settings: both, exported: a.exported || b.exported, uncertain: a.uncertain || b.uncertain || differ}
		}
	}
	return merged
}

// addJob records a job with the exported variables.
func (r *reader) addJob(job Job, vars variables, isLauncher bool) {
	if r.exhausted() {
		return
	}
	for _, b := range vars.inherited() {
		var options []Var
		for _, s := range b.settings {
			s.seen = true
			v := s.Var
			v.Conditional = b.uncertain
			options = append(options, v)
		}
		r.copies += seenCopies * len(options)
		if last := len(options) - 1; last >= 0 {
			v := options[last]
			v.Alternatives = options[:last]
			job.Vars = append(job.Vars, v)
		}
	}
	slices.SortFunc(job.Vars, func(a, b Var) int {
		return cmp.Or(a.Line-b.Line, a.span.start-b.span.start, strings.Compare(a.Name, b.Name))
	})
	r.copies += jobCopies
	if job.ID = len(r.file.Jobs); job.Kind != Docker {
		job.Beside = r.running
	}
	r.file.Jobs = append(r.file.Jobs, job)
	r.launchers = append(r.launchers, isLauncher)
}
