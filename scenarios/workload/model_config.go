package workload

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"hcclsim/internal/input"
	"hcclsim/model"
	"hcclsim/scenarios"
)

// largestDimension is far above any real model's, and keeps products of dimensions within 64 bits.
const largestDimension = 1 << 20

// ModelNames lists the built-in models, such as "deepseek-v3".
func ModelNames() []string { return embeddedNames("models/*.json") }

func embeddedNames(pattern string) []string {
	names, _ := fs.Glob(scenarios.Jobs(), pattern) // only a malformed pattern fails
	for i, name := range names {
		names[i] = strings.TrimSuffix(path.Base(name), path.Ext(name))
	}
	return names
}

// OpenModel reads a Hugging Face config.json, or the one in a model's directory or, if there is
// no such file, the built-in model of that name.
func OpenModel(name string) (Model, error) {
	m, err := openModel("", name)
	m.origin = name
	if path, failure := filepath.Abs(name); failure == nil {
		if _, missing := os.Stat(path); missing == nil {
			m.origin = path
		}
	}
	return m, err
}

func openModel(directory, name string) (Model, error) {
	file := resolve(directory, name)
	info, err := os.Stat(file)
	if errors.Is(err, fs.ErrNotExist) {
		builtIn := strings.ToLower(name)
		data, err := scenarios.Jobs().ReadFile("models/" + builtIn + ".json")
		if err != nil {
			return Model{}, input.Unknown("config.json file or built-in model", name, ModelNames())
		}
		return parseModel(builtIn, data)
	}
	if err == nil && info.IsDir() {
		file = filepath.Join(file, "config.json")
	}
	data, err := input.ReadText(file)
	if err != nil {
		return Model{}, err
	}
	return parseModel(file, data)
}

// resolve finds a file that another one, in the directory, names.
func resolve(directory, name string) string {
	if filepath.IsAbs(name) {
		return name
	}
	return filepath.Join(directory, name)
}

func parseModel(file string, data []byte) (Model, error) {
	c := config{file: file, data: data, asked: map[string]bool{}}
	if err := input.DecodeJSON(file, data, &c.keys, "give the model's config.json, copied whole"); err != nil {
		return Model{}, err
	}
	c.descend()
	m := Model{Hidden: c.number("hidden_size"), tied: c.flag("tie_word_embeddings"), dtype: c.dtype()}
	c.need(m.Hidden, "hidden_size")
	m.readHybrid(&c)
	m.readRouting(&c)
	if err := cmp.Or(c.err, c.missing); err != nil {
		return Model{}, err
	}
	m.readLayers(&c)
	m.incomplete = c.missing
	return m, c.err
}

func (m *Model) readLayers(c *config) {
	m.family, m.knownFamily = families[strings.TrimSuffix(strings.ToLower(input.Plain(c.text("model_type"))), "_text")]
	m.family.qkvBias = m.family.qkvBias || c.flag("attention_bias")
	m.layers, m.vocabulary = c.need(cmp.Or(len(m.pattern.listed), c.number("num_hidden_layers")), "num_hidden_layers"), c.required("vocab_size")
	m.readAttention(c)
	m.ffnWidth = c.number("intermediate_size_mlp", "dense_intermediate_size", "intermediate_size")
	if m.Experts > 0 {
		m.readExperts(c)
	}
	for layer := range m.layers {
		if m.kindOf(layer).ffn {
			c.need(m.ffnWidth, "intermediate_size")
			break
		}
	}
}

func (m *Model) readAttention(c *config) {
	m.heads = c.required("num_attention_heads")
	if rank := c.number("kv_lora_rank"); rank > 0 {
		m.kvHeads = m.heads
		m.latent = &latentAttention{
			queryRank: c.number("q_lora_rank"), kvRank: rank,
			nope: c.required("qk_nope_head_dim"), rope: c.required("qk_rope_head_dim"), value: c.required("v_head_dim"),
		}
		return
	}
	if string(c.keys["num_key_value_heads"]) == "0" {
		c.fail("num_key_value_heads", "is zero", "remove it, or give the model's own")
	}
	m.kvHeads = cmp.Or(c.number("num_key_value_heads"), m.heads)
	m.headSize = c.number("head_dim")
	// Qwen3's heads are not hidden_size / heads wide, so the usual default would be silently wrong.
	if m.headSize == 0 && !m.family.headNorms && m.heads > 0 && m.Hidden%m.heads == 0 {
		m.headSize = m.Hidden / m.heads
	}
	c.need(m.headSize, "head_dim")
}

