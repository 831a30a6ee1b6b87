package topology

import (
	"fmt"
	"slices"
	"sort"
	"sync"

	"hcclsim/internal/input"
	"hcclsim/model"
)

// Cluster is a checked topology. It never changes, and is safe for concurrent use.
type Cluster struct {
	spec          Spec // what it was built from
	product       model.Product
	release       model.Release
	chip          Chip        // zero unless the spec names one
	deviceMemory  model.Bytes // 0 unless the spec gives it
	preset        preset      // with the spec laid over it
	basis         model.CostBasis
	devices       Devices
	nccl          NCCLGraph
	servers       []server
	nicsPerServer int
	fabric        Fabric
	degraded      []Degradation
	factors       map[port]float64 // of the degraded ports
	failedOver    *Place           // the rank, if any, that has moved to the NIC of its other die
	all           func() *Group
}

// Place is where a rank is. Rank, Superpod and Server count through the cluster, and Device within the server.
type Place struct {
	Rank     int `json:"rank"`
	Superpod int `json:"superpod"`
	Server   int `json:"server"`
	Device   int `json:"device"`
}

// port is where one or more ranks of a server attach to a kind of link.
type port struct {
	link          model.Link
	server, index int
}

// Product is the product that the cluster is made of.
func (c *Cluster) Product() model.Product { return c.product }

// Release is the release of CANN that the user named, if any.
func (c *Cluster) Release() model.Release { return c.release }

// Ranks is how many ranks the cluster has.
func (c *Cluster) Ranks() int {
	last := c.servers[len(c.servers)-1]
	return last.firstRank + last.ranks
}

// NICs is how many NICs each server has, and the nominal rate of one.
func (c *Cluster) NICs() (perServer int, rate model.Rate) {
	return c.nicsPerServer, model.Rate(c.preset.bandwidth[c.preset.outermost().link].value)
}

// FullServer is how many ranks the largest server has.
func (c *Cluster) FullServer() int {
	return slices.MaxFunc(c.servers, func(a, b server) int { return a.ranks - b.ranks }).ranks
}

// All is the group of every rank.
func (c *Cluster) All() *Group { return c.all() }

func (c *Cluster) wireAllOnDemand() {
	c.all = sync.OnceValue(func() *Group { return newGroup(c, strided(c.Ranks(), 1)) })
}

// Group is the group of size ranks, stride apart, that starts at rank 0.
func (c *Cluster) Group(size, stride int) (*Group, error) {
	if size < 1 || stride < 1 {
		return nil, &input.Error{Problem: fmt.Sprintf("%d:%d is not a group", size, stride), Fix: "use a size and a stride of at least 1"}
	}
	if most := (c.Ranks()-1)/stride + 1; size > most {
		return nil, &input.Error{
			Problem: fmt.Sprintf("a group of %d ranks with stride %d does not fit in %d ranks", size, stride, c.Ranks()),
			Fix:     fmt.Sprintf("use a size of at most %d, or a larger topology", most),
		}
	}
	if size == c.Ranks() {
		return c.All(), nil
	}
	return newGroup(c, strided(size, stride)), nil
}

// GroupOf is the group of the given ranks, which must ascend.
func (c *Cluster) GroupOf(ranks []int) (*Group, error) {
	if len(ranks) == 0 {
		return nil, &input.Error{Problem: "the group is empty", Fix: "list at least one rank"}
	}
	for i, rank := range ranks {
		if rank < 0 || rank >= c.Ranks() {
			return nil, &input.Error{Problem: fmt.Sprintf("there is no rank %d", rank), Fix: fmt.Sprintf("use 0 to %d", c.Ranks()-1)}
		}
		if i > 0 && rank <= ranks[i-1] {
			return nil, &input.Error{Problem: fmt.Sprintf("rank %d follows rank %d", rank, ranks[i-1]), Fix: "list each rank once, in ascending order"}
		}
	}
	return newGroup(c, ranks), nil
}

func strided(size, stride int) []int {
	ranks := make([]int, size)
	for i := range ranks {
		ranks[i] = i * stride
	}
	return ranks
}

func (c *Cluster) place(rank int) Place {
	index := sort.Search(len(c.servers), func(i int) bool { return c.servers[i].firstRank > rank }) - 1
	return Place{Rank: rank, Superpod: c.servers[index].superpod, Server: index, Device: rank - c.servers[index].firstRank}
}

// portOf finds the rank's port on the link. Where there are fewer NICs than ranks, neighbours share one.
func (c *Cluster) portOf(at Place, link model.Link) port {
	index := at.Device
	for _, t := range c.preset.tiers {
		switch {
		case t.link != link:
		case t.scope == inCluster:
			ranks := c.servers[at.Server].ranks
			if c.failedOver != nil && at == *c.failedOver {
				index = at.otherDie()
			}
			index = index * min(c.nicsPerServer, ranks) / ranks
		default:
			index = at.Device / t.ranksPerPort
		}
	}
	return port{link: link, server: at.Server, index: index}
}

// rate is the port's nominal rate, after any degradation.
func (c *Cluster) rate(at port) model.Rate {
	rate := c.preset.bandwidth[at.link].value
	if factor, ok := c.factors[at]; ok {
		rate *= factor
	}
	return model.Rate(rate)
}

// domain numbers the part of the tier that the rank is in. The numbers ascend with the ranks.
func (c *Cluster) domain(at Place, t tier) int {
	switch t.scope {
	case inCluster:
		return 0
	case inSuperpod:
		return at.Superpod
	case inServer:
		return at.Server
	default:
		return at.Rank - at.Device%t.span
	}
}

// block numbers the run of servers that share their leaves.
func (c *Cluster) block(server int) int { return server / c.fabric.ServersPerLeaf }

func (c *Cluster) leavesPerBlock() int {
	if c.fabric.Wiring == Rail {
		return c.nicsPerServer
	}
	return 1
}

func (c *Cluster) leafOf(nic port) int {
	return c.block(nic.server)*c.leavesPerBlock() + nic.index%c.leavesPerBlock()
}

// uplinkRate is sized for a full leaf of healthy NICs, even where the leaf has fewer servers.
func (c *Cluster) uplinkRate() model.Rate {
	return model.Rate(c.nicsPerLeaf() * c.preset.bandwidth[c.preset.outermost().link].value / c.fabric.Oversubscription)
}

// Degraded reports whether any link is slower than its kind.
func (c *Cluster) Degraded() bool { return len(c.degraded) > 0 }

// Regrouped is the same servers, in equal superpods of the given size.
func (c *Cluster) Regrouped(serversPerSuperpod int) (*Cluster, error) {
	spec := c.spec
	spec.Servers, spec.Superpods = 0, len(c.servers)/serversPerSuperpod
	spec.ServersPerSuperpod, spec.ServersPerLogicalSuperpod = []int{serversPerSuperpod}, nil
	return Build(spec)
}
