package topology

import (
	"hcclsim/model"
)

// NCCLGraph overrides the result of NCCL's search of a node, which NCCL_DEBUG_SUBSYS=GRAPH prints.
// A zero field is worked out by rule.
type NCCLGraph struct {
	Channels    int         `yaml:"channels,omitempty" min:"1" max:"64" doc:"The count on the Pattern line of NCCL's log."`
	Intra       model.Rate  `yaml:"intra,omitempty" doc:"The rate of one Ring path inside a node."`
	Inter       model.Rate  `yaml:"inter,omitempty" doc:"The rate of one Ring path between nodes."`
	TreeIntra   model.Rate  `yaml:"tree_intra,omitempty" doc:"The rate of one Tree path inside a node."`
	TreeInter   model.Rate  `yaml:"tree_inter,omitempty" doc:"The rate of one Tree path between nodes."`
	TreePattern TreePattern `yaml:"tree_pattern,omitempty" doc:"Which GPUs of a node its children in the tree attach to."`
	CPU         CPU         `yaml:"cpu,omitempty" doc:"The maker of a node's processors."`
}

// TreePattern says which GPUs of a node its children in the tree attach to.
type TreePattern uint8

// The tree patterns, numbered as NCCL logs them.
const (
	BalancedTree TreePattern = iota + 1
	SplitTree
	PlainTree
)

// Choices lists the patterns' names.
func (TreePattern) Choices() []string {
	return []string{BalancedTree: "balanced", SplitTree: "split", PlainTree: "plain"}
}

// CPU is the maker of a node's processors.
type CPU uint8

// The makers.
const (
	Intel CPU = iota + 1
	AMD
	Arm
)

// Choices lists the makers' names.
func (CPU) Choices() []string { return []string{Intel: "intel", AMD: "amd", Arm: "arm"} }

// NCCL is what the topology says of NCCL's search.
func (c *Cluster) NCCL() NCCLGraph { return c.nccl }

func (c *Cluster) applyNCCL(spec *Spec) error {
	if c.nccl = spec.NCCL; c.nccl != (NCCLGraph{}) && !c.preset.has(model.NVLink) {
		return spec.Source.Errorf("nccl", "remove it", "%s does not run NCCL", c.product)
	}
	return nil
}
