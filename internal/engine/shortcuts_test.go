package engine

import (
	"errors"
	"flag"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"hcclsim/internal/schedule"
	"hcclsim/model"
)

var seeds = flag.Int("seeds", 1500, "random cases on which to compare the shortcuts with the plain engine")

// generator makes random cases. Half are regular, since a random mess would never fold or recur.
type generator struct {
	*rand.Rand
	network *leafSpine
	regular bool
}

func pick[T any](g *generator, choices ...T) T { return choices[g.IntN(len(choices))] }

func randomCase(seed int) (*leafSpine, schedule.Schedule, *costModel) {
	g, prices := randomSetting(seed)
	return g.network, g.schedule(3, 300), prices
}

func randomSetting(seed int) (*generator, *costModel) {
	g := &generator{Rand: rand.New(rand.NewPCG(uint64(seed), 1)), regular: seed%2 == 0}
	ranks, leaf := 2+g.IntN(20), 1+g.IntN(8)
	if g.regular {
		ranks, leaf = pick(g, 4, 8, 16, 24), pick(g, 2, 4, 8, 24)
	}
	g.network = newLeafSpine(ranks, leaf, pick(g, 1.0, 2, 4), 25*model.GBps)
	g.network.server = pick[int32](g, 1, 2, 4)
	for range pick(g, 0, 0, 0, 1, 2) {
		g.network.slow(g.IntN(ranks), pick(g, 0.3, 0.5))
	}
	prices := &costModel{latency: pick[model.Time](g, 0, 2.5, 10), cap: 7 * model.GBps, slowdown: 0.15, loss: 0.1}
	g.network.inflows, prices.inflow = seed%3 == 0, model.Rate(seed%5)*15*model.GBps
	return g, prices
}

// schedule makes a tree no deeper than depth, in which no step repeats more than turns times.
func (g *generator) schedule(depth, turns int) schedule.Schedule {
	parts := func() []schedule.Schedule {
		parts := make([]schedule.Schedule, 2+g.IntN(2))
		for i := range parts {
			parts[i] = g.schedule(depth-1, turns).Named(pick(g, "", "", "a", "b", "c"))
		}
		return parts
	}
	switch word := g.IntN(10); {
	case depth == 0 || word == 0:
		transfers := make([]schedule.Transfer, pick(g, 1, 1, 1, 2))
		for i := range transfers {
			transfers[i] = g.transfer()
		}
		return schedule.Step(transfers...)
	case word == 1:
		return schedule.Beside(parts()...)
	case word < 6:
		count := 1 + g.IntN(min(turns, 40))
		return schedule.Repeat(count, g.schedule(depth-1, turns/count))
	default:
		return schedule.Sequence(parts()...)
	}
}

func (g *generator) transfer() schedule.Transfer {
	transfer := schedule.Transfer{Pattern: g.pattern(), Bytes: pick[schedule.Volume](g, 0, 4096, 1e5, 1e6, 1234567)}
	transfer.Via = pick(g, model.NoLink, model.NoLink, model.NoLink, model.RoCE)
	transfer.Kernel = pick(g, schedule.NoKernel, schedule.NoKernel, schedule.PeerKernel)
	transfer.Alignment = pick[model.Bytes](g, 0, 0, 2)
	transfer.Compute = pick[model.Time](g, 0, 0, 0, 7)
	return transfer
}

func (g *generator) pattern() schedule.Pattern {
	ranks := g.network.ranks
	choices := 10
	if g.regular {
		choices = 7
	}
	switch g.IntN(choices) {
	case 0, 1:
		return shift{ranks, 1}
	case 2:
		return shift{ranks, g.Int32N(ranks)}
	case 3, 4:
		return swap{ranks, 1 << g.IntN(3)}
	case 5:
		return schedule.Local{Last: ranks - 1}
	case 6:
		if ranks <= 8 {
			return everyone{ranks}
		}
		return swap{ranks, 1}
	case 7:
		return schedule.Local{First: g.Int32N(ranks), Last: g.Int32N(ranks)}
	default:
		list := make([]edge, 1+g.IntN(5))
		for i := range list {
			list[i] = edge{g.Int32N(ranks), g.Int32N(ranks), pick(g, 1, 1, 0.5, 3)}
		}
		return &edges{list}
	}
}

