package campaign

import (
	"fmt"

	"hcclsim/topology"
)

// role is what a stage is there to measure.
type role uint8

const (
	oneLink    role = iota // two ranks, so that nothing but one link and the launch is timed
	oneServer              // executors, copies, alignment and the staging buffer
	twoServers             // the executors that cross servers
	algorithm              // enough servers or superpods for the algorithms between them to differ
)

// stage is a set of ranks on which some runs are made.
type stage struct {
	name string
	role role
	Placement
}

// distinctServers is the fewest servers on which a ring takes more steps than the logarithmic algorithms.
const distinctServers = 4

// stages lists the placements from the smallest up. Each adds one kind of link, or one level, to those before.
func stages(cluster *topology.Cluster) []stage {
	layout := cluster.All().Layout()
	sizes, pods := layout.RanksPerServer(), layout.ServersPerSuperpod()
	whole := func(servers int) Placement {
		perServer := sizes[0]
		for _, size := range sizes[:servers] {
			perServer = min(perServer, size)
		}
		return Placement{Ranks: servers * perServer, Servers: servers, Stride: 1}
	}
	var list []stage
	stride := 1
	for _, level := range cluster.Describe().Levels {
		if stride < sizes[0] && level.Ranks > stride {
			list = append(list, stage{level.Link.String() + " pair", oneLink, Placement{Ranks: 2, Servers: 1, Stride: stride}})
			stride = level.Ranks
		}
	}
	if sizes[0] > 1 {
		list = append(list, stage{"one server", oneServer, whole(1)})
	}
	if pods[0] > 1 {
		list = append(list,
			stage{"pair across servers", oneLink, Placement{Ranks: 2, Servers: 2, Stride: 1}},
			stage{"two servers", twoServers, whole(2)})
	}
	if servers := min(pods[0], distinctServers); servers > 2 {
		list = append(list, stage{fmt.Sprintf("%d servers", servers), algorithm, whole(servers)})
	} else if servers == 2 {
		list[len(list)-1].role = algorithm
	}
	if len(pods) > 1 {
		list = append(list, stage{"two superpods", algorithm, whole(pods[0] + pods[1])})
	}
	return list
}

// group is the cluster's ranks that the placement uses.
func (p Placement) group(cluster *topology.Cluster) (*topology.Group, error) {
	var ranks []int
	all := cluster.All()
	for rank := range all.Ranks() {
		at := all.Place(rank)
		if at.Server < p.Servers && at.Device%p.Stride == 0 && at.Device/p.Stride < p.perServer() {
			ranks = append(ranks, rank)
		}
	}
	return cluster.GroupOf(ranks)
}
