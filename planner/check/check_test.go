package check

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"hcclsim/model"
	"hcclsim/model/env"
	"hcclsim/scenarios/workload"
	"hcclsim/topology"
)

func run(t *testing.T, request Request) *Result {
	t.Helper()
	result, err := Run(t.Context(), request)
	if err != nil {
		t.Fatal(err)
	}
	return result
}

// faults writes the errors and warnings as "E4 W8".
func faults(r *Result) string {
	var words []string
	for _, f := range r.Findings {
		if f.Severity != model.Note {
			words = append(words, fmt.Sprintf("%s%d", strings.ToUpper(string(f.Severity[:1])), f.Line))
		}
	}
	return strings.Join(words, " ")
}

func says(r *Result, text string) bool {
	return slices.ContainsFunc(r.Findings, func(f model.Finding) bool { return strings.Contains(f.Message+" "+f.Fix, text) }) ||
		slices.ContainsFunc(r.Jobs, func(j Job) bool { return strings.Contains(strings.Join(j.Conditions, " "), text) })
}

func openModel(t *testing.T, name string) *workload.Model {
	t.Helper()
	m, err := workload.OpenModel(name)
	if err != nil {
		t.Fatal(err)
	}
	return &m
}

func TestLaunchScripts(t *testing.T) {
	a2, a3 := Request{Product: model.A2}, Request{Product: model.A3}
	for _, c := range []struct {
		file         string
		request      Request
		faults, says string
	}{
		{"01-clean-serving.sh", a3, "", "fires first"},
		{"02-unquoted-semicolon.sh", a2, "E4 E8 W8", `export HCCL_ALGO="level0:NA;level1:NHR"`},
		{"03-moe-training-a2.sh", a2, "W7 W8 E10 E11", "801 MiB"},
		{"04-defaults-and-overrides.sh", a3, "W6 E7 E15", "HCCL_DETERMINISTIC=true python3"},
		{"05-docker-run.sh", a2, "W4 E8 E9 E10", "nothing on one server"},
		{"06-kubernetes.yaml", a3, "E16 E18 E20 E22 W31", "512 in worker (line 29)"},
		{"07-service.env", a2, "E2", "level1:NHR"},
		{"07-service.env", Request{Product: model.A2, Format: "docker-env"}, "E3 E4", "HCCL_OP_EXPANSION_MODE=HOST"},
		{"08-made-up-names.sh", a3, "W3 W4 W5 W6 W7 W8 W9 W10 W12", "export HCCL_DETERMINISTIC=True"},
		{"09-full-width.sh", a3, "E3 E4 E5 E6 E7 E8", "U+FF1B"},
		{"10-moe-serving-a3.sh", a3, "W6 W7 W8", "not checked"},
		{"10-moe-serving-a3.sh", Request{Product: model.A3, Model: openModel(t, "qwen3-30b-a3b")}, "E4 W6 W7 W8", "export HCCL_BUFFSIZE=609"},
	} {
		data, err := os.ReadFile(filepath.Join("../../scenarios/script/testdata", c.file))
		if err != nil {
			t.Fatal(err)
		}
		c.request.Files = []File{{c.file, data}}
		if r := run(t, c.request); faults(r) != c.faults || !says(r, c.says) {
			t.Errorf("%s: got %q, want %q and %q in %+v", c.file, faults(r), c.faults, c.says, r.Findings)
		}
	}
}

func TestLevel1OnLoopbackIsIgnored(t *testing.T) {
	for name, want := range map[string]env.Verdict{"lo": env.Ignored, "eth0": env.OK} {
		text := "export HCCL_ALGO='level0:NA;level1:ring'\nexport HCCL_SOCKET_IFNAME=" + name + "\npython3 serve.py"
		r := run(t, Request{Product: model.A2, Files: []File{{"run.sh", []byte(text)}}})
		if got := r.Jobs[0].Variables[0]; got.Verdict != want || says(r, "=lo reaches no other") != (want == env.Ignored) {
			t.Errorf("%s: got %+v and %+v", name, got, r.Findings)
		}
	}
}

