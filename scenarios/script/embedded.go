package script

import (
	"path"
	"slices"
	"strings"

	"hcclsim/internal/lazyregexp"

	"mvdan.cc/sh/v3/syntax"
)

// embedded is a file whose text is in the file being read: a ConfigMap's entry, or a here-document that is saved.
type embedded struct {
	name     string
	text     argument
	followed bool
}

var shellText = lazyregexp.New(`^#!.*sh\b|(?m)^\s*export\s`)

func (e *embedded) isScript() bool {
	return strings.HasSuffix(e.name, ".sh") || path.Ext(e.name) != ".py" && shellText.MatchString(e.text.text)
}

func (r *reader) embed(name string, text argument) *embedded {
	e := &embedded{name: name, text: text}
	r.embedded = append(r.embedded, e)
	return e
}

// scriptAt finds the embedded script that a path names. Only the last part counts, since the working folder is not known.
func (r *reader) scriptAt(file argument) (argument, bool) {
	e, ok := r.reachable[path.Base(file.text)]
	if !ok || !e.isScript() {
		return argument{}, false
	}
	e.followed = true
	return e.text, true
}

// saveDocument follows cat > FILE <<END and tee FILE <<END.
func (sh *shell) saveDocument(args []argument, redirects []*syntax.Redirect, document argument) {
	var targets []argument
	switch path.Base(args[0].text) {
	case "sudo":
		if len(args) > 1 {
			sh.saveDocument(args[1:], redirects, document)
		}
	case "tee":
		_, targets = splitOptions(args[1:], "")
	case "cat":
		if i := slices.IndexFunc(redirects, writesOutput); i >= 0 {
			targets = sh.fields(redirects[i].Word)
		}
	}
	if len(targets) > 0 {
		name := path.Base(targets[0].text)
		sh.reachable[name] = sh.embed(name, document)
	}
}

func writesOutput(r *syntax.Redirect) bool {
	return (r.Op == syntax.RdrOut || r.Op == syntax.AppOut || r.Op == syntax.RdrAll) && (r.N == nil || r.N.Value == "1")
}

// pipedDocument is the text that cat <<END sends down a pipe.
func (sh *shell) pipedDocument(stmt *syntax.Stmt) *argument {
	if call, ok := stmt.Cmd.(*syntax.CallExpr); ok && len(call.Args) == 1 && call.Args[0].Lit() == "cat" {
		return sh.hereDocument(stmt.Redirs)
	}
	return nil
}

// followUnusedScripts reads, each by itself, the embedded scripts that nothing in the file was seen to run.
func (r *reader) followUnusedScripts() {
	for i := 0; i < len(r.embedded) && !r.exhausted(); i++ { // a script may save another
		e := r.embedded[i]
		if e.followed || !e.isScript() || !hcclName.MatchString(e.text.text) {
			continue
		}
		e.followed = true
		r.notFollowed("", e.text.line, "what runs %s was not found, so it was checked by itself, without its caller's variables", shown(e.name))
		sh, jobs := r.newShell(variables{}, Job{Kind: Command}), len(r.file.Jobs)
		if sh.runText(e.text); len(r.file.Jobs) == jobs {
			r.addJob(Job{Kind: Environment, Name: shown(e.name), Line: e.text.line}, sh.vars, true)
		}
		r.markMain(jobs)
	}
}
