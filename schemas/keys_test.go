package schemas

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"gopkg.in/yaml.v3"

	"hcclsim/internal/input"
	"hcclsim/internal/testenv"
	"hcclsim/model"
	"hcclsim/scenarios/workload"
	"hcclsim/topology"
)

// stranger is far from every known word, so a parser answers it by listing them all.
const stranger = "qqqqqqqqqqqq"

// item stands in a path for the first item of a list.
const item = "[]"

const trainedModel = "model: qwen3-30b-a3b\nparallel: {cp: 2, dp: 4}\n"

// hosts are valid files, among which each key of a schema has a place where it applies.
var hosts = map[string][]string{
	"topology": {"product: a3\ndegraded: [{rank: 0, link: roce, factor: 0.5}]"},
	"costs":    {"product: a3\ncosts: {}\ncovered: [{op: allreduce, most_ranks: 2, largest_bytes: 1, spread: {}}]"},
	"workload": {
		"ranks: 8\ncalls: [{op: allreduce, size: 1M}]",
		"framework: vllm\nmodel: deepseek-v3\nparallel: {dp: 16, ep: 16}\nserving: {phase: decode, max_num_seqs: 8}",
		trainedModel + "framework: megatron\ntraining: {sequence: 4096, cp_algorithm: ring}",
		trainedModel + "framework: pytorch\ntraining: {sequence: 4096, cp_algorithm: ring}",
		trainedModel + "framework: deepspeed\ntraining: {sequence: 4096, cp_algorithm: ring, scheme: zero1}",
	},
}

func parse(t *testing.T, kind string, text []byte) (err error) {
	t.Helper()
	switch kind {
	case "topology":
		_, err = topology.Parse("file.yaml", text)
	case "costs":
		_, err = model.ParseCalibration("file.yaml", text, model.A3)
	default:
		path := filepath.Join(t.TempDir(), "file.yaml")
		if err := os.WriteFile(path, text, 0o600); err != nil {
			t.Fatal(err)
		}
		_, _, err = workload.Open(path, model.A3)
	}
	return err
}

// with returns the document with the value at the path, which it makes as far as it is missing.
func with(document any, path []string, value any) any {
	if len(path) == 0 {
		return value
	}
	if path[0] == item {
		list, _ := document.([]any)
		return []any{with(append(list, nil)[0], path[1:], value)}
	}
	mapping, ok := document.(map[string]any)
	if !ok {
		mapping = map[string]any{}
	}
	mapping[path[0]] = with(mapping[path[0]], path[1:], value)
	return mapping
}

// offered is what the parser says it would take in place of the stranger.
func offered(t *testing.T, kind string, path []string, value any) (words []string) {
	t.Helper()
	for _, host := range hosts[kind] {
		err := parse(t, kind, testenv.Must(yaml.Marshal(with(decode(t, host), path, value))))
		if fault, ok := errors.AsType[*input.Error](err); ok && strings.Contains(fault.Problem, stranger) {
			if list, ok := strings.CutPrefix(fault.Fix, "use one of "); ok {
				words = append(words, strings.Split(list, ", ")...)
			}
		}
	}
	slices.Sort(words)
	return slices.Compact(words)
}

// walk visits a schema and all within it, each with its path in a file.
func walk(schema *jsonschema.Schema, path []string, visit func(*jsonschema.Schema, []string)) {
	visit(schema, path)
	for _, part := range slices.Concat(schema.AllOf, schema.AnyOf, []*jsonschema.Schema{schema.Ref}) {
		if part != nil {
			walk(part, path, visit)
		}
	}
	below := map[string]*jsonschema.Schema{}
	maps.Copy(below, schema.Properties)
	below[item], _ = schema.Items.(*jsonschema.Schema)
	below["any_name"], _ = schema.AdditionalProperties.(*jsonschema.Schema)
	for key, part := range below {
		if part != nil {
			walk(part, append(slices.Clone(path), key), visit)
		}
	}
}

func TestKeysAndChoicesAreTheParsers(t *testing.T) {
	for _, kind := range Kinds() {
		walk(compile(t, kind), nil, func(schema *jsonschema.Schema, path []string) {
			var inSchema, inParser []string
			switch {
			case schema.Enum != nil:
				for _, choice := range schema.Enum.Values {
					inSchema = append(inSchema, fmt.Sprint(choice))
				}
				inParser = offered(t, kind, path, stranger)
			case len(schema.Properties) > 0:
				inSchema = slices.Collect(maps.Keys(schema.Properties))
				inParser = offered(t, kind, append(slices.Clone(path), stranger), 1)
			}
			if slices.Sort(inSchema); !slices.Equal(inSchema, inParser) {
				t.Errorf("%s.schema.json at %q has\n%v, and the parser takes\n%v", kind, strings.Join(path, "."), inSchema, inParser)
			}
		})
	}
}
