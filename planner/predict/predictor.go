// Package predict predicts how long a collective call takes. Every time in the product comes from
// here: the library says what it would run, the engine replays that under a cost model, and the launch
// is added. Its siblings turn predictions into advice.
package predict

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"hcclsim/algorithms"
	"hcclsim/internal/engine"
	"hcclsim/internal/input"
	"hcclsim/model"
	"hcclsim/model/env"
	"hcclsim/topology"
)

// Options change how a Predictor works, and not what it predicts.
type Options struct {
	// NoShortcuts replays on the plain engine, which is slower and gives the same times up to rounding.
	NoShortcuts bool
}

// Predictor predicts calls on one group of ranks. It is safe for concurrent use.
type Predictor struct {
	group  *topology.Group
	basis  model.CostBasis
	engine *engine.Engine
	// network is what the engine replays on: the group, or with classes the union of all their groups.
	network      *topology.Group
	fabric       *fabric
	groupClasses []groupClass // nil for a group that runs alone
	// These are made on first use: bare schedules need no library, and a fit needs no cuts.
	library func() (algorithms.Library, error)
	cuts    func() []topology.Cut
}

// New makes a Predictor for a group of ranks, with the costs of its cluster.
func New(group *topology.Group, options Options) *Predictor {
	return &Predictor{
		group:   group,
		network: group,
		basis:   group.Cluster().CostBasis(),
		engine:  engine.New(group, engine.Options{NoShortcuts: options.NoShortcuts}),
		fabric:  newFabric(group, group, options),
		library: sync.OnceValues(func() (algorithms.Library, error) { return newLibrary(group) }),
		cuts:    sync.OnceValue(func() []topology.Cut { return slices.Collect(group.Cuts) }),
	}
}

// Group is the ranks whose calls it predicts. Of several groups it is the most widely spread.
func (p *Predictor) Group() *topology.Group { return p.group }

// Ranks is the size of the group.
func (p *Predictor) Ranks() int { return p.group.Ranks() }

// servers counts those that hold a rank of the group.
func (p *Predictor) servers() int {
	count := 1
	for rank := 1; rank < p.Ranks(); rank++ {
		if p.group.Place(rank).Server != p.group.Place(rank-1).Server {
			count++
		}
	}
	return count
}

func (p *Predictor) spansServers() bool {
	return p.group.Place(0).Server != p.group.Place(p.Ranks()-1).Server
}

// Library is the product's communication library. For a product without one it gives an *input.Error.
func (p *Predictor) Library() (algorithms.Library, error) { return p.library() }

// Run validates a call and says what the library would run for it. It is cheap, as it builds no steps.
func (p *Predictor) Run(call model.Call, settings env.Settings) (algorithms.Run, error) {
	return p.RunOn(model.Release{}, call, settings)
}

// Releases lists the releases that the user may be running, the one whose rules apply last. With a release
// named, or a product that has none, that is only the zero Release, which stands for the cluster's own.
func (p *Predictor) Releases() []model.Release {
	if p.group.Cluster().Release().Named() || !p.group.Product().HasReleases() {
		return []model.Release{{}}
	}
	return model.Releases()
}

// RunOn is Run under one of Releases.
func (p *Predictor) RunOn(release model.Release, call model.Call, settings env.Settings) (algorithms.Run, error) {
	if p.groupClasses != nil {
		run, err := p.onEveryGroupClass(func(alone *Predictor) (algorithms.Run, error) { return alone.RunOn(release, call, settings) })
		if p.hashes() && !p.group.SpansLeaves() { // its siblings may
			run = p.WithQueuePairs(run, call, settings.QueuePairs)
		}
		return run, err
	}
	if call.IsMoEKernel() {
		return p.runMoE(call, settings)
	}
	library, err := p.library()
	if err != nil {
		return algorithms.Run{}, err
	}
	if versioned, ok := library.(algorithms.Versioned); ok && release.Named() {
		library = versioned.Under(release)
	}
	if err := validate(call, p.Ranks()); err != nil {
		return algorithms.Run{}, err
	}
	run, err := library.Run(call, settings)
	if run.NoRetry != "" {
		run.Notes = append(slices.Clip(run.Notes), env.RetryName+" has no effect: "+run.NoRetry)
	}
	return p.WithQueuePairs(run, call, settings.QueuePairs), err
}

