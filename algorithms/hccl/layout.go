package hccl

import (
	"slices"

	"hcclsim/algorithms/internal/compose"
	"hcclsim/topology"
)

// layout is how a communicator's ranks fall into servers and superpods.
type layout struct {
	ranks    int
	servers  []int // the ranks of each server; each half of a 16-NPU A2 box is one
	pods     []int // the servers of each superpod
	podRanks []int
	hosts    int // physical servers

	firstDevices  []int // the devices of the first server
	wholePackages bool  // both dies of every A3 package take part
	matchedHalves bool  // device i of a box takes part exactly if device i+8 does

	equalServers, equalPods, equalPodRanks bool
}

func layoutOf(group *topology.Group, module int) layout {
	l := layout{ranks: group.Ranks()}
	var devices []uint64 // a mask for each physical server
	var last topology.Place
	for rank := range l.ranks {
		place := group.Place(rank)
		if rank == 0 || place.Superpod != last.Superpod {
			l.pods, l.podRanks = append(l.pods, 0), append(l.podRanks, 0)
		}
		newHost := rank == 0 || place.Server != last.Server
		if newHost {
			devices = append(devices, 0)
		}
		if newHost || place.Device/module != last.Device/module {
			l.servers = append(l.servers, 0)
			l.pods[len(l.pods)-1]++
		}
		if len(l.servers) == 1 {
			l.firstDevices = append(l.firstDevices, place.Device)
		}
		l.servers[len(l.servers)-1]++
		l.podRanks[len(l.podRanks)-1]++
		devices[len(devices)-1] |= 1 << place.Device
		last = place
	}
	l.hosts = len(devices)
	const evenDevices, lowHalf = 0x5555_5555, 0xff
	l.wholePackages = !slices.ContainsFunc(devices, func(m uint64) bool { return m&evenDevices != m>>1&evenDevices })
	l.matchedHalves = devices[0]&lowHalf == devices[0]>>8
	l.equalServers, l.equalPods, l.equalPodRanks = allEqual(l.servers), allEqual(l.pods), allEqual(l.podRanks)
	return l
}

// recut is the number of servers in the logical superpods that HCCL cuts unequal ones into.
func (l *layout) recut() int { return compose.GCD(l.pods...) }

func (l *layout) hasLevel1() bool { return len(l.servers) > len(l.pods) }
func (l *layout) hasLevel2() bool { return len(l.pods) > 1 }

func allEqual(counts []int) bool { return slices.Min(counts) == slices.Max(counts) }

func powerOfTwo(n int) bool { return n&(n-1) == 0 }
