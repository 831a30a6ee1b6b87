package forecast

import (
	"context"
	"fmt"
	"slices"

	"hcclsim/model"
	"hcclsim/planner/job"
	"hcclsim/planner/memory"
	"hcclsim/planner/step"
)

// Shares of a step. They are judgements.
const (
	// Noticeable is the least saving that a user could tell from the spread of their steps.
	Noticeable = 0.005
	// minorCommunication is the exposed share below which no setting of HCCL can matter much.
	minorCommunication = 0.05
	// worthMemory is what larger buffers must save.
	worthMemory = 0.002
)

// Verdict is what a plan means for a step.
type Verdict string

// The verdicts.
const (
	Saves            Verdict = "saves"
	NotCommunication Verdict = "not_communication" // compute hides nearly all of it
	NeedsMemory      Verdict = "needs_memory"      // only larger buffers would save, and they may not fit
	NoSetting        Verdict = "no_setting"        // it matters, but HCCL's settings do not shorten it
)

// Effect is what a job's plan does to its step and its memory.
type Effect struct {
	Verdict Verdict `json:"verdict"` // saves, needs_memory, not_communication or no_setting
	// Forecast is the job as it runs now.
	*Forecast
	Exposed          float64        `json:"exposed_share"`          // of the present step, for communication that compute does not hide
	Planned          model.Time     `json:"planned_us"`             // the step under the plan
	Gain             float64        `json:"gain"`                   // the share of the present step that is saved
	PlannedMemoryMiB int            `json:"planned_memory_mib"`     // the fullest stage's peak under the plan
	PlannedMemory    memory.Verdict `json:"planned_memory_verdict"` // whether that fits
}

// Plan is job.Make for a job whose present forecast is now. Buffers grow only if that shortens the step, and the memory allows it.
func Plan(ctx context.Context, request job.Request, minGain float64, estimator *step.Estimator, now *Forecast) (*job.Plan, *Effect, error) {
	try := func() (*job.Plan, *Effect, error) {
		plan, err := job.Make(ctx, request, minGain)
		if err != nil {
			return nil, nil, err
		}
		planned, err := estimator.EstimateUnder(ctx, request.Workload.Training, plan.SettingsOf)
		if err != nil {
			return nil, nil, err
		}
		return plan, effectOf(request, plan, now, now.Anchor.Apply(planned).Time), nil
	}
	plan, effect, err := try()
	if err != nil || !slices.ContainsFunc(plan.Communicators, func(g job.GroupPlan) bool { return g.Planned.BufferMB > g.Now.BufferMB }) {
		return plan, effect, err
	}
	request.NoLargerBuffers = true
	frugalPlan, frugal, err := try()
	if err != nil {
		return nil, nil, err
	}
	gain := effect.Gain - frugal.Gain
	price := fmt.Sprintf("Larger buffers would save %s of a step for %d MiB on each rank", model.PercentTo(gain, 1), effect.PlannedMemoryMiB-frugal.PlannedMemoryMiB)
	switch {
	case gain < worthMemory:
		frugalPlan.Notes = append(frugalPlan.Notes, price+", which is not worth it.")
	case effect.PlannedMemoryMiB > now.MemoryMiB && (effect.PlannedMemory == memory.Tight || effect.PlannedMemory == memory.DoesNotFit):
		frugalPlan.Warnings = append(frugalPlan.Warnings, price+", but are left out, as the job may then run out of memory. "+
			"If npu-smi shows that much to spare, raise `device_memory` in the topology, and plan again.")
		if frugal.Verdict == NoSetting && effect.Verdict == Saves {
			frugal.Verdict = NeedsMemory
		}
	default:
		return plan, effect, nil
	}
	return frugalPlan, frugal, nil
}

func effectOf(request job.Request, plan *job.Plan, now *Forecast, planned model.Time) *Effect {
	need := needOf(request, model.FromMiBs(plan.Planned.MemoryMiB-plan.Now.MemoryMiB))
	e := &Effect{
		Verdict: NoSetting, Forecast: now, Exposed: float64(now.Parts.Communication / now.Time), Planned: planned, Gain: model.Saving(now.Time, planned),
		PlannedMemoryMiB: need.Peak().Total.MiBs(), PlannedMemory: need.Verdict,
	}
	if e.Gain >= Noticeable {
		e.Verdict = Saves
	} else if e.Exposed < minorCommunication {
		e.Verdict = NotCommunication
	}
	return e
}
