package job

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"hcclsim/internal/testenv"
	"hcclsim/model"
	"hcclsim/model/env"
	"hcclsim/scenarios/workload"
)

func requestForFile(t *testing.T, text string) Request {
	t.Helper()
	request := requestFor("product: a2\nservers: 2\n")
	w, _, err := workload.Open(testenv.WriteIn(t, t.TempDir(), "job.yaml", text), model.A2)
	request.Workload = testenv.Must(w, err)
	return request
}

// flagSizes gives the names in the plan's first flag, and the same sizes as a workload's `buffers`.
func flagSizes(t *testing.T, plan *Plan) (names []string, buffers string) {
	t.Helper()
	if len(plan.Flags) != 2 || plan.Flags[0].Name != "--hccl-group-buffer" || plan.Flags[1].String() != "--hccl-group-buffer-adaptive" {
		t.Fatalf("got the flags %v", plan.Flags)
	}
	for entry := range strings.SplitSeq(plan.Flags[0].Value, ";") {
		name, _, _ := strings.Cut(entry, ":")
		names = append(names, name)
	}
	return names, "buffers: {adaptive: true, groups: {" + strings.NewReplacer(":", ": ", ";", ", ").Replace(plan.Flags[0].Value) + "}}\n"
}

const moeJob = "model: qwen3-235b-a22b\nranks: 16\ntraining: {sequence: 1024, dispatcher: alltoall}\n"

func TestMindSpeedsFlagsGiveThePlannedJob(t *testing.T) {
	everyRelease := strings.Fields("dp dp_cp cp mp tp pp embd tp_dp_cp tp_dp tp_cp cp2 cp_ulysses cp_ring cp_ring_intra cp_ring_intra_overlap pp_new_stream")
	random := rand.New(rand.NewPCG(3, 5))
	for i := range 6 {
		job := moeJob + fmt.Sprintf("parallel: {tp: %d, pp: %d, ep: %d, sp: true}\n", 2<<random.IntN(2), 1+random.IntN(2), 1+random.IntN(2))
		plan := testenv.Must(Make(t.Context(), requestForFile(t, job+"framework: "+[]string{"mindspeed", "megatron"}[i%2]), 0.03))
		names, buffers := flagSizes(t, plan)
		if plan.Needs != "" || slices.ContainsFunc(names, func(name string) bool { return !slices.Contains(everyRelease, name) }) {
			t.Errorf("%s: %v needs %q", job, plan.Flags, plan.Needs)
		}
		applied := requestForFile(t, job+buffers+"framework: mindspeed")
		settings, _, err := env.Parse(model.A2, plan.Env.Sorted())
		applied.Settings = testenv.Must(settings, err)
		for i, g := range testenv.Must(Price(t.Context(), applied)).Communicators {
			if planned := plan.Communicators[i].Planned; g.BufferMB != planned.BufferMB || !near(g.Total, planned.Total) {
				t.Errorf("%s: under %v, %s has %d and takes %v; the plan says %+v", job, plan.Flags, g.Name, g.BufferMB, g.Total, planned)
			}
		}
	}
}

func TestExpertGroupIsNamedOnlyIfTheJobNamesIt(t *testing.T) {
	for buffers, needs := range map[string]string{"": "", "buffers: {groups: {ep: 200}}": "MindSpeed 26.1.0"} {
		plan := testenv.Must(Make(t.Context(), requestForFile(t, moeJob+"framework: mindspeed\nparallel: {ep: 8}\n"+buffers), 0.03))
		if names, _ := flagSizes(t, plan); plan.Needs != needs || slices.Contains(names, "ep") != (needs != "") {
			t.Errorf("%q: %v needs %q", buffers, plan.Flags, plan.Needs)
		}
	}
}

func TestEachFrameworkGetsWhatItTakes(t *testing.T) {
	plan := func(framework workload.Framework, serves bool, topo string, communicators ...workload.Communicator) *Plan {
		request := requestFor(topo, communicators...)
		request.Workload.Framework, request.Workload.Serves = framework, serves
		return testenv.Must(Make(t.Context(), request, 0.03))
	}
	small := []workload.Communicator{
		communicator("tp", 16, 8, 1, calls(model.AllReduce, 64*model.KiB, 100)), communicator("dp", 16, 16, 1, calls(model.AllGather, model.GiB, 0)),
	}
	for _, c := range []struct {
		framework    workload.Framework
		serves       bool
		needs, flags string
	}{
		{workload.PyTorch, false, "torch_npu 6.0.0", "[]"},
		{workload.PyTorch, true, "torch_npu 7.0.0", "[]"},
		{workload.MindSpeed, false, "", `[--hccl-group-buffer "tp:10;dp:200" --hccl-group-buffer-adaptive]`},
		{workload.MindSpeed, true, "MindSpeed 26.1.0", `[--hccl-group-buffer "tp:10;dp:200" --hccl-group-buffer-adaptive --hccl-op-mode tp:3]`},
		{workload.DeepSpeed, false, "", "[]"},
		{workload.VLLM, true, "", "[]"},
	} {
		got := plan(c.framework, c.serves, "product: a3\n", small...)
		if hasOwn := got.Communicators[0].Config != nil; got.Needs != c.needs || fmt.Sprint(got.Flags) != c.flags || hasOwn == (got.Route == VariablesOnly) {
			t.Errorf("%+v: got %v and %+v, which need %q", c, got.Flags, got.Communicators[0].Config, got.Needs)
		}
	}

	// The two groups want different algorithms for one op, so the variable cannot serve the first.
	rivals := []workload.Communicator{
		communicator("dp", 64, 64, 1, calls(model.ReduceScatter, 2*model.MiB, 1000)),
		communicator("dp_cp", 64, 64, 1, calls(model.ReduceScatter, 64*model.MiB, 10)),
	}
	if own := plan(workload.PyTorch, false, "product: a2\nservers: 8\n", rivals...); own.Needs != "torch_npu 26.0.0" {
		t.Errorf("%+v needs %q", own.Communicators[0].Config, own.Needs)
	}
	got := plan(workload.MindSpeed, false, "product: a2\nservers: 8\n", rivals...).Communicators[0]
	if got.Planned.Algo != "" || !strings.Contains(strings.Join(got.Reasons, " "), "only the variable") {
		t.Errorf("MindSpeed has no flag for an algorithm, but got %+v", got)
	}
}
