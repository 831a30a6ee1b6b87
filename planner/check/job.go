package check

import (
	"context"
	"fmt"
	"slices"

	"hcclsim/internal/lists"
	"hcclsim/model"
	"hcclsim/model/env"
	"hcclsim/scenarios/launch"
	"hcclsim/scenarios/script"
)

// job is one launched program under examination.
type job struct {
	script.Job
	request   *Request
	result    *Result
	file      string
	command   command
	line      *launch.Line // nil unless the command starts a framework that is known
	found     env.Inspection
	effective env.Effective
	summary   Job
	layouts   func() []layout // shared by the jobs, and made on first use
}

func newJob(request *Request, result *Result, file string, started script.Job) *job {
	started.Vars = slices.Clone(started.Vars)
	for _, given := range request.Vars {
		started.Vars = slices.DeleteFunc(started.Vars, func(v script.Var) bool { return v.Name == given.Name })
		started.Vars = append(started.Vars, script.Var{Name: given.Name, Value: given.Value, Known: true})
	}
	j := &job{Job: started, request: request, result: result, file: file, command: started.Command, line: launch.Find(file, started)}
	j.found = j.inspect(hcclVars(started))
	j.effective = j.found.Effective
	return j
}

func (j *job) inspect(seen []script.Var) env.Inspection {
	var vars []env.Var
	var unknownValues []string
	for _, v := range seen {
		if !v.Known {
			unknownValues, v.Value = append(unknownValues, v.Name), "?"
		}
		vars = append(vars, env.Var{Name: v.Name, Value: v.Value})
	}
	return env.InspectCommunicator(j.request.Product, vars, j.request.Config, unknownValues...)
}

func (j *job) check(ctx context.Context) error {
	j.summary = Job{Name: j.Name, File: j.file, Line: j.Line, Variables: []Variable{}}
	for _, v := range hcclVars(j.Job) {
		j.summary.Variables = append(j.summary.Variables, Variable{v.Name, v.Value, v.Known, v.Line, j.found.Verdict(v.Name)})
		j.checkAlternatives(v)
		isLost := func(f model.Finding) bool {
			return f.Ignored && f.File == j.file && f.Line == v.Line && f.Variable == v.Name
		}
		if slices.ContainsFunc(j.result.Findings, isLost) {
			j.mark(v.Name, env.Ignored)
		}
	}
	for _, f := range j.found.Findings {
		j.report(f)
	}
	j.checkGroupBuffers()
	j.checkLoopback()
	j.checkAIV()
	j.checkMemory()
	j.checkFloor()
	typical := j.askLibrary()
	own, err := j.askOfWorkload()
	if err != nil {
		return err
	}
	j.checkRefusals(typical, own)
	j.noteOtherReductions(typical)
	j.checkAlgoNames(typical)
	j.checkRetry(typical)
	j.listTimers()
	j.listConditions()
	err = j.price(ctx)
	j.summary.Effective = j.effective
	j.result.Jobs = append(j.result.Jobs, j.summary)
	return err
}

// checkAlternatives judges the values that other branches of the script give a variable.
func (j *job) checkAlternatives(v script.Var) {
	for _, other := range v.Alternatives {
		for _, f := range j.inspect(append(hcclVars(j.Job), other)).Findings {
			if f.Variable == v.Name && f.Severity != model.Note && other.Known {
				j.reportAt(other, f)
			}
		}
	}
}

// report places a finding at the line that sets its variable.
func (j *job) report(f model.Finding) {
	v, _ := j.Lookup(f.Variable)
	j.reportAt(v, f)
}

func (j *job) reportAt(v script.Var, f model.Finding) {
	if v.Flagged && f.Severity == model.Error {
		return
	}
	if f.Line = v.Line; v.Line > 0 {
		f.File = j.file
	}
	if corrected := env.Var(f.Corrected); corrected.Name != "" {
		if corrected.Name != f.Variable {
			f.Message += "; " + f.Fix
		}
		f.Fix, f.FixIsLine = correctedLine(v, corrected), true
	}
	j.result.add(f)
}

// correctedLine sets the corrected variable in the way that v was set.
func correctedLine(v script.Var, corrected env.Var) string {
	switch {
	case v.Line > 0:
		return v.Rewrite(corrected.Name, corrected.Value)
	case !env.Concerns(corrected.Name): // a field of the communicator
		return corrected.String()
	default:
		return corrected.Export()
	}
}

func (j *job) say(severity model.Severity, variable, advice, format string, args ...any) {
	j.report(model.Finding{Severity: severity, Variable: variable, Fix: advice, Message: fmt.Sprintf(format, args...)})
}

// mark worsens the verdict on a variable that HCCL reads, but that changes nothing in this job or stops a call of it.
func (j *job) mark(name string, verdict env.Verdict) {
	for i, v := range j.summary.Variables {
		if v.Name == name {
			j.summary.Variables[i].Verdict = max(v.Verdict, verdict)
		}
	}
}

func (j *job) condition(format string, args ...any) {
	j.summary.Conditions = lists.AppendNew(j.summary.Conditions, fmt.Sprintf(format, args...))
}

// unknownOrRefused reports whether the variable is set to a value that is not known or that HCCL refuses.
func (j *job) unknownOrRefused(name string) bool {
	v, set := j.Lookup(name)
	return set && !v.Known || j.found.Verdict(name) == env.Refused
}
