package predict

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"hcclsim/internal/engine"
	"hcclsim/internal/input"
	"hcclsim/internal/schedule"
	"hcclsim/model"
	"hcclsim/topology"
)

// Collisions is how a call's time depends on which uplinks the fabric's hash picks. Estimate.Time is the median.
type Collisions struct {
	Seeds   int        `json:"seeds"`      // how many hashes were tried
	Fastest model.Time `json:"fastest_us"` // the time under the best of them
	Slowest model.Time `json:"slowest_us"` // and under the worst
	Ideal   model.Time `json:"ideal_us"`   // the time if flows spread evenly over the uplinks
}

// The caveats of an answer whose traffic crosses leaves.
const (
	IdealFabricCaveat = "Flows are assumed to spread evenly over uplinks; fabric.balancing: ecmp adds collisions."
	ECMPCaveat        = "Times across leaves are medians over random ECMP hashes; no measurement covers them."
)

// fabric is what a Predictor keeps of the uplinks between its leaves.
type fabric struct {
	seeded  func() []*engine.Engine // one for each hash
	crossed atomic.Bool             // by some call that was prepared
}

func newFabric(network, communicator *topology.Group, options Options) *fabric {
	return &fabric{seeded: sync.OnceValue(func() (engines []*engine.Engine) {
		for _, hashed := range network.Hashed(communicator, seedsFor(network.Ranks())) {
			engines = append(engines, engine.New(hashed, engine.Options{NoShortcuts: options.NoShortcuts}))
		}
		return engines
	})}
}

// seedsFor is odd, so that the median is a real replay. The worst of many flows varies less between seeds, and
// costs more to find. The count does not depend on the call, so that all calls are compared under the same hashes.
func seedsFor(ranks int) int {
	switch {
	case ranks <= 64:
		return 15
	case ranks <= 128:
		return 9
	case ranks <= 2048:
		return 5
	default:
		return 3
	}
}

// hashes reports whether the group's flows can collide.
func (p *Predictor) hashes() bool {
	return p.network.Cluster().Fabric().Balancing == topology.ECMP && p.network.SpansLeaves()
}

// SlowToHash reports whether one call of the op takes a second or more, as its many flows collide under every seed.
func (p *Predictor) SlowToHash(op model.Op) bool {
	const manyRanks = 128
	return op.Plain() == model.AllToAll && p.Ranks() > manyRanks && p.hashes() && p.needsFabric()
}

// CheckPlannable refuses a search over so many calls where each candidate, replayed under every seed, would make it
// run for many minutes. That work grows about as the square of the ranks.
func (p *Predictor) CheckPlannable(calls int) error {
	const most = 200 * 512 * 512
	allowed := most / (p.Ranks() * p.Ranks())
	if calls <= allowed || !p.hashes() || !p.needsFabric() {
		return nil
	}
	fix := "set fabric.balancing to ideal, or choose a smaller --group"
	if allowed > 0 {
		fix = fmt.Sprintf("give at most %d with --op and --size, %s", allowed, fix)
	}
	return &input.Error{Problem: fmt.Sprintf("too large to plan under ecmp: %d calls on %d ranks", calls, p.Ranks()), Fix: fix}
}

// needsFabric is false within a superpod, whose servers have links of their own.
func (p *Predictor) needsFabric() bool {
	return !p.group.Cluster().HasSuperpods() || p.group.Place(0).Superpod != p.group.Place(p.Ranks()-1).Superpod
}

// FabricCaveats says what is assumed of the uplinks, if any call that was prepared so far crosses them.
func (p *Predictor) FabricCaveats() []string {
	switch {
	case !p.fabric.crossed.Load():
		return nil
	case p.hashes():
		return []string{ECMPCaveat}
	default:
		return []string{IdealFabricCaveat}
	}
}

// collidingWork is about how many times the engine's estimate a replay costs when its flows collide: they then
// end at different times, and every end changes the rates of others.
const collidingWork = 10

// prepareHashes gives a call that crosses leaves under ECMP a replay for each seed. The seeds share the limit of work.
func (p *Predictor) prepareHashes(ctx context.Context, c *Prepared, steps schedule.Schedule, work time.Duration) error {
	hashes := p.hashes()
	if !hashes && p.fabric.crossed.Load() || !p.network.SpansLeaves() ||
		!slices.Contains(c.Links(), p.network.NICLink()) || !crossesLeaves(p.network, &steps, map[routed]bool{}) {
		return nil
	}
	if p.fabric.crossed.Store(true); !hashes {
		return nil
	}
	engines := p.fabric.seeded()
	steps, err := p.overQueuePairs(c, steps, min(mostHashedFlows, float64(work/hashedFlowWork))/float64(len(engines)))
	if err != nil {
		return err
	}
	c.ideal = c.replay
	for _, e := range engines {
		replay, err := e.Prepare(ctx, steps)
		if err == nil {
			err = replay.CheckRuns(len(engines)*collidingWork, work)
		}
		if err != nil {
			return err
		}
		c.seeded = append(c.seeded, replay)
	}
	return nil
}

