package workload

import (
	"errors"
	"math/rand/v2"
	"reflect"
	"regexp"
	"strings"
	"testing"

	"gopkg.in/yaml.v3"

	"hcclsim/internal/input"
	"hcclsim/internal/testenv"
	"hcclsim/model"
	"hcclsim/scenarios"
)

func parseWorkload(file string, data []byte, product model.Product) (Workload, error) {
	f, err := Parse(file, data)
	if err != nil {
		return Workload{}, err
	}
	return f.Build(product)
}

func TestAFileWrittenBackGivesTheSameWorkload(t *testing.T) {
	texts := append(testenv.Samples(t, "scenarios/workloads/*.yaml"),
		"{ranks: 8, groups: {z: {size: 2}, '4': {size: 4, buffer_mb: 9}}, calls: [{op: reduce, size: 1K, dtype: int8, group: z}]}",
		"{framework: megatron, model: llama-3-8b, parallel: {pp: 2, dp: 2}, stage: 0, training: {sequence: 8}, buffers: {groups: {dp_cp: 9}}}")
	for _, text := range texts {
		f := testenv.Must(Parse("job.yaml", []byte(text)))
		want, written := testenv.Must(f.Build(model.A3)), testenv.Must(yaml.Marshal(f))
		if got, err := parseWorkload("job.yaml", written, model.A3); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%s\nis written as\n%s\nwhich gives another workload, or %v", text, written, err)
		}
	}
}

func TestAFileFilledByAProgramIsCheckedToo(t *testing.T) {
	f := File{Framework: Megatron, Model: "llama-3-8b", Parallel: ParallelSpec{DP: 8}, Training: &TrainingSpec{Sequence: 8}}
	if w, err := f.Build(model.A3); err != nil || w.Ranks != 8 {
		t.Errorf("got %d ranks, %v", w.Ranks, err)
	}
	f.Training.NoSync = true
	if _, err := f.Build(model.A3); err == nil || !strings.Contains(err.Error(), "training.no_sync: has no effect") {
		t.Errorf("got %v", err)
	}
}

func TestBadWorkloadsNameTheirCause(t *testing.T) {
	const (
		llama = "framework: megatron\nmodel: llama-3-8b\n"
		step  = "\ntraining: {sequence: 4096}"
		qwen  = "framework: vllm\nmodel: qwen3-30b-a3b\n"
		pass  = "\nserving: {phase: decode, max_num_seqs: 8}"
	)
	for _, c := range [][2]string{
		{"", "job.yaml:1: is not a workload"},
		{qwen + "topology: a3.yaml\nparallel: {dp: 48, ep: 48}" + pass, "parallel.ep: 48 does not divide the 128 experts"},
		{"version: 2\ncalls: []", ":1: version: is newer"},
		{"ranks: 8\ncalls: []", "makes no collective call"},
		{"calls: [{op: allreduce, size: 1M}]", "ranks: is missing"},
		{"ranks: 8\ncalls:\n- {op: alreduce, size: 1M}", `:3: calls[0].op: unknown`},
		{"ranks: 8\ncalls:\n- {op: allreduce}", "calls[0].size: is missing"},
		{"ranks: 8\ncalls:\n- {op: allreduce, size: 1M, group: 3}", "do not fill the job's 8 ranks"},
		{"ranks: 8\ngroups: {data: {size: 4}}\ncalls:\n- {op: allreduce, size: 1M, group: date}", `did you mean "data"`},
		{"ranks: 8\ncalls:\n- {op: allreduce, size: 1M, hidden: 2}", "more than the count of 1"},
		{"ranks: 8\nmodel: llama-3-8b\ncalls: []", ":2: model: describes a job"},
		{"topology: a9\ncalls: []", ":1: topology: unknown topology"},
		{"framework: megatron\nmodel: llama3-8b\nranks: 8" + step, `:2: model: unknown config.json file or built-in model "llama3-8b"; did you mean "llama-3-8b"`},
		{llama + "parallel: {tp: 8, pp: 4, dp: 3}\nranks: 64" + step, ":3: parallel: tp 8 x cp 1 x pp 4 x dp 3 is 96 ranks, but the job has 64"},
		{llama + "parallel: {tp: 8, pp: 3}\ntopology: a2" + step, "but the job has 64"},
		{llama + "parallel: {tp: 3}" + step, "parallel.tp: 3 does not divide the 32 attention heads"},
		{llama + "parallel: {tp: 16}" + step, "8 key and value heads"},
		{llama + "parallel: {pp: 5}" + step, "padded_layers: 35"},
		{llama + "parallel: {dp: 4, ep: 2}" + step, "the model has no experts"},
		{llama + "parallel: {cp: 2}" + step, "training.cp_algorithm: is missing"},
		{llama + "parallel: {pp: 2}\nstage: 2" + step, "use at most 1"},
		{llama + "ranks: 8\ntraining: {sequence: 8, global_batch: 12}", "not a multiple of micro_batch 1 x dp 8"},
		{llama + "ranks: 8\ntraining: {sequence: 8, scheme: zero2}", "framework: deepspeed"},
		{llama + "ranks: 8\ntraining: {sequence: 8, no_sync: true}", "has no effect on megatron's ddp"},
		{llama + "ranks: 8\ntraining: {sequence: 8, bucket_mb: 50}", "only when it overlaps"},
		{llama + "ranks: 8\nbuffers: {groups: {dpcp: 50}}" + step, `did you mean "dp_cp"`},
		{llama + "ranks: 8" + pass, "serving: does not go with megatron"},
		{llama + step, "the job has one rank"},
		{qwen + "parallel: {tp: 4, dp: 4, ep: 8}" + pass, "use 16"},
		{qwen + "parallel: {tp: 4}\nbuffers: {groups: {tp: 50}}" + pass, "cannot be set in vllm"},
		{qwen + "parallel: {tp: 4}\nserving: {phase: prefill}", "max_num_batched_tokens: is missing"},
	} {
		_, err := parseWorkload("job.yaml", []byte(c[0]), model.A3)
		if fault, ok := errors.AsType[*input.Error](err); !ok || fault.Fix == "" || !strings.Contains(err.Error(), c[1]) {
			t.Errorf("%q: got %v, want %q", c[0], err, c[1])
		}
	}
}

func TestMistypedNumbersGiveAWorkloadOrAnInputError(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	number := regexp.MustCompile(`: \d+\b`)
	typos := []string{"0", "1", "2", "3", "7", "64", "-1", "1.5", "x", "", "2147483646"}
	for _, name := range Names() {
		original, err := scenarios.Jobs().ReadFile("workloads/" + name + ".yaml")
		if err != nil {
			t.Fatal(err)
		}
		for range 60 {
			text := number.ReplaceAllStringFunc(string(original), func(kept string) string {
				if random.IntN(4) > 0 {
					return kept
				}
				return ": " + typos[random.IntN(len(typos))]
			})
			w, err := parseWorkload(name, []byte(text), model.A3)
			if _, ok := errors.AsType[*input.Error](err); !ok && (err != nil || len(w.Communicators) == 0) {
				t.Fatalf("%s\ngave %v", text, err)
			}
		}
	}
}
