package hccl

import (
	"slices"
	"sync"

	"hcclsim/algorithms"
	"hcclsim/algorithms/internal/compose"
)

// parts holds what schedules refer to by pointer. Building each only once keeps the patterns of all
// sizes and candidates equal, so that the engine analyses them once.
type parts struct {
	pods         func() *algorithms.Superpods
	recutPods    func() *algorithms.Superpods // the equal superpods that HCCL makes of unequal ones
	servers      func() *algorithms.Superpods // every server as a superpod of its own
	ahc          func() algorithms.Algorithm
	ahcBroke     func() algorithms.Algorithm
	fourRings    func() algorithms.Algorithm
	oneRing      func() algorithms.Algorithm
	ringDoubling func() algorithms.Algorithm
	nhrV1        algorithms.Algorithm
	groupCache   compose.GroupCache
}

func newParts(l *layout) *parts {
	return &parts{
		pods: sync.OnceValue(func() *algorithms.Superpods { return algorithms.NewSuperpods(l.podRanks) }),
		recutPods: sync.OnceValue(func() *algorithms.Superpods {
			return algorithms.NewSuperpods(slices.Repeat([]int{l.recut() * l.serverRanks[0]}, len(l.serverRanks)/l.recut()))
		}),
		servers:      sync.OnceValue(func() *algorithms.Superpods { return algorithms.NewSuperpods(l.serverRanks) }),
		ahc:          sync.OnceValue(func() algorithms.Algorithm { return algorithms.AHC(l.podServers) }),
		ahcBroke:     sync.OnceValue(func() algorithms.Algorithm { return algorithms.AHCBroke(l.podServers) }),
		fourRings:    sync.OnceValue(fourRingsOf910),
		oneRing:      sync.OnceValue(firstRingOf910),
		ringDoubling: sync.OnceValue(doublingOf910),
		nhrV1:        algorithms.NHRV1(),
	}
}
