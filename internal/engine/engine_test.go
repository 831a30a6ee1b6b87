package engine

import (
	"context"
	"errors"
	"math"
	"slices"
	"sync"
	"testing"
	"time"

	"hcclsim/internal/schedule"
	"hcclsim/model"
)

func sends(bytes float64, list ...edge) schedule.Schedule { return step(&edges{list}, bytes) }

// NICs move 1000 bytes a microsecond and memories 10,000; latency is 10 us and the cap 250 bytes a microsecond.
func TestTimesDerivedByHand(t *testing.T) {
	const mb = 1e6
	one := func(from, to int32) schedule.Schedule { return sends(mb, edge{from, to, 1}) }
	capped := schedule.Transfer{Pattern: &edges{[]edge{{0, 1, 1}}}, Bytes: mb, Overhead: schedule.Overhead{Kernel: schedule.PeerKernel}}
	local := schedule.Transfer{Pattern: schedule.Local{}, Bytes: 20 * mb, Overhead: schedule.Overhead{Compute: 5}}
	for _, c := range []struct {
		name     string
		schedule schedule.Schedule
		want     model.Time
	}{
		{"nothing", schedule.Schedule{}, 0},
		{"one transfer", one(0, 1), 10 + 1000},
		{"an empty transfer still waits", sends(0, edge{0, 1, 1}), 10},
		{"directions do not share", sends(mb, edge{0, 1, 1}, edge{1, 0, 1}), 1010},
		{"half rate until the short one ends", sends(mb, edge{0, 1, 1}, edge{0, 2, 3}), 10 + 2000 + 2000},
		// Rank 3's inlet gives thirds, which leaves two thirds of rank 0's outlet for the long flow.
		{"max-min", sends(mb, edge{0, 3, 1}, edge{1, 3, 1}, edge{2, 3, 1}, edge{0, 1, 4}), 10 + 3000 + 2000},
		{"no barrier", schedule.Sequence(one(0, 1), one(2, 3)), 1010},
		{"a sender waits for its receiver", schedule.Sequence(one(0, 1), one(2, 1)), 2020},
		{"a cap", schedule.Step(capped), 10 + 4000},
		// The other flow has 750 for 4000 us, and then 1000 for its last 3 MB.
		{"a cap leaves more to others", schedule.Step(capped, schedule.Transfer{Pattern: &edges{[]edge{{0, 2, 6}}}, Bytes: mb}), 10 + 4000 + 3000},
		{"a slowdown", schedule.Step(schedule.Transfer{Pattern: shift{4, 1}, Bytes: mb, Overhead: schedule.Overhead{Alignment: 2}}), 10 + 1500},
		{"local work runs beside transfers", schedule.Step(local, schedule.Transfer{Pattern: shift{4, 1}, Bytes: mb}), 5 + 2000},
		{"streams share links", schedule.Beside(one(0, 1), one(0, 2)), 2010},
		// Each short flow has half rate for 2000 us; the long one has full rate in the second one's latency.
		{"streams drift", schedule.Beside(schedule.Repeat(2, one(0, 1)), sends(5*mb, edge{0, 2, 1})), 10 + 7000},
		{"each rank joins its own streams", schedule.Sequence(schedule.Beside(one(0, 1), sends(3*mb, edge{2, 3, 1})), one(1, 0)), 3010},
		{"nested loops", schedule.Repeat(7, schedule.Sequence(schedule.Repeat(5, one(0, 1)), one(1, 2))), 42 * 1010},
	} {
		t.Run(c.name, func(t *testing.T) {
			bothWays(t, func(t *testing.T, options Options) {
				e := New(newLeafSpine(4, 4, 1, model.GBps), options)
				if got := run(t, e, c.schedule, &costModel{latency: 10, cap: model.GBps / 4, slowdown: 0.5}).Time; !near(got, c.want, 1e-12) {
					t.Errorf("got %v us, want %v", float64(got), float64(c.want))
				}
			})
		})
	}
}

