// Package impact prices a setting on all that it touches: every op, from small sizes to large, and every release
// that the user may be running. Whatever advises a setting, or checks one, asks here.
package impact

import (
	"cmp"
	"context"
	"math"
	"slices"

	"hcclsim/algorithms"
	"hcclsim/model"
	"hcclsim/model/env"
	"hcclsim/planner/predict"
)

// Tolerance is the most by which a setting for a whole job may slow an op that it is not meant for, as a share.
const Tolerance = 0.1

// tie is the share by which two times must differ to count as different.
const tie = 1e-3

// The doubling sizes at which every op is tried.
const (
	Smallest = model.KiB
	Largest  = 4 * model.GiB
)

// Change takes a job from one setting to another.
type Change struct {
	From, To env.Settings
	// Like gives the calls their data type and reduction, and says whether they are captured or zero-copy.
	Like model.Call
}

// Depth says at how many sizes an op is timed. Failures are always looked for at all of them.
type Depth uint8

// The depths.
const (
	// Sampled takes every fourth doubling. It leaves out the alltoalls of a large irregular group, which take seconds each.
	Sampled Depth = iota
	// Thorough takes every doubling, with aligned shares and without, and both sides of each size at which the library changes its manner.
	Thorough
)

// Report is what a change does to the ops.
type Report struct {
	Failures []Failure `json:"failures"`
	// Slowdowns has the worst size of each op that gets slower, the worst op first.
	Slowdowns []Slowdown `json:"slowdowns"`
	// Untimed lists the ops that run differently, and were too large to replay.
	Untimed []model.Op `json:"untimed,omitempty"`
	// Changed lists the ops that run differently at some size.
	Changed []model.Op `json:"-"`
}

// Slowdown is one call before and after a change.
type Slowdown struct {
	Op     model.Op    `json:"op"`
	Bytes  model.Bytes `json:"bytes"`
	Before model.Time  `json:"before_us"`
	After  model.Time  `json:"after_us"`
	Factor float64     `json:"time_ratio"` // After over Before
}

// Harm is the part of the report that bars a change from a whole job, if it is meant for these ops.
func (r Report) Harm(meantFor ...model.Op) Report {
	meant := func(op model.Op) bool { return slices.Contains(meantFor, op) }
	r.Slowdowns = slices.DeleteFunc(slices.Clone(r.Slowdowns), func(s Slowdown) bool { return s.Factor <= 1+Tolerance || meant(s.Op) })
	r.Untimed = slices.DeleteFunc(slices.Clone(r.Untimed), meant)
	return r
}

// Worst keeps the failures, and of the slowdowns only the largest.
func (r Report) Worst() Report {
	r.Slowdowns = r.Slowdowns[:min(1, len(r.Slowdowns))]
	return r
}

// Clean reports whether nothing fails, gets slower or went untimed.
func (r Report) Clean() bool { return len(r.Failures)+len(r.Slowdowns)+len(r.Untimed) == 0 }

// Join adds what the same change does to another group, and keeps the worst slowdown of each op.
func (r Report) Join(other Report) Report {
	joined := Report{Failures: append([]Failure{}, r.Failures...), Slowdowns: []Slowdown{}}
	for _, f := range other.Failures {
		if !slices.ContainsFunc(r.Failures, func(known Failure) bool { return known.Op == f.Op }) {
			joined.Failures = append(joined.Failures, f)
		}
	}
	all := slices.Concat(r.Slowdowns, other.Slowdowns)
	slices.SortStableFunc(all, func(a, b Slowdown) int { return cmp.Compare(b.Factor, a.Factor) })
	for _, s := range all {
		if !slices.ContainsFunc(joined.Slowdowns, func(known Slowdown) bool { return known.Op == s.Op }) {
			joined.Slowdowns = append(joined.Slowdowns, s)
		}
	}
	joined.Untimed = slices.Compact(slices.Sorted(slices.Values(slices.Concat(r.Untimed, other.Untimed))))
	joined.Changed = slices.Compact(slices.Sorted(slices.Values(slices.Concat(r.Changed, other.Changed))))
	return joined
}

// Vet is a thorough Price that stops as soon as it knows the change to be harmful. Its report is whole only if there is no harm.
func Vet(ctx context.Context, cache *predict.Cache, change Change, meantFor ...model.Op) (Report, error) {
	report := Report{Failures: Failures(cache.Predictor, change), Slowdowns: []Slowdown{}}
	for _, depth := range []Depth{Sampled, Thorough} {
		if harm := report.Harm(meantFor...); len(harm.Failures)+len(harm.Slowdowns) > 0 {
			break
		}
		var err error
		if report, err = slowdowns(ctx, cache, change, depth); err != nil {
			return Report{}, err
		}
	}
	return report, nil
}

