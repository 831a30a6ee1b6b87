package overlap

import (
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"hcclsim/internal/input"
	"hcclsim/model"
	"hcclsim/model/env"
	"hcclsim/planner/predict"
	"hcclsim/topology"
)

func groupOf(t *testing.T, product model.Product, ranks, stride int) *topology.Group {
	t.Helper()
	cluster, err := topology.Build(topology.Spec{Product: product, Servers: 4})
	if err != nil {
		t.Fatal(err)
	}
	group, err := cluster.Group(ranks, stride)
	if err != nil {
		t.Fatal(err)
	}
	return group
}

func studyOf(t *testing.T, group *topology.Group, request Request) (*Study, problem) {
	t.Helper()
	study, err := Run(t.Context(), group, request)
	if err != nil {
		t.Fatalf("%+v: %v", request, err)
	}
	p, _ := newProblem(group, request)
	return study, p
}

// plainTime is what simulate gives for a call on the device.
func plainTime(t *testing.T, group *topology.Group, op model.Op, bytes int64) model.Time {
	t.Helper()
	result, err := predict.New(group, predict.Options{}).Simulate(t.Context(), predict.Request{
		Calls: []model.Call{{Op: op, Bytes: model.Bytes(bytes)}}, Timing: model.Device,
	})
	if err != nil {
		t.Fatal(err)
	}
	return result.Results[0].Time
}

func near(got, want model.Time, tolerance float64) bool {
	return math.Abs(float64(got/want-1)) <= tolerance
}

// The vendor's tuning guide works this case through. Its figures come from the same formulas, so they test the port alone.
func TestTheGuidesExample(t *testing.T) {
	study, p := studyOf(t, groupOf(t, model.A2, 8, 1), Request{Operator: MatmulAllReduce, Shape: Shape{4096, 3072, 8192}})
	if matmul, transfer := p.assumedMatmul(4096), p.assumedTransfer(4096); !near(matmul, 803, 1e-3) || !near(transfer, 1071, 1e-3) {
		t.Errorf("the rule assumes %v + %v, want 803 + 1071", float64(matmul), float64(transfer))
	}
	if want := []int64{512, 896, 896, 896, 896}; !slices.Equal(study.Chosen.Tiles, want) || study.CommTurn != 0 || study.Verdict != Pays {
		t.Errorf("got tiles %v, commTurn %d, %v; want %v", study.Chosen.Tiles, study.CommTurn, study.Verdict, want)
	}
}

func TestSplittingTheSampleLoses(t *testing.T) {
	for _, product := range []model.Product{model.A2, model.A3} {
		group := groupOf(t, product, 2, 1)
		study, _ := studyOf(t, group, Request{Shape: Shape{M: 240, K: 256}})
		if study.CommTurn != 1 || study.LosesFrom != 2 || study.Verdict != noGain {
			t.Errorf("%v: commTurn %d, loses from %d, %v", product, study.CommTurn, study.LosesFrom, study.Verdict)
		}
		if want := plainTime(t, group, model.AllGather, 480*256*2) + study.Compute; !near(study.Serial.Time, want, 1e-9) || !near(study.Chosen.Time, want, 1e-9) {
			t.Errorf("%v: serial %v and one turn %v, want %v", product, study.Serial.Time, study.Chosen.Time, want)
		}
	}
}

// Equal turns take c + (R-1) max(c, x) + x, and a little more where the add and the gather's copies share memory.
func TestAllGatherAddAgainstItsClosedForm(t *testing.T) {
	for _, product := range []model.Product{model.A2, model.A3} {
		for _, ranks := range []int{2, 3, 8, 16} {
			group := groupOf(t, product, ranks, 1)
			study, _ := studyOf(t, group, Request{Shape: Shape{M: 4096, K: 4096}, Turns: []int{16, 2, 4}})
			for _, split := range study.Splits {
				c, x := plainTime(t, group, model.AllGather, int64(ranks*4096*4096*2/split.Turns)), study.Compute/model.Time(split.Turns)
				want := c + model.Time(split.Turns-1)*max(c, x) + x
				if split.Time < want*(1-1e-6) || split.Time > study.Compute+c*model.Time(split.Turns)*(1+1e-6) || ranks >= 8 && !near(split.Time, want, 0.15) {
					t.Errorf("%v, %d ranks, %d turns: %v, want about %v", product, ranks, split.Turns, split.Time, want)
				}
				if study.Chosen.Time > split.Time*(1+nearBest) {
					t.Errorf("%v, %d ranks: %d turns beat the chosen %d", product, ranks, split.Turns, study.CommTurn)
				}
			}
		}
	}
}

