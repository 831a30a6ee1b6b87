package fit

import (
	"maps"
	"slices"

	"hcclsim/internal/lists"
	"hcclsim/model"
)

// kernelCoverage records what was measured of each MoE kernel, and how well it was predicted when held out.
func (f *fitting) kernelCoverage() []model.KernelCoverage {
	byKernel, unseen, all := map[string]model.KernelCoverage{}, map[string][]float64{}, []float64{}
	for i, o := range f.observations {
		if !o.Call.IsMoEKernel() {
			continue
		}
		name := o.Run.Executor
		c, known := byKernel[name]
		if !known {
			c = model.KernelCoverage{Kernel: name, FewestRanks: o.Ranks, Smallest: o.Bytes}
		}
		c.Points, c.Links = c.Points+1, lists.AppendNew(c.Links, o.prepared.Links()...)
		c.FewestRanks, c.MostRanks = min(c.FewestRanks, o.Ranks), max(c.MostRanks, o.Ranks)
		c.Smallest, c.Largest = min(c.Smallest, o.Bytes), max(c.Largest, o.Bytes)
		byKernel[name], unseen[name], all = c, append(unseen[name], f.unseen[i]), append(all, f.unseen[i])
	}
	var covered []model.KernelCoverage
	for _, name := range slices.Sorted(maps.Keys(byKernel)) {
		c := byKernel[name]
		c.Spread = shrunk(unseen[name], shrunk(all, unknownSpread.Large))
		covered = append(covered, c)
	}
	return covered
}
