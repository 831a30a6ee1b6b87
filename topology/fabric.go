package topology

import (
	"cmp"
	"fmt"
	"math"
)

// Fabric is the network behind the NICs: leaves that meet in a non-blocking spine.
type Fabric struct {
	ServersPerLeaf   int       `json:"servers_per_leaf" yaml:"servers_per_leaf,omitempty" min:"1" doc:"Leaves fill in server order."`
	Oversubscription float64   `json:"oversubscription" yaml:"oversubscription,omitempty" above:"0" type:"number,string" form:"ratio" doc:"2 or \"2:1\" halves a leaf's uplinks."`
	Wiring           Wiring    `json:"wiring" yaml:"wiring,omitempty" doc:"How NICs are attached to leaves."`
	Uplinks          int       `json:"uplinks" yaml:"uplinks,omitempty" min:"1" max:"1024" doc:"The links among which a leaf's rate to the spine is divided. If left out, each is as fast as a NIC."`
	Balancing        Balancing `json:"balancing" yaml:"balancing,omitempty" doc:"How flows spread over a leaf's uplinks: evenly, or each queue pair on one, by a hash."`
}

const (
	defaultServersPerLeaf = 4 // a guess; it matters only where uplinks can be the bottleneck
	mostUplinks           = 1024
)

// Blocks reports whether uplinks can slow a flow down.
func (f Fabric) Blocks() bool { return f.Oversubscription > 1 || f.Balancing == ECMP }

// Wiring says which leaf each NIC of a block of servers is cabled to.
type Wiring uint8

// The wirings.
const (
	TopOfRack Wiring = iota // the block has one leaf
	Rail                    // the block has one leaf for each NIC of a server
)

// Choices lists the wirings' names.
func (Wiring) Choices() []string { return []string{TopOfRack: "top-of-rack", Rail: "rail"} }

func (w Wiring) String() string { return w.Choices()[w] }

// MarshalText writes the wiring's name.
func (w Wiring) MarshalText() ([]byte, error) { return []byte(w.String()), nil }

// Balancing says how flows spread over a leaf's uplinks.
type Balancing uint8

// The kinds of balancing.
const (
	Ideal Balancing = iota // the uplinks act as one link
	ECMP                   // a hash keeps each queue pair on one of them
)

// Choices lists the names of the kinds of balancing.
func (Balancing) Choices() []string { return []string{Ideal: "ideal", ECMP: "ecmp"} }

func (b Balancing) String() string { return b.Choices()[b] }

// MarshalText writes the balancing's name.
func (b Balancing) MarshalText() ([]byte, error) { return []byte(b.String()), nil }

// Fabric is the cluster's, with its defaults filled in.
func (c *Cluster) Fabric() Fabric { return c.fabric }

// HasSuperpods reports whether the product joins servers by a link of its own, and so needs the fabric only between superpods.
func (c *Cluster) HasSuperpods() bool { return c.preset.largestSuperpod > 0 }

func (c *Cluster) applyFabric(spec *Spec) error {
	c.fabric = spec.Fabric
	f := &c.fabric
	f.ServersPerLeaf, f.Oversubscription = cmp.Or(f.ServersPerLeaf, defaultServersPerLeaf), cmp.Or(f.Oversubscription, 1)
	switch {
	case !c.preset.hasNICs() && spec.Fabric != Fabric{}:
		return spec.Source.Errorf("fabric", "remove it", "%s has no NICs", c.product)
	case f.ServersPerLeaf < 1:
		return spec.Source.Errorf("fabric.servers_per_leaf", "use at least 1", "%d is out of range", f.ServersPerLeaf)
	case !isRatio(f.Oversubscription):
		return spec.Source.Errorf("fabric.oversubscription", "use a number from 1e-9 to 1e9, such as 2", "%v is not a ratio", f.Oversubscription)
	case f.Uplinks < 0 || f.Uplinks > mostUplinks:
		return spec.Source.Errorf("fabric.uplinks", fmt.Sprintf("use 1 to %d", mostUplinks), "%d is out of range", f.Uplinks)
	case f.Uplinks == 0 && c.preset.hasNICs():
		f.Uplinks = int(min(max(1, math.Round(c.nicsPerLeaf()/f.Oversubscription)), mostUplinks))
	}
	return nil
}

func (c *Cluster) nicsPerLeaf() float64 {
	return float64(c.fabric.ServersPerLeaf) * float64(c.nicsPerServer/c.leavesPerBlock())
}
