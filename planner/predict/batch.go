package predict

import (
	"context"
	"slices"

	"hcclsim/model"
)

// Batch is a Cache for calls on several groups, or under several timings. It spreads the replays of all of them
// over the cores together. It is for one goroutine.
type Batch struct {
	caches map[batchKey]*Cache
	owners map[*Replay]*Cache
}

type batchKey struct {
	predictor *Predictor
	timing    model.Timing
}

// NewBatch makes an empty batch.
func NewBatch() *Batch { return &Batch{map[batchKey]*Cache{}, map[*Replay]*Cache{}} }

// Ask is Cache.Ask on the predictor's ranks.
func (b *Batch) Ask(p *Predictor, timing model.Timing, q Query) Answer {
	key := batchKey{p, timing}
	if b.caches[key] == nil {
		b.caches[key] = p.NewCache(timing, nil)
	}
	answer := b.caches[key].Ask(q)
	b.owners[answer.Replay] = b.caches[key]
	return answer
}

// Time is Cache.Time for answers of this batch. Progress may be nil.
func (b *Batch) Time(ctx context.Context, progress Progress, answers ...Answer) error {
	seen := map[*Replay]bool{}
	distinct := slices.DeleteFunc(slices.Clone(answers), func(a Answer) bool {
		repeated := seen[a.Replay]
		seen[a.Replay] = true
		return repeated
	})
	return Each(ctx, len(distinct), progress, func(ctx context.Context, i int) error {
		return b.owners[distinct[i].Replay].Time(ctx, distinct[i])
	})
}
