package input

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"reflect"
	"slices"
	"strings"

	"gopkg.in/yaml.v3"
)

// DecodeYAML reads a file of one YAML document into a pointer to a tagged struct; Field lists the tags.
// Unlike yaml.Unmarshal it takes keys in any case and numbers in quotes, and gives each fault its line, field and fix.
func DecodeYAML(file string, data []byte, target any) (Source, error) {
	root, err := parseYAML(file, data)
	if err != nil {
		return Source{}, err
	}
	d := decoder{source: Source{File: file, lines: map[string]int{"": max(root.Line, 1)}}}
	return d.source, d.decode(root, reflect.ValueOf(target).Elem(), Field{}, "")
}

// SetYAML sets one key of a tagged struct, at a dotted path, to a value that is YAML. The other keys stay as they are.
func SetYAML(target any, path, value string) error {
	node, err := parseYAML("", []byte(value))
	if err != nil || isNull(node) {
		return &Error{Problem: fmt.Sprintf("%q is no value", value), Fix: "write it as in the file"}
	}
	for _, key := range slices.Backward(strings.Split(path, ".")) {
		node = &yaml.Node{Kind: yaml.MappingNode, Content: []*yaml.Node{{Kind: yaml.ScalarNode, Value: key}, node}}
	}
	d := decoder{source: Source{lines: map[string]int{}}, partial: true}
	return d.decode(node, reflect.ValueOf(target).Elem(), Field{}, "")
}

// parseYAML gives the root of the only document, which is null in an empty file.
func parseYAML(file string, data []byte) (*yaml.Node, error) {
	data, err := Text(file, data)
	if err != nil {
		return nil, err
	}
	budget, err := NewYAMLBudget(file, len(data))
	if err != nil {
		return nil, err
	}
	data = plainYAML(data)
	root := &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!null"}
	for documents := yaml.NewDecoder(bytes.NewReader(data)); ; {
		var document yaml.Node
		switch err := documents.Decode(&document); {
		case errors.Is(err, io.EOF):
			return root, budget.Spend(root)
		case err != nil:
			return nil, YAMLFault(file, data, err, "check the brackets, quotes and indentation (spaces, not tabs) from this line on")
		case len(document.Content) == 0 || isNull(document.Content[0]):
		case !isNull(root):
			return nil, &Error{File: file, Line: document.Line, Problem: "a second YAML document starts here", Fix: "keep one to a file"}
		default:
			root = document.Content[0]
		}
	}
}

func isNull(node *yaml.Node) bool { return node.Kind == yaml.ScalarNode && node.Tag == "!!null" }

func followAlias(node *yaml.Node) *yaml.Node {
	if node.Kind == yaml.AliasNode {
		return node.Alias
	}
	return node
}

// pair is a key of a mapping, with its value.
type pair struct{ key, value *yaml.Node }

// pairs lists a mapping's own keys, and then those that << merges in and no earlier key overrides.
// name gives the spelling under which two keys are the same. YAMLBudget has already refused a merge of a mapping into itself.
func pairs(node *yaml.Node, name func(key string) string) ([]pair, error) {
	if isNull(node) {
		return nil, nil
	}
	if node.Kind != yaml.MappingNode {
		return nil, &Error{Problem: "is not a set of keys and values", Fix: "write `key: value`, with a space after the colon"}
	}
	var all []pair
	var parents []*yaml.Node
	seen := map[string]bool{}
	for nodes := range slices.Chunk(node.Content, 2) {
		switch key, value := followAlias(nodes[0]), followAlias(nodes[1]); {
		case key.Tag != "!!merge":
			all, seen[name(key.Value)] = append(all, pair{key, value}), true
		case value.Kind == yaml.SequenceNode:
			parents = append(parents, value.Content...)
		default:
			parents = append(parents, value)
		}
	}
	for _, parent := range parents {
		if parent = followAlias(parent); parent.Kind != yaml.MappingNode {
			return nil, &Error{Problem: "<< merges only sets of keys and values", Fix: "give it an alias of one, such as `<<: *base`"}
		}
		merged, err := pairs(parent, name)
		if err != nil {
			return nil, err
		}
		merged = slices.DeleteFunc(merged, func(p pair) bool { return seen[name(p.key.Value)] })
		for _, p := range merged {
			all, seen[name(p.key.Value)] = append(all, p), true
		}
	}
	return all, nil
}
