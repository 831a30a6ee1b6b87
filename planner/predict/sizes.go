package predict

import (
	"math/bits"
	"slices"

	"hcclsim/algorithms"
	"hcclsim/model"
)

// FeelsAlignment reports whether a call can be slower for shares that start off the copy engine's boundaries.
func (p *Predictor) FeelsAlignment() bool {
	costs := &p.basis.Costs
	return costs.UnalignedCopy > 0 || costs.UnalignedMesh > 0 || costs.ReduceBeatLink > 0
}

// Padded rounds a size up so that its shares are aligned, as far as their size allows.
func (p *Predictor) Padded(size model.Bytes) model.Bytes {
	ranks := model.Bytes(p.Ranks())
	if size >= 8*ranks*meshAlignment {
		return size.RoundUp(ranks * meshAlignment)
	}
	return size.RoundUp(ranks * copyAlignment)
}

// EvenSize is the largest size up to a power of two that gives each of so many ranks a power of two. Frameworks
// pad their buffers, so on 48 ranks 768 MiB says more of a cluster than 1 GiB does, whose shares are unaligned.
func EvenSize(size model.Bytes, ranks int) model.Bytes {
	odd := uint(ranks) >> bits.TrailingZeros(uint(ranks))
	return max(1, size>>bits.Len(odd-1)) * model.Bytes(odd)
}

// EvenSizes gives each size its EvenSize.
func EvenSizes(sizes []model.Bytes, ranks int) []model.Bytes {
	even := make([]model.Bytes, len(sizes))
	for i, size := range sizes {
		even[i] = EvenSize(size, ranks)
	}
	return slices.Compact(even)
}

// Rule is the row of the library's table that a call falls under.
type Rule struct {
	choice algorithms.Choice
	reason string
}

// RuleOf is equal for the sizes that the library treats alike.
func RuleOf(run algorithms.Run) Rule {
	if run.Driver == model.GPUDriver { // NCCL's reason holds its estimate, which differs at every size
		run.Reason = ""
	}
	return Rule{run.Choice, run.Reason}
}

// Edges finds, between neighbouring sizes of different kinds, the last size of each kind. The sizes rise.
// A kind that begins and ends between two sizes of one other kind is missed.
func Edges[K comparable](sizes []model.Bytes, kindOf func(model.Bytes) K) []model.Bytes {
	var edges []model.Bytes
	var between func(low, high model.Bytes, below, above K)
	between = func(low, high model.Bytes, below, above K) {
		switch middle := low + (high-low)/2; {
		case below == above:
		case middle == low:
			edges = append(edges, low)
		default:
			kind := kindOf(middle)
			between(low, middle, below, kind)
			between(middle, high, kind, above)
		}
	}
	kinds := make([]K, len(sizes))
	for i, size := range sizes {
		if kinds[i] = kindOf(size); i > 0 {
			between(sizes[i-1], size, kinds[i-1], kinds[i])
		}
	}
	return slices.Compact(edges)
}
