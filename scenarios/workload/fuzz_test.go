package workload_test

import (
	"testing"

	"hcclsim/internal/testenv"
	"hcclsim/model"
	"hcclsim/scenarios/workload"
)

func checkWorkload(t *testing.T, w workload.Workload) {
	t.Helper()
	testenv.CheckEncodes(t, w)
	for _, c := range w.Communicators {
		if c.Size < 1 {
			t.Errorf("%s has %d ranks", c.Name, c.Size)
		}
	}
}

func FuzzWorkload(f *testing.F) {
	testenv.Seed(f, testenv.Samples(f, "scenarios/workloads/*.yaml")...)
	testenv.Seed(f, `{ranks: 16, groups: {tp: {size: 8, stride: 1, buffer_mb: 128}},
calls: [{op: allgather, size: 64MiB, count: 160, hidden: 80, group: tp, name: layers}, {op: reduce, size: 1K, group: "2:8"}]}`)
	dir := f.TempDir()
	f.Fuzz(func(t *testing.T, text string) {
		if w, _, err := workload.Open(testenv.WriteIn(t, dir, "job.yaml", text), model.A3); testenv.Accepted(t, err) {
			checkWorkload(t, w)
		}
	})
}

func FuzzModelConfig(f *testing.F) {
	const dense = `"hidden_size": 4096, "num_hidden_layers": 8, "vocab_size": 32000, "intermediate_size": 8192, "num_attention_heads": 32`
	testenv.Seed(f, `{/* edited */ `+dense+`, "head_dim": "128.0", "scale": NaN,} // by hand`,
		`{`+dense+`, "num_key_value_heads": 8, "head_dim": 128, "torch_dtype": "bfloat16", "tie_word_embeddings": true}`,
		`{`+dense+`, "num_experts": 16, "top_k_experts": [2, 4], "moe_intermediate_size": 512, "moe_layer_freq": [0, 1], "moe_layers_enum": "1,2"}`,
		`{`+dense+`, "n_routed_experts": 16, "moe_k": 2, "moe_intermediate_size": 512, "moe_latent_size": 64, "hybrid_override_pattern": "ME*-"}`,
		`{"text_config": {`+dense+`, "num_experts": 16, "num_experts_per_tok": 2, "moe_intermediate_size": 512, "decoder_sparse_step": 2, "mlp_only_layers": [1]}}`,
		`{`+dense+`, "n_routed_experts": 16, "num_experts_per_tok": 2, "moe_intermediate_size": 512, "n_shared_experts": 1, "first_k_dense_replace": 1,
"moe_layer_freq": 1, "kv_lora_rank": 512, "q_lora_rank": 1536, "qk_nope_head_dim": 128, "qk_rope_head_dim": 64, "v_head_dim": 128}`)
	dir := f.TempDir()
	f.Fuzz(func(t *testing.T, text string) {
		_, err := workload.OpenModel(testenv.WriteIn(t, dir, "config.json", text))
		testenv.Accepted(t, err)
	})
}
