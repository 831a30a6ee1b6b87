package main

import (
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"hcclsim/internal/testenv"
)

// checkText is check's output on one line.
func checkText(product, path string, more ...string) (status int, text string) {
	status, stdout, stderr := execute(append([]string{"check", "--product", product, "--model", "deepseek-v3", path}, more...)...)
	return status, strings.Join(strings.Fields(stdout+stderr), " ")
}

func expectCheck(t *testing.T, product, path string, status int, phrases ...string) {
	t.Helper()
	got, text := checkText(product, path)
	for _, phrase := range phrases {
		if got != status || !strings.Contains(text, phrase) {
			t.Errorf("want status %d and %q, got %d: %s", status, phrase, got, text)
		}
	}
}

func TestReportedLaunches(t *testing.T) {
	for _, c := range []struct {
		file    string
		status  int
		phrases []string
	}{
		{"01-operator-from-options/a-hierarchy.sh", 1, []string{"below the MoE floor of 461 (a3-hierarchy"}},
		{"01-operator-from-options/b-fused-false-error.sh", 0, []string{"meets the MoE floor of 31 (ffn-combine; 128 tokens", "mega-moe", "0 warnings"}},
		{"01-operator-from-options/c-fused-long-prefill.sh", 0, []string{"below the MoE floor of 682 (ffn-combine", "1 warning"}},
		{"02-sizes-passed-over/a-capture-sizes-flag.sh", 0, []string{"meets the MoE floor of 120"}},
		{"02-sizes-passed-over/c-redundant-experts.sh", 1, []string{"below the MoE floor of 218"}},
		{"03-false-all-clear/a-config-file.sh", 1, []string{"below the MoE floor of 479"}},
		{"03-false-all-clear/c-placeholder-swallows-flag.sh", 1, []string{"<port>"}},
		{"09-sglang-line/a-low-latency.sh", 1, []string{"below the MoE floor of 479 (deepep-ll", "int8, the floor is 255"}},
		{"09-sglang-line/b-normal-own-variable.sh", 1, []string{"ERROR DEEPEP_HCCL_BUFFSIZE 512 is below the MoE floor of 1125 (deepep-normal"}},
	} {
		expectCheck(t, "a3", testenv.Shared(t, "cases/launches/"+c.file), c.status, c.phrases...)
	}
}

