package job

import (
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"hcclsim/internal/testenv"
	"hcclsim/model"
	"hcclsim/model/env"
	"hcclsim/planner/predict"
	"hcclsim/scenarios/workload"
	"hcclsim/topology"
)

func requestFor(topo string, communicators ...workload.Communicator) Request {
	cluster := testenv.Must(topology.Build(testenv.Must(topology.Parse("test.yaml", []byte(topo)))))
	return Request{Cluster: cluster, Workload: workload.Workload{Ranks: cluster.Ranks(), Communicators: communicators}, Timing: model.Device}
}

func communicator(name string, ranks, size, stride int, traffic ...workload.Traffic) workload.Communicator {
	c := workload.Communicator{Name: name, Size: size, Stride: stride, Buffer: workload.Buffer{Settable: true}, Traffic: traffic}
	for first := range ranks {
		if first/stride%size == 0 {
			group := make([]int, size)
			for i := range group {
				group[i] = first + i*stride
			}
			c.Groups = append(c.Groups, group)
		}
	}
	return c
}

func calls(op model.Op, size model.Bytes, count int) workload.Traffic {
	return workload.Traffic{Call: model.Call{Op: op, Bytes: size}, Count: count}
}

func near(a, b model.Time) bool { return math.Abs(float64(a-b)) <= 1e-6*float64(b) }

func TestPriceAddsUpSingleCalls(t *testing.T) {
	traffic := calls(model.AllGather, 64*model.MiB, 6)
	traffic.Hidden = 2
	request := requestFor("product: a2\nservers: 2\n", communicator("tp", 16, 8, 1, traffic))
	single := predict.New(testenv.Must(request.Cluster.Group(8, 1)), predict.Options{})
	each := testenv.Must(single.Simulate(t.Context(), predict.Request{Calls: []model.Call{traffic.Call}, Timing: model.Device})).Results[0].Time
	if cost := testenv.Must(Price(t.Context(), request)); !near(cost.Total, 6*each) || !near(cost.NeverHidden, 4*each) {
		t.Errorf("got %+v for 6 calls of %v, 2 of them hidden", cost.Sum, each)
	}
}

func TestObserve(t *testing.T) {
	predicted := predict.Estimate{Time: 100, Low: 80, High: 120}
	for _, c := range []struct {
		seen    workload.Observed
		count   int
		finding Finding
		waiting model.Time
	}{
		{workload.Observed{Total: 1050, Median: 105, Shortest: 100}, 10, asPredicted, 50},
		{workload.Observed{Total: 9000, Median: 105, Shortest: 100}, 10, Waiting, 8000},
		{workload.Observed{Total: 3100, Median: 310, Shortest: 300}, 10, Slow, 100},
		{workload.Observed{Total: 300, Median: 300, Shortest: 300}, 1, Unclear, 0},
		{workload.Observed{Total: 1e6, Median: 1e6, Shortest: 1e6}, 1, Stalled, 1e6 - 120},
		{workload.Observed{Total: 300, Median: 30, Shortest: 30}, 10, Faster, 0},
	} {
		if got := observe(c.seen, c.count, predicted); got.Finding != c.finding || got.Waiting != c.waiting {
			t.Errorf("%+v: got %+v, want %s with %g waiting", c.seen, got, c.finding, float64(c.waiting))
		}
	}
}

// deployed prices one communicator under the plan's printed values alone.
func deployed(t *testing.T, request Request, plan *Plan, i int) model.Time {
	t.Helper()
	parse := func(vars ...env.Var) env.Settings {
		settings, _, err := env.Parse(request.Cluster.Product(), vars)
		return testenv.Must(settings, err)
	}
	c := request.Workload.Communicators[i]
	request.Settings = parse(plan.Env.Sorted()...)
	if config := plan.Communicators[i].Config; config != nil {
		if !c.Buffer.Settable {
			t.Errorf("%s takes no options, but got %+v", c.Name, config)
		}
		if config.BufferMB > 0 {
			c.Buffer.Size = model.Bytes(config.BufferMB) * model.MiB
		}
		if config.Mode == aivWithFallback {
			request.Settings.Mode = env.AIV
		}
		request.Settings.Algo = overlay(request.Settings.Algo, parse(env.Var{Name: "HCCL_ALGO", Value: config.Algo}).Algo)
	}
	request.Workload.Communicators = []workload.Communicator{c}
	return testenv.Must(Price(t.Context(), request)).Total
}

