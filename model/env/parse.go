package env

import (
	"fmt"
	"slices"
	"strings"

	"hcclsim/internal/input"
	"hcclsim/model"
)

// Parse reads vars as HCCL would on the product. Of a name that is set twice the last value counts,
// as in a shell. A setting that HCCL would ignore leaves the zero value, and a note. A value that HCCL
// would refuse, or an unknown name, is an *input.Error whose Field is the name.
func Parse(product model.Product, vars []Var) (s Settings, notes []string, err error) {
	if product.RunsNCCL() {
		return parseNCCL(product, vars)
	}
	r := read(product, vars, nil)
	r.settle()
	for _, f := range r.findings {
		if _, known := lookUp(f.Variable); f.Severity == model.Error || !known {
			return Settings{}, nil, &input.Error{Field: f.Variable, Problem: f.Message, Fix: fixInWords(f)}
		}
		notes = append(notes, f.String())
	}
	for _, v := range r.vars {
		if !Predicts(product, v.Name) && !slices.ContainsFunc(r.findings, func(f model.Finding) bool { return f.Variable == v.Name }) {
			notes = append(notes, v.Name+": does not change a prediction")
		}
	}
	return r.Settings, notes, nil
}

// Predicts reports whether the variable is among those that Settings hold on the product.
func Predicts(product model.Product, name string) bool {
	if product.RunsNCCL() {
		modelled, _ := new(NCCL).read(Var{Name: name}) // the value does not matter
		return modelled
	}
	known, _ := lookUp(name)
	return known.print != nil
}

// reading is the state of one pass over a process's variables.
type reading struct {
	Effective
	vars          []Var    // the last of each name
	unknownValues []string // names that are set to a value that is not known
	pcie, roce    toggle
	algoIgnored   bool   // HCCL_ALGO asks only for what HCCL drops
	name          string // of the variable that findings are about
	findings      []model.Finding
}

func read(product model.Product, vars []Var, unknownValues []string) *reading {
	r := &reading{Effective: defaults(product), vars: lastOfEach(vars), unknownValues: unknownValues}
	for _, v := range r.vars {
		r.read(v)
	}
	return r
}

// lastOfEach drops the values that a later one of the same name replaces.
func lastOfEach(vars []Var) []Var {
	last := map[string]int{}
	for i, v := range vars {
		last[v.Name] = i
	}
	var kept []Var
	for i, v := range vars {
		if last[v.Name] == i {
			kept = append(kept, v)
		}
	}
	return kept
}

func (r *reading) add(f model.Finding) {
	if f.Variable = r.name; !slices.Contains(r.findings, f) {
		r.findings = append(r.findings, f)
	}
}

func (r *reading) note(format string, args ...any) {
	r.add(model.Finding{Severity: model.Note, Message: fmt.Sprintf(format, args...)})
}

// ignore records that HCCL starts, and that the variable changes nothing.
func (r *reading) ignore(format string, args ...any) {
	r.add(model.Finding{Severity: model.Warning, Message: fmt.Sprintf(format, args...), Fix: "remove it", Ignored: true})
}

func (r *reading) hasFindings() bool {
	return slices.ContainsFunc(r.findings, func(f model.Finding) bool { return f.Variable == r.name })
}

// about makes name the subject of what follows, and reports whether it holds a value that HCCL uses.
func (r *reading) about(name string) bool {
	r.name = name
	return r.isSet(name) && r.verdict(name) == OK
}

func (r *reading) isSet(name string) bool {
	return slices.ContainsFunc(r.vars, func(v Var) bool { return v.Name == name && v.Value != "" })
}

// unknownOrRefused reports whether any of the names has a value that is refused or not known.
func (r *reading) unknownOrRefused(names ...string) bool {
	return slices.ContainsFunc(names, func(name string) bool { return slices.Contains(r.unknownValues, name) || r.verdict(name) == Refused })
}

func (r *reading) read(v Var) {
	r.name = v.Name
	known, ok := lookUp(v.Name)
	if !ok {
		r.unread(v)
		return
	}
	if v.Value == "" && (ascend950.has(r.Product) || slices.Contains(emptyIsUnset, v.Name)) {
		return
	}
	before, effective := *r, known.effect.has(r.Product)
	if known.parse != nil && !slices.Contains(r.unknownValues, v.Name) && (effective || known.effect != ascend950) &&
		!r.parse(known.parse, v.Value) {
		return
	}
	if !effective {
		r.Effective, r.findings, r.algoIgnored = before.Effective, before.findings, before.algoIgnored
		r.ignore("has no effect on %s", r.Product)
	}
}

// parse stores a value, or records why HCCL refuses it.
func (r *reading) parse(parse parser, value string) bool {
	before := *r
	err := parse(r, value)
	if err == nil {
		return true
	}
	*r = before
	try := func(value string) *refusal {
		scratch := reading{Effective: before.Effective}
		return parse(&scratch, value)
	}
	ascii := value
	if odd := input.Lookalikes(value); odd != "" {
		err.problem = fmt.Sprintf("%q holds %s, which HCCL does not take for ASCII", value, odd)
		// Curly quotes were meant for the shell, which would have removed straight ones.
		ascii = strings.Join(fields(input.ToASCII(value), `"'`), "")
	}
	f := model.Finding{Severity: model.Error, Message: err.problem, Fix: err.advice}
	if value == "" {
		f.Message, f.Fix = "is empty, which HCCL does not take for unset", "unset it, or give it a value"
	}
	candidates := []string{ascii, strings.Trim(ascii, "\"' \t\r"), err.value}
	if still := try(ascii); still != nil {
		candidates = append(candidates, still.value)
	}
	if i := slices.IndexFunc(candidates, func(c string) bool { return c != "" && try(c) == nil }); i >= 0 {
		f.Corrected = Var{Name: r.name, Value: candidates[i]}
	}
	r.add(f)
	return false
}

// unread records a name that nothing reads. Closed components might, so it is never an error.
func (r *reading) unread(v Var) {
	f := model.Finding{Severity: model.Warning, Message: "HCCL reads no such variable", Ignored: true}
	f.Fix, f.Corrected.Name = suggestName(v.Name)
	if strings.HasPrefix(v.Name, torchPrefix) {
		f.Message = "torch_npu reads no such variable"
	}
	if rest, ok := strings.CutPrefix(v.Name, "NCCL_"); ok {
		// The two libraries share names, but few units and grammars.
		f.Message, f.Fix, f.Corrected.Name = "is NCCL's, which HCCL does not read", "remove it", ""
		if _, twin := lookUp("HCCL_" + rest); twin && r.isSet("HCCL_"+rest) {
			f.Severity = model.Note
		} else if twin {
			f.Message, f.Fix = f.Message+", and HCCL_"+rest+" is not set", "use HCCL_"+rest
			f.Corrected.Name = when("HCCL_"+rest == InterfaceName, InterfaceName)
		}
	}
	if meant, _ := lookUp(f.Corrected.Name); f.Corrected.Name != "" {
		f.Corrected.Value = v.Value
		if slices.Contains(r.unknownValues, v.Name) || meant.parse != nil && meant.parse(&reading{Effective: r.Effective}, v.Value) != nil {
			f.Corrected = Var{}
		}
	}
	r.add(f)
}