// hashingError is engineError for a call that the engine could replay on an ideal fabric.
func (c *Prepared) hashingError(err error, work time.Duration) error {
	call := c.call
	if _, tooLarge := errors.AsType[*engine.LimitError](err); !tooLarge && !errors.Is(err, errTooManyFlows) {
		return engineError(call, err)
	}
	fix := "set fabric.balancing to ideal, or choose a smaller --group"
	if c.run.QueuePairs.Most() > 1 {
		fix = "use fewer queue pairs, " + fix
	}
	if work < slowWork {
		fix = "give fewer sizes, " + fix
	}
	return &input.Error{Problem: fmt.Sprintf("%v of %v under ecmp: %v", call.Op, call.Bytes, err), Fix: fix}
}

func crossesLeaves(group *topology.Group, s *schedule.Schedule, read map[routed]bool) bool {
	for i := range s.Transfers {
		key := routed{s.Transfers[i].Pattern, s.Transfers[i].Via}
		if !read[key] && trafficOf(group, key, func(t traffic) bool { return t.crossesLeaves }).crossesLeaves {
			return true
		}
		read[key] = true
	}
	for i := range s.Parts {
		if crossesLeaves(group, &s.Parts[i], read) {
			return true
		}
	}
	return false
}

// mostHashedFlows bounds a call's distinct flows, over all queue pairs and seeds. Hashing leaves no two ranks
// alike, so that the engine holds and replays every one.
const mostHashedFlows = 1.5e7

// hashedFlowWork is about what each of them costs.
const hashedFlowWork = 8 * time.Microsecond

var errTooManyFlows = errors.New("too large to simulate: it has too many flows to replay under every seed")

// overQueuePairs splits the steps' writes. It stops reading them as soon as they have more than most flows.
func (p *Predictor) overQueuePairs(c *Prepared, steps schedule.Schedule, most float64) (schedule.Schedule, error) {
	read, counted := map[routed]traffic{}, map[routed]bool{}
	flows := 0.0
	steps = steps.EachTransfer(func(transfer *schedule.Transfer) {
		key := routed{transfer.Pattern, transfer.Via}
		t, known := read[key]
		if !known {
			t = trafficOf(p.network, key, func(t traffic) bool { return flows+t.flows > most })
			read[key] = t
		}
		var pairs int
		transfer.Pattern, pairs = splitOf(p.network, transfer, t, c.run.QueuePairs)
		if key.pattern = transfer.Pattern; !counted[key] {
			counted[key], flows = true, flows+t.flows+t.throughNICs*float64(pairs-1)
		}
	})
	if flows > most {
		return steps, errTooManyFlows
	}
	return steps, nil
}

// timeOverSeeds gives the times of the median seed, whose replay then explains the call.
func (c *Prepared) timeOverSeeds(ctx context.Context, costs *model.Costs, timing model.Timing) (Times, error) {
	all := make([]Times, len(c.seeded))
	order := make([]int, len(all))
	if err := Each(ctx, len(all), nil, func(ctx context.Context, seed int) (err error) {
		order[seed] = seed
		all[seed], err = c.timeOf(ctx, c.seeded[seed], costs, timing)
		return err
	}); err != nil {
		return Times{}, err
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(all[a].Execution, all[b].Execution) })
	median := order[len(order)/2]
	times := all[median]
	times.fastest, times.slowest, c.replay = all[order[0]].Total, all[order[len(order)-1]].Total, c.seeded[median]
	return times, nil
}

// timeVariant times the call under the nth variant of the costs. Under ECMP each variant also has a hash of its
// own, so that a gain which holds in all of them holds across seeds.
func (c *Prepared) timeVariant(ctx context.Context, nth int, costs *model.Costs, timing model.Timing) (Times, error) {
	if c.seeded == nil {
		return c.Time(ctx, costs, timing)
	}
	return c.timeOf(ctx, c.seeded[nth%len(c.seeded)], costs, timing)
}

// estimateOverSeeds lays the doubt about the call on an ideal fabric around its fastest and slowest seeds.
func (p *Predictor) estimateOverSeeds(ctx context.Context, c *Prepared, times Times, timing model.Timing, bound model.Time) (Estimate, error) {
	even := *c
	even.replay, even.seeded = c.ideal, nil
	ideal, err := p.Estimate(ctx, &even, timing)
	if err != nil || ideal.Time == 0 {
		return ideal, err
	}
	return Estimate{
		Time: times.Total, Evidence: Assumed, misses: ideal.misses,
		Low: min(times.fastest, max(bound, times.fastest*ideal.Low/ideal.Time)), High: times.slowest * ideal.High / ideal.Time,
		Collisions: &Collisions{Seeds: len(c.seeded), Fastest: times.fastest, Slowest: times.slowest, Ideal: ideal.Time},
	}, nil
}
