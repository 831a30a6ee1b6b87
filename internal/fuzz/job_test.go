package fuzz

import (
	"testing"

	"hcclsim/model"
	"hcclsim/planner/check"
	"hcclsim/scenarios/profile"
	"hcclsim/scenarios/workload"
)

func checkWorkload(t *testing.T, w workload.Workload) {
	t.Helper()
	checkEncodes(t, w)
	for _, c := range w.Communicators {
		if c.Size < 1 {
			t.Errorf("%s has %d ranks", c.Name, c.Size)
		}
	}
}

func FuzzWorkload(f *testing.F) {
	seed(f, samples(f, "scenarios/workloads/*.yaml")...)
	seed(f, `{ranks: 16, groups: {tp: {size: 8, stride: 1, buffer_mb: 128}},
calls: [{op: allgather, size: 64MiB, count: 160, hidden: 80, group: tp, name: layers}, {op: reduce, size: 1K, group: "2:8"}]}`)
	dir := f.TempDir()
	f.Fuzz(func(t *testing.T, text string) {
		if w, _, err := workload.Open(write(t, dir, "job.yaml", text), model.A3); accepted(t, err) {
			checkWorkload(t, w)
		}
	})
}

func FuzzModelConfig(f *testing.F) {
	const dense = `"hidden_size": 4096, "num_hidden_layers": 8, "vocab_size": 32000, "intermediate_size": 8192, "num_attention_heads": 32`
	seed(f, `{/* edited */ `+dense+`, "head_dim": "128.0", "scale": NaN,} // by hand`,
		`{`+dense+`, "num_key_value_heads": 8, "head_dim": 128, "torch_dtype": "bfloat16", "tie_word_embeddings": true}`,
		`{"text_config": {`+dense+`, "num_experts": 16, "num_experts_per_tok": 2, "moe_intermediate_size": 512, "decoder_sparse_step": 2, "mlp_only_layers": [1]}}`,
		`{`+dense+`, "n_routed_experts": 16, "num_experts_per_tok": 2, "moe_intermediate_size": 512, "n_shared_experts": 1, "first_k_dense_replace": 1,
"moe_layer_freq": 1, "kv_lora_rank": 512, "q_lora_rank": 1536, "qk_nope_head_dim": 128, "qk_rope_head_dim": 64, "v_head_dim": 128}`)
	dir := f.TempDir()
	f.Fuzz(func(t *testing.T, text string) {
		_, err := workload.OpenModel(write(t, dir, "config.json", text))
		accepted(t, err)
	})
}

func FuzzProfile(f *testing.F) {
	const events = `[{"name": "process_name", "ph": "M", "pid": 7, "args": {"name": "HCCL"}},
{"name": "thread_name", "ph": "M", "pid": 7, "tid": 1, "args": {"name": "Group group_name_3 Communication"}},
{"name": "ProfilerStep#1", "ph": "X", "pid": 1, "tid": 1, "dur": 900},
{"name": "hcom_allReduce__001_0_1", "ph": "X", "pid": 7, "tid": 1, "dur": 50, "args": {"count": 4096, "data_type": "FP16", "alg_type": "MESH-RING"}},
{"name": "hcom_allGatherV__002_0_1", "ph": "X", "pid": 7, "tid": 2, "dur": "7.5", "args": {"count": 64, "data_type": "INT8", "rank_size": 4}}]`
	const metadata = `{"distributed_args": {"world_size": 8}, "parallel_group_info": {"group_name_3": {"group_name": "dp", "global_ranks": [0, 2, 4, 6]}}}`
	f.Add(events, metadata)
	f.Add(`{"traceEvents": `+events+`}`, "{}")
	dir := f.TempDir()
	f.Fuzz(func(t *testing.T, trace, metadata string) {
		write(t, dir, "profiler_metadata.json", metadata)
		if w, err := profile.Read(write(t, dir, "trace_view.json", trace), profile.Options{GroupSize: 2}); accepted(t, err) {
			checkWorkload(t, w)
		}
	})
}

// FuzzLaunchFile covers shell scripts, .env files and Kubernetes manifests, and the commands in them.
func FuzzLaunchFile(f *testing.F) {
	seed(f, samples(f, "scenarios/script/testdata/*.*")...)
	seed(f, `f() { local n=${1:-2}; export HCCL_BUFFSIZE=$((n * 100)); }; a=(x y {1..3}); f "${#a[@]}"
for h in a b; do ssh $h "HCCL_ALGO=${A/x/y} torchrun t.py" & done; case $1 in a) eval "unset HCCL_ALGO";; esac
[[ -n $X && ${X:1:2} == a* ]] || bash <<END
env -u B HCCL_IF_IP=$(hostname) mpirun -x HCCL_BUFFSIZE python t.py
END`, "PWD=/\nHCCL_BUFFSIZE=1 2\n")
	f.Fuzz(func(t *testing.T, text string) {
		result, err := check.Run(t.Context(), check.Request{Product: model.A3, Files: []check.File{{Name: "launch", Data: []byte(text)}}})
		if accepted(t, err) {
			checkEncodes(t, result)
		}
	})
}
