package main

import (
	"flag"
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"hcclsim/internal/testenv"
	"hcclsim/model"
	"hcclsim/model/env"
	"hcclsim/planner/predict"
	"hcclsim/topology"
)

var safetySeeds = flag.Int("safety-seeds", 40, "the number of random questions whose advice is tried on every op")

// randomCluster is the text of a topology file. A third of them name their release.
func randomCluster(random *rand.Rand) string {
	pick := func(choices ...int) int { return oneOf(random, choices...) }
	text := oneOf(random,
		fmt.Sprintf("product: a3\nsuperpods: 2\nservers_per_superpod: [%d, %d]\nranks_per_server: %d", pick(2, 3, 4), pick(1, 3, 5), pick(2, 4)),
		fmt.Sprintf("product: a3\nsuperpods: %d\nservers_per_superpod: %d\nranks_per_server: %d", pick(1, 2, 3), pick(1, 2, 3), pick(2, 4, 8)),
		fmt.Sprintf("product: a2\nservers: %d\nranks_per_server: %d", pick(2, 3, 5, 6), pick(1, 4, 8)),
		fmt.Sprintf("product: a2\nservers: %d", pick(2, 3, 4)),
		oneOf(random, "product: a2\nservers: 2\nranks_per_server: [8, 4]", "product: a3\nservers: 3\nranks_per_server: [4, 4, 2]",
			"product: a2-box16", "product: 910\nservers: 3", "product: 950dt\nservers: 2", "product: h100\nservers: 2"),
	)
	if random.IntN(3) == 0 && !strings.Contains(text, "h100") && !strings.Contains(text, "950") {
		text += fmt.Sprintf("\ncann: %v", oneOf(random, model.Releases()...))
	}
	return text + "\n"
}

// holdsRuleOne tries variables on every op, with neither the planner's cache nor its choice of sizes.
func holdsRuleOne(t *testing.T, random *rand.Rand, text string, fixed, advised map[string]string, asked []string) {
	t.Helper()
	spec := testenv.Must(topology.Parse("test.yaml", []byte(text)))
	parse := func(variables map[string]string) env.Settings {
		settings, _, err := env.Parse(spec.Product, predict.Variables(variables).Sorted())
		if err != nil {
			t.Fatal(err)
		}
		return settings
	}
	before, after := parse(fixed), parse(advised)
	releases := []model.Release{spec.Release}
	if !spec.Release.Named() && spec.Product.HasReleases() {
		releases = model.Releases()
	}
	for i, release := range releases {
		spec.Release = release
		predictor := predict.New(testenv.Must(topology.Build(spec)).All(), predict.Options{})
		for _, op := range model.Ops() {
			for size := model.KiB; size <= 4*model.GiB; size *= 2 {
				call := model.Call{Op: op, Bytes: oneOf(random, size, size, size*3/2, size+size/16*model.Bytes(random.IntN(16)))}
				was, refusedBefore := predictor.Run(call, before)
				is, refused := predictor.Run(call, after)
				if refusedBefore == nil && refused != nil {
					t.Fatalf("%v fails %v of %d on %v: %v", advised, op, call.Bytes, release, refused)
				}
				if refusedBefore != nil || i < len(releases)-1 || slices.Contains(asked, op.String()) || was.Key() == is.Key() {
					continue
				}
				time := func(settings env.Settings) model.Time {
					return testenv.Must(predictor.Simulate(t.Context(), predict.Request{Calls: []model.Call{call}, Settings: settings})).Results[0].Time
				}
				if was, is := time(before), time(after); is > 1.1*was {
					t.Fatalf("%v takes %v of %d from %v to %v", advised, op, call.Bytes, was, is)
				}
			}
		}
	}
}

// exported reads the variables from a table's export lines.
func exported(table string) map[string]string {
	variables := map[string]string{}
	for line := range strings.Lines(table) {
		if assignment, found := strings.CutPrefix(strings.TrimSpace(line), "export "); found {
			name, value, _ := strings.Cut(assignment, "=")
			variables[name] = strings.Trim(value, `"`)
		}
	}
	return variables
}

