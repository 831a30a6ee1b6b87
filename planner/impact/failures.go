package impact

import (
	"cmp"
	"errors"
	"slices"

	"hcclsim/internal/input"
	"hcclsim/model"
	"hcclsim/planner/predict"
)

// Failure is sizes of an op that run before a change, and not after it.
type Failure struct {
	Op model.Op `json:"op"`
	// From and To are both included, and both 0 if every size fails.
	From model.Bytes `json:"from_bytes"`
	To   model.Bytes `json:"to_bytes"`
	// Releases is empty if the calls fail on every release that the user may be running.
	Releases []model.Release `json:"cann,omitempty"`
	Reason   string          `json:"reason"`
}

// Failures lists what the change stops from running. It replays nothing.
func Failures(predictor *predict.Predictor, change Change) []Failure {
	failures, releases := []Failure{}, predictor.Releases()
	for _, op := range model.Ops() {
		for _, release := range releases {
			if f, fails := change.failure(predictor, op, release); fails {
				failures = withFailure(failures, f, release, len(releases))
			}
		}
	}
	return failures
}

// FailuresOf is Failures for some calls alone.
func FailuresOf(predictor *predict.Predictor, calls []model.Call, change Change) []Failure {
	failures, releases := []Failure{}, predictor.Releases()
	for _, call := range calls {
		for _, release := range releases {
			if reason := change.stops(predictor, call, release); reason != "" {
				failures = withFailure(failures, Failure{Op: call.Op, From: call.Bytes, To: call.Bytes, Reason: reason}, release, len(releases))
			}
		}
	}
	return failures
}

// withFailure adds a failure on one of so many releases.
func withFailure(failures []Failure, f Failure, release model.Release, releases int) []Failure {
	i := slices.IndexFunc(failures, func(known Failure) bool { return known.Op == f.Op && known.From == f.From && known.To == f.To })
	if i < 0 {
		i, failures = len(failures), append(failures, f)
	}
	if failures[i].Releases = append(failures[i].Releases, release); len(failures[i].Releases) == releases {
		failures[i].Releases = nil
	}
	return failures
}

// stops gives the library's reason, if a call runs before the change and not after it.
func (c Change) stops(predictor *predict.Predictor, call model.Call, release model.Release) string {
	_, refusal := predictor.RunOn(release, call, c.To)
	if refusal == nil {
		return ""
	}
	if _, err := predictor.RunOn(release, call, c.From); err != nil {
		return ""
	}
	if cause, ok := errors.AsType[*input.Error](refusal); ok {
		return cause.Problem
	}
	return refusal.Error()
}

// failure spans all the sizes of an op that fail on one release.
func (c Change) failure(predictor *predict.Predictor, op model.Op, release model.Release) (Failure, bool) {
	f := Failure{Op: op}
	fails := func(size model.Bytes) bool {
		reason := c.stops(predictor, c.call(op, size), release)
		f.Reason = cmp.Or(f.Reason, reason)
		return reason != ""
	}
	sizes := allSizes()
	edges := predict.Edges(sizes, fails)
	failsSmallest, failsLargest := fails(sizes[0]), fails(sizes[len(sizes)-1])
	if len(edges) == 0 || failsSmallest && failsLargest {
		return f, failsSmallest
	}
	f.From, f.To = edges[0]+1, edges[len(edges)-1]
	if failsSmallest {
		f.From = 1
	}
	if failsLargest {
		f.To = sizes[len(sizes)-1]
	}
	return f, true
}
