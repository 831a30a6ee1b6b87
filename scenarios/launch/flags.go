package launch

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"gopkg.in/yaml.v3"

	"hcclsim/internal/input"
	"hcclsim/internal/lazyregexp"
	"hcclsim/scenarios/script"
)

// flag is one option of a command. Each key of a JSON value is a flag too, with a dotted name, as vLLM also spells it.
type flag struct {
	name   string // in full, with - for _
	values []script.Word
	line   int
}

// dialect is how a framework spells its flags.
type dialect struct {
	aliases     map[string]string // short and former names
	objects     []string          // flags whose value is JSON
	abbreviated []string          // flags that are also taken by the start of their name
	flagOfKey   map[string]string // the flag that gives a key of the workload
	// understood and communicates are matched against whole names. A flag that matches only the second is named in a note.
	understood, communicates *lazyregexp.Regexp
}

var (
	flagName = lazyregexp.New(`^--?[A-Za-z]([\w.-]*\w)?\+?$`)
	// takesValue tells `--port $PORT` from `--enforce-eager $EXTRA`, where the variable may hold any flag.
	takesValue = lazyregexp.New(`(^--|[-.])(host|port|size|len|length|name|path|dir|file|rank|addr|address|ip|config|utilization|seed|tokens|` +
		`seqs|requests|parser|model|tokenizer|template|quantization|dtype|type|backend|method|mode|format|count|local|key|level|static|` +
		`timeout|interval|iters|steps|samples|layers|heads|groups|experts|topk|nnodes|node|nodes|id|endpoint|load|save|lr|split|algo|` +
		`stage|list|embeddings|fraction|decay|args|kwargs|overrides|bs|device|modules|policy|url|prompt|gb)$`)
	switchName = lazyregexp.New(`^--(enable|disable|use|no|skip|allow|overlap|untie)-`)
)

// words joins a pattern's alternatives, and anchors them.
func words(alternatives string) *lazyregexp.Regexp {
	return lazyregexp.New(`^(` + strings.Join(strings.Fields(alternatives), "|") + `)$`)
}

// spell gives a flag's full name.
func (d *dialect) spell(written string) string {
	name, keys, dotted := strings.Cut(strings.ReplaceAll(written, "_", "-"), ".")
	if full, ok := d.aliases[name]; ok {
		name = full
	}
	const shortest = len("--tensor")
	longer := slices.DeleteFunc(slices.Clone(d.abbreviated), func(full string) bool { return !strings.HasPrefix(full, name) })
	if len(longer) == 1 && len(name) >= shortest {
		name = longer[0]
	}
	if dotted {
		return name + "." + keys
	}
	return name
}

// parse sorts a command's words into flags, and the words of unknown value that may hold further flags.
func (l *Line) parse(command []script.Word) {
	var written []flag
	for _, word := range command {
		name, value, joined := strings.Cut(word.Text, "=")
		last := len(written) - 1
		switch {
		case flagName.MatchString(name):
			f := flag{name: l.dialect.spell(name), line: word.Line}
			if joined {
				f.values = []script.Word{{Text: value, Line: word.Line, Known: word.Known}}
			}
			written = append(written, f)
		case !word.Known && (last < 0 || !written[last].awaitsValue() || strings.ContainsAny(word.Text, "@*") || strings.HasPrefix(word.Text, "-")):
			l.loose = append(l.loose, word)
		case last >= 0:
			written[last].values = append(written[last].values, word)
		}
	}
	for _, f := range written {
		l.add(f)
	}
}

func (f flag) awaitsValue() bool {
	return len(f.values) == 0 && (takesValue.MatchString(f.name) || strings.Contains(f.name, ".")) && !switchName.MatchString(f.name)
}

// add keeps a flag. A JSON value takes the place of an earlier one, and is spread into its keys.
func (l *Line) add(f flag) {
	object, _, dotted := strings.Cut(f.name, ".")
	if !slices.Contains(l.dialect.objects, object) || len(f.values) == 0 {
		l.flags = append(l.flags, f)
		return
	}
	if name, appends := strings.CutSuffix(f.name, "+"); appends {
		earlier, _ := l.find(name)
		f.name, f.values = name, append(slices.Clone(earlier.values), splitAtCommas(f.values[0])...)
		l.flags = append(l.flags, f)
		return
	}
	var compact bytes.Buffer
	var document yaml.Node
	value := f.values[0]
	if value.Known && json.Compact(&compact, []byte(value.Text)) == nil && yaml.Unmarshal(compact.Bytes(), &document) == nil && len(document.Content) > 0 {
		if !dotted {
			l.flags = slices.DeleteFunc(l.flags, func(old flag) bool { return strings.HasPrefix(old.name, object+".") })
		}
		l.spread(f.name, document.Content[0], value.Line)
		return
	}
	l.flags = append(l.flags, f)
}

