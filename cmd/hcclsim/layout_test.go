package main

import (
	"cmp"
	"fmt"
	"os"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"hcclsim/internal/testenv"
)

// layoutJSON spells out the documented keys, so that renaming one fails.
type layoutJSON struct {
	Layout    degreesJSON `json:"layout"`
	Time      float64     `json:"time_us"`
	MemoryMiB int         `json:"memory_mib"`
	Flags     struct {
		Set    []string `json:"set"`
		Remove []string `json:"remove"`
	} `json:"flags"`
}

type degreesJSON struct {
	TP            int    `json:"tp"`
	PP            int    `json:"pp"`
	VirtualStages int    `json:"virtual_stages"`
	StageLayers   []int  `json:"stage_layers"`
	CP            int    `json:"cp"`
	DP            int    `json:"dp"`
	MicroBatch    int    `json:"micro_batch"`
	Recompute     string `json:"recompute"`
}

// pasted edits a script's text as a user would.
func pasted(script string, entry layoutJSON) string {
	for _, name := range entry.Flags.Remove {
		script = regexp.MustCompile(name+`( [^-\s\\]\S*)*(\s)`).ReplaceAllString(script, "$2")
	}
	return strings.TrimSpace(script) + " \\\n" + strings.Join(entry.Flags.Set, " ") + "\n"
}

// megatronRefuses restates the assertions of Megatron 0.12's arguments.py, and MindSpeed's, on the text of a script.
func megatronRefuses(script string, ranks int) (broken []string) {
	given := map[string]string{}
	for _, match := range regexp.MustCompile(`--([\w-]+)(?: ([^-\s\\]\S*))?`).FindAllStringSubmatch(strings.NewReplacer("$TP", "8", "$PP", "4").Replace(script), -1) {
		given[match[1]] = cmp.Or(match[2], "on")
	}
	has := func(name string) bool { return given[name] != "" }
	count := func(name string, fallback int) int { n, _ := strconv.Atoi(given[name]); return cmp.Or(n, fallback) }
	tp, pp, cp := count("tensor-model-parallel-size", 1), count("pipeline-model-parallel-size", 1), count("context-parallel-size", 1)
	layers, heads, samples := count("num-layers", 0), count("num-attention-heads", 0), count("micro-batch-size", 1)*ranks/(tp*pp*cp)
	batch, each := count("global-batch-size", samples), count("num-layers-per-virtual-pipeline-stage", 0)
	first, last := count("decoder-first-pipeline-num-layers", 0), count("decoder-last-pipeline-num-layers", 0)
	virtual, middle := count("num-virtual-stages-per-pipeline-rank", 1), pp-min(first, 1)-min(last, 1)
	interleaved, full, ep := each > 0 || virtual > 1, given["recompute-granularity"] == "full", count("expert-model-parallel-size", 1)
	if has("moe-tp-extend-ep") {
		ep *= tp
	}
	for rule, holds := range map[string]bool{
		"ranks":          ranks%(tp*pp*cp) == 0,
		"heads":          heads%tp == 0 && count("num-query-groups", heads)%tp == 0 && count("ffn-hidden-size", 0)%tp == 0,
		"batch":          batch%samples == 0,
		"sequence":       cp == 1 || count("seq-length", 0)%(2*cp) == 0,
		"layers":         has("num-layer-list") || (layers-first-last)%(middle*max(virtual, each)) == 0 && first%virtual == 0 && last%virtual == 0,
		"interleaving":   !interleaved || pp > 1 && batch/samples%pp == 0 && !has("num-layer-list") && (each == 0 || virtual == 1 && first+last == 0),
		"list of layers": !has("num-layer-list") || strings.Count(given["num-layer-list"], ",") == pp-1 && first+last == 0,
		"recomputation":  full == has("recompute-method") && full == has("recompute-num-layers"),
		"tp's overlap":   !has("use-ascend-mc2") && !has("tp-comm-overlap") || tp > 1 && has("sequence-parallel"),
		"experts":        !has("num-experts") || count("num-experts", 0)%ep == 0 && (tp == 1 || has("sequence-parallel")),
	} {
		if !holds {
			broken = append(broken, rule)
		}
	}
	return broken
}

