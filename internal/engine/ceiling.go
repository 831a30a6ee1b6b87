package engine

import "hcclsim/model"

// Ceiling is a time that a Run cannot exceed, found without one. It is not known where ranks are folded, where
// ranks that may be many steps apart share a resource, or for a cost model that Run would reject.
//
// All ranks have reached the earliest unfinished step, and each of its flows gets at least an equal split of every resource.
func (r *Replay) Ceiling(costModel CostModel) (_ model.Time, known bool) {
	m := r.engine.machines.get(r)
	defer r.engine.machines.put(m)
	if !r.allPrivate || r.partition.folded || m.prices.set(r, costModel) != nil {
		return 0, false
	}
	crowds, total := r.crowding(0, r.end()), 0.0
	for pc := range r.ops {
		step, slowest := &r.ops[pc], 0.0
		for _, l := range r.transfersOf(step) {
			for i, k := range r.tables[l.pattern].kinds {
				crowd, terms := crowds[k.path.Link], m.prices.terms[int(l.firstPrice)+i]
				k.narrowest, k.inflow = k.narrowest/model.Rate(crowd), k.inflow/model.Rate(max(1, crowds[inflowLink]))
				slowest = max(slowest, terms.wait+terms.bytes/m.prices.rateAlone(&k, terms.cap))
			}
		}
		total += r.turnsOf(step) * slowest
	}
	return model.Time(total), true
}

// crowding is, for each kind of link, the most flows that some ops can have on one private resource at once.
func (r *Replay) crowding(from, to int32) (most [model.LinkCount]int) {
	for pc := from; pc < to; pc++ {
		var together [model.LinkCount]int
		o := &r.ops[pc]
		for _, l := range r.transfersOf(o) {
			for link := range model.LinkCount {
				if t := r.tables[l.pattern]; t.links.has(link) {
					together[link] += t.crowd
				}
			}
		}
		if o.kind == forkOp {
			for branch := pc + 1; branch < o.next; branch = r.ops[branch].next {
				for link, crowd := range r.crowding(branch+1, r.ops[branch].next) {
					together[link] += crowd
				}
			}
			pc = o.next - 1
		}
		for link, crowd := range together {
			most[link] = max(most[link], crowd)
		}
	}
	return most
}
