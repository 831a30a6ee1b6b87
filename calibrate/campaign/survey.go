package campaign

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"hcclsim/calibrate"
	"hcclsim/internal/input"
	"hcclsim/internal/lists"
	"hcclsim/model"
	"hcclsim/model/env"
	"hcclsim/planner/predict"
	"hcclsim/topology"
)

// surveySizes is how many sizes a run has, up to the largest. Only large calls show a slow link.
const surveySizes = 3

// sweepOf is one kind of run of a survey, on each of some sets of servers.
type sweepOf struct {
	purpose  string
	sets     [][]int
	links    []model.Link // of which a slow one should show
	half     int          // 1 or 2 for that half of each server's devices; 0 for all
	overNICs bool
	settings env.Settings
}

// Survey chooses runs that tell which server, NIC or uplink is slow. The runs of a round share no server,
// and no more of an uplink than it has, so that each is predicted as if it ran alone.
func Survey(ctx context.Context, cluster *topology.Cluster, request Request) (*Campaign, error) {
	s := surveyDesigner{Request: request, cluster: cluster, bench: benchmarkFor(cluster.Product(), request.Suite), plan: floorPlanOf(cluster)}
	var runs []Run
	schedule := rounds{floorPlan: s.plan}
	for _, sweep := range s.sweeps() {
		chosen := map[Placement][]Run{}
		for _, servers := range sweep.sets {
			at := s.placement(sweep, servers)
			if _, known := chosen[at]; !known && at.Ranks > 1 {
				var err error
				if chosen[at], err = s.choose(ctx, sweep, Run{Purpose: sweep.purpose, Placement: at, OnServers: servers}); err != nil {
					return nil, err
				}
			}
			for _, run := range chosen[at] {
				run.OnServers, run.Round = servers, schedule.take(servers, sweep.overNICs)
				runs = append(runs, run)
			}
		}
	}
	if len(runs) == 0 {
		return nil, s.bench.nothingToRun()
	}
	slices.SortStableFunc(runs, func(a, b Run) int { return a.Round - b.Round })
	c := newCampaign(s.bench, cluster, runs, request.Repeats)
	for i := range c.Runs {
		run := &c.Runs[i]
		run.Round += (run.Repeat - 1) * len(schedule.busy)
		run.Name = fmt.Sprintf("round%02d-%v-on-%s", run.Round, run.Op, strings.ReplaceAll(run.OnServers.String(), "+", "-"))
	}
	return c, nil
}

type surveyDesigner struct {
	Request
	cluster *topology.Cluster
	bench   *benchmark
	plan    floorPlan
}

func (s surveyDesigner) sweeps() []sweepOf {
	links := s.cluster.LinkKinds()
	alone := sweepOf{purpose: "each server alone", links: links, settings: s.Fixed}
	for server := range s.plan.servers {
		alone.sets = append(alone.sets, []int{server})
	}
	description := s.cluster.Describe()
	if description.Fabric == nil {
		return []sweepOf{alone}
	}
	sweeps := []sweepOf{alone}
	nics := sweepOf{purpose: "pairs over NICs", links: links[len(links)-1:], overNICs: true, settings: s.Fixed}
	apart := func(int, int) bool { return true }
	if at := slices.IndexFunc(description.Levels, func(l topology.Level) bool { return l.Name == "superpod" }); at >= 0 {
		sweeps = append(sweeps, sweepOf{
			purpose: "pairs in a superpod", sets: s.plan.rings(s.plan.superpod), links: []model.Link{description.Levels[at].Link}, settings: s.Fixed,
		})
		if s.cluster.Product() == model.A3 && description.Superpods == 1 {
			nics.settings.NoInterHCCS = true
		} else {
			apart = func(a, b int) bool { return s.plan.superpod(a) != s.plan.superpod(b) }
		}
	}
	nics.sets = s.plan.overNICs(apart)
	sweeps = append(sweeps, nics)
	// A call is as slow with one slow NIC as with all, so only these tell a NIC from its server.
	if description.Fabric.NICsPerServer > 1 {
		for half, name := range []string{"first", "second"} {
			part := nics
			part.purpose, part.half, part.sets = "pairs, "+name+" half of the NICs", half+1, covering(nics.sets)
			sweeps = append(sweeps, part)
		}
	}
	return sweeps
}

