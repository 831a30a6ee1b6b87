package nccl

import (
	"hcclsim/model"
	"hcclsim/topology"
)

// gpu is NCCL's own constants for a product, from v2.30.7. Rates are in GB/s. They decide what NCCL picks,
// and never a predicted time.
type gpu struct {
	// nvlink is what NCCL counts of a GPU's NVLinks: in all on a switch, to each peer in a mesh.
	nvlink float64
	mesh   bool
	hopper bool // or later
	cpu    topology.CPU

	localRates, networkRates []float64 // that the search tries for a path
	hostLink                 float64   // the most that reaches one NIC; 0 for no limit

	// The caps of one path: Ring/LL128, and for one, two or more nodes Tree/LL128 and Tree/Simple.
	ring128          float64
	tree128, treeCap [3]float64
	oneNodeLL        float64 // the cap of LL in all
}

var (
	hopperLocal   = []float64{60, 50, 40, 30, 24, 20, 15, 12}
	hopperNetwork = []float64{48, 45, 42, 40, 30, 24, 22, 20, 17.5, 15, 12, 6, 3, 2.4, 1.2}
)

var gpus = map[model.Product]gpu{
	model.A100: {
		nvlink: 240, cpu: topology.AMD, hostLink: 24,
		localRates:   []float64{40, 30, 20, 18, 15, 12, 10},
		networkRates: []float64{48, 30, 28, 24, 20, 18, 15, 12, 10, 9, 7, 6, 5, 4, 3, 2.4, 1.2},
		ring128:      20, tree128: [3]float64{20, 20, 20}, treeCap: [3]float64{24, 23.6, 17.8}, oneNodeLL: 87.7,
	},
	model.H100: {
		nvlink: 370.8, hopper: true, cpu: topology.Intel, localRates: hopperLocal, networkRates: hopperNetwork,
		ring128: 36.7, tree128: [3]float64{36.7, 36.7, 29}, treeCap: [3]float64{38.7, 41.4, 36}, oneNodeLL: 141,
	},
	model.GH200: {
		nvlink: 123.6, mesh: true, hopper: true, cpu: topology.Arm, localRates: hopperLocal, networkRates: hopperNetwork,
		ring128: 36.7, tree128: [3]float64{36.7, 36.7, 29}, treeCap: [3]float64{38.7, 41.4, 36}, oneNodeLL: 141,
	},
	model.B200: {
		nvlink: 721.8, hopper: true, cpu: topology.Intel,
		localRates:   []float64{90, 80, 70, 60, 50, 45, 40, 30},
		networkRates: []float64{96, 86, 80, 48, 45.1, 42, 40, 30, 24, 22, 20, 17.5, 15, 12, 6, 3, 2.4, 1.2},
		ring128:      40, tree128: [3]float64{55.6, 31.67, 20}, treeCap: [3]float64{70, 42.8, 24}, oneNodeLL: 282,
	},
}
