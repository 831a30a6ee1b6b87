// Package layout searches the ways to lay a Megatron or MindSpeed job out on its ranks, at its global batch.
//
// Every layout that Megatron would take gets the least recomputation with which it fits. Those whose compute alone leaves
// them a chance are sketched, and the best of each set of degrees is estimated in full, as its edited script reads.
package layout

import (
	"cmp"
	"context"
	"slices"

	"hcclsim/internal/input"
	"hcclsim/planner/forecast"
	"hcclsim/planner/job"
	"hcclsim/planner/memory"
	"hcclsim/planner/step"
	"hcclsim/scenarios/launch"
	"hcclsim/scenarios/workload"
)

// The lengths of a shortlist.
const (
	shortest   = 3
	UsualTop   = 5
	LargestTop = 50
)

// Request is a job, and what may change in it.
type Request struct {
	job.Request
	Estimator *step.Estimator // of the same job.Request
	Anchor    *step.Anchor    // nil without a measured step
	Script    *launch.Line    // nil if the job is a workload file's
	Model     *workload.Model // the one that the script was read with, or nil
	Keep      []Aspect
	Top       int // the longest shortlist; 0 for UsualTop
}

// Aspect is a part of a layout that a search can leave as it is.
type Aspect string

// The aspects.
const (
	TP            Aspect = "tp"
	SP            Aspect = "sp"
	PP            Aspect = "pp"
	CP            Aspect = "cp"
	EP            Aspect = "ep"
	VirtualStages Aspect = "virtual-stages"
	StageSizes    Aspect = "stage-sizes"
	MicroBatch    Aspect = "micro-batch"
	Recomputation Aspect = "recomputation"
	Order         Aspect = "order"
)

// Aspects lists them all.
func Aspects() []Aspect {
	return []Aspect{TP, SP, PP, CP, EP, VirtualStages, StageSizes, MicroBatch, Recomputation, Order}
}

// Result is the layouts worth a run, beside the present one.
type Result struct {
	Advice  Advice `json:"advice"`
	Present Entry  `json:"present"` // the job as it was given
	// Shortlist is the best layouts that fit, and may hold the present one. The fastest is first, but one that adds cp
	// must be 10% faster to stand above another. Tight ones follow only if under three fit.
	Shortlist []Entry `json:"shortlist"`
	// Tied counts the first entries of the shortlist that cannot be told apart from its first, that one included.
	Tied int `json:"tied"`
	// Tight is a layout that is estimated faster than all of the shortlist, and may or may not fit.
	Tight       *Entry     `json:"tight,omitempty"`
	Shortfall   *Shortfall `json:"shortfall,omitempty"` // why no layout fits, if none does
	GlobalBatch int        `json:"global_batch"`        // the samples in a step of every layout
	Searched    int        `json:"searched"`            // the layouts whose memory was estimated
	Notes       []string   `json:"notes"`
}

// Advice is what to do about the present layout.
type Advice string

// The kinds of advice.
const (
	Change   Advice = "change"    // the first of the shortlist is faster, by more than the noise
	Try      Advice = "try"       // it is estimated faster, but within the noise
	Keep     Advice = "keep"      // no layout that fits is estimated to be worth a change
	MakeRoom Advice = "make room" // the present layout does not fit, and others may
	NoneFits Advice = "none fits"
)

// Entry is a layout with its step and its memory.
type Entry struct {
	Layout Degrees `json:"layout"`
	*forecast.Forecast
	IsPresent bool `json:"is_present"` // it is the job as it was given
	// Gain is the share of the present step that it is estimated to save. It is negative for a slower layout.
	Gain     float64     `json:"gain"`
	GainLow  float64     `json:"gain_low"`  // the gain's range starts here
	GainHigh float64     `json:"gain_high"` // and ends here; a range that holds 0 is within the noise
	Flags    launch.Edit `json:"flags"`     // what turns the present command into this layout's
	// Unmeasured names the kinds of parallelism in it whose time is assumed: cp and ep.
	Unmeasured []Aspect `json:"unmeasured"`

	estimate step.Step // before any anchor
}

// WithinNoise reports whether the entry cannot be told apart from the present layout.
func (e Entry) WithinNoise() bool { return e.GainLow <= 0 && e.GainHigh >= 0 }

// Search finds the shortlist. A job whose step is not modelled is an *input.Error.
func Search(ctx context.Context, request Request) (*Result, error) {
	if why := request.Estimator.Unmodelled(request.Workload.Training); why != "" {
		return nil, &input.Error{Problem: "no layouts are searched, as " + why, Fix: "see `hcclsim workload` for the job's communication alone"}
	}
	s := newSearch(ctx, request)
	present, err := s.entryOf(request.Workload, nil)
	if err != nil {
		return nil, err
	}
	r := &Result{Present: present, GlobalBatch: s.present.GlobalBatch}
	timed := s.sketch(s.survey())
	r.Shortlist, r.Tight = s.shortlist(timed, present)
	if r.Searched = s.searched; !slices.ContainsFunc(r.Shortlist, Entry.fits) {
		r.Shortfall = s.shortfall()
	}
	r.Tied, r.Notes = tied(r.Shortlist), append(s.notes(), request.Estimator.FabricCaveats()...)
	r.Advice = r.advise()
	return r, cmp.Or(s.err, ctx.Err())
}

func (e Entry) fits() bool { return e.Memory.Verdict == memory.Fits }

// worthARun is the least estimated gain for which a trial is suggested: two runs of one job differ by as much.
const worthARun = 0.03

func (r *Result) advise() Advice {
	if len(r.Shortlist) == 0 {
		return NoneFits
	}
	switch first := r.Shortlist[0]; {
	case r.Present.Memory.Verdict == memory.DoesNotFit && r.Present.Anchor == nil: // a measured step shows that it runs
		return MakeRoom
	case first.GainLow > 0:
		return Change
	case first.Gain > worthARun:
		return Try
	}
	return Keep
}