func TestRules(t *testing.T) {
	const serve = "vllm serve m --enable-expert-parallel "
	moe := openModel(t, "qwen3-30b-a3b")
	for _, c := range []struct {
		product            model.Product
		text, faults, says string
	}{
		{model.A2, "export HCCL_INTRA_PCIE_ENABLE=1 HCCL_INTRA_ROCE_ENABLE=0 HCCL_BUFFSIZE=1024 HCCL_CONNECT_TIMEOUT=1200\ntorchrun t.py", "", "2049 MiB"},
		{model.A2, "export HCCL_INTRA_PCIE_ENABLE=$(pick) HCCL_INTRA_ROCE_ENABLE=0\ntorchrun t.py", "", "unknown"},
		{model.A3, "export HCCL_ALGO='alltoall=level0:NA;level1:pipeline'\ntorchrun --nnodes 2 t.py", "", "1200 for training"},
		{model.A3, "export HCCL_ALGO=level1:NB\ntorchrun --nnodes=1 t.py", "W1", "one server"},
		{model.A3, "if probe; then\nexport HCCL_BUFFSIZE=0\nelse\nexport HCCL_BUFFSIZE=100\nfi\ntorchrun t.py", "E2", "from 1 to"},
		{model.A3, "export HCCL_EXEC_TIMEOUT=0\ntorchrun t.py", "", "No timeout"},
		{model.A3, "export VLLM_EXECUTE_MODEL_TIMEOUT_SECONDS=3000\nvllm serve m", "", "HCCL_EXEC_TIMEOUT fires first, at 1836 s."},
		{model.A3, "vllm serve m", "", "at 300 s, so HCCL's own error is lost"},
		// The floors are those that the operator printed for users: 305 at 256 tokens, and 609 at 512.
		{model.A3, serve + "-tp 2 --enforce-eager --max_num_seqs=512", "E0", "export HCCL_BUFFSIZE=\"305\""},
		{model.A3, serve + `-dp 2 --compilation-config '{"cudagraph_capture_sizes": [8, 512]}'`, "E0", "floor of 609"},
		{model.A3, serve + "-dp 2", "W0", "assuming"},
		{model.A3, serve + "-tp $TP", "", "not checked"},
		{model.A2, serve + "-tp 2 --enforce-eager --max-num-seqs 512", "", "no operator"},
	} {
		r := run(t, Request{Product: c.product, Model: moe, Files: []File{{"run.sh", []byte(c.text)}}})
		if faults(r) != c.faults || !says(r, c.says) {
			t.Errorf("%s: got %q, want %q and %q in %+v, %q", c.text, faults(r), c.faults, c.says, r.Findings, r.Jobs[0].Conditions)
		}
	}
}

func TestTheLibraryJudgesWithoutATopology(t *testing.T) {
	for _, c := range []struct {
		product            model.Product
		vars, faults, says string
	}{
		{model.A3, "HCCL_OP_RETRY_ENABLE=L1:1,L2:1 HCCL_OP_EXPANSION_MODE=AIV", "W0", "needs AI CPU expansion"},
		{model.A3, "HCCL_OP_RETRY_ENABLE=L2:1", "", "give --topo"},
		{model.A3, "HCCL_DETERMINISTIC=strict", "", "allreduce, reducescatter would fail"},
		{model.A3, "HCCL_DETERMINISTIC=strict HCCL_INTER_HCCS_DISABLE=true", "W0", "would fail"},
		{model.A3, "HCCL_ALGO=level0:NA;level1:H-D_R", "W0", "level1:NHR"},
		{model.A2, "HCCL_ALGO=level0:NA;level1:H-D_R", "", "give --topo"},
		{model.A2, "HCCL_ALGO=allreduce=level0:NA;level1:AHC", "W0", "on 4 servers, allreduce"},
	} {
		request := Request{Product: c.product}
		for text := range strings.FieldsSeq(c.vars) {
			name, value, _ := strings.Cut(text, "=")
			request.Vars = append(request.Vars, env.Var{Name: name, Value: value})
		}
		r := run(t, request)
		if faults(r) != c.faults || !says(r, c.says) {
			t.Errorf("%s: got %q, want %q and %q in %+v", c.vars, faults(r), c.faults, c.says, r.Findings)
		}
		if strings.Contains(c.vars, "AIV") && (r.Effective.Retry != env.Retry{} || r.Jobs[0].Variables[0].Verdict != env.Ignored) {
			t.Errorf("%s: retry stays on in %+v", c.vars, r.Jobs[0])
		}
	}
}

func TestClusterTooLargeToReplayIsStillChecked(t *testing.T) {
	spec, err := topology.Parse("big.yaml", []byte("product: a3\nsuperpods: 128\nservers_per_superpod: 48\nfabric: {servers_per_leaf: 4, oversubscription: 2}"))
	if err != nil {
		t.Fatal(err)
	}
	cluster, err := topology.Build(spec)
	if err != nil {
		t.Fatal(err)
	}
	r := run(t, Request{Product: model.A3, Cluster: cluster, Vars: []env.Var{{Name: env.AlgoName, Value: "alltoall=level0:NA;level1:pairwise"}}})
	if got := strings.Join(r.Jobs[0].Conditions, " "); !strings.Contains(got, "was not predicted") {
		t.Errorf("got %q", got)
	}
}
