package topology

import (
	"slices"
)

// Chip is the compute units of one rank. A product is sold with several.
type Chip struct {
	Name        string `json:"name" yaml:"name" required:"every chip needs it"`
	CubeCores   int    `json:"cube_cores" yaml:"cube_cores" min:"1" required:"every chip needs it"`
	VectorCores int    `json:"vector_cores" yaml:"vector_cores" min:"1" required:"every chip needs it"`
	ClockMHz    int    `json:"clock_mhz" yaml:"clock_mhz" min:"1" required:"every chip needs it"` // also cycles per microsecond
	Source      string `json:"source" yaml:"source" required:"every chip needs it"`
}

// Chips lists the product's chips, the default first. It is empty where no command needs them.
func (c *Cluster) Chips() []Chip { return slices.Clone(c.preset.chips) }