func splitAtCommas(word script.Word) (parts []script.Word) {
	for text := range strings.SplitSeq(word.Text, ",") {
		parts = append(parts, script.Word{Text: strings.TrimSpace(text), Line: word.Line, Known: word.Known})
	}
	return parts
}

// spread adds a JSON or YAML value as flags.
func (l *Line) spread(name string, node *yaml.Node, line int) {
	const deepest = 4
	f := flag{name: name, line: line}
	switch {
	case node.Kind == yaml.AliasNode:
		l.spread(name, node.Alias, line)
		return
	case node.Tag == "!!null" || strings.Count(name, ".") > deepest:
		return
	case node.Kind == yaml.MappingNode:
		for pair := range slices.Chunk(node.Content, 2) {
			l.spread(name+"."+strings.ReplaceAll(pair[0].Value, "_", "-"), pair[1], line)
		}
		return
	case node.Kind == yaml.ScalarNode:
		f.values = []script.Word{{Text: node.Value, Line: line, Known: true}}
	case len(node.Content) == 0:
		return
	}
	for _, item := range node.Content {
		f.values = append(f.values, script.Word{Text: item.Value, Line: line, Known: true})
	}
	l.flags = append(l.flags, f)
}

// readConfig puts the keys of --config before the command's own flags, which outrank them.
func (l *Line) readConfig() error {
	given, found := l.find("--config")
	if !found {
		return nil
	}
	root, err := l.openConfig(given)
	if err != nil {
		return err
	}
	own := l.flags
	l.flags = nil
	for pair := range slices.Chunk(root.Content, 2) {
		name, value := l.dialect.spell("--"+pair[0].Value), pair[1]
		switch {
		case pair[0].Tag == "!!merge":
			return l.fault(given, "was not read: it merges keys with <<", "write them out")
		case slices.Contains(l.objectsGivenWhole(), name):
		case value.Tag == "!!str":
			l.add(flag{name: name, line: given.line, values: []script.Word{{Text: value.Value, Line: given.line, Known: true}}})
		default:
			l.spread(name, value, given.line)
		}
	}
	l.flags = append(l.flags, own...)
	return nil
}

// objectsGivenWhole lists the JSON flags that the command itself gives, and not key by key.
func (l *Line) objectsGivenWhole() (names []string) {
	for _, word := range l.job.Command {
		if name, _, _ := strings.Cut(word.Text, "="); slices.Contains(l.dialect.objects, l.dialect.spell(name)) {
			names = append(names, l.dialect.spell(name))
		}
	}
	return names
}

func (l *Line) openConfig(given flag) (*yaml.Node, error) {
	const fix = "put a copy beside the script"
	if len(given.values) == 0 {
		return nil, l.fault(given, "names no file", "give one")
	}
	name := given.values[0].Text
	path, found := l.locate(name, filepath.Base(name))
	if !found {
		return nil, l.fault(given, "was not read: there is no file "+name, fix)
	}
	text, err := input.ReadText(path)
	if err != nil {
		return nil, err
	}
	budget, err := input.NewYAMLBudget(path, len(text))
	if err != nil {
		return nil, err
	}
	var document yaml.Node
	if err := yaml.Unmarshal(text, &document); err != nil {
		return nil, input.YAMLFault(path, text, err, "check the quotes and the indentation from this line on")
	}
	if len(document.Content) == 0 || document.Content[0].Kind != yaml.MappingNode {
		return nil, l.fault(given, "was not read: "+name+" holds no keys", "write one `flag: value` on each line")
	}
	return document.Content[0], budget.Spend(&document)
}

// locate finds the first of the names that is a regular file, beside the script or from the working folder.
func (l *Line) locate(names ...string) (path string, found bool) {
	for _, name := range names {
		paths := []string{filepath.Join(filepath.Dir(l.file), name), name}
		if filepath.IsAbs(name) {
			paths = paths[1:]
		}
		for _, path := range paths {
			if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() {
				return path, true
			}
		}
	}
	return "", false
}

// find gives the last flag that has one of the names.
func (l *Line) find(names ...string) (flag, bool) {
	for _, f := range slices.Backward(l.flags) {
		if slices.Contains(names, f.name) {
			return f, true
		}
	}
	return flag{}, false
}

func (l *Line) fault(f flag, problem, fix string) error {
	return &input.Error{File: l.file, Line: f.line, Field: f.name, Problem: problem, Fix: fix}
}
