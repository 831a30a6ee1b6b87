package input

import (
	"bytes"
	"fmt"

	"gopkg.in/yaml.v3"
)

// The limits on files, which docs/files.md states. They keep a wrong path, such as a checkpoint's, from filling
// the memory. A parsed YAML or JSON value takes a hundred times the bytes of its text.
const (
	largestFile    = 64 << 20
	largestYAML    = 1 << 20
	deepestYAML    = 100
	mostYAMLValues = 200_000
	mostJSONValues = 1_000_000
	longestLine    = 1 << 20
)

// CheckSize refuses a file of more than limit bytes, which is a whole number of MiB.
func CheckSize(file string, size, limit int64) error {
	if size <= limit {
		return nil
	}
	return &Error{File: file, Problem: fmt.Sprintf("is larger than %d MiB, the limit for this kind of file", limit>>20), Fix: "check the path"}
}

// CheckJSONSize refuses JSON with too many values to hold. It counts marks, since parsing would cost the memory.
func CheckJSONSize(file string, data []byte) error {
	if bytes.Count(data, []byte(","))+bytes.Count(data, []byte("{"))+bytes.Count(data, []byte("[")) < mostJSONValues {
		return nil
	}
	return &Error{File: file, Problem: fmt.Sprintf("has more than %d values", mostJSONValues), Fix: "check the path"}
}

// CheckLines refuses a table or a log with more than limit lines, or with a line too long to split into cells.
func CheckLines(file string, text []byte, limit int) error {
	number := 0
	for line := range bytes.Lines(text) {
		switch number++; {
		case number > limit:
			return &Error{File: file, Problem: fmt.Sprintf("has more than %d lines", limit), Fix: "check the path, or keep only the lines that are needed"}
		case len(line) > longestLine:
			return &Error{File: file, Line: number, Problem: fmt.Sprintf("the line is longer than %d MiB", longestLine>>20), Fix: "check the path"}
		}
	}
	return nil
}

// YAMLBudget refuses a file whose documents nest too deeply, or grow too much once their aliases are followed.
type YAMLBudget struct {
	file   string
	values int
}

// NewYAMLBudget refuses a text that is too large to parse.
func NewYAMLBudget(file string, size int) (*YAMLBudget, error) {
	return &YAMLBudget{file: file}, CheckSize(file, int64(size), largestYAML)
}

// Spend counts one of the file's documents.
func (b *YAMLBudget) Spend(document *yaml.Node) error { return b.walk(document, 0, nil) }

// walk visits a node, which it reached through the alias unless that is nil.
func (b *YAMLBudget) walk(node *yaml.Node, depth int, alias *yaml.Node) error {
	line := node.Line
	if alias != nil {
		line = alias.Line
	}
	switch b.values++; {
	case b.values > mostYAMLValues:
		return &Error{File: b.file, Line: line, Problem: fmt.Sprintf("has more than %d values, with what aliases stand for", mostYAMLValues), Fix: "use shorter lists, or fewer aliases"}
	case depth > deepestYAML:
		return &Error{File: b.file, Line: line, Problem: fmt.Sprintf("nests deeper than %d levels", deepestYAML), Fix: "check the brackets, and that no anchor holds its own alias"}
	case node.Kind == yaml.AliasNode && alias == nil:
		return b.walk(node.Alias, depth, node)
	case node.Kind == yaml.AliasNode:
		return b.walk(node.Alias, depth, alias)
	}
	for _, child := range node.Content {
		if err := b.walk(child, depth+1, alias); err != nil {
			return err
		}
	}
	return nil
}
