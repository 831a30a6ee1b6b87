package overlap

import (
	"hcclsim/model"
	"hcclsim/topology"
)

// problem is a request that the operator accepts, on its hardware.
//
// Work is counted in units, of which a tile has a whole number: the elements of one rank's input for
// AllGatherAdd, the rows of the result for MatmulAllReduce, and the rows of one rank's share for the others.
type problem struct {
	Request
	family model.Family
	chip   topology.Chip
	ranks  int64
}

// What a core does in a cycle, in 16-bit floating point.
const (
	cubeMultiplyAdds = 4096
	vectorOperations = 256
)

// The block of a matmul's result that one cube core works on.
const (
	blockRows    = 128
	blockColumns = 256
)

// bestUtilisation is the share of the cube cores' peak that a matmul reaches when its inputs stay in cache.
const bestUtilisation = 0.85

func ceilDiv(a, b int64) int64 { return (a + b - 1) / b }

func (p problem) units() int64 {
	switch p.Operator {
	case AllGatherAdd:
		return p.Shape.M * p.Shape.K
	case MatmulReduceScatter:
		return p.Shape.M / p.ranks
	default:
		return p.Shape.M
	}
}

// message is the collective's largest buffer for a tile: the whole gathered or unscattered one.
func (p problem) message(units int64) model.Bytes {
	perUnit := [...]int64{
		AllGatherAdd: p.ranks, AllGatherMatmul: p.ranks * p.Shape.K, MatmulReduceScatter: p.ranks * p.Shape.N, MatmulAllReduce: p.Shape.N,
	}[p.Operator]
	return model.Bytes(units*perUnit) * p.DType.Size()
}

func (p problem) call(units int64) model.Call {
	return model.Call{Op: operators[p.Operator].collective, Bytes: p.message(units), DType: p.DType}
}

// allRows is the height of the unfused matmul.
func (p problem) allRows() int64 {
	if p.Operator == AllGatherMatmul {
		return p.ranks * p.Shape.M
	}
	return p.Shape.M
}

// tileRows is the height of a tile's matmul. AllGatherMatmul multiplies the rank's own rows apart.
func (p problem) tileRows(units int64) int64 {
	switch p.Operator {
	case AllGatherMatmul:
		return units * (p.ranks - 1)
	case MatmulReduceScatter:
		return units * p.ranks
	default:
		return units
	}
}

// utilisation is the share of the cube cores' peak that a matmul of this height reaches, by the vendor's model.
// The cache is judged by the whole operator's inputs, so that cutting them up is never credited with a faster matmul.
func (p problem) utilisation(rows int64) float64 {
	share := bestUtilisation
	switch inputs := model.Bytes((p.allRows()+p.Shape.N)*p.Shape.K) * p.DType.Size(); {
	case inputs > 192*model.MiB:
		share = 0.65
	case inputs > 128*model.MiB:
		share = 0.75
	}
	blocks := ceilDiv(rows, blockRows) * ceilDiv(p.Shape.N, blockColumns)
	return share * min(1, float64(blocks)/float64(p.chip.CubeCores))
}

func (p problem) matmulCycles(rows int64) float64 {
	work := float64(max(rows, blockRows)) * float64(p.Shape.N) * float64(p.Shape.K)
	return work / (cubeMultiplyAdds * float64(p.chip.CubeCores) * p.utilisation(rows))
}

// matmulTime is the time of a matmul of this height. A measured time of the whole one sets the scale.
func (p problem) matmulTime(rows int64) model.Time {
	if p.MatmulTime > 0 {
		return p.MatmulTime * model.Time(p.matmulCycles(rows)/p.matmulCycles(p.allRows()))
	}
	return model.Time(p.matmulCycles(rows) / float64(p.chip.ClockMHz))
}

// addTime is what the vector cores need to add two tensors of this size, were memory no limit.
func (p problem) addTime(size model.Bytes) model.Time {
	return model.Time(float64(size/model.FP16.Size()) / float64(vectorOperations*p.chip.VectorCores*p.chip.ClockMHz))
}
