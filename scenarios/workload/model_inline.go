package workload

import (
	"cmp"
	"encoding/json"
	"errors"
	"path/filepath"

	"hcclsim/internal/input"
)

// ModelConfig is a model's shape written in the workload itself, under the keys of a config.json.
type ModelConfig struct {
	Layers     int  `yaml:"num_hidden_layers,omitempty" json:"num_hidden_layers,omitempty" min:"1" doc:"The layers."`
	Hidden     int  `yaml:"hidden_size,omitempty" json:"hidden_size,omitempty" min:"1" doc:"The hidden size."`
	FFN        int  `yaml:"intermediate_size,omitempty" json:"intermediate_size,omitempty" min:"1" doc:"The width of a dense FFN."`
	Ungated    bool `yaml:"ungated,omitempty" json:"-" doc:"An FFN has two matrices, as in GPT-3, and not SwiGLU's three."`
	Heads      int  `yaml:"num_attention_heads,omitempty" json:"num_attention_heads,omitempty" min:"1" doc:"The attention heads."`
	KVHeads    int  `yaml:"num_key_value_heads,omitempty" json:"num_key_value_heads,omitempty" min:"1" doc:"The key and value heads."`
	HeadSize   int  `yaml:"head_dim,omitempty" json:"head_dim,omitempty" min:"1" doc:"The size of one head."`
	HeadNorms  bool `yaml:"qk_norm,omitempty" json:"-" doc:"Queries and keys have a norm, as in Qwen3."`
	QKVBias    bool `yaml:"attention_bias,omitempty" json:"attention_bias,omitempty" doc:"Queries, keys and values have a bias."`
	Vocabulary int  `yaml:"vocab_size,omitempty" json:"vocab_size,omitempty" min:"1" doc:"The vocabulary."`
	Tied       bool `yaml:"tie_word_embeddings,omitempty" json:"tie_word_embeddings,omitempty" doc:"The output layer shares the embedding."`

	QueryRank int `yaml:"q_lora_rank,omitempty" json:"q_lora_rank,omitempty" min:"1" doc:"Under MLA, the rank of the queries."`
	KVRank    int `yaml:"kv_lora_rank,omitempty" json:"kv_lora_rank,omitempty" min:"1" doc:"Under MLA, the rank of keys and values."`
	NoPE      int `yaml:"qk_nope_head_dim,omitempty" json:"qk_nope_head_dim,omitempty" min:"1" doc:"Under MLA, a head's part without RoPE."`
	RoPE      int `yaml:"qk_rope_head_dim,omitempty" json:"qk_rope_head_dim,omitempty" min:"1" doc:"Under MLA, a head's part with RoPE."`
	ValueSize int `yaml:"v_head_dim,omitempty" json:"v_head_dim,omitempty" min:"1" doc:"Under MLA, the size of a value head."`

	Experts     int   `yaml:"num_experts,omitempty" json:"num_experts,omitempty" min:"1" doc:"The routed experts."`
	TopK        int   `yaml:"num_experts_per_tok,omitempty" json:"num_experts_per_tok,omitempty" min:"1" doc:"The experts that a token goes to."`
	ExpertFFN   int   `yaml:"moe_intermediate_size,omitempty" json:"moe_intermediate_size,omitempty" min:"1" doc:"The width of one expert."`
	Latent      int   `yaml:"moe_latent_size,omitempty" json:"moe_latent_size,omitempty" min:"1" doc:"The hidden size inside the routed experts."`
	SharedFFN   int   `yaml:"shared_expert_intermediate_size,omitempty" json:"shared_expert_intermediate_size,omitempty" min:"1" doc:"The width of all shared experts."`
	FirstDense  int   `yaml:"first_k_dense_replace,omitempty" json:"first_k_dense_replace,omitempty" min:"0" doc:"The first layers, which have no experts."`
	ExpertEvery int   `yaml:"moe_layer_freq,omitempty" json:"moe_layer_freq,omitempty" min:"1" doc:"Only every so many layers has experts."`
	DenseLayers []int `yaml:"mlp_only_layers,omitempty,flow" json:"mlp_only_layers,omitempty" min:"0" doc:"Further layers without experts, from 0."`
}

// openModel reads the model that the file names or holds.
func (f *File) openModel() (Model, error) {
	c := f.ModelConfig
	if c == nil {
		return openModel(filepath.Dir(f.Source.File), f.Model)
	}
	data, err := json.Marshal(c)
	if err != nil {
		return Model{}, err
	}
	m, err := parseModel("", data)
	if err = cmp.Or(err, m.incomplete); err != nil {
		return Model{}, f.inModelConfig(err)
	}
	m.knownFamily, m.family.headNorms, m.ungated = true, c.HeadNorms, c.Ungated
	return m, nil
}

// inModelConfig moves a fault from the config.json that stood in for model_config to the workload's own key.
func (f *File) inModelConfig(err error) error {
	if fault, ok := errors.AsType[*input.Error](err); ok {
		return f.Source.Errorf("model_config."+fault.Field, fault.Fix, "%s", fault.Problem)
	}
	return err
}
