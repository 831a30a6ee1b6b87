// Package scenarios holds ready topologies, models and workloads, and opens them or a user's own by name.
package scenarios

import (
	"embed"
	"errors"
	"io/fs"
	"os"
	"slices"

	"hcclsim/internal/input"
	"hcclsim/topology"
)

//go:embed *.yaml
var topologies embed.FS

//go:embed models/*.json workloads/*.yaml
var jobs embed.FS

// Jobs holds the embedded models/*.json and workloads/*.yaml.
func Jobs() fs.ReadFileFS { return jobs }

// Names lists the embedded topologies, such as "a3.yaml".
func Names() []string {
	names, _ := fs.Glob(topologies, "*.yaml") // only a malformed pattern fails
	return names
}

// OpenTopology reads the file of that name or, if there is none, the embedded topology, whose ".yaml" may be left out.
func OpenTopology(name string) (spec topology.Spec, embedded bool, err error) {
	info, err := os.Stat(name)
	missing := errors.Is(err, fs.ErrNotExist)
	if missing || err == nil && info.IsDir() {
		for _, candidate := range []string{name, name + ".yaml"} {
			if slices.Contains(Names(), candidate) {
				spec, err = parse(candidate, topologies.ReadFile)
				return spec, true, err
			}
		}
	}
	if missing {
		return spec, false, input.Unknown("topology file or scenario", name, Names())
	}
	spec, err = parse(name, input.ReadText)
	return spec, false, err
}

func parse(name string, read func(string) ([]byte, error)) (topology.Spec, error) {
	data, err := read(name)
	if err != nil {
		return topology.Spec{}, err
	}
	return topology.Parse(name, data)
}
