// Package topology describes a cluster. A Spec is what a user writes or a program edits; Build lays it over the
// product's preset to make a Cluster; and a Group of the cluster's ranks is the network that the engine runs on.
package topology

import (
	"hcclsim/internal/input"
	"hcclsim/model"
)

// Spec is an editable description of a cluster. A zero field takes the product's default.
// With sets any key of the file, including those that have no exported field.
type Spec struct {
	Product model.Product
	Release model.Release // of CANN

	Servers   int // for a cluster of one superpod, or of a product that has none
	Superpods int
	// These hold one number for all, or one for each superpod or server.
	ServersPerSuperpod        []int
	serversPerLogicalSuperpod []int
	RanksPerServer            []int

	nicsPerServer int
	Links         [model.LinkCount]LinkSpec
	Fabric        Fabric
	Degraded      []Degradation

	saturation bool // the overflow mode is saturation, not INF/NaN
	noRDMALite bool
	uboe       bool
	hccsPorts  int

	nccl NCCLGraph

	// Calibration holds costs fitted to the user's own measurements, and is not part of the topology file.
	Calibration *model.Calibration
	// QuotedCosts leaves out the preset's fit to public measurements. So does a Calibration that was fitted without it.
	QuotedCosts bool

	Source input.Source // where the fields stood, if they came from a file
}

// LinkSpec overrides the preset's figures for one kind of link.
type LinkSpec struct {
	Bandwidth  model.Rate // nominal, in one direction
	Efficiency float64
	Latency    *model.Time // a pointer, because zero is a latency
}

// Fabric is the network behind the NICs: leaves that meet in a non-blocking spine.
type Fabric struct {
	ServersPerLeaf   int     `json:"servers_per_leaf"`
	Oversubscription float64 `json:"oversubscription"`
	Wiring           Wiring  `json:"wiring"`
}

// Wiring says which leaf each NIC of a block of servers is cabled to.
type Wiring uint8

// The wirings.
const (
	TopOfRack Wiring = iota // the block has one leaf
	Rail                    // the block has one leaf for each NIC of a server
)

var wiringNames = []string{TopOfRack: "top-of-rack", Rail: "rail"}

func (w Wiring) String() string { return wiringNames[w] }

// MarshalText writes the wiring's name.
func (w Wiring) MarshalText() ([]byte, error) { return []byte(w.String()), nil }

// Degradation slows all of a rank's links of one kind, in both directions.
type Degradation struct {
	Rank   int        `json:"rank"`
	Link   model.Link `json:"link"`
	Factor float64    `json:"factor"` // the share of the bandwidth that is left
}

// Devices are the facts about the devices, beside their links, on which HCCL's choices depend.
type Devices struct {
	InfNaN    bool `json:"inf_nan"`        // overflow gives INF or NaN, and does not saturate
	RDMALite  bool `json:"rdma_lite"`      // the driver offers the light RDMA path
	HCCSPorts int  `json:"hccs_ports"`     // for each rank
	UBoE      bool `json:"uboe,omitempty"` // the ports between superpods are the 950's own, and speak UB over Ethernet
}
