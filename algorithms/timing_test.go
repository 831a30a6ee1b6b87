package algorithms

import (
	"math"
	"testing"

	"hcclsim/internal/engine"
	"hcclsim/internal/schedule"
	"hcclsim/model"
)

// pairLinks joins every two ranks by a link of their own, so that no flows compete.
type pairLinks int

const linkRate model.Rate = 1e9

func (n pairLinks) Ranks() int { return int(n) }

func (n pairLinks) Resources() []engine.Resource {
	resources := make([]engine.Resource, n*n)
	for i := range resources {
		resources[i] = engine.Resource{Link: model.HCCS, Nominal: linkRate}
	}
	return resources
}

func (n pairLinks) Route(src, dst int32, _ model.Link, route *engine.Route) {
	*route = engine.Route{Path: engine.Path{Link: model.HCCS}, Hops: 1}
	route.Resources[0] = src*int32(n) + dst
}

// waits is a cost model with nothing but a wait for each transfer.
type waits func(*schedule.Transfer) model.Time

func (waits) Inflow() model.Rate { return 0 }

func (waits) Efficiency(model.Link) float64 { return 1 }

func (w waits) Price(transfer *schedule.Transfer, _ engine.Path) engine.Price {
	return engine.Price{Wait: w(transfer)}
}

func replay(t *testing.T, s schedule.Schedule, ranks int, costModel waits) float64 {
	t.Helper()
	prepared, err := engine.New(pairLinks(ranks), engine.Options{}).Prepare(t.Context(), s)
	if err != nil {
		t.Fatal(err)
	}
	result, err := prepared.Run(t.Context(), costModel)
	if err != nil {
		t.Fatal(err)
	}
	return float64(result.Time)
}

// closedForm is a time of so many latencies, plus that of moving so many whole vectors over a link.
type closedForm struct {
	name             string
	build            form
	latencies, moves float64
}

// closedForms are those of HCCL's user guide, or of its source where the two differ.
func closedForms(ranks int) []closedForm {
	p := float64(ranks)
	f, k, l := (p-1)/p, math.Ceil(math.Log2(p)), math.Floor(math.Log2(p))
	g, folds := 1-1/math.Exp2(l), k-l
	forms := []closedForm{
		{"ring reducescatter", Ring().ReduceScatter, p - 1, f},
		{"ring allgather", Ring().AllGather, p - 1, f},
		{"ring allreduce", Ring().AllReduce, 2 * (p - 1), 2 * f},
		{"ring scatter", Ring().Scatter, p - 1, f},
		{"ring gather", Ring().Gather, p - 1, f},
		{"ring reduce", Ring().Reduce, p - 1, p - 1},
		{"ring broadcast", Ring().Broadcast, 2*p - 2, 2 * f},
		{"double ring allreduce", DoubleRing().AllReduce, 2 * (p - 1), f},
		{"double ring scatter", DoubleRing().Scatter, p - 1, f / 2},
		{"mesh reducescatter", Mesh().ReduceScatter, 1, 1 / p},
		{"mesh allreduce", Mesh().AllReduce, 2, 2 / p},
		{"mesh broadcast", Mesh().Broadcast, 2, 2 / p},
		{"mesh reduce", Mesh().Reduce, 2, 2 / p},
		{"rotating reducescatter", RotatingMesh().ReduceScatter, p - 1, 1 / p},
		{"one-shot allreduce", OneShotMesh().AllReduce, 1, 1},
		{"small allreduce", SmallMesh().AllReduce, 2, 2},
		{"star broadcast", star().Broadcast, p - 1, p - 1},
		{"H-D_R allreduce", HalvingDoubling().AllReduce, 2*l + 2*folds, 2*g + 2*folds},
		{"H-D_R reduce", HalvingDoubling().Reduce, 2*l + folds, 2*g + folds},
		{"H-D_R broadcast", HalvingDoubling().Broadcast, k, k},
		{"NHR tree broadcast", NHRTree().Broadcast, k, k},
		{"NHR tree allreduce", NHRTree().AllReduce, 2 * k, 2 * k},
		{"NB binary broadcast", NBBinary().Broadcast, k, k},
		{"doubling allreduce", Doubling().AllReduce, l + 2*folds, l + 2*folds},
		{"pairwise", Pairwise().AllToAll, p - 1, f},
	}
	for _, a := range []Algorithm{NHR(), NB()} {
		forms = append(forms,
			closedForm{a.Name + " reducescatter", a.ReduceScatter, k, f},
			closedForm{a.Name + " allgather", a.AllGather, k, f},
			closedForm{a.Name + " scatter", a.Scatter, k, f},
			closedForm{a.Name + " allreduce", a.AllReduce, 2 * k, 2 * f},
			closedForm{a.Name + " broadcast", a.Broadcast, 2 * k, 2 * f})
	}
	return forms
}