func TestPastedFlagsGiveTheLayout(t *testing.T) {
	const experts = " --num-layers 14 --num-experts 16 --moe-ffn-hidden-size 1024 --expert-model-parallel-size 2 --use-distributed-optimizer --moe-token-dispatcher-type "
	llama := func(flags string) string { return strings.TrimSpace(llamaScript) + flags + "\n" }
	megatron := func(flags string) string { return strings.ReplaceAll(llama(flags), "--use-fused-rmsnorm", "") }
	written := map[string]bool{}
	for name, c := range map[string]struct {
		script, product string
		servers         int
	}{
		"the manual's":    {string(testenv.Must(os.ReadFile("testdata/manual/train.sh"))), "a2", 8},
		"no-op layers":    {llama(" --noop-layers 0,31 --num-layers-per-virtual-pipeline-stage 4 --use-ascend-mc2 --use-distributed-optimizer --vocab-size 152000"), "a2", 2},
		"long sequences":  {llama(" --seq-length 32768 --context-parallel-size 2 --context-parallel-algo ulysses_cp_algo --num-layers 29 --num-layer-list 15,14"), "a2", 2},
		"Megatron's ends": {megatron(" --num-layers 30 --decoder-first-pipeline-num-layers 16 --tp-comm-overlap --seq-length 16384 --use-tp-pp-dp-mapping"), "a100", 2},
		"no global batch": {strings.ReplaceAll(megatron(" --micro-batch-size 16 --recompute-activations"), "--global-batch-size 64", ""), "a100", 2},
		"experts":         {megatron(experts + "alltoall"), "a100", 2},
		"extended ep":     {llama(experts + "alltoall_seq --moe-tp-extend-ep"), "a2", 2},
	} {
		topo := writeFile(t, "topo.yaml", fmt.Sprintf("{product: %s, servers: %d}", c.product, c.servers))
		list := decode[struct{ Shortlist []layoutJSON }](t, "layout", writeFile(t, "train.sh", c.script), "--topo", topo, "--top", "8").Shortlist
		if len(list) < 3 {
			t.Errorf("%s: there are only %d layouts", name, len(list))
		}
		for _, entry := range list {
			text := pasted(c.script, entry)
			if broken := megatronRefuses(text, 8*c.servers); broken != nil {
				t.Errorf("%s: %+v breaks Megatron's rules on %v", name, entry, broken)
			}
			script := writeFile(t, "edited.sh", text)
			step := decode[struct{ Step layoutJSON }](t, "workload", script, "--topo", topo).Step
			read := decode[struct{ Present layoutJSON }](t, "layout", script, "--topo", topo, "--top", "1", "--keep", strings.Join(aspectNames(), ",")).Present
			if step.Time != entry.Time || step.MemoryMiB != entry.MemoryMiB || !reflect.DeepEqual(read.Layout, entry.Layout) {
				t.Errorf("%s: %+v reads back as %+v, with %+v", name, entry, read.Layout, step)
			}
			for _, setting := range slices.Concat(entry.Flags.Set, entry.Flags.Remove) {
				written[strings.Fields(setting)[0]] = true
			}
		}
	}
	for flag := range strings.FieldsSeq(`--noop-layers --num-layer-list --decoder-last-pipeline-num-layers --num-layers-per-virtual-pipeline-stage
		--cp-comm-type --context-parallel-algo --expert-model-parallel-size --global-batch-size --recompute-method --use-ascend-mc2`) {
		if !written[flag] {
			t.Errorf("no case sets or removes %s", flag)
		}
	}
}

func TestLayoutNamesWhatItCannotSearch(t *testing.T) {
	script := func(flags string) string {
		return writeFile(t, "train.sh", strings.TrimSpace(llamaScript)+flags) + " --topo a2-2x8.yaml"
	}
	for args, want := range map[string]string{
		"ddp-2x8":                     "only of Megatron and MindSpeed training jobs",
		"deepseek-v3-decode":          "only of Megatron and MindSpeed training jobs",
		t.TempDir():                   "give the job's launch script",
		"llama3-70b-train --keep tpp": `"tp"`,
		"llama3-70b-train --top 0":    "from 1 to 50",
		script(" --pipeline-model-parallel-size 3"): "use pp 2 or 4, or run on 12 or 24 ranks",
	} {
		if status, _, stderr := execute(strings.Fields("layout " + args)...); status != 2 || !strings.Contains(stderr, want) {
			t.Errorf("layout %s exits %d with %q, want %q", args, status, stderr, want)
		}
	}
}

func TestLayoutSaysWhatWouldFit(t *testing.T) {
	topo := writeFile(t, "topo.yaml", "{product: a2, servers: 2, device_memory: 11GiB}")
	text := strings.Join(strings.Fields(succeed(t, "layout", writeFile(t, "train.sh", llamaScript), "--topo", topo)), " ")
	if !regexp.MustCompile(`No layout fits on these 16 ranks\. The leanest .* On \d+ ranks, one fits`).MatchString(text) {
		t.Error(text)
	}
}
