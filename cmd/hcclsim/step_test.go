package main

import (
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"hcclsim/internal/testenv"
)

const llamaScript = `torchrun --nnodes 2 --nproc_per_node 8 pretrain_gpt.py --tensor-model-parallel-size 4 --pipeline-model-parallel-size 2 \
  --num-layers 32 --hidden-size 4096 --ffn-hidden-size 11008 --num-attention-heads 32 --vocab-size 32000 --swiglu --bf16 \
  --untie-embeddings-and-output-weights --seq-length 4096 --micro-batch-size 1 --global-batch-size 64 --sequence-parallel \
  --use-flash-attn --use-fused-rmsnorm
`

// stepJSON spells out the documented keys, so that renaming one fails.
type stepJSON struct {
	Time      float64 `json:"time_us"`
	Low       float64 `json:"low_us"`
	High      float64 `json:"high_us"`
	Tokens    float64 `json:"tokens_per_s"`
	MemoryMiB int     `json:"memory_mib"`
	Parts     struct {
		Compute       float64 `json:"compute_us"`
		Communication float64 `json:"communication_us"`
		Bubble        float64 `json:"bubble_us"`
		Optimizer     float64 `json:"optimizer_us"`
		Hosts         float64 `json:"hosts_us"`
	} `json:"parts"`
	Memory struct {
		Verdict string `json:"verdict"`
		Stages  []struct {
			Weights int `json:"weights_mib"`
			Buffers int `json:"buffers_mib"`
		} `json:"stages"`
	} `json:"memory"`
}

func stepOf(t *testing.T, job, topology string, flags ...string) stepJSON {
	t.Helper()
	topo := writeFile(t, "topo.yaml", "servers: 2\n"+topology)
	out := decode[struct {
		Step *stepJSON `json:"step"`
	}](t, append([]string{"workload", job, "--topo", topo}, flags...)...)
	if out.Step == nil {
		t.Fatal("there is no step")
	}
	return *out.Step
}

func TestStepOfAScript(t *testing.T) {
	script := writeFile(t, "train.sh", llamaScript)
	for _, product := range []string{"a2", "a100"} {
		s := stepOf(t, script, "product: "+product)
		p := s.Parts
		if sum := p.Compute + p.Communication + p.Bubble + p.Optimizer + p.Hosts; math.Abs(sum/s.Time-1) > 1e-9 || s.Low >= s.Time || s.High <= s.Time {
			t.Errorf("%s: the parts or the range do not match the time: %+v", product, s)
		}
		if math.Abs(s.Tokens*s.Time/1e6-64*4096) > 1 {
			t.Errorf("%s: %v tokens/s is not the batch over the time", product, s.Tokens)
		}
		const weights = 6.738e9 * 2 / 8 / (1 << 20) // Llama 2 7B's, in bf16, on eight ranks
		if m := s.Memory; len(m.Stages) != 2 || math.Abs(float64(m.Stages[0].Weights)/weights-1) > 0.01 || m.Verdict != "fits" || s.MemoryMiB < 9*m.Stages[0].Weights {
			t.Errorf("%s: the memory is %+v, %d MiB in all", product, m, s.MemoryMiB)
		}
	}
}

func TestAWrittenJobKeepsItsStep(t *testing.T) {
	script, file := writeFile(t, "train.sh", llamaScript), filepath.Join(t.TempDir(), "job.yaml")
	succeed(t, "workload", script, "--topo", "a2-2x8.yaml", "--out", file)
	if direct, written := stepOf(t, script, "product: a2"), stepOf(t, file, "product: a2"); direct.Time != written.Time || direct.MemoryMiB != written.MemoryMiB {
		t.Errorf("the script gives %+v, and its YAML %+v", direct, written)
	}
}

