package script

import (
	"errors"
	"io"
	"slices"
	"strings"

	"gopkg.in/yaml.v3"

	"hcclsim/internal/input"
)

// readYAML reads any of the YAML formats. Unless the caller names one, the keys tell which.
func (r *reader) readYAML(text string) error {
	objects, err := r.parseYAML(text)
	if err != nil {
		return err
	}
	if r.Format == "" {
		r.file.Format = yamlFormat(objects)
	}
	if r.file.Format == Kubernetes {
		r.readManifest(objects)
	} else {
		r.readConfigs(objects)
	}
	if r.followUnusedScripts(); len(r.file.Jobs) == 0 {
		return r.otherKind(0, describeYAML(text, objects))
	}
	return nil
}

func yamlFormat(objects []*yaml.Node) Format {
	has := func(keys ...string) bool {
		return slices.ContainsFunc(objects, func(object *yaml.Node) bool { return at(object, keys...) != nil })
	}
	switch {
	case has("apiVersion"), has("kind"), slices.ContainsFunc(objects, holdsContainers):
		return Kubernetes
	case has("services"):
		return Compose
	case has("env_vars"):
		return RayEnv
	}
	return JobYAML
}

func holdsContainers(node *yaml.Node) bool {
	return len(items(at(node, "containers"))) > 0 || slices.ContainsFunc(node.Content, holdsContainers)
}

// scalarArgument is a scalar's text, with the line on which the text starts.
func scalarArgument(node *yaml.Node, content value) argument {
	arg := argument{value: content, line: node.Line, written: node.Value}
	if node.Style&(yaml.LiteralStyle|yaml.FoldedStyle) != 0 {
		arg.line++
	}
	return arg
}

// parseYAML gives the documents of a file, and the items of those that are lists of objects.
func (r *reader) parseYAML(text string) ([]*yaml.Node, error) {
	budget, err := input.NewYAMLBudget(r.file.Name, len(text))
	if err != nil {
		return nil, err
	}
	var objects []*yaml.Node
	for decoder := yaml.NewDecoder(strings.NewReader(text)); ; {
		var document yaml.Node
		err := decoder.Decode(&document)
		if errors.Is(err, io.EOF) {
			break
		}
		if err != nil {
			return nil, input.YAMLFault(r.file.Name, []byte(text), err,
				"check the quotes and indentation from this line on; render a Helm template first")
		}
		if err := repeatedKey(r.file.Name, &document); err != nil {
			return nil, err
		}
		if err := budget.Spend(&document); err != nil {
			return nil, err
		}
		for _, object := range document.Content {
			objects = append(append(objects, object), items(at(object, "items"))...)
		}
	}
	return objects, nil
}

// repeatedKey finds a key that a mapping has twice, of which only one would count. It follows no alias.
func repeatedKey(file string, node *yaml.Node) error {
	seen := map[string]int{}
	for i, child := range node.Content {
		if node.Kind == yaml.MappingNode && i%2 == 0 && child.Kind == yaml.ScalarNode && child.Value != "<<" {
			if line, repeated := seen[child.Value]; repeated {
				return input.At(input.Repeated(child.Value, line), file, child.Line, "")
			}
			seen[child.Value] = child.Line
		}
		if err := repeatedKey(file, child); err != nil {
			return err
		}
	}
	return nil
}

const deepestYAML = 32

func resolved(node *yaml.Node) *yaml.Node {
	if node != nil && node.Kind == yaml.AliasNode {
		return node.Alias
	}
	return node
}

type entry struct{ key, value *yaml.Node }

// entries lists a mapping's own entries, then those that << merges in and it does not override.
func entries(node *yaml.Node, depth int) []entry {
	if node = resolved(node); node == nil || node.Kind != yaml.MappingNode || depth > 4 {
		return nil
	}
	var own, merged []entry
	for pair := range slices.Chunk(node.Content, 2) {
		if pair[0].Value != "<<" {
			own = append(own, entry{pair[0], resolved(pair[1])})
			continue
		}
		for _, parent := range append(items(pair[1]), pair[1]) {
			merged = append(merged, entries(parent, depth+1)...)
		}
	}
	for _, e := range merged {
		if !slices.ContainsFunc(own, func(o entry) bool { return o.key.Value == e.key.Value }) {
			own = append(own, e)
		}
	}
	return own
}

func at(node *yaml.Node, keys ...string) *yaml.Node {
	for _, key := range keys {
		list := entries(node, 0)
		i := slices.IndexFunc(list, func(e entry) bool { return e.key.Value == key })
		if i < 0 {
			return nil
		}
		node = list[i].value
	}
	return node
}

func scalarAt(node *yaml.Node, keys ...string) string {
	if node = at(node, keys...); node != nil {
		return node.Value
	}
	return ""
}

func items(node *yaml.Node) []*yaml.Node {
	if node = resolved(node); node == nil || node.Kind != yaml.SequenceNode {
		return nil
	}
	list := make([]*yaml.Node, len(node.Content))
	for i, item := range node.Content {
		list[i] = resolved(item)
	}
	return list
}
