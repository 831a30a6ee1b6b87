package hccl

import (
	"sync"

	"hcclsim/algorithms"
	"hcclsim/algorithms/internal/compose"
)

// parts holds what schedules refer to by pointer. Building each only once keeps the patterns of all
// sizes and candidates equal, so that the engine analyses them once.
type parts struct {
	pods      func() *algorithms.Superpods
	servers   func() *algorithms.Superpods // every server as a superpod of its own
	ahc       func() algorithms.Algorithm
	ahcBroke  func() algorithms.Algorithm
	fourRings func() algorithms.Algorithm
	nhrV1     algorithms.Algorithm
	seating   compose.Seating
}

func newParts(l *layout) *parts {
	return &parts{
		pods:      sync.OnceValue(func() *algorithms.Superpods { return algorithms.NewSuperpods(l.podRanks) }),
		servers:   sync.OnceValue(func() *algorithms.Superpods { return algorithms.NewSuperpods(l.servers) }),
		ahc:       sync.OnceValue(func() algorithms.Algorithm { return algorithms.AHC(l.pods) }),
		ahcBroke:  sync.OnceValue(func() algorithms.Algorithm { return algorithms.AHCBroke(l.pods) }),
		fourRings: sync.OnceValue(ringsOf910),
		nhrV1:     algorithms.NHRV1(),
	}
}

// ringsOf910 together load each HCCS pair and each PCIe pair of a full server once in each direction.
func ringsOf910() algorithms.Algorithm {
	return algorithms.Rings("four rings", [][]int{
		{0, 1, 2, 6, 5, 4, 7, 3}, {0, 3, 7, 4, 5, 6, 2, 1},
		{0, 2, 3, 1, 5, 7, 6, 4}, {0, 4, 6, 7, 5, 1, 3, 2},
	})
}
