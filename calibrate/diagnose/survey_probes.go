package diagnose

import (
	"context"
	"fmt"
	"math"
	"slices"

	"hcclsim/calibrate"
	"hcclsim/internal/input"
	"hcclsim/model"
	"hcclsim/planner/predict"
	"hcclsim/topology"
)

// leastProbe is the size below which a host's jitter outweighs what a slow link adds.
const leastProbe = 4 * model.MiB

// probe is one call on one set of ranks, at the median of its repeats.
type probe struct {
	*calibrate.Case
	curve, site string
	layout      []topology.Server
	shape       string // equal for probes that the engine gives equal times
	class       int    // of the probes that should be equally far from their predictions
	run         int    // the sizes of one run share their noise
	measured    model.Time
	predicted   model.Time
	excess      float64 // the logarithm of measured over predicted
	weight      float64 // those of a run add up to 1
}

// probeSet is the probes that have a like on other servers.
type probeSet struct {
	probes        []probe
	classes, runs int
	curves        int
	lonely        []probe // those that have none
}

// numbering gives each distinct key the next number.
type numbering map[string]int

func (n numbering) of(parts ...any) int {
	key := fmt.Sprintln(parts...)
	if _, known := n[key]; !known {
		n[key] = len(n)
	}
	return n[key]
}

// gatherProbes keeps small calls only if there are no others.
func gatherProbes(ctx context.Context, timer *probeTimer, cases []calibrate.Case) (probeSet, error) {
	small := func(c calibrate.Case) bool { return c.Bytes < leastProbe }
	if large := slices.DeleteFunc(slices.Clone(cases), small); len(large) > 0 {
		cases = large
	}
	var probes []probe
	var times [][]float64
	index := numbering{}
	for i := range cases {
		c := &cases[i]
		curve := c.Curve()
		at := index.of(curve, c.Bytes, c.FirstDevice, c.Site())
		if at == len(probes) {
			p := probe{Case: c, curve: curve, site: c.Site(), layout: c.Predictor.Group().Layout().Servers()}
			p.shape = timer.shapeOf(&p)
			probes, times = append(probes, p), append(times, nil)
		}
		times[at] = append(times[at], float64(c.Time))
	}
	asks := make([]probeAsk, len(probes))
	for i := range probes {
		asks[i] = probeAsk{probe: &probes[i]}
	}
	if err := timer.prepare(ctx, asks); err != nil {
		return probeSet{}, err
	}
	for i := range probes {
		p := &probes[i]
		p.measured, p.predicted = model.Time(calibrate.Quantile(0.5, times[i])), timer.times[asks[i].key()]
		p.excess = math.Log(float64(p.measured / p.predicted))
	}
	return classify(slices.DeleteFunc(probes, func(p probe) bool { return p.predicted <= 0 })), nil
}

// classify holds a call against the same call elsewhere. A large one that was made in too few places
// is held against the other large sizes of its curve instead, through the prediction.
func classify(probes []probe) (set probeSet) {
	const enough = 3
	exact := func(p probe) string { return fmt.Sprint(p.curve, p.Bytes) }
	coarse := map[string]bool{}
	sites := sitesBy(probes, exact)
	for _, p := range probes {
		if p.Bytes >= model.LargeCall && len(sites[exact(p)]) < enough {
			coarse[p.curve] = true
		}
	}
	curveSites := sitesBy(probes, func(p probe) string { return p.curve })
	key := func(p probe) string {
		if p.Bytes >= model.LargeCall && coarse[p.curve] && len(curveSites[p.curve]) >= enough {
			return p.curve
		}
		return exact(p)
	}
	sites = sitesBy(probes, key)
	classes, runs, curves, totals := numbering{}, numbering{}, numbering{}, map[int]float64{}
	for _, p := range probes {
		if len(sites[key(p)]) < 2 {
			set.lonely = append(set.lonely, p)
			continue
		}
		curves.of(p.curve)
		p.class, p.run = classes.of(key(p)), runs.of(p.curve, p.FirstDevice, p.site)
		p.weight = float64(p.Bytes) / float64(p.Bytes+2*leastProbe)
		totals[p.run] += p.weight
		set.probes = append(set.probes, p)
	}
	for i := range set.probes {
		set.probes[i].weight /= totals[set.probes[i].run]
	}
	set.classes, set.runs, set.curves = len(classes), len(runs), len(curves)
	return set
}

func sitesBy(probes []probe, key func(probe) string) map[string]map[string]bool {
	sites := map[string]map[string]bool{}
	for _, p := range probes {
		if sites[key(p)] == nil {
			sites[key(p)] = map[string]bool{}
		}
		sites[key(p)][p.site] = true
	}
	return sites
}

// spread says how much of a server is slow.
type spread uint8

const (
	singlePort spread = iota + 1 // one rank's links of a kind
	allPorts                     // every rank's
	allLinks                     // every rank's, of every kind
	everyCall                    // its calls take longer by a factor, whatever links they use
)

// slowdowns are those that the engine replays. A time is close to linear between them.
var slowdowns = []float64{1, 1.4, 2, 2.8, 5, 40}

// probeAsk is a probe with some links of one of its servers slow. With no spread, it is the probe as the topology has it.
type probeAsk struct {
	probe    *probe
	position int // of the server among the probe's
	spread   spread
	link     model.Link
	slowdown float64
}

type probeKey struct {
	shape    string
	position int
	spread   spread
	link     model.Link
	slowdown float64
}

