package predict

import (
	"hcclsim/algorithms"
	"hcclsim/model"
	"hcclsim/model/env"
)

// Explanation says why the library chose as it did, and at which sizes it would choose otherwise.
type Explanation struct {
	Reason string    `json:"reason"`          // the condition that chose the executor
	Below  *Boundary `json:"below,omitempty"` // the nearest smaller size with another choice
	Above  *Boundary `json:"above,omitempty"` // the nearest larger one
}

// Boundary is the nearest size at which the library chooses differently.
type Boundary struct {
	Bytes model.Bytes `json:"bytes"`
	algorithms.Choice
	// Refused says that the library refuses a call of this size.
	Refused bool `json:"refused,omitempty"`
}

// probesPerDoubling is how finely sizes are scanned. A choice that holds over a narrower range, between
// two ranges of the present choice, would be missed; libraries put their limits at powers of two.
const probesPerDoubling = 8

func (p *Predictor) explain(call model.Call, settings env.Settings, run algorithms.Run) *Explanation {
	explanation := &Explanation{Reason: run.Reason}
	if call.Counts != nil {
		return explanation // the counts fix the size
	}
	differs := func(size model.Bytes) *Boundary {
		probe := call
		probe.Bytes = size
		other, err := p.Run(probe, settings)
		if err == nil && other.Choice == run.Choice {
			return nil
		}
		return &Boundary{Bytes: size, Choice: other.Choice, Refused: err != nil}
	}
	explanation.Below = nearestBoundary(call.Bytes, 1, differs)
	explanation.Above = nearestBoundary(call.Bytes, maxBytes, differs)
	return explanation
}

// nearestBoundary scans from same towards limit for a size that differs, then bisects to the byte.
func nearestBoundary(same, limit model.Bytes, differs func(model.Bytes) *Boundary) *Boundary {
	var found *Boundary
	for found == nil {
		if same == limit {
			return nil
		}
		stride := max(1, same/probesPerDoubling)
		next := max(same-stride, min(same+stride, limit))
		if found = differs(next); found == nil {
			same = next
		}
	}
	for {
		middle := (same + found.Bytes) / 2
		if middle == same || middle == found.Bytes {
			return found
		}
		if nearer := differs(middle); nearer != nil {
			found = nearer
		} else {
			same = middle
		}
	}
}
