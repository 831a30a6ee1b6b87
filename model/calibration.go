package model

import "strings"

// Calibration is what a fit to measurements found: the content of a costs file.
type Calibration struct {
	Product Product      `json:"product"`
	Release Release      `json:"cann,omitzero"` // under whose rules the measurements were fitted, if that is recorded
	Sources []string     `json:"sources"`       // the measurement files
	Costs   []FittedCost `json:"costs"`         // only those that the measurements determined
	Spread  Spread       `json:"spread"`        // over all the measurements
	Covered []Coverage   `json:"covered"`
	// Kernels is to MoE kernels what Covered is to collectives.
	Kernels []KernelCoverage `json:"kernels,omitempty"`
	// Tested names the costs that set a good part of some measured time. It is empty if the file does not say.
	Tested []string `json:"tested"`
	// Accepted are the doubts about the measurements that the user overrode.
	Accepted []string `json:"accepted,omitempty"`
	// Version1 says that the file is of that version, in which a handshake included its latency.
	Version1 bool `json:"-"`
	// QuotedPrior says that the other costs were held at the preset's values from before its own fit, and must stay there.
	QuotedPrior bool `json:"quoted_prior"`
}

// Warning is what a user of these costs must know about their measurements, if anything.
func (c *Calibration) Warning() string {
	if c == nil || len(c.Accepted) == 0 {
		return ""
	}
	return "These costs were fitted with --accept, to measurements that the fit doubted: " + strings.Join(c.Accepted, "; ") + "."
}

// FittedCost is the value of one entry of CostTable.
type FittedCost struct {
	Key   string  `json:"key"`
	Value float64 `json:"value"`
	// Uncertainty is the standard deviation of the value's logarithm: about its relative error.
	Uncertainty float64 `json:"uncertainty"`
}

// LargeCall is the size from which bandwidth decides a call's time, and predictions are much tighter.
const LargeCall = 16 * MiB

// At is the spread for a call of this size.
func (s Spread) At(size Bytes) float64 {
	if size < LargeCall {
		return s.Small
	}
	return s.Large
}

// CostBasis is a cluster's costs, with what stands behind them.
type CostBasis struct {
	Costs Costs
	// Uncertainty is that of each entry of CostTable on this cluster, as in FittedCost.
	Uncertainty []float64
	// Public is the preset's fit to published measurements, and Own the user's. Either may be nil.
	Public, Own *Calibration
}
