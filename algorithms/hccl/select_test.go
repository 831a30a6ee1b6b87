package hccl

import (
	"errors"
	"strconv"
	"strings"
	"testing"

	"hcclsim/algorithms"
	"hcclsim/internal/input"
	"hcclsim/internal/testenv"
	"hcclsim/model"
)

// The cases are model-labelled from a reading of HCCL's source.
func TestSelectionCases(t *testing.T) {
	for i, row := range testenv.ReadCSV(t, "testdata/selection.csv") {
		library := open(t, shape(row["product"], row["superpods"], row["servers_per_superpod"], row["ranks_per_server"]))
		settings := testenv.Must(settingsOf(testenv.Must(model.ParseProduct(row["product"])),
			"ALGO="+row["hccl_algo"], "OP_EXPANSION_MODE="+row["expansion"], "DETERMINISTIC="+row["deterministic"]))
		call := model.Call{
			Op: testenv.Must(model.ParseOp(row["op"])), DType: testenv.Must(model.ParseDType(row["dtype"])),
			Bytes: model.Bytes(testenv.Must(strconv.Atoi(row["bytes"]))),
		}
		run, err := library.Run(call, settings)
		if err != nil || run.Executor != row["executor"] || run.Level1 != row["level1"] || run.Level2 != row["level2"] {
			t.Errorf("line %d (%s): got %+v, %v; want %s %q %q", i+2, row["note"], run.Choice, err, row["executor"], row["level1"], row["level2"])
		}
	}
}

