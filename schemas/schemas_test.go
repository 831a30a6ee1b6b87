package schemas

import (
	"bytes"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"gopkg.in/yaml.v3"

	"hcclsim/internal/input"
	"hcclsim/internal/testenv"
	"hcclsim/model"
	"hcclsim/scenarios/workload"
	"hcclsim/topology"
)

func compile(t *testing.T, kind string) *jsonschema.Schema {
	t.Helper()
	compiler := jsonschema.NewCompiler()
	if err := compiler.AddResource(kind, testenv.Must(jsonschema.UnmarshalJSON(bytes.NewReader(testenv.Must(Read(kind)))))); err != nil {
		t.Fatal(err)
	}
	return testenv.Must(compiler.Compile(kind))
}

func decode(t *testing.T, text string) (document any) {
	t.Helper()
	if err := yaml.Unmarshal([]byte(text), &document); err != nil {
		t.Fatal(err)
	}
	return document
}

// shipped is every file of a kind that the program holds or writes as a template, by name.
func shipped(t *testing.T, kind string) map[string]string {
	t.Helper()
	folder := map[string]string{"topology": "scenarios", "workload": "scenarios/workloads", "costs": "topology/presets/fitted", "schedule": "scenarios/schedules"}[kind]
	texts := map[string]string{}
	for _, path := range testenv.Must(filepath.Glob(filepath.Join("..", folder, "*.yaml"))) {
		texts[path] = string(testenv.Must(os.ReadFile(path)))
	}
	if len(texts) == 0 {
		t.Fatalf("found no file in %s", folder)
	}
	if kind == "topology" {
		for _, product := range model.Products() {
			texts["every key of the template of "+product.String()] = regexp.MustCompile(`(?m)^# `).ReplaceAllString(string(topology.Template(product, model.Release{})), "")
		}
	}
	return texts
}

func TestShippedFilesAreValid(t *testing.T) {
	for _, kind := range Kinds() {
		schema := compile(t, kind)
		for name, text := range shipped(t, kind) {
			if err := schema.Validate(decode(t, text)); err != nil {
				t.Errorf("%s: %v", name, err)
			}
		}
	}
}

func TestSchemaAndParserAgree(t *testing.T) {
	const calls = "ranks: 8\ncalls: "
	for _, c := range []struct {
		kind, text string
		valid      bool
	}{
		{"topology", "product: 910B\nservers: 2\nlinks: {nic: {bandwidth: 200Gbps}}", true},
		{"topology", "product: a3\nsuperpods: 2\nservers_per_superpod: [4, 6]\nfabric: {oversubscription: '2:1'}", true},
		{"topology", "servers: 2", false},
		{"topology", "product: a3\nserverz: 2", false},
		{"topology", "product: a3\nservers: 0", false},
		{"topology", "product: a3\nservers_per_superpod: []", false},
		{"topology", "product: a3\nlinks: {roce: {bandwidth: 200}}", false},
		{"topology", "product: a3\nlinks: {roce: {efficiency: 1.5}}", false},
		{"topology", "product: a3\ndegraded: [{rank: 1, link: roce}]", false},
		{"workload", calls + "[{op: all_reduce, size: 4096, group: 4, dtype: bfloat16}]", true},
		{"workload", calls + "[{op: allreduce}]", false},
		{"workload", calls + "[{op: allreduce, size: 1M, count: 0}]", false},
		{"workload", "ranks: 8", false},
		{"workload", "framework: pytorch\nparameters: 7e9\nparallel: {dp: 8}\ntraining: {}", true},
		{"workload", "framework: vllm\nmodel: qwen3-8b\nparallel: {tp: 8}\nserving: {max_num_seqs: 8}", false},
		{"costs", "product: a3\ncosts: {fork: {value: 1 us}}", true},
		{"costs", "product: a3\ncosts: {fork: {uncertainty: 0.1}}", false},
		{"costs", "product: a3", false},
	} {
		bySchema := compile(t, c.kind).Validate(decode(t, c.text))
		_, byParser := parse(t, c.kind, []byte(c.text))
		if (bySchema == nil) != c.valid || (byParser == nil) != c.valid {
			t.Errorf("%q: want valid=%v; the schema says %v, and the parser %v", c.text, c.valid, bySchema, byParser)
		}
	}
}

// parse gives what the program makes of a file, without the lines of its keys.
func parse(t *testing.T, kind string, text []byte) (any, error) {
	t.Helper()
	switch kind {
	case "topology":
		spec, err := topology.Parse("file.yaml", text)
		spec.Source = input.Source{}
		return spec, err
	case "costs":
		return model.ParseCalibration("file.yaml", text, model.A3)
	}
	f, err := workload.Parse("file.yaml", text)
	if err != nil {
		return nil, err
	}
	return f.Build(model.A3)
}

// The YAML library resolves the merges for the expected result.
func TestMergeKeysWorkInEveryKindOfFile(t *testing.T) {
	for kind, text := range map[string]string{
		"topology": `
<<: {product: a3, servers: 4}
servers: &n 2
fabric: {servers_per_leaf: *n}
links:
  hccs: &fast {efficiency: 0.9, latency: 1 us}
  sio: &slow {<<: *fast, efficiency: 0.5}
  roce: {<<: [*slow, *fast], bandwidth: 100 Gb/s}`,
		"workload": `
ranks: 8
groups: {a: &a {size: 2}, b: {<<: *a, stride: 4}}
calls:
  - &call {op: allreduce, size: 1M, count: 3, group: a}
  - {op: allgather, <<: *call, group: b}`,
		"costs": "product: a3\ncosts: {fork: &cost {value: 1 us, uncertainty: 0.1}, copy: {<<: *cost, value: 2 us}}",
	} {
		want := testenv.Must(parse(t, kind, testenv.Must(yaml.Marshal(decode(t, text)))))
		if got, err := parse(t, kind, []byte(text)); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %+v, %v; want %+v", kind, got, err, want)
		}
	}
}
