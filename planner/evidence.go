package planner

import (
	"fmt"

	"hcclsim/model"
)

// Evidence says what a prediction rests on.
type Evidence string

// Assumed is the evidence of costs that no fit on this engine has checked against measurements.
const Assumed Evidence = "assumed"

// assumedSpread is the factor by which an assumed time may be off, either way. It is a judgement, not a statistic.
const assumedSpread = 1.5

// Estimate is a predicted time, with its range and what it rests on.
type Estimate struct {
	Time     model.Time `json:"time_us"`
	Low      model.Time `json:"low_us"`
	High     model.Time `json:"high_us"`
	Evidence Evidence   `json:"evidence"`
}

func (p *Predictor) estimate(time, bound model.Time) Estimate {
	return Estimate{Time: time, Low: min(time, max(bound, time/assumedSpread)), High: time * assumedSpread, Evidence: Assumed}
}

// Caveats say, a sentence each, how far predictions of the library's calls on this group can be trusted.
func (p *Predictor) Caveats() []string {
	caveats := []string{fmt.Sprintf(
		"Evidence: assumed. The costs are not fitted to measurements, and the range (a factor of %g either way) is an assumption too.",
		assumedSpread)}
	if product := p.group.Product(); product != model.A3 && product != model.A2 {
		return append(caveats, fmt.Sprintf("No public measurement covers product %v.", product))
	}
	return append(caveats, "No public measurement compares HCCL_ALGO settings, or covers a collective over RoCE on more than two ranks.")
}

// bareCaveats are those of a schedule replayed without a library.
func bareCaveats() []string {
	return []string{fmt.Sprintf(
		"Evidence: assumed. A bare schedule pays only link latency and bandwidth, so a library would take longer; "+
			"the range (a factor of %g either way) is an assumption.", assumedSpread)}
}
