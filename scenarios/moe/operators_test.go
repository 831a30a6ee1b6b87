package moe

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"hcclsim/model"
	"hcclsim/model/env"
	"hcclsim/scenarios/workload"
)

// deepSeekWindow is the window of a DeepSeek-V3 server.
func deepSeekWindow(t *testing.T, product model.Product, settings env.Settings, framework, parallel, serving string) *Window {
	t.Helper()
	text := fmt.Sprintf("framework: %s\nmodel: deepseek-v3\nparallel: {%s}\nserving: {phase: decode, %s}", framework, parallel, serving)
	f, err := workload.Parse("job.yaml", []byte(text))
	if err != nil {
		t.Fatal(err)
	}
	w, err := f.Build(product)
	if err != nil {
		t.Fatal(err)
	}
	window, err := ForWorkload(w, product, settings, nil)
	if err != nil {
		t.Fatal(err)
	}
	return window
}

func floorsToMeet(w *Window) string {
	if w == nil {
		return "none"
	}
	var floors []string
	for _, f := range w.Running() {
		floors = append(floors, fmt.Sprint(f.Name, " ", f.AdvisedMB))
	}
	return strings.Join(floors, ", ")
}

func TestTheOperatorFollowsFromTheJob(t *testing.T) {
	const tp4, dp32 = "tp: 4, dp: 4, ep: 16", "dp: 32, ep: 32"
	for _, c := range []struct {
		product                 model.Product
		parallel, serving, want string
	}{
		{model.A3, tp4, "max_num_seqs: 16, max_num_batched_tokens: 16384, eager: true, fused_mc2: true", "ffn-combine 682, mega-moe 12"},
		{model.A3, dp32, "max_num_seqs: 64, max_num_batched_tokens: 256, fused_mc2: true", "ffn-combine 52, mega-moe 26"},
		{model.A3, "dp: 128, ep: 128", "max_num_seqs: 64, fused_mc2: true", "a3-v2 479"},
		{model.A2, "dp: 16, ep: 16", "max_num_seqs: 55, fused_mc2: true", "a2-fullmesh 197"},
		{model.A3, tp4, "max_num_seqs: 256, speculative_tokens: 3", "a3-v2 957"},
		{model.A3, tp4, "max_num_seqs: 256, speculative_tokens: 3, eager: true", "a3-v2 1913"},
		{model.A3, dp32, "max_num_seqs: 128, max_num_batched_tokens: 128, speculative_tokens: 1", "a3-v2 957"},
		{model.A3, dp32, "max_num_seqs: 32, mc2_hierarchy: true", "a3-hierarchy 518"},
		{model.A3, dp32, "max_num_seqs: 64, redundant_experts: 32", "a3-v2 537"},
		{model.A3, dp32, "max_num_seqs: 64, lora: true", "none"},
		{model.A2, "tp: 8, ep: 8", "max_num_seqs: 440", "none"},
		{model.A2, "tp: 8, cp: 2, ep: 16", "max_num_seqs: 440", "a2-fullmesh 197"},
		{model.Ascend950DT, "dp: 8, ep: 8", "max_num_seqs: 64", "950-v2 240"},
	} {
		if got := floorsToMeet(deepSeekWindow(t, c.product, env.Settings{}, "vllm", c.parallel, c.serving)); got != c.want {
			t.Errorf("%s, %s, %s: got %s, want %s", c.product, c.parallel, c.serving, got, c.want)
		}
	}
}

func TestTheIntraPairSelectsHierarchyOnA2Alone(t *testing.T) {
	for product, want := range map[model.Product]string{model.A2: "a2-hierarchy 206", model.A3: "a3-v2 411"} {
		if got := floorsToMeet(deepSeekWindow(t, product, env.Settings{IntraPair: true}, "vllm", "dp: 16, ep: 16", "max_num_seqs: 55")); got != want {
			t.Errorf("%s: got %s, want %s", product, got, want)
		}
	}
}

func TestLoweringAllowsForTheEarlierCANN(t *testing.T) {
	w := deepSeekWindow(t, model.A2, env.Settings{IntraPair: true, BuffSize: model.GiB}, "vllm", "dp: 16, ep: 16", "max_num_seqs: 55")
	if w.Surplus == nil || w.Surplus.SizeMB != 299 || !strings.Contains(w.Basis(), "that of 2025 needs 299") {
		t.Errorf("got %+v: %s", w.Surplus, w.Basis())
	}
}

