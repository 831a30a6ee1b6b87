package workload

import (
	"fmt"
	"slices"
	"testing"

	"hcclsim/model"
)

func TestTokensPerRank(t *testing.T) {
	for _, c := range []struct {
		settings Serving
		want     int
	}{
		{Serving{TP: 4, MaxSeqs: 256}, 64},
		{Serving{TP: 4, MaxSeqs: 9}, 3},
		{Serving{TP: 2, MaxSeqs: 256, SpeculativeTokens: 3}, 256},
		{Serving{TP: 2, MaxSeqs: 256, SpeculativeTokens: 3, Eager: true}, 512},
		{Serving{MaxSeqs: 128, SpeculativeTokens: 1, MaxBatchedTokens: 128}, 128},
		{Serving{LargestGraph: 256, MaxBatchedTokens: 100}, 100},
		{Serving{TP: 2, MaxSeqs: 256, SpeculativeTokens: 3, Eager: true, CapBeforeSplit: true}, 256},
		{Serving{TP: 8, MaxSeqs: 256, LargestGraph: 32}, 4},
		{Serving{TP: 8, LargestGraph: 32, PrefillMC2: true, MaxBatchedTokens: 8192}, 512},
	} {
		if got, derivation := c.settings.Tokens(""); got != c.want {
			t.Errorf("%+v: got %d (%s), want %d", c.settings, got, derivation, c.want)
		}
	}
	if setting, value := (Serving{TP: 4, MaxSeqs: 256}).Limit("", 43); setting != "--max-num-seqs" || value != 172 {
		t.Errorf("got %s %d", setting, value)
	}
}

// Qwen3-30B-A3B has 48 MoE layers, and 256 tokens make 1 MiB of activations.
func serveQwen(t *testing.T, product model.Product, framework, parallel, serving string) Workload {
	t.Helper()
	return described(t, product, fmt.Sprintf("framework: %s\nmodel: qwen3-30b-a3b\nparallel: {%s}\nserving: {logits: false, %s}", framework, parallel, serving))
}

func TestTheProductDecidesTheExpertPath(t *testing.T) {
	const decode, prefill = "phase: decode, max_num_seqs: 256", "phase: prefill, max_num_batched_tokens: 2048"
	for _, c := range []struct {
		product           model.Product
		parallel, serving string
		floor             bool
		want              []string
	}{
		{model.A3, "dp: 2, ep: 2", decode, true, []string{"mc2 2:1 96 alltoallv 8 kernel"}},
		{model.A2, "dp: 2, ep: 2", decode, false, []string{"dp 2:1 48 allgather 2", "dp 2:1 48 reducescatter 2"}},
		{model.A2, "dp: 16, ep: 16", decode, true, []string{"mc2 16:1 96 alltoallv 8 kernel"}},
		{model.A3, "dp: 2, ep: 2", prefill, true, []string{"ep 2:1 96 alltoallv 64"}},
		{model.A3, "dp: 2, ep: 2", prefill + ", fused_mc2: true", true, []string{"mc2 2:1 96 alltoallv 64 kernel"}},
		{model.A3, "dp: 2, ep: 2", prefill + ", mega_moe: true", true, []string{"mc2 2:1 96 alltoallv 64 kernel"}},
		{model.A3, "dp: 2, ep: 2", decode + ", lora: true", false, []string{"ep 2:1 96 alltoallv 8"}},
		{model.Ascend950DT, "dp: 2, ep: 2", decode, true, []string{"mc2 2:1 96 alltoallv 8 kernel"}},
		{model.Ascend950DT, "dp: 8, ep: 8", prefill, true, []string{"dp 8:1 48 allgather 64", "dp 8:1 48 reducescatter 64"}},
		{model.Ascend950DT, "dp: 16, ep: 16", prefill, true, []string{"ep 16:1 96 alltoallv 64"}},
		{model.A3, "tp: 2", decode, false, []string{"tp 2:1 97 allreduce 1"}},
		{model.A2, "tp: 8, dp: 2, ep: 16", prefill, true, []string{"tp 8:1 97 allreduce 8", "dp 2:8 48 allgather 16", "dp 2:8 48 reducescatter 16"}},
		{model.A2, "tp: 2, sp: true, dp: 2, ep: 4", prefill, false, []string{
			"tp 2:1 49 reducescatter 8", "tp 2:1 49 allgather 8", "ep 4:1 48 allgather 16", "ep 4:1 48 reducescatter 16",
		}},
		{model.A3, "tp: 4, ep: 4", prefill + ", prefill_mc2: true", true, []string{"tp 4:1 49 allreduce 8", "tp 4:1 48 allgather 8", "mc2 4:1 96 alltoallv 16 kernel"}},
		{model.A3, "dp: 2, ep: 2", decode + ", sequences: 40, graph_sizes: [128, 32, 64]", true, []string{"mc2 2:1 96 alltoallv 2 kernel"}},
	} {
		t.Run(fmt.Sprint(c.product, " ", c.parallel), func(t *testing.T) {
			w := serveQwen(t, c.product, "vllm", c.parallel, c.serving)
			wantLines(t, summary(w), c.want...)
			if (w.MoE != nil) != c.floor {
				t.Errorf("got floor %+v", w.MoE)
			}
		})
	}
}