func TestInputsReachTheStep(t *testing.T) {
	script := writeFile(t, "train.sh", llamaScript)
	usual := stepOf(t, script, "product: a2")
	costs := writeFile(t, "costs.yaml", "version: 2\nproduct: a2\ncosts:\n  hccs.efficiency: {value: 0.3}\n")
	if s := stepOf(t, script, "product: a2", "--costs", costs); s.Parts.Communication < 1.5*usual.Parts.Communication {
		t.Errorf("slow links give %v us of communication, against %v", s.Parts.Communication, usual.Parts.Communication)
	}
	if s := stepOf(t, script, "product: a2\nchip: 910B3"); s.Parts.Compute < 1.05*usual.Parts.Compute {
		t.Errorf("a chip with fewer cores computes for %v us, against %v", s.Parts.Compute, usual.Parts.Compute)
	}
	if s := stepOf(t, script, "product: a2\ndevice_memory: 12GiB"); s.Memory.Verdict != "does not fit" {
		t.Errorf("on a small device the verdict is %q", s.Memory.Verdict)
	}
	if s := stepOf(t, script, "product: a2", "--env", "HCCL_BUFFSIZE=1000"); s.Memory.Stages[0].Buffers < 4*usual.Memory.Stages[0].Buffers {
		t.Errorf("buffers five times as large take %d MiB", s.Memory.Stages[0].Buffers)
	}
	if s := stepOf(t, script, "product: a2", "--capture"); s.Parts.Communication >= usual.Parts.Communication {
		t.Errorf("captured calls take %v us, against %v", s.Parts.Communication, usual.Parts.Communication)
	}
	if s := stepOf(t, script, "product: a2", "--measured-step", "7500ms"); s.Time != 7.5e6 || s.High/s.Low >= usual.High/usual.Low || s.MemoryMiB != usual.MemoryMiB {
		t.Errorf("anchored on 7.5 s, the step is %+v", s)
	}
}

func TestStepComesFirstAndHasItsPictures(t *testing.T) {
	folder := filepath.Join(t.TempDir(), "report")
	text := succeed(t, "workload", writeFile(t, "train.sh", llamaScript), "--topo", "a2-2x8.yaml", "--report", folder)
	if lines := strings.Split(text, "\n"); !strings.HasPrefix(lines[2], "Step:") || !strings.HasPrefix(lines[3], "Memory: fits") || !strings.Contains(text, "`chip:`") {
		t.Error(text)
	}
	for file, want := range map[string]string{"step.svg": "pipeline bubble", "memory.svg": "activations", "index.html": "Compute costs", "data.csv": ",fits"} {
		if !strings.Contains(string(testenv.Must(os.ReadFile(filepath.Join(folder, file)))), want) {
			t.Errorf("%s lacks %q", file, want)
		}
	}
}

func TestAJobWithoutAStepSaysWhy(t *testing.T) {
	for want, args := range map[string][]string{
		"only of Megatron":         {"ddp-2x8"},
		"no compute costs for 910": {writeFile(t, "train.sh", llamaScript), "--topo", writeFile(t, "topo.yaml", "product: \"910\"\nservers: 2\n")},
	} {
		out := decode[struct {
			Step   *stepJSON `json:"step"`
			NoStep string    `json:"no_step"`
			Total  float64   `json:"total_us"`
		}](t, append([]string{"workload"}, args...)...)
		if out.Step != nil || out.Total <= 0 || !strings.Contains(out.NoStep, want) {
			t.Errorf("%v gives %+v", args, out)
		}
	}
}

func TestBadMeasuredStep(t *testing.T) {
	for line, want := range map[string]string{
		"llama3-70b-train --measured-step 40":   "with its unit",
		"llama3-70b-train --measured-step 0s":   "from 1ms",
		"llama3-70b-train --measured-step=-3s":  "from 1ms",
		"llama3-70b-train --measured-step 2day": "to 24h",
		"llama3-70b-train --measured-step 40ms": "peak rate",
		"ddp-2x8 --measured-step 3s":            "no estimate of the step",
	} {
		status, _, stderr := execute(strings.Fields("workload " + line)...)
		if status != exitUsage || !strings.Contains(stderr, want) || !strings.Contains(stderr, measuredStepFlag) {
			t.Errorf("%s: status %d, %q; want %d and %q", line, status, stderr, exitUsage, want)
		}
	}
}