func (s surveyDesigner) placement(sweep sweepOf, servers []int) Placement {
	devices := min(len(s.plan.servers[servers[0]]), len(s.plan.servers[slices.Max(servers)]))
	at := Placement{Servers: len(servers), Stride: 1}
	if sweep.half == 2 {
		at.FirstDevice = devices - devices/2
	}
	if sweep.half > 0 {
		devices /= 2
	}
	at.Ranks = devices * at.Servers
	return at
}

// choose completes a run with the op that a link at half its rate slows most, for each of the sweep's links that slows any.
func (s surveyDesigner) choose(ctx context.Context, sweep sweepOf, base Run) (runs []Run, err error) {
	const leastShown = 1.05
	unit := alignedShare * model.Bytes(base.Ranks)
	base.Sizes = Sweep{First: max(unit, (s.MaxSize / (sizeFactor * sizeFactor)).RoundDown(unit)), Factor: sizeFactor, Count: surveySizes}
	base.DType, base.Timing, base.Env = s.DType, model.Queued, predict.VariablesOf(sweep.settings)
	maps.Copy(base.Env, s.bench.unmodelled)
	var offers []Run
	for _, base.Op = range coreOps {
		if !s.bench.runs(s.cluster.Product(), base.Op, base.Placement) {
			continue
		}
		if base.Predicted, err = s.times(ctx, s.cluster, base, sweep.settings); err != nil {
			return nil, err
		} else if base.Predicted != nil {
			offers = append(offers, base)
		}
	}
	var ops []model.Op
	for _, link := range sweep.links {
		rank := s.plan.servers[base.OnServers[0]][base.FirstDevice].Rank
		slow, err := s.cluster.WithDegraded([]topology.Degradation{{Rank: rank, Link: link, Factor: s.cluster.Factor(rank, link) / 2}})
		if err != nil {
			return nil, err
		}
		var best []model.Op
		most := model.Time(leastShown)
		for _, offer := range offers {
			times, err := s.times(ctx, slow, offer, sweep.settings)
			if err != nil {
				return nil, err
			}
			if last := surveySizes - 1; times != nil && times[last]/offer.Predicted[last] > most {
				best, most = []model.Op{offer.Op}, times[last]/offer.Predicted[last]
			}
		}
		ops = lists.AppendNew(ops, best...)
	}
	return slices.DeleteFunc(offers, func(offer Run) bool { return !slices.Contains(ops, offer.Op) }), nil
}

// times predicts a run at each size. It is nil if the library refuses any.
func (s surveyDesigner) times(ctx context.Context, cluster *topology.Cluster, run Run, settings env.Settings) (times []model.Time, err error) {
	var ranks []int
	for _, server := range run.OnServers {
		for _, device := range run.deviceNumbers() {
			ranks = append(ranks, s.plan.servers[server][device].Rank)
		}
	}
	group, err := cluster.GroupOf(ranks)
	if err != nil {
		return nil, err
	}
	cache := predict.New(group, predict.Options{}).NewCache(run.Timing, nil)
	answers := make([]predict.Answer, run.Sizes.Count)
	for i := range answers {
		answers[i] = cache.Ask(predict.Query{Call: model.Call{Op: run.Op, Bytes: run.Sizes.size(i), DType: run.DType}, Settings: settings})
	}
	if err := cache.Time(ctx, answers...); cmp.Or(err, predict.FirstRefusal(answers)) != nil {
		return nil, err
	}
	for _, answer := range answers {
		times = append(times, answer.Time)
	}
	return times, nil
}

// IsSurvey reports whether the campaign's runs name their servers, and start in rounds.
func (c *Campaign) IsSurvey() bool { return c.Runs[0].Round > 0 }

// inRounds cuts runs into those that start together.
func inRounds(runs []*Run) (rounds [][]*Run) {
	for i, run := range runs {
		if i == 0 || run.Round == 0 || run.Round != runs[i-1].Round {
			rounds = append(rounds, nil)
		}
		rounds[len(rounds)-1] = append(rounds[len(rounds)-1], run)
	}
	return rounds
}

func (c *Campaign) allRuns() []*Run {
	runs := make([]*Run, len(c.Runs))
	for i := range runs {
		runs[i] = &c.Runs[i]
	}
	return runs
}

func (b *benchmark) nothingToRun() error {
	return &input.Error{Field: "--topo", Problem: "has no two ranks on which " + b.name + " can run", Fix: "describe a larger cluster"}
}

// nodes lists the run's servers, by their place in the topology.
func (r Run) nodes() calibrate.ServerSet {
	if r.OnServers != nil {
		return r.OnServers
	}
	return multiples(r.Servers, 1)
}
