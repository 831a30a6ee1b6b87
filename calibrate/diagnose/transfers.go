package diagnose

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"hcclsim/calibrate"
	"hcclsim/model"
	"hcclsim/scenarios/profile"
	"hcclsim/topology"
)

// party is the ranks that make calls together: a group, or a sender with its receiver.
type party struct {
	group *profile.Group
	ranks []int  // ascending
	shape string // equal for parties that lie alike over packages, servers, leaves and superpods
	calls []timedCall
}

// timedCall is a call with its transfer: its duration on the member that waited least.
type timedCall struct {
	op       model.Op
	dtype    model.DType
	size     model.Bytes
	transfer model.Time
}

// reading is the typical transfer of one party's like calls, or the rate of one link of a group's matrix.
type reading struct {
	party *party
	link  *profile.Link // nil for calls
	set   *siblings
	took  model.Time // the median call; on a link, the time for a GiB
	raw   model.Time // the median call, without scaling to the set's size
	total model.Time // of all the calls
	count int
	noise float64 // of one call, as a standard deviation of the logarithm

	// These are logarithms of ratios of times.
	ratio  float64 // to the prediction
	effect float64 // what the faults found so far add
	sigma  float64 // by how much a healthy reading may miss its siblings' level
	blamed bool    // a fault that was found slows it, so what is left over is no reason for another
}

// siblings are readings that should be equal. They are each other's controls: an error of the model, or a cluster
// that is evenly off its preset, moves them all.
type siblings struct {
	readings []*reading
	call     model.Call
	matrix   bool
	unsized  bool // the profile has no size, and the call's is the one that the model would take as long for
	links    linkSet
	crowded  bool       // the parties slow each other
	level    float64    // the ratio of the healthy ones
	common   float64    // the effect that all of them have, which is part of the level
	headroom float64    // the most of the level that may be the work of faults
	slowed   []*reading // by the faults found so far
	curves   map[exposure]curve
}

func (s *siblings) total() (sum model.Time) {
	for _, r := range s.readings {
		sum += r.total
	}
	return sum
}

// excess is how much slower the reading is than its healthy siblings.
func (r *reading) excess() float64 { return r.ratio - r.set.level }

// open reports whether the reading is clearly slow, with no fault to account for it.
func (r *reading) open() bool {
	const jitter = 20 * model.Microsecond // of launches, which says nothing of a link's rate
	least := 1.13
	switch {
	case r.took*model.Time(1-math.Exp(-r.excess())) < jitter:
		return false
	case r.link != nil || r.set.call.Op.TakesCounts(): // links wait for each other, and uneven shares differ from group to group
		least = 1.3
	case len(r.set.readings) < 4: // the level is itself uncertain
		least = 1.16
	}
	return !r.blamed && r.excess() > max(math.Log(least), 4*r.sigma)
}

// partiesOf sorts the calls whose transfer is known by who makes them. A rooted call has no such transfer,
// as some members are done before others start, and a batch of messages waits for several peers.
func partiesOf(run *profile.Run, cluster *topology.Cluster) (parties []*party) {
	span, fabric := topology.ServerShapeOf(cluster.Product()).Span, cluster.Describe().Fabric
	for i := range run.Groups {
		g := &run.Groups[i]
		add := func(ranks []int) *party {
			p := &party{group: g, ranks: slices.Sorted(slices.Values(ranks))}
			p.shape, parties = shapeOfRanks(cluster.All(), p.ranks, span, fabric), append(parties, p)
			return p
		}
		if len(g.Members) < 2 || slices.Min(g.Members) < 0 || slices.Max(g.Members) >= cluster.Ranks() {
			continue
		}
		whole, pairs := add(g.Members), map[[2]int]*party{}
		for _, call := range g.Calls {
			transfer, recorded := transferOf(call)
			timed := timedCall{call.Op, call.DType, call.Size, transfer}
			switch {
			case transfer <= 0:
			case call.Op == model.SendRecv && recorded == 2:
				pair := endsOfMessage(g, call)
				if pairs[pair] == nil {
					pairs[pair] = add(pair[:])
				}
				pairs[pair].calls = append(pairs[pair].calls, timed)
			case synchronises(call.Op) && 4*recorded >= 3*len(g.Members): // with fewer, the last to come is often missing
				whole.calls = append(whole.calls, timed)
			}
		}
	}
	return parties
}

func endsOfMessage(g *profile.Group, call profile.Call) (pair [2]int) {
	for i, span := range call.Spans {
		if span.Duration > 0 {
			pair = [2]int{pair[1], g.Members[i]}
		}
	}
	return pair
}

