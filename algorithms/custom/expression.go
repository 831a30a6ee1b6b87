package custom

import (
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"slices"
	"strconv"
	"strings"

	"hcclsim/internal/input"
)

// variable indexes the values that an expression can read. A place in the file sees those up to a last one.
type variable int

const (
	rankCount variable = iota
	rootRank
	overRoCE
	withBarriers
	loopTurn
	ownRank
	receiver
	variableCount
)

var variableNames = [variableCount]string{"n", "root", "roce", "barriers", "k", "r", "to"}

// expression is compiled arithmetic. Its values are whole numbers, but for the results of exact division.
type expression func(*machine) float64

// compiler turns the expressions of one file into closures. It takes Go's syntax, which for these operators is C's.
type compiler struct {
	names     input.Map[ast.Expr] // from let
	last      variable
	exact     bool // a division keeps its fraction
	terms     int  // of the current expression
	fileTerms int
}

const expressionFix = "use whole numbers, + - * / % << >> & | ^, comparisons, && || !, brackets, and min, max, pow and log"

func parse(text string) (ast.Expr, error) {
	const longest = 20_000
	if len(text) > longest {
		return nil, &input.Error{Problem: fmt.Sprintf("is longer than %d characters", longest), Fix: "use run(), or several transfers"}
	}
	text = strings.ToLower(strings.Join(strings.Fields(input.ToASCII(text)), " "))
	tree, err := parser.ParseExpr(text)
	if err != nil || strings.Contains(text, "//") || strings.Contains(text, "/*") { // Python's division is Go's comment
		return nil, &input.Error{Problem: "is no expression", Fix: expressionFix}
	}
	return tree, nil
}

func (c *compiler) count() error {
	c.terms++
	if c.fileTerms++; c.terms > mostTerms || c.fileTerms > mostFileTerms {
		return &input.Error{
			Problem: fmt.Sprintf("has too many terms once its names are written out: the limits are %d, and %d in the file", mostTerms, mostFileTerms),
			Fix:     "simplify it",
		}
	}
	return nil
}

func (c *compiler) compile(tree ast.Expr) (expression, error) {
	if err := c.count(); err != nil {
		return nil, err
	}
	switch node := tree.(type) {
	case *ast.ParenExpr:
		return c.compile(node.X)
	case *ast.BasicLit:
		return c.literal(node.Value)
	case *ast.Ident:
		return c.name(node.Name)
	case *ast.UnaryExpr:
		return c.unary(node)
	case *ast.BinaryExpr:
		return c.binary(node)
	case *ast.CallExpr:
		return c.call(node)
	default:
		return nil, &input.Error{Problem: "is no arithmetic", Fix: expressionFix}
	}
}

func (c *compiler) compileAll(trees ...ast.Expr) ([]expression, error) {
	all := make([]expression, len(trees))
	for i, tree := range trees {
		var err error
		if all[i], err = c.compile(tree); err != nil {
			return nil, err
		}
	}
	return all, nil
}

func constant(value float64) expression { return func(m *machine) float64 { return m.result(value) } }

func (c *compiler) literal(text string) (expression, error) {
	value, err := strconv.ParseFloat(text, 64)
	if err != nil || value > largestValue || !c.exact && value != float64(int64(value)) {
		return nil, &input.Error{Problem: text + " is no number that can be used here", Fix: "use a whole number up to 2^40"}
	}
	return constant(value), nil
}

func (c *compiler) name(name string) (expression, error) {
	if name == "true" || name == "false" {
		return constant(truth(name == "true")), nil
	}
	if v := variable(slices.Index(variableNames[:], name)); v > c.last {
		return nil, &input.Error{Problem: name + " has no value here", Fix: "use only " + strings.Join(variableNames[:c.last+1], ", ")}
	} else if v >= 0 {
		return func(m *machine) float64 { return m.result(m.values[v]) }, nil
	}
	known := slices.Clone(variableNames[:c.last+1])
	for i, let := range c.names {
		if let.Name == name {
			// A name means the same everywhere, so its divisions always round down.
			names, exact := c.names, c.exact
			c.names, c.exact = names[:i], false
			defer func() { c.names, c.exact = names, exact }()
			return c.compile(let.Value)
		}
		known = append(known, let.Name)
	}
	return nil, &input.Error{Problem: fmt.Sprintf("unknown name %q", name), Fix: "use one of " + strings.Join(known, ", ") + ", or define it under let"}
}

