package diagnose

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"hcclsim/model"
	"hcclsim/model/env"
	"hcclsim/planner/predict"
	"hcclsim/scenarios/profile"
)

// Bounds on the search.
const (
	mostCallSets   = 48 // those that take the most time
	mostLinkFaults = 6
)

// reach is how much of the cluster a fault slows, the simplest first.
type reach uint8

const (
	onePort   reach = iota // a rank's links of one kind, with those of ranks that share the port
	onePair                // the link between two ranks of a mesh
	oneServer              // the links of one kind, or of all kinds, of every rank of a server
)

// theory is a fault that may account for slow readings.
type theory struct {
	reach  reach
	server int
	ranks  []int
	links  linkSet

	touched  [][]touch // set by set
	slowdown float64   // the inverse of the factor that fits best
	masked   bool      // it fits only if another fault slows the siblings that it spares
	gain     float64   // how much better the readings fit with it
}

// touch is a reading that a theory slows.
type touch struct {
	*reading
	curve curve // nil on a link, whose time is in proportion
}

func (t touch) effectAt(slowdown float64) float64 {
	if t.link != nil {
		return math.Log(slowdown)
	}
	return t.curve.effect(slowdown)
}

// inquiry is the search for the faults that account for a profile's slow transfers.
type inquiry struct {
	callTimer
	run     *profile.Run
	sets    []*siblings
	ofRank  [][]*reading // those that a rank takes part in
	servers [][]int      // the ranks of each
}

// slowLinks adds the links and servers that account for slow transfers, and says how far the rest is from the prediction.
func slowLinks(ctx context.Context, request Request, result *Result) error {
	settings, _, err := env.Parse(request.Cluster.Product(), request.Vars)
	if err != nil {
		return err
	}
	q := &inquiry{callTimer: callTimer{request.Cluster, settings, request.Options}, run: &request.Run}
	if err := q.read(ctx, request.Progress, result); err != nil {
		return err
	}
	for range mostLinkFaults {
		alike, err := q.bestTheories(ctx)
		if err != nil {
			return err
		}
		if len(alike) == 0 {
			break
		}
		suspect, err := q.adopt(ctx, alike)
		if err != nil {
			return err
		}
		result.Suspects = append(result.Suspects, suspect)
	}
	q.remark(result)
	return nil
}

// read sorts the profile into readings, and holds each against the prediction and its siblings.
func (q *inquiry) read(ctx context.Context, progress predict.Progress, result *Result) error {
	parties := partiesOf(q.run, q.cluster)
	sets := callSets(parties, q.cluster.All())
	if len(sets) > mostCallSets {
		result.Notes = append(result.Notes, fmt.Sprintf("Of %d kinds of call, the %d that take the most time were held against the prediction.", len(sets), mostCallSets))
		sets = sets[:mostCallSets]
	}
	refusals := make([]error, len(sets))
	err := predict.Each(ctx, len(sets), progress, func(ctx context.Context, i int) error {
		if refusals[i] = q.hold(ctx, sets[i]); refused(refusals[i]) {
			return nil
		}
		return refusals[i]
	})
	if err != nil {
		return err
	}
	for i, set := range sets {
		if refusals[i] == nil {
			q.sets = append(q.sets, set)
		}
	}
	if i := slices.IndexFunc(refusals, refused); i >= 0 {
		result.Unseen = append(result.Unseen, fmt.Sprintf("%d of %d kinds of call could not be predicted, and were not checked for slow links. The first is the %s: %v.",
			len(sets)-len(q.sets), len(sets), sets[i].readings[0].name(), refusals[i]))
	}
	if unheld := unheldGroups(q.run, parties); unheld > 0 {
		result.Unseen = append(result.Unseen, fmt.Sprintf("The calls of %d of %d groups were not held against the prediction: "+
			"too few members recorded them, or they are of ops whose members do not finish together.", unheld, len(q.run.Groups)))
	}
	q.sets = append(q.sets, matrixSets(parties, q.cluster)...)
	q.index()
	return nil
}

// unheldGroups counts the groups of several ranks that have calls, but none whose transfer is known.
func unheldGroups(run *profile.Run, parties []*party) (count int) {
	held := map[*profile.Group]bool{}
	for _, p := range parties {
		held[p.group] = held[p.group] || len(p.calls) > 0
	}
	for i := range run.Groups {
		if g := &run.Groups[i]; len(g.Members) > 1 && len(g.Calls) > 0 && !held[g] {
			count++
		}
	}
	return count
}

func (q *inquiry) index() {
	q.ofRank = make([][]*reading, q.cluster.Ranks())
	for _, set := range q.sets {
		set.settle()
		for _, r := range set.readings {
			for _, rank := range r.ranks() {
				q.ofRank[rank] = append(q.ofRank[rank], r)
			}
		}
	}
	q.findHeadroom()
	for _, server := range q.cluster.All().Layout().Servers() {
		var ranks []int
		for _, place := range server {
			ranks = append(ranks, place.Rank)
		}
		q.servers = append(q.servers, ranks)
	}
}

func (r *reading) ranks() []int {
	if r.link != nil {
		return []int{r.link.From, r.link.To}
	}
	return r.party.ranks
}

