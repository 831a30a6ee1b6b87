package predict

import (
	"maps"
	"slices"

	"hcclsim/model/env"
)

// Variables maps the names of environment variables to their values.
type Variables map[string]string

// VariablesOf lists the variables that give the settings. The result is never nil.
func VariablesOf(settings env.Settings) Variables {
	variables := Variables{}
	for _, v := range settings.Vars() {
		variables[v.Name] = v.Value
	}
	return variables
}

// Beyond is the variables that base lacks, or gives another value.
func (v Variables) Beyond(base Variables) Variables {
	beyond := Variables{}
	for name, value := range v {
		if old, ok := base[name]; !ok || old != value {
			beyond[name] = value
		}
	}
	return beyond
}

// Sorted lists the variables by name.
func (v Variables) Sorted() []env.Var {
	var sorted []env.Var
	for _, name := range slices.Sorted(maps.Keys(v)) {
		sorted = append(sorted, env.Var{Name: name, Value: v[name]})
	}
	return sorted
}