// shapeOfRanks has a letter for each step from one rank to the next, which says what border it crosses.
func shapeOfRanks(all *topology.Group, ranks []int, span int, fabric *topology.FabricDescription) string {
	var shape []byte
	for i := 1; i < len(ranks); i++ {
		a, b := all.Place(ranks[i-1]), all.Place(ranks[i])
		if fabric != nil && fabric.Blocks() && a.Server/fabric.ServersPerLeaf != b.Server/fabric.ServersPerLeaf {
			shape = append(shape, 'l')
		}
		switch {
		case a.Superpod != b.Superpod:
			shape = append(shape, 'p')
		case a.Server != b.Server:
			shape = append(shape, 's')
		case a.Device/span != b.Device/span:
			shape = append(shape, 'd')
		default:
			shape = append(shape, '-')
		}
	}
	return string(shape)
}

// callKind is what sibling readings of calls have in common.
type callKind struct {
	shape  string
	op     model.Op
	dtype  model.DType
	size   model.Bytes
	family string     // of calls without a size: the parties that make the same calls
	length model.Time // and about how long these take
}

// sample is the transfers of a party's calls of one kind, each scaled to the kind's size or length.
type sample struct {
	party     *party
	logs, raw []float64
	total     model.Time
}

// samples keeps kinds and parties in the order in which they came, so that the result does not depend on a map's.
type samples struct {
	kinds []callKind
	of    map[callKind][]*sample
}

// add takes all of one party's calls of a kind before another's.
func (s *samples) add(kind callKind, p *party, transfer model.Time, scale float64) {
	list := s.of[kind]
	if len(list) == 0 {
		s.kinds = append(s.kinds, kind)
	}
	if len(list) == 0 || list[len(list)-1].party != p {
		list = append(list, &sample{party: p})
		s.of[kind] = list
	}
	last := list[len(list)-1]
	last.logs, last.total = append(last.logs, math.Log(float64(transfer)*scale)), last.total+transfer
	last.raw = append(last.raw, float64(transfer))
}

// nearestStep rounds to a power of the square root of two.
func nearestStep(value float64) float64 { return math.Exp2(math.Round(2*math.Log2(value)) / 2) }

// addSized keeps sizes apart, unless they vary from call to call.
func (s *samples) addSized(p *party) {
	const mostSizes = 32
	var sizes [model.OpCount]map[model.Bytes]bool
	for _, c := range p.calls {
		if sizes[c.op] == nil {
			sizes[c.op] = map[model.Bytes]bool{}
		}
		sizes[c.op][c.size] = true
	}
	for _, c := range p.calls {
		if c.size <= 0 {
			continue
		}
		size := c.size
		if size >= model.MiB && (c.op.TakesCounts() || len(sizes[c.op]) > mostSizes) {
			size = model.Bytes(nearestStep(float64(size))).RoundUp(model.Bytes(512 * len(p.ranks)))
		}
		s.add(callKind{shape: p.shape, op: c.op, dtype: c.dtype, size: size}, p, c.transfer, float64(size)/float64(c.size))
	}
}

// addUnsized holds each call without a size against the same call of the other parties of a family.
func (s *samples) addUnsized(family string, parties []*party) {
	typical, transfers := make([]float64, len(parties[0].calls)), make([]float64, len(parties))
	for i := range typical {
		for k, p := range parties {
			transfers[k] = float64(p.calls[i].transfer)
		}
		typical[i] = calibrate.Quantile(0.25, transfers)
	}
	for _, p := range parties {
		for i, c := range p.calls {
			if length := nearestStep(typical[i]); c.size <= 0 {
				s.add(callKind{shape: p.shape, op: c.op, dtype: c.dtype, family: family, length: model.Time(length)}, p, c.transfer, length/typical[i])
			}
		}
	}
}

// familyOf is equal for parties whose calls can be taken to have the same sizes. Pipeline stages have gradients of
// different sizes, so parties that span servers must have moved as many bytes, or else span the same servers.
func familyOf(p *party, all *topology.Group) string {
	ops := make([]byte, len(p.calls))
	for i, c := range p.calls {
		ops[i] = byte(c.op)
	}
	var moved model.Bytes
	for _, link := range p.group.Links {
		moved += link.Bytes
	}
	first, last := all.Place(p.ranks[0]).Server, all.Place(p.ranks[len(p.ranks)-1]).Server
	if moved > 0 || first == last {
		first, last = 0, 0
	}
	return fmt.Sprintf("%s %s %.0f %d %d %s", p.group.Label, p.shape, 16*math.Log(float64(moved+1)), first, last, ops)
}

