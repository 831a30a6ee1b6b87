package script

import (
	"slices"
	"strings"

	"hcclsim/internal/input"
	"hcclsim/internal/lazyregexp"
	"hcclsim/model"
	"hcclsim/model/env"

	"mvdan.cc/sh/v3/syntax"
)

var (
	// listItem is a piece of a list such as level0:NA;level1:NHR. No command has such a name.
	listItem = lazyregexp.New(`^[A-Za-z][\w-]*:[^/]`)
	// meantAssignment finds NAME=value in a line that a shell takes for something else.
	meantAssignment = lazyregexp.New(`^(?:(?i:export|set)\s+)?\$?([A-Za-z_][\w-]*)\s*=\s*(.*)$`)
)

// checkSemicolons reports a value that an unquoted semicolon cuts short,
// and returns how many of the following statements are only its pieces.
func (sh *shell) checkSemicolons(stmt *syntax.Stmt, following []*syntax.Stmt) int {
	var pieces []*syntax.CallExpr
	for previous := stmt; len(pieces) < len(following); {
		next := following[len(pieces)]
		piece := firstCall(next)
		if !previous.Semicolon.IsValid() || previous.Background || previous.Semicolon.Line() != next.Pos().Line() ||
			piece == nil || len(piece.Assigns) > 0 || !listItem.MatchString(sh.written(piece.Args[0])) {
			break
		}
		pieces, previous = append(pieces, piece), next
	}
	name, cut := sh.lastValue(stmt)
	if len(pieces) == 0 || cut == nil {
		return 0
	}
	line, last := sh.lineOf(cut), pieces[len(pieces)-1]
	start, end := int(cut.Pos().Offset()), int(last.Args[0].End().Offset())
	if before, _, found := strings.Cut(sh.written(cut), "="); found && before == name {
		start += len(name) + 1
	}
	fix := `"` + strings.NewReplacer(`"`, "", "'", "").Replace(input.ToASCII(sh.text[start:end])) + `"`
	if at := sh.spanAt(line, start, end); at.end > 0 {
		fix = strings.TrimSpace(sh.line(line)[:at.start] + fix + sh.line(line)[at.end:])
	}
	lost := ""
	if len(last.Args) > 1 {
		lost = ", and what follows is lost too: " + shown(joined(sh.fields(last.Args[1:]...)).text)
	}
	if names := input.Lookalikes(sh.text[start:end]); names != "" {
		lost += ". The value also has " + names
	}
	sh.report(finding(model.Error, name, line, fix,
		"the unquoted ; ends the command, so the value is only %s. The shell tries to run %s as a command%s",
		sh.text[start:cut.End().Offset()], sh.written(pieces[0].Args[0]), lost))
	return len(pieces)
}

func firstCall(stmt *syntax.Stmt) *syntax.CallExpr {
	if binary, ok := stmt.Cmd.(*syntax.BinaryCmd); ok {
		return firstCall(binary.X)
	}
	call, _ := stmt.Cmd.(*syntax.CallExpr)
	return call
}

// lastValue returns the word that ends a statement, and the variable or flag that it belongs to.
func (sh *shell) lastValue(stmt *syntax.Stmt) (string, syntax.Node) {
	var words []syntax.Node
	switch cmd := stmt.Cmd.(type) {
	case *syntax.BinaryCmd:
		return sh.lastValue(cmd.Y)
	case *syntax.DeclClause:
		for _, a := range cmd.Args {
			words = append(words, a)
		}
	case *syntax.CallExpr:
		for _, a := range cmd.Assigns {
			words = append(words, a)
		}
		for _, word := range cmd.Args {
			words = append(words, word)
		}
	}
	if len(words) == 0 {
		return "", nil
	}
	last := words[len(words)-1]
	if name, _, found := strings.Cut(sh.written(last), "="); found {
		return name, last
	}
	if len(words) > 1 && strings.HasPrefix(sh.written(words[len(words)-2]), "-") {
		return sh.written(words[len(words)-2]), last
	}
	return "", last
}

