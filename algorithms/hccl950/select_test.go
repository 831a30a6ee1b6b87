package hccl950

import (
	"fmt"
	"strings"
	"testing"

	"hcclsim/internal/testenv"
	"hcclsim/model"
	"hcclsim/model/env"
	"hcclsim/topology"
)

// open takes the keys of a topology. The product is 950dt unless they name one.
func open(keys string) *library {
	if !strings.Contains(keys, "product") {
		keys += ", product: 950dt"
	}
	cluster := testenv.Must(topology.Build(testenv.Must(topology.Parse("test.yaml", []byte("{"+keys+"}")))))
	return testenv.Must(New(cluster.All())).(*library)
}

// settingsOf parses words of NAME=VALUE, without the HCCL_ prefix.
func settingsOf(items string) env.Settings {
	var vars []env.Var
	for item := range strings.FieldsSeq(items) {
		vars = append(vars, testenv.Must(env.ParseVar("HCCL_"+item)))
	}
	settings, _, err := env.Parse(model.Ascend950DT, vars)
	return testenv.Must(settings, err)
}

const (
	server, pod  = "servers: 1", "servers: 8"
	superpods    = "superpods: 2, servers_per_superpod: 2"
	onAIV        = "OP_EXPANSION_MODE=AIV"
	onSched      = "OP_EXPANSION_MODE=CCU_SCHED"
	onMS         = "OP_EXPANSION_MODE=CCU_MS"
	withSelector = "USE_NEW_SELECTOR=1 "
)

// Each case is a threshold of HCCL's selectors: the last size of one algorithm, and what follows it.
func TestThresholds(t *testing.T) {
	for _, c := range []struct {
		topology, settings string
		op                 model.Op
		last               model.Bytes
		before, after      string
	}{
		{server, "", model.AllReduce, 8 * mib, "Aicpu SoleMeshOneShot", "Aicpu SoleMeshTwoShot"},
		{server, "", model.AllReduce, 256 * mib, "Aicpu SoleMeshTwoShot", "Aicpu SoleMeshChunkTwoShot"},
		{"ranks_per_server: 4", "", model.AllReduce, 64 * mib, "Aicpu SoleMeshTwoShot", "Aicpu SoleMeshChunkTwoShot"},
		{"ranks_per_server: 2", "", model.AllReduce, 8*mib - 2, "Aicpu SoleMeshOneShot", "Aicpu SoleMeshConcur"},
		{"ranks_per_server: 2", "", model.AllGather, 8*mib - 4, "Aicpu SoleMesh", "Aicpu SoleMeshConcur"},
		{server, "", model.AllGather, gib, "Aicpu SoleMesh", "Aicpu SoleMeshConcur"},
		{server, "", model.ReduceScatter, 128 * mib, "Aicpu SoleMesh", "Aicpu SoleMeshChunk"},
		{server, "", model.Reduce, 8*mib - 2, "Aicpu SoleMesh", "Aicpu SoleMeshTwoShot"},
		{server, "", model.AllToAll, 150 * mib, "Aicpu SoleMeshSingleChannel", "Aicpu SoleMesh"},
		{pod, "", model.AllReduce, 32 * mib, "Aicpu SoleNHR", "Aicpu ParallelMeshNHR"},
		{pod, "", model.AllReduce, 4 * gib, "Aicpu ParallelMeshNHR", "Aicpu SequenceMeshConcurNHR"},
		{pod, "", model.AllGather, 64 * mib, "Aicpu SoleNHR", "Aicpu ParallelMeshNHR"},
		{pod, "", model.ReduceScatter, 256 * mib, "Aicpu SoleNHR", "Aicpu ParallelMeshNHR"},
		{pod, "", model.ReduceScatter, 4 * gib, "Aicpu ParallelMeshNHR", "Aicpu SequenceMeshConcurNHR"},
		{"servers: 32", "", model.ReduceScatter, 4 * gib, "Aicpu ParallelMeshNHR", "Aicpu ParallelMeshNHR"},
		{"servers: 64", "", model.ReduceScatter, gib - kib, "Aicpu SoleNHR", "Aicpu ParallelMeshNHR"},
		{"servers: 32", "", model.AllGather, 4 * gib, "Aicpu ParallelMeshNHR", "Aicpu SequenceMeshConcurNHR"},
		{"servers: 128", "", model.AllGather, 4 * gib, "Aicpu ParallelMeshNHR", "Aicpu ParallelMeshNHR"},
		{"servers: 4, ranks_per_server: 1", "", model.AllReduce, gib, "Aicpu SoleNHR", "Aicpu SoleNHR"},
		{superpods, "", model.AllGather, mib, "Aicpu SequenceMeshConcurNHRNHR", "Aicpu SequenceMeshConcurNHRNHR"},
		{superpods + ", uboe: true", onAIV, model.AllReduce, mib, "Aicpu PipelineMeshNHRNHR", "Aicpu PipelineMeshNHRNHR"},
		{server, onAIV, model.AllReduce, 128*kib - 2, "Aiv SoleMeshOneShot", "Aiv SoleMeshTwoShot"},
		{pod, onAIV, model.AllReduce, 512*kib - 2, "Aiv SoleMeshOneShot", "Aiv SoleMeshTwoShot"},
		{server, onAIV, model.AllReduce, 64*mib - 2, "Aiv SoleMeshTwoShot", "Aicpu SoleMeshTwoShot"},
		{server, onAIV + " BUFFSIZE=1", model.AllReduce, 16 * mib, "Aiv SoleMeshTwoShot", "Aicpu SoleMeshTwoShot"},
		{server, onMS, model.AllReduce, 512*kib - 2, "CcuMS SoleMeshOneShot", "CcuMS SoleMesh"},
		{"product: 950pr", onMS, model.AllReduce, 64 * mib, "CcuSched SoleMesh", "Aicpu SoleMeshTwoShot"},
		{"servers: 2", onMS, model.AllReduce, 512 * kib, "CcuSched SoleMesh", "CcuSched SequenceMeshMesh"},
		{"servers: 2", onSched, model.AllReduce, 64 * mib, "CcuSched SequenceMeshMesh", "Aicpu ParallelMeshNHR"},
		{pod, onSched, model.AllReduce, 16 * mib, "CcuSched SequenceMeshMesh", "CcuSched ParallelMeshNHR"},
		{"servers: 16", onSched, model.AllReduce, 32 * mib, "CcuSched SequenceMeshMesh", "CcuSched ParallelMeshNHR"},
		{server, onMS + " DETERMINISTIC=strict", model.AllReduce, mib, "Aicpu StrictOrderedMesh", "Aicpu StrictOrderedMesh"},
		{server, "ALGO=meshtwoshot", model.AllReduce, 8 * mib, "Aicpu SoleMeshOneShot", "Aicpu SoleMeshTwoShot"},
		{server, withSelector + "ALGO=meshtwoshot", model.AllReduce, 8 * mib, "Aicpu SoleMeshTwoShot", "Aicpu SoleMeshTwoShot"},
		{server, withSelector + "ALGO=meshtwoshot", model.Reduce, 8*mib - 2, "Aicpu SoleMesh", "Aicpu SoleMeshTwoShot"},
		{server, withSelector + "ALGO=parallel{mesh,nhr}", model.AllReduce, 8 * mib, "Aicpu SoleMeshOneShot", "Aicpu SoleMeshTwoShot"},
		{pod, withSelector + "ALGO=allgather:not(nhr)", model.AllGather, 64 * mib, "Aicpu ParallelMeshNHR", "Aicpu ParallelMeshNHR"},
	} {
		l := open(c.topology)
		for i, want := range []string{c.before, c.after} {
			call := model.Call{Op: c.op, Bytes: c.last + model.Bytes(i)}
			want = strings.Replace(want, " ", titles.ops[c.op], 1)
			if got := testenv.Must(l.Run(call, settingsOf(c.settings))).Executor; got != want {
				t.Errorf("%s, %s, %d bytes: got %s, want %s", c.topology, c.settings, call.Bytes, got, want)
			}
		}
	}
}