// Price tries the change on every op.
func Price(ctx context.Context, cache *predict.Cache, change Change, depth Depth) (Report, error) {
	report, err := slowdowns(ctx, cache, change, depth)
	report.Failures = Failures(cache.Predictor, change)
	return report, err
}

func slowdowns(ctx context.Context, cache *predict.Cache, change Change, depth Depth) (Report, error) {
	var found Report
	var pairs []predict.Answer // before, after, before, after
	for _, op := range model.Ops() {
		differing := change.differing(cache, op, depth)
		if len(differing) > 0 && depth == Sampled && cache.SlowToReplay(op) {
			found.Untimed, differing = append(found.Untimed, op), nil
		}
		pairs = append(pairs, differing...)
	}
	if err := cache.Time(ctx, pairs...); err != nil {
		return Report{}, err
	}
	for pair := range slices.Chunk(pairs, 2) {
		before, after := pair[0], pair[1]
		op, factor := after.Call.Op, float64(after.Time/before.Time)
		switch {
		case before.TooLarge() || after.TooLarge():
			found.Untimed = append(found.Untimed, op)
		case factor > 1+tie:
			found.Slowdowns = append(found.Slowdowns, Slowdown{op, after.Call.Bytes, before.Time, after.Time, factor})
		}
		if before.Run.Choice != after.Run.Choice || math.Abs(factor-1) > tie {
			found.Changed = append(found.Changed, op)
		}
	}
	// An extreme size speaks for its op only if no usual one shows the harm.
	extreme := func(s Slowdown) bool { return s.Bytes < Smallest || s.Bytes > Largest }
	usual := slices.DeleteFunc(found.Harm().Slowdowns, extreme)
	found.Slowdowns = slices.DeleteFunc(found.Slowdowns, func(s Slowdown) bool {
		return extreme(s) && slices.ContainsFunc(usual, func(other Slowdown) bool { return other.Op == s.Op })
	})
	return Report{}.Join(found), nil
}

func (c Change) call(op model.Op, size model.Bytes) model.Call {
	return model.Call{Op: op, Bytes: size, DType: c.Like.DType, Reduction: c.Like.Reduction, ZeroCopy: c.Like.ZeroCopy, Captured: c.Like.Captured}
}

// differing lists the op's answers before and after the change, at the sizes at which both run and are not alike.
func (c Change) differing(cache *predict.Cache, op model.Op, depth Depth) (pairs []predict.Answer) {
	ask := func(size model.Bytes) (before, after predict.Answer) {
		call := c.call(op, size)
		return cache.Ask(predict.Query{Call: call, Settings: c.From}), cache.Ask(predict.Query{Call: call, Settings: c.To})
	}
	try := func(sizes []model.Bytes) {
		for _, size := range sizes {
			if before, after := ask(size); before.Refusal == nil && after.Refusal == nil && !before.Alike(after) {
				pairs = append(pairs, before, after)
			}
		}
	}
	if depth == Sampled {
		try(sampledSizes())
		return pairs
	}
	sizes := allSizes()
	if try(sizes); len(pairs) == 0 {
		return nil
	}
	for _, edge := range predict.Edges(sizes, func(size model.Bytes) [2]manner {
		before, after := ask(size)
		return [...]manner{mannerOf(before.Run), mannerOf(after.Run)}
	}) {
		try([]model.Bytes{edge, edge + 1, cache.Padded(edge + 1)})
	}
	if c.From.Buffer() != c.To.Buffer() { // each further piece of a message is a step in its time
		for _, size := range Doublings() {
			try([]model.Bytes{size * 5 / 4, size * 3 / 2, size * 7 / 4})
		}
	}
	if op.Shared() && cache.FeelsAlignment() {
		try(predict.EvenSizes(sizes, cache.Ranks()))
	}
	return pairs
}

// manner is what makes a call's time jump when it changes with the size.
type manner struct {
	predict.Rule
	loops int
}

func mannerOf(run algorithms.Run) manner {
	const manyLoops = 4 // beyond which one more makes little difference
	return manner{predict.RuleOf(run), min(run.Loops, manyLoops)}
}

// Doublings are the sizes from Smallest to Largest.
func Doublings() (sizes []model.Bytes) {
	for size := Smallest; size <= Largest; size *= 2 {
		sizes = append(sizes, size)
	}
	return sizes
}

func allSizes() []model.Bytes {
	return slices.Concat([]model.Bytes{8}, Doublings(), []model.Bytes{4 * Largest})
}

func sampledSizes() []model.Bytes {
	return []model.Bytes{4 * model.KiB, 64 * model.KiB, model.MiB, 16 * model.MiB, 256 * model.MiB, model.GiB}
}
