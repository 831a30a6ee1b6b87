package algorithms

import (
	"fmt"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"

	"hcclsim/internal/schedule"
	"hcclsim/internal/schedule/verify"
	"hcclsim/model"
)

const mostRanks = 33

// flatAlgorithms are those that run on any number of members.
var flatAlgorithms = map[string]Algorithm{
	"ring": Ring(), "double ring": DoubleRing(),
	"mesh": Mesh(), "rotating mesh": RotatingMesh(), "one-shot mesh": OneShotMesh(), "small mesh": SmallMesh(),
	"server mesh": ServerMesh(), "direct mesh": DirectMesh(), "rotating server mesh": RotatingServerMesh(),
	"summing mesh": SummingMesh(), "summing small mesh": SummingSmallMesh(),
	"H-D_R": HalvingDoubling(), "NHR": NHR(), "NHR tree": NHRTree(), "NHR_V1": NHRV1(),
	"NB": NB(), "NB binary": NBBinary(), "star": star(), "pairwise": Pairwise(),
	"doubling": Doubling(), "staged doubling": StagedDoubling(), "halving": Halving(),
}

// prove checks every form of the algorithm, for roots and sizes that change its steps.
func prove(t *testing.T, a Algorithm, ranks int) {
	t.Helper()
	for _, op := range model.Ops() {
		if a.For(op) == nil || op != op.Plain() {
			continue
		}
		roots, shares := []int{0}, []model.Bytes{model.MiB}
		if op.Rooted() {
			roots = slices.Compact([]int{0, min(1, ranks-1), ranks / 2, ranks - 1})
		}
		if op == model.AllReduce {
			// Coarse cuts fill one slice, some of them, or all.
			shares = []model.Bytes{2, 50_000, 128 * model.KiB, 3 * model.MiB, model.GiB}
		}
		for _, root := range roots {
			for _, share := range shares {
				proveCall(t, a, model.Call{Op: op, Bytes: share * model.Bytes(ranks), Root: root}, ranks)
			}
		}
	}
}

func proveCall(t *testing.T, a Algorithm, call model.Call, ranks int) {
	t.Helper()
	for _, rdma := range []bool{false, true} {
		s := a.For(call.Op)(Data{Ranks: ranks, Bytes: schedule.Volume(call.Bytes), Root: call.Root, RDMA: rdma, NoBarrier: rdma})
		if err := verify.Check(s, verify.GoalOf(call, ranks)); err != nil {
			t.Fatalf("%s of %d bytes on %d ranks, root %d, RDMA %v: %v", call.Op, call.Bytes, ranks, call.Root, rdma, err)
		}
		if s.Empty() != (ranks == 1) {
			t.Fatalf("%s on %d ranks: empty is %v", call.Op, ranks, s.Empty())
		}
	}
}

func TestFlatAlgorithmsReachTheirGoals(t *testing.T) {
	for name, a := range flatAlgorithms {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			for ranks := 1; ranks <= mostRanks; ranks++ {
				prove(t, a, ranks)
			}
			prove(t, a, 47)
			prove(t, a, 48)
		})
	}
}

func TestPipelineReachesItsGoals(t *testing.T) {
	t.Parallel()
	for servers := 1; servers <= mostRanks; servers++ {
		for devices := 1; devices <= 8 && servers*devices <= 40; devices++ {
			prove(t, Pipeline(servers, devices), servers*devices)
		}
	}
}

func TestAHCReachesItsGoals(t *testing.T) {
	groupings := [][]int{{1}, {5}, {1, 1}, {1, 4}, {4, 4}, {2, 3}, {6, 4}, {3, 5, 4}, {2, 9}, {4, 4, 4, 4, 4}, {4, 7, 5, 6}, {16, 17}}
	random := rand.New(rand.NewPCG(1, 2))
	for range 20 {
		sizes := make([]int, 2+random.IntN(4))
		for i := range sizes {
			sizes[i] = 2 + random.IntN(7)
		}
		groupings = append(groupings, sizes)
	}
	for _, sizes := range groupings {
		for _, a := range []Algorithm{AHC(sizes), AHCBroke(sizes)} {
			t.Run(fmt.Sprint(a.Name, sizes), func(t *testing.T) {
				t.Parallel()
				prove(t, a, newPods(sizes).ranks)
			})
		}
	}
}

// Executors loop over algorithms, so a payload outside a Repeat of its own must ignore the turn.
func TestPayloadIgnoresACallersRepeat(t *testing.T) {
	const ranks = 6
	for name, a := range map[string]Algorithm{"ring": Ring(), "double ring": DoubleRing(), "pipeline": Pipeline(3, 2)} {
		for _, op := range []model.Op{model.AllGather, model.Scatter} {
			if a.For(op) == nil {
				continue
			}
			twice := schedule.Repeat(2, a.For(op)(Data{Ranks: ranks, Bytes: 600}))
			if err := verify.Check(twice, verify.GoalOf(model.Call{Op: op, Bytes: 600}, ranks)); err != nil {
				t.Errorf("%s %s: %v", name, op, err)
			}
		}
	}
}

// The engine analyses each distinct pattern once, for all sizes.
func TestPatternsAreSharedBetweenCalls(t *testing.T) {
	const ranks = 14
	algorithms := []Algorithm{Pipeline(7, 2), AHC([]int{4, 5, 5}), AHCBroke([]int{4, 5, 5})}
	for _, a := range flatAlgorithms {
		algorithms = append(algorithms, a)
	}
	for _, a := range algorithms {
		for _, op := range model.Ops() {
			build := a.For(op)
			if build == nil {
				continue
			}
			known := map[schedule.Pattern]bool{}
			build(Data{Ranks: ranks, Bytes: 1 << 30}).EachTransfer(func(transfer *schedule.Transfer) { known[transfer.Pattern] = true })
			build(Data{Ranks: ranks, Bytes: 3 << 30, Pieces: 2}).EachTransfer(func(transfer *schedule.Transfer) {
				if !known[transfer.Pattern] {
					t.Errorf("%s %s: %s changes with the size", a.Name, op, reflect.TypeOf(transfer.Pattern))
				}
			})
		}
	}
}

func BenchmarkSends(b *testing.B) {
	const ranks = 1000
	for name, s := range map[string]schedule.Schedule{
		"NHR":    NHR().AllReduce(Data{Ranks: ranks, Bytes: 1 << 30}),
		"H-D_R":  HalvingDoubling().ReduceScatter(Data{Ranks: ranks, Bytes: 1 << 30}),
		"NB":     NB().AllReduce(Data{Ranks: ranks, Bytes: 1 << 20}),
		"NHR_V1": NHRV1().AllReduce(Data{Ranks: ranks, Bytes: 1 << 30}),
	} {
		b.Run(name, func(b *testing.B) {
			b.ReportAllocs()
			pattern, out := flowTransfers(s)[1].Pattern, make([]schedule.Send, 0, 1)
			for rank := int32(0); b.Loop(); rank = ahead(rank, 1, ranks) {
				pattern.Sends(rank, out)
			}
		})
	}
}
