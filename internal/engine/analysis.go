package engine

import (
	"context"
	"slices"
	"sync"

	"hcclsim/internal/schedule"
)

// analysis is what the engine knows of a list of patterns, whatever their sizes, order and costs.
type analysis struct {
	partition   *partition
	tables      []*table // by pattern
	links       linkSet
	uncontended []bool   // by pattern: see uncontended.go
	allPrivate  bool     // likewise, of the resources
	clashes     sync.Map // from a pair of patterns to whether they share a resource
}

// survey is the first half of an analysis: enough to refuse the patterns before they are compiled.
type survey struct {
	partition     *partition
	flows, widest float64 // see sample
	exhausted     bool    // a deeper fold might succeed
}

// depth is how many hops a fold follows a difference for, beyond its first few readings of the patterns.
type depth int

const (
	shallow depth = 16
	deep    depth = 256
	// deepFrom is the number of steps from which a replay may cost more than a deep fold.
	deepFrom = 64
)

func (e *Engine) survey(ctx context.Context, patterns []routed, hops depth) (_ *survey, err error) {
	s := &survey{partition: e.identity}
	if s.flows, s.widest = e.sample(patterns); s.flows > e.limits.reading {
		return nil, &LimitError{Limit: "distinct transfers", Need: s.flows, Most: e.limits.reading}
	}
	if !e.options.NoShortcuts {
		const readings = 8
		s.partition, s.exhausted, err = e.fold(ctx, patterns, readings*s.flows+float64(hops)*float64(e.network.Ranks()))
	}
	if err != nil {
		return nil, err
	}
	return s, nil
}

// sample estimates, from a few ranks, the flows of all the patterns and of the widest one.
// A rank with nothing to send counts as one, since it must still be asked.
func (e *Engine) sample(patterns []routed) (all, widest float64) {
	ranks := e.network.Ranks()
	if ranks == 0 {
		return 0, 0
	}
	var sends []schedule.Send
	for _, key := range patterns {
		first, end := sendersOf(key.pattern, ranks)
		senders := int(end - first)
		var counts [3]int
		for i := range counts {
			sends = key.pattern.Sends(first+int32((i+1)*senders/4), sends[:0])
			counts[i] = len(sends)
		}
		slices.Sort(counts[:]) // the median, as one of them may be a root
		flows := float64(senders) * float64(max(1, counts[1]))
		all, widest = all+flows, max(widest, flows)
	}
	return all, widest
}

func (e *Engine) compileAll(ctx context.Context, a *analysis, patterns []routed) error {
	c := compiler{network: e.network, partition: a.partition}
	owners := newOwners(len(a.partition.pooled))
	var scratch rows
	room, kinds := e.limits.resident, 0
	for _, key := range patterns {
		if err := ctx.Err(); err != nil {
			return err
		}
		t, r, err := e.tableOf(&c, key, &scratch, room)
		if err != nil {
			return err
		}
		if kinds += len(t.kinds); kinds > maxPrices {
			return tooManyPrices(kinds)
		}
		if t.rows != nil {
			room -= t.size
		}
		a.tables, a.links = append(a.tables, t), a.links|t.links
		if !e.options.NoShortcuts {
			owners.note(t, r)
		}
	}
	a.uncontended = make([]bool, len(patterns))
	if e.options.NoShortcuts {
		return nil
	}
	return a.findUncontended(ctx, &c, owners)
}

// tableOf returns the pattern's table and its rows. The table keeps them if there is room for that
// many; otherwise they are in scratch.
func (e *Engine) tableOf(c *compiler, key routed, scratch *rows, room int) (*table, *rows, error) {
	if !c.partition.folded {
		if t := e.cache.unfolded(key); t != nil && t.size <= room {
			return t, t.rows, nil
		}
	}
	c.compile(key, scratch, e.limits.atOnce)
	if size := len(scratch.flows); size > e.limits.atOnce {
		return nil, nil, e.limits.tooManyAtOnce(float64(size))
	}
	t := c.describe(key, scratch)
	if t.size > room {
		return t, scratch, nil
	}
	t.rows = &rows{flows: slices.Clone(scratch.flows), routes: slices.Clone(scratch.routes)}
	t.pairing = c.pairUp(t)
	e.cache.keep(t, c.partition)
	return t, t.rows, nil
}

// rowsOf returns the table's rows, compiling them into scratch if it did not keep them.
func (c *compiler) rowsOf(t *table, scratch *rows) *rows {
	if t.rows != nil {
		return t.rows
	}
	c.compile(t.key, scratch, t.size)
	return scratch
}
