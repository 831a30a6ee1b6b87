package hccl950

import (
	"hcclsim/algorithms/internal/compose"
	"hcclsim/model"
	"hcclsim/topology"
)

// layout is a group as a grid of ranksPerMesh x meshesPerPod x pods. Meshes that hold different numbers
// of the ranks make no grid, and then each rank counts as a mesh.
type layout struct {
	ranksPerMesh, meshesPerPod, pods int

	ranks      int
	levels     int // up to the first network layer that holds all the ranks
	uneven     bool
	fullBoards bool
	uboe       bool
	servers    int // 0 unless the grid has one mesh in every server
}

func layoutOf(group *topology.Group) layout {
	span, physical := topology.ServerShapeOf(group.Product()).Span, group.Layout()
	byMesh := physical.Split(span)
	meshes := byMesh.RanksPerServer()
	l := layout{ranksPerMesh: meshes[0], ranks: group.Ranks(), levels: min(len(meshes), 2), uboe: group.Devices().UBoE}
	if byMesh.SpansSuperpods() {
		l.levels = 3
	}
	if !byMesh.EqualServers() {
		l.ranksPerMesh, l.meshesPerPod, l.pods, l.uneven = 1, l.ranks, 1, true
		return l
	}
	// Unequal superpods are cut into equal parts, and each pair of ranks keeps the best link that it has.
	l.meshesPerPod = compose.GCD(byMesh.ServersPerSuperpod()...)
	l.pods, l.fullBoards = len(meshes)/l.meshesPerPod, l.ranksPerMesh == span
	if len(physical.Servers()) == len(meshes) {
		l.servers = len(meshes)
	}
	return l
}

// axes cuts the grid into that many levels, from the inside. The last takes all that is left.
func (l *layout) axes(levels int) []compose.Axis {
	mesh := compose.Axis{Name: "L0", Size: l.ranksPerMesh, Stride: 1}
	switch levels {
	case 1:
		return []compose.Axis{{Name: "flat", Size: l.ranks, Stride: 1}}
	case 2:
		return []compose.Axis{mesh, {Name: "L1", Size: l.meshesPerPod * l.pods, Stride: l.ranksPerMesh, Via: model.UBClos}}
	default:
		return []compose.Axis{
			mesh,
			{Name: "L1", Size: l.meshesPerPod, Stride: l.ranksPerMesh, Via: model.UBClos},
			{Name: "L2", Size: l.pods, Stride: l.ranksPerMesh * l.meshesPerPod, Via: model.UBClos},
		}
	}
}