// key leaves out which of the probe's servers is slow, unless the topology makes them differ.
func (a probeAsk) key() probeKey {
	if a.slowdown <= 1 {
		return probeKey{shape: a.probe.shape}
	}
	key := probeKey{a.probe.shape, 0, a.spread, a.link, a.slowdown}
	if a.probe.Predictor.Group().Cluster().Degraded() || len(a.probe.layout) > 2 {
		key.position = a.position
	}
	return key
}

// probeTimer replays each distinct probe and fault once, however many servers it stands for.
type probeTimer struct {
	cluster     *topology.Cluster
	perLeaf     int // servers; 0 without NICs
	thinUplinks bool
	options     predict.Options
	progress    predict.Progress
	times       map[probeKey]model.Time
	links       map[string][]model.Link // that each shape uses
}

func newProbeTimer(cluster *topology.Cluster, options predict.Options, progress predict.Progress) *probeTimer {
	t := &probeTimer{cluster: cluster, options: options, progress: progress, times: map[probeKey]model.Time{}, links: map[string][]model.Link{}}
	if fabric := cluster.Describe().Fabric; fabric != nil {
		t.perLeaf, t.thinUplinks = fabric.ServersPerLeaf, fabric.Oversubscription > 1
	}
	return t
}

func (t *probeTimer) shapeOf(p *probe) string {
	var sameLeaf []bool
	var factors []float64
	for i, server := range p.layout {
		sameLeaf = append(sameLeaf, i > 0 && t.leafOf(server[0].Server) == t.leafOf(p.layout[i-1][0].Server))
		for _, at := range server {
			for _, link := range t.cluster.LinkKinds() {
				if factor := t.cluster.Factor(at.Rank, link); factor != 1 {
					factors = append(factors, float64(i), float64(at.Device), float64(link), factor)
				}
			}
		}
	}
	if !t.thinUplinks {
		sameLeaf = nil
	}
	return fmt.Sprint(p.curve, p.Call.Bytes, p.FirstDevice, sameLeaf, factors)
}

func (t *probeTimer) leafOf(server int) int {
	if t.perLeaf == 0 {
		return 0
	}
	return server / t.perLeaf
}

// prepare replays, on all cores, those that have no time yet.
func (t *probeTimer) prepare(ctx context.Context, asks []probeAsk) error {
	var fresh []probeAsk
	for _, a := range asks {
		if _, known := t.times[a.key()]; !known {
			fresh, t.times[a.key()] = append(fresh, a), 0
		}
	}
	times, links := make([]model.Time, len(fresh)), make([][]model.Link, len(fresh))
	err := predict.Each(ctx, len(fresh), t.progress, func(ctx context.Context, i int) (err error) {
		if times[i], links[i], err = t.replay(ctx, fresh[i]); err != nil {
			return input.At(err, fresh[i].probe.File, fresh[i].probe.Line, "")
		}
		return nil
	})
	for i, a := range fresh {
		t.times[a.key()], t.links[a.probe.shape] = times[i], links[i]
	}
	return err
}

func (t *probeTimer) replay(ctx context.Context, a probeAsk) (model.Time, []model.Link, error) {
	predictor := a.probe.Predictor
	if a.slowdown > 1 {
		ranks := topology.Layout{{a.probe.layout[a.position]}}.Ranks()
		if a.spread == singlePort {
			ranks = ranks[len(ranks)-1:]
		}
		cluster, err := t.cluster.WithDegraded(t.degrade(ranks, a.spread, a.link, 1/a.slowdown))
		if err != nil {
			return 0, nil, err
		}
		group, err := cluster.GroupOf(predictor.Group().Layout().Ranks())
		if err != nil {
			return 0, nil, err
		}
		predictor = predict.New(group, t.options)
	}
	prepared, err := predictor.Prepare(ctx, a.probe.Call, a.probe.Run)
	if err != nil {
		return 0, nil, err
	}
	times, err := prepared.Time(ctx, new(t.cluster.Costs()), a.probe.Timing)
	return times.Total, prepared.Links(), err
}

// degrade gives the topology's lines that leave the ranks' links a share of the rate that they have now.
func (t *probeTimer) degrade(ranks []int, s spread, link model.Link, share float64) (lines []topology.Degradation) {
	for _, kind := range t.cluster.LinkKinds() {
		for i, rank := range ranks {
			if (kind == link || s == allLinks) && (i == 0 || !t.cluster.SharePort(ranks[i-1], rank, kind)) {
				lines = append(lines, topology.Degradation{Rank: rank, Link: kind, Factor: share * t.cluster.Factor(rank, kind)})
			}
		}
	}
	return lines
}

// response is a probe's time at each of the slowdowns, over its healthy time.
type response []float64

// response needs the asks of each slowdown to be prepared.
func (t *probeTimer) response(a probeAsk) response {
	if a.spread == everyCall {
		return slowdowns
	}
	r := make(response, len(slowdowns))
	for i, slowdown := range slowdowns {
		a.slowdown = slowdown
		r[i] = max(1, float64(t.times[a.key()]/a.probe.predicted))
	}
	return r
}

// at is what a slowdown adds to the logarithm of the time.
func (r response) at(slowdown float64) float64 {
	i, _ := slices.BinarySearch(slowdowns, slowdown)
	i = min(max(i, 1), len(r)-1)
	return math.Log(r[i-1] + (r[i]-r[i-1])*(slowdown-slowdowns[i-1])/(slowdowns[i]-slowdowns[i-1]))
}
