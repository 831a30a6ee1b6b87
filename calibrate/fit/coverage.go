package fit

import (
	"cmp"
	"context"
	"maps"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"hcclsim/internal/lists"
	"hcclsim/model"
)

// heldShare is the share of measurements that a range should hold.
const heldShare = 0.8

// unknownSpread is taken where there are no measurements of a range of sizes at all.
var unknownSpread = model.Spread{Small: 0.35, Large: 0.15}

// coverage records what was measured of each executor, and how well it was predicted when held out.
func (f *fitting) coverage() (model.Spread, []model.Coverage) {
	type executor struct {
		op   model.Op
		name string
	}
	byExecutor, all := map[executor][]int{}, []int{}
	for i, o := range f.observations {
		if o.Call.IsMoEKernel() {
			continue
		}
		key := executor{o.Op.Plain(), o.Run.Executor}
		byExecutor[key] = append(byExecutor[key], i)
		all = append(all, i)
	}
	pooled := f.spread(all, unknownSpread)
	var covered []model.Coverage
	order := func(a, b executor) int { return cmp.Or(cmp.Compare(a.op, b.op), cmp.Compare(a.name, b.name)) }
	for _, key := range slices.SortedFunc(maps.Keys(byExecutor), order) {
		members := byExecutor[key]
		c := model.Coverage{Op: key.op, Executor: key.name, Points: len(members), Spread: f.spread(members, pooled)}
		for _, i := range members {
			o := f.observations[i]
			c.Levels, c.Links = lists.AppendNew(c.Levels, o.Run.Levels()...), lists.AppendNew(c.Links, o.prepared.Links()...)
			c.Timings = lists.AppendNew(c.Timings, o.Timing)
			c.MostRanks, c.Largest = max(c.MostRanks, o.Ranks), max(c.Largest, o.Bytes)
		}
		c.Sweeps, c.Misses = f.sweeps(members), f.misses(members, c.Spread)
		covered = append(covered, c)
	}
	return pooled, covered
}

// findTested lists the costs that were fitted, and those that set a good part of some measured time.
// The latter may only occur in a sum with others, which the measurements then vouch for.
func (f *fitting) findTested(ctx context.Context) error {
	const goodPart = 0.15
	all := f.solver
	if all.free = f.read(); len(all.free) == 0 {
		return nil
	}
	jacobian, err := all.jacobian(ctx, f.best)
	for column, k := range all.free {
		if slices.Contains(f.free, k) || mat.Norm(jacobian.ColView(column), math.Inf(1)) >= goodPart {
			f.tested = append(f.tested, f.parameters[k].Key)
		}
	}
	return err
}

func (f *fitting) spread(members []int, otherwise model.Spread) model.Spread {
	var small, large []float64
	for _, i := range members {
		if f.observations[i].Bytes < model.LargeCall {
			small = append(small, f.unseen[i])
		} else {
			large = append(large, f.unseen[i])
		}
	}
	return model.Spread{Small: shrunk(small, otherwise.Small), Large: shrunk(large, otherwise.Large)}
}

// shrunk is the distance that holds four in five residuals. A few residuals say little, so it is pulled
// towards the distance of a wider set of measurements, which weighs as much as four residuals.
func shrunk(residuals []float64, otherwise float64) float64 {
	const lean, least = 4, 0.01
	if len(residuals) == 0 {
		return otherwise
	}
	trust := float64(len(residuals)) / float64(len(residuals)+lean)
	return math.Pow(max(least, absQuantile(heldShare, residuals)), trust) * math.Pow(otherwise, 1-trust)
}
