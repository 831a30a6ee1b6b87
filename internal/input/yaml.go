package input

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"gopkg.in/yaml.v3"
)

// Node is a place in a YAML file, which may be absent. Readers return zero values for an absent or faulty
// node, and the file keeps its first fault: read everything, then ask Err once.
type Node struct {
	file  *yamlFile
	value *yaml.Node
	path  string
	line  int
}

type yamlFile struct {
	source Source
	err    error
}

// ParseYAML reads one YAML document and returns its root, which is absent in an empty file.
func ParseYAML(file string, data []byte) (Node, error) {
	data, err := Text(file, data)
	if err != nil {
		return Node{}, err
	}
	budget, err := NewYAMLBudget(file, len(data))
	if err != nil {
		return Node{}, err
	}
	data = plainYAML(data)
	root := Node{file: &yamlFile{source: Source{File: file, lines: map[string]int{}}}, line: 1}
	decoder := yaml.NewDecoder(bytes.NewReader(data))
	for {
		var document yaml.Node
		switch err := decoder.Decode(&document); {
		case errors.Is(err, io.EOF):
			return root, nil
		case err != nil:
			return Node{}, YAMLFault(file, data, err, "check the brackets, quotes and indentation (spaces, not tabs) from this line on")
		case len(document.Content) == 0 || isNull(document.Content[0]):
		case root.Present():
			return Node{}, &Error{File: file, Line: document.Line, Problem: "a second YAML document starts here", Fix: "keep one to a file"}
		default:
			root.value, root.line = document.Content[0], document.Content[0].Line
			if err := budget.Spend(&document); err != nil {
				return Node{}, err
			}
		}
	}
}

func isNull(value *yaml.Node) bool { return value.Kind == yaml.ScalarNode && value.Tag == "!!null" }

// Err is the first fault found anywhere in the node's file.
func (n Node) Err() error { return n.file.err }

// Source locates the fields that have been read from the node's file.
func (n Node) Source() Source { return n.file.source }

// AlsoKnownAs lets the Source find the node under a second path, for a key with several spellings.
func (n Node) AlsoKnownAs(path string) { n.file.source.lines[path] = n.line }

// Present reports whether the file has the node.
func (n Node) Present() bool { return n.value != nil }

// Fail records a fault at the node, unless err is nil or the file already has one.
func (n Node) Fail(err error) {
	if n.file.err == nil {
		n.file.err = At(err, n.file.source.File, n.line, n.path)
	}
}

// Require records a fault if the node is absent.
func (n Node) Require(fix string) Node {
	if !n.Present() {
		n.Fail(&Error{Problem: "is missing", Fix: fix})
	}
	return n
}

// Entry is a key of a mapping, with its value.
type Entry struct {
	Key   string
	Value Node
}

// Entries reads a mapping with any keys, in the file's order. A repeated key is a fault.
func (n Node) Entries() []Entry { return n.entries(nil) }

// entries spells a key as the known one that it stands for, if any.
func (n Node) entries(known []string) []Entry {
	if !n.is(yaml.MappingNode, "is not a set of keys and values", "write `key: value`, with a space after the colon") {
		return nil
	}
	var entries []Entry
	seen := map[string]int{}
	for pair := range slices.Chunk(n.value.Content, 2) {
		key := *pair[0]
		if !slices.Contains(known, key.Value) {
			if i := indexOf(key.Value, known); i >= 0 {
				key.Value = known[i]
			}
		}
		value := n.child(n.pathTo(key.Value), pair[1], key.Line)
		if line, repeated := seen[key.Value]; repeated {
			value.Fail(Repeated("", line))
		}
		seen[key.Value] = key.Line
		entries = append(entries, Entry{Key: key.Value, Value: value})
	}
	return entries
}

// Fields is a mapping whose keys have been checked.
type Fields struct {
	parent  Node
	entries []Entry
}

// Fields reads a mapping. A key that is not among the known ones is a fault.
func (n Node) Fields(known ...string) Fields {
	entries := n.entries(known)
	for _, entry := range entries {
		switch _, isNumber := Float(entry.Key); {
		case n.Err() != nil: // only the first fault is kept, and a suggestion is costly
		case isNumber && isNull(entry.Value.value): // as in {factor: 0,5}
			n.Fail(&Error{Problem: fmt.Sprintf("the comma before %s cuts a number in two", entry.Key), Fix: "write numbers as 1024 or 1.5"})
		case !slices.Contains(known, entry.Key):
			entry.Value.Fail(Unknown("key", entry.Key, known))
		}
	}
	return Fields{parent: n, entries: entries}
}

// Get is the value of the key, which may be absent.
func (f Fields) Get(key string) Node {
	for _, entry := range f.entries {
		if entry.Key == key {
			return entry.Value
		}
	}
	return Node{file: f.parent.file, path: f.parent.pathTo(key), line: f.parent.line}
}

// IsList reports whether the node is a list.
func (n Node) IsList() bool { return n.Present() && n.value.Kind == yaml.SequenceNode }

// Items reads a list.
func (n Node) Items() []Node {
	if !n.is(yaml.SequenceNode, "is not a list", "start each item with `- `") {
		return nil
	}
	items := make([]Node, len(n.value.Content))
	for i, item := range n.value.Content {
		items[i] = n.child(fmt.Sprintf("%s[%d]", n.path, i), item, item.Line)
	}
	return items
}

// is reports whether the node holds something of the kind. Holding something else is a fault.
func (n Node) is(kind yaml.Kind, problem, fix string) bool {
	if !n.Present() || isNull(n.value) {
		return false
	}
	if n.value.Kind != kind {
		n.Fail(&Error{Problem: problem, Fix: fix})
	}
	return n.value.Kind == kind
}

func (n Node) pathTo(key string) string { return strings.TrimPrefix(n.path+"."+key, ".") }

func (n Node) child(path string, value *yaml.Node, line int) Node {
	if value.Kind == yaml.AliasNode {
		value = value.Alias
	}
	n.file.source.lines[path] = line
	return Node{file: n.file, value: value, path: path, line: line}
}
