package memory

import (
	"cmp"
	"fmt"
	"math"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"hcclsim/internal/testenv"
	"hcclsim/model"
	"hcclsim/model/env"
	"hcclsim/scenarios/launch"
	"hcclsim/scenarios/workload"
)

// run is a published run, read from its launch script as a user's would be.
type run struct {
	row testenv.Row
	job *workload.TrainingJob
	Memory
}

const printScripts = `import csv, runpy, sys
script = runpy.run_path(sys.argv[1])["script"]
print("\0".join(script(row) for row in csv.DictReader(open(sys.argv[2]))), end="")`

// runsOf leaves out the models with MLA, whose ranks the sets do not record.
func runsOf(t *testing.T, set string, product model.Product) (runs []run) {
	t.Helper()
	path := testenv.Shared(t, filepath.Join("steps", set, "runs.csv"))
	printed := testenv.Must(exec.CommandContext(t.Context(), testenv.Program(t, "python3"), "-c", printScripts, testenv.Shared(t, "steps/as_script.py"), path).Output())
	scripts := strings.Split(string(printed), "\x00")
	for i, row := range testenv.ReadCSV(t, path) {
		if row["mla"] == "1" {
			continue
		}
		text := strings.Replace(scripts[i], "--lr", expertFlags(row)+" --lr", 1)
		job, err := testenv.Must(launch.ReadScript("run.sh", []byte(text), nil)).Lines[0].Read(launch.Options{Product: product})
		var w workload.Workload
		if err == nil {
			w, err = job.Build(product, 0)
		}
		if err != nil {
			t.Errorf("%s row %s: %v", set, row["id"], err)
			continue
		}
		runs = append(runs, run{row, w.Training, Estimate(w.Training, Device{Memory: usualMemory(product)}, Buffers(w, product, env.Settings{}))})
	}
	return runs
}

func expertFlags(row testenv.Row) string {
	if number(row["experts"]) == 0 {
		return ""
	}
	return fmt.Sprintf("--num-experts %s --moe-router-topk %s --moe-ffn-hidden-size %s --expert-model-parallel-size %s "+
		"--moe-shared-expert-intermediate-size %s --first-k-dense-replace %s",
		row["experts"], row["topk"], row["expert_ffn"], row["ep"], cmp.Or(row["shared_ffn"], "0"), cmp.Or(row["dense_layers"], "0"))
}

func number(text string) float64 {
	value, _ := strconv.ParseFloat(text, 64)
	return value
}

// misses are estimates over measurements, less 1.
type misses []float64

func (m *misses) add(estimate model.Bytes, measuredMiB float64) {
	*m = append(*m, float64(estimate)/float64(model.MiB)/measuredMiB-1)
}

func (m misses) quantile(q float64) float64 {
	var sizes []float64
	for _, miss := range m {
		sizes = append(sizes, math.Abs(miss))
	}
	slices.Sort(sizes)
	return sizes[int(q*float64(len(sizes)-1)+0.5)]
}

func (m misses) String() string {
	sorted := slices.Sorted(slices.Values(m))
	return fmt.Sprintf("%d figures, median %.1f%%, p90 %.1f%%, bias %+.1f%%, from %+.0f%% to %+.0f%%",
		len(m), 100*m.quantile(0.5), 100*m.quantile(0.9), 100*sorted[len(m)/2], 100*sorted[0], 100*sorted[len(m)-1])
}

// Megatron logs memory once, after the first step. Adam's two moments did not exist during that step's passes,
// so its peak is the larger of the passes without them, and the static memory.
func TestMindSpeedBaselines(t *testing.T) {
	var static, peak [2]misses // of dense models, and of those with experts
	for _, r := range runsOf(t, "ascend-mindspeed-ci", model.A2) {
		_, logged, found := strings.Cut(r.row["other_flags"], "rank_mib=")
		if !found {
			continue
		}
		kind, seen := min(r.job.Shape.Experts, 1), map[int]bool{}
		for entry := range strings.SplitSeq(strings.Fields(logged)[0], "/") {
			figures := strings.Split(entry, ":")
			stage := int(number(figures[0])) * r.job.PP / r.job.Ranks
			if seen[stage] {
				continue
			}
			seen[stage] = true
			s := r.Stages[stage]
			moments := min(s.Optimizer, bytesOf(8*shardOf(r.job, r.job.Stages[stage].Weights())))
			static[kind].add(s.Static(), number(figures[1]))
			peak[kind].add(max(s.Static(), s.Allocated()-moments), number(figures[2]))
			t.Logf("DBG %s k%d s%d static %d/%s peak %d/%s act %d log %d %v", r.row["id"], kind, stage, s.Static().MiBs(), figures[1], max(s.Static(), s.Allocated()-moments).MiBs(), figures[2], s.Activations.MiBs(), s.Logits.MiBs(), r.job.Unmodelled)
		}
	}
	t.Logf("dense, static: %v\ndense, first step's peak: %v\nexperts, static: %v\nexperts, first step's peak: %v", static[0], peak[0], static[1], peak[1])
	if static[0].quantile(0.5) > 0.03 || static[1].quantile(0.5) > 0.03 || peak[0].quantile(0.5) > 0.1 {
		t.Error("want static memory within 3%, and dense peaks within 10%")
	}
}

