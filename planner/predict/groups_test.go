package predict

import (
	"errors"
	"math"
	"math/rand/v2"
	"testing"

	"hcclsim/internal/input"
	"hcclsim/model"
	"hcclsim/model/env"
	"hcclsim/topology"
)

func clusterFrom(t *testing.T, text string) *topology.Cluster {
	t.Helper()
	spec, err := topology.Parse("test.yaml", []byte(text))
	if err != nil {
		t.Fatal(err)
	}
	cluster, err := topology.Build(spec)
	if err != nil {
		t.Fatal(err)
	}
	return cluster
}

func timeOnGroups(t *testing.T, cluster *topology.Cluster, groups [][]int, options Options, request Request) float64 {
	t.Helper()
	p, err := ForGroups(cluster, groups, options)
	if err != nil {
		t.Fatal(err)
	}
	request.Timing = model.Device
	result, err := p.Simulate(t.Context(), request)
	if err != nil {
		t.Fatal(err)
	}
	return float64(result.Results[0].Time)
}

// Eight pairs that cross servers through one NIC each get an eighth of it.
func TestGroupsShareANIC(t *testing.T) {
	cluster := clusterFrom(t, "product: a2\nservers: 2\nnics_per_server: 1\n")
	var pairs [][]int
	for rank := range 8 {
		pairs = append(pairs, []int{rank, rank + 8})
	}
	request := Request{Calls: []model.Call{{Op: model.AllReduce, Bytes: model.GiB}}, Schedule: "ring"}
	ratio := timeOnGroups(t, cluster, pairs, Options{}, request) / timeOnGroups(t, cluster, pairs[:1], Options{}, request)
	if math.Abs(ratio-8) > 0.01 {
		t.Errorf("together they take %.3f times as long, want 8", ratio)
	}
}

// On A2 every pair in a server has its own link, and every rank its own NIC. So groups of any shapes share
// nothing, and together take as long as the slowest alone.
func TestGroupsThatShareNothingTakeTheSlowest(t *testing.T) {
	cluster := clusterFrom(t, "product: a2\nservers: 3\n")
	random := rand.New(rand.NewPCG(7, 1))
	ops := []model.Op{model.AllReduce, model.AllGather, model.ReduceScatter, model.AllToAll, model.Broadcast}
	for range 30 {
		size := []int{2, 3, 4, 6, 12}[random.IntN(5)]
		groups := make([][]int, 24/size)
		for rank := range 24 {
			groups[rank/size] = append(groups[rank/size], rank)
		}
		request := Request{Calls: []model.Call{{Op: ops[random.IntN(len(ops))], Bytes: model.KiB << random.IntN(20)}}}
		var slowest float64
		for _, group := range groups {
			slowest = max(slowest, timeOnGroups(t, cluster, [][]int{group}, Options{}, request))
		}
		for _, options := range []Options{{}, {NoShortcuts: true}} {
			if together := timeOnGroups(t, cluster, groups, options, request); math.Abs(together/slowest-1) > 1e-6 {
				t.Errorf("%+v in groups of %d, %+v: %g together, but the slowest takes %g", request.Calls[0], size, options, together, slowest)
			}
		}
	}
}

func TestGroupsOfOtherShapesRunAlongside(t *testing.T) {
	p, err := ForGroups(clusterFrom(t, "product: a2\nservers: 2\n"), [][]int{{0, 1, 2, 3}, {6, 7, 8, 9}, {10, 11, 12, 13}}, Options{})
	if err != nil {
		t.Fatal(err)
	}
	run, err := p.Run(model.Call{Op: model.AllReduce, Bytes: model.MiB}, env.Settings{})
	if err != nil || p.Spread().Servers != 2 || len(run.Alongside) != 1 || run.Alongside[0].Level1 != "" {
		t.Errorf("got %+v, %v; want the group on two servers, with one shape alongside", run, err)
	}
}

func TestBadGroups(t *testing.T) {
	cluster := clusterFrom(t, "product: a2\n")
	for _, groups := range [][][]int{nil, {{}}, {{0, 1}, {1, 2}}, {{0, 1}, {2}}, {{1, 0}}, {{0, 99}}} {
		_, err := ForGroups(cluster, groups, Options{})
		if _, ok := errors.AsType[*input.Error](err); !ok {
			t.Errorf("%v: got %v, want an input error", groups, err)
		}
	}
}
