package topology

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"hcclsim/internal/input"
	"hcclsim/model"
)

// Chip is the compute units of one rank. A product is sold with several.
type Chip struct {
	Name        string      `json:"name" yaml:"name" required:"every chip needs it"`
	CubeCores   int         `json:"cube_cores" yaml:"cube_cores" min:"1" required:"every chip needs it"`
	VectorCores int         `json:"vector_cores" yaml:"vector_cores" min:"1" required:"every chip needs it"`
	ClockMHz    int         `json:"clock_mhz" yaml:"clock_mhz" min:"1" required:"every chip needs it"` // also cycles per microsecond
	Memory      model.Bytes `json:"-" yaml:"memory"`                                                   // 0 if it is the product's
	Source      string      `json:"source" yaml:"source" required:"every chip needs it"`
}

// Chips lists the product's chips, the default first. It is empty where no command needs them.
func (c *Cluster) Chips() []Chip { return slices.Clone(c.preset.chips) }

// Chip is the one that the topology names, if it names one.
func (c *Cluster) Chip() (chip Chip, named bool) { return c.chip, c.chip != Chip{} }

// FindChip finds one of the product's chips by its name, such as 910B3, or by npu-smi's, such as Ascend910_9392.
func (c *Cluster) FindChip(name string) (Chip, error) {
	short := strings.TrimPrefix(strings.TrimSpace(strings.TrimPrefix(strings.ToLower(name), "ascend")), "910_")
	var names []string
	for _, chip := range c.preset.chips {
		if strings.EqualFold(short, chip.Name) {
			return chip, nil
		}
		names = append(names, chip.Name)
	}
	fix := "use one of " + strings.Join(names, ", ")
	if names == nil {
		fix = "leave it out, as hcclsim knows no grades of " + c.product.String()
	}
	return Chip{}, &input.Error{Field: "chip", Problem: fmt.Sprintf("this product has no chip %q", name), Fix: fix}
}

// DeviceMemory is one rank's memory, and whether the topology gives it. It is 0 for a product that has no usual size.
func (c *Cluster) DeviceMemory() (size model.Bytes, given bool) {
	return cmp.Or(c.deviceMemory, c.chip.Memory, c.preset.deviceMemory), c.deviceMemory > 0
}

func (c *Cluster) applyChip(spec *Spec) (err error) {
	if c.deviceMemory = spec.DeviceMemory; c.deviceMemory < model.GiB && (c.deviceMemory != 0 || spec.Source.Has("device_memory")) {
		return spec.Source.Errorf("device_memory", "give it with its unit, such as 64GiB", "%v is too small for a device", c.deviceMemory)
	}
	if spec.Chip != "" {
		c.chip, err = c.FindChip(spec.Chip)
	}
	return spec.Source.At(err, "chip")
}