func checkClosedForm(t *testing.T, form closedForm, ranks int) {
	t.Helper()
	const bytes = 64 * model.MiB
	oneMove := replay(t, schedule.Step(schedule.Transfer{Pattern: rotation(2, 1), Bytes: schedule.Volume(bytes)}), 2,
		func(*schedule.Transfer) model.Time { return 0 })
	latency := oneMove / 100
	s := FlowsOnly(form.build(Data{Ranks: ranks, Bytes: schedule.Volume(bytes), RDMA: true}))
	got := replay(t, s, ranks, func(*schedule.Transfer) model.Time { return model.Time(latency) })
	if want := form.latencies*latency + form.moves*oneMove; math.Abs(got-want) > 1e-9*want {
		t.Errorf("%s on %d ranks: %g, want %g", form.name, ranks, got, want)
	}
}

func TestUncontendedRunsEqualTheClosedForms(t *testing.T) {
	for _, ranks := range []int{3, 4, 5, 6, 8, 13, 16} {
		for _, form := range closedForms(ranks) {
			checkClosedForm(t, form, ranks)
		}
	}
}

func TestHierarchiesEqualTheClosedForms(t *testing.T) {
	const ranks = 24
	for _, form := range []closedForm{
		// A stage for each of 6 servers, in which every link carries one slice.
		{"pipeline allgather", Pipeline(6, 4).AllGather, 6, 6.0 / ranks},
		{"pipeline allreduce", Pipeline(6, 4).AllReduce, 12, 12.0 / ranks},
		// NHR in groups of 6, then among the 4 groups on a sixth.
		{"AHC allreduce", AHC([]int{6, 6, 6, 6}).AllReduce, 2 * (3 + 2), 2 * (5.0/6 + 3.0/4/6)},
		{"AHC_BROKE allreduce", AHCBroke([]int{6, 6, 6, 6}).AllReduce, 2 * (3 + 2), 2 * (5.0/6 + 3.0/4/6)},
		// Rings in 4 rows of 6, then in the columns on a sixth.
		{"NHR_V1 allreduce", NHRV1().AllReduce, 2 * (5 + 3), 2 * (5.0/6 + 3.0/4/6)},
		// One write; NHR over 3; one doubling of 3 slices; three reads of a quarter.
		{"staged doubling", StagedDoubling().AllGather, 1 + 2 + 1 + 1, (1.0 + 2 + 3 + 6) / ranks},
	} {
		checkClosedForm(t, form, ranks)
	}
}

func TestFlagsInSeries(t *testing.T) {
	const ranks = 8
	for _, test := range []struct {
		name       string
		build      form
		noBarrier  bool
		sdma, rdma float64
	}{
		{"ring allreduce", Ring().AllReduce, false, 14*2 + 2, 14*2 + 2},
		{"ring allreduce", Ring().AllReduce, true, 14 * 2, 14 * 2},
		{"ring broadcast", Ring().Broadcast, false, 1 + 21*2 + 2, 1 + 7 + 7*2 + 2},
		{"H-D_R allreduce", HalvingDoubling().AllReduce, false, 6 * 4, 6 * 3},
		{"NHR reducescatter", NHR().ReduceScatter, false, 3 * 2, 3 * 6},
		{"NHR reducescatter", NHR().ReduceScatter, true, 3 * 2, 3 * 3},
		{"NHR tree allreduce", NHRTree().AllReduce, false, 3 + 3*2, 3*2 + 3*2},
		{"NB broadcast", NB().Broadcast, false, 3 + 2*2 + 3*4, 3 + 2*2 + 3*3},
		{"pairwise", Pairwise().AllToAll, false, 7 * 4, 7 * 4},
		// Four passes of two steps, of which two are empty, and a ring of two.
		{"AHC_BROKE allgather", AHCBroke([]int{4, 4}).AllGather, true, 8*2 + 2, 8*3 + 2},
	} {
		d := Data{Ranks: ranks, NoBarrier: test.noBarrier}
		sdma := replay(t, test.build(d), ranks, func(transfer *schedule.Transfer) model.Time { return model.Time(transfer.Handshakes.SDMA) })
		d.RDMA = true
		rdma := replay(t, test.build(d), ranks, func(transfer *schedule.Transfer) model.Time { return model.Time(transfer.Handshakes.RDMA) })
		if math.Abs(sdma-test.sdma) > 1e-9 || math.Abs(rdma-test.rdma) > 1e-9 {
			t.Errorf("%s, no barrier %v: %g and %g flags, want %g and %g", test.name, test.noBarrier, sdma, rdma, test.sdma, test.rdma)
		}
	}
}