// Ranks 0 and 1 share a server, with 4000 bytes a microsecond between them; NICs move 1000.
func TestFlowsOverDifferentLinksShareTheInflow(t *testing.T) {
	const mb = 1e6
	nearby, far := sends(3*mb, edge{1, 0, 1}), sends(mb, edge{2, 0, 1})
	for _, c := range []struct {
		name     string
		inflow   model.Rate
		schedule schedule.Schedule
		want     model.Time
	}{
		{"no limit", 0, schedule.Beside(nearby, far), 1000},
		{"one flow", 2 * model.GBps, nearby, 1500},
		{"each has half until the short one ends", model.GBps, schedule.Beside(nearby, far), 2000 + 2000},
		{"the slow link leaves the rest", 3 * model.GBps, schedule.Step(nearby.Transfers[0], far.Transfers[0]), 1000 + 1000.0/3},
		{"each receiver has its own", model.GBps, sends(mb, edge{0, 1, 1}, edge{0, 2, 1}), 1000},
	} {
		t.Run(c.name, func(t *testing.T) {
			bothWays(t, func(t *testing.T, options Options) {
				network := newLeafSpine(4, 4, 1, model.GBps)
				network.server, network.inflows = 2, true
				if got := run(t, New(network, options), c.schedule, &costModel{inflow: c.inflow}).Time; !near(got, c.want, 1e-12) {
					t.Errorf("got %v us, want %v", float64(got), float64(c.want))
				}
			})
		})
	}
}

func TestPhasesAndLoads(t *testing.T) {
	// "late" starts at once on ranks 2 and 3, but is charged only for what it adds.
	s := schedule.Sequence(
		schedule.Repeat(2, sends(1e6, edge{0, 1, 1}).Named("hidden")).Named("early"),
		sends(5e6, edge{2, 3, 1}).Named("late"),
		sends(1e6, edge{2, 3, 1}))
	bothWays(t, func(t *testing.T, options Options) {
		r := prepare(t, New(newLeafSpine(4, 4, 1, model.GBps), options), s)
		got, err := r.Run(t.Context(), &costModel{loss: 0.5})
		if want := []PhaseTime{{"early", 4000}, {"late", 6000}, {"", 2000}}; err != nil || !slices.Equal(got.Phases, want) {
			t.Errorf("got %v, %v, want %v", got.Phases, err, want)
		}
		want := []Load{{"", model.RoCE, 2 * perRank, 12000}, {"early", model.RoCE, 0, 4000}, {"late", model.RoCE, 2 * perRank, 10000}}
		if got := r.Loads(&costModel{loss: 0.5}); !slices.Equal(got, want) {
			t.Errorf("got loads %v, want %v", got, want)
		}
	})
}

func TestRunsRepeatWithoutAllocating(t *testing.T) {
	bothWays(t, func(t *testing.T, options Options) {
		for seed := range 40 {
			network, s, prices := randomCase(seed)
			r, ctx := prepare(t, New(network, options), s), t.Context()
			other := &costModel{latency: 1, loss: 0.3}
			want := run(t, New(network, options), s, prices).Time
			allocations := testing.AllocsPerRun(1, func() {
				_, err := r.Run(ctx, other)
				got, err2 := r.Run(ctx, prices)
				if err != nil || err2 != nil || got.Time != want {
					t.Errorf("seed %d: got %v, want %v; errors %v, %v", seed, got.Time, want, err, err2)
				}
			})
			if allocations != 0 {
				t.Errorf("seed %d: %v allocations", seed, allocations)
			}
		}
	})
}

func TestASharedEngineGivesTheSameBits(t *testing.T) {
	network, prices := newLeafSpine(16, 4, 2, model.GBps).slow(5, 0.3), &costModel{latency: 3}
	shared := New(network, Options{})
	var group sync.WaitGroup
	for i := range 32 {
		s := bare([]string{"ring", "rhd", "pairwise", "direct"}[i%4], 16, float64(1000*(1+i)))
		want := run(t, New(network, Options{}), s, prices).Time
		group.Go(func() {
			r, err := shared.Prepare(t.Context(), s)
			if err != nil {
				t.Error(err)
			} else if got, err := r.Run(t.Context(), prices); err != nil || got.Time != want {
				t.Errorf("case %d: got %v, %v, want %v", i, got.Time, err, want)
			}
		})
	}
	group.Wait()
}

