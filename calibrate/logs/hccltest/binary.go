package hccltest

import (
	"math"

	"hcclsim/model"
)

var binaries = [model.OpCount]string{
	model.AllReduce: "all_reduce_test", model.Broadcast: "broadcast_test", model.Reduce: "reduce_test", model.Scatter: "scatter_test",
	model.AllGather: "all_gather_test", model.AllGatherV: "all_gatherv_test",
	model.ReduceScatter: "reduce_scatter_test", model.ReduceScatterV: "reduce_scatterv_test",
	model.AllToAll: "alltoall_test", model.AllToAllV: "alltoallv_test", model.AllToAllVC: "alltoallvc_test",
}

// Binary names the program that measures an op, if there is one.
func Binary(op model.Op) (string, bool) { return binaries[op], binaries[op] != "" }

// alltoallUnit is the number of elements to which the alltoall tests round each peer's share, if it has that many.
const alltoallUnit = 128

// Padding is how many bytes the call moved beyond the row's size, apart from rounding shares to whole elements.
// Every test prints one rank's largest buffer as it was requested, but the alltoall tests may then enlarge it.
// The printed bandwidth, which comes from the true size, tells whether this build did.
func (r Row) Padding(op model.Op, dtype model.DType, ranks int) model.Bytes {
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
