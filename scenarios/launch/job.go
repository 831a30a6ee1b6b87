package launch

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"gopkg.in/yaml.v3"

	"hcclsim/internal/input"
	"hcclsim/internal/lists"
	"hcclsim/model"
	"hcclsim/scenarios/workload"
)

// Options are what a command does not say.
type Options struct {
	Product model.Product
	Model   *workload.Model // outranks the model that a server names; nil if none is given
}

// Job is a command as a workload file.
type Job struct {
	File    *workload.File
	Notes   []string // sentences on what the file leaves out
	Assumed []string // what the command leaves open and a MoE floor rests on, each to follow "assuming"

	line  *Line
	shape workload.Model // unless File.ModelConfig holds it
}

// Read turns the command into a job. Its faults are *input.Errors at the script's lines.
func (l *Line) Read(options Options) (*Job, error) {
	r := reading{Line: l, Options: options, err: l.unread}
	r.result = Job{line: l, File: &workload.File{
		Name: strings.TrimSuffix(filepath.Base(l.file), filepath.Ext(l.file)), Framework: l.Framework, Source: input.Source{File: l.file},
	}}
	switch l.Framework {
	case workload.VLLM:
		r.readVLLM()
	case workload.SGLang:
		r.readSGLang()
	default:
		r.readMegatron()
	}
	f := r.result.File
	if ranksOf(f.Parallel) > mostRanks {
		r.fail(flag{line: l.job.Line}, fmt.Sprintf("the parallel sizes multiply to more than %d ranks", mostRanks), "check them")
	}
	f.Ranks, f.FirstRanks = aboveOne(f.Ranks), f.Ranks > 1 || f.Serving != nil
	for _, word := range l.loose {
		r.assume("that %s on line %d holds no flag that matters", word.Text, word.Line)
	}
	if names := l.NotUnderstood(); names != nil {
		r.notef("%s", LeftOut(names))
	}
	return &r.result, r.err
}

// LeftOut is the sentence that names the flags which are not understood.
func LeftOut(flags []string) string {
	return "Not understood, and left out though it may change communication: " + lists.And(flags) + "."
}

// openModel takes the model that the user gives, or else the config.json in the folder that the command names.
func (r *reading) openModel(folder string) {
	if r.Model != nil {
		r.result.shape, r.result.File.Model = *r.Model, r.Model.Origin()
		return
	}
	if file, found := r.locate(filepath.Join(folder, "config.json")); found && folder != "" {
		m, err := workload.OpenModel(file)
		r.result.shape, r.result.File.Model, r.err = m, m.Origin(), cmp.Or(r.err, err)
		return
	}
	fix := "add --model with its config.json, or with one of " + strings.Join(workload.ModelNames(), ", ")
	if name := strings.ToLower(path.Base(folder)); slices.Contains(workload.ModelNames(), name) {
		fix = "add --model " + name + ", which is built in, or --model with the config.json"
	}
	r.fail(flag{line: r.job.Line}, "the command does not give the model's shape, which is in its config.json", fix)
}

// Build counts the job's calls on a cluster of so many ranks, which is 0 if there is none.
// It drops from the file the sizes of groups that carry none of them.
func (j *Job) Build(product model.Product, ranks int) (workload.Workload, error) {
	sizes := j.File.Buffers.Groups
	j.File.Buffers.Groups = nil
	w, err := j.File.BuildOn(product, ranks)
	if j.File.Buffers.Groups = sizes; err == nil && sizes != nil {
		j.File.Buffers.Groups = slices.DeleteFunc(sizes, func(size input.Named[int]) bool {
			return !slices.ContainsFunc(w.Communicators, func(c workload.Communicator) bool { return c.Name == size.Name })
		})
		w, err = j.File.BuildOn(product, ranks)
	}
	if err != nil {
		return w, j.line.inFlags(err)
	}
	j.addAssumed(w.MoE)
	w.Notes = append(j.Remarks(), w.Notes...)
	return w, nil
}

// Operators is a server's job as far as its MoE floor needs it. Unlike Build, it needs only part of a config.json.
// Rules that the user names apply even on a product where the server would not choose them.
func (j *Job) Operators(product model.Product, rules []string) workload.Workload {
	file, serving := *j.File, *j.File.Serving
	if file.Serving = &serving; len(rules) > 0 {
		serving.MoERule = rules[0]
	}
	w := file.Operators(product, j.shape)
	j.addAssumed(w.MoE)
	return w
}

func (j *Job) addAssumed(experts *workload.MoE) {
	for _, assumed := range j.Assumed {
		if experts != nil {
			experts.Assumed = lists.AppendNew(experts.Assumed, assumed)
		}
	}
}

// Remarks are sentences on what the job leaves out and takes for granted.
func (j *Job) Remarks() []string {
	if j.Assumed == nil {
		return slices.Clone(j.Notes)
	}
	return append(slices.Clone(j.Notes), "The job is read assuming "+strings.Join(j.Assumed, ", and ")+".")
}

// YAML is the job as a workload file, with its notes as comments.
func (j *Job) YAML() ([]byte, error) {
	var text bytes.Buffer
	origin := fmt.Sprintf("The job of %s, line %d. Its HCCL variables are not here: give them with --env or --env-file.", j.line.file, j.line.Number())
	for _, remark := range append([]string{origin}, j.Remarks()...) {
		fmt.Fprintf(&text, "# %s\n", input.Printable(strings.Join(strings.Fields(remark), " ")))
	}
	encoder := yaml.NewEncoder(&text)
	encoder.SetIndent(2)
	err := cmp.Or(encoder.Encode(j.File), encoder.Close())
	return text.Bytes(), err
}

// inFlags moves a fault from a key of the workload to the flag that gave it.
func (l *Line) inFlags(err error) error {
	fault, ok := errors.AsType[*input.Error](err)
	if !ok || fault.File != l.file {
		return err
	}
	moved := *fault
	moved.Line = l.job.Line
	if f, found := l.find(l.dialect.flagOfKey[fault.Field]); found {
		moved.Field, moved.Line = f.name, f.line
	}
	if strings.Contains(fault.Fix, "`") {
		moved.Fix += ", in the file that `hcclsim workload --out` writes"
	}
	return &moved
}
