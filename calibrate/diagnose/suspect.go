// Package diagnose names the slow rank, link or server, from a job's profiles or from benchmarks.
package diagnose

import (
	"hcclsim/model"
	"hcclsim/topology"
)

// Kind is the kind of fault.
type Kind string

// The kinds of fault.
const (
	LateRank   Kind = "late_rank"
	SlowLink   Kind = "slow_link"
	SlowServer Kind = "slow_server"
)

// Suspect is one fault.
type Suspect struct {
	Kind   Kind        `json:"kind"`             // late_rank, slow_link or slow_server
	Rank   *int        `json:"rank,omitempty"`   // where known
	Server *int        `json:"server,omitempty"` // its number in the topology, where known
	Host   string      `json:"host,omitempty"`   // the server's name, where known
	Link   *model.Link `json:"link,omitempty"`   // the kind of link that is slow
	Factor float64     `json:"factor,omitempty"` // the share of its rate that the link keeps
	// Cost is the time that it adds: to one step of a profile, or to the benchmarks' calls.
	Cost     model.Time             `json:"cost_us"`
	Evidence string                 `json:"evidence"`           // a sentence
	Alike    []string               `json:"alike,omitempty"`    // other faults that the data cannot tell from this one
	Next     string                 `json:"next,omitempty"`     // the run that would tell them apart
	Degraded []topology.Degradation `json:"degraded,omitempty"` // the topology's lines that describe it
}
