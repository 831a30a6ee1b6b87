package layout

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"testing"

	"hcclsim/internal/testenv"
	"hcclsim/internal/testenv/runs"
	"hcclsim/model"
	"hcclsim/planner/forecast"
	"hcclsim/scenarios/workload"
)

// trial is a published run of one layout.
type trial struct {
	runs.Run
	job *workload.TrainingJob
}

func sweepsOf(t *testing.T, set string, product model.Product, keep func(runs.Run) bool) map[string][]trial {
	t.Helper()
	sweeps := map[string][]trial{}
	for _, run := range runs.Dense(t, set) {
		if w, err := run.Workload(product); err == nil && run["status"] != "failed" && keep(run) {
			name := fmt.Sprintf("%s, %s ranks, batch %s", run["sweep"], run["ranks"], run["global_batch"])
			sweeps[name] = append(sweeps[name], trial{run, w.Training})
		}
	}
	return sweeps
}

// shortlistOf is the search with a sweep's layouts as its whole space, from the job of one of them.
func shortlistOf(t *testing.T, sweep []trial, request Request) (list []trial, first Entry) {
	t.Helper()
	s := newSearch(t.Context(), request)
	var candidates []*candidate
	trials := map[*candidate]trial{}
	for _, run := range sweep {
		if c := s.weigh(run.job, s.buffersOf(run.job)); c.room != tooLarge {
			candidates, trials[c] = append(candidates, c), run
		}
	}
	var entries []Entry
	trialOf := map[*forecast.Forecast]trial{}
	s.pick(s.sketch(candidates), func(c *candidate) bool {
		e := testenv.Must(s.entryOf(testenv.Must(c.Workload(c.PP/2)), nil))
		entries, trialOf[e.Forecast] = append(entries, e), trials[c]
		return true
	})
	slices.SortStableFunc(entries, s.compare)
	for _, e := range entries {
		list = append(list, trialOf[e.Forecast])
	}
	return list, entries[0]
}

// regret is how much slower, in percent, the best of some runs was than the best of the sweep.
func regret(sweep []trial, picks ...trial) float64 {
	fastest := func(trials []trial) float64 {
		best := math.Inf(1)
		for _, run := range trials {
			best = min(best, cmp.Or(float64(run.Step()), best))
		}
		return best
	}
	return 100 * (fastest(picks)/fastest(sweep) - 1)
}

// ruleOfThumb takes the smallest micro-batch, then the smallest tp x pp, then the smallest tp. It is told which layouts ran.
func ruleOfThumb(ran []trial) trial {
	return slices.MinFunc(ran, func(a, b trial) int {
		x, y := a.job, b.job
		return cmp.Or(x.MicroBatch-y.MicroBatch, x.TP*x.PP-y.TP*y.PP, x.TP-y.TP, cmp.Compare(a.Step(), b.Step()))
	})
}

// TestSweeps prints, with -v, the regret of the shortlist on published sweeps. It is not told which layouts ran out of memory,
// and starts from each sweep's slowest. The compute costs were fitted to vTrain's and the A3's runs, and not to Hagemann's.
func TestSweeps(t *testing.T) {
	all := func(runs.Run) bool { return true }
	for _, set := range []struct {
		name     string
		product  model.Product
		topology string
		keep     func(runs.Run) bool
		most     float64 // regret of the best of three
	}{
		// A script can name neither FlashAttention's version nor, on a GPU, the norm's kernel.
		{"a100-hagemann", model.A100, "", func(r runs.Run) bool { return r["flash"] == "2" && r["fused_norm"] == "1" }, 15},
		{"a100-vtrain-multi", model.A100, "nics_per_server: 4", all, 5},
		{"a3-qwen3-layouts", model.A3, "", all, 5},
	} {
		sweeps := sweepsOf(t, set.name, set.product, set.keep)
		var firsts, threes, thumbs []float64
		for _, name := range slices.Sorted(maps.Keys(sweeps)) {
			sweep := sweeps[name]
			ran := slices.DeleteFunc(slices.Clone(sweep), func(run trial) bool { return run.Step() == 0 })
			if len(ran) < 4 {
				continue
			}
			start := slices.MaxFunc(ran, func(a, b trial) int { return cmp.Compare(a.Step(), b.Step()) })
			cluster := clusterOf(fmt.Sprintf("{product: %v, servers: %d, %s}", set.product, start.job.Ranks/start.Count("ranks_per_server"), set.topology))
			list, first := shortlistOf(t, sweep, requestOn(cluster, start.Script(set.product)))
			ours, three, thumb := regret(ran, list[0]), regret(ran, list[:min(3, len(list))]...), regret(ran, ruleOfThumb(ran))
			t.Logf("%s (%d ran, %d did not): our first (%s) %.1f%%, best of three %.1f%%, rule of thumb %.1f%%",
				name, len(ran), len(sweep)-len(ran), first.Memory.Verdict, ours, three, thumb)
			if first.fits() && list[0].Step() == 0 || three > set.most {
				t.Errorf("%s: the first pick ran out of memory, or the best of three is over %v%% behind", name, set.most)
			}
			firsts, threes, thumbs = append(firsts, ours), append(threes, three), append(thumbs, thumb)
		}
		t.Logf("%s, %d sweeps, mean / worst: our first %s, best of three %s, rule of thumb %s", set.name, len(firsts), summary(firsts), summary(threes), summary(thumbs))
	}
}

func summary(regrets []float64) string {
	var sum float64
	for _, r := range regrets {
		sum += r
	}
	return fmt.Sprintf("%.1f / %.1f%%", sum/float64(len(regrets)), slices.Max(regrets))
}
