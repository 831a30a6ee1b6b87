package calibrate

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"hcclsim/model"
)

// Curve is equal for cases that differ only in their size and in the servers that ran them, and so should take equally long.
func (c *Case) Curve() string {
	call := c.Call
	return fmt.Sprint(call.Op, call.DType, call.Reduction, call.Root, call.ZeroCopy, call.MoE, c.Timing, c.settings.Vars(),
		c.Stride, c.group.Layout().RanksPerServer(), c.group.Layout().ServersPerSuperpod())
}

// SlowSite is some servers, or a log, on which large calls took longer than the same calls elsewhere.
type SlowSite struct {
	Site  string  `json:"site"`
	Ratio float64 `json:"ratio"` // of its times to the others', beyond what the topology explains
}

// slowSites holds like against like, which shows a fault that a prediction's range is wide enough to hide. The worst is first.
func slowSites(cases []Case, points []Comparison) (slow []SlowSite) {
	const leastRatio = 1.1
	type call struct {
		curve string
		bytes model.Bytes
	}
	type run struct{ curve, site string }
	alike := map[call]map[string][]float64{}
	for i := range cases {
		c := &cases[i]
		if c.Bytes < model.LargeCall {
			continue
		}
		key := call{c.Curve(), c.Bytes}
		if alike[key] == nil {
			alike[key] = map[string][]float64{}
		}
		alike[key][c.Site()] = append(alike[key][c.Site()], float64(c.Time/points[i].Predicted))
	}
	ratios := map[run][]float64{}
	for key, sites := range alike {
		var all []float64
		for _, own := range sites {
			all = append(all, Quantile(0.5, own))
		}
		slices.Sort(all)
		for site, own := range sites {
			ratios[run{key.curve, site}] = append(ratios[run{key.curve, site}], Quantile(0.5, own)/all[(len(all)-1)/2])
		}
	}
	worst := map[string]float64{}
	for r, list := range ratios {
		worst[r.site] = max(worst[r.site], Quantile(0.5, list))
	}
	for _, site := range slices.Sorted(maps.Keys(worst)) {
		if worst[site] >= leastRatio {
			slow = append(slow, SlowSite{site, worst[site]})
		}
	}
	slices.SortStableFunc(slow, func(a, b SlowSite) int { return cmp.Compare(b.Ratio, a.Ratio) })
	return slow
}