// callSets gives the sets of sibling calls, those that take the most time first.
func callSets(parties []*party, all *topology.Group) (sets []*siblings) {
	s := samples{of: map[callKind][]*sample{}}
	var families []string
	members := map[string][]*party{}
	for _, p := range parties {
		s.addSized(p)
		if slices.ContainsFunc(p.calls, func(c timedCall) bool { return c.size <= 0 }) {
			family := familyOf(p, all)
			if members[family] = append(members[family], p); len(members[family]) == 1 {
				families = append(families, family)
			}
		}
	}
	for _, family := range families {
		s.addUnsized(family, members[family])
	}
	for _, kind := range s.kinds {
		set := &siblings{call: model.Call{Op: kind.op, DType: kind.dtype, Bytes: kind.size}, unsized: kind.size == 0, curves: map[exposure]curve{}}
		for _, one := range s.of[kind] {
			set.readings = append(set.readings, one.reading(set))
		}
		sets = append(sets, set)
	}
	slices.SortStableFunc(sets, func(a, b *siblings) int { return cmp.Compare(b.total(), a.total()) })
	return sets
}

func (s *sample) reading(set *siblings) *reading {
	const fewCalls, unknownNoise, quartilesApart = 4, 0.05, 1.349 // the last in standard deviations
	r := &reading{party: s.party, set: set, total: s.total, count: len(s.logs)}
	r.took, r.raw = model.Time(math.Exp(calibrate.Quantile(0.5, s.logs))), model.Time(calibrate.Quantile(0.5, s.raw))
	r.noise = (calibrate.Quantile(0.75, s.logs) - calibrate.Quantile(0.25, s.logs)) / quartilesApart
	if r.count < fewCalls {
		r.noise = max(r.noise, unknownNoise)
	}
	return r
}

// matrixSets holds each link against the others of its kind, in its group and in the groups that lie alike and move as much.
func matrixSets(parties []*party, cluster *topology.Cluster) (sets []*siblings) {
	type family struct {
		label, shape string
		kind         model.Link
		calls        int
		most         float64
	}
	of := map[family]*siblings{}
	for i, p := range parties {
		if i > 0 && p.group == parties[i-1].group { // the whole group comes before its pairs
			continue
		}
		for _, kind := range cluster.LinkKinds() {
			readings, most := p.linkReadings(kind, cluster)
			key := family{p.group.Label, p.shape, kind, len(p.group.Calls), nearestStep(float64(most))}
			for _, r := range readings {
				if of[key] == nil {
					of[key] = &siblings{matrix: true, links: linkSetOf(kind)}
					sets = append(sets, of[key])
				}
				r.set, of[key].readings = of[key], append(of[key].readings, r)
			}
		}
	}
	return slices.DeleteFunc(sets, func(set *siblings) bool { return len(set.readings) < 2 })
}

// linkReadings gives the group's links of a kind, and the most that one carried. Those that carried little are left out,
// since their time is mostly latency.
func (p *party) linkReadings(kind model.Link, cluster *topology.Cluster) (readings []*reading, most model.Bytes) {
	for _, link := range p.group.Links {
		if link.Kind == kind {
			most = max(most, link.Bytes)
		}
	}
	for i := range p.group.Links {
		link := &p.group.Links[i]
		if link.Kind != kind || link.From == link.To || link.Time <= 0 || link.Bytes < max(model.MiB, most/16) || !p.has(link.From) || !p.has(link.To) {
			continue
		}
		r := &reading{party: p, link: link, count: 1, noise: 0.035, took: model.RateOf(link.Bytes, link.Time).TimeFor(model.GiB)}
		r.ratio = math.Log(float64(r.took) * min(cluster.Factor(link.From, kind), cluster.Factor(link.To, kind)))
		readings = append(readings, r)
	}
	return readings, most
}

func (p *party) has(rank int) bool {
	_, found := slices.BinarySearch(p.ranks, rank)
	return found
}

// settle finds the level of the healthy readings, and how far one may miss it. It reads the fastest, as a fault may slow most.
func (s *siblings) settle() {
	const floor, ofMedian, enough = 0.02, 1.25, 8 // ofMedian is the error of a median over that of a mean
	var ratios, noises []float64
	for _, r := range s.readings {
		ratios, noises = append(ratios, r.ratio), append(noises, r.noise)
	}
	slices.Sort(ratios)
	noise, spread := calibrate.Quantile(0.5, noises), 0.0
	if len(ratios) >= enough {
		// As of a normal distribution. The upper point is one of the readings, since the next may be a slow one.
		spread = (ratios[(len(ratios)-1)/4] - calibrate.Quantile(0.05, ratios)) / 0.97
	}
	for _, r := range s.readings {
		r.sigma = max(spread, math.Hypot(floor, ofMedian*max(noise, r.noise/2)/math.Sqrt(float64(r.count))))
	}
	limit := ratios[(len(ratios)-1)/4] + max(0.08, 3*spread)
	s.level = calibrate.Quantile(0.5, slices.DeleteFunc(ratios, func(ratio float64) bool { return ratio > limit }))
}
