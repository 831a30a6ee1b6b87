// Package script works out what a shell script, an .env file, the output of env,
// a Kubernetes manifest or another launcher's YAML really hands to a job.
//
// Nothing is executed and no other file is opened: what depends on a command's
// output, a sourced file, a glob or the caller is reported as not known.
package script

import (
	"fmt"

	"hcclsim/model"
)

// Format is a way of reading a file. The same text can mean different things in each.
type Format string

// The formats that Read knows.
const (
	Shell      Format = "shell"           // run by bash
	DotEnv     Format = "dotenv"          // sourced by a shell after set -a
	DockerEnv  Format = "docker-env"      // docker run --env-file: no quoting, no trailing comments
	EnvOutput  Format = "env-output"      // printed by env or printenv
	Kubernetes Format = "kubernetes"      // any manifest with containers in it
	Compose    Format = "compose"         // Docker Compose
	RayEnv     Format = "ray-runtime-env" // Ray's runtime_env
	JobYAML    Format = "yaml"            // any other YAML with variables under a key such as envs, and perhaps a command
)

// Formats lists the names of the formats.
func Formats() []string {
	return []string{
		string(Shell), string(DotEnv), string(DockerEnv), string(EnvOutput),
		string(Kubernetes), string(Compose), string(RayEnv), string(JobYAML),
	}
}

// Options steer Read. The zero value detects the format and watches every variable.
type Options struct {
	// Format is detected from the name and the text when empty.
	Format Format
	// Watch says which variables deserve findings, such as for being set but never exported.
	// Jobs list all their variables regardless.
	Watch func(name string) bool
	// Args are a shell script's own arguments, $1 and on. If nil, they are not known.
	Args []string
}

// File is what one file launches, and what is wrong with the file itself.
type File struct {
	Name   string
	Format Format
	// Jobs is never empty: a file that launches nothing has one job of kind Environment.
	Jobs []Job
	// Findings are in line order. They include notes on values that are unknown or overridden.
	// Each of HCCL's watched names outside a comment is either followed, or has a finding that is NotChecked.
	Findings []model.Finding
}

// Kind says what starts a job.
type Kind string

// The kinds of job.
const (
	Command     Kind = "command"     // a command of a script
	Docker      Kind = "docker"      // docker run or exec, and their look-alikes
	Container   Kind = "container"   // a container of a pod
	Environment Kind = "environment" // no command: what the file leaves exported
)

// Job is one launched program and its environment.
type Job struct {
	Kind Kind
	Name string // the program or the container
	Line int
	ID   int // unique in the file
	// Beside has the IDs of the jobs that still run in the background, on the same host, when this one starts.
	// Its own is among them if a loop starts it again meanwhile.
	Beside []int
	// Group is the same for containers of one Kubernetes object, which form one distributed job.
	Group   string
	Command []Word // without wrappers such as nohup, env, or docker run and its options
	Vars    []Var  // in line order, one for each name

	remote bool // started through ssh
}

// Word is one argument of a command.
type Word struct {
	Text  string // as written in the file if not Known
	Line  int
	Known bool
}

// Var is a variable as a job sees it.
type Var struct {
	Name   string
	Value  string // empty if not Known
	Line   int    // where it was set
	Source string // the text of that line
	Known  bool
	// Conditional marks a value that holds only if a branch or a loop runs.
	Conditional bool
	// Alternatives are the values that other branches give it. Each deserves checking.
	Alternatives []Var
	// Flagged means that an error among the Findings already explains what is wrong with the value.
	Flagged bool

	span span
}

// Lookup returns the job's variable of that name.
func (j Job) Lookup(name string) (Var, bool) {
	for _, v := range j.Vars {
		if v.Name == name {
			return v, true
		}
	}
	return Var{}, false
}

func (o Options) watches(name string) bool { return o.Watch == nil || o.Watch(name) }

// finding is a fault of the file itself, whatever HCCL makes of the values. fix is the corrected line, or empty.
func finding(severity model.Severity, variable string, line int, fix, format string, args ...any) model.Finding {
	return model.Finding{
		Severity: severity, Variable: variable, Line: line, Fix: fix, FixIsLine: fix != "", Message: fmt.Sprintf(format, args...),
	}
}
