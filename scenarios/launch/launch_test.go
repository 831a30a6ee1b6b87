package launch

import (
	"errors"
	"reflect"
	"slices"
	"strings"
	"testing"

	"hcclsim/internal/input"
	"hcclsim/internal/testenv"
	"hcclsim/model"
	"hcclsim/scenarios/workload"
)

const (
	serve = "vllm serve /m -tp 2 -dp 8 -ep --max-num-seqs 16 "
	train = "torchrun --nnodes 2 --nproc_per_node 16 pretrain_gpt.py --bf16 --seq-length 4096 --micro-batch-size 1 --global-batch-size 64 " +
		"--num-layers 8 --hidden-size 1024 --num-attention-heads 16 --vocab-size 32000 "
	served = "framework: vllm\nmodel: deepseek-v3\nfirst_ranks: true\n"
	shape  = "num_hidden_layers: 8, hidden_size: 1024, num_attention_heads: 16, vocab_size: 32000, tie_word_embeddings: true"
	gpt    = "framework: mindspeed\nranks: 32\nfirst_ranks: true\ndtype: bf16\nmodel_config: {intermediate_size: 4096, ungated: true, " + shape
	step   = "training: {sequence: 4096, micro_batch: 1, global_batch: 64, unfused: [attention, rope, loss], dropout: [attention, hidden]"
)

// commands pairs a command with the workload that someone would write for it.
var commands = []struct{ script, want string }{
	{serve + "--enforce-eager", served + "parallel: {tp: 2, dp: 8, ep: 16}\nserving: {phase: decode, max_num_seqs: 16, eager: true}"},
	{
		"python -m vllm.entrypoints.openai.api_server --model /m --tensor_parallel_size=4 --max-num-seqs 8 --max-num-batched-tokens 4K -cc.max_cudagraph_capture_size=8",
		served + "parallel: {tp: 4, dp: 1}\nserving: {phase: decode, max_num_seqs: 8, max_num_batched_tokens: 4096, largest_graph: 8}",
	},
	{
		serve + `-cc '{"cudagraph_capture_sizes": [8, 64]}' --speculative-config '{"num_speculative_tokens": 3}' ` +
			`--additional-config '{"enable_shared_expert_dp": true, "eplb_config": {"num_redundant_experts": 32}}'`,
		served + "parallel: {tp: 2, dp: 8, ep: 16}\nserving: {phase: decode, max_num_seqs: 16, graph_sizes: [8, 64], speculative_tokens: 3, " +
			"redundant_experts: 32, split_shared_expert: false}",
	},
	{
		"export VLLM_ASCEND_ENABLE_FUSED_MC2=1\n" + serve + `--max-num-batched-tokens 8192 --kv-transfer-config '{"kv_role": "kv_producer"}'`,
		served + "parallel: {tp: 2, dp: 8, ep: 16}\nserving: {phase: prefill, max_num_seqs: 16, max_num_batched_tokens: 8192, fused_mc2: true}",
	},
	{
		"DEEPEP_HCCL_BUFFSIZE=900 python3 -m sglang.launch_server --model-path /m --tp 16 --dp 4 --enable-dp-attention " +
			"--moe-a2a-backend deepep --max-running-requests 64 --chunked-prefill-size 8192",
		"framework: sglang\nmodel: deepseek-v3\nfirst_ranks: true\nparallel: {tp: 4, dp: 4, ep: 16}\nbuffers: {deepep_mb: 900}\n" +
			"serving: {phase: decode, max_num_seqs: 16, max_num_batched_tokens: 2048, deepep_mode: auto}",
	},
	{
		train + "--tensor-model-parallel-size 2 --sequence-parallel --pipeline-model-parallel-size 2 --num-layers-per-virtual-pipeline-stage 2 " +
			"--no-overlap-p2p-communication --use-distributed-optimizer --overlap-grad-reduce --recompute-granularity full --recompute-method uniform",
		gpt + "}\nparallel: {tp: 2, sp: true, pp: 2, virtual_stages: 2}\n" +
			step + ", no_pipeline_overlap: true, scheme: distributed-optimizer, overlap: [gradients], recompute: true}",
	},
	{
		train + "--pipeline-model-parallel-size 4 --decoder-first-pipeline-num-layers 1 --decoder-last-pipeline-num-layers 1 " +
			`--context-parallel-size 2 --context-parallel-algo ulysses_cp_algo --hccl-group-buffer "pp:16;tp:64" --hccl-group-buffer-adaptive`,
		gpt + "}\nparallel: {pp: 4, cp: 2}\nbuffers: {groups: {pp: 16}, adaptive: true}\n" + step + ", stage_layers: [1, 3, 3, 1], cp_algorithm: ulysses}",
	},
	{
		train + "--num-experts 8 --expert-model-parallel-size 4 --moe-layer-freq '[0]*2+([1]+[0])*3'",
		gpt + ", num_experts: 8, num_experts_per_tok: 2, moe_intermediate_size: 4096, mlp_only_layers: [0, 1, 3, 5, 7]}\nparallel: {ep: 4}\n" +
			step + ", dispatcher: allgather}",
	},
}

func lineOf(t *testing.T, text string, args ...string) *Line {
	t.Helper()
	s, err := ReadScript("job.sh", []byte(text+"\n"), args)
	if err != nil || len(s.Lines) != 1 {
		t.Fatalf("%s: %d commands, %v", text, len(s.Lines), err)
	}
	return s.Lines[0]
}

func onA3() Options {
	return Options{Product: model.A3, Model: new(testenv.Must(workload.OpenModel("deepseek-v3")))}
}

