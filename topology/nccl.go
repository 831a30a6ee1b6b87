package topology

import (
	"hcclsim/internal/input"
	"hcclsim/model"
)

// NCCLGraph overrides the result of NCCL's search of a node, which NCCL_DEBUG_SUBSYS=GRAPH prints.
// A zero field is worked out by rule.
type NCCLGraph struct {
	Channels             int
	Intra, Inter         model.Rate // of one Ring path, inside a node and between nodes
	TreeIntra, TreeInter model.Rate
	TreePattern          TreePattern
	CPU                  CPU
}

// TreePattern says which GPUs of a node its children in the tree attach to.
type TreePattern uint8

// The tree patterns, numbered as NCCL logs them.
const (
	BalancedTree TreePattern = iota + 1
	SplitTree
	PlainTree
)

// CPU is the maker of a node's processors.
type CPU uint8

// The makers.
const (
	Intel CPU = iota + 1
	AMD
	Arm
)

// NCCL is what the topology says of NCCL's search.
func (c *Cluster) NCCL() NCCLGraph { return c.nccl }

func (g *NCCLGraph) read(node input.Node) {
	fields := node.Fields("channels", "intra", "inter", "tree_intra", "tree_inter", "tree_pattern", "cpu")
	update(&g.Channels, fields.Get("channels"), readCount)
	update(&g.Intra, fields.Get("intra"), parsed(parseBandwidth))
	update(&g.Inter, fields.Get("inter"), parsed(parseBandwidth))
	update(&g.TreeIntra, fields.Get("tree_intra"), parsed(parseBandwidth))
	update(&g.TreeInter, fields.Get("tree_inter"), parsed(parseBandwidth))
	update(&g.TreePattern, fields.Get("tree_pattern"), func(n input.Node) TreePattern {
		return TreePattern(1 + n.Choice("tree pattern", "balanced", "split", "plain"))
	})
	update(&g.CPU, fields.Get("cpu"), func(n input.Node) CPU { return CPU(1 + n.Choice("CPU", "intel", "amd", "arm")) })
}

func (c *Cluster) applyNCCL(spec *Spec) error {
	const mostChannels = 64
	switch c.nccl = spec.nccl; {
	case c.nccl != NCCLGraph{} && !c.preset.has(model.NVLink):
		return spec.Source.Errorf("nccl", "remove it", "%s does not run NCCL", c.product)
	case c.nccl.Channels > mostChannels:
		return spec.Source.Errorf("nccl.channels", "use the count on the Pattern line of NCCL's log", "NCCL has at most %d", mostChannels)
	}
	return nil
}
