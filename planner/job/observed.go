package job

import (
	"hcclsim/model"
	"hcclsim/planner/predict"
	"hcclsim/scenarios/workload"
)

// Finding is what a profile's times say of a call, held against the predicted range.
type Finding string

// The findings.
const (
	asPredicted Finding = "as_predicted"
	Faster      Finding = "faster"        // the typical call is below the range
	Waiting     Finding = "waiting"       // some calls are quick, so the links are not the cause
	Stalled     Finding = "stalled"       // even the shortest is far beyond any transfer
	Slow        Finding = "slow_transfer" // every call is slow, and by about as much
	Unclear     Finding = "unclear"       // slow, but too few calls to tell waiting from transfer
)

// These limits are judgements. A profile's duration runs from a rank's arrival, so it includes the wait
// for the last rank. That wait varies from call to call, and a transfer's time hardly does.
const (
	leeway      = 1.25 // on the predicted range, for the profiler's own cost and for overlapped compute
	stallFactor = 10   // times the top of the range
	enoughCalls = 3
)

// Observation sets a profile's times against the prediction.
type Observation struct {
	Total    model.Time `json:"total_us"` // of all the calls, as the profile recorded them
	Median   model.Time `json:"median_us"`
	Shortest model.Time `json:"shortest_us"` // it stands for the transfer, without waiting
	// Waiting is the part of Total that is put down to late ranks: all beyond the shortest call, or beyond
	// the top of the predicted range where even that one stalled.
	Waiting model.Time `json:"waiting_us"`
	Finding Finding    `json:"finding"`
}

func observe(seen workload.Observed, count int, predicted predict.Estimate) *Observation {
	o := &Observation{Total: seen.Total, Median: seen.Median, Shortest: seen.Shortest}
	transfer, high := seen.Shortest, leeway*predicted.High
	mean := seen.Total / model.Time(count)
	switch {
	case seen.Shortest > stallFactor*predicted.High:
		o.Finding, transfer = Stalled, predicted.High
	case mean > high && mean > 2*seen.Shortest:
		o.Finding = Waiting
	case seen.Shortest > high && count < enoughCalls:
		o.Finding = Unclear
	case seen.Shortest > high:
		o.Finding = Slow
	case mean > high:
		o.Finding = Waiting
	case leeway*seen.Median < predicted.Low:
		o.Finding = Faster
	default:
		o.Finding = asPredicted
	}
	o.Waiting = max(0, seen.Total-transfer*model.Time(count))
	return o
}
