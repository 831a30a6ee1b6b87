package engine

import (
	"math"
	"slices"
)

// solver keeps flows at their max-min fair rates, solving only where they change.
//
// Rates are max-min fair exactly when they fit, and every flow is at its cap or has a bottleneck: a
// full resource on which no flow is faster. So it is enough to solve the new flows and those whose
// bottleneck gained or lost one, with all others held fixed; then to add every fixed flow that now
// breaks the rule, and solve again until none does.
type solver struct {
	flows     []activeFlow
	resources []resource

	added   []int32 // flows, since the last solve
	dirty   []int32 // resources that gained or lost a flow
	claims  []claim
	open    []int32 // claims that have no rate yet
	pools   []pool
	changes []rateChange

	claimsFilled int64 // by the last solve
}

// activeFlow is a flow under way. It stands for weight real ones, each at rate.
type activeFlow struct {
	rate, weight float64
	bottleneck   int32 // a resource, or atCap
	hops         uint8
	state        flowState
	claimed      bool // its rate is being solved
	route        hopList
	places       hopList // in each resource's flows
	cap          float64

	due, bytes      float64 // the time of its next event; its size
	src, dst        int32   // threads
	transfer, index int32   // which flow it is
}

const atCap = -1

type resource struct {
	flows    []use
	capacity float64
	freeAt   float64 // when a flow last left it
	pool     int32   // in solver.pools, or noPool
	dirty    bool
}

const noPool = -1

// pool is a resource that is being shared out among claims.
type pool struct {
	resource     int32
	blocked      bool // one of its open claims is held below level elsewhere
	holdsFixed   bool // it is the bottleneck of a fixed flow
	changed      bool // one of its claims has a new rate
	claims       int32
	claimWeight  float64
	spare        float64 // capacity that is left for the open claims
	openWeight   float64
	level        float64 // spare / openWeight
	fastestFixed float64
	slowestHeld  float64 // among the claims whose bottleneck it is
}

// use is a flow on a resource, which is the hop-th of its route.
type use uint32

func useOf(flow int32, hop int) use { return use(flow)*MaxHops + use(hop) }
func (u use) flow() int32           { return int32(u / MaxHops) }
func (u use) hop() int              { return int(u % MaxHops) }

// claim is a flow being solved. Resources that it has to itself only limit it, as its cap does.
type claim struct {
	flow                int32
	limitedBy           int32 // a resource, or atCap
	heldBy              int32 // the pool that gives it less than its limit, or noPool
	hops                int32
	pools               hopList
	weight, limit, rate float64
}

type rateChange struct {
	flow int32
	rate float64
}

func (s *solver) reset(resources int) {
	s.resources = resized(s.resources, resources)
	for i := range s.resources {
		s.resources[i] = resource{flows: s.resources[i].flows[:0], pool: noPool}
	}
	s.added, s.dirty = s.added[:0], s.dirty[:0]
}

// add puts a flow on its route, with no rate as yet. It returns the latest freeAt there.
func (s *solver) add(id int32) (freeAt float64) {
	f := &s.flows[id]
	f.rate, f.bottleneck = 0, atCap
	for hop, at := range f.route[:f.hops] {
		r := &s.resources[at]
		if len(r.flows) > 0 {
			s.soil(at)
		}
		f.places[hop] = int32(len(r.flows))
		r.flows = append(r.flows, useOf(id, hop))
		if r.freeAt > freeAt {
			freeAt = r.freeAt
		}
	}
	s.added = append(s.added, id)
	return freeAt
}

// remove takes a flow that has been solved off its route.
func (s *solver) remove(id int32, now float64) {
	f := &s.flows[id]
	for hop, at := range f.route[:f.hops] {
		r := &s.resources[at]
		last := len(r.flows) - 1
		if last > 0 {
			moved := r.flows[last]
			r.flows[f.places[hop]] = moved
			s.flows[moved.flow()].places[moved.hop()] = f.places[hop]
			s.soil(at)
		}
		r.flows, r.freeAt = r.flows[:last], now
	}
}

func (s *solver) soil(at int32) {
	if r := &s.resources[at]; !r.dirty {
		r.dirty, s.dirty = true, append(s.dirty, at)
	}
}

// solve returns the flows whose rates must change. The caller stores the rates.
func (s *solver) solve() []rateChange {
	s.claims, s.changes, s.claimsFilled = slices.Grow(s.claims, len(s.added)), slices.Grow(s.changes[:0], len(s.added)), 0
	for _, at := range s.dirty {
		r := &s.resources[at]
		r.dirty = false
		for _, u := range r.flows {
			if f := &s.flows[u.flow()]; f.bottleneck == at && !f.claimed {
				s.claim(u.flow())
			}
		}
	}
	for _, id := range s.added {
		s.claim(id)
	}
	s.added, s.dirty = s.added[:0], s.dirty[:0]
	for settled := 0; settled < len(s.claims); {
		settled = len(s.claims)
		s.fill()
		s.widen()
	}
	for i := range s.claims {
		c := &s.claims[i]
		bottleneck := c.limitedBy
		if c.heldBy != noPool {
			bottleneck = s.pools[c.heldBy].resource
		}
		s.settle(c.flow, c.rate, bottleneck)
	}
	for i := range s.pools {
		s.resources[s.pools[i].resource].pool = noPool
	}
	s.claims, s.pools = s.claims[:0], s.pools[:0]
	return s.changes
}

