package fit

import (
	"context"
	"fmt"
	"math"
	"slices"

	"hcclsim/calibrate"
	"hcclsim/internal/lists"
	"hcclsim/model"
)

// findSlowNICs fits again for each group of ranks over RoCE that is slower than the prior, without the other such groups.
// Healthy groups hold the efficiency up, and the fit of all rows then blames other costs for one that has a slow NIC.
func (f *fitting) findSlowNICs(ctx context.Context) error {
	const slower = 0.1 // as a residual. RoCE sets only a part of the time, so a slow NIC may stay inside the range.
	k := slices.IndexFunc(f.parameters, func(p parameter) bool { return p.IsEfficiency() && p.Link == model.RoCE })
	if !slices.Contains(f.read(), k) || f.shareOfPreset(f.best, k) < leastEfficiency {
		return nil // doubtCosts speaks of it
	}
	overRoCE := func(i int) bool { return slices.Contains(f.observations[i].reads, k) }
	large := slices.DeleteFunc(f.largeCalls(), func(i int) bool { return !overRoCE(i) })
	for _, group := range lists.GroupBy(large, func(i int) string { return groupName(&f.observations[i]) }) {
		if len(group) < fewestRows || calibrate.Quantile(0.5, pick(f.before.residuals, group)) > -slower {
			continue
		}
		alone := f.solver
		alone.free, alone.heldOut = f.read(), make([]bool, len(f.observations))
		for i := range f.observations {
			alone.heldOut[i] = overRoCE(i) && !slices.Contains(group, i)
		}
		x := f.priors()
		x[k] -= math.Ln2
		fitted, err := alone.at(ctx, x)
		if err == nil {
			fitted, err = alone.descend(ctx, fitted, 10)
		}
		if err != nil {
			return err
		}
		if share := f.shareOfPreset(fitted, k); share < leastEfficiency {
			f.slowNICs = append(f.slowNICs, Doubt{fmt.Sprintf("the %d rows %s from %v imply a %s of %s of the preset's",
				len(group), groupName(&f.observations[group[0]]), model.LargeCall, f.parameters[k].Key, model.Percent(share)),
				[]string{slowLink, otherJob}})
		}
	}
	return nil
}

func (f *fitting) shareOfPreset(at point, k int) float64 {
	return math.Exp(at.x[k] - f.parameters[k].preset())
}
