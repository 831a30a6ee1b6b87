package step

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
	"hcclsim/planner/predict"
	"hcclsim/scenarios/workload"
)

// errorsOf gives the median and the 90th percentile of |estimate / measurement - 1|, in percent.
func errorsOf(misses []float64) (median, p90 float64) {
	errors := mapped(misses, func(miss float64) float64 { return 100 * math.Abs(math.Expm1(miss)) })
	return quantile(errors, 0.5), quantile(errors, 0.9)
}

func describe(misses []float64) string {
	median, p90 := errorsOf(misses)
	return fmt.Sprintf("%.1f / %.0f%% (bias %+.0f%%)", median, p90, 100*math.Expm1(quantile(misses, 0.5)))
}

func (s sample) shipped() Step { return s.under(s.estimator.device.costs, exactRounds) }

// constantMFU gives each sample's miss if it had the median MFU of the other families.
func constantMFU(samples []sample) (misses []float64) {
	measured := map[*workload.TrainingJob]float64{}
	for _, s := range samples {
		step := s.shipped()
		measured[s.job] = step.MFU * float64(step.Time/s.Step())
	}
	for _, s := range samples {
		usual := quantile(mapped(others(samples, s.family), func(o sample) float64 { return measured[o.job] }), 0.5)
		misses = append(misses, math.Log(measured[s.job]/usual))
	}
	return misses
}

// sweeps lists, by their places, the samples that differ only in their layout.
func sweeps(samples []sample) (all [][]int) {
	bySweep := map[string][]int{}
	for i, s := range samples {
		key := fmt.Sprint(s.Run["sweep"], s.job.Ranks, s.job.GlobalBatch)
		bySweep[key] = append(bySweep[key], i)
	}
	for _, key := range slices.Sorted(maps.Keys(bySweep)) {
		all = append(all, bySweep[key])
	}
	return all
}

// anchored gives each sample's miss when another of its sweep is the anchor.
func anchored(samples []sample, misses []float64) (pairs []float64) {
	for _, sweep := range sweeps(samples) {
		for _, anchor := range sweep {
			for _, other := range sweep {
				if other != anchor {
					pairs = append(pairs, misses[other]-misses[anchor])
				}
			}
		}
	}
	return pairs
}

// logRankings says how much slower than the best layout of each sweep our first one ran, the best of our first three,
// and the rule of thumb's: the smallest micro-batch, then the smallest tp x pp, then the smallest tp.
func logRankings(t *testing.T, samples []sample, misses []float64) (worstOfThree float64) {
	t.Helper()
	for _, sweep := range sweeps(samples) {
		if len(sweep) < 5 {
			continue
		}
		measured := func(i int) float64 { return float64(samples[i].Step()) }
		regret := func(picks ...int) float64 {
			return 100 * (slices.Min(mapped(picks, measured))/slices.Min(mapped(sweep, measured)) - 1)
		}
		slices.SortStableFunc(sweep, func(a, b int) int {
			return cmp.Compare(measured(a)*math.Exp(misses[a]), measured(b)*math.Exp(misses[b]))
		})
		thumb := slices.MinFunc(sweep, func(a, b int) int {
			x, y := samples[a].job, samples[b].job
			return cmp.Or(x.MicroBatch-y.MicroBatch, x.TP*x.PP-y.TP*y.PP, x.TP-y.TP)
		})
		t.Logf("  %s, %d layouts: our first is %.1f%% slower than the best, the best of three %.1f%%, the rule of thumb %.1f%%",
			samples[thumb].Run["sweep"], len(sweep), regret(sweep[0]), regret(sweep[:3]...), regret(thumb))
		worstOfThree = max(worstOfThree, regret(sweep[:3]...))
	}
	return worstOfThree
}

func logAnchored(t *testing.T, samples []sample, misses []float64) {
	t.Helper()
	if pairs := anchored(samples, misses); pairs != nil {
		t.Logf("  with another run of the sweep as anchor: %s; %.0f%% of %d within the range", describe(pairs), within(pairs, func(int) float64 { return anchorNeighbor }), len(pairs))
	}
}

// within is the percentage of the misses that are no larger than their distance.
func within(misses []float64, distance func(i int) float64) float64 {
	var count float64
	for i, miss := range misses {
		count += either(math.Abs(miss) <= distance(i), 1.0, 0)
	}
	return 100 * count / float64(len(misses))
}

