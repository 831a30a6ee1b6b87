package script

import (
	"cmp"
	"maps"
	"path"
	"slices"
	"strconv"
	"strings"

	"gopkg.in/yaml.v3"

	"hcclsim/internal/lazyregexp"
	"hcclsim/model"
)

// manifest is the objects of one file. A ConfigMap counts only if it is among them.
type manifest struct {
	*reader
	configMaps map[string]*yaml.Node
	files      map[*yaml.Node]*embedded // the ConfigMaps' entries, by their values
}

func (r *reader) readManifest(objects []*yaml.Node) {
	m := manifest{reader: r, configMaps: map[string]*yaml.Node{}, files: map[*yaml.Node]*embedded{}}
	for _, object := range objects {
		if scalarAt(object, "kind") == "ConfigMap" {
			m.configMaps[scalarAt(object, "metadata", "name")] = at(object, "data")
			for _, e := range entries(at(object, "data"), 0) {
				m.files[e.value] = m.embed(e.key.Value, scalarArgument(e.value, known(e.value.Value)))
			}
		}
	}
	for _, object := range objects {
		if at(object, "items") == nil {
			m.findPods(object, scalarAt(object, "kind")+"/"+scalarAt(object, "metadata", "name"), 0)
		}
	}
	if r.followUnusedScripts(); len(r.file.Jobs) == 0 {
		for _, name := range slices.Sorted(maps.Keys(m.configMaps)) {
			vars := variables{}
			m.setAll(vars, "", m.configMaps[name])
			r.addJob(Job{Kind: Environment, Name: name}, vars, true)
		}
	}
}

// mount makes the ConfigMaps' files that a container mounts reachable, under the names that it sees.
func (m manifest) mount(pod, container *yaml.Node) {
	clear(m.reachable)
	for _, volume := range items(at(pod, "volumes")) {
		data := m.configMaps[scalarAt(volume, "configMap", "name")]
		for _, e := range entries(data, 0) {
			m.reachable[e.key.Value] = m.files[e.value]
		}
		for _, item := range items(at(volume, "configMap", "items")) {
			if file := m.files[at(data, scalarAt(item, "key"))]; file != nil {
				m.reachable[path.Base(scalarAt(item, "path"))] = file
			}
		}
	}
	for _, mount := range items(at(container, "volumeMounts")) {
		if file := m.reachable[scalarAt(mount, "subPath")]; file != nil {
			m.reachable[path.Base(scalarAt(mount, "mountPath"))] = file
		}
	}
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
			m.mount(node, container)
			m.start(l)
		} else {
			idle = append(idle, l)
		}
	}
	if len(idle) > 0 && len(m.file.Jobs) == jobs { // the others are sidecars, which need not agree with the job
		m.mount(node, containers[0])
		m.start(idle[0])
	}
	if runtimeEnv := at(node, "runtimeEnvYAML"); runtimeEnv != nil { // of a RayJob
		l := launch{job: Job{Kind: Command}, line: runtimeEnv.Line, vars: variables{}}
		m.setRuntimeEnv(l.vars, scalarArgument(runtimeEnv, known(runtimeEnv.Value)))
		m.startCommand(l, at(node, "entrypoint"))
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

// start follows a container's command.
func (r *reader) start(l launch) {
	r.ray, r.running = nil, nil
	sh := r.newShell(l.vars, l.job)
	first := len(r.file.Jobs)
	if sh.launch(l); len(r.file.Jobs) == first {
		sh.record(l, true)
	}
	r.markMain(first)
}

// markMain makes sure that one of the jobs from first on counts as a launcher: the last, if none is.
func (r *reader) markMain(first int) {
	if own := r.launchers[first:]; len(own) > 0 && !slices.Contains(own, true) {
		own[len(own)-1] = true
	}
}

func (m manifest) container(node *yaml.Node, group string) launch {
	l := launch{job: Job{Kind: Container, Name: scalarAt(node, "name"), Group: group}, line: node.Line, vars: variables{}}
	for _, from := range items(at(node, "envFrom")) {
		if data, ok := m.configMaps[scalarAt(from, "configMapRef", "name")]; ok {
			m.setAll(l.vars, scalarAt(from, "prefix"), data)
		} else {
			m.notFollowed("", from.Line, "envFrom names an object that is not in this file, so what it sets was not checked")
		}
	}
	for _, item := range items(at(node, "env")) {
		m.setEntry(l.vars, item)
	}
	for _, word := range append(items(at(node, "command")), items(at(node, "args"))...) {
		l.args = append(l.args, scalarArgument(word, substitute(l.vars, word.Value)))
	}
	return l
}

func (m manifest) setAll(vars variables, prefix string, data *yaml.Node) {
	for _, e := range entries(data, 0) {
		if !strings.Contains(e.value.Value, "\n") { // a file, which a container mounts
			m.markFollowed(e.key.Value, e.key.Line)
			m.set(vars, prefix+e.key.Value, e.value, known(e.value.Value))
		}
	}
}

func (m manifest) setEntry(vars variables, item *yaml.Node) {
	name, content, from := scalarAt(item, "name"), at(item, "value"), at(item, "valueFrom")
	reference := at(from, "configMapKeyRef")
	mapped := at(m.configMaps[scalarAt(reference, "name")], scalarAt(reference, "key"))
	v := Var{Name: name, Line: item.Line, Source: m.line(item.Line), span: span{notation: yamlEntry}}
	for _, node := range []*yaml.Node{at(item, "name"), at(reference, "key"), at(from, "secretKeyRef", "key")} {
		if node != nil {
			m.markFollowed(node.Value, node.Line)
		}
	}
	if mapped != nil {
		m.markFollowed(scalarAt(reference, "key"), mapped.Line)
	}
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

var variableReference = lazyregexp.New(`\$\$|\$\([A-Za-z_]\w*\)`)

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
