package workload

import "slices"

// axis is one kind of parallelism.
type axis uint8

const (
	tensorAxis axis = iota
	ulyssesAxis
	ringAxis
	expertAxis
	shardAxis
	dataAxis
	pipelineAxis
)

type dimension struct {
	axis   axis
	degree int
}

// layout numbers ranks as the digits of a mixed-radix number, fastest first.
type layout []dimension

// groups lists the sets of ranks that differ only along the axes.
func (l layout) groups(axes ...axis) [][]int {
	members, firsts, stride := []int{0}, []int{0}, 1
	for _, d := range l {
		if slices.Contains(axes, d.axis) {
			members = repeat(members, d.degree, stride)
		} else {
			firsts = repeat(firsts, d.degree, stride)
		}
		stride *= d.degree
	}
	groups := make([][]int, len(firsts))
	for i, first := range firsts {
		for _, member := range members {
			groups[i] = append(groups[i], first+member)
		}
	}
	return groups
}

func repeat(ranks []int, times, stride int) []int {
	repeated := make([]int, 0, len(ranks)*times)
	for i := range times {
		for _, rank := range ranks {
			repeated = append(repeated, rank+i*stride)
		}
	}
	return repeated
}

// stridedGroups cuts the ranks, a multiple of size x stride, into groups.
func stridedGroups(ranks, size, stride int) [][]int {
	return layout{{tensorAxis, stride}, {dataAxis, size}, {pipelineAxis, ranks / (size * stride)}}.groups(dataAxis)
}