// theories lists the faults that an open reading crosses, the simplest first.
func (q *inquiry) theories() (all []*theory) {
	var meshes linkSet
	for _, link := range q.cluster.Describe().Links {
		if link.Per == "pair" {
			meshes |= linkSetOf(link.Link)
		}
	}
	for server, ranks := range q.servers {
		var ofServer linkSet
		for _, rank := range ranks {
			var ofRank linkSet
			peers := map[int]bool{}
			for _, r := range q.ofRank[rank] {
				if !r.open() {
					continue
				}
				ofRank |= r.set.links
				if peer := slices.Max(r.ranks()); r.link != nil && r.set.links&meshes != 0 && peer != rank && !peers[peer] {
					peers[peer], all = true, append(all, &theory{reach: onePair, server: server, ranks: []int{rank, peer}, links: r.set.links})
				}
			}
			for _, link := range ofRank.list() {
				port := slices.DeleteFunc(slices.Clone(ranks), func(other int) bool { return !q.cluster.SharePort(rank, other, link) })
				if !slices.ContainsFunc(all[max(0, len(all)-len(ranks)*int(model.LinkCount)):], func(t *theory) bool {
					return t.reach == onePort && t.links == linkSetOf(link) && t.ranks[0] == port[0]
				}) {
					all = append(all, &theory{reach: onePort, server: server, ranks: port, links: linkSetOf(link)})
				}
			}
			ofServer |= ofRank
		}
		for _, link := range ofServer.list() {
			all = append(all, &theory{reach: oneServer, server: server, ranks: ranks, links: linkSetOf(link)})
		}
		if every := q.cluster.LinkKinds(); ofServer != 0 && len(every) > 1 {
			all = append(all, &theory{reach: oneServer, server: server, ranks: ranks, links: linkSetOf(every...)})
		}
	}
	slices.SortStableFunc(all, func(a, b *theory) int { return cmp.Compare(a.reach, b.reach) })
	return all
}

// expose finds the readings that a theory slows. Those without siblings say nothing for or against it, and
// are of the largest groups, so the search leaves them out.
func (q *inquiry) expose(ctx context.Context, t *theory, alsoLone bool) error {
	t.touched = nil
	seen, place := map[*reading]bool{}, map[*siblings]int{}
	for _, rank := range t.ranks {
		for _, r := range q.ofRank[rank] {
			if seen[r] || r.set.links&t.links == 0 || len(r.set.readings) == 1 && !alsoLone {
				continue
			}
			seen[r] = true
			members := slices.DeleteFunc(slices.Clone(t.ranks), func(rank int) bool { return !slices.Contains(r.ranks(), rank) })
			if t.reach == onePair {
				if len(members) < 2 {
					continue
				}
				members = members[:1] // a mesh is as slow as its slowest link, so one end's links can stand for it
			}
			one := touch{reading: r}
			if r.link == nil {
				var err error
				if one.curve, err = q.curveOf(ctx, r, members, r.set.links&t.links); err != nil {
					return err
				} else if one.curve == nil {
					continue
				}
			}
			if _, known := place[r.set]; !known {
				place[r.set], t.touched = len(t.touched), append(t.touched, nil)
			}
			t.touched[place[r.set]] = append(t.touched[place[r.set]], one)
		}
	}
	return nil
}

// bestTheories gives the theory that fits best with those that fit as well, the simplest first; or none, if no fault helps.
func (q *inquiry) bestTheories(ctx context.Context) ([]*theory, error) {
	const leastGain, asWell = 1, 1.5 // a reading that is four standard deviations off has a misfit of 1.6
	all := q.theories()
	for _, t := range all {
		if err := q.expose(ctx, t, false); err != nil {
			return nil, err
		}
	}
	if err := predict.Each(ctx, len(all), nil, func(_ context.Context, i int) error { all[i].fit(); return nil }); err != nil {
		return nil, err
	}
	all = slices.DeleteFunc(all, func(t *theory) bool { return t.gain < leastGain || len(t.accountsFor()) == 0 })
	if len(all) == 0 {
		return nil, nil
	}
	best := slices.MaxFunc(all, func(a, b *theory) int { return cmp.Compare(a.gain, b.gain) })
	its := map[*reading]bool{}
	for _, r := range best.accountsFor() {
		its[r] = true
	}
	// One that fits as well by accounting for other readings is a second fault, and has its turn later.
	return slices.DeleteFunc(all, func(t *theory) bool {
		if t.gain < best.gain-asWell {
			return true
		}
		own := t.accountsFor()
		return 2*len(slices.DeleteFunc(own, func(r *reading) bool { return !its[r] })) <= len(its)
	}), nil
}

// apply adds a theory's effect to the readings, and gives the time that it costs the rank that loses the most, in a step.
func (q *inquiry) apply(t *theory) model.Time {
	lost := make([]model.Time, q.cluster.Ranks())
	for _, touched := range t.touched {
		set := touched[0].set
		set.common, _ = fitSet(touched, t.slowdown, t.masked)
		for _, one := range touched {
			effect := max(one.effect, one.effectAt(t.slowdown))
			for _, rank := range one.ranks() {
				lost[rank] += one.total * model.Time(1-math.Exp(one.effect-effect))
			}
			if one.effect == 0 && effect > 0 {
				set.slowed = append(set.slowed, one.reading)
			}
			one.effect, one.blamed = effect, one.blamed || effect-set.common > one.excess()/4
		}
	}
	return slices.Max(lost) / model.Time(max(1, q.run.Steps))
}
