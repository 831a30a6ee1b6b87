// Package topology describes a cluster. A Spec is what a user writes or a program edits; Build lays it over the
// product's preset to make a Cluster; and a Group of the cluster's ranks is the network that the engine runs on.
package topology

import (
	"hcclsim/internal/input"
	"hcclsim/model"
)

// Spec is the format of a topology file, and an editable description of a cluster. A zero field takes the product's default.
type Spec struct {
	Version int           `yaml:"version,omitempty" min:"1" max:"1" form:"version" doc:"The file's format."`
	Product model.Product `yaml:"product" required:"add a line such as 'product: a3'" doc:"The product, or a trade name such as 910B."`
	Release model.Release `yaml:"cann,omitempty" doc:"The release of CANN whose rules apply, such as 9.0 or 8.3.RC1. The default is the newest."`
	Chip    string        `yaml:"chip,omitempty" type:"string,number" examples:"910B2,910B3,9392" doc:"The chip's grade on A2 and A3, as npu-smi names it. It sets the speed of compute."`

	DeviceMemory model.Bytes `yaml:"device_memory,omitempty" examples:"64GiB" doc:"One rank's memory, against which a training job is held; the usual one of the product and grade if left out."`

	Servers                   int   `yaml:"servers,omitempty" min:"1" doc:"The servers of a product without superpods, or of a single superpod."`
	Superpods                 int   `yaml:"superpods,omitempty" min:"1" doc:"The number of superpods."`
	ServersPerSuperpod        []int `yaml:"servers_per_superpod,omitempty" min:"1" form:"one-or-list" doc:"A number, or a list with one for each superpod."`
	ServersPerLogicalSuperpod []int `yaml:"servers_per_logical_superpod,omitempty" min:"1" form:"one-or-list" doc:"The split that HCCL_LOGIC_SUPERPOD_ID makes: a number or a list."`
	RanksPerServer            []int `yaml:"ranks_per_server,omitempty" min:"1" form:"one-or-list" doc:"A number, or a list with one for each server. On A3 a rank is a die."`

	NICsPerServer int           `yaml:"nics_per_server,omitempty" min:"1" doc:"One for each rank if left out. With fewer, neighbouring ranks share one."`
	Links         Links         `yaml:"links,omitempty" doc:"Figures that outrank the preset's, by kind of link. nic is another name for roce."`
	Fabric        Fabric        `yaml:"fabric,omitempty" doc:"The network behind the NICs."`
	Degraded      []Degradation `yaml:"degraded,omitempty" doc:"Slow links."`

	OverflowMode string    `yaml:"overflow_mode,omitempty" enum:"inf-nan,saturation" doc:"With saturation, the NICs cannot reduce."`
	RDMALite     *bool     `yaml:"rdma_lite,omitempty" doc:"Whether the NIC driver has RDMA lite."`
	HCCSPorts    int       `yaml:"hccs_ports,omitempty" min:"1" doc:"7, or 6 on early A3 boards."`
	UBoE         bool      `yaml:"uboe,omitempty" doc:"On the 950, whether the ports between superpods are UBoE."`
	NCCL         NCCLGraph `yaml:"nccl,omitempty" doc:"On NVIDIA products, the result of NCCL's search, as NCCL_DEBUG_SUBSYS=GRAPH prints it."`

	// Calibration holds costs fitted to the user's own measurements.
	Calibration *model.Calibration `yaml:"-"`
	// QuotedCosts leaves out the preset's fit to public measurements. So does a Calibration that was fitted without it.
	QuotedCosts bool `yaml:"-"`
	// Source is where the fields stood, if they came from a file.
	Source input.Source `yaml:"-"`
}

// fileVersion is the format that Template writes.
const fileVersion = 1

// Parse reads a topology file. Whether its shape is possible is left to Build.
func Parse(file string, data []byte) (spec Spec, err error) {
	spec.Source, err = input.DecodeYAML(file, data, &spec)
	return spec, err
}

// Links holds a LinkSpec for each kind of link. In the file it is a mapping from the link's name.
type Links [model.LinkCount]LinkSpec

// Name refuses a key that is no kind of link.
func (*Links) Name(key string) (string, error) {
	link, err := model.ParseLink(key)
	return link.String(), err
}

// Entry points at the named link's spec.
func (l *Links) Entry(name string) any {
	link, _ := model.ParseLink(name) // Name has checked it
	return &l[link]
}

// LinkSpec overrides the preset's figures for one kind of link. Latency is a pointer because zero is a latency.
type LinkSpec struct {
	Bandwidth  model.Rate  `yaml:"bandwidth,omitempty" doc:"Nominal, in one direction, with a unit. B is bytes and b is bits."`
	Efficiency float64     `yaml:"efficiency,omitempty" above:"0" max:"1" form:"percent" doc:"The share of the bandwidth that a large transfer reaches."`
	Latency    *model.Time `yaml:"latency,omitempty" examples:"1.3 us" doc:"Paid once by each transfer."`
}

// Degradation slows all of a rank's links of one kind, in both directions.
type Degradation struct {
	Rank   int        `json:"rank" yaml:"rank" min:"0" required:"write an item as {rank: 3, link: roce, factor: 0.5}" doc:"The rank whose links are slow."`
	Link   model.Link `json:"link" yaml:"link" required:"write an item as {rank: 3, link: roce, factor: 0.5}" doc:"The kind of link."`
	Factor float64    `json:"factor" yaml:"factor" above:"0" max:"1" form:"percent" required:"write an item as {rank: 3, link: roce, factor: 0.5}" doc:"The share of the bandwidth that is left."`
}

// Devices are the facts about the devices, beside their links, on which HCCL's choices depend.
type Devices struct {
	InfNaN    bool `json:"inf_nan"`        // overflow gives INF or NaN, and does not saturate
	RDMALite  bool `json:"rdma_lite"`      // the driver offers the light RDMA path
	HCCSPorts int  `json:"hccs_ports"`     // for each rank
	UBoE      bool `json:"uboe,omitempty"` // the ports between superpods are the 950's own, and speak UB over Ethernet
}