func TestDeepEPsModeSelectsItsOperators(t *testing.T) {
	for mode, want := range map[string]string{
		"low_latency": "deepep-ll 479", "low_latency, dispatch: int8": "deepep-ll 255",
		"normal": "deepep-normal 1125", "auto": "deepep-ll 479, deepep-normal 1125", "none": "none",
	} {
		serving := "max_num_seqs: 64, dispatch_tokens: 64, max_num_batched_tokens: 32768, deepep_mode: " + mode
		if got := floorsToMeet(deepSeekWindow(t, model.A3, env.Settings{}, "sglang", "tp: 16, ep: 16", serving)); got != want {
			t.Errorf("%s: got %s, want %s", mode, got, want)
		}
	}
}

func TestAnUnseenOperatorGetsBothFloors(t *testing.T) {
	w := deepSeekWindow(t, model.A3, env.Settings{}, "vllm", "tp: 4, dp: 4, ep: 16", "max_num_seqs: 16, max_num_batched_tokens: 16384, fused_mc2: true")
	if w.Binding().AdvisedMB != 682 || w.SurelyShort() || !strings.Contains(w.Basis(), "mega-moe, which runs with the Python package") {
		t.Errorf("advises %d, surely short %v: %s", w.Binding().AdvisedMB, w.SurelyShort(), w.Basis())
	}
}

func TestTheSmallerBatchIsOneThatAServerCanUse(t *testing.T) {
	w := deepSeekWindow(t, model.A3, env.Settings{}, "vllm", "tp: 2, dp: 8, ep: 16", "max_num_seqs: 16, max_num_batched_tokens: 1024, prefill_mc2: true")
	if got := w.SmallerBatch(); got != "turn enable_prefill_mc2 off" {
		t.Errorf("got %q", got)
	}
}

func TestTheAdvisedSettingFitsAndNoLargerOneDoes(t *testing.T) {
	random, advised := rand.New(rand.NewPCG(16, 2)), 0
	for range 500 {
		serving := workload.Serving{
			TP: 1 << random.IntN(4), MaxSeqs: 1 + random.IntN(256), SpeculativeTokens: random.IntN(4),
			Eager: random.IntN(2) == 0, Hierarchy: random.IntN(2) == 0,
		}
		settings := env.Settings{BuffSize: model.FromMiBs(100 + random.IntN(900))}
		windowAt := func(sequences int) *Window {
			changed := serving
			changed.MaxSeqs = sequences
			job := Job{Shape: Shape{Hidden: 7168, Experts: 256, TopK: 8, EP: 16}, Serving: &changed}
			w, err := job.Window(nil, settings, []string{ordinaryRule(model.A3, serving.Hierarchy, settings)})
			if err != nil {
				t.Fatal(err)
			}
			return w
		}
		if lower := windowAt(serving.MaxSeqs).Lower; lower != nil {
			advised++
			if windowAt(lower.Value).SurelyShort() || !windowAt(lower.Value+1).SurelyShort() {
				t.Fatalf("%+v in %s: advised %+v", serving, settings.Buffer(), lower)
			}
		}
	}
	if advised < 50 {
		t.Errorf("only %d jobs got advice", advised)
	}
}

func TestABufferFarAboveItsFloorIsLowered(t *testing.T) {
	for _, c := range []struct {
		presentMB, sequences int
		want                 string
	}{{1024, 4, "&{30 1988}"}, {200, 4, "<nil>"}, {1024, 128, "<nil>"}, {200, 128, "<nil>"}} {
		settings := env.Settings{BuffSize: model.FromMiBs(c.presentMB)}
		w := deepSeekWindow(t, model.A3, settings, "vllm", "dp: 16, ep: 16", fmt.Sprint("max_num_seqs: ", c.sequences))
		if got := fmt.Sprint(w.Surplus); got != c.want {
			t.Errorf("%+v: got %s", c, got)
		}
	}
}

func TestFloorsOfCurrentConfigs(t *testing.T) {
	for config, want := range map[string]int{
		`{"hidden_size": 7168, "routed_expert_hidden_size": 3584, "num_experts": 896, "num_experts_per_token": 16}`: 428,
		`{"hidden_size": 6144, "moe_layer_freq": [0, 1], "num_local_experts": 128, "num_experts_per_tok": 4}`:       104,
		`{"text_config": {"hidden_size": 2816, "enable_moe_block": true, "num_experts": 128, "top_k_experts": 8}}`:  51,
	} {
		file := filepath.Join(t.TempDir(), "config.json")
		if err := os.WriteFile(file, []byte(config), 0o600); err != nil {
			t.Fatal(err)
		}
		m, err := workload.OpenModel(file)
		if err != nil {
			t.Fatal(err)
		}
		w, err := Job{Shape: Shape{Tokens: 32, EP: 16}, Model: &m}.Window(nil, env.Settings{}, []string{"a3-v2"})
		if err != nil || w.PrintedMB != want {
			t.Errorf("%s: got %+v, error %v; want %d", config, w, err, want)
		}
	}
}
