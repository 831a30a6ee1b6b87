package diagnose_test

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"hcclsim/calibrate/diagnose"
	"hcclsim/model"
	"hcclsim/scenarios/profile"
)

// toyJob makes profiles without a cluster, in the ways in which a job and its records may differ.
type toyJob struct {
	tp, dp, pp, steps, layers int
	work, transfer            model.Time
	speed                     map[int]model.Time // of a rank's work
	slowGroup                 int                // if not 0, the rank whose data-parallel group has half the rate
	stalls                    map[[2]int]model.Time
	uneven                    float64 // the standard deviation of the ranks' lasting speeds
	unmarked, unlabelled      bool
	noisyDurations, broadcast bool
	noStarts                  bool
	seed                      uint64
}

func (j toyJob) ranks() int { return j.tp * j.dp * j.pp }

func randomToy(seed uint64) toyJob {
	r := rand.New(rand.NewPCG(seed, 7))
	among := func(values ...int) int { return values[r.IntN(len(values))] }
	j := toyJob{
		tp: among(1, 2, 4, 8), dp: among(2, 2, 4, 8, 16), pp: among(1, 1, 2, 4), steps: among(1, 2, 3, 5, 10), layers: among(4, 8),
		work: 10_000, transfer: model.Time(among(500, 2000, 8000)), speed: map[int]model.Time{}, seed: seed,
		unlabelled: among(0, 1) == 1, noisyDurations: among(0, 1) == 1, broadcast: among(0, 0, 1) == 1, noStarts: among(0, 0, 0, 1) == 1,
	}
	j.unmarked = j.steps > 2 && among(0, 0, 1) == 1
	return j
}

func (j toyJob) run() profile.Run {
	r := rand.New(rand.NewPCG(j.seed, 8))
	noisy := func(by float64) model.Time { return model.Time(1 + by*r.NormFloat64()) }
	run, now, speed := profile.Run{Steps: j.steps}, make([]model.Time, j.ranks()), make([]model.Time, j.ranks())
	index := map[string]int{}
	meet := func(label string, first, size, stride int, op model.Op, transfer model.Time) {
		if size < 2 {
			return
		}
		name := fmt.Sprint(label, first)
		if _, has := index[name]; !has {
			g := profile.Group{Name: name, Label: map[bool]string{false: label}[j.unlabelled]}
			for i := range size {
				g.Members = append(g.Members, first+i*stride)
			}
			index[name], run.Groups = len(run.Groups), append(run.Groups, g)
		}
		g, last := &run.Groups[index[name]], model.Time(0)
		for _, rank := range g.Members {
			last = max(last, now[rank])
		}
		call, root := profile.Call{Op: op, Size: model.MiB, Sequence: len(g.Calls)}, now[first]
		transfer *= noisy(0.03)
		for _, rank := range g.Members {
			if op == model.Broadcast {
				last = max(root, now[rank])
			}
			span := profile.Span{Start: now[rank], Duration: last + transfer - now[rank]}
			if now[rank] = last + transfer; j.noisyDurations {
				span.Duration *= noisy(0.03)
			}
			if j.noStarts {
				span.Start = model.Time(call.Sequence) * model.Second
			}
			call.Spans = append(call.Spans, span)
		}
		g.Calls = append(g.Calls, call)
	}
	for rank := range speed {
		speed[rank] = max(1, j.speed[rank]) * noisy(j.uneven)
		run.Ranks = append(run.Ranks, profile.Rank{Profiled: true, Host: fmt.Sprint("node", rank/8)})
	}
	size := j.tp * j.dp
	for step := range j.steps {
		for at, stall := range j.stalls {
			if at[0] == step {
				now[at[1]] += stall
			}
		}
		for layer := range j.layers {
			for rank := 0; rank < len(now); rank += j.tp {
				if j.broadcast && layer == 0 {
					meet("tp", rank, j.tp, 1, model.Broadcast, 50)
				}
				for i := rank; i < rank+j.tp; i++ { // later stages have more work
					now[i] += j.work * speed[i] * noisy(0.03) * (1 + 0.15*model.Time(rank/size))
				}
				meet("tp", rank, j.tp, 1, model.AllReduce, j.transfer)
				for i := rank; i < rank+j.tp && i+size < len(now); i++ {
					meet("pp", i, 2, size, model.SendRecv, 100)
				}
			}
			for rank := range now {
				if transfer := j.transfer; rank%size < j.tp && (layer == j.layers-1 || j.tp == 1) {
					if j.slowGroup > 0 && j.slowGroup/size == rank/size && j.slowGroup%j.tp == rank%j.tp {
						transfer *= 8
					}
					meet("dp", rank, j.dp, j.tp, model.AllReduce, transfer)
				}
			}
		}
		meet("world", 0, len(now), 1, model.AllReduce, 20)
	}
	if j.unmarked {
		run.Steps = 0
	}
	return run
}