func TestLoopsFollowTheScratchFactor(t *testing.T) {
	for algo, want := range map[string]int{"meshoneshot": 16, "meshtwoshot": 4, "nhr": 2} {
		run := testenv.Must(open(server).Run(model.Call{Bytes: 400 * mib}, settingsOf(withSelector+"ALGO="+algo)))
		if run.Loops != want {
			t.Errorf("%s: %d loops, want %d", algo, run.Loops, want)
		}
	}
}

func TestFallBacksAndSilentFailuresAreNoted(t *testing.T) {
	for settings, want := range map[string]string{
		onMS:                                     "falls back from CCU_SCHED, which does not cover products",
		withSelector:                             "cost model",
		withSelector + "ALGO=parallel{mesh,nhr}": "not known to exist",
	} {
		run := testenv.Must(open(server).Run(model.Call{Bytes: mib, Reduction: model.Prod}, settingsOf(settings)))
		if !strings.Contains(fmt.Sprint(run.Notes), want) {
			t.Errorf("%s: %q lacks %q", settings, run.Notes, want)
		}
	}
}

// A candidate must survive being printed and parsed, and then run what it names.
func TestCandidatesAreObeyed(t *testing.T) {
	for topology, want := range map[string]int{server: 4, pod: 4, "servers: 4, ranks_per_server: 1": 2} {
		l := open(topology)
		candidates := l.Candidates(model.AllReduce, env.Settings{})
		if len(candidates) != want || len(l.Candidates(model.Reduce, env.Settings{})) != 1 {
			t.Errorf("%s: %d candidates, want %d", topology, len(candidates), want)
		}
		seen := map[string]bool{}
		for _, candidate := range candidates[1:] {
			parsed, notes, err := env.Parse(model.Ascend950DT, candidate.Vars())
			if err != nil || notes != nil || parsed != candidate {
				t.Errorf("%v: %v, %v", candidate.Vars(), notes, err)
			}
			seen[testenv.Must(l.Run(model.Call{Bytes: mib}, parsed)).Executor] = true
		}
		if len(seen) != want-1 {
			t.Errorf("%s: the candidates run only %v", topology, seen)
		}
	}
}

func TestOtherProductsAreRefused(t *testing.T) {
	if _, err := New(testenv.Must(topology.Build(topology.Spec{Product: model.A3})).All()); err == nil {
		t.Error("an A3 group got the 950's rules")
	}
}