func TestFloorFollowsTheCommand(t *testing.T) {
	const (
		serve = "\nvllm serve /m --enable-expert-parallel "
		eager = serve + "--enforce-eager "
		fused = "export VLLM_ASCEND_ENABLE_FUSED_MC2=1"
	)
	for _, c := range []struct {
		product, script string
		status          int
		phrase          string
	}{
		{"a3", fused + eager + "-tp 4 -dp 4 --max-num-seqs 16 --max-num-batched-tokens 16384", 0, "below the MoE floor of 682"},
		{"a3", fused + eager + "-dp 32 --max-num-seqs 64 --max-num-batched-tokens 256", 0, "meets the MoE floor of 52"},
		{"a3", "export HCCL_BUFFSIZE=1024" + serve + `-tp 4 -dp 4 --max-num-seqs 256 --speculative-config '{"num_speculative_tokens":3}'`, 0, "meets the MoE floor of 957"},
		{"a3", serve + "-dp 32 --max-num-seqs 128 --max-num-batched-tokens 128 --speculative-config.num_speculative_tokens 1", 1, "floor of 957"},
		{"a3", "export HCCL_BUFFSIZE=300" + eager + `-dp 32 --max-num-seqs 32 --additional-config '{"enable_mc2_hierarchy_comm": true}'`, 1, "floor of 518"},
		{"a2", "export HCCL_INTRA_PCIE_ENABLE=1 HCCL_INTRA_ROCE_ENABLE=0" + eager + "-dp 16 --max-num-seqs 55", 0, "below the MoE floor of 206 (a2-hierarchy"},
		{"a3", "export HCCL_BUFFSIZE=480" + eager + `-dp 32 --max-num-seqs 64 --additional-config '{"eplb_config": {"num_redundant_experts": 32}}'`, 1, "floor of 537"},
		{"a2", eager + "-tp 8 --prefill-context-parallel-size 2 --max-num-seqs 8", 0, "(a2-fullmesh"},
		{"950dt", eager + "-dp 8 --max-num-seqs 64", 1, "floor of 240 (950-v2"},
		{"a3", serve + "-dp 16 -cc.max_cudagraph_capture_size=64", 1, "floor of 479"},
		{"a3", serve + "-dp 16 --max-cudagraph-capture-size 64", 1, "floor of 479"},
		{"a3", eager + "-dp 16 --max-num-seqs 256 --enable-lora", 0, "runs no operator"},
		{"a3", "export HCCL_BUFFSIZE=1024" + eager + "-tp 4 -dp 4 --max-num-seqs 16", 0, "far above the MoE floor of 30"},
		{"a3", eager + "-dp 16 --max-num-seqs 8 --enable-dbo", 0, "may change communication: --enable-dbo"},
		{"a3", "vllm serve /m -dp 16 $EXTRA", 0, "floor was not checked: $EXTRA"},
		{"a3", serve + "-dp 16 --max-num-seqs 8 $EXTRA", 0, "floor was not checked: $EXTRA"},
		{"a3", "vllm serve /m --config absent.yaml", 0, "floor was not checked: --config was not read"},
		{"a3", `torchrun pretrain_gpt.py --hccl-group-buffer "tp:128;ep_dp:400"`, 1, `no group "ep_dp"`},
	} {
		expectCheck(t, c.product, writeFile(t, "job.sh", c.script+"\n"), c.status, c.phrase)
	}
	path := writeFile(t, "job.sh", eager+"-dp $1 --max-num-seqs $2\n")
	if _, text := checkText("a3", path, "--arg", "16", "--arg", "64"); !strings.Contains(text, "floor of 479") {
		t.Errorf("with --arg: %s", text)
	}
}

// The same job goes to check as a script, and to buffsize as that script and as flags.
func TestCheckAndBuffsizeAgree(t *testing.T) {
	random := rand.New(rand.NewPCG(16, 1))
	floorInText := regexp.MustCompile(`MoE floor of (\d+) \(([\w-]+)`)
	type floors struct {
		Floors []struct {
			Advised int `json:"recommended_mb"`
		} `json:"floors"`
	}
	advised := func(args ...string) (largest int) {
		for _, floor := range decode[floors](t, args...).Floors {
			largest = max(largest, floor.Advised)
		}
		return largest
	}
	for range 40 {
		tp, ep, sequences, draft, batched := 1<<random.IntN(4), 16<<random.IntN(3), 1+random.IntN(300), random.IntN(4), 256<<random.IntN(6)
		product := []string{"a3", "a3", "a2", "950dt"}[random.IntN(4)]
		both := fmt.Sprintf(" --max-num-seqs %d --max-num-batched-tokens %d", sequences, batched) + []string{"", " --enforce-eager"}[random.IntN(2)]
		option := [][2]string{
			{"other", ""}, {"enable_fused_mc2", "--fused-mc2"}, {"enable_prefill_mc2", "--prefill-mc2"}, {"enable_mc2_hierarchy_comm", "--mc2-hierarchy"},
		}[random.IntN(4)]
		line := fmt.Sprintf(`vllm serve /m -ep -tp %d -dp %d%s --speculative-config '{"num_speculative_tokens": %d}' --additional-config '{"%s": true}'`,
			tp, ep/tp, both, draft, option[0])
		path := writeFile(t, "job.sh", line+"\n")
		_, text := checkText(product, path)
		match := floorInText.FindStringSubmatch(text)
		if match == nil {
			t.Fatalf("%s: %s", line, text)
		}
		size := []string{"buffsize", "--product", product, "--model", "deepseek-v3"}
		flags := strings.Fields(fmt.Sprintf("--moe-rule %s --tp %d --ep %d --speculative-tokens %d%s %s", match[2], tp, ep, draft, both, option[1]))
		fromScript, fromFlags := advised(append(size, path)...), advised(append(size, flags...)...)
		if want := testenv.Must(strconv.Atoi(match[1])); fromScript != want || fromFlags != want {
			t.Errorf("%s on %s: check %d, buffsize %d, and from flags %d", line, product, want, fromScript, fromFlags)
		}
	}
}

