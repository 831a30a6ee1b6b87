package fit

import (
	"cmp"
	"math"
	"slices"

	"hcclsim/internal/lists"
	"hcclsim/model"
)

// sweeps lists the sizes that the members, which share an executor, have on each group.
func (f *fitting) sweeps(members []int) []model.Sweep {
	var sweeps []model.Sweep
	for _, i := range members {
		o := f.observations[i]
		links := o.prepared.Links()
		at := slices.IndexFunc(sweeps, func(s model.Sweep) bool { return s.Ranks == o.Ranks && slices.Equal(s.Links, links) })
		if at < 0 {
			at, sweeps = len(sweeps), append(sweeps, model.Sweep{Ranks: o.Ranks, Links: links, From: o.Bytes})
		}
		sweeps[at].From, sweeps[at].To = min(sweeps[at].From, o.Bytes), max(sweeps[at].To, o.Bytes)
	}
	slices.SortStableFunc(sweeps, func(a, b model.Sweep) int { return cmp.Compare(a.Ranks, b.Ranks) })
	return sweeps
}

// misses finds where the fit stays wrong about the members, which share an executor.
func (f *fitting) misses(members []int, spread model.Spread) []model.Miss {
	type curve struct {
		ranks  int
		timing model.Timing
		file   string
	}
	var misses []model.Miss
	for _, points := range lists.GroupBy(members, func(i int) curve {
		o := f.observations[i]
		return curve{o.Ranks, o.Timing, o.File}
	}) {
		slices.SortStableFunc(points, func(a, b int) int { return cmp.Compare(f.observations[a].Bytes, f.observations[b].Bytes) })
		for _, sign := range [...]float64{1, -1} {
			for _, stretch := range f.stretches(points, sign, spread) {
				misses = append(misses, f.missOf(stretch, sign))
			}
		}
	}
	return misses
}

// stretches are the parts of a curve whose residuals are far off with the given sign. One good point does
// not end a stretch, and one bad point does not make one, unless it is all of the curve: that is a spike.
func (f *fitting) stretches(curve []int, sign float64, spread model.Spread) (stretches [][]int) {
	const least, most = 0.15, 0.3 // the misses themselves may have widened the spread
	last := 0
	for at, i := range curve {
		if sign*f.best.residuals[i] <= min(most, max(least, spread.At(f.observations[i].Bytes))) {
			continue
		}
		if len(stretches) == 0 || at > last+2 {
			stretches = append(stretches, nil)
		}
		stretches[len(stretches)-1], last = append(stretches[len(stretches)-1], i), at
	}
	return slices.DeleteFunc(stretches, func(stretch []int) bool { return len(stretch) < min(2, len(curve)) })
}

func (f *fitting) missOf(stretch []int, sign float64) model.Miss {
	const widest = 1000 // that a costs file holds
	first, last := f.observations[stretch[0]], f.observations[stretch[len(stretch)-1]]
	distance := min(math.Log(widest), absQuantile(heldShare, pick(f.best.residuals, stretch)))
	return model.Miss{Ranks: first.Ranks, Timing: first.Timing, From: first.Bytes, To: last.Bytes, Ratio: math.Exp(-sign * distance)}
}

func pick(values []float64, members []int) []float64 {
	picked := make([]float64, len(members))
	for at, i := range members {
		picked[at] = values[i]
	}
	return picked
}
