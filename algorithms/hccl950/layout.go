package hccl950

import (
	"slices"

	"hcclsim/algorithms/internal/compose"
	"hcclsim/model"
	"hcclsim/topology"
)

// layout is a group as a grid of r ranks in a mesh, s meshes in a superpod and P superpods: N ranks in all.
// Meshes that hold different numbers of the ranks make no grid, and then r is 1.
type layout struct {
	r, s, P, N int
	levels     int // up to the first network layer that holds all the ranks
	uneven     bool
	fullBoards bool
	uboe       bool
	servers    int // 0 unless every server is one mesh with r of the ranks
}

func layoutOf(group *topology.Group) layout {
	span := topology.ServerShapeOf(group.Product()).Span
	var meshes, superpods []int // ranks in each, and meshes in each
	var last topology.Place
	for rank := range group.Ranks() {
		at := group.Place(rank)
		if rank == 0 || at.Superpod != last.Superpod {
			superpods = append(superpods, 0)
		}
		if rank == 0 || at.Server != last.Server || at.Device/span != last.Device/span {
			meshes = append(meshes, 0)
			superpods[len(superpods)-1]++
		}
		meshes[len(meshes)-1]++
		last = at
	}
	l := layout{r: meshes[0], N: group.Ranks(), levels: min(len(meshes), 2), uboe: group.Devices().UBoE}
	if len(superpods) > 1 {
		l.levels = 3
	}
	if slices.Min(meshes) != slices.Max(meshes) {
		l.r, l.s, l.P, l.uneven = 1, l.N, 1, true
		return l
	}
	// Unequal superpods are cut into equal parts, and each pair of ranks keeps the best link that it has.
	l.s = compose.GCD(superpods...)
	l.P, l.fullBoards = len(meshes)/l.s, l.r == span
	if len(group.RanksPerServer()) == len(meshes) {
		l.servers = len(meshes)
	}
	return l
}

// axes cuts the grid into that many levels, from the inside. The last takes all that is left.
func (l *layout) axes(levels int) []compose.Axis {
	mesh := compose.Axis{Name: "L0", Size: l.r, Stride: 1}
	switch levels {
	case 1:
		return []compose.Axis{{Name: "flat", Size: l.N, Stride: 1}}
	case 2:
		return []compose.Axis{mesh, {Name: "L1", Size: l.s * l.P, Stride: l.r, Via: model.UBClos}}
	default:
		return []compose.Axis{
			mesh, {Name: "L1", Size: l.s, Stride: l.r, Via: model.UBClos}, {Name: "L2", Size: l.P, Stride: l.r * l.s, Via: model.UBClos},
		}
	}
}