// Congested schedules amplify rounding, so all cases must agree to 1e-3 but only nearly all to 1e-9.
func TestShortcutsAgreeWithThePlainEngine(t *testing.T) {
	inexact, folded, mixed := 0, 0, 0
	for seed := range *seeds {
		network, s, prices := randomCase(seed)
		plain, quick := prepare(t, New(network, Options{NoShortcuts: true}), s), prepare(t, New(network, Options{}), s)
		want, err := plain.Run(t.Context(), prices)
		got, err2 := quick.Run(t.Context(), prices)
		if err != nil || err2 != nil {
			t.Fatalf("seed %d: %v, %v", seed, err, err2)
		}
		worst, sum := math.Abs(float64(got.Time-want.Time)), model.Time(0)
		for i, phase := range got.Phases {
			worst, sum = max(worst, math.Abs(float64(phase.Time-want.Phases[i].Time))), sum+phase.Time
		}
		if worst > 1e-3*float64(want.Time) || !near(sum, got.Time, 1e-9) {
			t.Errorf("seed %d: got %v, want %v (off by %.1e)", seed, got, want, worst/float64(want.Time))
		}
		if worst > 1e-9*float64(want.Time) {
			t.Logf("seed %d is off by %.1e", seed, worst/float64(want.Time))
			inexact++
		}
		checkLoads(t, seed, quick.Loads(prices), plain.Loads(prices), want.Time)
		if quick.partition.folded {
			folded++
		}
		if has := quick.markBusySpans(0, quick.end()); has.uncontended && has.busy {
			mixed++
		}
	}
	if inexact > *seeds/200 || folded < *seeds/5 || mixed < *seeds/20 {
		t.Errorf("of %d cases, %d were inexact, %d folded, and %d mixed a sweep with events", *seeds, inexact, folded, mixed)
	}
}

// agreeOn compares the shortcuts with the plain engine on a family of cases, of which a fifth must reach the shortcut.
func agreeOn(t *testing.T, build func(*generator) schedule.Schedule, reached func(*machine) bool) {
	t.Helper()
	cases, hits, inexact := *seeds/3, 0, 0
	for seed := range cases {
		g, prices := randomSetting(seed)
		s := build(g)
		plain, quick := prepare(t, New(g.network, Options{NoShortcuts: true}), s), prepare(t, New(g.network, Options{}), s)
		want, wantEnds := outcome(t, plain, prices)
		got, gotEnds := outcome(t, quick, prices)
		worst := math.Abs(float64(got.Time - want.Time))
		for rank, end := range gotEnds {
			worst = max(worst, math.Abs(float64(end-wantEnds[rank])))
		}
		for i, phase := range got.Phases {
			worst = max(worst, math.Abs(float64(phase.Time-want.Phases[i].Time)))
		}
		if worst > 1e-3*float64(want.Time) {
			t.Errorf("seed %d: got %v, want %v", seed, got, want)
		} else if worst > 1e-9*float64(want.Time) {
			inexact++
		}
		if reached(quick.engine.machines.idle[0]) {
			hits++
		}
	}
	if hits < cases/5 || inexact > cases/100 {
		t.Errorf("of %d cases, %d reached the shortcut, and %d were inexact", cases, hits, inexact)
	}
}

func outcome(t *testing.T, r *Replay, prices CostModel) (Result, []model.Time) {
	t.Helper()
	result, err := r.Run(t.Context(), prices)
	ends, endsErr := r.Ends(t.Context(), prices)
	if err := errors.Join(err, endsErr); err != nil {
		t.Fatal(err)
	}
	return result, ends
}

func TestPairsAgreeWithThePlainEngine(t *testing.T) {
	agreeOn(t, func(g *generator) schedule.Schedule {
		g.network.server, g.network.inflows, g.network.leaf = 2, true, g.network.ranks
		rings := g.transfer()
		rings.Pattern, rings.Via = bothRings{g.network.ranks}, model.NoLink
		return schedule.Sequence(g.schedule(1, 3), schedule.Repeat(1+g.IntN(30), schedule.Step(rings)).Named("rings"), g.schedule(1, 3))
	}, func(m *machine) bool { return len(m.pairPrices) > 0 })
}

