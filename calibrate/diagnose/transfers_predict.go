package diagnose

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"hcclsim/internal/input"
	"hcclsim/model"
	"hcclsim/model/env"
	"hcclsim/planner/predict"
	"hcclsim/topology"
)

// linkSet is some kinds of link.
type linkSet uint16

func linkSetOf(links ...model.Link) (set linkSet) {
	for _, link := range links {
		set |= 1 << link
	}
	return set
}

func (s linkSet) list() []model.Link {
	return slices.DeleteFunc(model.Links(), func(link model.Link) bool { return s&linkSetOf(link) == 0 })
}

// callTimer times a profile's calls on the engine.
type callTimer struct {
	cluster  *topology.Cluster
	settings env.Settings
	options  predict.Options
}

// errSlowReplay stands for a call whose replays would take minutes.
var errSlowReplay = &input.Error{Problem: "the group is too large to replay it with a fault"}

// time is that of the slowest of the groups, when all make the call at once.
func (t callTimer) time(ctx context.Context, cluster *topology.Cluster, call model.Call, groups ...[]int) (model.Time, linkSet, error) {
	p, err := predict.ForGroups(cluster, groups, t.options)
	if err != nil {
		return 0, 0, err
	}
	if p.SlowToReplay(call.Op) {
		return 0, 0, errSlowReplay
	}
	run, err := p.Run(call, t.settings)
	if err != nil {
		return 0, 0, err
	}
	prepared, err := p.Prepare(ctx, call, run)
	if err != nil {
		return 0, 0, err
	}
	costs := cluster.Costs()
	times, err := prepared.Time(ctx, &costs, model.Device)
	return times.Total, linkSetOf(prepared.Links()...), err
}

// refused tells a call that cannot be predicted from a failure.
func refused(err error) bool {
	_, is := errors.AsType[*input.Error](err)
	return is
}

// hold gives each reading of a set its ratio to the prediction.
func (t callTimer) hold(ctx context.Context, set *siblings) error {
	if set.unsized {
		if err := t.guessSize(ctx, set); err != nil {
			return err
		}
	}
	alone, slowest := map[string]model.Time{}, model.Time(0)
	for _, r := range set.readings {
		known := t.knownFaults(r.party)
		if _, timed := alone[known]; !timed {
			took, links, err := t.time(ctx, t.cluster, set.call, r.party.ranks)
			if err != nil {
				return err
			}
			alone[known], slowest, set.links = took, max(slowest, took), set.links|links&linkSetOf(t.cluster.LinkKinds()...)
		}
		r.ratio = math.Log(float64(r.took / alone[known]))
	}
	if !t.mayContend(set) {
		return nil
	}
	together, _, err := t.time(ctx, t.cluster, set.call, set.groups()...)
	if refused(err) { // they share ranks, so they take turns
		return nil
	}
	if set.crowded = together > 1.02*slowest; set.crowded {
		for _, r := range set.readings {
			r.ratio -= math.Log(float64(together / slowest))
		}
	}
	return err
}

// knownFaults is equal for parties of one shape to which the topology gives the same slow links.
func (t callTimer) knownFaults(p *party) (known string) {
	if !t.cluster.Degraded() {
		return ""
	}
	for _, link := range t.cluster.LinkKinds() {
		for member, rank := range p.ranks {
			if factor := t.cluster.Factor(rank, link); factor < 1 {
				known += fmt.Sprintln(member, link, factor)
			}
		}
	}
	return known
}

// mayContend reports whether the parties can share a NIC or an uplink. A pipeline's messages go at different times.
func (t callTimer) mayContend(set *siblings) bool {
	fabric := t.cluster.Describe().Fabric
	shared := fabric != nil && (fabric.Blocks() || fabric.NICsPerServer < t.cluster.FullServer())
	return shared && len(set.readings) > 1 && set.call.Op != model.SendRecv && set.links&linkSetOf(t.nic()) != 0
}

func (t callTimer) nic() model.Link {
	links := t.cluster.LinkKinds()
	return links[len(links)-1]
}

func (s *siblings) groups() (groups [][]int) {
	for _, r := range s.readings {
		groups = append(groups, r.party.ranks)
	}
	return groups
}

// guessSize finds a size that takes about as long as the fastest sibling, so that a fault has about the right effect on it.
func (t callTimer) guessSize(ctx context.Context, set *siblings) error {
	fastest := set.readings[0]
	for _, r := range set.readings {
		if r.took < fastest.took {
			fastest = r
		}
	}
	unit := model.Bytes(512 * len(fastest.party.ranks))
	set.call.Bytes = (16 * model.MiB).RoundUp(unit)
	for range 3 {
		took, _, err := t.time(ctx, t.cluster, set.call, fastest.party.ranks)
		if err != nil {
			return err
		}
		size := min(float64(set.call.Bytes)*float64(fastest.took/took), float64(4*model.GiB))
		set.call.Bytes = max(unit, model.Bytes(size).RoundUp(unit))
	}
	return nil
}

// exposure is how a fault meets a party. Which of the members it slows hardly matters, so one curve serves them all.
type exposure struct {
	members int
	links   linkSet
}

// curve is a call's time over its healthy time, at each of the slowdowns of a link that knots lists.
type curve []float64

// knots are slowdowns: the inverse of a link's factor. Between them a call's time is close to linear.
func knots() [6]float64 { return [...]float64{1, 1.3, 1.7, 2.2, 4, 16} }

// effect is the logarithm of the call's slowdown.
func (c curve) effect(slowdown float64) float64 {
	at, i := knots(), 1
	for i < len(at)-1 && slowdown > at[i] {
		i++
	}
	return math.Log(max(1, c[i-1]+(c[i]-c[i-1])*(slowdown-at[i-1])/(at[i]-at[i-1])))
}

// curveOf replays a reading's call with the links of some of its ranks slowed. It is nil if the engine cannot.
func (t callTimer) curveOf(ctx context.Context, r *reading, ranks []int, links linkSet) (curve, error) {
	key := exposure{len(ranks), links}
	if c, known := r.set.curves[key]; known {
		return c, nil
	}
	groups, at := [][]int{r.party.ranks}, knots()
	if r.set.crowded {
		groups = r.set.groups()
	}
	c := make(curve, len(at))
	err := predict.Each(ctx, len(at), nil, func(ctx context.Context, i int) error {
		cluster, err := t.cluster.WithDegraded(t.lines(ranks, links, 1/at[i]))
		if err != nil {
			return err
		}
		took, _, err := t.time(ctx, cluster, r.set.call, groups...)
		c[i] = float64(took)
		return err
	})
	for i := len(c) - 1; i >= 0; i-- {
		c[i] /= c[0]
	}
	if refused(err) {
		c, err = nil, nil
	}
	r.set.curves[key] = c
	return c, err
}

// lines slow the ranks' links to a share of what the topology gives them.
func (t callTimer) lines(ranks []int, links linkSet, factor float64) (lines []topology.Degradation) {
	for _, link := range links.list() {
		for _, rank := range ranks {
			lines = append(lines, topology.Degradation{Rank: rank, Link: link, Factor: factor * t.cluster.Factor(rank, link)})
		}
	}
	return lines
}
