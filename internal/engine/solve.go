package engine

import "math"

// solver keeps flows at their max-min fair rates, solving only where they change.
//
// Rates are max-min fair exactly when they fit, and every flow is at its cap or has a bottleneck: a
// full resource on which no flow is faster. So it is enough to solve the new flows and those whose
// bottleneck gained or lost one, with all others held fixed; then to add every fixed flow that now
// breaks the rule, and solve again until none does.
type solver struct {
	flows     []flow
	resources []resource

	added   []int32 // flows, since the last solve
	dirty   []int32 // resources that gained or lost a flow
	claims  []claim
	open    []int32 // claims that have no rate yet
	touched []int32 // resources with claims
	changes []rateChange

	claimsFilled int64 // by the last solve
}

// flow is a transfer under way. It stands for weight real ones, each at rate.
type flow struct {
	rate, weight float64
	bottleneck   int32 // a resource, or atCap
	hops         uint8
	state        flowState
	claimed      bool // its rate is being solved
	route        hopList
	places       hopList // in each resource's flows
	cap          float64

	due, bytes float64 // the time of its next event; its size
	src, dst   int32   // threads
	leg, index int32   // which transfer it is
}

const atCap = -1

type resource struct {
	flows    []use
	capacity float64
	freeAt   float64 // when a flow last left it
	dirty    bool

	// The rest has a meaning only while it has claims.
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
	flow, limitedBy, bottleneck int32
	hops                        int32
	shared                      hopList
	weight, limit, rate         float64
}

type rateChange struct {
	flow int32
	rate float64
}

func (s *solver) reset(resources int) {
	s.resources = resized(s.resources, resources)
	for i := range s.resources {
		s.resources[i] = resource{flows: s.resources[i].flows[:0]}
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
	s.changes, s.claimsFilled = s.changes[:0], 0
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
		s.settle(c.flow, c.rate, c.bottleneck)
	}
	for _, at := range s.touched {
		s.resources[at].claims, s.resources[at].claimWeight = 0, 0
	}
	s.claims, s.touched = s.claims[:0], s.touched[:0]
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
	var shared hopList
	var hops int32
	for _, at := range f.route[:f.hops] {
		r := &s.resources[at]
		if len(r.flows) == 1 {
			if r.capacity < limit*f.weight {
				limit, limitedBy = r.capacity/f.weight, at
			}
			continue
		}
		if r.claims == 0 {
			s.touched = append(s.touched, at)
		}
		r.claims++
		r.claimWeight += f.weight
		shared[hops] = at
		hops++
	}
	if hops == 0 {
		s.settle(id, limit, limitedBy)
		return
	}
	f.claimed = true
	s.claims = append(s.claims, claim{flow: id, limitedBy: limitedBy, hops: hops, shared: shared, weight: f.weight, limit: limit})
}

// fill shares among the claims what the fixed flows leave. A resource's level only rises as claims
// close, so each round can close those of every resource that is the tightest for all its claims.
func (s *solver) fill() {
	for _, at := range s.touched {
		s.subtractFixed(at)
	}
	s.open = resized(s.open, len(s.claims))
	for i := range s.open {
		s.open[i] = int32(i)
	}
	for open := s.open; len(open) > 0; open = s.closeClaims(open) {
		s.claimsFilled += int64(len(open))
		for _, at := range s.touched {
			if r := &s.resources[at]; r.openWeight > 0 {
				r.level, r.blocked = max(r.spare, 0)/r.openWeight, false
			}
		}
		for _, i := range open {
			s.offer(&s.claims[i])
		}
	}
}

func (s *solver) subtractFixed(at int32) {
	r := &s.resources[at]
	used, fastest, holds := 0.0, 0.0, false
	if int(r.claims) < len(r.flows) {
		for _, u := range r.flows {
			if f := &s.flows[u.flow()]; !f.claimed {
				used += f.rate * f.weight
				holds = holds || f.bottleneck == at
				if f.rate > fastest {
					fastest = f.rate
				}
			}
		}
	}
	r.spare, r.openWeight = r.capacity-used, r.claimWeight
	r.fastestFixed, r.holdsFixed, r.changed, r.slowestHeld = fastest, holds, false, math.MaxFloat64
}

// offer gives a claim the lowest level on its route, and blocks the resources that offer more.
func (s *solver) offer(c *claim) {
	rate, bottleneck := c.limit, c.limitedBy
	for _, at := range c.shared[:c.hops] {
		if level := s.resources[at].level; level < rate {
			rate, bottleneck = level, at
		}
	}
	c.rate, c.bottleneck = rate, bottleneck
	for _, at := range c.shared[:c.hops] {
		if r := &s.resources[at]; r.level > rate*(1+tolerance) {
			r.blocked = true
		}
	}
}

// closeClaims makes final the offers that cannot rise, and returns the claims that stay open.
func (s *solver) closeClaims(open []int32) []int32 {
	still := open[:0]
	for _, i := range open {
		c := &s.claims[i]
		if c.bottleneck != c.limitedBy {
			r := &s.resources[c.bottleneck]
			if r.blocked {
				still = append(still, i)
				continue
			}
			if c.rate < r.slowestHeld {
				r.slowestHeld = c.rate
			}
		}
		changed := differ(c.rate, s.flows[c.flow].rate)
		for _, at := range c.shared[:c.hops] {
			r := &s.resources[at]
			r.spare -= c.rate * c.weight
			r.openWeight -= c.weight
			r.changed = r.changed || changed
		}
	}
	return still
}

// widen claims the fixed flows that outrun a claim on its bottleneck, or whose own saw a rate change.
func (s *solver) widen() {
	for _, at := range s.touched {
		r := &s.resources[at]
		tooFast := r.slowestHeld * (1 + tolerance)
		if r.fastestFixed <= tooFast && (!r.changed || !r.holdsFixed) {
			continue
		}
		for _, u := range r.flows {
			if f := &s.flows[u.flow()]; !f.claimed && (f.rate > tooFast || r.changed && f.bottleneck == at) {
				s.claim(u.flow())
			}
		}
	}
}
