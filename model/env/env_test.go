package env

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"hcclsim/internal/input"
	"hcclsim/internal/testenv"
	"hcclsim/model"
)

func varsOf(t *testing.T, items string) []Var {
	t.Helper()
	var vars []Var
	for item := range strings.SplitSeq(items, " | ") {
		v, err := ParseVar(item)
		if err != nil {
			t.Fatal(err)
		}
		vars = append(vars, v)
	}
	return vars
}

func TestCases(t *testing.T) {
	for _, row := range testenv.ReadCSV(t, "testdata/environment.csv") {
		product, err := model.ParseProduct(row["product"])
		if err != nil {
			t.Fatal(err)
		}
		vars := varsOf(t, row["env"])
		in, verdict := Inspect(product, vars), OK
		for _, v := range vars {
			verdict = max(verdict, in.Verdict(v.Name))
		}
		warned := slices.ContainsFunc(in.Findings, func(f model.Finding) bool { return f.Severity != model.Note })
		if verdict.String() != row["verdict"] || warned != (verdict != OK) {
			t.Errorf("%s on %s: %s, %+v; want %s", row["env"], product, verdict, in.Findings, row["verdict"])
		}
		checkFacts(t, in.Effective, row["effective"])
		for _, f := range in.Findings {
			if f.Corrected.Name != "" && Inspect(product, append(vars, f.Corrected)).Verdict(f.Corrected.Name) == Refused {
				t.Errorf("%s on %s: the correction %v is refused", row["env"], product, f.Corrected)
			}
		}
	}
}

func checkFacts(t *testing.T, e Effective, want string) {
	t.Helper()
	for fact := range strings.FieldsSeq(want) {
		if key, value, _ := strings.Cut(fact, "="); !slices.Contains(e.Facts(), Fact{key, value}) {
			t.Errorf("%v on %s: got %v, want %s", e.Vars(), e.Product, e.Facts(), fact)
		}
	}
}

func TestACommunicatorOutranksTheVariables(t *testing.T) {
	vars := varsOf(t, "HCCL_BUFFSIZE=400 | HCCL_ALGO=level1:NB | HCCL_EXEC_TIMEOUT=600 | HCCL_OP_RETRY_ENABLE=L1:1")
	for _, c := range []struct {
		config  string
		verdict Verdict
		facts   string
	}{
		{"hccl_buffer_size=50", OK, "buffer_mib=50 exec_s=600"},
		{"hcclBufferSize=0", Refused, "buffer_mib=400"},
		{"hccl_algo=allreduce=level1:ring", OK, "allreduce.level1=ring allgather.level1=NB"},
		{"hccl_algo=reduce=level1:ring/other=level1:ring/scatter=level1:ring", OK, "reduce.level1=ring scatter.level1=NB"},
		{"hccl_op_expansion_mode=3", OK, "mode=AIV aiv_exec_s=600"},
		{"hccl_op_expansion_mode=5", Ignored, "mode=AI_CPU"},
		{"hccl_exec_timeout=0.05", Ignored, "exec_s=600"},
		{"hccl_retry_enable=L3:1", Ignored, "retry_l1=1"},
		{"hcclDeterministic=2", Refused, "deterministic=false"},
		{"hccl_buffsize=1", Ignored, "buffer_mib=400"},
	} {
		config := varsOf(t, c.config)
		in := InspectCommunicator(model.A3, vars, config)
		if got := in.Verdict(config[0].Name); got != c.verdict {
			t.Errorf("%s: %s, want %s", c.config, got, c.verdict)
		}
		checkFacts(t, in.Effective, c.facts)
	}
}