func TestPrintedSettingsGiveThePlannedTimes(t *testing.T) {
	random := rand.New(rand.NewPCG(7, 2))
	ops := []model.Op{model.AllReduce, model.AllGather, model.ReduceScatter, model.AllToAll, model.Broadcast}
	named := 0
	for range 25 {
		var communicators []workload.Communicator
		for i, shape := range [][2]int{{8, 1}, {4, 8}, {32, 1}} {
			c := communicator(strconv.Itoa(i), 32, shape[0], shape[1])
			for range 2 {
				c.Traffic = append(c.Traffic, calls(ops[random.IntN(len(ops))], model.KiB<<random.IntN(21), 1+random.IntN(100)))
			}
			c.Buffer.Settable = random.IntN(3) > 0
			communicators = append(communicators, c)
		}
		topo := []string{"product: a2\nservers: 4\n", "product: a3\nsuperpods: 2\nservers_per_superpod: 2\nranks_per_server: 8\n"}[random.IntN(2)]
		request := requestFor(topo, communicators...)
		request.Workload.Serves = random.IntN(2) == 0
		plan := testenv.Must(Make(t.Context(), request, 0.03))
		aiv := 0
		for i, g := range plan.Communicators {
			if got := deployed(t, request, plan, i); !near(got, g.Planned.Total) {
				t.Errorf("%+v: deployed, it takes %v", g, got)
			}
			named, aiv = named+min(1, len(g.Planned.Algo)), aiv+min(1, len(g.Planned.Mode))
		}
		if plan.Planned.Total > 1.021*plan.Now.Total || aiv > 1 {
			t.Errorf("the plan takes %v to %v, with AIV on %d communicators", plan.Now.Total, plan.Planned.Total, aiv)
		}
	}
	if named == 0 {
		t.Error("no plan named an algorithm, so that part went untested")
	}
}

// The same two sizes get different advice, by which of them the job spends its time on.
func TestCountsDecideTheAlgorithm(t *testing.T) {
	advice := func(small, large int) string {
		c := communicator("dp", 64, 64, 1, calls(model.ReduceScatter, 2*model.MiB, small), calls(model.ReduceScatter, 64*model.MiB, large))
		c.Buffer = workload.Buffer{Size: 200 * model.MiB}
		return testenv.Must(Make(t.Context(), requestFor("product: a2\nservers: 8\n", c), 0.03)).Env["HCCL_ALGO"]
	}
	if small, large := advice(100000, 1), advice(1, 100000); large != "" || !strings.Contains(small, "NHR") {
		t.Errorf("got %q for mostly small calls, and %q for mostly large ones", small, large)
	}
}

var dispatch = model.MoEKernel{Form: model.LowLatencyMoE, Hidden: 7168, TopK: 8, Experts: 256}

func TestAIVNeedsItsConditions(t *testing.T) {
	small := calls(model.AllReduce, 64*model.KiB, 100)
	kernel, hidden := calls(model.AllToAllV, model.MiB, 10), small
	kernel.Call.MoE, hidden.Hidden = dispatch, 50
	for _, c := range []struct {
		name      string
		inference bool
		other     workload.Traffic
		want      string
	}{
		{"inference", true, calls(model.AllGather, model.KiB, 1), "AIV"},
		{"training", false, calls(model.AllGather, model.KiB, 1), ""},
		{"beside MoE kernels", true, kernel, ""},
		{"beside background calls", true, hidden, ""},
	} {
		request := requestFor("product: a3\n", communicator("tp", 16, 8, 1, small), communicator("other", 16, 16, 1, c.other))
		request.Workload.Serves = c.inference
		plan := testenv.Must(Make(t.Context(), request, 0.03))
		tp := plan.Communicators[0]
		told := slices.ContainsFunc(tp.Reasons, func(reason string) bool { return strings.Contains(reason, "AIV") })
		if tp.Planned.Mode != c.want || !told || plan.Env["HCCL_OP_EXPANSION_MODE"] != "" {
			t.Errorf("%s: got %+v under %v, want mode %q and a reason", c.name, tp, plan.Env, c.want)
		}
	}
}

