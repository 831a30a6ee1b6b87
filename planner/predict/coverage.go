package predict

import (
	"context"
	"math"
	"slices"
	"sync"

	"hcclsim/model"
)

// A measurement speaks for calls within these factors of it. They are judgements.
const (
	nearRanks = 2
	nearBytes = 4
	nearMiss  = 1.5 // in size
	// tinyCall is the size below which the bytes no longer matter.
	tinyCall = 8 * model.KiB
	// mostUntested is the share of a time that may rest on costs which no measurement depended on.
	mostUntested = 0.5
)

// coverageOf finds what a fit measured of the call's executor, if that says anything of these links and ranks.
func (p *Predictor) coverageOf(fit *model.Calibration, c *Prepared) *model.Coverage {
	if fit == nil || c.launch.driver == model.NoDriver || c.run.StandIn {
		return nil
	}
	for i := range fit.Covered {
		if covered := &fit.Covered[i]; covered.Op == c.call.Op.Plain() && covered.Executor == c.run.Executor && p.speaksOf(covered, c.Links()) {
			return covered
		}
	}
	return nil
}

// speaksOf holds that two ranks alone say too little of a collective on more.
func (p *Predictor) speaksOf(covered *model.Coverage, links []model.Link) bool {
	return includes(covered.Links, links) && (covered.MostRanks > 2 || p.Ranks() <= 2)
}

// isNear reports whether the call lies among the measurements on its links, or close to them. Its size
// must have been measured on nearly as many ranks or more, and some group must have been nearly as small.
func isNear(covered *model.Coverage, ranks int, size model.Bytes, links []model.Link) bool {
	sweeps := covered.Sweeps
	if len(sweeps) == 0 {
		sweeps = []model.Sweep{{Ranks: min(ranks, covered.MostRanks), Links: covered.Links, To: covered.Largest}}
	}
	var fewEnough, smallEnough, largeEnough bool
	for _, s := range sweeps {
		if !includes(s.Links, links) {
			continue
		}
		fewEnough = fewEnough || s.Ranks <= ranks*nearRanks
		if ranks <= s.Ranks || s.Ranks > 2 && ranks <= s.Ranks*nearRanks {
			smallEnough = smallEnough || s.From/nearBytes <= max(size, tinyCall)
			largeEnough = largeEnough || size/nearBytes <= max(s.To, tinyCall)
		}
	}
	return fewEnough && smallEnough && largeEnough
}

var costTable = sync.OnceValue(model.CostTable)

// untestedShare is how much of a time is set by costs that none of a fit's measurements depended on.
// It replays the call with all of them a little worse.
func (p *Predictor) untestedShare(ctx context.Context, fit *model.Calibration, c *Prepared, times Times, timing model.Timing) (float64, error) {
	const worse = 1.1
	if len(fit.Tested) == 0 || times.Total == 0 {
		return 0, nil
	}
	costs := p.basis.Costs
	for _, cost := range costTable() {
		if !slices.Contains(fit.Tested, cost.Key) {
			cost.Worsen(&costs, worse)
		}
	}
	slower, err := c.Time(ctx, &costs, timing)
	return float64(slower.Total/times.Total-1) / (worse - 1), err
}

// knownMiss is the least and the most that measurements like this call took, over what was predicted for them.
// Both are 1 where the fit recorded no miss.
func knownMiss(covered *model.Coverage, ranks int, size model.Bytes, timing model.Timing) (least, most float64) {
	least, most = 1, 1
	for _, miss := range covered.Misses {
		// What a host adds to small calls says nothing of another timing.
		sameKind := miss.Timing == timing || miss.Timing == model.Device || size >= model.LargeCall
		if sameKind && isNeighbour(covered.Sweeps, miss.Ranks, ranks) && reaches(covered.Sweeps, miss, size) {
			least, most = min(least, miss.Ratio), max(most, miss.Ratio)
		}
	}
	return least, most
}

// isNeighbour reports whether no measured group is of the given ranks, or lies between those and the miss's.
func isNeighbour(sweeps []model.Sweep, missed, ranks int) bool {
	return missed == ranks || !slices.ContainsFunc(sweeps, func(s model.Sweep) bool {
		return s.Ranks != missed && min(missed, ranks) <= s.Ranks && s.Ranks <= max(missed, ranks)
	})
}

// reaches reports whether a miss holds at a size. One that lasts to the end of its sweep goes on beyond it.
func reaches(sweeps []model.Sweep, miss model.Miss, size model.Bytes) bool {
	from, to := 0.0, math.Inf(1)
	for _, s := range sweeps {
		if s.Ranks == miss.Ranks && s.From < miss.From {
			from = float64(miss.From) / nearMiss
		}
		if s.Ranks == miss.Ranks && s.To > miss.To {
			to = float64(miss.To) * nearMiss
		}
	}
	return from <= float64(size) && float64(size) <= to
}
