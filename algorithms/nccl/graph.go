package nccl

import (
	"cmp"
	"math"
	"slices"

	"hcclsim/model"
	"hcclsim/topology"
)

// graph is the result of NCCL's search of a node. Rates are of one path, in GB/s.
type graph struct {
	nodes, perNode       int
	paths                int
	ringRates, treeRates pathRates
	plainTree            bool
	amd                  bool
	channels             int // of the communicator
}

type pathRates struct{ intra, inter float64 }

func (g *graph) ranks() int { return g.nodes * g.perNode }

// search follows a rule that reproduces the results in public logs; NCCL's own walks the PCIe tree.
func search(device gpu, nodes, perNode int, cluster *topology.Cluster) graph {
	g := graph{nodes: nodes, perNode: perNode}
	nvlink := device.nvlink
	if device.mesh {
		nvlink *= float64(max(1, perNode-1))
	}
	nics, nicRate := cluster.NICs()
	// fits is the most that each of the paths may carry, where they leave the node once in perNode hops.
	fits := func() float64 { return nvlink * float64(perNode) / float64(g.paths*(perNode-1)) }
	var rate float64
	if nodes == 1 {
		rate = largest(device.localRates, nvlink)
		g.paths = int(nvlink / rate)
	} else {
		g.paths = min(perNode, nics)
		rate = largest(device.networkRates, min(float64(nicRate/model.GBps), cmp.Or(device.hostLink, math.Inf(1)), fits()))
	}
	if rate >= 25 && (!device.hopper || rate >= 50 || g.paths <= 4) {
		g.paths, rate = 2*g.paths, rate/2
	}
	g.ringRates, g.treeRates = pathRates{rate, rate}, pathRates{rate, rate}
	switch {
	case nodes > 1:
		g.treeRates.intra = largest(device.networkRates, min(2*rate, fits()))
	case perNode == 2:
		g.treeRates = pathRates{2 * rate, 2 * rate}
	}
	g.plainTree = perNode == 1 || nodes > 1 && device.hopper && nics >= cluster.FullServer()
	g.override(device, cluster.NCCL())
	return g
}

func (g *graph) override(device gpu, given topology.NCCLGraph) {
	rates := func(intra, inter model.Rate, found pathRates) pathRates {
		return pathRates{cmp.Or(float64(intra/model.GBps), found.intra), cmp.Or(float64(inter/model.GBps), found.inter)}
	}
	g.paths = cmp.Or(given.Channels, g.paths)
	g.ringRates, g.treeRates = rates(given.Intra, given.Inter, g.ringRates), rates(given.TreeIntra, given.TreeInter, g.treeRates)
	if given.TreePattern != 0 {
		g.plainTree = given.TreePattern == topology.PlainTree
	}
	g.amd = cmp.Or(given.CPU, device.cpu) == topology.AMD
	g.channels = min(64, 2*g.paths)
	if device.hopper && g.nodes > 1 && g.ringRates.intra > 45 && g.channels < 16 {
		g.channels *= 2
	}
}

// largest is the first of the falling rates that is within the limit, or else the last.
func largest(rates []float64, limit float64) float64 {
	for _, rate := range rates {
		if rate <= limit {
			return rate
		}
	}
	return rates[len(rates)-1]
}

// spreadOrders gives each of count paths through a node its own first and last GPU. On an even number of
// GPUs they zigzag, which also spreads them evenly over the pairs of a mesh.
func spreadOrders(perNode, count int) [][]int {
	orders := make([][]int, count)
	for path := range orders {
		for place := range perNode {
			offset := place
			if perNode%2 == 0 {
				offset = [...]int{perNode - place/2, (place + 1) / 2}[place%2]
			}
			orders[path] = append(orders[path], (path*perNode/count+offset)%perNode)
		}
	}
	return orders
}

// everyRing lists the rings of a small mesh, which together load all its links alike.
func everyRing(perNode int) [][]int {
	rings := [][]int{{0}}
	for gpu := 1; gpu < perNode; gpu++ {
		var longer [][]int
		for _, ring := range rings {
			for at := 1; at <= len(ring); at++ {
				longer = append(longer, slices.Insert(slices.Clone(ring), at, gpu))
			}
		}
		rings = longer
	}
	return rings
}