// recurrence is the oracle of a matmul operator: a tile's second half starts when its first half, and the second half before, have ended.
func recurrence(t *testing.T, group *topology.Group, p problem, tiles []int64) model.Time {
	t.Helper()
	var first, second model.Time
	if p.Operator == AllGatherMatmul {
		second = p.matmulTime(p.Shape.M)
	}
	for _, rows := range tiles {
		var a, b model.Time
		switch s := p.Shape; p.Operator {
		case AllGatherMatmul:
			a, b = plainTime(t, group, model.AllGather, 2*p.ranks*rows*s.K), p.matmulTime((p.ranks-1)*rows)
		case MatmulReduceScatter:
			a, b = p.matmulTime(p.ranks*rows), plainTime(t, group, model.ReduceScatter, 2*p.ranks*rows*s.N)
		default:
			a, b = p.matmulTime(rows), plainTime(t, group, model.AllReduce, 2*rows*s.N)
		}
		first += a
		second = max(first, second) + b
	}
	return second
}

func TestMatmulOperatorsOnRandomShapes(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	split := 0
	for range 60 {
		operator, product, ranks := Operator(1+random.IntN(3)), model.A2, int64(2)<<random.IntN(3)
		if operator != MatmulAllReduce && random.IntN(2) == 0 {
			product, ranks = model.A3, 2<<random.IntN(5)
		}
		group := groupOf(t, product, int(ranks), 1)
		shape := Shape{M: ranks * (1 + random.Int64N(1500)), K: 256 << random.IntN(7), N: 128 * (1 + random.Int64N(64))}
		study, p := studyOf(t, group, Request{Operator: operator, Shape: shape, Options: predict.Options{NoShortcuts: random.IntN(4) == 0}})
		for _, s := range []Split{study.Chosen, study.Splits[len(study.Splits)-1]} {
			var rows int64
			unaligned := 0
			for _, tile := range s.Tiles {
				rows += tile
				unaligned += int(min(1, tile%blockRows))
			}
			if rows != p.units() || unaligned > 1 || s.Turns > mostTiles || s.Turns > 1 && slices.Min(s.Tiles) < blockRows {
				t.Errorf("%v of %v on %d ranks: tiles %v", operator, shape, ranks, s.Tiles)
			}
			if want := recurrence(t, group, p, s.Tiles); !near(s.Time, want, 1e-6) || s.ContendedGain > s.Gain+rounding {
				t.Errorf("%v of %v on %d ranks of %v, tiles %v: %+v, want %v", operator, shape, ranks, product, s.Tiles, s, float64(want))
			}
		}
		split += min(1, study.Chosen.Turns-1)
	}
	if split < 20 {
		t.Errorf("only %d shapes were split", split)
	}
}

func TestDecodeIsNotSplit(t *testing.T) {
	study, _ := studyOf(t, groupOf(t, model.A2, 8, 1), Request{Operator: MatmulAllReduce, Shape: Shape{767, 3072, 8192}})
	if study.Chosen.Turns != 1 || study.Unsplit == "" || study.Verdict != noGain {
		t.Errorf("got %+v, %v", study.Chosen, study.Verdict)
	}
}

