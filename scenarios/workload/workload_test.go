package workload

import (
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"hcclsim/model"
	"hcclsim/scenarios"
)

func described(t *testing.T, product model.Product, text string) Workload {
	t.Helper()
	w, err := parseWorkload("job.yaml", []byte(text), product)
	if err != nil {
		t.Fatal(err)
	}
	return w
}

func shipped(t *testing.T, name string) Workload {
	t.Helper()
	w, embedded, err := Open(name, model.Generic)
	if err != nil || !embedded {
		t.Fatalf("%s: embedded %v, error %v", name, embedded, err)
	}
	return w
}

func communicatorNamed(t *testing.T, w Workload, name string) Communicator {
	t.Helper()
	i := slices.IndexFunc(w.Communicators, func(c Communicator) bool { return c.Name == name })
	if i < 0 {
		t.Fatalf("no group %s among %q", name, summary(w))
	}
	return w.Communicators[i]
}

// summary has a line for each group, op and size, leaving out single numbers. Sizes above 100 MiB are rounded.
func summary(w Workload, only ...string) []string {
	var lines []string
	for _, c := range w.Communicators {
		merged := groupBuilder{}
		for _, traffic := range c.Traffic {
			traffic.Source = ""
			if traffic.Call.Bytes > 4 && (len(only) == 0 || slices.Contains(only, c.Name)) {
				merged.record(traffic)
			}
		}
		for _, traffic := range merged.Traffic {
			mib := float64(traffic.Call.Bytes) / float64(model.MiB)
			if mib > 100 {
				mib = math.Round(mib)
			}
			line := fmt.Sprintf("%s %d:%d %d %s %.4f", c.Name, c.Size, c.Stride, traffic.Count, traffic.Call.Op, mib)
			line = strings.TrimSuffix(strings.TrimRight(line, "0"), ".")
			if traffic.Hidden > 0 {
				line += fmt.Sprintf(" hidden %d", traffic.Hidden)
			}
			if traffic.Call.IsMoEKernel() {
				line += " kernel"
			}
			lines = append(lines, line)
		}
	}
	return lines
}

func wantLines(t *testing.T, got []string, want ...string) {
	t.Helper()
	if !slices.Equal(got, want) {
		t.Errorf("got\n\t%s\nwant\n\t%s", strings.Join(got, "\n\t"), strings.Join(want, "\n\t"))
	}
}

func bufferLines(w Workload) []string {
	var lines []string
	for _, c := range w.Communicators {
		lines = append(lines, fmt.Sprintf("%s %d", c.Name, c.Buffer.Size/model.MiB))
	}
	return lines
}

func wantGradients(t *testing.T, w Workload, group string, parameters model.Bytes) {
	t.Helper()
	traffic := communicatorNamed(t, w, group).Traffic
	if traffic[0].Call.Bytes != 4*parameters || traffic[1].Call.Bytes != 2*parameters {
		t.Errorf("%s moves %d and %d bytes, want those of %d parameters", group, traffic[0].Call.Bytes, traffic[1].Call.Bytes, parameters)
	}
}

func TestLlamaTrainingExample(t *testing.T) {
	w := shipped(t, "llama3-70b-train")
	wantLines(t, summary(w),
		"tp 8:1 7680 allgather 128 hidden 2560", "tp 8:1 5120 reducescatter 128 hidden 2560",
		"pp 4:16 128 sendrecv 16",
		"dp_cp 2:8 1 reducescatter 8161", "dp_cp 2:8 1 allgather 4081")
	wantGradients(t, w, "dp_cp", 2_139_422_720)
	wantLines(t, bufferLines(w), "tp 0", "pp 0", "dp_cp 0", "dp 0", "mp 0", "world 0")
	if w.Ranks != 64 || w.RuleOfThumb != 128*model.MiB || !strings.Contains(strings.Join(w.Notes, "\n"), "tp 128, pp 16") {
		t.Errorf("%d ranks, rule of thumb %s, notes %q", w.Ranks, w.RuleOfThumb, w.Notes)
	}
}

func TestQwenTrainingExample(t *testing.T) {
	w := shipped(t, "qwen3-235b-train.yaml")
	wantLines(t, summary(w),
		"ep 32:1 1536 alltoallv 256 hidden 1536",
		"pp_next 4:64 48 sendrecv 32 hidden 48", "pp_previous 4:64 48 sendrecv 32 hidden 48",
		"dp_cp 64:1 3 reducescatter 2192 hidden 3", "dp_cp 64:1 3 allgather 1096 hidden 3",
		"ep_dp 2:32 3 reducescatter 2304 hidden 3", "ep_dp 2:32 3 allgather 1152 hidden 3")
	wantGradients(t, w, "dp_cp", 1_724_061_696/3) // each virtual stage has its own buffer
	wantGradients(t, w, "ep_dp", 1_811_939_328/3)
}