// Each case names the executor, the levels and the loops, or a word of the refusal.
func TestRulesBeyondTheCases(t *testing.T) {
	a3, a2 := shape("a3", 2, 2, 16), shape("a2", 1, 4, 8)
	unequalPods := shape("a3", 2, "[4, 6]", 16)
	big := func(op model.Op) model.Call { return model.Call{Op: op, Bytes: 256 * mib} }
	for _, c := range []struct {
		topology string
		call     model.Call
		env      string
		want     string
	}{
		{a3, model.Call{Bytes: 256 * kib}, "OP_RETRY_ENABLE=L2:1", "AllReduceFastDoubleRingFor91093Executor NHR NHR 1"},
		{a3, model.Call{Bytes: 64 * mib, DType: model.Int64}, "", "AllReduceComm NHR NHR 1"},
		{a3, model.Call{Bytes: 64*mib + 8, Reduction: model.Prod}, "", "AllReduceFastDoubleRingFor91093Executor NHR NHR 1"},
		{a3, big(model.AllReduce), "DETERMINISTIC=strict ALGO=level2:ring", "AllReduceOrderPreservedFor91093Executor NHR ring 2"},
		{a3, model.Call{Bytes: mib, Reduction: model.Max}, "DETERMINISTIC=strict", "AllReduceFastDoubleRingFor91093Executor NHR NHR 1"},
		{a3, model.Call{Bytes: mib, Reduction: model.Prod}, "DETERMINISTIC=strict", "refused: strict"},
		{a3, big(model.AllReduce), "DETERMINISTIC=strict INTER_HCCS_DISABLE=true", "refused: strict"},
		{a3, model.Call{Bytes: gib, ZeroCopy: true}, "", "AllReduceRingZerocopyExecutor NHR NHR 1"},
		{a3, model.Call{Op: model.AllGather, Bytes: gib, ZeroCopy: true}, "", "AllGatherRingZerocopyPipelineExecutor NHR pipeline 1"},
		{a3, big(model.AllGather), "ALGO=level2:pipeline", "AlignedAllGatherDoubleRingFor91093Executor NHR NHR 2"},
		{a3, model.Call{Op: model.ReduceScatter, Bytes: gib}, "BUFFSIZE=512", "ReduceScatterPipelineFor91093Executor NHR NHR 4"},
		{a3, big(model.Scatter), "ALGO=level2:H-D_R", "ScatterRingFor91093Executor NHR NHR 2"},
		{a3, big(model.Scatter), "ALGO=level2:H-D_R OP_EXPANSION_MODE=AICPU_CacheDisable", "ScatterRingFor91093Executor NHR ring 2"},
		{a3, model.Call{Bytes: 8 * gib}, "BUFFSIZE=1", "AllReduceFastDoubleRingFor91093Executor NHR NHR 8192"},
		{a2, big(model.AllReduce), "ALGO=level0:null;level1:H-D_R", "AllReduceComm ring  2"},
		{shape("a3", 2, 1, 16), big(model.AllToAll), "ALGO=level1:NB", "RunAlltoAllDirectFullmesh  fullmesh 1"},
		{unequalPods, big(model.Broadcast), "ALGO=allreduce=level1:AHC", "BroadCastComm NHR NHR 2"},
		{unequalPods, big(model.AllGather), "ALGO=allreduce=level1:AHC", "AlignedAllGatherDoubleRingFor91093Executor AHC AHC 2"},
		{shape("a3", 2, "[1, 2]", 16), big(model.AllReduce), "ALGO=level1:NB", "AllReduceFastDoubleRingFor91093Executor  NHR 2"},
		{shape("a3", 1, 1, 16), model.Call{Bytes: mib, DType: model.Int64}, "INTER_HCCS_DISABLE=true", "AllReduceComm   1"},
		{a2, big(model.Reduce), "ALGO=level0:null;level1:H-D_R", "ReduceComm ring  2"},
		{unequalPods, big(model.AllGatherV), "ALGO=level1:AHC", "refused: unequal"},
		{shape("a3", 1, 2, "[16, 8]"), big(model.AllReduce), "", "AllReduceARSFor91093Executor   2"},
		{shape("a3", 2, 1, "[16, 8]"), big(model.AllReduce), "ALGO=level2:NB", "AllReduceComm  ring 2"},
		{a2, big(model.AllReduce), "ALGO=level1:AHC", "refused: AHC"},
		{a2, big(model.AllReduce), "DETERMINISTIC=true", "AllReduceDeterPipelineExecutor pipeline  2"},
		{a2, model.Call{Bytes: 256 * mib, DType: model.Int64}, "ALGO=level1:pipeline", "AllReduceMeshExecutor H-D_R  2"},
		{a2, big(model.AllToAll), "BUFFSIZE=79 ALGO=level0:NA;level1:pairwise", "RunAlltoAllVFullMesh pairwise  1"},
		{a2, big(model.AllToAll), "BUFFSIZE=79 ALGO=level1:pairwise", "RunAlltoAllVStaged pairwise  1"},
		{a2, model.Call{Op: model.ReduceScatter, Bytes: 4 * mib}, "OP_EXPANSION_MODE=AIV", "ReduceScatterAivRdmaExecutor H-D_R  1"},
		{a2, big(model.ReduceScatterV), "", "ReduceScatterVMeshOpbaseExecutor NHR  2"},
		{a2, big(model.AllGatherV), "ALGO=allgather=level1:ring", "AllGatherVMeshOpbasePipelineExecutor pipeline  1"},
		{shape("a2", 1, 761, 8), model.Call{Bytes: 8 * gib}, "", "AllReduceMeshOpbasePipelineExecutor pipeline  1"},
		{shape("a2", 1, 512, 8), model.Call{Bytes: 8 * gib}, "BUFFSIZE=4294967295", "AllReduceMeshOpbasePipelineExecutor pipeline  1"},
		{shape("a2", 1, 762, 8), model.Call{Bytes: 8 * gib}, "ALGO=level1:pipeline", "AllReduceMeshExecutor H-D_R  41"},
		{shape("a2", 1, 2, "[8, 4]"), big(model.AllGather), "ALGO=level1:NHR", "AllGatherComm ring  2"},
		{shape("a2-box16", 1, 1, 16), big(model.AllReduce), "", "AllReduceMeshOpbasePipelineExecutor pipeline  1"},
		{shape("a2-box16", 1, 1, 12), big(model.AllReduce), "", "refused: matching"},
		{shape("910", 1, 2, 8), big(model.AllGatherV), "", "refused: 910"},
		{shape("300i-duo", 1, 1, 8), big(model.AllReduce), "", "   2"},
		{shape("300i-duo", 1, 1, 8), big(model.AllToAll), "", "refused: 4 ranks"},
	} {
		group := testenv.Must(groupOf(c.topology, 0, 0))
		run, err := testenv.Must(New(group)).Run(c.call, testenv.Must(settingsOf(group.Product(), strings.Fields(c.env)...)))
		if reason, refused := strings.CutPrefix(c.want, "refused: "); refused {
			if _, ok := errors.AsType[*input.Error](err); !ok || !strings.Contains(err.Error(), reason) {
				t.Errorf("%s %s %q: got %v, want a refusal that mentions %q", c.topology, c.call.Op, c.env, err, reason)
			}
		} else if got := strings.Join([]string{run.Executor, run.Level1, run.Level2, strconv.Itoa(run.Loops)}, " "); got != c.want {
			t.Errorf("%s %s %q: got %q (%v), want %q", c.topology, c.call.Op, c.env, got, err, c.want)
		}
	}
}