func TestCommandsAndTheirYAML(t *testing.T) {
	for _, c := range commands {
		job := testenv.Must(lineOf(t, c.script).Read(onA3()))
		direct, err := job.Build(model.A3, 0)
		if err != nil {
			t.Errorf("%s: %v", c.script, err)
			continue
		}
		want := testenv.Must(workload.Parse("job.sh", []byte(c.want)))
		want.Name, want.Source = "job", job.File.Source
		text := testenv.Must(job.YAML())
		if !reflect.DeepEqual(job.File, want) {
			t.Errorf("%s gives\n%s\nwant\n%s", c.script, text, c.want)
		}
		written, err := testenv.Must(workload.Parse("elsewhere/job.yaml", text)).Build(model.A3)
		if direct.Notes = direct.Notes[len(job.Remarks()):]; len(direct.Notes) == 0 {
			direct.Notes = nil
		}
		if err != nil || !reflect.DeepEqual(direct, written) {
			t.Errorf("%s and its YAML differ: %v\n%+v\n%+v", c.script, err, direct, written)
		}
	}
}

func TestFaultsNameTheFlag(t *testing.T) {
	for _, c := range []struct{ script, field, problem string }{
		{"vllm serve /m -tp $3", "--tensor-parallel-size", "not known"},
		{"vllm serve /m -tp four", "--tensor-parallel-size", "no number"},
		{"vllm serve /m -tp 3", "--tensor-parallel-size", "does not divide"},
		{serve + `--additional-config "{enable_fused_mc2: 1}"`, additional, "not plain JSON"},
		{serve + "--config absent.yaml", "--config", "was not read"},
		{"sglang serve /m --tp 16 --dp 3 --enable-dp-attention", "--dp-size", "does not divide"},
		{train + `--hccl-group-buffer "tp:128;ep_dp:400"`, groupBuffers, "stops the job"},
		{"python pretrain_gpt.py --num-layers 2 --hidden-size 8 --num-attention-heads 2", "--seq-length", "missing"},
	} {
		job, err := lineOf(t, c.script).Read(onA3())
		if err == nil {
			_, err = job.Build(model.A3, 0)
		}
		if fault, ok := errors.AsType[*input.Error](err); !ok || fault.Line != 1 || fault.Field != c.field || !strings.Contains(fault.Problem, c.problem) {
			t.Errorf("%s: got %v, want %s: %s", c.script, err, c.field, c.problem)
		}
	}
}

func TestUnknownWordsAndFlags(t *testing.T) {
	for script, unknown := range map[string]bool{
		"vllm serve $MODEL --port $PORT --served-model-name $1": false,
		"vllm serve /m --enforce-eager $EXTRA":                  true,
		"vllm serve /m --port 80 $EXTRA":                        true,
		`vllm serve /m "$@"`:                                    true,
	} {
		if err := lineOf(t, script).Unknown(); (err != nil) != unknown {
			t.Errorf("%s: %v", script, err)
		}
	}
	got := lineOf(t, serve+`--enable-dbo -dcp 1 --seed 1 --additional-config '{"finegrained_tp_config": {"lmhead_tensor_parallel_size": 8}}'`).NotUnderstood()
	if want := []string{"--enable-dbo", additional + ".finegrained-tp-config.lmhead-tensor-parallel-size"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
	if ranks := lineOf(t, "vllm serve /m -tp $2 -dp $1", "4", "2").Ranks(); ranks != 8 {
		t.Errorf("with arguments, %d ranks", ranks)
	}
}

func TestCommandOutranksConfig(t *testing.T) {
	config := testenv.WriteIn(t, t.TempDir(), "serve.yaml",
		"tensor_parallel_size: 8\ndata-parallel-size: 2\nenable-expert-parallel: true\nadditional-config:\n  enable_mc2_hierarchy_comm: true\n")
	f := testenv.Must(lineOf(t, "vllm serve /m -tp 4 --config "+config).Read(onA3())).File
	if f.Parallel != (workload.ParallelSpec{TP: 4, DP: 2, EP: 8}) || !f.Serving.MC2Hierarchy {
		t.Errorf("got %+v, %+v", f.Parallel, f.Serving)
	}
}

func TestGroupBufferNames(t *testing.T) {
	for value, want := range map[string][]model.Severity{
		"tp:128;pp:16,dp_cp:400":    nil,
		"tp:128;ep_dp:400;world:10": {model.Error, model.Error},
		"ep:400;exp:400":            {model.Note, model.Warning},
		"tp=128":                    {model.Error},
	} {
		_, findings := lineOf(t, train+adaptiveBuffers+" "+groupBuffers+" '"+value+"'").GroupBuffers()
		if !slices.EqualFunc(findings, want, func(f model.Finding, s model.Severity) bool { return f.Severity == s }) {
			t.Errorf("%s: %v", value, findings)
		}
	}
}

func FuzzRead(f *testing.F) {
	for _, c := range commands {
		f.Add(c.script)
	}
	options := onA3()
	f.Fuzz(func(t *testing.T, text string) {
		s, _ := ReadScript("job.sh", []byte(text), nil)
		for _, line := range s.Lines {
			job, err := line.Read(options)
			if !testenv.Accepted(t, err) {
				continue
			}
			if line.Serves() {
				job.Operators(model.A3, nil)
			}
			if _, err := job.Build(model.A3, 16); testenv.Accepted(t, err) {
				if _, err := workload.Parse("job.yaml", testenv.Must(job.YAML())); err != nil {
					t.Error(err)
				}
			}
		}
	})
}
