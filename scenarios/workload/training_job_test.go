package workload

import (
	"errors"
	"fmt"
	"reflect"
	"strings"
	"testing"

	"hcclsim/internal/input"
	"hcclsim/internal/testenv"
	"hcclsim/model"
)

func buildTraining(name, parallel, training string) (Workload, error) {
	text := fmt.Sprintf("{framework: mindspeed, model: %s, ranks: 64, parallel: {%s}, training: {sequence: 4096, global_batch: 256, %s}}", name, parallel, training)
	return testenv.Must(Parse("job.yaml", []byte(text))).Build(model.A2)
}

func TestAVariantEqualsItsOwnFile(t *testing.T) {
	for name, layouts := range map[string][][2]string{
		"llama-3-8b": {
			{"tp: 8, sp: true", ""},
			{"tp: 2, pp: 4, virtual_stages: 2, order: tp_pp_dp", "micro_batch: 2, recompute: true, recompute_layers: 3, recompute_per_stage: true"},
			{"pp: 2, cp: 4", "cp_algorithm: hybrid, ulysses: 2, stage_layers: [18, 16], padded_layers: 34, noop_layers: [0, 33], recompute_parts: [norm]"},
		},
		"qwen3-235b-a22b": {{"pp: 2, ep: 32", ""}, {"tp: 2, sp: true, ep: 16, etp: 1", ""}},
	} {
		for _, from := range layouts {
			for _, to := range layouts {
				want := testenv.Must(buildTraining(name, to[0], to[1]))
				job := testenv.Must(testenv.Must(buildTraining(name, from[0], from[1])).Training.With(want.Training.Layout))
				got := testenv.Must(job.Workload(job.PP / 2))
				if !reflect.DeepEqual(got.Communicators, want.Communicators) || !reflect.DeepEqual(job.Stages, want.Training.Stages) ||
					!reflect.DeepEqual(job.Layout, want.Training.Layout) || job.GlobalBatch != 256 {
					t.Errorf("%s, from %q to %q: %+v", name, from, to, job)
				}
			}
		}
	}
}

// A chunk is written as its layers: R if recomputed, a if only its activation function is, and else a dot.
func TestLayersOfEachChunk(t *testing.T) {
	const interleaved = "pp: 2, virtual_stages: 4"
	for _, c := range []struct{ parallel, training, want string }{
		{interleaved, "recompute: true, recompute_layers: 1", "R... R... R... R... | R... R... R... R..."},
		{interleaved, "recompute: true, recompute_layers: 5, recompute_per_stage: true", "RR.. R... R... R... | RR.. R... R... R..."},
		{"pp: 4", "recompute: true, recompute_layers: 2, recompute_parts: [activation], recompute_activation_layers: 3", "RRaaa... | RRaaa... | RRaaa... | RRaaa..."},
		{"pp: 4", "padded_layers: 36, noop_layers: [0, 33, 34, 35], recompute: true, recompute_layers: 2", "R....... | RR....... | RR....... | RR...."},
	} {
		job := testenv.Must(buildTraining("llama-3-8b", c.parallel, c.training)).Training
		var words []string
		var held int64
		for _, stage := range job.Stages {
			for _, chunk := range stage.Chunks {
				word := ""
				for _, l := range chunk.Layers {
					word += string(".Ra"[countIf(l.Recomputed, 1)+countIf(l.ActivationRecomputed, 2)])
				}
				words = append(words, word)
			}
			words, held = append(words, "|"), held+stage.Weights().Dense
		}
		if got := strings.Join(words[:len(words)-1], " "); got != c.want || held != 8_030_261_248 {
			t.Errorf("%s: %s with %d parameters, want %s", c.training, got, held, c.want)
		}
	}
}

// Each of 32 micro-batches makes 4 allreduces in each of 32 layers, and 2 more in each of the 8 that are recomputed.
func TestBlockRecomputationRepeatsOnlyItsLayersCalls(t *testing.T) {
	w := testenv.Must(buildTraining("llama-3-8b", "tp: 8", "recompute: true, recompute_layers: 8"))
	if got, want := w.Communicators[0].Traffic[0].Count, 32*(4*32+2*8); got != want {
		t.Errorf("%d calls, want %d", got, want)
	}
}

func TestImpossibleDegreesNameTheNearest(t *testing.T) {
	for _, c := range []struct{ parallel, training, problem, fix string }{
		{"tp: 16", "", "8 key and value heads", "use 8"},
		{"tp: 8, pp: 3", "", "the job has 64", "use pp 2 or 4, or run on 48 or 72 ranks"},
		{"tp: 8, dp: 4", "", "the job has 64", "use dp 8"},
		{"pp: 4, virtual_stages: 3", "", "32 layers", "make their product 8 or 16, or set `padded_layers: 36`"},
		{"tp: 8", "micro_batch: 3", "not a multiple", "240 or 264"},
		{"pp: 2", "padded_layers: 34, noop_layers: [1, 1]", "32 layers", "list each empty layer"},
	} {
		_, err := buildTraining("llama-3-8b", c.parallel, c.training)
		if fault, ok := errors.AsType[*input.Error](err); !ok || !strings.Contains(fault.Problem, c.problem) || !strings.Contains(fault.Fix, c.fix) {
			t.Errorf("%s, %s: %v", c.parallel, c.training, err)
		}
	}
}

func BenchmarkWith(b *testing.B) {
	job := testenv.Must(buildTraining("llama-3-70b", "tp: 8", "")).Training
	for b.Loop() {
		testenv.Must(job.With(Layout{TP: 4, PP: 4, VirtualStages: 2}))
	}
}
