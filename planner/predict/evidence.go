package predict

import (
	"math"
	"slices"

	"hcclsim/model"
)

// Evidence says what a prediction rests on.
type Evidence string

// The kinds of evidence.
const (
	Calibrated Evidence = "calibrated" // the user's own measurements cover the executor and its links
	Public     Evidence = "public"     // published measurements of other clusters do
	Assumed    Evidence = "assumed"    // none do
)

// Weaker is whichever of the two says less. The zero Evidence yields to any other.
func (e Evidence) Weaker(other Evidence) Evidence {
	strongestFirst := []Evidence{Calibrated, Public, Assumed}
	if slices.Index(strongestFirst, e) > slices.Index(strongestFirst, other) {
		return e
	}
	return other
}

// Estimate is a predicted time, with the range that should hold four in five measurements.
type Estimate struct {
	Time     model.Time `json:"time_us"` // the prediction
	Low      model.Time `json:"low_us"`  // the range that should hold four in five measurements starts here
	High     model.Time `json:"high_us"` // and ends here
	Evidence Evidence   `json:"evidence"`
}

// A range is a distance between logarithms, each way. It starts from the spread of held-out measurements,
// and these doubts join it in quadrature where they apply. They are judgements, not statistics.
const (
	noMeasurements  = 0.4  // of this product at all
	otherCluster    = 0.04 // for the device's time
	otherHost       = 0.3  // for the host's time, which differs far more between machines
	capturedStartUp = 0.7  // for the start-up of a captured call
	unseenExecutor  = 0.15
	unseenAlgorithm = 0.08
	unseenLink      = 0.2
	moreRanks       = 0.06 // for each doubling beyond the most measured
	moreBytes       = 0.02 // likewise
)

func (p *Predictor) estimate(c *Prepared, times Times, timing model.Timing, bound model.Time) Estimate {
	evidence, distance := p.doubt(c, times, timing)
	if c.launch.captured {
		distance = norm(distance, capturedStartUp*c.launch.capturedShare(times, &p.basis.Costs))
	}
	factor := model.Time(math.Exp(distance))
	return Estimate{Time: times.Total, Low: min(times.Total, max(bound, times.Total/factor)), High: times.Total * factor, Evidence: evidence}
}

func (p *Predictor) doubt(c *Prepared, times Times, timing model.Timing) (Evidence, float64) {
	links, size := c.Links(), c.call.Bytes
	host := otherHost * c.launch.hostShare(times, &p.basis.Costs, timing)
	if c.call.IsMoEKernel() {
		return p.moeDoubt(c, host)
	}
	if own := p.covering(p.basis.Own, c, links); own != nil {
		if slices.Contains(own.Timings, timing) {
			host = 0
		}
		return Calibrated, norm(own.Spread.At(size), host, p.beyond(own, c))
	}
	if public := p.covering(p.basis.Public, c, links); public != nil {
		return Public, norm(public.Spread.At(size), otherCluster, host, p.beyond(public, c))
	}
	var spread float64
	var measured []model.Coverage
	for _, fit := range [...]*model.Calibration{p.basis.Public, p.basis.Own} {
		if fit != nil && len(fit.Covered) > 0 {
			spread, measured = fit.Spread.At(size), append(measured, fit.Covered...)
		}
	}
	if measured == nil {
		return Assumed, norm(noMeasurements, host)
	}
	return Assumed, norm(spread, unseenExecutor, host, p.beyondAll(measured, links))
}

// covering finds what a fit measured of the call's executor, if that covers the call. Two ranks alone
// say too little of a collective on more.
func (p *Predictor) covering(fit *model.Calibration, c *Prepared, links []model.Link) *model.Coverage {
	if fit == nil || c.launch.driver == model.NoDriver {
		return nil
	}
	for i := range fit.Covered {
		if covered := &fit.Covered[i]; covered.Op == c.call.Op.Plain() && covered.Executor == c.run.Executor && p.speaksOf(covered, links) {
			return covered
		}
	}
	return nil
}

func (p *Predictor) speaksOf(covered *model.Coverage, links []model.Link) bool {
	return includes(covered.Links, links) && (covered.MostRanks > 2 || p.Ranks() <= 2)
}

// beyond is the doubt of going past what was measured of the executor.
func (p *Predictor) beyond(covered *model.Coverage, c *Prepared) float64 {
	algorithm := 0.0
	if !includes(covered.Levels, c.run.Levels()) {
		algorithm = unseenAlgorithm
	}
	return norm(algorithm, moreRanks*doublings(p.Ranks(), covered.MostRanks), moreBytes*doublings(c.call.Bytes, covered.Largest))
}

// beyondAll is the doubt of going past what was measured of any executor.
func (p *Predictor) beyondAll(measured []model.Coverage, links []model.Link) float64 {
	mostRanks, link := 1, 0.0
	for _, covered := range measured {
		mostRanks = max(mostRanks, covered.MostRanks)
	}
	for i := range links {
		if !slices.ContainsFunc(measured, func(c model.Coverage) bool { return p.speaksOf(&c, links[i:i+1]) }) {
			link = unseenLink
		}
	}
	return norm(link, moreRanks*doublings(p.Ranks(), mostRanks))
}

func doublings[T int | model.Bytes](value, most T) float64 {
	return max(0, math.Log2(float64(value)/float64(max(1, most))))
}

func includes[T comparable](all, some []T) bool {
	return !slices.ContainsFunc(some, func(item T) bool { return !slices.Contains(all, item) })
}

func norm(distances ...float64) float64 {
	var sum float64
	for _, distance := range distances {
		sum += distance * distance
	}
	return math.Sqrt(sum)
}
