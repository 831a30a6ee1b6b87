package script

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// outcome is a command's exit status, as far as the text tells it.
type outcome int

const (
	fails outcome = iota - 1
	undecided
	succeeds
)

func (o outcome) negated() outcome { return -o }

func outcomeOf(holds bool) outcome {
	if holds {
		return succeeds
	}
	return fails
}

// choose follows the branch that the condition picks, or both if it is undecided.
func (sh *shell) choose(condition outcome, then, otherwise func()) {
	switch {
	case sh.ended, sh.exhausted():
	case condition == succeeds:
		then()
	case condition == fails:
		otherwise()
	default:
		sh.copies += sh.vars.mergeCopies()
		before, running, ray := maps.Clone(sh.vars), sh.running, sh.ray
		then()
		started, firstRay := sh.running, sh.ray
		sh.running, sh.ray = running, ray
		first, firstEnded := sh.vars, sh.ended
		sh.vars, sh.ended = before, false
		otherwise()
		if !firstEnded {
			sh.ray = cmp.Or(sh.ray, firstRay)
		}
		if !firstEnded && len(started) > len(sh.running) {
			sh.running = started
		}
		switch {
		case firstEnded == sh.ended:
			sh.vars = merge(first, sh.vars)
		case sh.ended:
			sh.vars, sh.ended = first, false
		}
	}
}

func nothing() {}

func (sh *shell) runBinary(cmd *syntax.BinaryCmd) outcome {
	switch cmd.Op {
	case syntax.AndStmt:
		// Flattened, so that each command sees for certain what those before it set.
		chain := []*syntax.Stmt{cmd.Y}
		for {
			left, ok := cmd.X.Cmd.(*syntax.BinaryCmd)
			if !ok || left.Op != syntax.AndStmt || cmd.X.Negated {
				return sh.runChain(append([]*syntax.Stmt{cmd.X}, chain...))
			}
			cmd, chain = left, append([]*syntax.Stmt{left.Y}, chain...)
		}
	case syntax.OrStmt:
		first, second := sh.run(cmd.X), fails
		sh.choose(first, nothing, func() { second = sh.run(cmd.Y) })
		return max(first, second)
	}
	left, right := sh.subshell(), sh.subshell()
	left.captured = true
	left.run(cmd.X)
	right.piped = sh.pipedDocument(cmd.X)
	right.run(cmd.Y)
	return undecided
}

func (sh *shell) runChain(chain []*syntax.Stmt) outcome {
	first, rest := sh.run(chain[0]), succeeds
	if len(chain) > 1 {
		sh.choose(first, func() { rest = sh.runChain(chain[1:]) }, nothing)
	}
	return min(first, rest)
}

func (sh *shell) runIf(clause *syntax.IfClause) {
	if clause != nil { // an else has no condition, which succeeds
		sh.choose(sh.runAll(clause.Cond), func() { sh.runAll(clause.Then) }, func() { sh.runIf(clause.Else) })
	}
}

func (sh *shell) runCase(subject value, items []*syntax.CaseItem) {
	if len(items) == 0 {
		return
	}
	matches := fails
	for _, pattern := range items[0].Patterns {
		if pattern.Lit() == "*" {
			matches = succeeds
		}
		matches = max(matches, match(subject, sh.literal(pattern)))
	}
	rest := func() { sh.runCase(subject, items[1:]) }
	sh.choose(matches, func() {
		sh.runAll(items[0].Stmts)
		switch {
		case items[0].Op == syntax.Fallthrough && len(items) > 1:
			sh.runAll(items[1].Stmts)
		case items[0].Op != syntax.Break:
			rest()
		}
	}, rest)
}

func match(subject, pattern value) outcome {
	if strings.ContainsAny(pattern.text, "*?[(") {
		return undecided
	}
	return compare(subject, "=", pattern)
}

func (sh *shell) runFor(clause *syntax.ForClause) {
	sh.runLoop(clause, func() {
		if loop, ok := clause.Loop.(*syntax.WordIter); ok {
			sh.forget(loop.Name.Value, sh.lineOf(loop), "a loop")
		}
		first := len(sh.file.Jobs)
		sh.runAll(clause.Do)
		for _, id := range sh.running {
			if id >= first && repeatsAlike(clause) {
				sh.file.Jobs[id].Beside = append(slices.Clip(sh.file.Jobs[id].Beside), id)
			}
		}
	})
}

