package layout

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"hcclsim/internal/input"
	"hcclsim/internal/testenv"
	"hcclsim/model"
	"hcclsim/planner/job"
	"hcclsim/planner/memory"
	"hcclsim/planner/step"
	"hcclsim/scenarios/launch"
	"hcclsim/topology"
)

const (
	common   = " --swiglu --bf16 --untie-embeddings-and-output-weights --use-flash-attn --micro-batch-size 1 --attention-dropout 0 --hidden-dropout 0"
	llama7B  = "--num-layers 32 --hidden-size 4096 --ffn-hidden-size 11008 --num-attention-heads 32 --vocab-size 32000 --seq-length 4096" + common
	qwen72B  = "--num-layers 80 --hidden-size 8192 --ffn-hidden-size 29568 --num-attention-heads 64 --group-query-attention --num-query-groups 8 --vocab-size 152064 --seq-length 8192" + common
	sharded  = " --use-distributed-optimizer --overlap-grad-reduce"
	allAgain = " --recompute-granularity full --recompute-method uniform --recompute-num-layers 1"
)

func degrees(tp, pp, globalBatch int) string {
	return fmt.Sprintf(" --tensor-model-parallel-size %d --pipeline-model-parallel-size %d --global-batch-size %d --sequence-parallel", tp, pp, globalBatch)
}

func clusterOf(topo string) *topology.Cluster {
	return testenv.Must(topology.Build(testenv.Must(topology.Parse("topo.yaml", []byte(topo)))))
}

func requestOn(cluster *topology.Cluster, script string) Request {
	line := testenv.Must(launch.ReadScript("train.sh", []byte(script), nil)).Lines[0]
	w := testenv.Must(testenv.Must(line.Read(launch.Options{Product: cluster.Product()})).Build(cluster.Product(), cluster.Ranks()))
	return Request{Request: job.Request{Workload: w, Cluster: cluster}, Estimator: step.New(cluster, step.Options{}), Script: line}
}

func onA2(servers int, flags string) Request {
	return requestOn(clusterOf(fmt.Sprintf("{product: a2, servers: %d}", servers)), "torchrun pretrain_gpt.py "+flags)
}

func searched(t testing.TB, request Request) *Result {
	t.Helper()
	return testenv.Must(Search(t.Context(), request))
}

func TestShortlistFitsAndDiffers(t *testing.T) {
	r := searched(t, onA2(4, llama7B+sharded+allAgain+degrees(8, 4, 64)))
	if len(r.Shortlist) != UsualTop || r.Advice != Change || r.Shortfall != nil {
		t.Fatalf("%d layouts, advice %q, shortfall %v", len(r.Shortlist), r.Advice, r.Shortfall)
	}
	seen := map[string]bool{}
	for i, e := range r.Shortlist {
		d := e.Layout
		if !e.fits() || seen[d.String()] || d.TP*d.PP*d.CP*d.DP != 32 || i > 0 && e.Time < r.Shortlist[i-1].Time {
			t.Errorf("entry %d is %v, %v, and %s", i, d, e.Time, e.Memory.Verdict)
		}
		seen[d.String()] = true
		if want := 1 - float64(e.Time/r.Present.Time); math.Abs(e.Gain-want) > 1e-9 || e.GainLow >= e.Gain || e.GainHigh <= e.Gain {
			t.Errorf("%v gains %v (%v to %v), want %v", d, e.Gain, e.GainLow, e.GainHigh, want)
		}
	}
}

// The oracle weighs and estimates every layout of the space, with every kind of recomputation.
func TestShortcutsLoseNoLayout(t *testing.T) {
	for _, flags := range []string{llama7B + sharded + degrees(8, 1, 16), llama7B + " --seq-length 16384" + degrees(4, 2, 8)} {
		request := onA2(1, flags)
		request.Keep = []Aspect{CP}
		s, best := newSearch(t.Context(), request), model.Time(math.Inf(1))
		for _, division := range s.divisions() {
			for _, l := range s.pipelines(division) {
				buffers := map[bool]model.Bytes{}
				for _, l.MicroBatch = range s.microBatches(l) {
					for _, l.Recompute = range slices.Concat(s.recomputations(l)) {
						if c := s.weighLayout(l, buffers); c.room == fits {
							best = min(best, testenv.Must(s.Estimator.Estimate(t.Context(), c.TrainingJob)).Time)
						}
					}
				}
			}
		}
		if first := searched(t, request).Shortlist[0]; first.Time > best*1.03 || first.Time < best*0.999 {
			t.Errorf("the first layout takes %v, and the best of all %v", first.Time, best)
		}
	}
}

func TestAdviceOnceTakenIsKept(t *testing.T) {
	request := onA2(2, llama7B+sharded+allAgain+degrees(8, 2, 128))
	first := searched(t, request).Shortlist[0]
	request.Script = request.Script.Edited(first.Flags)
	request.Workload = testenv.Must(testenv.Must(request.Script.Read(launch.Options{Product: model.A2})).Build(model.A2, 16))
	if r := searched(t, request); r.Advice != Keep || r.Present.Time != first.Time {
		t.Errorf("after the change the advice is %q, and the step %v, not %v", r.Advice, r.Present.Time, first.Time)
	}
}

