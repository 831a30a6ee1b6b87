package reports

import (
	"cmp"
	"slices"

	"hcclsim/model"
	"hcclsim/planner/forecast"
	"hcclsim/planner/memory"
	"hcclsim/planner/step"
)

// addStep says what the plan is worth to the whole step.
func (r JobPlan) addStep(b builder) {
	e := r.Step
	if e == nil {
		b.prose("The step is not estimated, as %s. The times below are sums of communication alone.", r.NoStep)
		return
	}
	switch e.Verdict {
	case forecast.Saves:
		b.prose("The plan saves %s of a step: %v -> %v.", model.Percent(e.Gain), e.Time, e.Planned)
	case forecast.NotCommunication:
		b.prose("Communication is not this job's problem: it holds up %s of a step of %v.", model.Percent(e.Exposed), e.Time)
	case forecast.NeedsMemory:
		b.prose("Communication holds up %s of a step of %v. Only larger buffers would shorten that, and they may not fit: see the warning.", model.Percent(e.Exposed), e.Time)
	case forecast.NoSetting:
		longest := slices.MaxFunc(e.Parts.Communicators, func(x, y step.Exposed) int { return cmp.Compare(x.Time, y.Time) })
		b.prose("No setting saves %s of this job's step of %v. Communication holds up %s of it, above all in %s; `hcclsim layout` tries other degrees.",
			model.Percent(forecast.Noticeable), e.Time, model.Percent(e.Exposed), longest.Name)
	}
	if e.Gain <= -forecast.Noticeable/5 {
		b.prose("The plan lengthens the step by %s.", model.Percent(-e.Gain))
	}
	b.prose("The present step may take %v to %v (%s). Memory of the fullest rank: %s GiB; %s.", e.Low, e.High, e.Evidence,
		becomes(gibibytes(e.MemoryMiB), gibibytes(e.PlannedMemoryMiB)), becomes(e.Memory.Verdict, e.PlannedMemory))
	if e.PlannedMemory == memory.DoesNotFit {
		b.prose("Mend that first: `hcclsim layout` finds layouts that fit.")
	}
	addAnchor(b, e.Anchor)
	b.gap()
}
