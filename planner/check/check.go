// Package check says what the HCCL settings of a launch script, a manifest or a command line really do.
package check

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"

	"hcclsim/internal/input"
	"hcclsim/model"
	"hcclsim/model/env"
	"hcclsim/scenarios/moe"
	"hcclsim/scenarios/script"
	"hcclsim/scenarios/workload"
	"hcclsim/topology"
	"hcclsim/topology/ranktable"
)

// File is a script, an .env file, the output of env, a manifest or a rank table.
type File struct {
	Name string
	Data []byte
}

// Request is what to check. Only Product is required.
type Request struct {
	Product model.Product
	Release model.Release // that of the Cluster, if there is one
	Files   []File
	Format  string    // one of script.Formats; detected if empty
	Vars    []env.Var // laid over those of every job
	Config  []env.Var // one communicator's own configuration
	Cluster *topology.Cluster
	Args    []string // a script's own arguments; nil if they are not known
	// Model goes with a server's command. Workload stands for both.
	Model    *workload.Model
	Workload *workload.Workload
	Rule     *moe.Rule // nil for the product's usual MoE operator
}

// Run checks a request. Faults in the settings are findings, and never an error.
func Run(ctx context.Context, request Request) (*Result, error) {
	if request.Product.RunsNCCL() {
		return nil, &input.Error{
			Problem: request.Product.String() + " runs NCCL, and only HCCL's settings are checked", Fix: "name an Ascend product",
		}
	}
	result := &Result{Product: request.Product, CANN: request.Release.On(request.Product), Files: []Reading{}, Findings: []model.Finding{}}
	var jobs []*job
	var tables []File
	for _, file := range request.Files {
		if text, err := input.Text(file.Name, file.Data); err == nil && ranktable.IsRankTable(text) {
			tables = append(tables, File{file.Name, text})
			if input.IsUTF16(file.Data) {
				result.Findings = append(result.Findings, model.Finding{
					Severity: model.Error, File: file.Name, Line: 1, Message: "the table is UTF-16, and JSON must be UTF-8", Fix: "save it as UTF-8",
				})
			}
			continue
		}
		read, err := script.Read(file.Name, file.Data, script.Options{Format: script.Format(request.Format), Watch: watched, Args: request.Args})
		if err != nil {
			return nil, err
		}
		jobs = append(jobs, result.addScript(&request, read)...)
	}
	if len(jobs) == 0 {
		jobs = append(jobs, newJob(&request, result, "", script.Job{Kind: script.Environment}))
	}
	compareNodes(jobs)
	layouts := sync.OnceValue(request.layouts)
	for _, j := range jobs {
		j.layouts = layouts
		if err := j.check(ctx); err != nil {
			return nil, err
		}
	}
	result.Effective = principal(jobs, func(j *job) script.Job { return j.Job }).effective
	for _, table := range tables {
		result.addRankTable(table)
	}
	slices.SortStableFunc(result.Findings, func(a, b model.Finding) int {
		return cmp.Or(cmp.Compare(a.File, b.File), cmp.Compare(a.Line, b.Line))
	})
	result.conclude()
	return result, nil
}

// watched leaves out NCCL's names, because it does not matter whether they reach the job.
func watched(name string) bool { return env.Concerns(name) && !strings.HasPrefix(name, "NCCL_") }

// principal is the job that stands for a file: the last of those that see the most variables of HCCL.
func principal[J any](jobs []J, launch func(J) script.Job) J {
	best, most := jobs[0], 0
	for _, j := range jobs {
		if count := len(hcclVars(launch(j))); count >= most {
			best, most = j, count
		}
	}
	return best
}

func hcclVars(j script.Job) []script.Var {
	return slices.DeleteFunc(slices.Clone(j.Vars), func(v script.Var) bool { return !env.Concerns(v.Name) })
}

func (r *Result) addScript(request *Request, file script.File) []*job {
	r.Files = append(r.Files, Reading{File: file.Name, As: string(file.Format)})
	for _, f := range file.Findings {
		f.File = file.Name
		r.Findings = append(r.Findings, f)
	}
	jobs := make([]*job, len(file.Jobs))
	for i, launch := range file.Jobs {
		jobs[i] = newJob(request, r, file.Name, launch)
	}
	compareContainers(jobs)
	compareNeighbours(jobs)
	return jobs
}

func (r *Result) addRankTable(file File) {
	r.Files = append(r.Files, Reading{File: file.Name, As: "rank-table"})
	for _, f := range ranktable.Check(file.Name, file.Data, ranktable.Options{Product: r.Product, Settings: r.Effective.Settings}) {
		f.File, f.Message = file.Name, f.String()
		r.Findings = append(r.Findings, f)
	}
}

// Setting is a variable that a file hands to its job.
type Setting struct {
	env.Var
	Line        int
	Known       bool // false if only running the file would tell the value
	Conditional bool // it holds only if a branch or a loop runs
}

// Variables gives those variables of a file's principal job that change a prediction on the product, or are also
// named, with notes on what was not followed. A value that the file mangles is an *input.Error.
func Variables(product model.Product, file File, also ...string) (settings []Setting, notes []string, err error) {
	wanted := func(name string) bool { return env.Predicts(product, name) || slices.Contains(also, name) }
	read, err := script.Read(file.Name, file.Data, script.Options{Watch: wanted})
	if err != nil {
		return nil, nil, err
	}
	launch := principal(read.Jobs, func(j script.Job) script.Job { return j })
	for _, f := range read.Findings {
		if f.Severity == model.Error && wanted(f.Variable) {
			return nil, nil, &input.Error{File: file.Name, Line: f.Line, Field: f.Variable, Problem: f.Message, Fix: "see `hcclsim check`"}
		}
		if _, set := launch.Lookup(f.Variable); f.NotChecked && !set || f.Ignored {
			notes = append(notes, fmt.Sprintf("%s:%d: %s", file.Name, f.Line, f))
		}
	}
	for _, v := range hcclVars(launch) {
		if wanted(v.Name) {
			settings = append(settings, Setting{env.Var{Name: v.Name, Value: v.Value}, v.Line, v.Known, v.Conditional})
		}
	}
	return settings, notes, nil
}