func TestEffectiveValuesPrintThenParse(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 6))
	for range 2000 {
		product := model.Products()[random.IntN(len(model.Products()))]
		var vars []Var
		for _, v := range variables { // most of these are refused, and leave the default
			values := []string{
				fmt.Sprint(random.IntN(33)), fmt.Sprint(random.IntN(70000)), fmt.Sprintf("%d.%02d", random.IntN(2000), random.IntN(100)),
				modeNames[random.IntN(len(modeNames))], determinismNames[random.IntN(3)], "L2:1", "reduce=level1:NB",
				fmt.Sprintf("MaxCnt:%d, HoldTime:%d, IntervalTime:%d", random.IntN(12), random.IntN(60000), random.IntN(60000)),
			}
			vars = append(vars, Var{v.name, values[random.IntN(len(values))]})
		}
		want := Inspect(product, vars).Effective
		if got := Inspect(product, want.Vars()).Effective; got != want {
			t.Fatalf("%v came back as %v on %s", want.Vars(), got.Vars(), product)
		}
	}
}

func TestRefusalsSayWhatToWrite(t *testing.T) {
	for item, fix := range map[string]string{
		"HCCL_ALGO=ring":                   `"level0:NA;level1:ring"`,
		"HCCL_ALGO=level0:NA;level1:RHD":   `"level0:NA;level1:H-D_R"`,
		"HCCL_ALGO=level0:NA,level1:nhr;":  `"level0:NA;level1:NHR"`,
		"HCCL_ALGO=level1:\tring":          `"level1:ring"`,
		"HCCL_ALGO=AllToAllV=pairwise/":    `"alltoall=level0:NA;level1:pairwise"`,
		"HCCL_ALGO=reduce=level0:null":     `"reduce=level0:NA"`,
		"HCCL_ALGO=level1:pipelin":         `"pipeline"`,
		"HCCL_ALGO=allgatherv=level1:ring": "one clause for all ops",
		"HCCL_ALGO=reduce=":                "level0:NA;level1:ring",
		"HCCL_BUFFSIZE=2GB":                `"2048"`,
		"HCCL_BUFFSIZE=+400":               `"400"`,
		"HCCL_BUFFSIZE=00000000200":        `"200"`,
		"HCCL_BUFFSIZE=":                   "unset it",
		"HCCL_OP_EXPANSION_MODE=aicpu":     `"AI_CPU"`,
		"HCCL_DETERMINISTIC=1":             `"true"`,
		"HCCL_INTER_HCCS_DISABLE=0":        `"false"`,
		"HCCL_INTRA_ROCE_ENABLE=true":      `"1"`,
		"HCCL_INTRA_ROCE_ENABLE=0":         "HCCL_INTRA_PCIE_ENABLE=1",
		"HCCL_OP_RETRY_ENABLE=l1:1":        "L1:1",
		"HCCL_BUFFER_SIZE=400":             "HCCL_BUFFSIZE",
		"ALGO=level1:ring":                 "HCCL_ALGO",
		"HCCL_TIMEOUT=1800":                "HCCL_EXEC_TIMEOUT",
	} {
		vars := varsOf(t, item)
		_, _, err := Parse(model.A3, vars)
		if bad, ok := errors.AsType[*input.Error](err); !ok || bad.Field != vars[0].Name || !strings.Contains(bad.Fix, fix) {
			t.Errorf("%s: got %v, want a fix with %s", item, err, fix)
		}
	}
	if _, _, err := Parse(model.Ascend910, varsOf(t, "HCCL_DETERMINISTIC=strict")); err == nil {
		t.Error("strict passed on 910")
	}
}

func TestIgnoredSettingsLeaveOnlyANote(t *testing.T) {
	for _, c := range []struct {
		product    model.Product
		item, note string
	}{
		{model.A2, "HCCL_INTRA_ROCE_ENABLE=1", "no effect on a2"},
		{model.A2, "HCCL_INTER_HCCS_DISABLE=true", "no effect on a2"},
		{model.A3, "HCCL_OP_EXPANSION_MODE=HOST_TS", "keeps the default"},
		{model.Atlas300IDuo, "HCCL_ALGO=level1:NHR", "no effect on 300i-duo"},
		{model.A3, "HCCL_LOGIC_SUPERPOD_ID=7", "servers_per_logical_superpod"},
		{model.A3, "HCCL_RDMA_SL=3", "does not change a prediction"},
		{model.A3, "TORCH_HCCL_ZERO_COPY=1", "does not change a prediction"},
	} {
		s, notes, err := Parse(c.product, varsOf(t, c.item))
		if err != nil || s != (Settings{}) || len(notes) != 1 || !strings.Contains(notes[0], c.note) {
			t.Errorf("%s on %s: got %v, %q, %v", c.item, c.product, s.Vars(), notes, err)
		}
	}
}

