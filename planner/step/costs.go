package step

import (
	_ "embed"
	"fmt"
	"slices"

	"gopkg.in/yaml.v3"

	"hcclsim/model"
	"hcclsim/topology"
)

// cost names one of the numbers that turn work into time.
type cost uint8

const (
	matmulRate cost = iota
	attentionRate
	vectorRate
	operatorTime
	lossBytes
	fusedHiding
	straggling
	stepOverhead
	costCount
)

type costs [costCount]float64

var costTable = [costCount]struct{ name, unit, meaning string }{
	matmulRate:    {"matmul", "TFLOPS", "a large matrix product"},
	attentionRate: {"attention", "TFLOPS", "fused attention on a long sequence"},
	vectorRate:    {"vector", "GB/s", "the memory traffic of norms, activations and the optimiser"},
	operatorTime:  {"operator", "us", "what each operator adds, however small"},
	lossBytes:     {"loss", "B", "the memory traffic of an unfused loss for each logit, forwards and backwards"},
	fusedHiding:   {"fused_hiding", "", "the share of the shorter that is saved by fusing a matmul with its collective"},
	straggling:    {"straggling", "", "the share that each further server adds to a step, up to eight, as the slowest rank sets the pace"},
	stepOverhead:  {"step_overhead", "ms", "what each step adds: loading data, logging and waiting for the hosts"},
}

// Cost is one of the compute costs, with what stands behind it.
type Cost struct {
	Name    string       `json:"name"`
	Value   float64      `json:"value"`
	Unit    string       `json:"unit"`
	Meaning string       `json:"meaning"`
	Origin  model.Origin `json:"origin"`
	Source  string       `json:"source"`
}

// Device is what one rank computes with.
type Device struct {
	Chip      string   `json:"chip,omitempty"`   // its grade, on Ascend
	ChipGiven bool     `json:"chip_given"`       // if not, it is the grade that the costs were fitted on
	Peak      float64  `json:"peak_tflops"`      // dense bf16, against which MFU is counted
	Grades    []string `json:"grades,omitempty"` // those that a topology's `chip` can name
	Costs     []Cost   `json:"costs"`

	costs costs
	fit   fit // zero if no run of the product was fitted
}

// preset is where a product's fit starts.
type preset struct {
	name   string  // of its fit
	chip   string  // the grade that the costs are for
	peak   float64 // of that grade
	start  costs
	source string // of the three rates; the other costs start from guesses
}

const (
	ascendKernels = "a 910B's kernel times in hudingyi688/aiconfigurator-npu, and Ascend/msmodeling's device.py"
	dataSheet     = "shares of NVIDIA's data sheet"
)

func presetOf(product model.Product) (p preset, known bool) {
	ascend := costs{322, 180, 1060, 10, 40, 0.5, 0.005, 50}
	switch product {
	case model.A2:
		return preset{"a2", "910B2", 353.9, ascend, ascendKernels}, true
	case model.A2Box16:
		return preset{"a2", "910B2C", 353.9, ascend, ascendKernels}, true
	case model.A3:
		return preset{"a3", "9392", 363.7, ascend, ascendKernels}, true
	case model.A100:
		return preset{"a100", "", 312, costs{270, 200, 1400, 7, 40, 0.5, 0.005, 50}, dataSheet}, true
	case model.H100, model.GH200:
		return preset{"h100", "", 989, costs{700, 520, 2400, 7, 40, 0.5, 0.005, 50}, dataSheet}, true
	case model.B200:
		return preset{"b200", "", 2250, costs{1400, 1000, 5000, 7, 40, 0.5, 0.005, 20}, dataSheet}, true
	default:
		return preset{}, false
	}
}

// fit is an entry of fitted.yaml, which `go test ./planner/step -run TestFittedCosts -update` writes.
type fit struct {
	Source    string             `yaml:"source"`
	Costs     map[string]float64 `yaml:"costs"`
	Spread    float64            `yaml:"spread"` // four in five held-out runs lay within this distance between logarithms
	MostRanks int                `yaml:"most_ranks"`
}

//go:embed fitted.yaml
var fittedText []byte

func fitOf(p preset) fit {
	var fits map[string]fit
	if err := yaml.Unmarshal(fittedText, &fits); err != nil {
		panic(fmt.Sprintf("the embedded compute costs: %v", err))
	}
	return fits[p.name]
}

// deviceOf scales the cube's rates to the cluster's grade of chip. The vector rate is the memory's, which the grades share.
func deviceOf(cluster *topology.Cluster, p preset) Device {
	d := Device{Chip: p.chip, Peak: p.peak, costs: p.start, fit: fitOf(p)}
	if chip, named := cluster.Chip(); named {
		const cubeFLOPs = 2 * 16 * 16 * 16 // in each cycle
		d.Chip, d.ChipGiven, d.Peak = chip.Name, true, float64(cubeFLOPs*chip.CubeCores*chip.ClockMHz)/1e6
	}
	for _, chip := range cluster.Chips() {
		d.Grades = append(d.Grades, chip.Name)
	}
	slices.Sort(d.Grades)
	for c, row := range costTable {
		origin, source := model.Guessed, "an order of magnitude"
		if value, fitted := d.fit.Costs[row.name]; fitted {
			d.costs[c], origin, source = value, model.Fitted, d.fit.Source
		} else if cost(c) <= vectorRate {
			source = p.source
		}
		if cost(c) <= attentionRate && d.Chip != p.chip {
			d.costs[c], source = d.costs[c]*d.Peak/p.peak, source+"; scaled from the "+p.chip
		}
		d.Costs = append(d.Costs, Cost{row.name, d.costs[c], row.unit, row.meaning, origin, source})
	}
	return d
}