func TestDeepSeekServingExample(t *testing.T) {
	decode := shipped(t, "deepseek-v3-decode")
	wantLines(t, summary(decode), "mc2 32:1 58 alltoallv 3.5 kernel", "mc2 32:1 58 alltoallv 7 kernel")
	wantLines(t, bufferLines(decode), "mc2 0", "ep 200")
	tokens, _ := decode.MoE.Serving.Tokens("a3-v2")
	if m := decode.MoE; tokens != 64 || m.Hidden != 7168 || m.Experts != 256 || m.TopK != 8 || m.EP != 32 || m.Communicator != "mc2" {
		t.Errorf("got %+v", m)
	}
	prefill := shipped(t, "deepseek-v3-prefill")
	wantLines(t, summary(prefill),
		"tp 8:1 123 allreduce 112", "tp 8:1 58 allgather 112", "ep 16:1 58 alltoallv 56", "ep 16:1 58 alltoallv 112")
	wantLines(t, bufferLines(prefill), "tp 200", "mc2 0", "ep 200")
}

func TestShippedWorkloadsFillTheirTopologies(t *testing.T) {
	for _, name := range Names() {
		w := shipped(t, name)
		spec, _, err := scenarios.OpenTopology(w.Topology)
		if err != nil {
			t.Fatal(err)
		}
		if perServer := map[model.Product]int{model.A2: 8, model.A3: 16}[spec.Product]; spec.Servers*perServer != w.Ranks {
			t.Errorf("%s has %d ranks on %d servers", name, w.Ranks, spec.Servers)
		}
	}
}

func TestListedCalls(t *testing.T) {
	w := described(t, model.A2, `
ranks: 16
groups:
  tp: {size: 8, buffer_mb: 64}
  checkpoint: {size: 16}
calls:
  - {op: allgather, size: 32MiB, count: 10, hidden: 4, group: tp}
  - {op: allreduce, size: 25MiB, group: "2:8", dtype: fp32}
  - {op: allreduce, size: 25MiB, group: "2:8", dtype: fp32}
  - {op: broadcast, size: 1MiB}
  - {op: reduce, size: 1MiB, group: 16}`)
	wantLines(t, summary(w),
		"world 16:1 1 broadcast 1", "world 16:1 1 reduce 1", "tp 8:1 10 allgather 32 hidden 4", "group_2_8 2:8 2 allreduce 25")
	wantLines(t, bufferLines(w), "world 0", "tp 64", "checkpoint 0", "group_2_8 0")
	if groups := communicatorNamed(t, w, "group_2_8").Groups; len(groups) != 8 || !slices.Equal(groups[3], []int{3, 11}) {
		t.Errorf("got %v", groups)
	}
}

func TestFilesAreFoundBesideTheWorkload(t *testing.T) {
	directory := t.TempDir()
	for name, text := range map[string]string{
		"job.yaml":     "topology: cluster.yaml\nframework: vllm\nmodel: .\nparallel: {tp: 4}\nserving: {phase: decode, max_num_seqs: 8}",
		"cluster.yaml": "product: a2\nservers: 1",
		"config.json":  `{"hidden_size": 1024, "num_hidden_layers": 2, "num_attention_heads": 8, "intermediate_size": 4096, "vocab_size": 65536}`,
	} {
		if err := os.WriteFile(filepath.Join(directory, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	w, embedded, err := Open(filepath.Join(directory, "job.yaml"), model.Generic)
	if err != nil || embedded || w.Ranks != 8 || w.Topology != filepath.Join(directory, "cluster.yaml") {
		t.Fatalf("got %+v, embedded %v, error %v", w, embedded, err)
	}
	wantLines(t, summary(w), "tp 4:1 5 allreduce 0.0156", "tp 4:1 1 allgather 1")
}

func TestTheManualsWorkloadsAreValid(t *testing.T) {
	manual, err := os.ReadFile("../../docs/files.md")
	if err != nil {
		t.Fatal(err)
	}
	var examples int
	for _, block := range strings.Split(string(manual), "```yaml\n")[1:] {
		text, _, _ := strings.Cut(block, "```")
		if !strings.HasPrefix(text, "product:") && !strings.Contains(text, "transfers:") { // a topology, or a schedule
			described(t, model.A3, text)
			examples++
		}
	}
	if examples == 0 {
		t.Error("found no examples")
	}
}
