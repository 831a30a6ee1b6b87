package main

import (
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

type jobWhatIfJSON struct {
	Basis   string
	Ranking *struct {
		Fastest       int
		Alike, Slower []struct{ Case int }
	}
	Cases []struct {
		Refusal     string
		Ranks, DP   int
		GlobalBatch int `json:"global_batch"`
		Step        stepJSON
	}
}

func TestEachCaseOfAJobIsWorkloadOnAnEditedScript(t *testing.T) {
	script := writeFile(t, "t.sh", "export HCCL_BUFFSIZE=8\n"+llamaScript)
	study := decode[jobWhatIfJSON](t, "workload", script, "--topo", "a2.yaml", "--vary", "servers=2,3,4", "--vary", "HCCL_BUFFSIZE=unset,16")
	for i, c := range study.Cases {
		servers, export := []string{"2", "3", "4"}[i/2], []string{"", "export HCCL_BUFFSIZE=16\n"}[i%2]
		if servers == "3" {
			if !strings.Contains(c.Refusal, "64 is not a multiple") {
				t.Errorf("three replicas of a batch of 64: got %+v", c)
			}
			continue
		}
		edited := writeFile(t, "t.sh", export+strings.Replace(llamaScript, "--nnodes 2", "--nnodes "+servers, 1))
		want := decode[struct{ Step stepJSON }](t, "workload", edited, "--topo", writeFile(t, "c.yaml", "product: a2\nservers: "+servers)).Step
		if c.Step.Time != want.Time || c.Step.MemoryMiB != want.MemoryMiB || c.GlobalBatch != 64 || c.DP != c.Ranks/8 {
			t.Errorf("case %d: got %+v, want %+v", i, c, want)
		}
	}
	if study.Basis != "step" || study.Cases[study.Ranking.Fastest].Ranks != 32 {
		t.Errorf("got %s and %+v", study.Basis, study.Ranking)
	}
}

func TestWhatAJobsCasesAreComparedBy(t *testing.T) {
	ask := func(job string, flags string) jobWhatIfJSON {
		return decode[jobWhatIfJSON](t, append([]string{"workload", job, "--topo", "a2-2x8.yaml"}, strings.Fields(flags)...)...)
	}
	script := writeFile(t, "t.sh", llamaScript)
	if s := ask(writeFile(t, "t.sh", strings.Replace(llamaScript, "--global-batch-size 64", "", 1)), "--vary servers=2,4"); s.Basis != "token" || s.Ranking.Fastest != 1 {
		t.Errorf("without a global batch, more ranks take a longer step and still win: got %+v", s)
	}
	if s := ask("ddp-2x8", "--vary servers=2,4"); s.Basis != "communication" || s.Ranking != nil {
		t.Errorf("sums over different ranks name no winner: got %+v", s)
	}
	if s := ask(script, "--vary device_memory=8GiB,64GiB"); s.Ranking.Fastest != 1 || len(s.Ranking.Alike) != 0 {
		t.Errorf("a case that does not fit is ruled out: got %+v", s.Ranking)
	}
	if s := ask(script, "--vary links.roce.bandwidth=200Gb/s,190Gb/s,5Gb/s"); len(s.Ranking.Alike) != 1 || s.Ranking.Slower[0].Case != 2 {
		t.Errorf("only the far slower NICs can be told apart: got %+v", s.Ranking)
	}
	if s := ask(script, "--vary servers=2,4 --measured-step 7s"); s.Cases[0].Step.Time != 7e6 {
		t.Errorf("the measured step is the first case's: got %+v", s.Cases[0])
	}
}

func TestAJobsConclusionSaysWhatWasNotCompared(t *testing.T) {
	serve, train := writeFile(t, "s.sh", "vllm serve /m -tp 8 --max-num-seqs 16\n"), writeFile(t, "t.sh", llamaScript)
	ask := func(args ...string) string {
		return strings.Join(strings.Fields(succeed(t, append([]string{"workload", "--topo", "a2-2x8.yaml"}, args...)...)), " ")
	}
	if text := ask(serve, "--model", "qwen3-32b", "--vary", "servers=1,2"); !strings.Contains(text, "does not show what more servers would bring: the job keeps its 8 ranks") {
		t.Errorf("a server that does not grow with the cluster: got %s", text)
	}
	if text := ask(train, "--vary", "links.roce.bandwidth=200Gb/s,50Gb/s"); !strings.Contains(text, "hardly matters") || strings.Contains(text, "more servers") {
		t.Errorf("NICs that the job hardly uses: got %s", text)
	}
	if text := ask(train, "--vary", "servers=1", "--vary", "links.roce.bandwidth=200Gb/s,400Gb/s"); !strings.Contains(text, "use the NICs, 0% of a step") {
		t.Errorf("one server waits for no NIC: got %s", text)
	}
}

func TestWholeTopologies(t *testing.T) {
	now, later := writeFile(t, "now.yaml", "product: a3\nservers_per_superpod: [2, 1]"), writeFile(t, "later.yaml", "product: a3\nservers: 3")
	both := "topo=" + now + "," + later
	study := decode[whatIfJSON](t, "simulate", "--size", "64MiB", "--vary", both)
	for i, topo := range []string{now, later} {
		if want := simulatedTime(t, "--topo", topo); study.Cases[i].Points[0].Time != want {
			t.Errorf("%s: got %+v, want %v", topo, study.Cases[i], want)
		}
	}
	folder := t.TempDir()
	succeed(t, "workload", writeFile(t, "t.sh", strings.Replace(llamaScript, "size 64", "size 48", 1)), "--vary", both, "--report", folder)
	text, err := os.ReadFile(filepath.Join(folder, "index.html"))
	_, page, _ := strings.Cut(string(text), "<h2>")
	if err != nil || !strings.HasPrefix(page, "Conclusion") || !strings.Contains(page, "1 servers in 2 superpods") ||
		!strings.Contains(page, "global batch of 48") || strings.Contains(page, "case 1") {
		t.Errorf("got %v, and a page that starts %.600s", err, page)
	}
	wantRefusal(t, "--vary topo=a2.yaml,a3.yaml", "workload", "ddp-2x8", "--topo", "a2.yaml", "--topo", "a3.yaml")
	wantRefusal(t, "list them all", "plan", "--topo", now, "--vary", both)
	wantRefusal(t, "workload JOB --vary", "plan", "--workload", "ddp-2x8", "--vary", both)
	wantRefusal(t, "runs in no case", "workload", "llama3-70b-train", "--vary", both)
	wantRefusal(t, "another chip", "workload", "llama3-70b-train", "--vary", "chip=910B2,910B3", "--measured-step", "50s")
}

func simulatedTime(t *testing.T, flags ...string) float64 {
	return decode[struct {
		Results []struct {
			Time float64 `json:"time_us"`
		}
	}](t, append([]string{"simulate", "--size", "64MiB"}, flags...)...).Results[0].Time
}

func TestAGroupsSiblingsTakeWhatAWorkloadsGroupsTake(t *testing.T) {
	topo := writeFile(t, "c.yaml", "product: a2\nservers: 8\nfabric: {servers_per_leaf: 2, oversubscription: 4}")
	ask := []string{"simulate", "--size", "64MiB", "--topo", topo, "--group"}
	got := decode[struct {
		Siblings struct {
			Groups int
			Calls  []struct {
				Time float64 `json:"time_us"`
			}
		}
	}](t, append(ask, "8:8")...).Siblings
	want := decode[struct {
		Total float64 `json:"total_us"`
	}](t, "workload", "--topo", topo, writeFile(t, "w.yaml", "calls: [{op: allreduce, size: 64MiB, group: '8:8', dtype: fp16}]")).Total
	if got.Groups != 8 || math.Abs(got.Calls[0].Time/want-1) > 1e-9 {
		t.Errorf("got %+v, want 8 groups and %v us", got, want)
	}
	for flags, warned := range map[string]bool{"8:8": true, "8": false, "8:8 --schedule ring": true, "8:8 --vary fabric.oversubscription=1,4": true} {
		if text := succeed(t, append(ask, strings.Fields(flags)...)...); strings.Contains(text, "n a job, all") != warned {
			t.Errorf("--group %s: got %s", flags, text)
		}
	}
}
