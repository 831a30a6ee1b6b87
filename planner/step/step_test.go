package step

import (
	"errors"
	"fmt"
	"math"
	"testing"

	"hcclsim/internal/input"
	"hcclsim/internal/testenv"
	"hcclsim/model"
	"hcclsim/planner/predict"
	"hcclsim/scenarios/workload"
	"hcclsim/topology"
)

func estimatorOn(topo string) *Estimator {
	return New(testenv.Must(topology.Build(testenv.Must(topology.Parse("topo.yaml", []byte(topo))))), Options{})
}

const fourServers = "{product: a2, servers: 4}"

func workloadOf(ranks int, name, parallel, training string) workload.Workload {
	text := fmt.Sprintf("{framework: mindspeed, model: %s, ranks: %d, parallel: {%s}, training: {sequence: 4096, global_batch: %d, %s}}", name, ranks, parallel, 2*ranks, training)
	return testenv.Must(testenv.Must(workload.Parse("job.yaml", []byte(text))).Build(model.A2))
}

func llama(parallel, training string) *workload.TrainingJob {
	return workloadOf(32, "llama-3-8b", parallel, training).Training
}

func near[T ~float64](got, want T, tolerance float64) bool {
	return math.Abs(float64(got/want-1)) <= tolerance
}

func sumOf(p Parts) model.Time {
	sum := p.Compute + p.Bubble + p.Optimizer + p.Hosts
	for _, c := range p.Communicators {
		sum += c.Time
	}
	return sum
}

func TestOptionsMoveTheirOwnPart(t *testing.T) {
	e := estimatorOn(fourServers)
	compute, communication := func(s Step) model.Time { return s.Parts.Compute }, func(s Step) model.Time { return s.Parts.Communication }
	bubble, optimizer := func(s Step) model.Time { return s.Parts.Bubble }, func(s Step) model.Time { return s.Parts.Optimizer }
	const layout, sharded = "tp: 4, pp: 2, sp: true", "scheme: distributed-optimizer"
	for _, c := range []struct {
		name           string
		slower, faster *workload.TrainingJob
		part           func(Step) model.Time
	}{
		{"interleaving", llama(layout, ""), llama(layout+", virtual_stages: 4", ""), bubble},
		{"a lighter last stage", llama("pp: 4", ""), llama("pp: 4", "stage_layers: [9, 9, 9, 5]"), compute},
		{"no recomputation", llama(layout, "recompute: true, recompute_layers: 4"), llama(layout, ""), compute},
		{"less recomputation", llama(layout, "recompute: true"), llama(layout, "recompute: true, recompute_layers: 4"), communication},
		{"fused attention", llama(layout, "unfused: [attention]"), llama(layout, ""), compute},
		{"a window", llama(layout, ""), llama(layout, "window: 512"), compute},
		{"MC2", llama(layout, ""), llama(layout, "tp_overlap: mc2"), communication},
		{"overlapped gradients", llama(layout, ""), llama(layout, "overlap: [gradients]"), communication},
		{"overlapped parameters", llama(layout, sharded), llama(layout, sharded+", overlap: [parameters]"), communication},
		{"overlapped messages", llama(layout+", virtual_stages: 2", "no_pipeline_overlap: true"), llama(layout+", virtual_stages: 2", ""), communication},
		{"a sharded optimizer", llama(layout, ""), llama(layout, sharded), optimizer},
	} {
		slower, faster := testenv.Must(e.Estimate(t.Context(), c.slower)), testenv.Must(e.Estimate(t.Context(), c.faster))
		if c.part(faster) >= c.part(slower) || faster.Time >= slower.Time {
			t.Errorf("%s: from %+v to %+v", c.name, slower, faster)
		}
		if sketch := testenv.Must(e.Sketch(t.Context(), c.faster)); !near(sketch.Time, faster.Time, 0.03) || !near(sumOf(faster.Parts), faster.Time, 1e-12) {
			t.Errorf("%s: %v, sketched as %v, with parts of %v", c.name, faster.Time, sketch.Time, sumOf(faster.Parts))
		}
	}
}

