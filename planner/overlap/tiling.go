package overlap

import (
	"math"
	"slices"
	"sort"

	"hcclsim/model"
)

// This file predicts how a matmul operator cuts its rows, by the vendor's rule (ops-transformer at 5778144076,
// mc2/common/op_host/op_tiling). The rule has a cost model of its own. That only chooses tiles: no reported time comes from it.

const (
	tilingCyclesPerMicrosecond = 1843.2
	// Contention is the vendor's allowance for a transfer that runs beside compute.
	Contention = 1.15
	mostTiles  = 16
)

// ownTiles is the operator's split: one short tile and several equal long ones. If there is none, why says so.
func (p problem) ownTiles() (tiles []int64, why string) {
	all, short := p.units(), p.shortestTile()
	switch {
	case p.ranks == 1:
		return []int64{all}, "one rank has nothing to send"
	case all < 2*short:
		return []int64{all}, "it has too few rows for two tiles"
	case p.Operator == AllGatherMatmul && p.assumedMatmul(all) >= p.assumedTransfer(all):
		return []int64{all}, "the matmul of the rank's own rows covers the gather"
	}
	transferBound := p.assumedTransfer(all) > p.assumedMatmul(p.allRows())
	rest := all - short
	long := max(short, p.balancedTile(short, transferBound))
	count := min(max(rest/long, 1), p.tileCap()-1)
	long = rest / count / blockRows * blockRows
	tiles = slices.Repeat([]int64{long}, int(count))
	if short = all - count*long; transferBound {
		return slices.Insert(tiles, 0, short), ""
	}
	return append(tiles, short), ""
}

// shortestTile is the fewest rows that keep both the cores and the links busy.
func (p problem) shortestTile() int64 {
	n, k := float64(p.Shape.N), float64(p.Shape.K)
	rows := max(blockRows, float64(64*model.KiB)/float64(p.message(1)))
	switch {
	case p.Operator == MatmulAllReduce:
		cores := float64(p.chip.CubeCores) / 20
		rows = max(rows, 384, cores*(1<<32)/(n*k), 6*cores*(1<<20)/(n*k/1024+n))
	case p.Operator == MatmulReduceScatter && p.ranks > 2:
		rows = max(rows, 10*(1<<30)/(n*k*float64(p.ranks)))
	}
	return int64(math.Ceil(rows/blockRows)) * blockRows
}

// balancedTile is the height at which a long tile's faster half takes as long as the short tile's slower half.
func (p problem) balancedTile(short int64, transferBound bool) int64 {
	matmul := func(units int64) model.Time { return p.assumedMatmul(p.tileRows(units)) }
	faster, target := p.assumedTransfer, matmul(short)
	switch {
	case transferBound:
		faster, target = matmul, p.assumedTransfer(short)
	case p.Operator == AllGatherMatmul && p.ranks > 2:
		target = p.assumedMatmul(p.Shape.M)
	}
	blocks := 1 + sort.Search(int(p.units()/blockRows), func(i int) bool { return faster(int64(i+1)*blockRows) >= target })
	return int64(blocks) * blockRows
}

func (p problem) tileCap() int64 {
	switch {
	case p.Operator == AllGatherMatmul:
		return 8
	case p.Operator == MatmulReduceScatter && p.ranks > 8:
		return 4
	default:
		return mostTiles
	}
}

func (p problem) assumedMatmul(rows int64) model.Time {
	return model.Time(p.matmulCycles(rows) / tilingCyclesPerMicrosecond)
}

func (p problem) assumedTransfer(units int64) model.Time {
	x, ranks := float64(p.message(units))/float64(model.MiB), float64(p.ranks)
	var time float64
	switch {
	case p.family == model.FamilyA3:
		time = curveA3(x) / 2 * (ranks - 1) / ranks / (7.0 / 8) * 0.6
	case p.Operator == MatmulAllReduce:
		time = curveA2(x)
	default:
		time = 4 * curveA2(x) / ranks
	}
	return model.Time(time * Contention * p.transferWeight())
}

// transferWeight is the rule's further allowance where the matmul presses hard on memory.
func (p problem) transferWeight() float64 {
	outOfCache, wide := 1.5, 1.2
	if p.Operator == AllGatherMatmul {
		outOfCache, wide = 3, 1.5
	}
	switch {
	case p.Operator == MatmulAllReduce || p.ranks <= 2:
		return 1
	case p.utilisation(p.allRows()) < bestUtilisation:
		return outOfCache
	case p.Shape.K >= 8192 && p.Shape.N > 5120:
		return wide
	default:
		return 1
	}
}

// curveA2 is the vendor's microseconds for an allreduce of x MiB on 8 ranks.
func curveA2(x float64) float64 {
	switch {
	case x <= 1.0/16:
		return 18
	case x <= 8:
		return -0.9698202*x*x + 27.0622573*x + 14.769
	default:
		return 13.58491263*x + 61.508333
	}
}

// curveA3 is the same for A3.
func curveA3(x float64) float64 {
	if x <= 2 {
		return 250
	}
	return 11.38154641*x + 248.151561
}

// evenTiles cuts the rows into count tiles of whole blocks, as equal as can be. The last takes the odd rows.
func (p problem) evenTiles(count int64) []int64 {
	blocks := p.units() / blockRows
	tiles := make([]int64, count)
	for i := range count {
		tiles[i] = (blocks + count - 1 - i) / count * blockRows
	}
	tiles[count-1] += p.units() % blockRows
	return tiles
}