func TestGainWithinTheNoiseIsOnlyWorthATry(t *testing.T) {
	request := onA2(2, llama7B+sharded+degrees(2, 2, 32))
	request.Keep = []Aspect{TP, PP, Recomputation}
	r := searched(t, request)
	if first := r.Shortlist[0]; r.Advice != Try || !first.WithinNoise() || first.Gain < worthARun || r.Tied < 2 {
		t.Errorf("the advice is %q for a gain of %v, with %d tied", r.Advice, first.Gain, r.Tied)
	}
	for _, e := range r.Shortlist {
		if d := e.Layout; d.TP != 2 || d.PP != 2 || d.Recompute != "none" || len(r.Shortlist) != shortest {
			t.Errorf("%+v is among %d layouts that should keep the degrees", d, len(r.Shortlist))
		}
	}
}

func TestPresentLayoutNeedNotFit(t *testing.T) {
	r := searched(t, onA2(8, qwen72B+sharded+degrees(1, 1, 128)))
	if r.Advice != MakeRoom || r.Present.Memory.Verdict != memory.DoesNotFit || len(r.Shortlist) < shortest || !r.Shortlist[0].fits() {
		t.Errorf("the advice is %q, with %d layouts", r.Advice, len(r.Shortlist))
	}
}

func TestShortfallNamesWhatWouldWork(t *testing.T) {
	const flags = qwen72B + sharded
	r := searched(t, onA2(1, flags+degrees(8, 1, 128)))
	// 72.7e9 parameters of 18 bytes on 8 ranks are 152 GiB each.
	if s := r.Shortfall; r.Advice != NoneFits || len(r.Shortlist) > 0 || s.StaticMiB/1024 != 152 || s.Flag != "" || s.Ranks == 0 {
		t.Fatalf("the advice is %q, and the shortfall %+v", r.Advice, s)
	}
	for servers, enough := range map[int]bool{r.Shortfall.Ranks / 8: true, r.Shortfall.Ranks/8 - 1: false} {
		if s := searched(t, onA2(servers, flags+degrees(8, 1, 384))).Shortfall; (s == nil) != enough {
			t.Errorf("on %d servers the shortfall is %+v", servers, s)
		}
	}
	request := onA2(2, llama7B+degrees(1, 1, 64))
	request.Keep = []Aspect{TP, PP}
	if s := searched(t, request).Shortfall; s == nil || s.Flag != "--use-distributed-optimizer" || s.Ranks != 0 {
		t.Errorf("without a sharded optimiser the shortfall is %+v", s)
	}
}

func TestContextParallelismIsOfferedAsAssumed(t *testing.T) {
	r := searched(t, onA2(4, llama7B+sharded+" --seq-length 32768"+degrees(8, 2, 16)))
	offered := slices.DeleteFunc(slices.Clone(r.Shortlist), func(e Entry) bool { return e.Layout.CP == 1 })
	if len(offered) != 1 || !slices.Equal(offered[0].Unmeasured, []Aspect{CP}) || fmt.Sprint(offered[0].Evidence) != "assumed" {
		t.Errorf("the layouts with cp are %+v", offered)
	}
}

func TestMeasuredStepScalesEveryLayout(t *testing.T) {
	request := onA2(2, llama7B+sharded+degrees(8, 2, 64))
	plain := searched(t, request)
	request.Anchor = step.NewAnchor(plain.Present.Step, plain.Present.Time*1.1)
	for i, e := range searched(t, request).Shortlist {
		if was := plain.Shortlist[i]; math.Abs(float64(e.Time/was.Time)-1.1) > 1e-9 || e.High/e.Time >= was.High/was.Time || e.Gain != was.Gain {
			t.Errorf("%v goes from %+v to %+v", e.Layout, was.Estimate, e.Estimate)
		}
	}
}

func TestRefusals(t *testing.T) {
	request := requestOn(clusterOf("{product: 910, servers: 1}"), "torchrun pretrain_gpt.py "+llama7B+degrees(8, 1, 8))
	_, err := Search(t.Context(), request)
	if fault, ok := errors.AsType[*input.Error](err); !ok || !strings.Contains(fault.Problem, "no compute costs") {
		t.Errorf("a product without costs gives %v", err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := Search(ctx, onA2(2, llama7B+degrees(8, 1, 8))); !errors.Is(err, context.Canceled) {
		t.Errorf("a cancelled search gives %v", err)
	}
}

// BenchmarkSearch72B has a target of 2 s of CPU, with nothing cached. Run it with -cpu 1.
func BenchmarkSearch72B(b *testing.B) {
	for _, topo := range []string{"{product: a2, servers: 128}", "{product: a3, servers: 64}", "{product: a100, servers: 128}"} {
		b.Run(clusterOf(topo).Product().String(), func(b *testing.B) {
			for b.Loop() {
				if r := searched(b, requestOn(clusterOf(topo), "torchrun pretrain_gpt.py "+qwen72B+sharded+degrees(8, 8, 1024))); len(r.Shortlist) < UsualTop {
					b.Fatalf("there are only %d layouts", len(r.Shortlist))
				}
			}
		})
	}
}