// Llama 3 8B multiplies by 7.505e9 weights, and a causal token of 4,096 attends to 2,048 keys in each of 32 layers.
func TestMFU(t *testing.T) {
	s := testenv.Must(estimatorOn(fourServers).Estimate(t.Context(), llama("tp: 2, sp: true", "recompute: true")))
	seconds := float64(s.Time / model.Second)
	if want := 64 * 4096 * (6*7.505e9 + 12*32*4096*2048) / (seconds * 32 * 353.9e12); !near(s.MFU, want, 1e-3) || !near(s.TokensPerSecond, 64*4096/seconds, 1e-12) {
		t.Errorf("MFU %v and %v tokens/s in %v, want an MFU of %v", s.MFU, s.TokensPerSecond, s.Time, want)
	}
}

func TestASlowerChipSlowsOnlyCompute(t *testing.T) {
	j := llama("pp: 4", "")
	usual := testenv.Must(estimatorOn(fourServers).Estimate(t.Context(), j))
	slow := testenv.Must(estimatorOn("{product: a2, servers: 4, chip: Ascend910B4}").Estimate(t.Context(), j))
	if ratio := slow.Parts.Compute / usual.Parts.Compute; ratio < 1.2 || ratio > 353.9/245.8 || slow.Parts.Optimizer != usual.Parts.Optimizer {
		t.Errorf("a 910B4 has %+v, and the default %+v", slow.Parts, usual.Parts)
	}
}

func TestAnchor(t *testing.T) {
	e := estimatorOn(fourServers)
	own, other := testenv.Must(e.Estimate(t.Context(), llama("tp: 8", ""))), testenv.Must(e.Estimate(t.Context(), llama("tp: 4", "")))
	anchor := NewAnchor(own, 1.2*own.Time)
	a, b := anchor.Apply(own), anchor.Apply(other)
	if a.Time != anchor.Measured || a.Evidence != predict.Calibrated || !near(b.Time, 1.2*other.Time, 1e-12) || !near(sumOf(b.Parts), b.Time, 1e-12) {
		t.Errorf("anchored on %+v: %+v and %+v", anchor, a, b)
	}
	if a.High/a.Low >= b.High/b.Low || b.High/b.Low >= other.High/other.Low || !near(sumOf(other.Parts), other.Time, 1e-12) {
		t.Errorf("the ranges are %v, %v and, without the anchor, %v", a.Estimate, b.Estimate, other.Estimate)
	}
	if anchor.Surprising || !NewAnchor(own, 5*own.Time).Surprising {
		t.Error("only a run far outside the range is surprising")
	}
}

func TestJobsWithoutAStep(t *testing.T) {
	for topo, j := range map[string]*workload.TrainingJob{
		fourServers:                    nil,
		"{product: a2, servers: 2}":    llama("tp: 8", ""),
		"{product: '910', servers: 4}": llama("tp: 8", ""),
		"{product: a2, servers: 8}":    llama("pp: 4, virtual_stages: 2", "micro_batch: 4"),
	} {
		_, err := estimatorOn(topo).Estimate(t.Context(), j)
		if _, refused := errors.AsType[*input.Error](err); !refused {
			t.Errorf("%s: %v", topo, err)
		}
	}
}

// BenchmarkSketches is a search's work on 1,024 ranks, from an empty cache.
func BenchmarkSketches(b *testing.B) {
	base := workloadOf(1024, "llama-3-70b", "tp: 8, pp: 8, sp: true", "scheme: distributed-optimizer, micro_batch: 1").Training
	for b.Loop() {
		e := estimatorOn("{product: a2, servers: 128}")
		for i := range 4 * 5 * 2 * 2 * 4 * 10 {
			l := workload.Layout{TP: 1 << (i % 4), PP: 1 << (i / 4 % 5), PipelineFirst: i/20%2 == 1, MicroBatch: 1 + i/40%2, SP: true}
			l.VirtualStages, l.Recompute = []int{1, 2, 5, 10}[i/80%4], workload.Recompute{Full: i >= 320, Layers: i / 320}
			if j, err := base.With(l); err == nil && e.Unmodelled(j) == "" {
				testenv.Must(e.Sketch(b.Context(), j))
			}
		}
	}
}
