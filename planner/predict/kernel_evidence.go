package predict

import (
	"slices"

	"hcclsim/model"
)

// The doubts of a MoE kernel's time. Like those of a collective, they are judgements.
const (
	otherKernel = 0.08 // another release or maker of the same form
	// otherBatch is for each doubling or halving beyond the measured sizes, where the fixed part and the tokens'
	// part may be shared out wrongly.
	otherBatch = 0.1
	// nearDoublings is how far from the measured ranks and sizes a fit still speaks.
	nearDoublings = 1
)

// moeDoubt is doubt for a MoE kernel, of which measurements of collectives say nothing.
func (p *Predictor) moeDoubt(c *Prepared, host float64) (Evidence, float64) {
	distance := noMeasurements
	for _, source := range [...]struct {
		fit       *model.Calibration
		evidence  Evidence
		elsewhere float64
	}{{p.basis.Own, Calibrated, 0}, {p.basis.Public, Public, norm(otherCluster, otherKernel)}} {
		if source.fit == nil {
			continue
		}
		at := slices.IndexFunc(source.fit.Kernels, func(k model.KernelCoverage) bool { return k.Kernel == c.run.Executor })
		if at < 0 {
			continue
		}
		covered := source.fit.Kernels[at]
		ranks := doublings(p.Ranks(), covered.MostRanks) + doublings(covered.FewestRanks, p.Ranks())
		sizes := doublings(c.call.Bytes, covered.Largest) + doublings(covered.Smallest, c.call.Bytes)
		own := norm(covered.Spread, source.elsewhere, moreRanks*ranks, otherBatch*sizes)
		if !includes(covered.Links, c.Links()) {
			own = norm(own, unseenLink)
		} else if max(ranks, sizes) <= nearDoublings {
			return source.evidence, norm(own, host)
		}
		distance = max(covered.Spread, min(distance, own))
	}
	return Assumed, norm(distance, host)
}
