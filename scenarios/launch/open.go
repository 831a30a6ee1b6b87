package launch

import (
	"fmt"
	"slices"

	"hcclsim/internal/input"
	"hcclsim/model"
	"hcclsim/model/env"
	"hcclsim/scenarios/script"
)

// Script is the commands of a file that start a framework.
type Script struct {
	Lines []*Line
	// Fault is the first error of the file itself that may have cost a command its flags or variables.
	Fault error
}

// ReadScript finds the commands in a script or a manifest. Args are the script's own; nil if they are not known.
func ReadScript(name string, data []byte, args []string) (Script, error) {
	file, err := script.Read(name, data, script.Options{Watch: func(name string) bool { return env.Predicts(model.A3, name) }, Args: args})
	if err != nil {
		return Script{}, err
	}
	var s Script
	for _, job := range file.Jobs {
		if line := Find(name, job); line != nil {
			s.Lines = append(s.Lines, line)
		}
	}
	for _, f := range file.Findings {
		if f.Severity == model.Error && s.Fault == nil {
			s.Fault = &input.Error{File: name, Line: f.Line, Field: f.Variable, Problem: f.Message, Fix: "see `hcclsim check`"}
		}
	}
	return s, nil
}

// Override sets variables as if the script had exported them last.
func (l *Line) Override(vars []env.Var) {
	for _, given := range vars {
		l.job.Vars = slices.DeleteFunc(slices.Clone(l.job.Vars), func(v script.Var) bool { return v.Name == given.Name })
		l.job.Vars = append(l.job.Vars, script.Var{Name: given.Name, Value: given.Value, Known: true})
	}
}

// Without is a copy of the command that lacks some variables.
func (l *Line) Without(names []string) *Line {
	without := *l
	without.job.Vars = slices.DeleteFunc(slices.Clone(l.job.Vars), func(v script.Var) bool { return slices.Contains(names, v.Name) })
	return &without
}

// Variables are those of the command that change a prediction on the product, with notes on those that are in doubt.
func (l *Line) Variables(product model.Product) (vars []env.Var, notes []string) {
	for _, v := range l.job.Vars {
		if !env.Predicts(product, v.Name) {
			continue
		}
		where := fmt.Sprintf("%s:%d: %s", l.file, v.Line, v.Name)
		if !v.Known {
			notes = append(notes, where+" is not known without running the script, and is taken as unset; --env gives it")
			continue
		}
		if v.Conditional {
			notes = append(notes, where+" depends on a branch, and is taken as "+v.Value)
		}
		vars = append(vars, env.Var{Name: v.Name, Value: v.Value})
	}
	return vars, notes
}
