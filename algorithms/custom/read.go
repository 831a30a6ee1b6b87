package custom

import (
	"cmp"
	"fmt"
	"go/ast"
	"go/token"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"

	"hcclsim/internal/input"
	"hcclsim/model"
	"hcclsim/model/env"
)

// Algorithm is a schedule file that has been read. It is safe for concurrent use.
type Algorithm struct {
	name     string
	replaces env.Algorithm
	file     File
	source   input.Source
	steps    [model.OpCount][]step

	mutex  sync.Mutex
	proven map[instance]*expansion
}

// step is a Step compiled.
type step struct {
	path         string
	repeat, when value
	rules        []rule
	tasks        [len(taskKeys)]value
}

// rule is a Transfer compiled.
type rule struct {
	path             string
	kind             kind
	from, to, slices list
	when, size       value
}

// Read compiles a schedule file. Whether its steps are right shows only for a count of ranks, in Steps.
func Read(path string, text []byte) (*Algorithm, error) {
	a := &Algorithm{replaces: env.NHR, proven: map[instance]*expansion{}}
	var err error
	if a.source, err = input.DecodeYAML(path, text, &a.file); err != nil {
		return nil, err
	}
	a.name = input.Printable(cmp.Or(strings.TrimSpace(a.file.Name), strings.TrimSuffix(filepath.Base(path), filepath.Ext(path))))
	if a.file.Name != "" && utf8.RuneCountInString(a.name) > longestName {
		return nil, a.source.Errorf("name", fmt.Sprintf("use at most %d characters", longestName), "is too long")
	}
	if named, ok := Level1Named(a.file.Replaces); ok {
		a.replaces = named
	}
	r := reader{source: a.source}
	r.readNames(a.file.Let)
	for _, s := range a.file.sections() {
		for i := range s.steps {
			a.steps[s.op] = append(a.steps[s.op], r.step(&s.steps[i], fmt.Sprintf("%v[%d]", s.op, i)))
		}
	}
	if scatter, gather := a.steps[model.ReduceScatter], a.steps[model.AllGather]; a.steps[model.AllReduce] == nil && scatter != nil && gather != nil {
		// HCCL's own allreduces copy the summed slice from the input buffer to the output buffer.
		between := r.step(&Step{Transfers: []Transfer{{Copy: "1"}}}, model.AllGather.String())
		a.steps[model.AllReduce] = slices.Concat(scatter, []step{between}, gather)
	}
	if r.err == nil && a.ops() == nil {
		return nil, a.source.Errorf("", "list them under an op, such as `allgather:`; `hcclsim schedule ring --ranks 4` prints a file to start from", "has no steps")
	}
	return a, r.err
}

// Level1Named finds the algorithm that HCCL_ALGO can name for level1.
func Level1Named(name string) (env.Algorithm, bool) {
	for algorithm := env.Ring; algorithm <= env.Pairwise; algorithm++ {
		if strings.EqualFold(algorithm.String(), name) {
			return algorithm, true
		}
	}
	return env.Auto, false
}

// Name is what reports call the algorithm.
func (a *Algorithm) Name() string { return a.name }

// Replaces is the algorithm whose place it takes as level1.
func (a *Algorithm) Replaces() env.Algorithm { return a.replaces }

// StatesTasks reports whether some step has counts of its own, which the proof does not cover.
func (a *Algorithm) StatesTasks() bool {
	return slices.ContainsFunc(a.file.sections(), func(s section) bool {
		return slices.ContainsFunc(s.steps, func(step Step) bool { return step.Tasks != Tasks{} })
	})
}

func (a *Algorithm) ops() []model.Op {
	if ops := slices.DeleteFunc(Ops(), func(op model.Op) bool { return a.steps[op] == nil }); len(ops) > 0 {
		return ops
	}
	return nil
}

// reader compiles a file's parts, and keeps the first fault.
type reader struct {
	compiler
	source input.Source
	err    error
}

func (r *reader) fail(path string, err error) { r.err = cmp.Or(r.err, r.source.At(err, path)) }