func diagnoseToy(t testing.TB, run profile.Run, baseline *profile.Run) diagnose.Result {
	result, err := diagnose.Profiles(t.Context(), diagnose.Request{Run: run, Baseline: baseline})
	if err != nil {
		t.Fatal(err)
	}
	return result
}

func namesOf(result diagnose.Result) (names []string) {
	for _, s := range result.Suspects {
		if s.Kind == diagnose.LateRank {
			names = append(names, fmt.Sprint(*s.Rank))
		} else {
			names = append(names, s.Host)
		}
	}
	return slices.Sorted(slices.Values(names))
}

func dropRank(run profile.Run, rank int) profile.Run {
	run.Ranks[rank] = profile.Rank{}
	for _, g := range run.Groups {
		for i := slices.Index(g.Members, rank); i >= 0; i = -1 {
			for _, call := range g.Calls {
				call.Spans[i] = profile.Span{}
			}
		}
	}
	return run
}

var (
	toyCases = flag.Int("toy-cases", 100, "the jobs of each kind in TestLateRanksInJobsOfManyShapes")
	toySeed  = flag.Uint64("toy-seed", 0, "the first job's seed")
)

func TestLateRanksInJobsOfManyShapes(t *testing.T) {
	jobs := *toyCases
	late := func(j *toyJob, rank int) string { j.speed[rank] = 1.2; return fmt.Sprint(rank) }
	for _, c := range []struct {
		name  string
		least float64
		// plant gives the suspects that are wanted, and a rank to drop or -1.
		plant func(j *toyJob, a, b int) (want []string, missing int)
	}{
		{"healthy", 0.99, func(*toyJob, int, int) ([]string, int) { return nil, -1 }},
		{"one late rank", 0.95, func(j *toyJob, a, _ int) ([]string, int) { return []string{late(j, a)}, -1 }},
		{"two late ranks", 0.9, func(j *toyJob, a, b int) ([]string, int) {
			j.dp = max(j.dp, 4)
			return []string{late(j, a), late(j, b)}, -1
		}},
		{"a late server", 0.95, func(j *toyJob, a, _ int) ([]string, int) {
			j.dp = max(j.dp, 16/j.tp)
			for rank := range 8 {
				late(j, a/8*8+rank)
			}
			return []string{fmt.Sprint("node", a/8)}, -1
		}},
		{"a late rank and a missing one", 0.95, func(j *toyJob, a, b int) ([]string, int) {
			j.dp = max(j.dp, 4)
			return []string{late(j, a)}, b
		}},
		{"the late rank is missing", 0.98, func(j *toyJob, a, _ int) ([]string, int) { late(j, a); return nil, a }},
		{"a slow group delays its members", 0.98, func(j *toyJob, a, _ int) ([]string, int) { j.slowGroup = max(a, 1); return nil, -1 }},
		{"start-up and a checkpoint", 0.98, func(j *toyJob, a, _ int) ([]string, int) {
			j.steps = max(j.steps, 3)
			j.stalls = map[[2]int]model.Time{{0, a}: 3 * model.Second, {j.steps - 1, a}: model.Second}
			return nil, -1
		}},
		{"ranks differ for good by 2%", 0.99, func(j *toyJob, _, _ int) ([]string, int) { j.uneven = 0.02; return nil, -1 }},
		{"ranks differ for good by 3%", 0.97, func(j *toyJob, _, _ int) ([]string, int) { j.uneven = 0.03; return nil, -1 }},
		{"a late rank among ranks that differ by 2%", 0.95, func(j *toyJob, a, _ int) ([]string, int) {
			j.uneven = 0.02
			return []string{late(j, a)}, -1
		}},
	} {
		t.Run(c.name, func(t *testing.T) {
			right := 0
			for seed := *toySeed; seed < *toySeed+uint64(jobs); seed++ {
				j := randomToy(seed)
				order := rand.New(rand.NewPCG(seed, 9)).Perm(j.ranks())
				want, missing := c.plant(&j, order[0], order[1])
				run := j.run()
				if missing >= 0 {
					run = dropRank(run, missing)
				}
				if got := namesOf(diagnoseToy(t, run, nil)); slices.Equal(got, slices.Sorted(slices.Values(want))) {
					right++
				} else {
					t.Logf("got %v, want %v: %+v", got, want, j)
				}
			}
			if t.Logf("right in %d of %d", right, jobs); float64(right) < c.least*float64(jobs) {
				t.Errorf("want at least %v", c.least*float64(jobs))
			}
		})
	}
}

