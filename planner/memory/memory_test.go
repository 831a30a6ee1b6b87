package memory

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"hcclsim/internal/testenv"
	"hcclsim/model"
	"hcclsim/model/env"
	"hcclsim/scenarios/workload"
	"hcclsim/topology"
)

var npu = Device{Memory: 64 * model.GiB}

func workloadOf(shape, parallel, training string) workload.Workload {
	text := fmt.Sprintf("{framework: mindspeed, %s, ranks: 64, parallel: {%s}, training: {sequence: 4096, global_batch: 256, %s}}", shape, parallel, training)
	return testenv.Must(testenv.Must(workload.Parse("job.yaml", []byte(text))).Build(model.A2))
}

func llama(parallel, training string) Memory {
	return Estimate(workloadOf("model: llama-3-8b", parallel, training).Training, npu, 0)
}

func near(got model.Bytes, want float64) bool { return math.Abs(float64(got)/want-1) < 1e-6 }

// The bytes for each parameter are those of Megatron's guide to its distributed optimizer.
func TestStaticMemory(t *testing.T) {
	const parameters = 8_030_261_248
	for training, each := range map[string]float64{
		"": 18, "gradients: bf16": 20, "scheme: distributed-optimizer": 6 + 12.0/64, "scheme: distributed-optimizer, gradients: bf16": 4 + 16.0/64,
		"scheme: distributed-optimizer, reuse_fp32: true": 6 + 10.0/64,
	} {
		if got := llama("", training).Peak().Static(); !near(got, each*parameters) {
			t.Errorf("%q: %v bytes for each parameter, want %v", training, float64(got)/parameters, each)
		}
	}
}

// Korthikanti et al. (arXiv 2205.05198, table 2) give a GPT layer's activations, in bytes for each element of its input.
func TestALayerKeepsWhatThePaperSays(t *testing.T) {
	const (
		gpt    = "model_config: {num_hidden_layers: 2, hidden_size: 2048, intermediate_size: 8192, ungated: true, num_attention_heads: 16, vocab_size: 1024}"
		scores = 5.0 * 16 * 4096 / 2048
	)
	for _, c := range []struct {
		parallel, training string
		want               float64
	}{
		{"", "", 34 + scores},
		{"tp: 4", "", 10 + (24+scores)/4},
		{"tp: 4, sp: true", "", (34 + scores) / 4},
		{"tp: 4, sp: true", "recompute_parts: [attention]", 34.0 / 4},
		{"tp: 4", "recompute: true", 2},
	} {
		job := workloadOf(gpt, c.parallel, "unfused: [attention], dropout: [attention, hidden], "+c.training).Training
		if got := newSizes(job).kept(job.Stages[0].Chunks[0].Layers[0]) / (4096 * 2048); got != c.want {
			t.Errorf("%s, %s: %v, want %v", c.parallel, c.training, got, c.want)
		}
	}
}

// The replay lists each pass of the schedule, as Megatron's table of micro-batches and chunks does.
func TestInFlightEqualsAReplay(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 500 {
		pp, chunks := 2+random.IntN(6), 1+random.IntN(4)
		job := &workload.TrainingJob{MicroBatches: pp * (1 + random.IntN(6)), Layout: workload.Layout{PP: pp, VirtualStages: chunks}}
		kept, stage := make([]float64, chunks), random.IntN(pp)
		var order []int
		for range job.MicroBatches / pp {
			for chunk := range kept {
				kept[chunk] = float64(1 + random.IntN(3))
				order = append(order, slices.Repeat([]int{chunk}, pp)...)
			}
		}
		var held, want float64
		for i, chunk := range order {
			held += kept[chunk]
			if want = max(want, held); i >= job.Warmup(stage) {
				held -= kept[chunks-1-order[i-job.Warmup(stage)]]
			}
		}
		if got := (sizes{TrainingJob: job}).inFlight(stage, kept); got != want {
			t.Fatalf("stage %d of %d, %d micro-batches of %v: %v, want %v", stage, pp, job.MicroBatches, kept, got, want)
		}
	}
}

func TestWhatSavesMemory(t *testing.T) {
	const layout = "tp: 2, pp: 4"
	for _, c := range [][2]string{
		{"", "recompute: true, recompute_layers: 2"}, {"recompute: true, recompute_layers: 2", "recompute: true"},
		{"", "recompute_parts: [activation], recompute_activation_layers: 1"}, {"", "recompute_parts: [norm]"},
		{"", "swap: [attention]"}, {"", "swap: [optimizer]"}, {"", "stage_layers: [7, 8, 9, 8]"}, {"", "trainable_parameters: 1e7"},
		{"micro_batch: 2", ""}, {"unfused: [norm]", ""}, {"unfused: [swiglu]", ""}, {"unfused: [attention]", ""},
	} {
		if more, less := llama(layout, c[0]).Stages[0], llama(layout, c[1]).Stages[0]; less.Total >= more.Total {
			t.Errorf("%q needs %v, and %q %v", c[0], more.Total, c[1], less.Total)
		}
	}
	m := llama(layout, "")
	if m.Fullest != 0 || m.Stages[0].Logits != 0 || m.Stages[3].Logits == 0 || m.Stages[1].Activations <= m.Stages[2].Activations {
		t.Errorf("the first stage should be the fullest, and only the last have logits: %+v", m.Stages)
	}
}

func TestVerdicts(t *testing.T) {
	w := workloadOf("model: llama-3-8b", "tp: 2, pp: 4", "")
	peak := Estimate(w.Training, npu, 0).Peak()
	for size, want := range map[model.Bytes]Verdict{peak.High: Fits, peak.High - 1: Tight, peak.Low: Tight, peak.Low - 1: DoesNotFit, 0: NotChecked} {
		if got := Estimate(w.Training, Device{Memory: size}, 0).Verdict; got != want {
			t.Errorf("%v to %v in %v: %s, want %s", peak.Low, peak.High, size, got, want)
		}
	}
	if plain, adapters := llama("", "").Verdict, llama("", "unmodelled: [--lora-r]").Verdict; plain != DoesNotFit || adapters != NotChecked {
		t.Errorf("144 GB: %s, and with a saving that is not modelled: %s", plain, adapters)
	}
}

// The job has tp, pp, dp_cp, dp, mp and world.
func TestBuffers(t *testing.T) {
	w := workloadOf("model: llama-3-8b, buffers: {groups: {tp: 50}}", "tp: 2, pp: 4", "")
	if got := Buffers(w, model.A2, env.Settings{BuffSize: 100 * model.MiB}); got != (101+5*201)*model.MiB {
		t.Errorf("got %v", got)
	}
}

func TestDeviceOf(t *testing.T) {
	for text, want := range map[string]Device{
		"product: a3": npu, "{product: a2, chip: 910B4}": {Memory: 32 * model.GiB}, "product: 950dt": {},
		"{product: a2, chip: 910B4, device_memory: 64 GB}": {64 * model.GiB, true},
	} {
		if got := DeviceOf(testenv.Must(topology.Build(testenv.Must(topology.Parse("topo.yaml", []byte(text)))))); got != want {
			t.Errorf("%s: %+v, want %+v", text, got, want)
		}
	}
	if _, err := topology.Build(testenv.Must(topology.Parse("topo.yaml", []byte("{product: a2, device_memory: 64}")))); err == nil {
		t.Error("a device of 64 bytes is accepted")
	}
}

func BenchmarkEstimate(b *testing.B) {
	job := workloadOf("model: llama-3-70b", "tp: 8, pp: 4, virtual_stages: 4", "").Training
	for b.Loop() {
		Estimate(job, npu, 0)
	}
}
