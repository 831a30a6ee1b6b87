package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

const deepSeekShape = " --tokens 64 --hidden 7168 --experts 256 --top-k 8 --ep 32"

type buffsizeJSON struct {
	Floor       *int `json:"floor_mb"`
	Passing     int  `json:"smallest_passing_mb"`
	Recommended int  `json:"recommended_mb"`
	Floors      []struct{ Rule string }
	Sweep       []struct {
		Size   int     `json:"buffsize_mb"`
		Time   float64 `json:"time_us"`
		Memory int     `json:"memory_mib"`
	}
}

func buffsizeOf(t *testing.T, flags string) buffsizeJSON {
	t.Helper()
	return decode[buffsizeJSON](t, strings.Fields("buffsize "+flags)...)
}

func TestBuffsizeFloors(t *testing.T) {
	if got := buffsizeOf(t, "--moe-rule 950-v2"+deepSeekShape); got.Floor == nil || *got.Floor != 479 || got.Passing != 240 {
		t.Errorf("got %+v", got)
	}
	if got := buffsizeOf(t, "--moe-rule a3-v2 --model deepseek-v3 --redundant-experts 32 --ep 32 --tokens 64"); *got.Floor != 537 {
		t.Errorf("288 experts need 537, got %d", *got.Floor)
	}
	if got := buffsizeOf(t, "--product a2"+deepSeekShape); got.Floor != nil || len(got.Floors) != 5 {
		t.Errorf("with no rule named, each of A2's is shown and none is picked; got %+v", got)
	}
}

func TestBuffsizeAdvice(t *testing.T) {
	for flags, want := range map[string]string{
		"--moe-rule a3-v2 --hidden 2048 --experts 512 --top-k 10 --ep 4 --tp 4 --max-num-seqs 256":            "Lower --max-num-seqs to 172, or raise the size for 188 MiB more",
		"--moe-rule a3-v2 --hidden 2048 --experts 128 --top-k 8 --ep 2 --tokens 512 --env HCCL_BUFFSIZE=1024": "Lowering it frees 830 MiB per rank",
		"--product a2 --hidden 2048 --experts 128 --top-k 8 --ep 2 --tokens 64":                               "there is no floor",
		"--moe-rule a3-hierarchy --hidden 6144 --experts 256 --top-k 8 --tokens 64 --env HCCL_BUFFSIZE=256":   "404 of that is fixed",
		"--moe-rule a3-v2 --hidden 2048 --experts 128 --top-k 8 --tokens 1024":                                "a larger buffer will not help",
		"--moe-rule mega-moe --hidden 7168 --experts 896 --top-k 16 --ep 16 --tp 16 --largest-graph 8192":     "8192 rows on average and 131072 at worst",
		"--topo a3.yaml --size 1MiB --tokens 64 --hidden 7168 --experts 256 --top-k 8 --ep 32":                `export HCCL_BUFFSIZE="479"`,
	} {
		got := strings.Join(strings.Fields(succeed(t, strings.Fields("buffsize "+flags)...)), " ")
		if !strings.Contains(got, want) {
			t.Errorf("%s lacks %q:\n%s", flags, want, got)
		}
	}
}

func TestBuffsizeListIsNoVerdict(t *testing.T) {
	for flags, ending := range map[string]string{
		"--product a2 --tokens 512":  "uses AllGather on A2, and then there is no floor.",
		"--product a3 --tokens 512":  "The usual one is a3-v2, which needs 609.",
		"--product a3 --tokens 1024": "which cannot run this shape.",
		"--tokens 512":               "narrow the list with --product.",
	} {
		got := strings.Join(strings.Fields(succeed(t, strings.Fields("buffsize --model qwen3-30b-a3b --ep 2 "+flags)...)), " ")
		if !strings.HasSuffix(got, ending) || strings.Contains(got, "Error:") {
			t.Errorf("%s should end with %q, and have no error:\n%s", flags, ending, got)
		}
	}
}

func TestBuffsizeSweep(t *testing.T) {
	got := buffsizeOf(t, "--topo a3.yaml --op allreduce --size 1GiB --memory-budget 65MiB")
	if got.Recommended != 32 || got.Sweep[0].Memory != 3 || got.Sweep[0].Time <= got.Sweep[len(got.Sweep)-1].Time {
		t.Errorf("got %+v", got)
	}
	if got := buffsizeOf(t, "--workload deepseek-v3-decode"); got.Recommended != 479 {
		t.Errorf("got %d, want the floor of 479", got.Recommended)
	}
}

func TestBuffsizePages(t *testing.T) {
	for _, flags := range []string{deepSeekShape, "--topo a2.yaml --op alltoall --size 64MiB", "--workload deepseek-v3-decode"} {
		dir := t.TempDir()
		succeed(t, append(strings.Fields("buffsize "+flags), "--report", dir)...)
		if page, err := os.ReadFile(filepath.Join(dir, "index.html")); err != nil || !strings.Contains(string(page), "svg") {
			t.Errorf("%s: no plot on the page (%v)", flags, err)
		}
	}
}

func TestBuffsizeBadInput(t *testing.T) {
	for flags, want := range map[string]string{
		"":                                   "needs something",
		"--size 1M":                          "--topo",
		"--moe-rule a3v2" + deepSeekShape:    `did you mean "a3-v2"?`,
		"--product 910" + deepSeekShape:      "no MoE floor",
		"--tokens 4":                         "--hidden: is required",
		"--max-num-seqs 4" + deepSeekShape:   "drop one",
		"--memory-budget 1G" + deepSeekShape: "is for a sweep",
		strings.Replace(deepSeekShape, "--ep 32", "--ep 24", 1): "do not divide",
		"--model deepseek-v3 --ep 8":                            "--tokens: is required",
		"--workload deepseek-v3-decode --size 1M":               "--size: is decided by --workload",
		"--workload deepseek-v3-decode --memory-budget 1G":      "the MoE floor",

		"--topo a2.yaml --moe-rule a3-v2" + deepSeekShape: "the product is a2",
		"--topo a3.yaml --size 1M --memory-budget 512":    "give a unit",
	} {
		if status, _, stderr := execute(strings.Fields("buffsize " + flags)...); status != exitUsage || !strings.Contains(stderr, want) {
			t.Errorf("%q exits %d: %s", flags, status, stderr)
		}
	}
}