// DeepSeek-V3 has 61 attention blocks, 3 dense FFNs, an embedding and 58 layers of experts.
func TestTheSharedExpertIsSummedOnce(t *testing.T) {
	for _, c := range []struct {
		product model.Product
		more    string
		want    int
	}{{model.A3, "", 65 + 58}, {model.A3, "split_shared_expert: false", 65}, {model.A2, "", 65 + 58}, {model.A2, "split_shared_expert: true", 65 + 58}} {
		w := described(t, c.product, "framework: vllm\nmodel: deepseek-v3\nparallel: {tp: 8, ep: 8}\nserving: {phase: decode, max_num_seqs: 512, "+c.more+"}")
		if got, want := summary(w, "tp")[0], fmt.Sprintf("tp 8:1 %d allreduce 7", c.want); got != want {
			t.Errorf("%s %s: got %s, want %s", c.product, c.more, got, want)
		}
	}
}

func TestVLLMFixesAllBuffersButOne(t *testing.T) {
	w := serveQwen(t, model.A2, "vllm", "tp: 2, pp: 2, dp: 8, ep: 16", "phase: decode, max_num_seqs: 8, dynamic_eplb: true, redundant_experts: 16")
	wantLines(t, bufferLines(w), "tp 200", "mc2 0", "dp 50", "dynamic_eplb 100", "pp 200")
	if mc2 := communicatorNamed(t, w, "mc2"); mc2.Stride != 0 || !slices.Equal(mc2.Groups[1][:4], []int{2, 3, 6, 7}) || w.MoE.Experts != 144 {
		t.Errorf("got %+v and %+v", mc2, w.MoE)
	}
}

func TestSGLangSizesTheMoEGroupApart(t *testing.T) {
	w := described(t, model.A3, "framework: sglang\nmodel: deepseek-v3\nparallel: {tp: 2, dp: 8, ep: 16}\n"+
		"serving: {phase: prefill, max_num_batched_tokens: 8192}\nbuffers: {deepep_mb: 1200}")
	wantLines(t, bufferLines(w), "tp 0", "moe_ep 1200")
	if w.MoE.DeepEP.Normal.Tokens != 4096 {
		t.Errorf("got %+v", w.MoE)
	}
}

func TestSpareLayersGoToTheStagesBeforeTheLast(t *testing.T) {
	for stage, want := range []int{10, 11, 11, 10} {
		p := forwardPass{job: &job{model: Model{layers: 42}, degrees: degrees{pp: 4}, stage: stage}}
		if got := len(p.stageLayers()); got != want {
			t.Errorf("stage %d has %d layers, want %d", stage, got, want)
		}
	}
}