func inRange(samples []sample, misses []float64) float64 {
	return within(misses, func(i int) float64 {
		step := samples[i].shipped()
		return math.Log(float64(step.High / step.Time))
	})
}

// TestAccuracy prints, with -v, the errors of fits that did not see the run's family.
func TestAccuracy(t *testing.T) {
	for _, f := range fittings {
		p, _ := presetOf(f.product)
		samples := f.samples(t)
		misses := heldOut(p.start, samples)
		t.Logf("%v, %d runs: held out %s, %.0f%% within the range; a constant MFU %s",
			f.product, len(samples), describe(misses), inRange(samples, misses), describe(constantMFU(samples)))
		logAnchored(t, samples, misses)
		if median, p90 := errorsOf(misses); median > 8 || p90 > 22 {
			t.Errorf("%v: the errors are above 8 / 22%%", f.product)
		}
		if f.product == model.A3 || f.product == model.A100 { // the others' sweeps are histories, or differ in their batch
			if worst := logRankings(t, samples, misses); worst > 5 {
				t.Errorf("%v: the best of three is %.1f%% slower than the best", f.product, worst)
			}
		}
	}
}

// TestAccuracyElsewhere prints, with -v, the errors of the shipped costs on sets that no fit saw.
func TestAccuracyElsewhere(t *testing.T) {
	oneKernel := func(r runs.Run) bool { return r["flash"] == "2" && r["fused_norm"] == "1" && r["recompute"] == "none" }
	for _, c := range []struct {
		name    string
		product model.Product
		source
		mostMedian float64
	}{
		{"MindFormers on Atlas 900 A2", model.A2, source{"a2-mindformers", "", onDevice("a2")}, 20},
		{"MindFormers on Atlas 800T A2, taken as 910B3", model.A2, source{"a2-mindformers", "chip: 910B3", onDevice("a2-800t")}, 20},
		{"A3 steps under 10 s", model.A3, source{"a3-qwen3-layouts", "", func(r runs.Run) bool { return !isLong(r) }}, 20},
		{"Hagemann's A100 sweeps", model.A100, source{"a100-hagemann", "", oneKernel}, 25},
	} {
		samples := fitting{product: c.product, sources: []source{c.source}, family: modelName}.samples(t)
		misses := mapped(samples, func(s sample) float64 { return s.miss(s.shipped().Time) })
		t.Logf("%s, %d runs: %s, %.0f%% within the range", c.name, len(samples), describe(misses), inRange(samples, misses))
		if c.product == model.A100 {
			logAnchored(t, samples, misses)
			logRankings(t, samples, misses)
		}
		if median, _ := errorsOf(misses); median > c.mostMedian {
			t.Errorf("%s: the median error is above %v%%", c.name, c.mostMedian)
		}
	}
}

// The hosts' skew delays each call that spans servers, and only the gradients' and parameters' do here. Even if all of
// those waited in full, that would be a small part of what large jobs lose. Hence the cost `straggling`.
func TestSkewDoesNotExplainTheFallOnLargeA3Jobs(t *testing.T) {
	plain := func(r runs.Run) bool { return r["tp"] == "1" && r["pp"] == "1" && r["global_batch"] == "2048" }
	samples := fitting{product: model.A3, sources: []source{{"a3-qwen3-layouts", "", plain}}, family: modelName}.samples(t)
	byRanks := func(a, b sample) int { return a.job.Ranks - b.job.Ranks }
	small, large := slices.MinFunc(samples, byRanks), slices.MaxFunc(samples, byRanks)
	lost := large.Step() - small.Step()*model.Time(small.job.Ranks)/model.Time(large.job.Ranks)
	var waits model.Time
	for _, c := range testenv.Must(large.job.Workload(0)).Communicators {
		skew := testenv.Must(predict.ForGroups(large.estimator.cluster, c.Groups, predict.Options{})).Skew()
		for _, traffic := range c.Traffic {
			waits += model.Time(traffic.Count) * (skew.Ranks + skew.Servers + skew.Drift)
		}
	}
	t.Logf("a step of %v on %d ranks loses %v against %d ranks; skew accounts for at most %v", large.Step(), large.job.Ranks, lost, small.job.Ranks, waits)
	if waits <= 0 || waits > lost/4 {
		t.Error("the skew now matters here, so refit `straggling` with it")
	}
}
