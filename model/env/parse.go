package env

import (
	"fmt"
	"slices"

	"hcclsim/internal/input"
	"hcclsim/model"
)

// Parse reads vars as HCCL would on the product. Of a name that is set twice the last value counts,
// as in a shell. A setting that HCCL would ignore leaves the zero value, and a note. A value that HCCL
// would refuse, or an unknown name, is an *input.Error whose Field is the name.
func Parse(product model.Product, vars []Var) (s Settings, notes []string, err error) {
	r := reading{product: product}
	for i, v := range vars {
		if slices.ContainsFunc(vars[i+1:], func(later Var) bool { return later.Name == v.Name }) {
			continue
		}
		if err := r.read(v); err != nil {
			err.Field = v.Name
			return Settings{}, nil, err
		}
	}
	if err := r.checkIntraPair(); err != nil {
		return Settings{}, nil, err
	}
	r.settleRetry()
	return r.Settings, r.notes, nil
}

// reading is the state of one Parse.
type reading struct {
	Settings
	product    model.Product
	pcie, roce toggle
	name       string // of the variable that notes are about
	notes      []string
}

func (r *reading) note(format string, args ...any) {
	if note := r.name + ": " + fmt.Sprintf(format, args...); !slices.Contains(r.notes, note) {
		r.notes = append(r.notes, note)
	}
}

func (r *reading) read(v Var) *input.Error {
	known, err := lookUp(v.Name)
	if err != nil {
		return err
	}
	r.name = v.Name
	if known.parse == nil {
		r.note("does not change a prediction")
		return nil
	}
	settings, notes := r.Settings, r.notes
	if err := known.parse(r, v.Value); err != nil {
		return err
	}
	if !known.effect.has(r.product) {
		r.Settings, r.notes = settings, notes
		r.note("has no effect on %s", r.product)
	}
	return nil
}

// checkIntraPair holds on every product, even where the pair has no effect.
func (r *reading) checkIntraPair() *input.Error {
	loneZero := func(name, other string) *input.Error {
		return &input.Error{
			Field: name, Problem: "HCCL refuses 0 while " + other + " is unset",
			Fix: "unset it, or add " + other + "=1",
		}
	}
	switch {
	case r.pcie == on && r.roce == on:
		return &input.Error{
			Field: intraRoCEName, Problem: "HCCL refuses 1 while " + intraPCIeName + " is 1",
			Fix: "set only one of them",
		}
	case r.pcie == off && r.roce == unset:
		return loneZero(intraPCIeName, intraRoCEName)
	case r.pcie == unset && r.roce == off:
		return loneZero(intraRoCEName, intraPCIeName)
	case r.pcie == off && r.roce == off && pcieJoined.has(r.product):
		r.name = intraPCIeName
		r.note("HCCL uses PCIe all the same, because %s is 0 too", intraRoCEName)
	}
	return nil
}

// settleRetry switches retry off unless the AI CPU expands the calls.
func (r *reading) settleRetry() {
	if r.Retry != (Retry{}) && (r.Mode == AIV || r.Mode == Host) {
		r.name, r.Retry = retryName, Retry{}
		r.note("has no effect in the %s expansion mode", r.Mode)
	}
}
