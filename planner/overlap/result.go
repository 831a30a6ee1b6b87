package overlap

import (
	"hcclsim/algorithms"
	"hcclsim/model"
	"hcclsim/planner/predict"
	"hcclsim/topology"
)

// Verdict says whether to fuse.
type Verdict string

// The verdicts.
const (
	Pays     Verdict = "pays"     // it gains even if compute slows the transfers
	Marginal Verdict = "marginal" // it gains little, or only if compute does not slow them
	noGain   Verdict = "no gain"
)

// Study is the answer to a Request. Its times are the device's.
type Study struct {
	Operator Operator      `json:"operator"`
	Shape    Shape         `json:"shape"`
	Chip     topology.Chip `json:"chip"`
	// Collective and Compute are the two halves unfused, and Serial is one after the other.
	Collective Collective       `json:"collective"`
	Compute    model.Time       `json:"compute_us"`
	Serial     predict.Estimate `json:"serial"`
	// MostGain is the gain if the shorter half were hidden entirely.
	MostGain float64 `json:"most_gain"`
	// Splits are even ones, by ascending turn count. Only AllGatherAdd can be told to use one.
	Splits []Split `json:"splits"`
	// Chosen is AllGatherAdd's best split, or the one that another operator is predicted to pick.
	Chosen Split `json:"chosen"`
	// Unsplit says why an operator that picks its own tiles keeps just one.
	Unsplit string `json:"unsplit,omitempty"`
	// CommTurn is the value to give the operator: 0 for one that picks its own tiles.
	CommTurn int     `json:"comm_turn"`
	Verdict  Verdict `json:"verdict"`
	// LosesFrom is the turn count from which every split tried is slower than serial, or 0.
	LosesFrom int `json:"loses_from_turns"`
	// StepGain is the share of a step that Chosen saves, if the request gave a StepShare.
	StepGain *float64          `json:"step_gain,omitempty"`
	Notes    []string          `json:"notes"`
	Caveats  []string          `json:"caveats"`
	Timeline *predict.Timeline `json:"-"` // of Chosen
}

// Collective is the unfused call.
type Collective struct {
	Op    model.Op    `json:"op"`
	Bytes model.Bytes `json:"bytes"`
	predict.Estimate
	algorithms.Choice
}

// Split is the fused operator with one way of cutting its work.
type Split struct {
	Turns int `json:"turns"`
	// Tiles has each turn's rows, or for AllGatherAdd its elements of one rank's input.
	Tiles []int64 `json:"tiles"`
	// Padded says that the turns do not divide the input, so that it was rounded up.
	Padded bool `json:"padded"`
	predict.Estimate
	// Gain is the share of the serial time that is saved, and negative for a loss.
	Gain float64 `json:"gain"`
	// ContendedGain is the same if compute slows the transfers as much as the vendor allows for.
	ContendedGain float64 `json:"contended_gain"`
}

// Loses reports whether the split is slower than the unfused pair.
func (s Split) Loses() bool { return s.Gain < -rounding }
