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
	file, err := ReadTopology(name)
	if err == nil {
		spec, err = topology.Parse(file.Name, file.Text)
	}
	return spec, file.BuiltIn, err
}

// File is the text of a user's file, or of a built-in one.
type File struct {
	Name    string
	Text    []byte
	BuiltIn bool
}

// ReadTopology finds the file as OpenTopology does, and does not parse it.
func ReadTopology(name string) (File, error) {
	info, err := os.Stat(name)
	missing := errors.Is(err, fs.ErrNotExist)
	if missing || err == nil && info.IsDir() {
		for _, candidate := range []string{name, name + ".yaml"} {
			if slices.Contains(Names(), candidate) {
				text, err := topologies.ReadFile(candidate)
				return File{candidate, text, true}, err
			}
		}
	}
	if missing {
		return File{}, input.Unknown("topology file or scenario", name, Names())
	}
	text, err := input.ReadText(name)
	return File{Name: name, Text: text}, err
}
