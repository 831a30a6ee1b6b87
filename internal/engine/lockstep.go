package engine

import (
	"context"
	"hcclsim/model"
	"math"
	"math/bits"
	"slices"
	"sync"
)

// This file takes contended steps without events while all ranks are in lockstep. A step is even if every rank sends in it, and
// an equal split of each resource leaves all its flows the same rate. Flows that start together then keep that rate, and
// end together. A bottleneck that all share, such as the uplinks, hides a milder fault and pulls late ranks back into lockstep.

// evenness is worked out for a table when ranks first reach it in lockstep.
type evenness struct {
	once sync.Once
	rate model.Rate // the nominal rate of each real flow, or 0 if the table is not even
}

func (m *machine) evenRate(t *table) model.Rate {
	t.even.once.Do(func() {
		if bits.OnesCount32(uint32(t.links)) == 1 && t.size >= m.ranks() {
			t.even.rate = m.splitEvenly(t, m.onDemand.whole(t))
		}
	})
	return t.even.rate
}

func (m *machine) splitEvenly(t *table, r *rows) model.Rate {
	m.splits = zeroed(m.splits, len(m.partition.pooled))
	splits, senders := m.splits, int32(0)
	for i, f := range r.flows {
		if f.src == senders { // rows are in order of sender
			senders++
		}
		k := &t.kinds[f.kind]
		for _, at := range r.routes[i][:k.hops] {
			splits[at] += k.count
		}
	}
	if int(senders) < m.ranks() {
		return 0
	}
	for at, flows := range splits {
		if flows > 0 {
			splits[at] = float64(m.partition.pooled[at].Nominal) / flows
		}
	}
	var common float64
	for i := range r.flows {
		rate := math.MaxFloat64
		for _, at := range t.route(r, i) {
			rate = earlier(rate, splits[at])
		}
		if i == 0 {
			common = rate
		} else if differ(rate, common) {
			return 0
		}
	}
	return model.Rate(common)
}

// evenTime is how long the op at pc takes ranks that enter it together, if it is an even step.
func (m *machine) evenTime(pc int32) (time float64, even bool) {
	if pc == m.stop || m.ops[pc].kind != stepOp || len(m.transfersOf(&m.ops[pc])) != 1 {
		return 0, false
	}
	l := m.transfersOf(&m.ops[pc])[0]
	t := m.tables[l.pattern]
	priced := m.prices.terms[l.firstPrice:][:len(t.kinds)]
	if slices.ContainsFunc(priced, func(other terms) bool { return other != priced[0] }) || m.evenRate(t) == 0 {
		return 0, false
	}
	rate := min(priced[0].cap, m.prices.capacity(Resource{t.kinds[0].path.Link, t.even.rate}))
	return priced[0].wait + priced[0].bytes/rate, true
}

// inLockstep reports whether all the flows of the threads' step, and no others, started at this instant.
// Any other stream has then ended, or waits for these.
func (m *machine) inLockstep(threads []thread) bool {
	first := threads[0]
	step := &m.ops[first.pc]
	if first.seq == idle || step.kind != stepOp {
		return false
	}
	l := &m.transfers[step.firstTransfer]
	if m.live != m.tables[l.pattern].size || m.live < m.ranks() {
		return false
	}
	due := m.now + m.prices.terms[l.firstPrice].wait
	for i := range m.flows {
		f := &m.flows[i]
		isNew := f.state == waiting && f.due == due || f.state == flowing && f.rate == 0 && due == m.now
		if f.state != unused && (!isNew || f.transfer != step.firstTransfer) {
			return false
		}
	}
	return !slices.ContainsFunc(threads, func(t thread) bool { return t.seq != first.seq })
}

// skipEvenSteps runs before an instant's rates are solved. It takes ranks that are in lockstep past all the even steps before them.
func (m *machine) skipEvenSteps(ctx context.Context) error {
	threads := m.threads[m.lastLane:][:m.ranks()]
	if m.engine.options.NoShortcuts || m.tracer != nil || !m.inLockstep(threads) {
		return nil
	}
	pc, seq, began := threads[0].pc, threads[0].seq, m.now+m.skipped
	for time, even := m.evenTime(pc); even; time, even = m.evenTime(pc) {
		m.skipped += time
		m.ledger.reach(m.now+m.skipped, m.ops[pc].phase)
		m.work += uncontendedWork * int64(m.live)
		if pc, seq = pc+1, seq+1; m.work >= m.nextPoll {
			if err := m.poll(ctx, seq); err != nil {
				return err
			}
		}
	}
	if seq == threads[0].seq {
		return nil
	}
	m.evenSteps += seq - threads[0].seq
	for _, id := range m.added {
		m.remove(id, began)
	}
	m.added = m.added[:0]
	m.dropAllFlows()
	m.onDemand.reset(m.Replay)
	m.front.threads = 0
	lane := m.lastLane
	for rank := range threads {
		threads[rank].pending = 0
		m.walk(lane+int32(rank), pc, seq)
	}
	return nil
}
