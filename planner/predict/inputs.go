package predict

import "hcclsim/model"

// ClusterInputs is what every result records: the version of hcclsim, and the cluster that it modelled.
type ClusterInputs struct {
	Version  string        `json:"version"`         // of hcclsim
	Topology string        `json:"topology"`        // the file or built-in name
	Costs    string        `json:"costs,omitempty"` // the costs file
	Product  model.Product `json:"product"`
	Layout   string        `json:"layout"` // the cluster's superpods, servers and ranks, in words
	model.CANN
}

// Inputs records what a result was computed from, so that it can be reproduced.
type Inputs struct {
	ClusterInputs
	Group string `json:"group,omitempty"`
	Ranks int    `json:"ranks"`
	Calls
	Env      Variables    `json:"env"`
	Timing   model.Timing `json:"timing"`
	Schedule string       `json:"schedule,omitempty"` // the bare algorithm, if one was replayed in place of the library
	Late     []Late       `json:"late,omitempty"`     // the ranks that start late
	// MinGain is a plan's threshold, as a share.
	MinGain *float64 `json:"min_gain,omitempty"`
}