// No command prints a value for a whole job that makes a call fail, or slows an op outside the question by over 10%.
func TestAdviceIsSafeForAWholeJob(t *testing.T) {
	advised := map[string]int{}
	for seed := range uint64(*safetySeeds) {
		random := rand.New(rand.NewPCG(seed, 14))
		text := randomCluster(random)
		topo := writeFile(t, "cluster.yaml", text)
		op := oneOf(random, "allreduce", "allreduce", "allgather", "reducescatter", "alltoall", "alltoallv", "broadcast", "reduce")
		size := strconv.Itoa(1 << (14 + random.IntN(15)))
		fixed := oneOf(random, map[string]string{}, map[string]string{}, map[string]string{"HCCL_BUFFSIZE": "100"}, map[string]string{"HCCL_DETERMINISTIC": "true"})
		job := writeFile(t, "job.yaml", fmt.Sprintf("topology: %s\ncalls:\n  - {op: %s, size: %s, count: 100}\n", topo, op, size))
		questions := map[string][]string{
			"plan":            {"plan", "--op", op, "--size", size},
			"plan by default": {"plan"},
			"plan --vary":     {"plan", "--op", op, "--size", size, "--vary", "links.roce.latency=7us"},
			"plan --workload": {"plan", "--workload", job, "--inference"},
			"buffsize":        {"buffsize", "--workload", job},
		}
		if strings.Contains(text, "h100") {
			fixed, questions = map[string]string{}, map[string][]string{"plan": questions["plan"], "plan by default": {"plan"}}
		}
		for _, name := range slices.Sorted(maps.Keys(questions)) {
			t.Run(fmt.Sprint(seed, " ", name), func(t *testing.T) {
				args := slices.Concat(questions[name], []string{"--topo", topo}, envFlags(fixed))
				status, table, _ := execute(args...)
				variables := maps.Clone(fixed)
				if maps.Copy(variables, exported(table)); status != 0 || maps.Equal(variables, fixed) {
					return
				}
				advised[name]++
				asked := []string{op}
				if name == "plan by default" {
					asked = nil // it was given no sizes, and so may slow nothing
				}
				t.Log(text, args)
				holdsRuleOne(t, random, text, fixed, variables, asked)
			})
		}
	}
	if t.Log(advised); len(advised) < 5 {
		t.Errorf("some commands never advised anything: %v", advised)
	}
}

// Tuner rules leave every other op on its default, and lose little at the far ends of their ranges.
func TestTunerRulesAreSafeForAWholeJob(t *testing.T) {
	type rule struct {
		Op, Executor string
		From         int `json:"from_bytes"`
		To           int `json:"to_bytes"`
		Default      bool
	}
	departures := 0
	for _, c := range [][2]string{{"h100.yaml", "allreduce"}, {"950dt.yaml", "allreduce"}, {"950dt.yaml", "allgather"}, {"950-pod.yaml", "allreduce"}} {
		topo, op := c[0], c[1]
		plan := decode[struct {
			Rules struct{ Ranges []rule } `json:"tuner_rules"`
		}](t, "plan", "--topo", topo, "--op", op, "--size", "64K,4M,256M", "--tuner-rules", filepath.Join(t.TempDir(), "rules"))
		for _, r := range plan.Rules.Ranges {
			for _, size := range []int{max(r.From, 1), min(r.To, max(r.From, 1<<32))} {
				row := decode[struct {
					Rows []struct{ Candidates []option }
				}](t, "plan", "--topo", topo, "--op", r.Op, "--size", strconv.Itoa(size)).Rows[0]
				i := slices.IndexFunc(row.Candidates, func(o option) bool { return o.Executor == r.Executor })
				if i < 0 || i > 0 && r.Op != op || row.Candidates[i].Time > 1.1*row.Candidates[0].Time {
					t.Errorf("%s: %+v at %d, among %+v", topo, r, size, row.Candidates)
				}
			}
			if !r.Default {
				departures++
			}
		}
	}
	if departures == 0 {
		t.Error("no rule left the default")
	}
}

