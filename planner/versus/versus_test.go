package versus

import (
	"math"
	"slices"
	"strings"
	"testing"

	"hcclsim/algorithms"
	"hcclsim/algorithms/custom"
	"hcclsim/internal/testenv"
	"hcclsim/model"
	"hcclsim/planner/predict"
	"hcclsim/scenarios"
	"hcclsim/topology"
)

func predictorOf(text string) *predict.Predictor {
	cluster := testenv.Must(topology.Build(testenv.Must(topology.Parse("test.yaml", []byte(text)))))
	return predict.New(cluster.All(), predict.Options{})
}

func printed(t *testing.T, algorithm algorithms.Algorithm, ranks, root int) Schedule {
	t.Helper()
	text, err := custom.Print(algorithm, nil, ranks, root)
	if err != nil {
		t.Fatalf("%s on %d: %v", algorithm.Name, ranks, err)
	}
	file := testenv.Must(custom.Read("mine.yaml", text))
	return Schedule{Name: file.Name(), Path: "mine.yaml", Algorithm: file}
}

func callsOf(op model.Op, root int, sizes ...model.Bytes) (request predict.Request) {
	for _, size := range sizes {
		request.Calls = append(request.Calls, model.Call{Op: op, Bytes: size, DType: model.FP16, Root: root})
	}
	return request
}

// sameTimes holds the last two schedules to the same time wherever both run, and counts those calls.
func sameTimes(t *testing.T, c *Comparison, where string) (compared int) {
	t.Helper()
	for _, row := range c.Rows {
		own, builtIn := row.Entries[len(row.Entries)-2], row.Entries[len(row.Entries)-1]
		if gain, ok := own.Gain(builtIn); ok {
			if compared++; math.Abs(gain) > 1e-9 {
				t.Errorf("%s: %v of %v takes %g us as %s, and %g us read back", where, row.Op, row.Bytes, builtIn.Result.Time, builtIn.Schedule, own.Result.Time)
			}
		}
	}
	return compared
}

func TestEveryBuiltInPrintedAndReadBackTakesTheSameTime(t *testing.T) {
	compared := map[string]int{}
	for _, cluster := range []string{
		"{product: a2, servers: 2, ranks_per_server: 1}",
		"{product: a2, servers: 2, ranks_per_server: 4, degraded: [{rank: 2, link: roce, factor: 0.5}]}",
		"{product: a2, servers: 3, ranks_per_server: 4}",
		"{product: a2, servers: 7, ranks_per_server: 1, degraded: [{rank: 4, link: roce, factor: 0.3}]}",
		"{product: a3, superpods: 1, servers_per_superpod: 3, ranks_per_server: [6, 4, 4]}",
	} {
		p := predictorOf(cluster)
		for _, name := range algorithms.BareNames() {
			algorithm, err := algorithms.Named(name, p.Group().Layout().RanksPerServer(), nil)
			if err != nil {
				continue // not for this shape
			}
			root := p.Ranks() / 2
			schedules := []Schedule{printed(t, algorithm, p.Ranks(), root), {Name: name}}
			for _, op := range slices.DeleteFunc(custom.Ops(), func(op model.Op) bool { return algorithm.For(op) == nil }) {
				c, err := Compare(t.Context(), p, callsOf(op, root, 4*model.KiB, 24*model.MiB), schedules, Bare)
				if err != nil {
					t.Fatalf("%s of %s on %s: %v", op, name, cluster, err)
				}
				compared[name] += sameTimes(t, c, cluster)
			}
		}
	}
	if len(compared) != len(algorithms.BareNames()) {
		t.Errorf("compared only %v", compared)
	}
}

