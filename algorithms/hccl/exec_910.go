package hccl

import (
	"hcclsim/algorithms"
	"hcclsim/internal/schedule"
	"hcclsim/model"
)

// What only the 910 runs.

// ringsOf910 together load each HCCS pair and each PCIe pair of a full server once in each direction.
func ringsOf910() [][]int {
	return [][]int{
		{0, 1, 2, 6, 5, 4, 7, 3}, {0, 3, 7, 4, 5, 6, 2, 1},
		{0, 2, 3, 1, 5, 7, 6, 4}, {0, 4, 6, 7, 5, 1, 3, 2},
	}
}

func fourRingsOf910() algorithms.Algorithm { return algorithms.Rings("four rings", ringsOf910()) }

func firstRingOf910() algorithms.Algorithm {
	return algorithms.Rings("first of four rings", ringsOf910()[:1])
}

// doublingOf910 pairs the ranks of a full server by their places in the first ring.
func doublingOf910() algorithms.Algorithm {
	return algorithms.InOrder(ringsOf910()[0], algorithms.SummingDoubling())
}

// keepsToOneRing reports whether a reducescatter leaves three of the rings empty. The cores sum in blocks of 32 bytes, so
// rings that split a share of another size could write over each other's ends.
func (q *query) keepsToOneRing(p part) bool {
	const sumBlock = 32
	return q.wiring == fourRings && !q.inline && model.Bytes(p.Share)%sumBlock != 0
}

var summingDoublingAllReduce = executor{
	always: hdr,
	loop: func(q *query, p part) schedule.Schedule {
		doubling := algorithms.SummingDoubling()
		if q.wiring == fourRings {
			doubling = q.parts.ringDoubling()
		}
		return q.staged(p, q.phase(model.AllReduce, doubling, q.flatAxis(), p.Bytes))
	},
}

var directDoublingAllReduce = executor{always: hdr, loop: directDoublingLoop}