func TestComputeFollowsTheChipOrAMeasurement(t *testing.T) {
	group, shape := groupOf(t, model.A2, 8, 1), Shape{4096, 3072, 8192}
	for chip, teraflops := range map[string]float64{"910b1": 364, "910B2": 354, "": 295, "910B4": 246} {
		study, _ := studyOf(t, group, Request{Operator: MatmulAllReduce, Shape: shape, Chip: chip})
		if want := model.Time(2 * 4096 * 3072 * 8192 / (0.85 * teraflops * 1e6)); !near(study.Compute, want, 0.002) {
			t.Errorf("chip %q: %v, want %v", chip, study.Compute, want)
		}
	}
	study, _ := studyOf(t, group, Request{Operator: MatmulAllReduce, Shape: shape, MatmulTime: 2000, StepShare: 0.25})
	if !near(study.Compute, 2000, 1e-9) || *study.StepGain != study.Chosen.Gain/4 {
		t.Errorf("compute %v, step gain %v", study.Compute, *study.StepGain)
	}
}

func TestAIVSpeedsOnlyTheUnfusedCall(t *testing.T) {
	group, request := groupOf(t, model.A3, 8, 1), Request{Shape: Shape{M: 240, K: 256}}
	plain, _ := studyOf(t, group, request)
	request.Settings.Mode = env.AIV
	if aiv, _ := studyOf(t, group, request); aiv.Chosen.Time != plain.Chosen.Time || !aiv.Chosen.Loses() {
		t.Errorf("fused %v against serial %v; without AIV, fused is %v", aiv.Chosen.Time, aiv.Serial.Time, plain.Chosen.Time)
	}
}

func TestLimits(t *testing.T) {
	shape := Shape{1024, 1024, 1024}
	for _, c := range []struct {
		product       model.Product
		ranks, stride int
		request       Request
		want          string
	}{
		{model.A3, 8, 1, Request{Operator: MatmulAllReduce, Shape: shape}, "not supported"},
		{model.A2, 16, 1, Request{Operator: AllGatherMatmul, Shape: shape}, "one of 2, 4, 8"},
		{model.A3, 64, 1, Request{Operator: MatmulReduceScatter, Shape: shape}, "16, 32"},
		{model.A2, 2, 8, Request{Operator: AllGatherMatmul, Shape: shape}, "needs roce"},
		{model.A2Box16, 2, 8, Request{Operator: MatmulAllReduce, Shape: shape}, "needs pcie"},
		{model.Ascend910, 2, 1, Request{Shape: Shape{M: 1, K: 1}}, "only for Atlas A2 and A3"},
		{model.A2, 8, 1, Request{Operator: AllGatherMatmul, Shape: Shape{1024, 255, 1024}}, "K = 255"},
		{model.A2, 8, 1, Request{Operator: MatmulReduceScatter, Shape: Shape{1024, 65535, 1024}}, "K = 65535"},
		{model.A2, 8, 1, Request{Operator: MatmulAllReduce, Shape: Shape{1024, 65535, 65536}}, "N = 65536"},
		{model.A2, 8, 1, Request{Operator: MatmulReduceScatter, Shape: Shape{1020, 1024, 1024}}, "does not divide"},
		{model.A2, 8, 1, Request{Operator: MatmulAllReduce, Shape: shape, Turns: []int{2}}, "commTurn of 0"},
		{model.A2, 8, 1, Request{Operator: MatmulAllReduce, Shape: shape, DType: model.FP32}, "dtype"},
		{model.A2, 8, 1, Request{Operator: MatmulAllReduce, Shape: shape, Chip: "9382"}, "910B3"},
		{model.A2, 8, 1, Request{Operator: MatmulAllReduce, Shape: shape, StepShare: math.NaN()}, "step_share"},
		{model.A2, 8, 1, Request{Shape: shape}, "MxK,"},
		{model.A2, 8, 1, Request{Shape: Shape{M: 1 << 62, K: 1 << 62}}, "no rank's memory"},
		{model.A2, 8, 1, Request{Shape: Shape{M: 2, K: 2}, Turns: []int{5}}, "1 to 4"},
		{model.A2, 1, 1, Request{Shape: Shape{M: 2, K: 2}}, "nothing to gather"},
	} {
		_, err := Run(t.Context(), groupOf(t, c.product, c.ranks, c.stride), c.request)
		if _, ok := errors.AsType[*input.Error](err); !ok || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%v, %+v: got %v, want an input error with %q", c.product, c.request, err, c.want)
		}
	}
}
