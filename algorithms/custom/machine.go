package custom

import (
	"fmt"
	"go/token"
	"math"

	"hcclsim/internal/input"
)

// machine evaluates expressions. It keeps the first fault, and gives zeros after it.
type machine struct {
	values [variableCount]float64
	work   int
	at     *place // what is being evaluated
	fault  error
	source input.Source
}

// place is where an expression stands in the file, and the last variable that it sees.
type place struct {
	path string
	last variable
}

// fail records a fault at the current place, with the values that led to it.
func (m *machine) fail(fix, format string, args ...any) {
	if m.fault != nil {
		return
	}
	problem := fmt.Sprintf(format, args...) + fmt.Sprintf(", with n = %g", m.values[rankCount])
	for v := loopTurn; v <= m.at.last; v++ {
		problem += fmt.Sprintf(", %s = %g", variableNames[v], m.values[v])
	}
	m.fault = m.source.At(&input.Error{Problem: problem, Fix: fix}, m.at.path)
}

// result counts one term, and holds it to the limits.
func (m *machine) result(value float64) float64 {
	switch m.work++; {
	case m.fault != nil:
	case m.work > mostWork:
		m.fail("use fewer ranks, or name the senders with from", "the steps take more than %d terms to work out", mostWork)
	case !(math.Abs(value) <= largestValue):
		m.fail("keep every value within 2^40", "a value is too large")
	default:
		return value
	}
	return 0
}

func truth(holds bool) float64 {
	if holds {
		return 1
	}
	return 0
}

// apply rounds a quotient down unless it is to be exact, and gives a remainder the sign of the divisor.
func (m *machine) apply(op token.Token, a, b float64, exact bool) float64 {
	switch op {
	case token.ADD:
		return a + b
	case token.SUB:
		return a - b
	case token.MUL:
		return a * b
	case token.QUO, token.REM:
		switch {
		case b == 0:
			m.fail("guard it with if", "divides by zero")
			return 0
		case op == token.REM:
			return a - b*math.Floor(a/b)
		case exact:
			return a / b
		}
		return math.Floor(a / b)
	case token.EQL, token.NEQ:
		return truth((a == b) == (op == token.EQL))
	case token.LSS, token.GEQ:
		return truth((a < b) == (op == token.LSS))
	case token.GTR, token.LEQ:
		return truth((a > b) == (op == token.GTR))
	case token.SHL:
		return a * m.pow(2, b)
	case token.SHR:
		return math.Floor(a / m.pow(2, b))
	case token.AND:
		return float64(int64(a) & int64(b))
	case token.OR:
		return float64(int64(a) | int64(b))
	case token.XOR:
		return float64(int64(a) ^ int64(b))
	default:
		return float64(int64(a) &^ int64(b))
	}
}

func (m *machine) pow(base, exponent float64) float64 {
	if exponent < 0 {
		m.fail("use one of at least 0", "a shift or an exponent is %g", exponent)
	}
	return math.Pow(base, exponent)
}

// log is the least exponent whose power reaches x.
func (m *machine) log(x, base float64) (exponent float64) {
	if base < 2 {
		m.fail("use a base of at least 2", "a logarithm's base is %g", base)
		return 0
	}
	for power := 1.0; power < x; power *= base {
		exponent++
		m.work++
	}
	return exponent
}

// value is an expression with its place. The zero value stands for a key that the file leaves out.
type value struct {
	place
	expression expression
}

// eval gives otherwise for a key that is left out.
func (m *machine) eval(v *value, otherwise float64) float64 {
	if v.expression == nil {
		return otherwise
	}
	m.at = &v.place
	return v.expression(m)
}

// list is a list of items with its place.
type list struct {
	place
	items []item
}

// each visits the numbers of a list modulo count, with the part of each.
func (m *machine) each(l *list, count int, visit func(number int, from, to float64)) {
	for _, it := range l.items {
		m.at = &l.place
		first, length, stride, from, to := int(it.first(m)), int(it.count(m)), int(it.stride(m)), it.from(m), it.to(m)
		switch {
		case length < 0 || length > count:
			m.fail(fmt.Sprintf("use a count from 0 to %d", count), "a run has %d members", length)
		case from < 0 || from >= to || to > 1:
			m.fail("use fractions with 0 <= from < to <= 1", "a part is %g..%g", from, to)
		}
		for i := 0; i < length && m.fault == nil; i++ {
			m.result(0)
			visit(wrap(first+i*stride, count), from, to)
		}
	}
}

func wrap(number, count int) int { return (number%count + count) % count }