func (r *reader) readNames(lets input.Map[string]) {
	const mostNames = 100
	if len(lets) > mostNames {
		r.fail("let", &input.Error{Problem: fmt.Sprintf("has more than %d names", mostNames), Fix: "use fewer"})
		return
	}
	taken := slices.Concat(variableNames[:], []string{"true", "false"})
	for _, let := range lets {
		path, name := "let."+let.Name, strings.ToLower(let.Name)
		if !token.IsIdentifier(name) || slices.Contains(taken, name) {
			r.fail(path, &input.Error{Problem: "cannot be a name", Fix: "use a word other than " + strings.Join(taken, ", ")})
		}
		if r.value(let.Value, path, receiver); r.err != nil {
			return
		}
		tree, err := parse(let.Value)
		r.fail(path, err)
		r.names, taken = append(r.names, input.Named[ast.Expr]{Name: name, Value: tree}), append(taken, name)
	}
}

func (r *reader) value(text, path string, last variable) value {
	v := value{place: place{path, last}}
	if text == "" || r.err != nil {
		return v
	}
	tree, err := parse(text)
	if r.last, r.terms = last, 0; err == nil {
		v.expression, err = r.compile(tree)
	}
	r.fail(path, err)
	return v
}

// fraction is a value in which a division is exact.
func (r *reader) fraction(text, path string, last variable) value {
	r.exact = true
	defer func() { r.exact = false }()
	return r.value(text, path, last)
}

// list joins its texts first, since YAML cuts [run(r, 2)] in two at the comma.
func (r *reader) list(texts []string, path string, last variable) list {
	l := list{place: place{path, last}}
	if texts == nil || r.err != nil {
		return l
	}
	tree, err := parse("list(" + strings.Join(texts, ",") + ")")
	call, isCall := tree.(*ast.CallExpr)
	if err == nil && (!isCall || functionOf(call) != "list" || len(call.Args) == 0) {
		err = &input.Error{Problem: "is no list", Fix: "write expressions with commas between them, and check the brackets"}
	}
	for i := 0; err == nil && i < len(call.Args); i++ {
		var it item
		r.last, r.terms = last, 0
		it, err = r.item(call.Args[i], last == receiver)
		l.items = append(l.items, it)
	}
	r.fail(path, err)
	return l
}

func (r *reader) step(s *Step, path string) step {
	compiled := step{path: path, repeat: r.value(s.Repeat, path+".repeat", withBarriers), when: r.value(s.If, path+".if", loopTurn)}
	if len(s.Transfers) == 0 {
		r.fail(path+".transfers", &input.Error{Problem: "is empty", Fix: "list what the ranks send, or remove the step"})
	}
	for i := range s.Transfers {
		compiled.rules = append(compiled.rules, r.rule(&s.Transfers[i], fmt.Sprintf("%s.transfers[%d]", path, i)))
	}
	for i, text := range s.Tasks.texts() {
		compiled.tasks[i] = r.value(text, path+".tasks."+taskKeys[i], loopTurn)
	}
	return compiled
}

func (r *reader) rule(t *Transfer, path string) rule {
	compiled := rule{
		path: path, kind: kindOf(t.Slices != nil, t.Reduce, t.Copy != ""),
		from: r.list(t.From, path+".from", loopTurn), when: r.value(t.If, path+".if", ownRank), to: r.list(t.To, path+".to", ownRank),
		slices: r.list(t.Slices, path+".slices", receiver), size: r.fraction(t.Size, path+".size", receiver),
	}
	switch {
	case t.Copy != "" && (t.To != nil || t.Slices != nil || t.Reduce || t.Size != ""):
		r.fail(path+".copy", &input.Error{Problem: "is local work, and goes with none of to, slices, reduce and size", Fix: "make it a transfer of its own"})
	case t.Copy != "":
		compiled.to, compiled.size = r.list([]string{"r"}, path, ownRank), r.fraction(t.Copy, path+".copy", ownRank)
	case t.To == nil:
		r.fail(path+".to", &input.Error{Problem: "is missing", Fix: "name the receiver, such as r + 1; its receive is implied"})
	case t.Slices == nil && (t.Reduce || t.Size != ""):
		r.fail(path+".slices", &input.Error{Problem: "is missing", Fix: "name what is sent"})
	}
	return compiled
}
