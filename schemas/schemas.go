// Package schemas holds the JSON Schemas with which editors complete and check hcclsim's YAML files.
// The program's own parsers do not use them; the tests keep the two in step.
package schemas

import (
	"embed"
	"slices"

	"hcclsim/internal/input"
)

//go:embed *.schema.json
var files embed.FS

// Kinds lists the kinds of file that have a schema.
func Kinds() []string { return []string{"topology", "workload", "costs"} }

// Read returns the schema of a kind of file.
func Read(kind string) ([]byte, error) {
	if !slices.Contains(Kinds(), kind) {
		return nil, input.Unknown("kind of file", kind, Kinds())
	}
	return files.ReadFile(kind + ".schema.json")
}
