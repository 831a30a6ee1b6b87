package predict

import (
	"context"
	"math"
	"slices"

	"hcclsim/model"
)

// Evidence says what a prediction rests on.
type Evidence string

// The kinds of evidence.
const (
	Calibrated Evidence = "calibrated" // the user's own measurements cover the executor near these ranks, size and links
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
	// Collisions is nil unless the call crosses leaves under fabric.balancing: ecmp.
	Collisions *Collisions `json:"ecmp,omitempty"`

	misses missSet // that widened the range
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
	untestedCosts   = 0.4 // for a time that they alone set
	farFromMeasured = 0.1
	moreRanks       = 0.06 // for each doubling beyond the most measured
	moreBytes       = 0.02 // likewise
)

// verdict is what one fit's measurements say of a prediction.
type verdict struct {
	evidence Evidence
	distance float64
	covered  *model.Coverage // of the call's executor, if it was measured
}

func (p *Predictor) estimate(ctx context.Context, c *Prepared, times Times, timing model.Timing, bound model.Time) (Estimate, error) {
	if c.seeded != nil {
		return p.estimateOverSeeds(ctx, c, times, timing, bound)
	}
	v, err := p.doubt(ctx, c, times, timing)
	if c.launch.captured {
		v.distance = norm(v.distance, capturedStartUp*c.launch.capturedShare(times, &p.basis.Costs))
	}
	low, high := math.Exp(-v.distance), math.Exp(v.distance)
	if v.covered != nil {
		const margin = 1.05
		if least, most := knownMiss(v.covered, p.Ranks(), c.call.Bytes, timing); least < most {
			low, high = min(low, least/margin), max(high, most*margin)
		}
	}
	var misses missSet
	if !c.call.IsMoEKernel() {
		low, high, misses = missedCall{v, c.launch, p.group.Product(), &p.basis, c.call.Bytes, timing, times.Total}.stretch(low, high)
	}
	return Estimate{
		Time: times.Total, Low: min(times.Total, max(bound, times.Total*model.Time(low))), High: times.Total * model.Time(high), Evidence: v.evidence,
		misses: misses,
	}, err
}

// doubt asks the user's fit and then the preset's. If neither covers the call, the first that measured its executor gives the range.
func (p *Predictor) doubt(ctx context.Context, c *Prepared, times Times, timing model.Timing) (verdict, error) {
	host := otherHost * c.launch.hostShare(times, &p.basis.Costs, timing)
	if c.call.IsMoEKernel() {
		evidence, distance := p.moeDoubt(c, host)
		return verdict{evidence: evidence, distance: distance}, nil
	}
	var distant verdict
	for _, fit := range [...]*model.Calibration{p.basis.Own, p.basis.Public} {
		covered := p.coverageOf(fit, c)
		if covered == nil {
			continue
		}
		v, err := p.judge(ctx, fit, covered, c, times, timing)
		if err != nil || v.evidence != Assumed {
			return v, err
		}
		if distant.covered == nil {
			distant = v
		}
	}
	if distant.covered != nil {
		return distant, nil
	}
	return verdict{evidence: Assumed, distance: p.unmeasured(c, host)}, nil
}

// judge holds a call against what a fit measured of its executor.
func (p *Predictor) judge(
	ctx context.Context, fit *model.Calibration, covered *model.Coverage, c *Prepared, times Times, timing model.Timing,
) (verdict, error) {
	v := verdict{Calibrated, norm(covered.Spread.At(c.call.Bytes), p.beyond(covered, c)), covered}
	if fit != p.basis.Own {
		v.evidence, v.distance = Public, norm(v.distance, otherCluster)
	}
	if fit != p.basis.Own || !slices.Contains(covered.Timings, timing) {
		v.distance = norm(v.distance, otherHost*c.launch.hostShare(times, &p.basis.Costs, timing))
	}
	if !isNear(covered, p.Ranks(), c.call.Bytes, c.Links()) {
		return verdict{Assumed, norm(v.distance, farFromMeasured), covered}, nil
	}
	untested, err := p.untestedShare(ctx, fit, c, times, timing)
	if untested > mostUntested {
		v.evidence, v.distance = Assumed, norm(v.distance, untestedCosts*min(1, untested))
	}
	return v, err
}

// unmeasured is the doubt about a call whose executor nobody measured on its links.
func (p *Predictor) unmeasured(c *Prepared, host float64) float64 {
	var spread float64
	var measured []model.Coverage
	for _, fit := range [...]*model.Calibration{p.basis.Public, p.basis.Own} {
		if fit != nil && len(fit.Covered) > 0 {
			spread = fit.Spread.At(c.call.Bytes)
			if measured == nil {
				measured = slices.Clip(fit.Covered)
			} else {
				measured = append(measured, fit.Covered...)
			}
		}
	}
	if measured == nil {
		return norm(noMeasurements, host)
	}
	return norm(spread, unseenExecutor, host, p.beyondAll(measured, c.Links()))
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