func TestTheLastValueCounts(t *testing.T) {
	s, _, err := Parse(model.A3, varsOf(t, "HCCL_BUFFSIZE=bad | HCCL_BUFFSIZE=0400"))
	if err != nil || s.Buffer() != 400*model.MiB {
		t.Errorf("got %v, %v", s.Buffer(), err)
	}
}

func TestTheLastValueCountsForNCCL(t *testing.T) {
	settings, _, err := Parse(model.H100, []Var{{"NCCL_BUFFSIZE", "large"}, {"NCCL_BUFFSIZE", "8388608"}})
	if err != nil || settings.NCCL.BuffSize != 8*model.MiB {
		t.Errorf("got %v, %v", settings.NCCL.BuffSize, err)
	}
}

func TestWhichOpsAClauseCovers(t *testing.T) {
	ring, pairwise := Levels{Level1: Ring}, Levels{Level0NA: true, Level1: Pairwise}
	algo := Global(ring).With(model.AllToAllV, pairwise)
	for op, want := range map[model.Op]Levels{
		model.AllGather: ring, model.AllToAll: pairwise, model.AllToAllVC: pairwise, model.AllGatherV: {}, model.ReduceScatterV: {},
	} {
		if got := algo.For(op); got != want {
			t.Errorf("%s has %q, want %q", op, got, want)
		}
	}
	if got := (Algo{}).With(model.AllToAll, pairwise).With(model.Reduce, ring).String(); got != "reduce=level1:ring/alltoall=level0:NA;level1:pairwise" {
		t.Errorf("got %s", got)
	}
}

func TestPrintThenParse(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	coin := func() bool { return random.IntN(2) == 0 }
	algorithm := func() Algorithm { return Algorithm(random.IntN(2) * random.IntN(len(algorithmNames))) }
	levels := func() Levels { return Levels{coin(), algorithm(), algorithm(), algorithm()} }
	for range 2000 {
		product := model.A2Box16
		want := Settings{BuffSize: model.Bytes(random.IntN(3)) * model.GiB, Determinism: Determinism(random.IntN(3))}
		if coin() {
			want.Mode, want.IntraRoCE = Mode(random.IntN(int(AIV)+1)), coin()
		} else {
			product, want.NoInterHCCS, want.Retry = model.A3, coin(), Retry{coin(), coin()}
		}
		if coin() {
			want.Algo = Global(levels())
		}
		for range random.IntN(3) {
			want.Algo = want.Algo.With(model.Op(random.IntN(int(model.OpCount))), levels())
		}
		if got, _, err := Parse(product, want.Vars()); err != nil || got != want {
			t.Fatalf("%v came back as %v, %v", want.Vars(), got.Vars(), err)
		}
	}
}

func TestParseVarWantsAName(t *testing.T) {
	for _, text := range []string{"", "HCCL_ALGO", "=1", "A B=1", "1A=1"} {
		if v, err := ParseVar(text); err == nil {
			t.Errorf("%q gave %v", text, v)
		}
	}
}

func TestExportSurvivesAShell(t *testing.T) {
	if got := (Var{"HCCL_ALGO", "level0:NA;level1:ring"}).Export(); got != `export HCCL_ALGO="level0:NA;level1:ring"` {
		t.Errorf("got %s", got)
	}
	testenv.Program(t, "sh")
	for _, value := range []string{"", "a;b c", "it's", `it's "$PWD"`, "`echo x`", `a\`, "two\nlines", "*!"} {
		export := Var{"V", value}.Export()
		if got, err := exec.Command("sh", "-c", export+`; printf %s "$V"`).Output(); err != nil || string(got) != value {
			t.Errorf("%s gave %q, %v", export, got, err)
		}
	}
}