// checkDeclaration reports an export with a word that is no name, at which bash complains and goes on.
func (sh *shell) checkDeclaration(cmd *syntax.DeclClause) {
	for i, a := range cmd.Args {
		if a.Name != nil {
			continue
		}
		written := sh.written(a)
		name, _, _ := strings.Cut(written, "=")
		_, declared := sh.vars[strings.TrimPrefix(name, "$")]
		computed := strings.ContainsAny(name, "\"'`{(") || strings.Contains(name, "$") && (declared || name == written)
		if computed || strings.HasPrefix(name, "-") || strings.HasPrefix(name, "+") {
			continue
		}
		first := a
		if i > 0 && cmd.Args[i-1].Name != nil && !meantAssignment.MatchString(input.ToASCII(written)) {
			first = cmd.Args[i-1]
		}
		if sh.reportBrokenAssignment(first, cmd, "export ") {
			return
		}
	}
}

// checkCommand reports whether a command is really a broken assignment or a stray line of options.
func (sh *shell) checkCommand(cmd *syntax.CallExpr, args []argument) bool {
	command := args[0]
	for _, arg := range args {
		if strings.TrimRight(arg.written, " \t") == `\` && sh.hasCodeAfter(arg.line) &&
			strings.HasSuffix(strings.TrimSpace(trailingComment.ReplaceAllString(sh.line(arg.line), "")), `\`) {
			sh.reportBrokenLine(arg.line)
		}
	}
	switch {
	case strings.TrimSpace(command.text) == "":
		return true
	case strings.HasPrefix(command.written, "-"):
		sh.reportBrokenLine(sh.codeLineBefore(command.line))
		return true
	case len(cmd.Assigns) > 0:
		last := cmd.Assigns[len(cmd.Assigns)-1]
		isValue := listItem.MatchString(command.written) || last.Value == nil && len(args) == 1 && !isLauncher(command.text)
		return isValue && sh.reportBrokenAssignment(last, cmd, sh.exportKeyword())
	}
	return sh.reportBrokenAssignment(cmd.Args[0], cmd, sh.exportKeyword())
}

func (sh *shell) exportKeyword() string {
	if sh.file.Format == DotEnv {
		return ""
	}
	return "export "
}

// reportBrokenAssignment reports the words from first to the end of cmd, if they were meant to set a watched variable.
func (sh *shell) reportBrokenAssignment(first, cmd syntax.Node, keyword string) bool {
	written := sh.text[first.Pos().Offset():cmd.End().Offset()]
	meant := meantAssignment.FindStringSubmatch(strings.TrimSpace(input.ToASCII(written)))
	if meant == nil {
		return false
	}
	name, content := strings.ReplaceAll(meant[1], "-", "_"), unquote(meant[2])
	if !sh.watches(name) {
		return false
	}
	var why string
	switch {
	case input.ToASCII(written) != written:
		why = "the line has " + input.Lookalikes(written)
	case name != meant[1]:
		why = "a name cannot have a - in it"
	case !strings.HasPrefix(strings.TrimPrefix(written, "$"), name):
		why = strings.Fields(written)[0] + " does not set a variable"
	case strings.HasPrefix(written, "$"):
		why = "the name has a $ before it"
	case strings.HasPrefix(written, name+"="+meant[2]):
		why = "the unquoted space ends the value"
	default:
		why = "there are spaces round ="
	}
	if !strings.Contains(content, "$") {
		meant[2] = env.Quote(content)
	}
	sh.report(finding(model.Error, name, sh.lineOf(first), keyword+name+"="+meant[2],
		"%s: bash goes on, and the job does not get %s", why, content))
	return true
}

func (r *reader) codeLineBefore(line int) int {
	for line--; line > 1; line-- {
		if text := strings.TrimSpace(r.line(line)); text != "" && text[0] != '#' {
			break
		}
	}
	return max(line, 1)
}

func (r *reader) hasCodeAfter(line int) bool {
	return slices.ContainsFunc(r.lines[min(line, len(r.lines)):], func(text string) bool { return strings.TrimSpace(withoutComment(text)) != "" })
}

func (r *reader) reportBrokenLine(line int) {
	code := strings.TrimRight(trailingComment.ReplaceAllString(r.line(line), ""), " \t\\")
	r.report(finding(model.Error, "", line, strings.TrimSpace(code)+` \`,
		"the command ends here, and loses the lines that were meant to continue it. "+
			"A backslash must be the last character of its line, with no comment or empty line after it"))
}