func TestProgressAndCancellation(t *testing.T) {
	bothWays(t, func(t *testing.T, options Options) {
		e := New(newLeafSpine(256, 16, 4, model.GBps).slow(3, 0.1), options)
		r := prepare(t, e, bare("pairwise", 256, 1e8))
		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		var reports []float64
		r.Progress = func(done float64) {
			if reports = append(reports, done); len(reports) == 2 {
				cancel()
			}
		}
		if _, err := r.Run(ctx, &costModel{}); !errors.Is(err, context.Canceled) {
			t.Fatalf("got %v, want a cancellation", err)
		}
		if len(reports) != 2 || reports[0] <= 0 || reports[1] <= reports[0] || reports[1] >= 1 {
			t.Errorf("got progress %v", reports)
		}
		if _, err := e.Prepare(ctx, bare("ring", 256, 1e8)); !errors.Is(err, context.Canceled) {
			t.Errorf("Prepare gave %v, want a cancellation", err)
		}
		s := bare("pairwise", 256, 1e6)
		if got, want := run(t, e, s, &costModel{}), run(t, New(e.network, options), s, &costModel{}); got.Time != want.Time {
			t.Errorf("after a cancellation got %v, want %v", got, want)
		}
	})
}

func TestRefusesWhatIsTooLarge(t *testing.T) {
	plain, ring := Options{NoShortcuts: true}, step(shift{8, 1}, 1)
	for _, c := range []struct {
		limit    string
		ranks    int
		options  Options
		schedule schedule.Schedule
	}{
		{"distinct transfers", 100_000, Options{}, bare("direct", 100_000, 1e9)},
		{"transfers at once", 4096, plain, bare("direct", 4096, 1e9)},
		{"seconds of CPU time", 100_000, plain, bare("ring", 100_000, 1e9)},
		{"steps", 8, Options{}, schedule.Repeat(math.MaxInt32, schedule.Repeat(math.MaxInt32, ring))},
	} {
		_, err := New(newLeafSpine(c.ranks, 16, 4, model.GBps), c.options).Prepare(t.Context(), c.schedule)
		if tooLarge, ok := errors.AsType[*LimitError](err); !ok || tooLarge.Limit != c.limit || tooLarge.Need <= tooLarge.Most {
			t.Errorf("got %v, want a limit on %s", err, c.limit)
		}
	}
}

func TestALowerLimitHoldsWhateverIsCached(t *testing.T) {
	e, s := New(newLeafSpine(256, 16, 4, model.GBps).slow(3, 0.5), Options{}), bare("pairwise", 256, 1e8)
	for range 2 {
		if _, err := e.PrepareWithin(t.Context(), s, time.Millisecond); !errors.As(err, new(*LimitError)) {
			t.Errorf("got %v, want a limit", err)
		}
		prepare(t, e, s)
	}
}

func TestRunStopsWhenTheEstimateWasTooLow(t *testing.T) {
	e := New(newLeafSpine(256, 16, 4, model.GBps), Options{NoShortcuts: true})
	r := prepare(t, e, bare("ring", 256, 1e8))
	r.limits.work = 1
	if _, err := r.Run(t.Context(), &costModel{}); !errors.As(err, new(*LimitError)) {
		t.Errorf("got %v, want a limit", err)
	}
}

func TestRejectsImpossiblePrices(t *testing.T) {
	r := prepare(t, New(newLeafSpine(4, 4, 1, model.GBps), Options{}), bare("ring", 4, 1e6))
	for _, prices := range []costModel{{loss: 1}, {loss: math.NaN()}, {latency: -1}, {latency: model.Time(math.Inf(1))}} {
		if got, err := r.Run(t.Context(), &prices); err == nil {
			t.Errorf("%+v gave %v", prices, got)
		}
	}
}
