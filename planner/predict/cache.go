package predict

import (
	"context"
	"errors"
	"time"

	"hcclsim/algorithms"
	"hcclsim/internal/engine"
	"hcclsim/internal/input"
	"hcclsim/model"
	"hcclsim/model/env"
)

// Query is one call under one setting.
type Query struct {
	Call     model.Call
	Settings env.Settings
	Release  model.Release // one of Predictor.Releases; zero for the cluster's own
}

// Answer is what the library runs for a query. Its time is known once Cache.Time has had it.
type Answer struct {
	Call model.Call
	Run  algorithms.Run
	*Replay
}

// Replay is shared by all the answers for a call that have the same steps.
type Replay struct {
	// Refusal is an *input.Error: the library refuses the call, or it is too large for the engine.
	Refusal error
	Estimate
	Links []model.Link
	// Varied is the time under each of Predictor.Variants, once Cache.Vary has had it.
	Varied []model.Time
	timed  bool
}

// Alike reports whether two answers are for one call, and have the same steps.
func (a Answer) Alike(other Answer) bool { return a.Replay == other.Replay }

// Timed reports whether the answer has its time.
func (a Answer) Timed() bool { return a.timed && a.Refusal == nil }

// TooLarge tells a call that only the engine refuses from one that the library does.
func (a Answer) TooLarge() bool { return a.Refusal != nil && a.timed }

// FirstRefusal is that of the first answer that has one.
func FirstRefusal(answers []Answer) error {
	for _, a := range answers {
		if a.Refusal != nil {
			return a.Refusal
		}
	}
	return nil
}

// Cache predicts many calls, and replays each distinct run once. Asking is cheap and timing is not, so they
// are two steps: a caller times only the answers that it needs. It is for one goroutine, and uses all the cores.
type Cache struct {
	*Predictor
	timing   model.Timing
	progress Progress
	replays  map[replayKey]*Replay
}

// replayKey tells counts and pairs by their address: they are never changed, and may be millions long.
type replayKey struct {
	op                 model.Op
	bytes              model.Bytes
	dtype              model.DType
	reduction          model.Reduction
	root               int
	zeroCopy, captured bool
	counts             *model.Bytes
	pairs              *model.Pair
	run                string
}

func first[T any](items []T) *T {
	if len(items) == 0 {
		return nil
	}
	return &items[0]
}

// NewCache makes an empty cache. Progress may be nil.
func (p *Predictor) NewCache(timing model.Timing, progress Progress) *Cache {
	return &Cache{p, timing, progress, map[replayKey]*Replay{}}
}

// For makes an empty cache with the same timing, for other ranks.
func (c *Cache) For(p *Predictor) *Cache { return p.NewCache(c.timing, c.progress) }

// Ask says what the library runs, and builds no steps.
func (c *Cache) Ask(q Query) Answer {
	a, call := Answer{Call: q.Call}, q.Call
	var err error
	if a.Run, err = c.RunOn(q.Release, call, q.Settings); err != nil {
		a.Replay = &Replay{Refusal: err}
		return a
	}
	key := replayKey{
		call.Op, call.Bytes, call.DType, call.Reduction, call.Root, call.ZeroCopy, call.Captured, first(call.Counts), first(call.Pairs), a.Run.Key(),
	}
	if c.replays[key] == nil {
		c.replays[key] = &Replay{}
	}
	a.Replay = c.replays[key]
	return a
}

// AskAll asks for each call under one setting.
func (c *Cache) AskAll(calls []model.Call, settings env.Settings) []Answer {
	answers := make([]Answer, len(calls))
	for i, call := range calls {
		answers[i] = c.Ask(Query{Call: call, Settings: settings})
	}
	return answers
}

// Time replays those of the answers that run and have no time yet.
func (c *Cache) Time(ctx context.Context, answers ...Answer) error {
	return c.each(ctx, answers, func(a Answer) bool { return a.timed }, func(ctx context.Context, a Answer, prepared *Prepared) (err error) {
		a.Estimate, err = c.Estimate(ctx, prepared, c.timing)
		a.Links, a.timed = prepared.Links(), err == nil
		return err
	})
}

// Vary replays the answers under each variant of the costs.
func (c *Cache) Vary(ctx context.Context, answers ...Answer) error {
	variants := c.Variants()
	return c.each(ctx, answers, func(a Answer) bool { return a.Varied != nil }, func(ctx context.Context, a Answer, prepared *Prepared) error {
		varied := make([]model.Time, len(variants))
		for i := range variants {
			times, err := prepared.timeVariant(ctx, i, &variants[i], c.timing)
			if err != nil {
				return err
			}
			varied[i] = times.Total
		}
		a.Varied = varied
		return nil
	})
}

// each prepares every distinct answer that runs and is not done, and hands it to work.
func (c *Cache) each(ctx context.Context, answers []Answer, done func(Answer) bool, work func(context.Context, Answer, *Prepared) error) error {
	seen := map[*Replay]bool{}
	var pending []*Answer
	for i := range answers {
		if a := &answers[i]; a.Refusal == nil && !seen[a.Replay] && !done(*a) {
			pending, seen[a.Replay] = append(pending, a), true
		}
	}
	limits := c.workLimits(pending)
	return Each(ctx, len(pending), c.progress, func(ctx context.Context, i int) error {
		a := *pending[i]
		prepared, err := c.prepareWithin(ctx, a.Call, a.Run, limits[a.Call.Op])
		if err == nil {
			err = work(ctx, a, prepared)
		}
		if _, tooLarge := errors.AsType[*input.Error](err); tooLarge {
			a.Refusal, a.timed, err = err, true, nil
		}
		return err
	})
}

// slowWork is the estimated CPU time that all the slow replays of one request may take together.
const slowWork = 2 * time.Minute

// workLimits has the limit of one replay, for each of the answers' ops.
func (c *Cache) workLimits(answers []*Answer) map[model.Op]time.Duration {
	counts, limits := map[model.Op]int{}, map[model.Op]time.Duration{}
	for _, a := range answers {
		counts[a.Call.Op]++
	}
	slow := 0
	for op, count := range counts {
		if c.SlowToReplay(op) {
			slow += count
		} else if limits[op] = engine.MostWork; c.hashes() && c.needsFabric() {
			limits[op] = slowWork / time.Duration(count)
		}
	}
	for op := range counts {
		if limits[op] == 0 {
			limits[op] = slowWork / time.Duration(slow)
		}
	}
	return limits
}

// Differing lists, of two lists of answers for the same calls, the pairs that do not run alike.
func Differing(these, those []Answer) (differing []Answer) {
	for i, a := range these {
		if !a.Alike(those[i]) {
			differing = append(differing, a, those[i])
		}
	}
	return differing
}