func TestCheckPricesEveryOp(t *testing.T) {
	for _, c := range []struct{ topo, variable, severity, says string }{
		{"a3-unequal.yaml", "HCCL_ALGO=allreduce=level0:NA;level1:AHC", "error", "allgatherv"},
		{"a3-unequal.yaml", "HCCL_ALGO=allreduce=level0:NA;level1:AHC", "warning", "slows reduce of"},
		{"a3-unequal.yaml", "HCCL_ALGO=allreduce=level0:NA;level1:AHC", "warning", "fails allreduce of 64 KiB to 256 KiB (on CANN 9.0, 9.1)"},
		{"a2.yaml", "HCCL_ALGO=alltoall=level0:NA;level1:NHR", "warning", "alltoallv of"},
		{"a2-2x8.yaml", "HCCL_BUFFSIZE=2", "warning", " times"},
	} {
		said := ""
		_, stdout, _ := execute("check", "--topo", c.topo, "--env", c.variable, "--format", "csv")
		for line := range strings.Lines(stdout) {
			if strings.HasPrefix(line, c.severity) {
				said += line
			}
		}
		if !strings.Contains(said, c.says) {
			t.Errorf("%+v: got %s", c, stdout)
		}
	}
}

func TestBuffsizeAndPlanShrinkAlike(t *testing.T) {
	alone := decode[struct {
		RecommendedMB int  `json:"recommended_mb"`
		Safe          bool `json:"safe_for_any_call"`
		Unlisted      struct{ Slowdowns []struct{ Op string } }
	}](t, "buffsize", "--workload", "ddp-2x8")
	plan := decode[struct {
		Env           map[string]string
		Communicators []struct {
			Planned struct {
				BufferMB int `json:"buffsize_mb"`
			}
			Reasons []string
		}
	}](t, "plan", "--workload", "ddp-2x8")
	dp := plan.Communicators[0]
	if alone.RecommendedMB != 25 || dp.Planned.BufferMB != 25 || alone.Safe || len(plan.Env) > 0 {
		t.Errorf("got %+v and %+v", alone, plan)
	}
	if len(alone.Unlisted.Slowdowns) == 0 || !strings.Contains(strings.Join(dp.Reasons, " "), "slows "+alone.Unlisted.Slowdowns[0].Op) {
		t.Errorf("the cost of a large message is %+v and %q", alone.Unlisted, dp.Reasons)
	}
}

func TestTheBufferIsAnAlternativeWithItsMemory(t *testing.T) {
	topo := writeFile(t, "cluster.yaml", "product: a3\nsuperpods: 3\nservers_per_superpod: 24\n")
	plan := decode[struct {
		Env          map[string]string
		Alternatives []struct {
			Change    map[string]string
			MemoryMiB int `json:"memory_mib"`
			Ops       []struct{ Gain float64 }
		}
	}](t, "plan", "--topo", topo, "--op", "allgather", "--size", "4GiB")
	if len(plan.Alternatives) != 1 || plan.Env["HCCL_BUFFSIZE"] != "" {
		t.Fatalf("got %+v", plan)
	}
	offer, call := plan.Alternatives[0], []string{"--topo", topo, "--op", "allgather", "--size", "4GiB"}
	gain := 1 - simulateOne(t, append(envFlags(offer.Change), call...)...).Time/simulateOne(t, call...).Time
	if size, _ := strconv.Atoi(offer.Change["HCCL_BUFFSIZE"]); gain < 0.6 || math.Abs(gain-offer.Ops[0].Gain) > 1e-9 || offer.MemoryMiB != 2*size+1 {
		t.Errorf("%+v gains %v", offer, gain)
	}
}

func TestCliffsAreNamedWithTheirCure(t *testing.T) {
	six := writeFile(t, "cluster.yaml", "product: a2\nservers: 6\n")
	for want, args := range map[string][]string{
		"1074266112":        {"simulate", "--topo", six, "--op", "reducescatter", "--size", "1GiB"},
		"HCCL_BUFFSIZE=256": {"simulate", "--topo", "a2.yaml", "--op", "alltoall", "--size", "256MiB"},
		"outgrows":          {"plan", "--topo", "a2.yaml"},
		"768 MiB":           {"plan", "--topo", six},
	} {
		if got := strings.Join(strings.Fields(succeed(t, args...)), " "); !strings.Contains(got, want) {
			t.Errorf("no %q in: %s", want, got)
		}
	}
	for _, args := range [][]string{{"simulate", "--topo", six, "--op", "reducescatter", "--size", "768MiB"}, {"plan", "--topo", six, "--op", "reducescatter"}} {
		if got := succeed(t, args...); strings.Contains(got, "aligned") {
			t.Errorf("a cliff in: %s", got)
		}
	}
}
