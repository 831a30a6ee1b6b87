package vary

import (
	"errors"
	"slices"
	"strings"

	"hcclsim/internal/input"
	"hcclsim/model"
	"hcclsim/model/env"
	"hcclsim/planner/predict"
	"hcclsim/topology"
)

// Topology is a file that cases start from. It need not be a possible cluster until they have changed it.
type Topology struct {
	Name string
	Spec topology.Spec
}

// Variant is one value for each axis, and the cluster that they make.
type Variant struct {
	Name     string            `json:"name"`     // such as "servers=4 HCCL_BUFFSIZE=400"
	Values   []string          `json:"values"`   // by axis
	Topology string            `json:"topology"` // the file that the case starts from
	Ranks    int               `json:"ranks"`
	Env      predict.Variables `json:"env"`
	model.CANN
	// Refusal says why the case has no time at all.
	Refusal string   `json:"refusal,omitempty"`
	Notes   []string `json:"notes"`
	// Cluster is nil if the values make none.
	Cluster *topology.Cluster `json:"-"`

	err error
}

// variantsOf builds the cluster of every combination. There is one topology, or one for each value of TopologyKey.
func variantsOf(topologies []Topology, axes []Axis) (variants []*Variant) {
	for _, values := range combinations(axes) {
		v, from := &Variant{Values: values, Env: predict.Variables{}, Notes: []string{}}, topologies[0]
		words := make([]string, len(axes))
		for i, axis := range axes {
			if words[i] = axis.Key + "=" + values[i]; axis.Key == TopologyKey {
				from = topologies[slices.Index(axis.Values, values[i])]
			}
		}
		v.Name, v.Topology = strings.Join(words, " "), from.Name
		v.err = v.buildCluster(from.Spec, axes)
		variants = append(variants, v)
	}
	return variants
}

// buildCluster sets servers last, since other keys decide how they are shared among superpods.
func (v *Variant) buildCluster(spec topology.Spec, axes []Axis) (err error) {
	for _, last := range []bool{false, true} {
		for i, axis := range axes {
			if axis.IsVariable() || axis.Key == TopologyKey || (axis.Key == "servers") != last {
				continue
			}
			if spec, err = spec.With(axis.Key, v.Values[i]); err != nil {
				return err
			}
		}
	}
	if v.Cluster, err = topology.Build(spec); err == nil {
		v.CANN, v.Notes = v.Cluster.CANN(), append(v.Notes, v.Cluster.ReleaseNotes()...)
	}
	return err
}

// Edit is what a case does to the variables.
type Edit struct {
	Names []string  // all that are varied
	Set   []env.Var // those of them that the case does not leave out
}

func (v *Variant) edit(axes []Axis) (e Edit) {
	for i, axis := range axes {
		if !axis.IsVariable() {
			continue
		}
		if e.Names = append(e.Names, axis.Key); v.Values[i] != Unset {
			e.Set = append(e.Set, env.Var{Name: axis.Key, Value: v.Values[i]})
		}
	}
	return e
}

// Variables gives what the user has set, as far as it changes a prediction on a product.
type Variables func(model.Product) ([]env.Var, error)

// readSettings lays the case's variables over those that all cases share.
func (v *Variant) readSettings(shared Variables, axes []Axis) (env.Settings, error) {
	vars, err := shared(v.Cluster.Product())
	if err != nil {
		return env.Settings{}, err
	}
	edit := v.edit(axes)
	vars = slices.DeleteFunc(slices.Clone(vars), func(v env.Var) bool { return slices.Contains(edit.Names, v.Name) })
	settings, notes, err := env.Parse(v.Cluster.Product(), append(vars, edit.Set...))
	if err == nil {
		v.Env, v.Notes = predict.VariablesOf(settings), append(v.Notes, notes...)
	}
	return settings, err
}

// checkValues refuses a value that works in no case, which is the user's mistake. Values that only fail together make a refused case.
func checkValues(variants []*Variant, axes []Axis) error {
	for _, v := range variants {
		for i, value := range v.Values {
			if !slices.ContainsFunc(variants, func(other *Variant) bool { return other.Values[i] == value && other.err == nil }) {
				return v.namedError(axes)
			}
		}
	}
	return nil
}

// namedError puts the case's values before its error. A varied key's line in the file is left out, as the value is not from there.
func (v *Variant) namedError(axes []Axis) error {
	fault, ok := errors.AsType[*input.Error](v.err)
	if !ok {
		return v.err
	}
	if i := slices.IndexFunc(axes, func(a Axis) bool { return strings.HasPrefix(a.Key+".", fault.Field+".") }); i >= 0 {
		return &input.Error{Field: flag + " " + axes[i].Key + "=" + v.Values[i], Problem: fault.Problem, Fix: fault.Fix}
	}
	return &input.Error{Field: flag + " " + v.Name, Problem: fault.Error()}
}

// differsOnlyIn reports whether two cases have the same values on every other axis.
func (v *Variant) differsOnlyIn(axis int, other *Variant) bool {
	return slices.Equal(v.Values[:axis], other.Values[:axis]) && slices.Equal(v.Values[axis+1:], other.Values[axis+1:])
}
