package check

import (
	"errors"
	"slices"

	"hcclsim/internal/input"
	"hcclsim/model"
	"hcclsim/model/env"
)

// Environment is a job's variables: those given one by one, and those of a launch file that they do not outrank.
type Environment struct {
	Vars []env.Var
	// Notes say what was assumed of the file.
	Notes []string

	file  string
	lines map[string]int // of the variables that come from the file
}

// Merge lays variables over those that Variables finds in a file. A value that only running the file would tell is an error.
func Merge(product model.Product, given []env.Var, file File, also ...string) (Environment, error) {
	inFile, notes, err := Variables(product, file, also...)
	if err != nil {
		return Environment{}, err
	}
	e := Environment{Vars: slices.Clone(given), Notes: notes, file: file.Name, lines: map[string]int{}}
	if len(inFile) == 0 && len(notes) == 0 {
		e.Notes = append(e.Notes, file.Name+" hands its job no variable that changes a prediction on "+product.String())
	}
	for _, v := range inFile {
		switch {
		case slices.ContainsFunc(given, func(g env.Var) bool { return g.Name == v.Name }):
			continue
		case !v.Known:
			return e, &input.Error{
				File: file.Name, Line: v.Line, Field: v.Name, Problem: "is not known without running the file", Fix: "give its value with --env",
			}
		case v.Conditional:
			e.Notes = append(e.Notes, v.Name+" depends on a branch of "+file.Name+", and is taken as "+v.Value)
		}
		e.Vars, e.lines[v.Name] = append(e.Vars, v.Var), v.Line
	}
	return e, nil
}

// Locate adds the file and line to an error about a variable that came from the file.
func (e Environment) Locate(err error) error {
	if bad, ok := errors.AsType[*input.Error](err); ok {
		if line, inFile := e.lines[bad.Field]; inFile {
			return input.At(err, e.file, line, "")
		}
	}
	return err
}
