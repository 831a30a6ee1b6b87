package script

import (
	"maps"
	"slices"
	"strings"

	"gopkg.in/yaml.v3"
	"mvdan.cc/sh/v3/syntax"
)

// readCompose reads the services of a Docker Compose file. Those that have nothing to do with HCCL are left out.
func (r *reader) readCompose(file *yaml.Node) {
	r.noteOtherFiles(file, "include")
	var idle []launch
	for _, service := range entries(at(file, "services"), 0) {
		l := launch{job: Job{Kind: Docker, Name: service.key.Value}, line: service.key.Line, vars: variables{}}
		r.noteOtherFiles(service.value, "env_file", "extends")
		r.setVariables(l.vars, at(service.value, "environment"), r.interpolate, false)
		l.args = append(r.composeWords(at(service.value, "entrypoint")), r.composeWords(at(service.value, "command"))...)
		if slices.ContainsFunc(slices.Collect(maps.Keys(l.vars)), r.watches) ||
			slices.ContainsFunc(strings.Fields(strings.Join(texts(l.args), " ")), isLauncher) {
			r.startProgram(l)
		} else {
			idle = append(idle, l)
		}
	}
	if len(r.file.Jobs) == 0 && len(idle) > 0 {
		r.startProgram(idle[0])
	}
}

func (r *reader) noteOtherFiles(node *yaml.Node, keys ...string) {
	for _, key := range keys {
		listed := at(node, key)
		files := items(listed)
		if listed != nil && files == nil {
			files = []*yaml.Node{listed}
		}
		for _, file := range files {
			name := file.Value + scalarAt(file, "path") + scalarAt(file, "file")
			r.notFollowed("", file.Line, "%s is not followed, and may set variables: check it too", strings.TrimSpace(key+" "+name))
		}
	}
}

var composeEscapes = strings.NewReplacer(`$$`, `\$`, `\`, `\\`, "`", "\\`")

// interpolate expands Compose's ${NAME} and ${NAME:-default}, which are the shell's. $$ stands for $.
func (r *reader) interpolate(text string) value {
	if !strings.Contains(text, "$") {
		return known(text)
	}
	word, err := syntax.NewParser().Document(strings.NewReader(composeEscapes.Replace(text)))
	if err != nil || word == nil {
		return unknown("an expansion that cannot be worked out here")
	}
	return r.newShell(variables{}, Job{}).document(word)
}

// composeWords gives the words of a command or an entrypoint, which is a list or one text.
func (r *reader) composeWords(node *yaml.Node) []argument {
	if node != nil && node.Kind == yaml.ScalarNode && node.Tag != "!!null" {
		return splitWords(scalarArgument(node, r.interpolate(node.Value)))
	}
	var words []argument
	for _, item := range items(node) {
		words = append(words, scalarArgument(item, r.interpolate(item.Value)))
	}
	return words
}

var doubleQuotedEscapes = strings.NewReplacer(`\"`, `"`, `\\`, `\`)

// splitWords splits a text at spaces and removes its quotes, but expands nothing. A text with operators is left to a shell.
func splitWords(text argument) []argument {
	var words []argument
	for word, err := range syntax.NewParser().WordsSeq(strings.NewReader(text.text)) {
		if err != nil {
			return inShell(text)
		}
		var plain strings.Builder
		for _, part := range word.Parts {
			written := text.text[part.Pos().Offset():min(int(part.End().Offset()), len(text.text))]
			switch part := part.(type) {
			case *syntax.SglQuoted:
				plain.WriteString(part.Value)
			case *syntax.DblQuoted:
				plain.WriteString(doubleQuotedEscapes.Replace(unquote(written)))
			case *syntax.Lit:
				plain.WriteString(doubleQuotedEscapes.Replace(part.Value))
			default:
				plain.WriteString(written)
			}
		}
		words = append(words, argument{value: text.with(plain.String()), line: text.line + int(word.Pos().Line()) - 1, written: plain.String()})
	}
	return words
}
