package main

import (
	"cmp"
	"encoding"
	"encoding/json"
	"fmt"
	"go/ast"
	"go/doc"
	"go/parser"
	"go/token"
	"path"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"hcclsim/model"
	"hcclsim/model/env"
	"hcclsim/planner/check"
	"hcclsim/reports"
)

const jsonIntroduction = `# JSON and CSV

The keys of ` + "`--format json` and the columns of `--format csv`" + `, for each [command](flags.md). Neither rounds.

A key ends in its unit: ` + "`_us` is microseconds, `_s` seconds, `bytes` bytes, and `_mib` and `_mb`" + ` are both MiB. Gains, errors and shares
are fractions, so 0.03 is 3%. A key marked ? may be absent or null. With --vary, CSV has a column for each varied key.

These keys mean the same wherever they have no words of their own:

| Key | Meaning |
|---|---|
`

// usualKeys need no comment on each field that has them.
var usualKeys = [][2]string{
	{"inputs", "What was asked: the version, the topology and the flags"},
	{"op", "The collective"},
	{"bytes", "The call's size: one rank's largest buffer"},
	{"dtype", "The elements' type"},
	{"ranks", "The number of ranks"},
	{"file, line", "Where the item was read"},
	{"from_bytes, to_bytes", "A range of sizes, with both ends"},
	{"env", "Environment variables, by name"},
	{"warnings", "What to know before acting on the result"},
	{"notes", "What was assumed, ignored or left out"},
	{"caveats", "What the times rest on, and what the evidence does not cover"},
}

// outputs has a line for each kind of report. The CSV columns are those that the example prints, or else those of the empty report.
var outputs = []struct {
	title   string
	report  reports.Report
	example string
}{
	{"plan", reports.Plan{}, "plan --topo a2.yaml --op allreduce --size 1MiB"},
	{"plan --workload", reports.JobPlan{}, "plan --workload ddp-2x8"},
	{"simulate", reports.Simulation{}, "simulate --topo a2.yaml --size 1MiB"},
	{"simulate, comparing schedules", reports.Versus{}, "simulate --topo a2.yaml --size 1MiB --schedule bruck4,NHR"},
	{"plan and simulate with --vary", reports.WhatIf{}, "simulate --topo a2.yaml --size 1MiB --vary servers=1,2"},
	{"workload", reports.Workload{}, "workload ddp-2x8"},
	{"workload --vary", reports.JobWhatIf{}, "workload ddp-2x8 --vary servers=2,4"},
	{"layout", reports.Layouts{}, "layout llama3-70b-train"},
	{"buffsize", reports.BuffSize{}, "buffsize --topo a2.yaml --group 8 --size 1MiB"},
	{"buffsize, for MoE floors alone", reports.Floors{}, "buffsize --model deepseek-v3 --tokens 64 --ep 32"},
	{"overlap", reports.Overlap{}, "overlap --topo a2.yaml --group 2"},
	{"retry", reports.Retry{}, "retry --topo a3.yaml"},
	{"retry --for", reports.Retry{}, "retry --topo a3.yaml --for 40s"},
	{"retry --outages", reports.Retry{}, "retry --topo a3.yaml --outages rate=2/day,mean=30s --samples 100"},
	{"check", reports.Check{}, "check --product a3 --env HCCL_BUFFSIZE=400"},
	{"check, for logs alone", reports.CheckLog{LogResult: &check.LogResult{}}, ""},
	{"validate", reports.Validation{}, "validate --topo a2.yaml points.csv"},
	{"diagnose", reports.Diagnosis{}, ""},
	{"calibrate fit", reports.Fit{}, "calibrate fit --topo a2.yaml points.csv"},
	{"calibrate run", reports.Campaign{}, ""},
	{"calibrate run --verify", reports.Verification{}, ""},
	{"topo show", reports.Topology{}, "topo show --topo a2.yaml"},
}

func jsonPage(t *testing.T) string {
	r := &reference{t: t, root: absolute(t, "../.."), packages: map[string]*doc.Package{}}
	t.Chdir(t.TempDir())
	writeExampleMeasurements(t)
	fmt.Fprintf(&r.page, generatedBy, "comments of the result types")
	r.page.WriteString(jsonIntroduction)
	for _, key := range usualKeys {
		r.page.WriteString(tableRow("`"+key[0]+"`", key[1]))
	}
	for i, output := range outputs {
		fmt.Fprintf(&r.page, "\n## %s\n", output.title)
		if report := reflect.TypeOf(output.report); i == 0 || report != reflect.TypeOf(outputs[i-1].report) {
			r.writeKeys(report)
		}
		fmt.Fprintf(&r.page, "\nCSV columns: `%s`\n", csvColumns(t, output.report, output.example))
	}
	r.page.WriteString("\n## Types\n")
	for i := 0; i < len(r.linked); i++ { // describing a type links more
		r.writeType(r.linked[i])
	}
	return r.page.String()
}

