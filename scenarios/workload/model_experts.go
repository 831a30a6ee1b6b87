package workload

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
)

// layerKind is the blocks of one layer. Most have attention and then either an FFN or experts.
type layerKind struct{ attention, mamba, ffn, experts bool }

// layerPattern says what each layer of a model holds.
type layerPattern struct {
	listed       []layerKind // outranks the rest, if the config has an entry for each layer
	firstDense   int
	pastLast     int // the layer after the last that may have experts; 0 for no such limit
	every, phase int // layers whose index plus phase is a multiple of every
	denseOnly    []int
	ffnBeside    bool // a layer with experts keeps its dense FFN
}

// kindOf takes layers that pad the model to be like its last.
func (m Model) kindOf(layer int) layerKind {
	p := m.pattern
	if len(p.listed) > 0 {
		return p.listed[min(layer, len(p.listed)-1)]
	}
	experts := m.Experts > 0 && layer >= p.firstDense && (p.pastLast == 0 || min(layer, m.layers-1) < p.pastLast) &&
		(layer+p.phase)%p.every == 0 && !slices.Contains(p.denseOnly, layer)
	return layerKind{attention: true, ffn: !experts || p.ffnBeside, experts: experts}
}

// readRouting reads all that a MoE floor needs, under each family's spelling.
func (m *Model) readRouting(c *config) {
	m.Experts = c.number("n_routed_experts", "num_experts", "num_local_experts", "moe_num_experts", "num_routed_experts")
	m.pattern.ffnBeside = c.flag("enable_moe_block")
	switchedOff := string(c.keys["enable_moe_block"]) == "false"
	if switchedOff || m.pattern.listed != nil && !slices.ContainsFunc(m.pattern.listed, func(k layerKind) bool { return k.experts }) {
		m.Experts = 0
		return
	}
	if m.Experts == 0 {
		// Taken as dense, a MoE model would be told that it has no floor.
		for _, key := range c.unreadKeys("experts") {
			if count, _ := strconv.Atoi(string(c.keys[key])); count > 1 {
				c.fail(key, "speaks of experts, but no known key gives their number", `add "num_experts" to a copy of the file`)
			}
		}
		if m.pattern.listed != nil {
			c.need(0, "n_routed_experts")
		}
		return
	}
	m.TopK = c.need(c.number("num_experts_per_tok", "num_experts_per_token", "top_k_experts", "experts_per_token", "moe_topk", "moe_top_k", "moe_k"),
		"num_experts_per_tok")
	if m.TopK > m.Experts {
		c.fail("num_experts_per_tok", fmt.Sprintf("%d is more than the %d experts", m.TopK, m.Experts), "check both keys")
	}
	m.latentWidth = c.number("routed_expert_hidden_size", "moe_latent_size")
}

// readHybrid reads Nemotron-H's layers, which have one block each.
func (m *Model) readHybrid(c *config) {
	key := "hybrid_override_pattern"
	blocks := strings.Split(c.text(key), "")
	if len(blocks) == 0 {
		key = "layers_block_type"
		blocks = value[[]string](c, key, "a list of block types")
		if !slices.Contains(blocks, "moe") && !slices.Contains(blocks, "mlp") {
			return // other families list only the mixers, each of which has its FFN
		}
	}
	for _, block := range blocks {
		kind := layerKind{
			attention: block == "*" || strings.HasSuffix(block, "attention"), mamba: block == "M" || block == "mamba",
			ffn: block == "-" || block == "mlp", experts: block == "E" || block == "moe",
		}
		if kind == (layerKind{}) {
			c.fail(key, fmt.Sprintf("has a layer of the unknown type %q", block), "the known ones are M (mamba), * (attention), - (mlp) and E (moe)")
			return
		}
		m.pattern.listed = append(m.pattern.listed, kind)
	}
	m.ungated = c.text("mlp_hidden_act") == "relu2"
	heads := int64(c.number("mamba_num_heads"))
	inner := cmp.Or(heads*int64(c.number("mamba_head_dim")), int64(m.Hidden)*int64(cmp.Or(c.number("expand"), 2)))
	// Mamba-2 projects to a gate, the input, B, C and a step for each head, and then back.
	m.mambaWidth = 3*inner + 2*int64(c.number("n_groups"))*int64(c.number("ssm_state_size")) + heads
}