func plainToy() toyJob {
	return toyJob{tp: 4, dp: 4, pp: 1, steps: 5, layers: 8, work: 10_000, transfer: 2000, speed: map[int]model.Time{}}
}

func TestALateRankCostsItsExtraWork(t *testing.T) {
	j := plainToy()
	j.speed[6] = 1.2
	result := diagnoseToy(t, j.run(), nil)
	if got := namesOf(result); !slices.Equal(got, []string{"6"}) {
		t.Fatalf("suspects %v", got)
	}
	s := result.Suspects[0]
	if want := 0.2 * 8 * j.work; s.Cost < 0.85*want || s.Cost > 1.15*want {
		t.Errorf("cost %v, want %v", s.Cost, want)
	}
	if !strings.Contains(s.Evidence, "passed on by ranks 4, 5 and 7") {
		t.Error(s.Evidence)
	}
}

func TestAStallIsANote(t *testing.T) {
	j := plainToy()
	j.stalls = map[[2]int]model.Time{{2, 9}: model.Second}
	result := diagnoseToy(t, j.run(), nil)
	if len(result.Suspects) > 0 || len(result.Notes) != 1 || !strings.Contains(result.Notes[0], "for rank 9,") {
		t.Errorf("suspects %v, notes %q", namesOf(result), result.Notes)
	}
}

func TestOneRankIsNoAllClear(t *testing.T) {
	run := plainToy().run()
	for rank := 1; rank < len(run.Ranks); rank++ {
		run = dropRank(run, rank)
	}
	if result := diagnoseToy(t, run, nil); !strings.Contains(strings.Join(result.Unseen, " "), "Lateness is not checked for rank 0.") {
		t.Errorf("%q", result.Unseen)
	}
}

func TestBaselineSaysWhatChanged(t *testing.T) {
	before := plainToy()
	before.seed, before.steps = 1, 3
	baseline := before.run()
	changes := func(change func(*toyJob)) *diagnose.JobChanges {
		j := plainToy()
		change(&j)
		return diagnoseToy(t, j.run(), &baseline).Job.Baseline
	}
	expect := func(got *diagnose.JobChanges, part diagnose.Part, group string, ranks []int, by model.Time) {
		t.Helper()
		if !slices.ContainsFunc(got.Changes, func(c diagnose.JobChange) bool {
			ratio := (c.After - c.Before) / by
			return c.Part == part && c.Group == group && slices.Equal(c.Ranks, ranks) && ratio > 0.75 && ratio < 1.15
		}) {
			t.Errorf("no change of %s in %q on %v by %v: %+v", part, group, ranks, by, got.Changes)
		}
	}
	if got := changes(func(*toyJob) {}); !got.SameJob || len(got.Changes) > 0 {
		t.Errorf("the same job: %+v", got)
	}
	late := changes(func(j *toyJob) { j.speed[6] = 1.3 })
	expect(late, diagnose.Compute, "", []int{6}, 24_000)
	expect(late, diagnose.Waiting, "tp", []int{4, 5, 6, 7}, 18_000)
	expect(changes(func(j *toyJob) { j.slowGroup = 5 }), diagnose.Transfer, "dp", []int{1, 5, 9, 13}, 14_000)
	for name, change := range map[string]func(*toyJob){
		"size": func(j *toyJob) { j.dp = 8 }, "layout": func(j *toyJob) { j.tp, j.dp = 8, 2 },
	} {
		if got := changes(change); got.SameJob || len(got.Changes) > 0 {
			t.Errorf("another %s: %+v", name, got)
		}
	}
}