func (c *compiler) unary(node *ast.UnaryExpr) (expression, error) {
	x, err := c.compile(node.X)
	switch node.Op {
	case token.ADD:
		return x, err
	case token.SUB:
		return func(m *machine) float64 { return m.result(-x(m)) }, err
	case token.NOT:
		return func(m *machine) float64 { return m.result(truth(x(m) == 0)) }, err
	default:
		return nil, &input.Error{Problem: fmt.Sprintf("%v is no operator here", node.Op), Fix: expressionFix}
	}
}

func isBitwise(op token.Token) bool {
	return slices.Contains([]token.Token{token.SHL, token.SHR, token.AND, token.OR, token.XOR, token.AND_NOT}, op)
}

// checkBrackets refuses what C, Python and Go would each read in another order, such as r + 1 << k.
func checkBrackets(node *ast.BinaryExpr) error {
	for _, side := range []ast.Expr{node.X, node.Y} {
		inner, ok := side.(*ast.BinaryExpr)
		if !ok || node.Op == token.LAND || node.Op == token.LOR {
			continue
		}
		comparisons := node.Op.Precedence() == token.EQL.Precedence() && inner.Op.Precedence() == token.EQL.Precedence()
		if comparisons || inner.Op != node.Op && (isBitwise(inner.Op) || isBitwise(node.Op)) {
			return &input.Error{Problem: fmt.Sprintf("mixes %v and %v, whose order differs between languages", inner.Op, node.Op), Fix: "add brackets"}
		}
	}
	return nil
}

func (c *compiler) binary(node *ast.BinaryExpr) (expression, error) {
	if err := checkBrackets(node); err != nil {
		return nil, err
	}
	sides, err := c.compileAll(node.X, node.Y)
	if err != nil {
		return nil, err
	}
	x, y, op, exact := sides[0], sides[1], node.Op, c.exact
	switch op {
	case token.LAND:
		return func(m *machine) float64 { return m.result(truth(x(m) != 0 && y(m) != 0)) }, nil
	case token.LOR:
		return func(m *machine) float64 { return m.result(truth(x(m) != 0 || y(m) != 0)) }, nil
	default:
		return func(m *machine) float64 { return m.result(m.apply(op, x(m), y(m), exact)) }, nil
	}
}

func functionOf(call *ast.CallExpr) string {
	if name, ok := call.Fun.(*ast.Ident); ok && !call.Ellipsis.IsValid() {
		return name.Name
	}
	return ""
}

func (c *compiler) call(node *ast.CallExpr) (expression, error) {
	var function func(m *machine, a, b float64) float64
	switch functionOf(node) {
	case "min":
		function = func(_ *machine, a, b float64) float64 { return min(a, b) }
	case "max":
		function = func(_ *machine, a, b float64) float64 { return max(a, b) }
	case "pow":
		function = (*machine).pow
	case "log":
		function = (*machine).log
	}
	if function == nil || len(node.Args) != 2 {
		return nil, &input.Error{Problem: "calls no function that can be used here", Fix: "use min(a, b), max(a, b), pow(base, exponent) or log(x, base)"}
	}
	args, err := c.compileAll(node.Args...)
	return func(m *machine) float64 { return m.result(function(m, args[0](m), args[1](m))) }, err
}

// item is one entry of a list: count numbers from first on, stride apart, and of each the part from..to.
type item struct{ first, count, stride, from, to expression }

// item compiles a number, a run or, if parts are allowed, a part of either.
func (c *compiler) item(tree ast.Expr, parts bool) (it item, err error) {
	args := []ast.Expr{tree}
	if call, ok := tree.(*ast.CallExpr); ok {
		switch name := functionOf(call); {
		case name == "part" && parts && len(call.Args) == 3:
			return c.part(call.Args)
		case name == "run" && (len(call.Args) == 2 || len(call.Args) == 3):
			args = call.Args
		case name == "run" || name == "part":
			return it, &input.Error{
				Problem: name + " is not used as it can be", Fix: "write run(first, count), run(first, count, stride), or in slices part(slices, from, to)",
			}
		}
	}
	values, err := c.compileAll(args...)
	if err != nil {
		return it, err
	}
	values = append(values, constant(1), constant(1))
	return item{values[0], values[1], values[2], constant(0), constant(1)}, nil
}

func (c *compiler) part(args []ast.Expr) (item, error) {
	it, err := c.item(args[0], false)
	if err != nil {
		return it, err
	}
	c.exact = true
	ends, err := c.compileAll(args[1:]...)
	if c.exact = false; err == nil {
		it.from, it.to = ends[0], ends[1]
	}
	return it, err
}