func TestNotesSayWhatBecameOfAName(t *testing.T) {
	for _, c := range []struct {
		topology string
		bytes    model.Bytes
		algo     string
		want     string
	}{
		{shape("a3", 1, 4, 16), gib, "level1:ring", ""},
		{shape("a3", 1, 4, 16), gib, "level1:H-D_R", "replaces level1:H-D_R with NHR"},
		{shape("a3", 1, 4, 16), mib, "level1:ring", "ignores level1:ring: it picks AllReduceComm"},
		{shape("a3", 1, 4, 16), gib, "level2:ring", "no level 2"},
		{shape("a3", 2, 4, 16), gib, "level1:AHC;level2:ring", "AHC covers both"},
		{shape("a2", 1, 1, 8), gib, "level1:ring", "no level 1"},
	} {
		run := testenv.Must(open(t, c.topology).Run(model.Call{Bytes: c.bytes}, testenv.Must(settingsOf(model.A3, "ALGO="+c.algo))))
		if notes := strings.Join(run.Notes, "\n"); !strings.Contains(notes, c.want) || (notes == "") != (c.want == "") {
			t.Errorf("%s %s: notes %q, want %q", c.topology, c.algo, notes, c.want)
		}
	}
}

// Advice that HCCL would ignore is worse than none: the deployed setting must run each winner.
func TestDeployKeepsEveryWinner(t *testing.T) {
	for _, topology := range []string{shape("a3", 2, 4, 16), shape("a2", 1, 4, 8)} {
		library := open(t, topology)
		fixed := testenv.Must(settingsOf(model.A3, "BUFFSIZE=100"))
		var winners []algorithms.Winner
		for _, op := range []model.Op{model.AllReduce, model.AllGather, model.Broadcast, model.AllToAllV} {
			candidates := library.Candidates(op, fixed)
			if candidates[0] != fixed {
				t.Errorf("%s: the first candidate is %v, not the default", op, candidates[0].Vars())
			}
			winners = append(winners, algorithms.Winner{Op: op, Settings: candidates[len(candidates)-1]})
		}
		deployed := library.Deploy(fixed, winners)
		for _, winner := range winners {
			call := model.Call{Op: winner.Op, Bytes: gib}
			if got, want := testenv.Must(library.Run(call, deployed)), testenv.Must(library.Run(call, winner.Settings)); got.Choice != want.Choice {
				t.Errorf("%s under %v runs %v, want %v", winner.Op, deployed.Vars(), got.Choice, want.Choice)
			}
		}
	}
}
