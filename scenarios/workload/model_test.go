package workload

import (
	"cmp"
	"strings"
	"testing"

	"hcclsim/model"
)

func TestParameterCounts(t *testing.T) {
	want := map[string]int64{
		"llama-3-8b": 8_030_261_248, "llama-3-70b": 70_553_706_496, "deepseek-v3": 671_026_419_200,
		"qwen3-0.6b": 596_049_920, "qwen3-8b": 8_190_735_360, "qwen3-32b": 32_762_123_264,
		"qwen3-30b-a3b": 30_532_122_624, "qwen3-235b-a22b": 235_093_634_560,
	}
	for _, name := range ModelNames() {
		m, err := OpenModel(strings.ToUpper(name))
		if err = cmp.Or(err, m.incomplete); err != nil || m.parameters() != want[name] {
			t.Errorf("%s: %d parameters, want %d; error %v", name, m.parameters(), want[name], err)
		}
	}
}

func TestMixtralsSpellings(t *testing.T) {
	m, err := parseModel("config.json", []byte(`{"model_type": "mixtral", "hidden_size": 4096, "intermediate_size": 14336, "head_dim": null,
		"num_hidden_layers": 32, "num_attention_heads": 32, "num_key_value_heads": 8, "vocab_size": 32000,
		"num_local_experts": 8, "num_experts_per_tok": 2, "dtype": "float16"}`))
	if err != nil || m.parameters() != 46_702_792_704 || m.dtype != model.FP16 {
		t.Errorf("%d parameters of %s, error %v", m.parameters(), m.dtype, err)
	}
}

func TestAFloorNeedsOnlyTheNestedExpertKeys(t *testing.T) {
	m, err := parseModel("config.json", []byte(`{"thinker_config": {"vision_config": {"hidden_size": 1152},
		"text_config": {"hidden_size": 2048, "num_experts": 128, "num_experts_per_tok": 8}}}`))
	if err != nil || m.Hidden != 2048 || m.Experts != 128 || m.TopK != 8 {
		t.Fatalf("got %+v, error %v", m, err)
	}
	if m.incomplete == nil || !strings.Contains(m.incomplete.Error(), "thinker_config.text_config.num_hidden_layers: is missing") {
		t.Errorf("got %v", m.incomplete)
	}
}

func TestBadConfigsNameTheirCause(t *testing.T) {
	const dense = `"hidden_size": 5120, "num_hidden_layers": 2, "num_attention_heads": 64, "vocab_size": 8`
	for text, want := range map[string]string{
		`{}`:                     "config.json: hidden_size: is missing",
		`null`:                   "hidden_size: is missing",
		`[1]`:                    "has an unexpected array",
		"{\n\"hidden_size\": 40": "config.json:2: not valid JSON",
		`{"hidden_size": "8", "num_key_value_heads": 0}`:                 "num_key_value_heads: is zero",
		"{\n\"hidden_size\": \"wide\"}":                                  "config.json:2: hidden_size: is not a whole number",
		`{"hidden_size": -1}`:                                            "out of range",
		`{"hidden_size": 8, "num_experts": 4}`:                           "num_experts_per_tok: is missing",
		`{"hidden_size": 8, "num_experts": 4, "num_experts_per_tok": 5}`: "more than the 4 experts",
		`{` + dense + `}`:                                                "intermediate_size: is missing",
		`{"model_type": "qwen3", ` + dense + `}`:                         "head_dim: is missing",
	} {
		m, err := parseModel("config.json", []byte(text))
		if err = cmp.Or(err, m.incomplete); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", text, err, want)
		}
	}
}