// repeatsAlike reports whether a loop is written to have several turns, with no branch that could tell them apart.
func repeatsAlike(clause *syntax.ForClause) bool {
	loop, ok := clause.Loop.(*syntax.WordIter)
	several := ok && (len(loop.Items) > 1 || len(loop.Items) == 1 && strings.Contains(loop.Items[0].Lit(), ".."))
	return several && !slices.ContainsFunc(clause.Do, func(stmt *syntax.Stmt) bool {
		switch stmt.Cmd.(type) {
		case *syntax.CallExpr, *syntax.DeclClause:
			return false
		}
		return true
	})
}

// runLoop follows the body once, as a turn that may come after any number of others.
func (sh *shell) runLoop(loop syntax.Node, body func()) {
	for _, name := range assignedIn(loop) {
		if b, ok := sh.vars[name]; ok {
			b.uncertain = true
			sh.vars[name] = b
		}
	}
	sh.choose(undecided, body, nothing)
}

// assignedIn lists the names that assignments and arithmetic under a node may change.
func assignedIn(node syntax.Node) []string {
	var names []string
	for inner := range syntax.Preorder(node) {
		var target syntax.ArithmExpr
		switch inner := inner.(type) {
		case *syntax.Assign:
			if inner.Name != nil {
				names = append(names, inner.Name.Value)
			}
		case *syntax.UnaryArithm:
			if inner.Op == syntax.Inc || inner.Op == syntax.Dec {
				target = inner.X
			}
		case *syntax.BinaryArithm:
			if op := inner.Op.String(); strings.HasSuffix(op, "=") && !slices.Contains([]string{"==", "!=", "<=", ">="}, op) {
				target = inner.X
			}
		}
		if word, ok := target.(*syntax.Word); ok && syntax.ValidName(word.Lit()) {
			names = append(names, word.Lit())
		}
	}
	return names
}

// test decides a [[ ]] condition.
func (sh *shell) test(expr syntax.TestExpr) outcome {
	switch expr := expr.(type) {
	case *syntax.ParenTest:
		return sh.test(expr.X)
	case *syntax.UnaryTest:
		if expr.Op == syntax.TsNot {
			return sh.test(expr.X).negated()
		}
		if word, ok := expr.X.(*syntax.Word); ok {
			return testEmpty(expr.Op.String(), sh.literal(word))
		}
	case *syntax.BinaryTest:
		left, leftIsWord := expr.X.(*syntax.Word)
		right, rightIsWord := expr.Y.(*syntax.Word)
		switch {
		case expr.Op == syntax.AndTest:
			return min(sh.test(expr.X), sh.test(expr.Y))
		case expr.Op == syntax.OrTest:
			return max(sh.test(expr.X), sh.test(expr.Y))
		case leftIsWord && rightIsWord:
			if a, b := sh.literal(left), sh.literal(right); match(a, b) != undecided {
				return compare(a, expr.Op.String(), b)
			}
		}
	}
	return undecided
}

// testArguments decides a [ ] condition.
func testArguments(args []argument) outcome {
	switch {
	case len(args) > 1 && args[0].text == "!":
		return testArguments(args[1:]).negated()
	case len(args) == 2:
		return testEmpty(args[0].text, args[1].value)
	case len(args) == 3:
		return compare(args[0].value, args[1].text, args[2].value)
	}
	return undecided
}

func testEmpty(operator string, v value) outcome {
	if !v.isCertain() || operator != "-z" && operator != "-n" {
		return undecided
	}
	return outcomeOf((v.text == "") == (operator == "-z"))
}

// orderings holds, for each numeric operator, whether it accepts less, equal and greater.
var orderings = map[string][3]bool{
	"-lt": {true, false, false}, "-le": {true, true, false}, "-eq": {false, true, false},
	"-ne": {true, false, true}, "-ge": {false, true, true}, "-gt": {false, false, true},
}

func compare(a value, operator string, b value) outcome {
	if !a.isCertain() || !b.isCertain() {
		return undecided
	}
	if operator == "=" || operator == "==" || operator == "!=" {
		return outcomeOf((a.text == b.text) == (operator != "!="))
	}
	x, errX := strconv.Atoi(a.text)
	y, errY := strconv.Atoi(b.text)
	accepts, numeric := orderings[operator]
	if !numeric || errX != nil || errY != nil {
		return undecided
	}
	return outcomeOf(accepts[cmp.Compare(x, y)+1])
}
