package memory

import (
	"cmp"
	"fmt"
	"maps"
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
	"hcclsim/planner/step"
	"hcclsim/scenarios/launch"
	"hcclsim/scenarios/workload"
	"hcclsim/topology"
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

// runsOf leaves out the rows that do not give the model (MLA's ranks, or the vocabulary), and those that contradict their script.
func runsOf(t *testing.T, set string, product model.Product) (runs []run) {
	t.Helper()
	path := testenv.Shared(t, filepath.Join("steps", set, "runs.csv"))
	printed := testenv.Must(exec.CommandContext(t.Context(), testenv.Program(t, "python3"), "-c", printScripts, testenv.Shared(t, "steps/as_script.py"), path).Output())
	device := DeviceOf(testenv.Must(topology.Build(topology.Spec{Product: product})))
	scripts := strings.Split(string(printed), "\x00")
	for i, row := range testenv.ReadCSV(t, path) {
		otherRanks := strings.Contains(row["other_flags"], "script_ranks") || number(row["tp"])*number(row["pp"])*number(row["cp"]) > number(row["ranks"])
		if row["mla"] == "1" || row["vocab"] == "" || otherRanks {
			continue
		}
		text := strings.Replace(scripts[i], "--lr", expertFlags(row)+" --lr", 1)
		job, err := testenv.Must(launch.ReadScript("run.sh", []byte(text), nil)).Lines[0].Read(launch.Options{Product: product})
		var w workload.Workload
		if err == nil {
			if product.RunsNCCL() && row["fused_norm"] == "0" { // no flag of Megatron says so
				job.File.Training.Unfused = append(job.File.Training.Unfused, "norm")
			}
			w, err = job.Build(product, 0)
		}
		if err != nil {
			t.Errorf("%s row %s: %v", set, row["id"], err)
			continue
		}
		runs = append(runs, run{row, w.Training, Estimate(w.Training, device, Buffers(w, product, env.Settings{}))})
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
	above := 0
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
			if number(figures[2]) > float64(max(s.Static()+s.High-s.Total, s.High-s.Buffers-s.Runtime-moments).MiBs()) {
				above++
			}
		}
	}
	t.Logf("dense, static: %v\ndense, first step's peak: %v\nexperts, static: %v\nexperts, first step's peak: %v", static[0], peak[0], static[1], peak[1])
	t.Logf("%d peaks lie above their range", above)
	if static[0].quantile(0.5) > 0.03 || static[1].quantile(0.5) > 0.03 || peak[0].quantile(0.5) > 0.1 {
		t.Error("want static memory within 3%, and dense peaks within 10%")
	}
}

func TestB200Peaks(t *testing.T) {
	var peak misses
	for _, r := range runsOf(t, "b200-simumax", model.B200) {
		peak.add(r.Peak().Allocated(), 1024*number(r.row["peak_gib"]))
	}
	if t.Log(peak); peak.quantile(0.5) > 0.05 || peak.quantile(1) > dynamicDoubt {
		t.Error("want a median within 5%, and all within a third")
	}
}

// outcomes counts runs by their verdict and status.
type outcomes map[Verdict]map[string]int

func outcomesOf(runs []run) outcomes {
	o := outcomes{Fits: {}, Tight: {}, DoesNotFit: {}, NotChecked: {}}
	for _, r := range runs {
		o[r.Verdict][r.row["status"]]++
	}
	return o
}

// firstPick is the run with the shortest estimated step among those that fit.
func firstPick(t *testing.T, sweep []run) (pick run) {
	t.Helper()
	servers := sweep[0].job.Ranks / 8
	estimator := step.New(testenv.Must(topology.Build(topology.Spec{Product: model.A100, Servers: servers})), step.Options{})
	shortest := model.Time(math.Inf(1))
	for _, r := range sweep {
		if r.Verdict != Fits {
			continue
		}
		if s := testenv.Must(estimator.Sketch(t.Context(), r.job)); s.Time < shortest {
			pick, shortest = r, s.Time
		}
	}
	return pick
}

func fastest(sweep []run, verdicts ...Verdict) float64 {
	seconds := math.Inf(1)
	for _, r := range sweep {
		if r.row["status"] == "ok" && slices.Contains(verdicts, r.Verdict) {
			seconds = min(seconds, number(r.row["step_s"]))
		}
	}
	return seconds
}

// The framework of these sweeps is not Megatron. Some of its runs that succeeded could not hold Megatron's fp32 gradients,
// and many with large micro-batches ran out of memory far below the estimate. Those are too slow to be picked.
func TestHagemannSweeps(t *testing.T) {
	runs := runsOf(t, "a100-hagemann", model.A100)
	t.Log(outcomesOf(runs))
	sweeps := map[string][]run{}
	for _, r := range runs {
		if r.row["flash"] == "2" { // a script cannot name FlashAttention's version
			sweeps[r.row["sweep"]] = append(sweeps[r.row["sweep"]], r)
		}
	}
	lost := 0.0
	for _, name := range slices.Sorted(maps.Keys(sweeps)) {
		sweep := sweeps[name]
		pick, best := firstPick(t, sweep), fastest(sweep, Fits, Tight, DoesNotFit)
		behind := fastest(sweep, Fits)/best - 1
		lost += behind / float64(len(sweeps))
		t.Logf("%s: the first pick is row %s (%s); the best run that fits is %.1f%% behind the best of all", name, pick.row["id"], pick.row["status"], 100*behind)
		if pick.row["status"] != "ok" {
			t.Errorf("%s: the first pick did not run: %+v", name, pick.Peak())
		}
	}
	if t.Logf("keeping to what fits costs %.1f%% on average", 100*lost); lost > 0.04 {
		t.Error("too many good layouts are lost")
	}
}

func TestPublishedRecipes(t *testing.T) {
	for _, set := range []struct {
		name    string
		product model.Product
		refused int // the runs that succeeded, and may be called too large
	}{
		{"a3-qwen3-layouts", model.A3, 0}, {"a100-vtrain-multi", model.A100, 0}, {"a100-megatron-2022", model.A100, 0},
		{"a2-modellink-readme", model.A2, 3},
		{"a2-mindformers", model.A2, 7}, // it shards the weights too, which no flag of Megatron does
	} {
		o := outcomesOf(runsOf(t, set.name, set.product))
		if t.Log(set.name, o); o[Fits]["oom"] > 0 || o[DoesNotFit]["ok"] > set.refused {
			t.Errorf("%s has too many wrong verdicts", set.name)
		}
	}
}
