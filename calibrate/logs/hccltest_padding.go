package logs

import (
	"math"

	"hcclsim/model"
)

// alltoallUnit is the number of elements to which the alltoall tests round each peer's share, if it has that many.
const alltoallUnit = 128

// Padding is how many bytes the call moved beyond the row's size, apart from rounding shares to whole elements.
// Every test prints one rank's largest buffer as it was requested, but the alltoall tests may then enlarge it.
// The printed bandwidth, which comes from the true size, tells whether this build did.
func (r HCCLRow) Padding(op model.Op, dtype model.DType, ranks int) model.Bytes {
	unit := alltoallUnit * dtype.Size() * model.Bytes(ranks)
	if op.Plain() != model.AllToAll || r.Size.RoundUp(dtype.Size()) < unit {
		return 0
	}
	padded, moved := r.Size.RoundUp(unit), float64(r.Bandwidth)*float64(r.Time/model.Second)
	if math.Abs(moved-float64(padded)) < math.Abs(moved-float64(r.Size)) {
		return padded - r.Size
	}
	return 0
}
