package engine

import (
	"cmp"
	"context"
	"errors"
	"math"
	"slices"

	"hcclsim/model"
)

// Watch says what a trace follows, and bounds it.
type Watch struct {
	Ranks        []int
	LinksPerKind int // the busiest resources of each kind of link
	Records      int // the trace stops early, once it holds this many steps and samples
}

// Trace is a replay as some ranks and resources saw it.
type Trace struct {
	Steps    [][]Step // by watched rank, in the order in which they ended
	Links    []LinkUse
	End      model.Time
	Complete bool // it reaches the end of the call
}

// Step lasts from when a rank reaches it, so it includes the wait for the peers.
type Step struct {
	Stream   int // 0 is the main one
	Phase    string
	From, To model.Time
}

// LinkUse is the share of a resource's capacity that was in use, from each sample to the next.
type LinkUse struct {
	Link     model.Link
	Resource int32
	Samples  []Sample
}

// Sample is a new level of use.
type Sample struct {
	At    model.Time
	Share float64
}

// tracer records a run on events, in which no loop is skipped. It works on classes.
type tracer struct {
	steps   map[int32][]Step // of the watched rank classes
	entered []float64        // by thread
	watched []int32          // resource classes
	samples [][]Sample       // likewise
	// A record counts once for each watched member of its class.
	rankCopies, resourceCopies map[int32]int
	room                       int
}

var errTraceFull = errors.New("engine: the trace is full")

// traceWork bounds the work of a trace to some seconds.
const traceWork = 400 * pollWork

// Trace replays the schedule on events, and records what is watched.
func (r *Replay) Trace(ctx context.Context, costModel CostModel, watch Watch) (Trace, error) {
	m := r.engine.machines.get(r)
	defer r.engine.machines.put(m)
	if err := m.prices.set(r, costModel); err != nil {
		return Trace{}, err
	}
	m.reset()
	t := &tracer{steps: map[int32][]Step{}, entered: make([]float64, int(r.lanes)*r.ranks()), room: watch.Records}
	t.rankCopies, t.resourceCopies = map[int32]int{}, map[int32]int{}
	for _, rank := range watch.Ranks {
		t.rankCopies[r.partition.ranks.of[rank]]++
	}
	trace := Trace{Links: m.busiestResources(watch.LinksPerKind)}
	for _, link := range trace.Links {
		class := r.partition.resources.of[link.Resource]
		if t.resourceCopies[class]++; t.resourceCopies[class] == 1 {
			t.watched, t.samples = append(t.watched, class), append(t.samples, nil)
		}
	}
	m.tracer = t
	err := m.runEvents(ctx, 0, m.end(), 0)
	m.tracer = nil
	if trace.Complete = err == nil; err != nil && !errors.Is(err, errTraceFull) {
		return Trace{}, err
	}
	trace.End = model.Time(m.ledger.frontier)
	for _, rank := range watch.Ranks {
		trace.Steps = append(trace.Steps, t.steps[r.partition.ranks.of[rank]])
	}
	for i, link := range trace.Links {
		trace.Links[i].Samples = t.samples[slices.Index(t.watched, r.partition.resources.of[link.Resource])]
	}
	return trace, nil
}

// busiestResources picks that many of each kind of link, of those that carry bytes.
func (m *machine) busiestResources(perKind int) []LinkUse {
	busy := make([]float64, len(m.partition.pooled))
	for pc := range m.ops {
		if m.ops[pc].kind == stepOp {
			m.addBytes(&m.ops[pc], busy)
		}
	}
	var used []LinkUse
	for resource, class := range m.partition.resources.of {
		if busy[class] > 0 && m.partition.pooled[class].Link != inflowLink {
			used = append(used, LinkUse{Link: m.partition.pooled[class].Link, Resource: int32(resource)})
		}
	}
	load := func(use LinkUse) float32 { // rounded, so that equal loads keep the resources' order
		class := m.partition.resources.of[use.Resource]
		return float32(busy[class] / float64(m.partition.pooled[class].Nominal))
	}
	slices.SortStableFunc(used, func(a, b LinkUse) int { return cmp.Or(cmp.Compare(a.Link, b.Link), cmp.Compare(load(b), load(a))) })
	var taken [model.LinkCount]int
	return slices.DeleteFunc(used, func(use LinkUse) bool {
		taken[use.Link]++
		return taken[use.Link] > perKind
	})
}

// leave records that a thread ends its step.
func (t *tracer) leave(m *machine, id int32, step *op) {
	rank := m.threads[id].rank
	if copies := t.rankCopies[rank]; copies > 0 {
		t.steps[rank] = append(t.steps[rank], Step{int(id) / m.ranks(), m.phases[step.phase], model.Time(t.entered[id]), model.Time(m.now)})
		t.room -= copies
	}
}

// sample records the resources whose use has changed, once an instant's rates are solved.
func (t *tracer) sample(m *machine) error {
	for i, class := range t.watched {
		resource, share := &m.resources[class], 0.0
		for _, use := range resource.flows {
			f := &m.flows[use.flow()]
			share += f.weight * f.rate / resource.capacity
		}
		m.work += int64(1 + len(resource.flows))
		const visible = 1e-6
		if n := len(t.samples[i]); n == 0 || math.Abs(t.samples[i][n-1].Share-share) > visible {
			t.samples[i] = append(t.samples[i], Sample{model.Time(m.now), min(1, share)})
			t.room -= t.resourceCopies[class]
		}
	}
	if m.live > 0 && (t.room <= 0 || m.work > traceWork) {
		return errTraceFull
	}
	return nil
}