// Prepared is a call that is ready to be timed. It holds no costs, so it can be timed again under others,
// by one goroutine at a time.
type Prepared struct {
	call   model.Call
	run    algorithms.Run
	replay *engine.Replay
	launch launch
	// A call that crosses leaves under ECMP has a replay for each seed, and replay is the median one of the last Time.
	seeded []*engine.Replay
	ideal  *engine.Replay
}

// Prepare builds the steps of what Run gave for the call, and has the engine analyse them.
func (p *Predictor) Prepare(ctx context.Context, call model.Call, run algorithms.Run) (*Prepared, error) {
	return p.prepareWithin(ctx, call, run, engine.MostWork)
}

func (p *Predictor) prepareWithin(ctx context.Context, call model.Call, run algorithms.Run, work time.Duration) (*Prepared, error) {
	if err := checkReplayable(call, p.Ranks()); err != nil {
		return nil, err
	}
	steps, start := p.steps(run)
	start.captured, start.op = call.Captured, call.Op.Plain()
	replay, err := p.engine.PrepareWithin(ctx, steps, work)
	if err != nil {
		return nil, engineError(call, err)
	}
	prepared := &Prepared{call: call, run: run, replay: replay, launch: start}
	if err := p.prepareHashes(ctx, prepared, steps, work); err != nil {
		return nil, prepared.hashingError(err, work)
	}
	return prepared, nil
}

// engineError names the call. One that is too large for the engine is the user's to change.
func engineError(call model.Call, err error) error {
	err = fmt.Errorf("%v of %v: %w", call.Op, call.Bytes, err)
	if _, tooLarge := errors.AsType[*engine.LimitError](err); tooLarge {
		return &input.Error{Problem: err.Error(), Fix: "choose a smaller --group, or leave this op or size out"}
	}
	return err
}

// Times are the results of timing a prepared call.
type Times struct {
	Total            model.Time // what the chosen timing includes
	Execution        model.Time // the steps alone, with no launch
	phases           []Phase
	fastest, slowest model.Time // of the seeds, under ECMP
}

// Time replays the call under the given costs. It is the one source of every predicted time.
func (c *Prepared) Time(ctx context.Context, costs *model.Costs, timing model.Timing) (Times, error) {
	if c.seeded != nil {
		return c.timeOverSeeds(ctx, costs, timing)
	}
	return c.timeOf(ctx, c.replay, costs, timing)
}

func (c *Prepared) timeOf(ctx context.Context, replay *engine.Replay, costs *model.Costs, timing model.Timing) (Times, error) {
	result, err := replay.Run(ctx, c.costModel(costs))
	if err != nil {
		return Times{}, engineError(c.call, err)
	}
	times := Times{Total: c.launch.time(result.Time, costs, timing), Execution: result.Time}
	for _, phase := range result.Phases {
		times.phases = append(times.phases, Phase{Name: phase.Name, Time: phase.Time})
	}
	return times, nil
}

// Links lists the kinds of link that the call uses between ranks.
func (c *Prepared) Links() []model.Link { return c.replay.Links() }

func (c *Prepared) costModel(costs *model.Costs) engine.CostModel {
	if c.launch.driver == model.NoDriver {
		return linkCostModel{costs}
	}
	if c.call.IsMoEKernel() {
		return moeCostModel{libraryCostModel{linkCostModel{costs}}, &c.call}
	}
	return libraryCostModel{linkCostModel{costs}}
}

// Estimate times a prepared call under the Predictor's own costs, and says how far to trust the result.
func (p *Predictor) Estimate(ctx context.Context, prepared *Prepared, timing model.Timing) (Estimate, error) {
	times, err := prepared.Time(ctx, &p.basis.Costs, timing)
	if err != nil {
		return Estimate{}, err
	}
	return p.estimate(ctx, prepared, times, timing, p.Bound(prepared.call))
}
