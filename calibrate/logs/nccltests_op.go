package logs

import (
	"slices"

	"hcclsim/model"
)

// Ops lists the ops that could have printed the run. Older builds name none, but their cells rule most out.
func (r NCCLRun) Ops() []model.Op {
	return slices.DeleteFunc(model.Ops(), func(op model.Op) bool {
		if r.program != "" {
			return ncclPrograms[op] != r.program
		}
		return ncclPrograms[op] == "" || slices.ContainsFunc(r.Rows, func(row NCCLRow) bool { return !row.fits(op, r.Ranks) })
	})
}

func (r NCCLRow) fits(op model.Op, ranks int) bool {
	if ranks == 1 { // one share is the whole buffer, and nothing crosses a bus
		r.shared, r.busFactor = op.Shared(), 0
	}
	// Below this a printed bandwidth has too few digits for a ratio. That of a shared op differs from build to build.
	const leastBandwidth, tolerance = 1, 0.05
	if off := r.busFactor - op.BusFactor(max(ranks, 1)); ranks > 1 && !op.Shared() && r.bandwidth >= leastBandwidth &&
		max(off, -off) > tolerance {
		return false
	}
	neverInPlace := op == model.AllToAll || op == model.SendRecv
	switch {
	case r.rooted != op.Rooted(), r.shared != op.Shared():
		return false
	case r.reduces != op.Reduces() && op != model.SendRecv: // which may print a reduction that it does not make
		return false
	case r.counted && r.checked:
		return r.checkedInPlace != neverInPlace
	default:
		// An old alltoall has a heading for a reduction, over empty cells.
		return r.counted || !op.Shared() || op.Reduces() || op.Rooted() || r.emptyRedop == neverInPlace
	}
}
