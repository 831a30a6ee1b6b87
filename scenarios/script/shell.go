package script

import (
	"errors"
	"maps"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"hcclsim/internal/input"
)

// source is shell text: the file, or a string in it that another shell will run.
type source struct {
	text   string
	offset int // lines of the file before it
}

type function struct {
	body *syntax.Stmt
	source
}

// shell follows one shell process through its statements.
type shell struct {
	*reader
	source
	vars         variables
	functions    map[string]function
	frame        *frame    // nil outside a function
	job          Job       // the kind, name and group that its commands get
	exportAll    bool      // set -a
	ended        bool      // by exit or return
	inEchoOrTest bool      // reading a variable there does not count as using it
	piped        *argument // a here-document that a pipe brings
	captured     bool      // its output goes to a file or a pipe
	depth        int
}

func (r *reader) newShell(vars variables, job Job) *shell {
	return &shell{reader: r, vars: vars, job: job, functions: map[string]function{}}
}

func parse(text string) ([]*syntax.Stmt, error) {
	const mostRepairs = 20
	for repairs := 0; ; repairs++ {
		file, err := syntax.NewParser().Parse(strings.NewReader(text), "")
		if err == nil {
			return file.Stmts, nil
		}
		// The parser refuses export A-B=1, at which bash only complains. Without its = it is a plain word.
		fault, ok := errors.AsType[syntax.ParseError](err)
		start := min(int(fault.Pos.Offset()), len(text))
		if !ok || repairs == mostRepairs || fault.Text != "invalid var name" || !strings.Contains(text[start:], "=") {
			return nil, err
		}
		text = text[:start] + strings.Replace(text[start:], "=", "-", 1)
	}
}

func (r *reader) readShell(text string) error {
	stmts, err := r.parseSource(source{text: text})
	if err != nil {
		fault := &input.Error{
			File: r.file.Name, Problem: "not valid shell: " + err.Error(), Fix: "check the quotes and brackets from this line on",
		}
		if at, ok := errors.AsType[syntax.ParseError](err); ok {
			fault.Line, fault.Problem = int(at.Pos.Line()), "not valid shell: "+at.Text
		}
		if names := input.Lookalikes(r.line(fault.Line)); names != "" {
			fault.Fix = "replace " + names
		}
		return fault
	}
	sh := r.newShell(variables{}, Job{Kind: Command})
	sh.text, sh.exportAll = text, r.file.Format == DotEnv
	if r.Args != nil {
		args := make([]argument, len(r.Args))
		for i, text := range r.Args {
			args[i].value = known(text)
		}
		sh.setPositional(args)
	}
	sh.runAll(stmts)
	if len(r.file.Jobs) == 0 {
		r.addJob(Job{Kind: Environment}, sh.vars, true)
	}
	r.followUnusedScripts()
	return nil
}

// runText follows a string that is itself a script, and reports whether it could.
func (sh *shell) runText(script argument) bool {
	if strings.TrimSpace(script.text) == gap {
		sh.notFollowed("", script.line, "the script that runs here comes from %s, so what it sets was not checked", script.origin)
		return false
	}
	inner := source{text: script.text, offset: script.line - 1}
	stmts, err := sh.parseSource(inner)
	if err != nil || sh.depth >= deepestCall {
		sh.notFollowed("", script.line, "the script that starts here could not be followed, so what it sets was not checked")
		return false
	}
	outer := sh.source
	sh.source = inner
	sh.depth++
	sh.runAll(stmts)
	sh.depth--
	sh.source = outer
	return true
}

func (sh *shell) subshell() *shell {
	child := *sh
	child.vars, child.functions, child.frame = maps.Clone(sh.vars), maps.Clone(sh.functions), nil
	return &child
}

func (sh *shell) lineOf(node syntax.Node) int { return sh.offset + int(node.Pos().Line()) }

func (sh *shell) written(node syntax.Node) string {
	return sh.text[node.Pos().Offset():min(int(node.End().Offset()), len(sh.text))]
}

func (sh *shell) spanOf(node syntax.Node) span {
	return sh.spanAt(sh.lineOf(node), int(node.Pos().Offset()), int(node.End().Offset()))
}

// spanAt finds a stretch of the shell's text in a line of the file. It is zero unless the line holds that text unchanged.
func (sh *shell) spanAt(line, start, end int) span {
	first := strings.LastIndexByte(sh.text[:start], '\n') + 1
	own, _, _ := strings.Cut(sh.text[first:], "\n")
	indent, ok := strings.CutSuffix(sh.line(line), own)
	if !ok || strings.TrimSpace(indent) != "" || end > first+len(own) {
		return span{}
	}
	return span{start: len(indent) + start - first, end: len(indent) + end - first}
}

func (sh *shell) runAll(stmts []*syntax.Stmt) outcome {
	result := succeeds
	for i := 0; i < len(stmts) && !sh.ended; i++ {
		cut := sh.checkSemicolons(stmts[i], stmts[i+1:])
		result = sh.run(stmts[i])
		i += cut
	}
	return result
}

func (sh *shell) run(stmt *syntax.Stmt) outcome {
	sh.copies += len(sh.vars) + len(sh.functions)
	if sh.steps++; sh.exhausted() || sh.ended {
		return undecided
	}
	if stmt.Background {
		first := len(sh.file.Jobs)
		sh.subshell().runCommand(stmt)
		for _, job := range sh.file.Jobs[first:] {
			if job.Kind == sh.job.Kind && job.remote == sh.job.remote {
				sh.running = append(slices.Clip(sh.running), job.ID)
			}
		}
		return succeeds
	}
	if stmt.Negated {
		return sh.runCommand(stmt).negated()
	}
	return sh.runCommand(stmt)
}

func (sh *shell) runCommand(stmt *syntax.Stmt) outcome {
	if !sh.captured && slices.ContainsFunc(stmt.Redirs, writesOutput) {
		sh.captured = true
		defer func() { sh.captured = false }()
	}
	switch cmd := stmt.Cmd.(type) {
	case *syntax.CallExpr:
		return sh.call(cmd, stmt.Redirs)
	case *syntax.DeclClause:
		return sh.declare(cmd)
	case *syntax.Block:
		return sh.runAll(cmd.Stmts)
	case *syntax.Subshell:
		sh.subshell().runAll(cmd.Stmts)
	case *syntax.BinaryCmd:
		return sh.runBinary(cmd)
	case *syntax.IfClause:
		sh.runIf(cmd)
	case *syntax.CaseClause:
		sh.runCase(sh.literal(cmd.Word), cmd.Items)
	case *syntax.ForClause:
		sh.runFor(cmd)
	case *syntax.WhileClause:
		sh.runLoop(cmd, func() { sh.runAll(cmd.Cond); sh.runAll(cmd.Do) })
	case *syntax.TestClause:
		return sh.test(cmd.X)
	case *syntax.ArithmCmd, *syntax.LetClause:
		for _, name := range assignedIn(cmd) {
			sh.forget(name, sh.lineOf(cmd), "an arithmetic command")
		}
	case *syntax.TimeClause:
		if cmd.Stmt != nil {
			return sh.run(cmd.Stmt)
		}
	case *syntax.FuncDecl:
		if cmd.Name != nil {
			sh.functions[cmd.Name.Value] = function{cmd.Body, sh.source}
		}
	}
	return undecided
}

func (sh *shell) forget(name string, line int, origin string) {
	sh.assign(sh.vars, Var{Name: name, Line: line, Source: sh.line(line)}, unknown(origin), sh.exportAll)
}
