package env

import (
	"fmt"

	"hcclsim/model"
)

// fixInWords says what to do about a finding, for a user who has no file to correct.
func fixInWords(f model.Finding) string {
	if f.Corrected.Name == f.Variable {
		return fmt.Sprintf("write %q", f.Corrected.Value)
	}
	return f.Fix
}

// Verdict is what HCCL makes of a variable. A greater one is worse.
type Verdict uint8

// The verdicts.
const (
	OK      Verdict = iota
	Ignored         // HCCL starts, but the variable changes nothing
	Refused         // HCCL does not start
)

func (v Verdict) String() string { return [...]string{"ok", "ignored", "error"}[v] }

// MarshalText writes the verdict's name.
func (v Verdict) MarshalText() ([]byte, error) { return []byte(v.String()), nil }

// Inspection is all that can be said of one process's variables.
type Inspection struct {
	Findings []model.Finding
	// Effective includes the Settings. A refused value leaves the default in it.
	Effective Effective
}

// Inspect reads vars as Parse does, but goes on after a fault. unknownValues names those of vars whose value
// is not known, and is therefore not judged.
func Inspect(product model.Product, vars []Var, unknownValues ...string) Inspection {
	return InspectCommunicator(product, vars, nil, unknownValues...)
}

// InspectCommunicator is Inspect for a communicator with a configuration of its own, which outranks the
// variables. Its names are the fields of HcclCommConfig, or the keys of PyTorch's hccl_config.
func InspectCommunicator(product model.Product, vars, config []Var, unknownValues ...string) Inspection {
	r := read(product, vars, unknownValues)
	for _, field := range config {
		r.configure(field)
	}
	r.settle()
	r.advise()
	return Inspection{Findings: r.findings, Effective: r.Effective}
}

// Verdict is the verdict on one variable.
func (in Inspection) Verdict(name string) Verdict {
	verdict := OK
	for _, f := range in.Findings {
		switch {
		case f.Variable != name:
		case f.Severity == model.Error:
			return Refused
		case f.Ignored:
			verdict = Ignored
		}
	}
	return verdict
}

func (r *reading) verdict(name string) Verdict { return Inspection{Findings: r.findings}.Verdict(name) }