// 479 is the floor of DeepSeek-V3 with 64 tokens a rank on A3: 2 x 64 x (256 x 14848 + 8 x 14336) bytes.
func TestFloorHolds(t *testing.T) {
	kernel := calls(model.AllToAllV, 7*model.MiB, 58)
	kernel.Call.MoE = dispatch
	for variable, from := range map[string]workload.Buffer{
		"HCCL_BUFFSIZE":        {},
		"DEEPEP_HCCL_BUFFSIZE": {Variable: "DEEPEP_HCCL_BUFFSIZE", Settable: true},
	} {
		for _, present := range []model.Bytes{0, 1024 * model.MiB} {
			c := communicator("moe", 32, 32, 1, kernel)
			c.Buffer = from
			request := requestFor("product: a3\nservers: 2\n", c)
			request.Settings.BuffSize = present
			request.Workload.MoE = &workload.MoE{Communicator: "moe", Batch: workload.Batch{Tokens: 64}, Hidden: 7168, Experts: 256, TopK: 8, EP: 32}
			plan := testenv.Must(Make(t.Context(), request, 0))
			got := plan.Communicators[0]
			if plan.Env[variable] != "479" || got.Config != nil || got.Planned.Evidence != predict.Public || len(plan.Warnings) > 0 != (present == 0) {
				t.Errorf("from %v: got %v, %+v, %q; want %s=479", present, plan.Env, got, plan.Warnings, variable)
			}
		}
	}
}

func BenchmarkPlanOn256Ranks(b *testing.B) {
	request := requestFor("product: a3\nsuperpods: 4\nservers_per_superpod: 4\n")
	workload, _, err := workload.Open("qwen3-235b-train", model.A3)
	request.Workload = testenv.Must(workload, err)
	for b.Loop() {
		testenv.Must(Make(b.Context(), request, 0.03))
	}
}

func TestWorkloadSaysWhetherItServes(t *testing.T) {
	for framework, want := range map[string]bool{
		"framework: vllm\nserving: {phase: decode, max_num_seqs: 8}": true,
		"framework: megatron\ntraining: {sequence: 128}":             false,
	} {
		file := filepath.Join(t.TempDir(), "job.yaml")
		if err := os.WriteFile(file, []byte("model: deepseek-v3\nparallel: {dp: 8}\n"+framework), 0o600); err != nil {
			t.Fatal(err)
		}
		if w, _, err := workload.Open(file, model.A3); err != nil || w.Serves != want {
			t.Errorf("%q: serves is %v, with error %v", framework, w.Serves, err)
		}
	}
}

func TestIdleGroupIsNotGivenAIV(t *testing.T) {
	request := requestFor("product: a3\n", communicator("tp", 16, 8, 1, calls(model.AllReduce, 64*model.KiB, 100)), communicator("idle", 16, 16, 1))
	request.Workload.Serves = true
	plan := testenv.Must(Make(t.Context(), request, 0.03))
	// As a variable, AIV would slow a large broadcast.
	busy := plan.Communicators[0].Config
	if config := plan.Communicators[1].Config; plan.Env[env.ModeName] != "" || busy == nil || busy.Mode == 0 || config != nil && config.Mode != 0 {
		t.Errorf("the idle group gets %+v under %v", config, plan.Env)
	}
}