func (m *Model) readExperts(c *config) {
	m.expertWidth = c.number("moe_intermediate_size", "expert_intermediate_size")
	if c.number("num_local_experts", "expert_layer_period") > 0 { // Mixtral and Jamba have one width only
		m.expertWidth = cmp.Or(m.expertWidth, c.number("intermediate_size"))
	}
	c.need(m.expertWidth, "moe_intermediate_size")
	shared := c.number("n_shared_experts", "num_shared_experts", "num_shared_expert", "moe_num_shared_experts")
	if c.number("interleave_moe_layer_step") > 0 { // Llama 4 has one, and no key for it
		shared = max(shared, 1)
	}
	m.sharedWidth = cmp.Or(
		c.number("shared_expert_intermediate_size", "moe_shared_expert_intermediate_size", "shared_intermediate_size", "share_expert_dim"),
		shared*m.expertWidth)
	m.readExpertLayers(c)
	for _, key := range c.unreadKeys("moe", "expert") {
		if strings.Contains(key, "layer") || strings.Contains(key, "latent") || strings.Contains(key, "hidden") {
			m.unread = append(m.unread, key)
		}
	}
}

func (m *Model) readExpertLayers(c *config) {
	p := &m.pattern
	p.every, p.firstDense = 1, c.number("first_k_dense_replace", "num_dense_layers", "moe_layer_start_index")
	if last, err := strconv.Atoi(string(c.raw("moe_layer_end_index"))); err == nil && last >= 0 {
		p.pastLast = min(last, m.layers) + 1
	}
	if !c.isList("moe_layer_freq") {
		p.every = max(c.number("moe_layer_freq"), 1)
	}
	if step := c.number("decoder_sparse_step", "interleave_moe_layer_step", "moe_layer_interval"); step > 0 {
		p.every, p.phase = step, 1
	}
	if period := c.number("expert_layer_period"); period > 0 {
		p.every, p.phase = period, period-c.number("expert_layer_offset")%period
	}
	p.denseOnly = value[[]int](c, "mlp_only_layers", "a list of layer numbers")
	key, sparse := c.sparseLayers(m.layers)
	if key == "" || p.listed != nil {
		return
	}
	if len(sparse) < m.layers && c.missing == nil { // a longer list also has the draft layers
		c.missing = c.fault(key, fmt.Sprintf("has %d entries for %d layers", len(sparse), m.layers), "give one for each layer")
	}
	for _, experts := range sparse[:min(len(sparse), m.layers)] {
		p.listed = append(p.listed, layerKind{attention: true, ffn: !experts || p.ffnBeside, experts: experts})
	}
}

// sparseLayers says of each layer whether it has experts. The key is empty if the config has no such list.
func (c *config) sparseLayers(layers int) (key string, sparse []bool) {
	if c.isList("moe_layer_freq") {
		key = "moe_layer_freq"
		for _, entry := range value[[]int](c, key, "a list with a 0 or 1 for each layer") {
			sparse = append(sparse, entry != 0)
		}
		return key, sparse
	}
	if c.isList("mlp_layer_types") {
		key = "mlp_layer_types"
		for _, entry := range value[[]string](c, key, `a list with "dense" or "sparse" for each layer`) {
			sparse = append(sparse, entry != "dense")
		}
		return key, sparse
	}
	key = "moe_layers"
	numbers := value[[]int](c, key, "a list of layer numbers")
	if text := c.text("moe_layers_enum"); text != "" {
		if key = "moe_layers_enum"; json.Unmarshal([]byte("["+text+"]"), &numbers) != nil {
			c.fail(key, "is not layer numbers between commas", "compare it with the model's published config.json")
		}
	}
	if numbers == nil {
		return "", nil
	}
	sparse = make([]bool, layers)
	for _, layer := range numbers {
		if layer >= 0 && layer < layers {
			sparse[layer] = true
		}
	}
	return key, sparse
}

// unreadKeys lists the keys that hold one of the words, are switched on, and that nothing has asked for.
func (c *config) unreadKeys(words ...string) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(c.keys)), func(key string) bool {
		return c.asked[key] || slices.Contains([]string{"null", "false", "0", "[]"}, string(c.keys[key])) ||
			!slices.ContainsFunc(words, func(word string) bool { return strings.Contains(key, word) })
	})
}
