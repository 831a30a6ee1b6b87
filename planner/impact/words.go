package impact

import (
	"fmt"
	"strings"

	"hcclsim/internal/lists"
	"hcclsim/model"
)

// mostSlowdownsTold keeps a sentence short: the other ops are only named.
const mostSlowdownsTold = 3

// String says what happens, as the predicate of a sentence whose subject is the setting.
func (r Report) String() string {
	var clauses []string
	if len(r.Failures) > 0 {
		clauses = append(clauses, "fails "+lists.And(r.Failures))
	}
	if told := r.Slowdowns[:min(len(r.Slowdowns), mostSlowdownsTold)]; len(told) > 0 {
		clause := "slows " + lists.And(told)
		var others []model.Op
		for _, s := range r.Slowdowns[len(told):] {
			others = append(others, s.Op)
		}
		if others != nil {
			clause += ", and less so " + lists.And(others)
		}
		clauses = append(clauses, clause)
	}
	if len(r.Untimed) > 0 {
		clauses = append(clauses, fmt.Sprintf("changes %s (not timed on so many ranks)", lists.And(r.Untimed)))
	}
	return strings.Join(clauses, "; it ")
}

func (f Failure) String() string {
	words := f.Op.String()
	switch {
	case f.From == 1:
		words += fmt.Sprintf(" up to %v", f.To)
	case f.To > Largest:
		words += fmt.Sprintf(" above %v", f.From-1)
	case f.To > 0 && f.From == f.To:
		words += fmt.Sprintf(" of %v", f.To)
	case f.To > 0:
		words += fmt.Sprintf(" of %v to %v", f.From, f.To)
	}
	if len(f.Releases) > 0 {
		words += " (on CANN " + strings.Trim(strings.ReplaceAll(fmt.Sprint(f.Releases), " ", ", "), "[]") + ")"
	}
	return words
}

func (s Slowdown) String() string {
	const twice, many = 1.95, 9.95
	switch {
	case s.Factor < twice:
		return fmt.Sprintf("%v of %v by %s", s.Op, s.Bytes, model.PercentTo(s.Factor-1, 0))
	case s.Factor < many:
		return fmt.Sprintf("%v of %v %.1f times", s.Op, s.Bytes, s.Factor)
	}
	return fmt.Sprintf("%v of %v %.0f times", s.Op, s.Bytes, s.Factor)
}
