package engine

import (
	"context"
	"hash/maphash"
	"slices"
	"sync"
)

// cacheBytes is roughly the most that an engine's cache holds. When it is full, it starts afresh.
const cacheBytes = 256 << 20

// cache holds analyses by their list of patterns, and unfolded tables, which all analyses can share.
type cache struct {
	mu       sync.Mutex
	seed     maphash.Seed
	analyses map[uint64]*cachedAnalysis
	tables   map[routed]*table
	bytes    int
}

type cachedAnalysis struct {
	patterns []routed
	sum      uint64
	mu       sync.Mutex // held while analysing, so that others wait rather than repeat the work
	survey   *survey
	analysis *analysis
}

func (e *Engine) analysisOf(ctx context.Context, p *program, hops depth, within limits) (_ *analysis, err error) {
	entry := e.cache.entry(p.patterns, hops)
	entry.mu.Lock()
	defer entry.mu.Unlock()
	if entry.survey == nil {
		if entry.survey, err = e.survey(ctx, p.patterns, hops); err != nil {
			return nil, err
		}
	}
	if entry.survey.exhausted && hops == shallow && p.steps >= deepFrom {
		return e.analysisOf(ctx, p, deep, within)
	}
	if s := entry.survey; !s.partition.folded {
		if err := within.checkUnfolded(s.flows, s.widest); err != nil {
			return nil, err
		}
	}
	if entry.analysis == nil {
		a := &analysis{partition: entry.survey.partition}
		if err := e.compileAll(ctx, a, p.patterns); err != nil {
			return nil, err
		}
		entry.analysis = a
		e.cache.hold(entry)
	}
	return entry.analysis, nil
}

func (c *cache) hash(patterns []routed) uint64 {
	var sum uint64
	for _, key := range patterns {
		sum = mix(sum + maphash.Comparable(c.seed, key))
	}
	return sum
}

func (c *cache) entry(patterns []routed, hops depth) *cachedAnalysis {
	sum := c.hash(patterns) + uint64(hops)
	c.mu.Lock()
	defer c.mu.Unlock()
	entry := c.analyses[sum]
	if entry == nil || !slices.Equal(entry.patterns, patterns) {
		entry = &cachedAnalysis{patterns: patterns, sum: sum}
		c.analyses[sum] = entry
	}
	return entry
}

// hold accounts for a finished analysis, and empties the cache of all else if it is then too full.
func (c *cache) hold(entry *cachedAnalysis) {
	const perPattern, perKind, perMember = 160, 32, 4
	a := entry.analysis
	own, rows := 0, 0
	for _, t := range a.tables {
		own += perPattern + perKind*len(t.kinds)
		rows += rowBytes(t, a.partition)
	}
	if a.partition.folded {
		own += perMember * (len(a.partition.ranks.of) + len(a.partition.resources.of))
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.bytes += own; c.bytes > cacheBytes {
		clear(c.analyses)
		clear(c.tables)
		c.bytes = own + rows
	}
	c.analyses[entry.sum] = entry
}

func rowBytes(t *table, p *partition) int {
	const perFlow, perPairedFlow, perRank = 44, 12, 4
	if t.rows == nil {
		return 0
	}
	if t.pairing != nil {
		return (perFlow+perPairedFlow)*t.size + perRank*p.ranks.count()
	}
	return perFlow*t.size + perRank*p.ranks.count()
}

func (c *cache) unfolded(key routed) *table {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.tables[key]
}

// keep accounts for a table's rows, and offers it to other analyses if it is not folded.
func (c *cache) keep(t *table, p *partition) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.bytes += rowBytes(t, p)
	if !p.folded {
		c.tables[t.key] = t
	}
}

func newCache() *cache {
	return &cache{seed: maphash.MakeSeed(), analyses: map[uint64]*cachedAnalysis{}, tables: map[routed]*table{}}
}