func TestAHandoverAgreesWithThePlainEngine(t *testing.T) {
	agreeOn(t, func(g *generator) schedule.Schedule {
		g.network.leaf = pick(g, g.network.leaf, g.network.ranks, g.network.ranks)
		fork := schedule.Beside(g.schedule(1, 3), schedule.Sequence(g.schedule(1, 40), g.schedule(1, 40).Named("tail")))
		return schedule.Repeat(pick(g, 1, 1, 9), schedule.Sequence(g.schedule(0, 1), fork, g.schedule(0, 1)))
	}, func(m *machine) bool { return m.handover.last >= 0 })
}

func TestLockstepAgreesWithThePlainEngine(t *testing.T) {
	agreeOn(t, func(g *generator) schedule.Schedule {
		steps := make([]schedule.Schedule, 12)
		for i := range steps {
			transfer := g.transfer()
			if g.IntN(8) > 0 {
				transfer.Pattern, transfer.Via = shift{g.network.ranks, g.network.ranks / 2}, model.RoCE
			}
			steps[i] = schedule.Step(transfer).Named(pick(g, "a", "b"))
		}
		body := schedule.Sequence(steps...)
		if g.IntN(2) == 0 {
			body = schedule.Beside(step(schedule.Local{Last: g.network.ranks - 1}, pick(g, 1e3, 1e8)), body)
		}
		return schedule.Sequence(schedule.Repeat(pick(g, 1, 9), body), g.schedule(1, 5))
	}, func(m *machine) bool { return m.evenSteps > 1 })
}

// The uplinks hold every flow below the slow NIC's rate, so the ranks that it delayed at first catch up.
func TestRanksReturnToLockstepBehindTheUplinks(t *testing.T) {
	network, s, prices := newLeafSpine(128, 16, 4, 25*model.GBps).slow(3, 0.5), bare("pairwise", 128, 32<<20), &costModel{latency: 10}
	e := New(network, Options{})
	got, want := run(t, e, s, prices), run(t, New(network, Options{NoShortcuts: true}), s, prices)
	if skipped := e.machines.idle[0].evenSteps; skipped < 48 || !near(got.Time, want.Time, 1e-9) {
		t.Errorf("got %v after skipping %d steps, want %v", got, skipped, want)
	}
}

func TestNoRunExceedsItsCeiling(t *testing.T) {
	known, tight := 0, 0
	for seed := range *seeds / 3 {
		g, prices := randomSetting(seed)
		g.network.leaf = g.network.ranks
		r := prepare(t, New(g.network, Options{}), g.schedule(3, 10))
		ceiling, ok := r.Ceiling(prices)
		if !ok {
			continue
		}
		got, err := r.Run(t.Context(), prices)
		if known++; err != nil || got.Time > ceiling*(1+1e-9) {
			t.Errorf("seed %d: got %v, %v, above the ceiling of %v", seed, got.Time, err, ceiling)
		}
		if ceiling <= 2*got.Time {
			tight++
		}
	}
	if known < *seeds/10 || tight < known/5 {
		t.Errorf("%d ceilings were known, and %d within twice the time", known, tight)
	}
}

func checkLoads(t *testing.T, seed int, got, want []Load, time model.Time) {
	t.Helper()
	alike := func(a, b Load) bool {
		return a.Phase == b.Phase && a.Link == b.Link && a.Resource == b.Resource && near(a.Busy, b.Busy, 1e-9)
	}
	if !slices.EqualFunc(got, want, alike) {
		t.Errorf("seed %d: got loads %v, want %v", seed, got, want)
	}
	for _, load := range want {
		if load.Busy > time*(1+1e-9) {
			t.Errorf("seed %d: %v is busy for longer than the call's %v", seed, load, time)
		}
	}
}

func TestStreamedTablesGiveTheSameResult(t *testing.T) {
	bothWays(t, func(t *testing.T, options Options) {
		for seed := range 150 {
			network, s, prices := randomCase(seed)
			cramped := New(network, options)
			cramped.limits.resident = 0
			if got, want := run(t, cramped, s, prices), run(t, New(network, options), s, prices); !near(got.Time, want.Time, 1e-9) {
				t.Errorf("seed %d: got %v, want %v", seed, got, want)
			}
		}
	})
}