// The sizes are above those at which HCCL's NHR and NB turn into trees. The largest takes several loops.
func TestAPrintedAlgorithmAsLevel1TakesTheTimeOfHCCLAlgo(t *testing.T) {
	for _, cluster := range []struct {
		text   string
		level1 int
	}{
		{"{product: a3, superpods: 1, servers_per_superpod: 6, ranks_per_server: 4}", 6},
		{"{product: a3, superpods: 2, servers_per_superpod: 4, ranks_per_server: 4}", 4},
		{"{product: a2, servers: 5, ranks_per_server: 4}", 5},
		{"{product: a2, servers: 3, ranks_per_server: [4, 2, 4]}", 10},
		{"{product: 910, servers: 4, ranks_per_server: 8}", 4},
	} {
		p := predictorOf(cluster.text)
		for _, algorithm := range []algorithms.Algorithm{algorithms.Ring(), algorithms.NHR(), algorithms.NB(), algorithms.HalvingDoubling()} {
			schedules, compared := []Schedule{printed(t, algorithm, cluster.level1, 0), {Name: algorithm.Name}}, 0
			for _, op := range []model.Op{model.AllReduce, model.AllGather, model.ReduceScatter, model.Broadcast, model.Scatter, model.Reduce} {
				for _, timing := range []model.Timing{model.Queued, model.Synced} { // the second counts every task
					request := callsOf(op, 0, 96*model.MiB+12, 600*model.MiB)
					request.Timing = timing
					c, err := Compare(t.Context(), p, request, schedules, Level1)
					if err == nil {
						compared += sameTimes(t, c, cluster.text)
					} else if op == model.AllReduce || !strings.Contains(err.Error(), "mine.yaml: has no") && !strings.Contains(err.Error(), "no level1") {
						t.Errorf("%v of %s on %s: %v", op, algorithm.Name, cluster.text, err)
					}
				}
			}
			// A3 never runs H-D_R at level1, and on unequal servers A2 runs only the ring.
			if compared < 12 && algorithm.Name != "H-D_R" && (algorithm.Name == "ring" || p.Group().Layout().EqualServers()) {
				t.Errorf("%s on %s was compared on only %d calls", algorithm.Name, cluster.text, compared)
			}
		}
	}
}

func bruck4() Schedule {
	file, _ := scenarios.Schedule("bruck4")
	return Schedule{Name: "bruck4", Path: file.Name, Algorithm: testenv.Must(custom.Read(file.Name, file.Text))}
}

func TestSaysWhereThereIsNoLevel1(t *testing.T) {
	twoPods := predictorOf("{product: a3, superpods: 2, servers_per_superpod: 4}")
	c := testenv.Must(Compare(t.Context(), twoPods, callsOf(model.AllReduce, 0, model.KiB, 64*model.MiB), []Schedule{bruck4(), {Name: "H-D_R"}}, Level1))
	if small := c.Rows[0].Entries[1]; small.Result != nil || !strings.Contains(small.NotRun, "no level1 to replace: HCCL picks "+c.Rows[0].Entries[0].Result.Executor) {
		t.Errorf("at 1 KiB: %+v", small)
	}
	if large := c.Rows[1].Entries; large[1].Result.Evidence != predict.Assumed || !strings.Contains(large[2].NotRun, "does not obey level1:H-D_R") {
		t.Errorf("at 64 MiB: %+v", large)
	}
	if len(c.Verdicts) != 1 || c.Verdicts[0].Against != Default || c.Verdicts[0].Ranges[0].From != 64*model.MiB {
		t.Errorf("the verdicts go beyond what ran: %+v", c.Verdicts)
	}
	for cluster, want := range map[string]string{"{product: a2, servers: 1}": "lies in one server", "{product: h100, servers: 2}": "--as bare"} {
		if _, err := Compare(t.Context(), predictorOf(cluster), callsOf(model.AllGather, 0, model.MiB), []Schedule{bruck4()}, Level1); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s gives %v, without %q", cluster, err, want)
		}
	}
}

func TestSaysWhatLevel1Needs(t *testing.T) {
	twoPods := predictorOf("{product: a3, superpods: 2, servers_per_superpod: 4}")
	_, err := Compare(t.Context(), twoPods, callsOf(model.AllReduce, 0, 64*model.MiB), []Schedule{printed(t, algorithms.NHR(), 8, 0)}, Level1)
	if want := "in HCCL's allreduce, level1 runs reducescatter on 4 ranks"; err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("got %v, without %q", err, want)
	}
}

func TestVerdictsFollowTheTimes(t *testing.T) {
	c := &Comparison{Schedules: []Schedule{{Name: Default}, bruck4()}}
	for i, own := range []model.Time{50, 75, 102, 125} {
		c.Rows = append(c.Rows, Row{Bytes: model.Bytes(i + 1), Entries: []Entry{
			{Schedule: Default, Result: &predict.Prediction{Estimate: predict.Estimate{Time: 100}}},
			{Schedule: "bruck4", Result: &predict.Prediction{Estimate: predict.Estimate{Time: own}}},
		}})
	}
	slices.Reverse(c.Rows)
	c.judge()
	ranges := c.Verdicts[0].Ranges
	if len(ranges) != 3 || ranges[0] != (Range{1, 2, Faster, 0.25, 0.5}) || ranges[1].Outcome != Level || ranges[2] != (Range{4, 4, Slower, -0.25, -0.25}) {
		t.Errorf("ranges: %+v", ranges)
	}
	if !slices.Equal(c.Rows[0].Fastest, []string{Default}) || len(c.Rows[1].Fastest) != 2 {
		t.Errorf("fastest: %v and %v", c.Rows[0].Fastest, c.Rows[1].Fastest)
	}
}