func (s *solver) settle(id int32, rate float64, bottleneck int32) {
	f := &s.flows[id]
	f.claimed, f.bottleneck = false, bottleneck
	if differ(rate, f.rate) {
		s.changes = append(s.changes, rateChange{id, rate})
	}
}

func differ(a, b float64) bool { return math.Abs(a-b) > tolerance*b }

// claim frees a flow's rate. One that shares nothing is settled at once.
func (s *solver) claim(id int32) {
	f := &s.flows[id]
	limit, limitedBy := f.cap, int32(atCap)
	s.claims = append(s.claims, claim{})
	c := &s.claims[len(s.claims)-1]
	for _, at := range f.route[:f.hops] {
		r := &s.resources[at]
		if len(r.flows) == 1 {
			if r.capacity < limit*f.weight {
				limit, limitedBy = r.capacity/f.weight, at
			}
			continue
		}
		if r.pool == noPool {
			r.pool, s.pools = int32(len(s.pools)), append(s.pools, pool{})
			s.pools[r.pool].resource = at
		}
		s.pools[r.pool].claims++
		s.pools[r.pool].claimWeight += f.weight
		c.pools[c.hops] = r.pool
		c.hops++
	}
	if c.hops == 0 {
		s.claims = s.claims[:len(s.claims)-1]
		s.settle(id, limit, limitedBy)
		return
	}
	f.claimed = true
	c.flow, c.weight, c.limit, c.limitedBy = id, f.weight, limit, limitedBy
}

// fill shares among the claims what the fixed flows leave. A pool's level only rises as claims
// close, so each round can close those of every pool that is the tightest for all its claims.
func (s *solver) fill() {
	for i := range s.pools {
		s.subtractFixed(&s.pools[i])
	}
	s.open = resized(s.open, len(s.claims))
	for i := range s.open {
		s.open[i] = int32(i)
	}
	for open := s.open; len(open) > 0; open = s.closeClaims(open) {
		s.claimsFilled += int64(len(open))
		for i := range s.pools {
			if p := &s.pools[i]; p.openWeight > 0 {
				p.level, p.blocked = max(p.spare, 0)/p.openWeight, false
			}
		}
		for _, i := range open {
			s.offer(&s.claims[i])
		}
	}
}

func (s *solver) subtractFixed(p *pool) {
	r := &s.resources[p.resource]
	used, fastest, holds := 0.0, 0.0, false
	if int(p.claims) < len(r.flows) {
		for _, u := range r.flows {
			if f := &s.flows[u.flow()]; !f.claimed {
				used += f.rate * f.weight
				holds = holds || f.bottleneck == p.resource
				if f.rate > fastest {
					fastest = f.rate
				}
			}
		}
	}
	p.spare, p.openWeight = r.capacity-used, p.claimWeight
	p.fastestFixed, p.holdsFixed, p.changed, p.slowestHeld = fastest, holds, false, math.MaxFloat64
}

// offer gives a claim the lowest level on its route, and blocks the pools that offer more.
func (s *solver) offer(c *claim) {
	rate, heldBy := c.limit, int32(noPool)
	for _, i := range c.pools[:c.hops] {
		if level := s.pools[i].level; level < rate {
			rate, heldBy = level, i
		}
	}
	c.rate, c.heldBy = rate, heldBy
	for _, i := range c.pools[:c.hops] {
		if p := &s.pools[i]; p.level > rate*(1+tolerance) {
			p.blocked = true
		}
	}
}

// closeClaims makes final the offers that cannot rise, and returns the claims that stay open.
func (s *solver) closeClaims(open []int32) []int32 {
	still := open[:0]
	for _, id := range open {
		c := &s.claims[id]
		if c.heldBy != noPool {
			p := &s.pools[c.heldBy]
			if p.blocked {
				still = append(still, id)
				continue
			}
			if c.rate < p.slowestHeld {
				p.slowestHeld = c.rate
			}
		}
		changed := differ(c.rate, s.flows[c.flow].rate)
		for _, i := range c.pools[:c.hops] {
			p := &s.pools[i]
			p.spare -= c.rate * c.weight
			p.openWeight -= c.weight
			p.changed = p.changed || changed
		}
	}
	return still
}

// widen claims the fixed flows that outrun a claim on its bottleneck, or whose own saw a rate change.
func (s *solver) widen() {
	for i := range len(s.pools) { // not those that it adds
		p := &s.pools[i]
		at, tooFast, unsettled := p.resource, p.slowestHeld*(1+tolerance), p.changed && p.holdsFixed
		if p.fastestFixed <= tooFast && !unsettled {
			continue
		}
		for _, u := range s.resources[at].flows {
			if f := &s.flows[u.flow()]; !f.claimed && (f.rate > tooFast || unsettled && f.bottleneck == at) {
				s.claim(u.flow())
			}
		}
	}
}
