package calibrate

import (
	"slices"
	"testing"

	"hcclsim/model"
	"hcclsim/model/env"
	"hcclsim/planner/predict"
	"hcclsim/topology"
)

func placeOn(t *testing.T, topo string, points ...Point) ([]Case, error) {
	t.Helper()
	spec, err := topology.Parse("topo.yaml", []byte(topo))
	if err != nil {
		t.Fatal(err)
	}
	cluster, err := topology.Build(spec)
	if err != nil {
		t.Fatal(err)
	}
	return Place(cluster, predict.Options{}, points)
}

func pointOn(s shape) Point {
	return Point{File: "m.csv", Line: 7, Ranks: s.ranks, Servers: s.servers, Stride: s.stride, Bytes: model.MiB, Time: 100}
}

const (
	threeServers   = "product: a2\nservers: 3\nranks_per_server: 4\n"
	unequalServers = "product: a2\nservers: 2\nranks_per_server: [4, 2]\n"
)

func TestPlaceChoosesRanks(t *testing.T) {
	for _, c := range []struct {
		topo  string
		shape shape
		want  []int
	}{
		{threeServers, shape{2, 0, 0}, []int{0, 1}},
		{threeServers, shape{2, 1, 2}, []int{0, 2}},
		{threeServers, shape{2, 2, 1}, []int{0, 4}},
		{threeServers, shape{6, 3, 3}, []int{0, 3, 4, 7, 8, 11}},
		{threeServers, shape{6, 0, 1}, []int{0, 1, 2, 4, 5, 6}},
		{threeServers, shape{4, 0, 2}, []int{0, 2, 4, 6}},
		{threeServers, shape{5, 0, 1}, []int{0, 1, 2, 3, 4}},
		{unequalServers, shape{4, 2, 1}, []int{0, 1, 4, 5}},
		{unequalServers, shape{6, 2, 1}, []int{0, 1, 2, 3, 4, 5}},
	} {
		cases, err := placeOn(t, c.topo, pointOn(c.shape))
		if err != nil {
			t.Fatalf("%+v: %v", c.shape, err)
		}
		var got []int
		for rank := range cases[0].group.Ranks() {
			got = append(got, cases[0].group.Place(rank).Rank)
		}
		if servers := c.want[len(c.want)-1]/4 + 1; !slices.Equal(got, c.want) || cases[0].Servers != servers {
			t.Errorf("%+v: got %v on %d servers, want %v on %d", c.shape, got, cases[0].Servers, c.want, servers)
		}
	}
}

func TestPlaceSharesPredictorsAndNotSettings(t *testing.T) {
	tuned := pointOn(shape{8, 2, 1})
	tuned.Vars, tuned.padding = []env.Var{{Name: "HCCL_BUFFSIZE", Value: "16"}}, 512
	cases, err := placeOn(t, threeServers, tuned, pointOn(shape{8, 0, 0}), pointOn(shape{4, 2, 1}))
	if err != nil {
		t.Fatal(err)
	}
	if cases[0].Predictor != cases[1].Predictor || cases[0].Predictor == cases[2].Predictor {
		t.Error("predictors do not follow the groups")
	}
	if cases[0].settings.BuffSize != 16*model.MiB || cases[0].Call.Bytes != model.MiB+512 || cases[1].settings != (env.Settings{}) {
		t.Errorf("%+v", cases[:2])
	}
}

func TestPlaceRefuses(t *testing.T) {
	for s, want := range map[shape]string{
		{13, 0, 1}: "m.csv:7: ranks: 13 ranks", {4, 4, 1}: "m.csv:7: servers", {4, 1, 2}: "room for 2",
		{5, 2, 1}: "shared equally", {1, 2, 1}: "shared equally", {0, 0, 1}: "needs a rank",
	} {
		_, err := placeOn(t, threeServers, pointOn(s))
		wantInputError(t, err, want)
	}
	point := pointOn(shape{ranks: 4})
	point.Vars = []env.Var{{Name: "HCCL_ALGO", Value: "fastest"}}
	_, err := placeOn(t, threeServers, point)
	wantInputError(t, err, "m.csv:7: HCCL_ALGO")
}

func TestHCCLTestLogIsNotOfNCCL(t *testing.T) {
	m, err := readText(t, madeUpLog, Defaults{Op: new(model.AllReduce), Ranks: 8})
	if err != nil {
		t.Fatal(err)
	}
	_, err = placeOn(t, "product: h100", m.Points...)
	wantInputError(t, err, "was measured with HCCL")
}