func BenchmarkLateRanks(b *testing.B) {
	run := toyJob{tp: 8, dp: 128, pp: 1, steps: 100, layers: 98, work: 10_000, transfer: 2000, speed: map[int]model.Time{77: 1.2}}.run()
	b.ReportAllocs()
	for b.Loop() {
		if got := namesOf(diagnoseToy(b, run, nil)); !slices.Equal(got, []string{"77"}) {
			b.Fatal(got)
		}
	}
}

// A delay need not reach the rank's other groups, as when calls run beside the work, and a profile may hold few calls.
// The jobs have four ranks or more: between two, a delay of 7% of the time between calls is within what healthy ranks differ by.
func TestLatenessThatIsNotPassedOn(t *testing.T) {
	const jobs, work, transfer = 300, 10_000, 3000
	missed, alarms := 0, 0
	for seed := range uint64(jobs) {
		r := rand.New(rand.NewPCG(seed, 3))
		among := func(values ...int) int { return values[r.IntN(len(values))] }
		tp, dp, steps, calls, grid := among(1, 2, 8), among(4, 8, 16), among(0, 1, 3), among(3, 6, 12, 30), among(0, 1) == 1
		late, period := -1, model.Time(1.5*work)
		if tp*dp >= 16 && calls >= 12 && !grid { // the ranks idle for most of the time between calls
			period *= 3
		}
		if seed%2 == 0 {
			late = r.IntN(tp * dp)
		}
		run := profile.Run{Steps: steps, Ranks: slices.Repeat([]profile.Rank{{Profiled: true}}, tp*dp)}
		add := func(first, size, stride int, slot model.Time) {
			var g profile.Group
			for i := range size {
				g.Members = append(g.Members, first+i*stride)
			}
			for k := range calls {
				comes, begin := make([]model.Time, size), (2*model.Time(k)+slot)*period
				for i, rank := range g.Members {
					if comes[i] = work * model.Time(1+0.03*r.NormFloat64()); rank == late {
						comes[i] *= 1.2
					}
				}
				call, end := profile.Call{Sequence: k}, slices.Max(comes)+transfer*model.Time(1+0.03*r.NormFloat64())
				for _, come := range comes {
					call.Spans = append(call.Spans, profile.Span{Start: begin + map[bool]model.Time{false: come}[grid], Duration: end - come})
				}
				g.Calls = append(g.Calls, call)
			}
			run.Groups = append(run.Groups, g)
		}
		for i := range dp {
			add(i*tp, tp, 1, 0)
		}
		for i := range tp {
			add(i, dp, tp, 1)
		}
		got := namesOf(diagnoseToy(t, run, nil))
		switch {
		case late < 0 && len(got) > 0:
			alarms++
		case late >= 0 && !slices.Equal(got, []string{fmt.Sprint(late)}):
			missed++
		default:
			continue
		}
		t.Logf("got %v, want %d: tp %d, dp %d, %d steps, %d calls, grid %t", got, late, tp, dp, steps, calls, grid)
	}
	if t.Logf("%d missed and %d false alarms, in %d jobs each", missed, alarms, jobs/2); missed > jobs/2/20 || alarms > jobs/2/100 {
		t.Fail()
	}
}