func TestB200Peaks(t *testing.T) {
	var peak misses
	for _, r := range runsOf(t, "b200-simumax", model.B200) {
		peak.add(r.Peak().Allocated(), 1024*number(r.row["peak_gib"]))
		t.Logf("DBG %s %v %v %s", r.row["id"], r.Peak().Static(), r.Peak().Allocated(), r.row["peak_gib"])
	}
	if t.Log(peak); peak.quantile(0.5) > 0.05 || peak.quantile(1) > dynamicDoubt {
		t.Error("want a median within 5%, and all within a third")
	}
}

// outcomes counts runs by their verdict and status.
type outcomes map[Verdict]map[string]int

func outcomesOf(runs []run) outcomes {
	o := outcomes{Fits: {}, Tight: {}, DoesNotFit: {}}
	for _, r := range runs {
		o[r.Verdict][r.row["status"]]++
	}
	return o
}

func TestHagemannSweeps(t *testing.T) {
	runs := runsOf(t, "a100-hagemann", model.A100)
	o := outcomesOf(runs)
	t.Log(o)
	sweeps := map[string][]run{}
	for _, r := range runs {
		sweeps[r.row["sweep"]] = append(sweeps[r.row["sweep"]], r)
		if r.Verdict == Fits && r.row["status"] == "oom" || r.Verdict == DoesNotFit && r.row["status"] == "ok" {
			t.Logf("DBG %s %s %s tp%d pp%d mb%d sp%v %s %s static %v act %v log %v tot %v %s", r.row["id"], r.row["status"], r.row["sweep"], r.job.TP, r.job.PP, r.job.MicroBatch, r.job.SP, r.row["recompute"], r.row["other_flags"], r.Peak().Static(), r.Peak().Activations, r.Peak().Logits, r.Peak().Total, r.row["step_s"])
		}
	}
	for name, sweep := range sweeps {
		best := func(verdicts ...Verdict) float64 {
			fastest := math.Inf(1)
			for _, r := range sweep {
				if r.row["status"] == "ok" && slices.Contains(verdicts, r.Verdict) {
					fastest = min(fastest, number(r.row["step_s"]))
				}
			}
			return fastest
		}
		all := best(Fits, Tight, DoesNotFit)
		t.Logf("%s: the best that fits is %.1f%% behind the best run, and %.1f%% with the tight ones", name, 100*(best(Fits)/all-1), 100*(best(Fits, Tight)/all-1))
	}
}

func TestOtherSets(t *testing.T) {
	for set, product := range map[string]model.Product{
		"a3-qwen3-layouts": model.A3, "a2-modellink-readme": model.A2, "a2-mindformers": model.A2, "a100-vtrain-multi": model.A100, "a100-megatron-2022": model.A100,
	} {
		runs := runsOf(t, set, product)
		t.Log(set, outcomesOf(runs))
		for _, r := range runs {
		if r.Verdict != DoesNotFit && r.row["status"] == "oom" || r.Verdict == DoesNotFit && r.row["status"] == "ok" {
			t.Logf("DBG %s %s %s %s tp%d pp%d mb%d sp%v %s %s static %v act %v log %v tot %v %s", r.row["id"], r.row["grade"], r.row["status"], r.row["sweep"], r.job.TP, r.job.PP, r.job.MicroBatch, r.job.SP, r.row["recompute"], r.row["other_flags"], r.Peak().Static(), r.Peak().Activations, r.Peak().Logits, r.Peak().Total, r.row["step_s"])
		}}
	}
}
