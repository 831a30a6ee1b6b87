package script

import (
	"cmp"
	"errors"
	"io"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"gopkg.in/yaml.v3"

	"hcclsim/internal/input"
	"hcclsim/model"
)

// manifest is the objects of one file. A ConfigMap counts only if it is among them.
type manifest struct {
	*reader
	configMaps map[string]*yaml.Node
}

func (r *reader) readManifest(text string) error {
	m := manifest{reader: r, configMaps: map[string]*yaml.Node{}}
	budget, err := input.NewYAMLBudget(r.file.Name, len(text))
	if err != nil {
		return err
	}
	var objects []*yaml.Node
	for decoder := yaml.NewDecoder(strings.NewReader(text)); ; {
		var document yaml.Node
		err := decoder.Decode(&document)
		if errors.Is(err, io.EOF) {
			break
		}
		if err != nil {
			return input.YAMLFault(r.file.Name, []byte(text), err,
				"check the quotes and indentation from this line on; render a Helm template first")
		}
		if err := repeatedKey(r.file.Name, &document); err != nil {
			return err
		}
		if err := budget.Spend(&document); err != nil {
			return err
		}
		for _, object := range document.Content {
			objects = append(append(objects, object), items(at(object, "items"))...)
		}
	}
	for _, object := range objects {
		if scalarAt(object, "kind") == "ConfigMap" {
			m.configMaps[scalarAt(object, "metadata", "name")] = at(object, "data")
		}
	}
	for _, object := range objects {
		if at(object, "items") == nil {
			m.findPods(object, scalarAt(object, "kind")+"/"+scalarAt(object, "metadata", "name"), 0)
		}
	}
	if len(r.file.Jobs) == 0 && len(m.configMaps) > 0 {
		for _, name := range slices.Sorted(maps.Keys(m.configMaps)) {
			vars := variables{}
			m.setAll(vars, "", m.configMaps[name])
			r.addJob(Job{Kind: Environment, Name: name}, vars, true)
		}
	}
	if len(r.file.Jobs) == 0 {
		return &input.Error{File: r.file.Name, Problem: "has no containers", Fix: "give a Kubernetes manifest with a pod or a pod template"}
	}
	return nil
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

// findPods looks for pod specs at any depth, so that every kind of workload is read alike.
func (m manifest) findPods(node *yaml.Node, group string, depth int) {
	if m.steps++; depth > deepestYAML || m.exhausted() {
		return
	}
	containers := items(at(node, "containers"))
	hasNPU := slices.ContainsFunc(containers, asksForNPU)
	var idle []launch
	jobs := len(m.file.Jobs)
	for _, container := range containers {
		l := m.container(container, group)
		watched := slices.ContainsFunc(slices.Collect(maps.Keys(l.vars)), m.watches)
		launches := slices.ContainsFunc(strings.Fields(strings.Join(texts(l.args), " ")), isLauncher)
		if watched || asksForNPU(container) || launches && !hasNPU {
			m.start(l)
		} else {
			idle = append(idle, l)
		}
	}
	if len(idle) > 0 && len(m.file.Jobs) == jobs { // the others are sidecars, which need not agree with the job
		m.start(idle[0])
	}
	for _, e := range entries(node, 0) {
		m.findPods(e.value, group, depth+1)
	}
	for _, item := range items(node) {
		m.findPods(item, group, depth+1)
	}
}

func asksForNPU(container *yaml.Node) bool {
	asked := append(entries(at(container, "resources", "limits"), 0), entries(at(container, "resources", "requests"), 0)...)
	return slices.ContainsFunc(asked, func(e entry) bool { return strings.HasPrefix(e.key.Value, "huawei.com/") })
}

// start follows a container's command. Its job is the last launcher in it, or else the last program.
func (m manifest) start(l launch) {
	sh := m.newShell(l.vars, l.job)
	first := len(m.file.Jobs)
	if sh.launch(l); len(m.file.Jobs) == first {
		sh.record(l, true)
	}
	main := len(m.file.Jobs) - 1
	for i := first; i < len(m.file.Jobs); i++ {
		if m.launchers[i] {
			main = i
		}
	}
	m.launchers[main] = true
}

func (m manifest) container(node *yaml.Node, group string) launch {
	l := launch{job: Job{Kind: Container, Name: scalarAt(node, "name"), Group: group}, line: node.Line, vars: variables{}}
	for _, from := range items(at(node, "envFrom")) {
		if data, ok := m.configMaps[scalarAt(from, "configMapRef", "name")]; ok {
			m.setAll(l.vars, scalarAt(from, "prefix"), data)
		} else {
			m.report(finding(model.Note, "", from.Line, "", "envFrom names an object that is not in this file, so what it sets was not checked"))
		}
	}
	for _, item := range items(at(node, "env")) {
		m.setEntry(l.vars, item)
	}
	for _, word := range append(items(at(node, "command")), items(at(node, "args"))...) {
		arg := argument{value: substitute(l.vars, word.Value), line: word.Line, written: word.Value}
		if word.Style&(yaml.LiteralStyle|yaml.FoldedStyle) != 0 {
			arg.line++
		}
		l.args = append(l.args, arg)
	}
	return l
}

func (m manifest) setAll(vars variables, prefix string, data *yaml.Node) {
	for _, e := range entries(data, 0) {
		m.set(vars, prefix+e.key.Value, e.value, known(e.value.Value))
	}
}

func (m manifest) setEntry(vars variables, item *yaml.Node) {
	name, content, from := scalarAt(item, "name"), at(item, "value"), at(item, "valueFrom")
	reference := at(from, "configMapKeyRef")
	mapped := at(m.configMaps[scalarAt(reference, "name")], scalarAt(reference, "key"))
	v := Var{Name: name, Line: item.Line, Source: m.line(item.Line), span: span{notation: yamlEntry}}
	switch {
	case name == "":
		m.report(finding(model.Error, "", item.Line, `- {name: NAME, value: "VALUE"}`,
			"Kubernetes needs a name and a value in each entry of env"))
	case mapped != nil:
		m.set(vars, name, mapped, known(mapped.Value))
	case from != nil:
		m.assign(vars, v, unknown("valueFrom, which is filled in when the pod starts"), true)
	case content == nil || content.Tag == "!!null":
		m.assign(vars, v, known(""), true)
	case content.Kind != yaml.ScalarNode:
		m.assign(vars, v, unknown("a template"), true)
	default:
		m.set(vars, name, content, substitute(vars, content.Value))
		m.checkFlowComma(vars[name].settings[0], item)
	}
}

// checkFlowComma reports {name: N, value: a,b}, in which YAML takes b for another key.
func (m manifest) checkFlowComma(s *setting, item *yaml.Node) {
	whole := s.Value
	for _, e := range entries(item, 0) {
		if item.Style == yaml.FlowStyle && e.value.Tag == "!!null" && e.key.Value != "valueFrom" {
			whole += "," + e.key.Value
		}
	}
	if whole != s.Value {
		s.Flagged = true
		m.report(finding(model.Error, s.Name, s.Line, "- {name: "+s.Name+", value: "+strconv.Quote(whole)+"}",
			"inside { } an unquoted comma ends the value, which is only %s", s.Value))
	}
}

// yaml11Booleans are strings in YAML 1.2, but not to Kubernetes.
var yaml11Booleans = strings.Fields("y Y yes Yes YES n N no No NO on On ON off Off OFF")

func (m manifest) set(vars variables, name string, node *yaml.Node, content value) {
	v := Var{Name: name, Line: node.Line, Source: m.line(node.Line), span: span{notation: yamlEntry}}
	if runes := []rune(v.Source); node.Column <= len(runes) {
		start := len(string(runes[:node.Column-1]))
		for _, written := range []string{node.Value, `"` + node.Value + `"`, "'" + node.Value + "'"} {
			if written != "" && strings.HasPrefix(v.Source[start:], written) {
				v.span.start, v.span.end = start, start+len(written)
			}
		}
	}
	m.assign(vars, v, content, true)
	if slices.Contains([]string{"!!int", "!!float", "!!bool"}, node.Tag) || node.Style == 0 && slices.Contains(yaml11Booleans, node.Value) {
		m.report(finding(model.Error, name, v.Line, v.Rewrite(name, node.Value),
			"Kubernetes needs a string and refuses the manifest: put %s in quotes", node.Value))
	}
}

var variableReference = regexp.MustCompile(`\$\$|\$\([A-Za-z_]\w*\)`)

// substitute expands Kubernetes' own $(NAME), which stays as it is unless an earlier entry defines it.
func substitute(vars variables, text string) value {
	var result value
	result.text = variableReference.ReplaceAllStringFunc(text, func(reference string) string {
		if reference == "$$" {
			return "$"
		}
		b := vars[reference[2:len(reference)-1]]
		if len(b.settings) == 0 || len(b.settings[0].value.text) > longestValue {
			return reference
		}
		result.origin = cmp.Or(result.origin, b.settings[0].value.origin)
		return b.settings[0].value.text
	})
	return result
}