func csvColumns(t *testing.T, empty reports.Report, example string) string {
	var text strings.Builder
	if example != "" {
		text.WriteString(succeed(t, strings.Fields(example+" --format csv")...))
	} else if err := reports.Write(&text, reports.CSV, empty); err != nil {
		t.Fatal(err)
	}
	header, _, _ := strings.Cut(text.String(), "\n")
	return strings.ReplaceAll(header, ",", " ")
}

// reference writes the page of JSON keys: their names and types from reflection, and their meanings from the source.
type reference struct {
	t        *testing.T
	root     string
	packages map[string]*doc.Package
	linked   []reflect.Type
	page     strings.Builder
}

// source finds the declaration of a named type of this module.
func (r *reference) source(typ reflect.Type) *doc.Type {
	folder, ours := strings.CutPrefix(typ.PkgPath(), "hcclsim/")
	if !ours {
		return &doc.Type{}
	}
	if r.packages[folder] == nil {
		paths, _ := filepath.Glob(filepath.Join(r.root, folder, "*.go"))
		var files []*ast.File
		positions := token.NewFileSet()
		for _, path := range paths {
			file, err := parser.ParseFile(positions, path, nil, parser.ParseComments)
			if err != nil {
				r.t.Fatal(err)
			}
			files = append(files, file)
		}
		var err error
		if r.packages[folder], err = doc.NewFromFiles(positions, files, typ.PkgPath(), doc.AllDecls); err != nil {
			r.t.Fatal(err)
		}
	}
	name, _, _ := strings.Cut(typ.Name(), "[")
	types := r.packages[folder].Types
	return types[slices.IndexFunc(types, func(d *doc.Type) bool { return d.Name == name })]
}

// comments gives the comment of each field of a struct, by the field's Go name.
func (r *reference) comments(typ reflect.Type) map[string]string {
	comments := map[string]string{}
	if declaration := r.source(typ).Decl; declaration != nil {
		ast.Inspect(declaration, func(node ast.Node) bool {
			if field, ok := node.(*ast.Field); ok {
				for _, name := range field.Names {
					comments[name.Name] = strings.Join(strings.Fields(field.Doc.Text()+field.Comment.Text()), " ")
				}
			}
			return true
		})
	}
	return comments
}

// jsonKey is a field as encoding/json writes it.
type jsonKey struct {
	reflect.StructField
	key, comment string
	owner        reflect.Type
	optional     bool
}

// keysOf flattens embedded structs. As in encoding/json, an outer key hides an embedded one.
func (r *reference) keysOf(typ reflect.Type) (keys []jsonKey) {
	comments := r.comments(typ)
	for field := range typ.Fields() {
		key, options, _ := strings.Cut(field.Tag.Get("json"), ",")
		inner, pointer := field.Type, field.Type.Kind() == reflect.Pointer
		if pointer {
			inner = inner.Elem()
		}
		switch {
		case field.Anonymous && key == "" && inner.Kind() == reflect.Struct:
			for _, k := range r.keysOf(inner) {
				k.optional = k.optional || pointer && !strings.HasSuffix(typ.PkgPath(), "/reports") // a report always has its result
				keys = append(keys, k)
			}
		case field.IsExported() && key != "-":
			keys = append(keys, jsonKey{field, cmp.Or(key, field.Name), comments[field.Name], typ, pointer || strings.Contains(options, "omit")})
		}
	}
	own := slices.DeleteFunc(slices.Clone(keys), func(k jsonKey) bool { return k.owner != typ })
	return slices.DeleteFunc(keys, func(k jsonKey) bool {
		return k.owner != typ && slices.ContainsFunc(own, func(outer jsonKey) bool { return outer.key == k.key })
	})
}

var (
	goName  = regexp.MustCompile(`\b[A-Z]\w*\b`)
	nilWord = regexp.MustCompile(`\bnil\b`)
)

// inJSONWords puts keys in place of the Go names in a comment.
func inJSONWords(comment string, owner reflect.Type, keys []jsonKey) string {
	return goName.ReplaceAllStringFunc(nilWord.ReplaceAllString(comment, "null"), func(word string) string {
		i := slices.IndexFunc(keys, func(k jsonKey) bool { return k.Name == word && k.owner == owner })
		if i >= 0 && word != strings.ToUpper(word) {
			return "`" + keys[i].key + "`"
		}
		return word
	})
}

