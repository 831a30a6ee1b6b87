package buffer

import (
	"math"
	"slices"
	"strings"
	"testing"

	"hcclsim/model"
	"hcclsim/model/env"
	"hcclsim/planner/predict"
	"hcclsim/scenarios"
	"hcclsim/topology"
)

func predictorOn(t testing.TB, scenario string, ranks, stride int) *predict.Predictor {
	t.Helper()
	spec, _, err := scenarios.OpenTopology(scenario)
	if err != nil {
		t.Fatal(err)
	}
	cluster, err := topology.Build(spec)
	if err != nil {
		t.Fatal(err)
	}
	group, err := cluster.Group(ranks, stride)
	if err != nil {
		t.Fatal(err)
	}
	return predict.New(group, predict.Options{})
}

func oneGiB(p *predict.Predictor, op model.Op) Request {
	return ForCalls(p, []model.Call{{Op: op, Bytes: model.GiB}})
}

func mustSweep(t testing.TB, request Request) *Result {
	t.Helper()
	result, err := Sweep(t.Context(), request)
	if err != nil {
		t.Fatal(err)
	}
	return result
}

// A sweep shares replays between sizes, which must not change any time.
func TestPointsEqualSimulations(t *testing.T) {
	for _, p := range []*predict.Predictor{predictorOn(t, "a2", 16, 1), predictorOn(t, "a2", 8, 1), predictorOn(t, "a3", 32, 1), predictorOn(t, "a3", 32, 4)} {
		for _, op := range []model.Op{model.AllReduce, model.AllGather, model.ReduceScatter, model.Broadcast, model.Reduce, model.Scatter, model.AllToAll, model.SendRecv} {
			call := model.Call{Op: op, Bytes: 24 * model.MiB}
			result := mustSweep(t, ForCalls(p, []model.Call{call}))
			fastest := model.Time(math.Inf(1))
			for _, point := range result.Points {
				alone, err := p.Simulate(t.Context(), predict.Request{Calls: []model.Call{call}, Settings: env.Settings{BuffSize: model.FromMiBs(point.SizeMB)}})
				if err != nil {
					t.Fatal(err)
				}
				if want := alone.Results[0].Time; point.Time != want || point.MemoryMiB != 2*point.SizeMB+1 {
					t.Errorf("%v on %d ranks: got %+v, want %v", op, p.Ranks(), point, want)
				}
				if point.SizeMB >= 24 { // none is cut below its largest message
					fastest = min(fastest, point.Time)
				}
			}
			first := slices.IndexFunc(result.Points, func(p Point) bool { return p.SizeMB >= 24 && p.Time <= 1.02*fastest })
			if size := result.Points[first].SizeMB; size != result.RecommendedMB || size > 24 && result.Points[first-1].SizeMB != size-1 {
				t.Errorf("%v on %d ranks: %d is recommended, and %d is the first within 2%%", op, p.Ranks(), result.RecommendedMB, size)
			}
		}
	}
}

// Across superpods, a large allgather is pipelined once the buffer holds 8 MiB for each rank.
func TestJumpIsFoundExactly(t *testing.T) {
	result := mustSweep(t, oneGiB(predictorOn(t, "a3", 24, 4), model.AllGather))
	if len(result.Jumps) != 1 || result.Jumps[0].SizeMB != 24*8 || !strings.Contains(result.Jumps[0].From.Executor, "Pipeline") {
		t.Fatalf("got %+v", result.Jumps)
	}
	if _, timed := result.At(24*8 - 1); !timed {
		t.Error("the size below the jump is not timed")
	}
}

func TestFloorAndBudget(t *testing.T) {
	request := oneGiB(predictorOn(t, "a3", 32, 1), model.AllReduce)
	request.Budget = 22 * model.MiB
	if got := mustSweep(t, request).RecommendedMB; got != 10 {
		t.Errorf("22 MiB holds a size of 10, got %d", got)
	}
	request.Budget, request.Floor = 0, 1500*model.MiB
	if got := mustSweep(t, request).RecommendedMB; got != 1500 {
		t.Errorf("got %d, want the floor", got)
	}
	request.Budget = 3000 * model.MiB
	if _, err := Sweep(t.Context(), request); err == nil || !strings.Contains(err.Error(), "3001 MiB") {
		t.Errorf("got %v", err)
	}
}

func TestCommunicatorsAddUp(t *testing.T) {
	p := predictorOn(t, "a3", 8, 1)
	small := model.Call{Op: model.AllReduce, Bytes: 64 * model.KiB}
	tp := Communicator{Name: "tp", Predictor: p, fixed: 200 * model.MiB, Calls: []Weighted{{Call: small, Count: 10}}}
	request := Request{Communicators: []Communicator{tp}, Settings: env.Settings{BuffSize: 1024 * model.MiB, Mode: env.AIV}}
	dense := mustSweep(t, request)
	if !dense.Flat || dense.RecommendedMB != 1024 || dense.Communicators[0].MemoryMiB != 441 {
		t.Errorf("the variable reaches nothing, but got %+v", dense)
	}

	request.Communicators, request.Floor = append(request.Communicators, Communicator{Name: "mc2", Predictor: p}), 30*model.MiB
	moe := mustSweep(t, request)
	once, err := p.Simulate(t.Context(), predict.Request{Calls: []model.Call{small}, Settings: env.Settings{Mode: env.AIV}})
	if err != nil {
		t.Fatal(err)
	}
	if point, _ := moe.At(moe.RecommendedMB); point.SizeMB != 30 || point.MemoryMiB != 441+61 || point.Time != 10*once.Results[0].Time {
		t.Errorf("got %+v", point)
	}
}

func BenchmarkSweep(b *testing.B) {
	for b.Loop() {
		mustSweep(b, oneGiB(predictorOn(b, "a3", 128, 1), model.AllReduce))
	}
}

// The first round of a large alltoall skips the smallest sizes, which a budget may still force.
func TestTightBudgetOnAllToAll(t *testing.T) {
	request := oneGiB(predictorOn(t, "a3", 16, 1), model.AllToAll)
	request.Budget = 3 * model.MiB
	if got := mustSweep(t, request).RecommendedMB; got != 1 {
		t.Errorf("got %d, want 1", got)
	}
	request.Budget = 2 * model.MiB
	if _, err := Sweep(t.Context(), request); err == nil || !strings.Contains(err.Error(), "take 3 MiB") {
		t.Errorf("got %v", err)
	}
}