func TestScriptStandsForAWorkload(t *testing.T) {
	script := writeFile(t, "serve.sh", "export HCCL_BUFFSIZE=300\nvllm serve /m -ep -tp 4 -dp $1 --max-num-seqs 16\n")
	given := []string{script, "--model", "qwen3-30b-a3b", "--arg", "4", "--topo", "a3-1x16.yaml"}
	out := filepath.Join(t.TempDir(), "job.yaml")
	succeed(t, append([]string{"workload", "--out", out}, given...)...)
	direct := succeed(t, append([]string{"workload", "--format", "csv"}, given...)...)
	if written := succeed(t, "workload", "--format", "csv", out, "--topo", "a3-1x16.yaml", "--env-file", script); direct != written || !strings.Contains(direct, "mc2") {
		t.Errorf("the script gives\n%s\nand its YAML\n%s", direct, written)
	}
	if status, _, _ := execute(append([]string{"workload", "--out", script}, given...)...); status == 0 {
		t.Error("--out replaced the script")
	}
	for _, name := range []string{"plan", "buffsize"} {
		if text := succeed(t, append([]string{name, "--workload"}, given...)...); !strings.Contains(text, "300") {
			t.Errorf("%s does not see the script's buffer:\n%s", name, text)
		}
	}
}

func TestBuffsizeAdvisesTheVariableThatRules(t *testing.T) {
	script := writeFile(t, "serve.sh", "sglang serve /m --tp 16 --moe-a2a-backend deepep --deepep-mode normal --chunked-prefill-size 32768\n")
	text := succeed(t, "buffsize", script, "--product", "a3", "--model", "deepseek-v3", "--env", "DEEPEP_HCCL_BUFFSIZE=512")
	if !strings.Contains(text, `export DEEPEP_HCCL_BUFFSIZE="1125"`) {
		t.Error(text)
	}
}

func TestScriptRunsOnTheFirstRanksOfACluster(t *testing.T) {
	script := writeFile(t, "serve.sh", "vllm serve /m -tp 8 --max-num-seqs 16\n")
	on := func(topo string) string {
		return succeed(t, "workload", script, "--model", "qwen3-32b", "--topo", topo, "--format", "csv")
	}
	if one, two := on("a3-1x16.yaml"), on("a3-2x16.yaml"); one != two {
		t.Errorf("a second server changes a job of 8 ranks:\n%s\n%s", one, two)
	}
	wantRefusal(t, "give a --topo with 32 ranks", "workload", writeFile(t, "s.sh", "vllm serve /m -tp 8 -dp 4 --max-num-seqs 16\n"), "--model", "qwen3-32b", "--topo", "a3-1x16.yaml")
}

func TestANoteForSomeCallsNamesThem(t *testing.T) {
	job := writeFile(t, "w.yaml", "ranks: 16\ncalls:\n  - {op: allreduce, size: 64KiB}\n  - {op: allgather, size: 1GiB}\n")
	notes := decode[struct{ Notes []string }](t, "workload", job, "--topo", "a3-1x16.yaml", "--env", "HCCL_OP_EXPANSION_MODE=AIV").Notes
	if text := strings.Join(notes, "\n"); !strings.Contains(text, "In world, for allgather of 1 GiB, AIV does not cover") {
		t.Error(text)
	}
}
