package workload

import (
	"cmp"
	"fmt"
	"math"
	"strings"
	"testing"

	"hcclsim/model"
)

const sixLayers = `"hidden_size": 1024, "num_hidden_layers": 6, "num_attention_heads": 8, "vocab_size": 1000,
	"intermediate_size": 4096, "moe_intermediate_size": 512`

func completeModel(t *testing.T, text string) Model {
	t.Helper()
	m, err := parseModel("config.json", []byte(text))
	if err = cmp.Or(err, m.incomplete); err != nil {
		t.Fatalf("%s: %v", text, err)
	}
	return m
}

func TestWhichLayersHaveExperts(t *testing.T) {
	for keys, want := range map[string]string{
		`"moe_layer_freq": [0, 1, 1, 0, 1, 1]`:                                            "-EE-EE",
		`"moe_layer_freq": [0, 1, 1, 0, 1, 1, 0]`:                                         "-EE-EE",
		`"moe_layer_freq": 2, "first_k_dense_replace": 1`:                                 "--E-E-",
		`"interleave_moe_layer_step": 2`:                                                  "-E-E-E",
		`"interleave_moe_layer_step": 1, "moe_layers": [2, 5]`:                            "--E--E",
		`"moe_layers_enum": "3,4"`:                                                        "---EE-",
		`"num_dense_layers": 2`:                                                           "--EEEE",
		`"moe_layer_start_index": 1, "moe_layer_end_index": 4, "moe_layer_interval": 1`:   "-EEEE-",
		`"moe_layer_start_index": 1, "moe_layer_end_index": -1`:                           "-EEEEE",
		`"expert_layer_period": 3, "expert_layer_offset": 1`:                              "-E--E-",
		`"mlp_layer_types": ["dense", "sparse", "sparse", "dense", "sparse", "sparse"]`:   "-EE-EE",
		`"hybrid_override_pattern": "MEM*E-"`:                                             "-E--E-",
		`"layers_block_type": ["mamba", "moe", "attention", "moe", "mamba", "mlp"]`:       "-E-E--",
		`"layers_block_type": ["mamba", "mamba", "attention", "mamba", "mamba", "mamba"]`: "EEEEEE",
		`"hybrid_override_pattern": "M-M-*-"`:                                             "------",
		`"enable_moe_block": false`:                                                       "------",
	} {
		m, got := completeModel(t, `{`+sixLayers+`, "num_experts": 16, "num_experts_per_tok": 2, `+keys+`}`), ""
		for layer := range m.layers {
			got += map[bool]string{true: "E", false: "-"}[m.kindOf(layer).experts]
		}
		if got != want || (m.Experts > 0) != strings.Contains(want, "E") || m.Assumed() != nil {
			t.Errorf("%s: got %s with %d experts, assuming %q; want %s", keys, got, m.Experts, m.Assumed(), want)
		}
	}
}

func TestSpellingsOfTheRouting(t *testing.T) {
	for keys, want := range map[string]string{
		`"num_experts": 128, "top_k_experts": 8`:                                           "1024 128 8",
		`"moe_num_experts": 64, "moe_k": 6`:                                                "1024 64 6",
		`"num_experts": 64, "moe_topk": [4, 8, 8, 8, 8, 8]`:                                "1024 64 8",
		`"num_experts": 896, "num_experts_per_token": 16, "routed_expert_hidden_size": 32`: "32 896 16",
		`"n_routed_experts": 512, "num_experts_per_tok": 22, "moe_latent_size": 256`:       "256 512 22",
		`"n_routed_experts": 128, "num_experts_per_tok": 6, "moe_latent_size": null`:       "1024 128 6",
	} {
		m := completeModel(t, `{`+sixLayers+`, `+keys+`}`)
		if got := fmt.Sprint(m.RoutedHidden(), m.Experts, m.TopK); got != want {
			t.Errorf("%s: got %s, want %s", keys, got, want)
		}
	}
}

