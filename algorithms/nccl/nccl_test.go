package nccl

import (
	"fmt"
	"math"
	"os"
	"strconv"
	"strings"
	"testing"

	"hcclsim/internal/schedule/verify"
	"hcclsim/internal/testenv"
	"hcclsim/model"
	"hcclsim/model/env"
	"hcclsim/topology"
)

func open(yaml string) *library {
	cluster := testenv.Must(topology.Build(testenv.Must(topology.Parse("test.yaml", []byte(yaml)))))
	return testenv.Must(New(cluster.All())).(*library)
}

func settingsOf(algo, proto string) env.Settings {
	var vars []env.Var
	for _, v := range []env.Var{{Name: env.NCCLAlgoName, Value: algo}, {Name: env.NCCLProtoName, Value: proto}} {
		if v.Value != "" {
			vars = append(vars, v)
		}
	}
	settings, _, err := env.Parse(model.H100, vars)
	return testenv.Must(settings, err)
}

func TestEstimatesAreNCCLs(t *testing.T) {
	folder := testenv.Shared(t, "measurements/musica-h100-ring-tree")
	l, worst := open(string(testenv.Must(os.ReadFile(folder+"/topo.yaml")))), 0.0
	for _, row := range testenv.ReadCSV(t, folder+"/by-protocol.csv") {
		op, size := testenv.Must(model.ParseOp(row["op"])), model.Bytes(testenv.Must(strconv.Atoi(row["bytes"])))
		_, got, err := l.choose(op, size, settingsOf(row["algo"], row["proto"]).NCCL)
		miss := math.Abs(float64(got)/testenv.Must(strconv.ParseFloat(row["nccl_estimate_us"], 64)) - 1)
		if worst = max(worst, miss); err != nil || miss > 0.01 {
			t.Errorf("%v: got %v, %v", row, got, err)
		}
	}
	t.Logf("the worst estimate is off by %.2f%%", 100*worst)
}

// The expected results are those in public logs of NCCL's search.
func TestSearch(t *testing.T) {
	for yaml, want := range map[string]string{
		"{product: h100, servers: 2, ranks_per_server: 4, links: {nic: {bandwidth: 200 Gb/s}}}":                     "4 24 48/24 true",
		"{product: a100, servers: 4, ranks_per_server: 4, nics_per_server: 2, links: {nic: {bandwidth: 100 Gb/s}}}": "2 12 24/12 false",
		"{product: a100, servers: 4, ranks_per_server: 4, nics_per_server: 1}":                                      "1 24 48/24 false",
		"{product: h100, servers: 2, ranks_per_server: 2}":                                                          "4 24 48/24 true",
		"{product: a100, ranks_per_server: 2}":                                                                      "12 20 40/40 false",
		"{product: h100, ranks_per_server: 2}":                                                                      "12 30 60/60 false",
		"{product: h100}":                                                                                           "12 30 30/30 false",
		"{product: b200, servers: 3}":                                                                               "8 48 96/48 true",
	} {
		l := open(yaml)
		if got := fmt.Sprintf("%d %g %g/%g %v", l.paths, l.ringRates.inter, l.treeRates.intra, l.treeRates.inter, l.plainTree); got != want {
			t.Errorf("%s: got %s, want %s", yaml, got, want)
		}
	}
}

func TestEveryScheduleIsProved(t *testing.T) {
	for _, product := range []string{"h100", "gh200"} {
		for perNode := 1; perNode <= map[string]int{"h100": 8, "gh200": 4}[product]; perNode++ {
			for nodes := 1; nodes*perNode <= 33; nodes++ {
				nics := 1 + (nodes+perNode)%perNode
				proveAll(t, fmt.Sprintf("{product: %s, servers: %d, ranks_per_server: %d, nics_per_server: %d}", product, nodes, perNode, nics))
			}
		}
	}
}

func proveAll(t *testing.T, yaml string) {
	l := open(yaml)
	for _, op := range model.Ops() {
		for _, size := range []model.Bytes{100, 300 * model.MiB} {
			for _, algo := range []string{"Ring", "Ring;allreduce:Tree"} {
				call := model.Call{Op: op, Bytes: size, Root: l.ranks() * 2 / 3}
				run, err := l.Run(call, settingsOf(algo, ""))
				if op == model.AllGatherV || op == model.ReduceScatterV {
					if err == nil {
						t.Errorf("%v is not refused", op)
					}
				} else if err := verify.Check(testenv.Must(run, err).Schedule(), verify.GoalOf(call, l.ranks())); err != nil {
					t.Fatalf("%s, %v of %v, %s: %v", yaml, op, size, run.Executor, err)
				}
				if op != model.AllReduce {
					break
				}
			}
		}
	}
}

func TestSettingsDecideWhatRuns(t *testing.T) {
	l := open("{product: h100, servers: 4}")
	for _, c := range []struct {
		op                model.Op
		algo, proto, want string
	}{
		{model.AllReduce, "", "", "Tree/LL"},
		{model.AllReduce, "^tree", "", "Ring/LL"},
		{model.AllReduce, "Ring;allreduce:Tree", "LL;ALLREDUCE:simple", "Tree/Simple"},
		{model.AllGather, "Ring;allreduce:Tree", "^LL", "Ring/LL128"},
		{model.AllGather, "Tree", "", "NCCL fails"},
		{model.AllToAll, "Tree", "", "SendRecv/Simple"},
	} {
		run, err := l.Run(model.Call{Op: c.op, Bytes: model.KiB}, settingsOf(c.algo, c.proto))
		if run.Executor != c.want && (err == nil || !strings.Contains(err.Error(), c.want)) {
			t.Errorf("%+v: got %s, %v", c, run.Executor, err)
		}
	}
}

// A printed setting must give its candidate back, and leave the other ops their defaults.
func TestCandidatesSurvivePrinting(t *testing.T) {
	l := open("{product: h100, servers: 4}")
	other := model.Call{Op: model.ReduceScatter, Bytes: model.MiB}
	for _, candidate := range l.Candidates(model.AllReduce, env.Settings{}) {
		again, _, err := env.Parse(model.H100, candidate.Vars())
		if err != nil || again != candidate {
			t.Errorf("%v reads back as %v, %v", candidate.Vars(), again.Vars(), err)
		}
		if testenv.Must(l.Run(other, again)).Choice != testenv.Must(l.Run(other, env.Settings{})).Choice {
			t.Errorf("%v changes reducescatter", candidate.Vars())
		}
	}
}
