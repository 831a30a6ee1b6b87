package topology

import (
	"slices"

	"hcclsim/internal/input"
)

// Chip is the compute units of one rank. A product is sold with several.
type Chip struct {
	Name        string `json:"name"`
	CubeCores   int    `json:"cube_cores"`
	VectorCores int    `json:"vector_cores"`
	ClockMHz    int    `json:"clock_mhz"` // also cycles per microsecond
	Source      string `json:"source"`
}

// Chips lists the product's chips, the default first. It is empty where no command needs them.
func (c *Cluster) Chips() []Chip { return slices.Clone(c.preset.chips) }

func readChip(node input.Node) Chip {
	const fix = "every chip needs a name, its cores, a clock and a source"
	fields := node.Fields("name", "cube_cores", "vector_cores", "clock_mhz", "source")
	return Chip{
		Name:        fields.Get("name").Require(fix).Text(),
		CubeCores:   fields.Get("cube_cores").Require(fix).Int(1),
		VectorCores: fields.Get("vector_cores").Require(fix).Int(1),
		ClockMHz:    fields.Get("clock_mhz").Require(fix).Int(1),
		Source:      fields.Get("source").Require(fix).Text(),
	}
}
