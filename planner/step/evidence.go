package step

import (
	"fmt"
	"math"
	"slices"

	"hcclsim/model"
	"hcclsim/planner/predict"
	"hcclsim/scenarios/workload"
)

// A range starts from the spread of held-out runs, and these doubts join it in quadrature. They are judgements.
const (
	noRuns         = 0.3  // of this product at all
	otherCluster   = 0.08 // with its own releases of the framework and its kernels
	moreRanks      = 0.03 // for each doubling beyond the most measured
	unfittedCost   = 0.15 // for a kernel that no fitted run used
	withExperts    = 0.35
	withContext    = 0.12
	withLeftOut    = 0.2  // for each thing that changes the time, and that the model lacks
	repeatedRun    = 0.03 // the anchor's own job, run again
	anchorNeighbor = 0.12 // another layout of the anchor's job
)

// decisiveShare is the share of a step from which a communicator's unmeasured calls make the step assumed.
const decisiveShare = 0.2

// doubt is the distances between logarithms that make a range.
type doubt struct {
	device   float64 // what a measured run removes
	features float64 // what it removes only for its own layout
}

func (e *Estimator) judge(s *Step, j *workload.TrainingJob, t *timer) {
	fit := e.device.fit
	s.Evidence, s.Assumed = predict.Public, []string{}
	assume := func(what string) { s.Evidence, s.Assumed = predict.Assumed, append(s.Assumed, what) }
	if fit.MostRanks == 0 {
		s.doubt.device = noRuns
		assume(fmt.Sprintf("the compute of %v", e.cluster.Product()))
	} else {
		beyond := max(0, math.Log2(float64(j.Ranks)/float64(fit.MostRanks)))
		s.doubt.device = math.Hypot(math.Hypot(fit.Spread, otherCluster), moreRanks*beyond)
		if beyond > 1 {
			assume(fmt.Sprintf("jobs far above %d ranks", fit.MostRanks))
		}
		if j.FlashAttention && e.device.Costs[attentionRate].Origin != model.Fitted {
			s.doubt.device = math.Hypot(s.doubt.device, unfittedCost)
			assume("fused attention on this product")
		}
		if j.TPOverlap != "" && j.TP > 1 && e.device.Costs[fusedHiding].Origin != model.Fitted {
			assume(string(j.TPOverlap) + " on this product")
		}
	}
	if j.Shape.Experts > 0 {
		s.doubt.features = withExperts
		assume("experts")
	}
	if j.CP > 1 {
		s.doubt.features = math.Hypot(s.doubt.features, withContext)
		assume("context parallelism")
	}
	for _, what := range leftOut(j) {
		s.doubt.features = math.Hypot(s.doubt.features, withLeftOut)
		assume(what)
	}
	for _, c := range s.Parts.Communicators {
		if call, share := t.longestOn(c.Name), float64(c.Time/s.Time); call.Evidence == predict.Assumed && share > decisiveShare {
			s.doubt.features = math.Hypot(s.doubt.features, share*math.Log(float64(call.High/call.Time)))
			assume(fmt.Sprintf("the calls of %s, which take %s of the step", c.Name, model.Percent(share)))
		}
	}
	s.setRange(math.Hypot(s.doubt.device, s.doubt.features))
}

func leftOut(j *workload.TrainingJob) (things []string) {
	for _, flag := range j.Unmodelled {
		things = append(things, flag+", which is left out")
	}
	if j.SwapAttention || j.SwapOptimizer {
		things = append(things, "swapping to the host, which is taken as free")
	}
	if j.TrainableShare < 1 {
		things = append(things, "frozen weights, whose gradients are timed too")
	}
	if slices.ContainsFunc(j.Stages[0].Chunks[0].Layers, func(l workload.Layer) bool { return l.Mamba }) {
		things = append(things, "Mamba layers, of which only the projections are timed")
	}
	return things
}

// Anchor is a measured step of a job, beside the estimate of it.
type Anchor struct {
	Measured  model.Time `json:"measured_us"`  // the user's own run
	Estimated model.Time `json:"estimated_us"` // the same job, without the anchor
	// Surprising says that the run lies over twice as far from the estimate as the range reaches.
	Surprising bool `json:"surprising"`
}

// NewAnchor sets a measured step, which must be positive, against the estimate of the same job.
func NewAnchor(estimate Step, measured model.Time) *Anchor {
	miss := math.Abs(math.Log(float64(measured / estimate.Time)))
	return &Anchor{measured, estimate.Time, miss > 2*math.Log(float64(estimate.High/estimate.Time))}
}

// Apply scales the step of the anchor's job, or of a neighbour of it, and narrows its range. A nil Anchor changes nothing.
func (a *Anchor) Apply(s Step) Step {
	if a == nil {
		return s
	}
	distance := math.Hypot(anchorNeighbor, s.doubt.features/2)
	if a.Surprising { // something sets the time that the model lacks, and it need not scale with the rest
		distance = math.Hypot(distance, math.Log(float64(a.Measured/a.Estimated))/2)
	}
	own, scale := s.Time == a.Estimated, a.Measured/a.Estimated
	s.Time *= scale
	if own {
		s.Time, s.Evidence, distance = a.Measured, predict.Calibrated, repeatedRun
	}
	s.Anchor, s.TokensPerSecond, s.MFU = a, s.TokensPerSecond/float64(scale), s.MFU/float64(scale)
	p := &s.Parts
	p.Compute, p.Communication, p.Bubble, p.Optimizer, p.Hosts = p.Compute*scale, p.Communication*scale, p.Bubble*scale, p.Optimizer*scale, p.Hosts*scale
	p.Communicators = slices.Clone(p.Communicators)
	for i := range p.Communicators {
		p.Communicators[i].Time *= scale
	}
	s.setRange(distance)
	return s
}
