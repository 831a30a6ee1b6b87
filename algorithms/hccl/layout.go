package hccl

import (
	"slices"

	"hcclsim/algorithms/internal/compose"
	"hcclsim/topology"
)

// layout is all that HCCL's rules read of a communicator's topology.Layout.
type layout struct {
	ranks       int
	serverRanks []int // the ranks of each server; each half of a 16-NPU A2 box is one
	podServers  []int // the servers of each superpod
	podRanks    []int
	hosts       int // physical servers

	firstDevices  []int // the devices of the first server
	wholePackages bool  // both dies of every A3 package take part
	matchedHalves bool  // device i of a box takes part exactly if device i+8 does

	equalServers, equalPods, equalPodRanks bool
}

// layoutOf counts every module neighbouring devices as a server, as HCCL does.
func layoutOf(group *topology.Group, module int) layout {
	physical := group.Layout()
	hosts, modules := physical.Servers(), physical.Split(module)
	l := layout{
		ranks: group.Ranks(), hosts: len(hosts),
		serverRanks: modules.RanksPerServer(), podServers: modules.ServersPerSuperpod(), podRanks: modules.RanksPerSuperpod(),
		equalServers: modules.EqualServers(), equalPods: modules.EqualSuperpods(), equalPodRanks: modules.EqualSuperpodRanks(),
	}
	for _, at := range modules[0][0] {
		l.firstDevices = append(l.firstDevices, at.Device)
	}
	const evenDevices, lowHalf = 0x5555_5555, 0xff
	l.wholePackages = !slices.ContainsFunc(hosts, func(host topology.Server) bool {
		mask := deviceMask(host)
		return mask&evenDevices != mask>>1&evenDevices
	})
	first := deviceMask(hosts[0])
	l.matchedHalves = first&lowHalf == first>>8
	return l
}

// deviceMask has a bit for each device that takes part.
func deviceMask(server topology.Server) (mask uint64) {
	for _, at := range server {
		mask |= 1 << at.Device
	}
	return mask
}

// recut is the number of servers in the logical superpods that HCCL cuts unequal ones into.
func (l *layout) recut() int { return compose.GCD(l.podServers...) }

func (l *layout) hasLevel1() bool { return len(l.serverRanks) > len(l.podServers) }
func (l *layout) hasLevel2() bool { return len(l.podServers) > 1 }

func powerOfTwo(n int) bool { return n&(n-1) == 0 }