func TestFoldFindsTheClasses(t *testing.T) {
	healthy := func(leaf int) *leafSpine { return newLeafSpine(64, leaf, 4, model.GBps) }
	for _, c := range []struct {
		name, schedule string
		network        *leafSpine
		want           int
	}{
		{"one switch", "ring", healthy(64), 1},
		{"each place in a leaf", "ring", healthy(8), 8},
		{"partners all cross or all stay", "rhd", healthy(8), 1},
		{"the slow rank, its leaf and the rest", "direct", healthy(8).slow(3, 0.5), 3},
		{"each distance from the slow rank", "ring", healthy(8).slow(3, 0.5), 64},
	} {
		if got := prepare(t, New(c.network, Options{}), bare(c.schedule, 64, 1e6)).ranks(); got != c.want {
			t.Errorf("%s: %d classes, want %d", c.name, got, c.want)
		}
	}
}

func TestRotationFindsTheSameClassesAsReadingEveryRank(t *testing.T) {
	rotated := 0
	for seed := range *seeds {
		network, s, _ := randomCase(seed)
		got, want := prepare(t, New(network, Options{}), s), prepare(t, New(struct{ Network }{network}, Options{}), s)
		if rotationOf(network, got.patterns) == nil || !want.partition.folded {
			continue
		}
		rotated++
		if !sameClasses(got.partition.ranks, want.partition.ranks) || !sameClasses(got.partition.resources, want.partition.resources) {
			t.Errorf("seed %d: got %v, want %v", seed, got.partition, want.partition)
		}
	}
	if rotated < *seeds/10 {
		t.Errorf("only %d of %d cases had a rotation", rotated, *seeds)
	}
}

func sameClasses(a, b classes) bool {
	return slices.EqualFunc(a.of, b.of, func(inA, inB int32) bool { return a.first[inA] == b.first[inB] })
}

// The third member stays where it is, so both periods use it.
func TestAShortOrbitSeesEveryPeriod(t *testing.T) {
	members := []member{{seen: 5}, {seen: 2}, {seen: 7}}
	orbitsOf([]int32{1, 0, 2}).complete(members, 2)
	if want := []member{{seen: 7}, {seen: 7}, {seen: 14}}; !slices.Equal(members, want) {
		t.Errorf("got %v, want %v", members, want)
	}
}

// A billion turns would exceed the limit on work unless they were skipped.
func TestLoopsFastForward(t *testing.T) {
	const turns = 1_000_000_000
	ring, across := bare("ring", 8, 8e6).Named("ring"), step(shift{8, 4}, 1e6).Named("across")
	local := step(swap{8, 1}, 3e6).Named("local")
	for name, body := range map[string]schedule.Schedule{
		"swept":         ring,
		"events":        schedule.Sequence(ring, across),
		"with a window": schedule.Sequence(local, across),
		"with a fork":   schedule.Beside(local, across),
		"on some ranks": step(&edges{[]edge{{1, 2, 1}}}, 1e6),
	} {
		t.Run(name, func(t *testing.T) {
			network, prices := newLeafSpine(8, 4, 4, model.GBps).slow(1, 0.5), &costModel{latency: 3}
			network.server = 2
			plain := New(network, Options{NoShortcuts: true})
			early, late := run(t, plain, schedule.Repeat(120, body), prices), run(t, plain, schedule.Repeat(240, body), prices)
			got := run(t, New(network, Options{}), schedule.Repeat(turns, body), prices)
			for i, phase := range got.Phases {
				want := (late.Phases[i].Time - early.Phases[i].Time) / 120 * turns
				if !near(phase.Time, want, 1e-6) {
					t.Errorf("phase %q: got %v, want %v", phase.Name, float64(phase.Time), float64(want))
				}
			}
		})
	}
}

// The two flows over the uplink are in different busy spans, yet run at once and halve each other's rate.
func TestOverlappingBusySpansFallBackToEvents(t *testing.T) {
	network := newLeafSpine(8, 4, 4, model.GBps)
	send := func(from, to int32) schedule.Schedule { return step(&edges{[]edge{{from, to, 1}}}, 1e6) }
	r := prepare(t, New(network, Options{}), schedule.Sequence(send(0, 4), send(2, 3), send(1, 5)))
	if r.ops[0].busySpanEnd != 1 || r.ops[1].busySpanEnd != 0 || r.ops[2].busySpanEnd != 3 {
		t.Fatalf("want two windows around a calm step, got %+v", r.ops)
	}
	if got, err := r.Run(t.Context(), &costModel{}); err != nil || !near(got.Time, 2000, 1e-12) {
		t.Errorf("got %v, %v, want 2 ms", got, err)
	}
}
