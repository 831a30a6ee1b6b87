package script

import (
	"slices"
	"strings"

	"hcclsim/model"
	"hcclsim/model/env"
)

// loss is why a setting did not reach a job.
type loss int

const (
	outOfReach loss = iota
	notExported
	outsideContainer
	outsideRemote
	clearedBySudo
)

func (b binding) lose(why loss) {
	for _, s := range b.settings {
		if s.loss == outOfReach {
			s.loss = why
		}
	}
}

// loseAll records that a program starts without these variables, and returns its empty environment.
func (vars variables) loseAll(why loss) variables {
	for _, b := range vars {
		b.lose(why)
	}
	return variables{}
}

// explainLosses reports the settings that no job gets, and those whose value is not known.
func (r *reader) explainLosses() {
	used := map[place]bool{} // a function's line makes a setting at each call
	for _, s := range r.settings {
		if s.seen || s.consumed {
			used[place{s.Name, s.Line}] = true
		}
	}
	for _, s := range r.settings {
		switch {
		case r.hasError(s.Name, s.Line):
		case s.seen && s.missesRay && !s.reachesRay:
			r.report(s.lostToRay())
		case s.seen && !s.Known:
			r.notFollowed(s.Name, s.Line, "the value is unknown and was not checked: it comes from %s", s.value.origin)
		case !used[place{s.Name, s.Line}]:
			r.report(s.lost())
		}
	}
}

func (s *setting) lost() model.Finding {
	warning := func(fix, message string) model.Finding {
		return finding(model.Warning, s.Name, s.Line, fix, "%s", message)
	}
	assignment := s.Name + "=" + env.Quote(s.Value)
	if !s.Known && s.span.end > 0 {
		assignment = s.Source[s.span.start:s.span.end]
	}
	switch {
	case s.loss == outsideContainer:
		return warning("-e "+assignment, "set on the host only: a container gets just the variables that its docker command names")
	case s.loss == outsideRemote:
		return warning("export "+assignment, "set on this machine only: ssh does not pass it on, so set it in the remote command")
	case s.loss == clearedBySudo:
		return warning("sudo "+assignment+" ...", "sudo clears the environment by default, so the job does not see it")
	case s.loss == notExported:
		return warning("export "+assignment, "set but not exported, so the job does not see it, unless the caller had already exported the name")
	case s.replaced != nil:
		return finding(model.Note, s.Name, s.Line, "", "line %d sets it again, and wins", s.replaced.Line)
	}
	return warning("export "+assignment,
		"no job sees it: it is set after the launch, in a subshell, or for another command only. Export it before the launch")
}

// dropHelperCommands leaves out the other commands of a file that has a known launcher, such as torchrun.
// A command stays if it gets a watched variable that no launcher does.
func (r *reader) dropHelperCommands() {
	if !slices.Contains(r.launchers, true) {
		return
	}
	covered := map[string]bool{}
	for i, job := range r.file.Jobs {
		for _, v := range job.Vars {
			covered[v.Name] = covered[v.Name] || r.launchers[i]
		}
	}
	var kept []Job
	for i, job := range r.file.Jobs {
		if r.launchers[i] || slices.ContainsFunc(job.Vars, func(v Var) bool { return r.watches(v.Name) && !covered[v.Name] }) {
			kept = append(kept, job)
		}
	}
	r.file.Jobs = kept
}

func shown(text string) string { return strings.ReplaceAll(text, gap, "...") }