// The totals are the makers' own, which they round.
func TestParametersOfInterleavedAndHybridModels(t *testing.T) {
	for name, c := range map[string]struct {
		config    string
		moeLayers int
		billions  float64
	}{
		"Llama 4 Maverick": {`{"text_config": {"hidden_size": 5120, "num_hidden_layers": 48, "interleave_moe_layer_step": 2, "vocab_size": 202048,
			"num_attention_heads": 40, "num_key_value_heads": 8, "intermediate_size": 8192, "intermediate_size_mlp": 16384,
			"num_local_experts": 128, "num_experts_per_tok": 1}}`, 24, 400},
		"Nemotron 3 Nano": {`{"hidden_size": 2688, "hybrid_override_pattern": "MEMEM*EMEMEM*EMEMEM*EMEMEM*EMEMEM*EMEMEMEM*EMEMEMEME",
			"vocab_size": 131072, "num_attention_heads": 32, "num_key_value_heads": 2, "head_dim": 128, "mlp_hidden_act": "relu2",
			"mamba_num_heads": 64, "mamba_head_dim": 64, "n_groups": 8, "ssm_state_size": 128, "n_routed_experts": 128,
			"num_experts_per_tok": 6, "moe_intermediate_size": 1856, "moe_shared_expert_intermediate_size": 3712}`, 23, 31.6},
	} {
		m, moeLayers := completeModel(t, c.config), 0
		for layer := range m.layers {
			moeLayers += countIf(m.kindOf(layer).experts, 1)
		}
		if got := float64(m.parameters()) / 1e9; moeLayers != c.moeLayers || math.Abs(got/c.billions-1) > 0.003 {
			t.Errorf("%s has %d MoE layers and %.2f billion parameters", name, moeLayers, got)
		}
	}
}

func TestEachBlockOfALayerIsSummed(t *testing.T) {
	for keys, want := range map[string]int{`"hybrid_override_pattern": "MEM*E-"`: 4, `"enable_moe_block": true`: 12, `"moe_layer_freq": 1`: 6} {
		j := job{model: completeModel(t, `{`+sixLayers+`, "num_experts": 16, "num_experts_per_tok": 2, `+keys+`}`)}
		if got := j.tensorBlocks(j.mixOf([]int{0, 1, 2, 3, 4, 5}), true); got != want {
			t.Errorf("%s: %d blocks, want %d", keys, got, want)
		}
	}
}

func TestLatentExpertsTakeNarrowTokens(t *testing.T) {
	w := described(t, model.A3, `framework: vllm
model_config: {hidden_size: 4096, moe_latent_size: 1024, num_hidden_layers: 2, num_attention_heads: 8, vocab_size: 8,
  num_experts: 16, num_experts_per_tok: 2, moe_intermediate_size: 512}
parallel: {dp: 2, ep: 2}
serving: {phase: decode, max_num_seqs: 256}`)
	wantLines(t, summary(w), "mc2 2:1 4 alltoallv 1 kernel")
	if w.MoE.Hidden != 1024 || len(w.MoE.Assumed) != 1 {
		t.Errorf("got %+v", w.MoE)
	}
}

func TestExpertKeysThatAreNotUnderstoodAreNamed(t *testing.T) {
	const routed = `"num_experts": 16, "num_experts_per_tok": 2, `
	for keys, want := range map[string]string{
		routed + `"moe_every_nth_layer": 3`:       "the config's moe_every_nth_layer, which hcclsim does not understand",
		routed + `"moe_layer_freq": [0, 1]`:       "moe_layer_freq: has 2 entries for 6 layers",
		routed + `"hybrid_override_pattern": "X"`: `unknown type "X"`,
		`"total_experts": 64`:                     "total_experts: speaks of experts",
		`"hybrid_override_pattern": "ME"`:         "n_routed_experts: is missing",
	} {
		m, err := parseModel("config.json", []byte(`{`+sixLayers+`, `+keys+`}`))
		if got := fmt.Sprint(cmp.Or(err, m.incomplete), m.Assumed()); !strings.Contains(got, want) {
			t.Errorf("%s: got %s, want %q", keys, got, want)
		}
	}
}