// config reads the keys of a config.json. It keeps its first faulty value and its first missing key.
type config struct {
	file         string
	data         []byte
	keys         map[string]json.RawMessage
	asked        map[string]bool
	prefix       string // the path of the nested object that holds the language model
	err, missing error
}

// descend moves to the language model of a multimodal config, whose keys outrank the outer ones.
func (c *config) descend() {
	for _, key := range []string{"thinker_config", "llm_config", "language_config", "text_config"} {
		for name, nested := range value[map[string]json.RawMessage](c, key, "an object") {
			c.keys[name] = nested
		}
		if raw, ok := c.keys[key]; ok && string(raw) != "null" {
			c.prefix += key + "."
		}
	}
}

func (c *config) raw(key string) json.RawMessage {
	c.asked[key] = true
	return c.keys[key]
}

func (c *config) isList(key string) bool { return bytes.HasPrefix(c.raw(key), []byte("[")) }

// value is zero if the key is absent or null.
func value[T any](c *config, key, expected string) T {
	var result T
	if raw := c.raw(key); raw != nil && input.DecodeJSON(c.file, raw, &result, "") != nil {
		c.fail(key, "is not "+expected, "compare it with the model's published config.json")
	}
	return result
}

// number reads the first of a key's spellings that is set. Of a list with an entry for each layer, it takes the largest.
func (c *config) number(spellings ...string) int {
	for _, key := range spellings {
		c.asked[key] = true
	}
	for _, key := range spellings {
		var number int
		if !c.isList(key) {
			number = value[int](c, key, "a whole number")
		} else if each := value[[]int](c, key, "a whole number, or one for each layer"); len(each) > 0 {
			number = slices.Max(each)
		}
		if number < 0 || number > largestDimension {
			c.fail(key, fmt.Sprintf("%d is out of range", number), fmt.Sprintf("use a number from 1 to %d", largestDimension))
			return 0
		}
		if number > 0 {
			return number
		}
	}
	return 0
}

func (c *config) flag(key string) bool   { return value[bool](c, key, "true or false") }
func (c *config) text(key string) string { return value[string](c, key, "a string") }

func (c *config) required(key string) int { return c.need(c.number(key), key) }

func (c *config) need(number int, key string) int {
	if number == 0 && c.missing == nil {
		c.missing = &input.Error{
			File: c.file, Field: c.prefix + key, Problem: "is missing or zero", Fix: "copy it from the model's published config.json",
		}
	}
	return number
}

// dtype is the activations' type, which has 16 bits whatever the weights are stored as.
func (c *config) dtype() model.DType {
	name := strings.TrimPrefix(cmp.Or(c.text("dtype"), c.text("torch_dtype")), "torch.")
	if dtype, err := model.ParseDType(name); err == nil && dtype == model.FP16 {
		return model.FP16
	}
	return model.BF16
}

func (c *config) fail(key, problem, fix string) {
	if c.err == nil {
		c.err = c.fault(key, problem, fix)
	}
}

func (c *config) fault(key, problem, fix string) error {
	// The value's bytes are as the file has them, which tells a nested key from an outer one of the same name.
	name, line := []byte(`"`+key+`"`), 0
	for offset := 0; line == 0; {
		found := bytes.Index(c.data[offset:], name)
		if found < 0 {
			break
		}
		offset += found + len(name)
		if bytes.HasPrefix(bytes.TrimLeft(c.data[offset:], ": \t\n"), c.keys[key]) {
			line = c.lineAt(offset)
		}
	}
	return &input.Error{File: c.file, Line: line, Field: c.prefix + key, Problem: problem, Fix: fix}
}

func (c *config) lineAt(offset int) int {
	return 1 + bytes.Count(c.data[:min(offset, len(c.data))], []byte("\n"))
}