func (r *reference) writeKeys(typ reflect.Type) {
	keys := r.keysOf(typ)
	r.page.WriteString("\n| Key | Type | Meaning |\n|---|---|---|\n")
	for _, k := range keys {
		name := "`" + k.key + "`"
		if k.optional {
			name += "?"
		}
		r.page.WriteString(tableRow(name, r.typeName(k.Type), meaningOf(k, keys)))
	}
}

// meaningOf is a field's comment without its subject, or a pointer to the comment that covers it.
func meaningOf(k jsonKey, keys []jsonKey) string {
	if k.comment != "" {
		subject := regexp.MustCompile(`^` + k.Name + ` (is|are|says that|says|has|lists|names|holds) `)
		return strings.TrimSuffix(inJSONWords(subject.ReplaceAllString(k.comment, ""), k.owner, keys), ".")
	}
	for _, other := range keys {
		if other.owner == k.owner && slices.Contains(goName.FindAllString(other.comment, -1), k.Name) {
			return "see `" + other.key + "`"
		}
	}
	return ""
}

// typeName says what a value is in JSON, and links to the type if that has keys or a closed list of values.
func (r *reference) typeName(typ reflect.Type) string {
	switch kind := typ.Kind(); {
	case kind == reflect.Pointer:
		return r.typeName(typ.Elem())
	case typ.Implements(reflect.TypeFor[encoding.TextMarshaler]()) || kind == reflect.String:
		if len(r.valuesOf(typ)) == 0 {
			return "text"
		}
	case kind == reflect.Slice || kind == reflect.Array:
		return "list of " + r.typeName(typ.Elem())
	case kind == reflect.Map:
		return "object of " + r.typeName(typ.Elem())
	case kind == reflect.Bool:
		return "boolean"
	case kind != reflect.Struct:
		return "number"
	}
	if !slices.Contains(r.linked, typ) {
		r.linked = append(r.linked, typ)
	}
	return fmt.Sprintf("[%s](#%s)", titleOf(typ), anchorOf(titleOf(typ)))
}

func titleOf(typ reflect.Type) string { return path.Base(typ.PkgPath()) + "." + typ.Name() }

// valuesOf lists an enumeration's constants as JSON spells them. They are string literals, or are numbered by iota.
func (r *reference) valuesOf(typ reflect.Type) (values []string) {
	for _, block := range r.source(typ).Consts {
		first := 0
		for i, spec := range block.Decl.Specs {
			constant, value := spec.(*ast.ValueSpec), reflect.New(typ).Elem()
			if len(constant.Values) > 0 {
				switch expression := constant.Values[0].(type) {
				case *ast.BasicLit:
					if text, err := strconv.Unquote(expression.Value); err == nil && typ.Kind() == reflect.String {
						value.SetString(text)
					}
				case *ast.BinaryExpr: // iota + 1
					first = 1
				}
			}
			if value.CanInt() || value.CanUint() {
				value.Set(reflect.ValueOf(first + i).Convert(typ))
			}
			if name := constant.Names[0].Name; strings.HasPrefix(name, "Num") || strings.HasSuffix(name, "Count") { // it ends the block
				continue
			}
			if text, err := json.Marshal(value.Interface()); err == nil && string(text) != `""` {
				word := "`" + strings.Trim(string(text), `"`) + "`"
				if comment := strings.Join(strings.Fields(constant.Doc.Text()+constant.Comment.Text()), " "); comment != "" {
					word += " (" + strings.TrimSuffix(strings.TrimPrefix(comment, constant.Names[0].Name+" "), ".") + ")"
				}
				values = append(values, word)
			}
		}
	}
	return values
}

func (r *reference) writeType(typ reflect.Type) {
	summary := new(doc.Package).Synopsis(r.source(typ).Doc)
	fmt.Fprintf(&r.page, "\n### %s\n\n%s\n", titleOf(typ), summary)
	switch {
	case typ == reflect.TypeFor[env.Effective](): // which writes its own keys
		var keys []string
		for _, fact := range env.Inspect(model.A3, []env.Var{{Name: env.ModeName, Value: "AIV"}}).Effective.Facts() {
			if !strings.Contains(fact.Key, ".") {
				keys = append(keys, fact.Key)
			}
		}
		fmt.Fprintf(&r.page, "\nKeys: `%s`.\n", strings.Join(keys, " "))
		r.page.WriteString("What HCCL_ALGO asks for is under `all.level1`, `allreduce.level2` and so on. A refused value leaves the default.\n")
	case typ.Kind() == reflect.Struct:
		r.writeKeys(typ)
	default:
		r.page.WriteString("\nOne of " + strings.Join(r.valuesOf(typ), ", ") + ".\n")
	}
}
