package check

import (
	"context"
	"errors"
	"slices"

	"hcclsim/internal/input"
	"hcclsim/internal/lists"
	"hcclsim/model"
	"hcclsim/model/env"
	"hcclsim/planner/impact"
	"hcclsim/planner/predict"
)

const (
	// muchSlower is the factor from which a slowdown is a warning. A lesser one beyond impact.Tolerance is a note.
	muchSlower = 1.25
	// manyRanks is the group above which a check, which should be quick, times a sample of the sizes.
	manyRanks = 256
)

// price tries each variable on every op, as a plan does before it advises one.
func (j *job) price(ctx context.Context) error {
	set := j.effective.Settings
	if j.request.Cluster == nil || set == (env.Settings{}) {
		return nil
	}
	cache, depth, vars := j.layouts()[0].predictor.NewCache(model.Queued, nil), impact.Thorough, set.Vars()
	if cache.Ranks() > manyRanks {
		depth = impact.Sampled
	}
	for i, v := range vars {
		without := env.Inspect(j.request.Product, slices.Concat(vars[:i], vars[i+1:])).Effective.Settings
		report, err := impact.Price(ctx, cache, impact.Change{From: without, To: set, Like: model.Call{DType: model.FP16}}, depth)
		if err != nil {
			return err
		}
		j.reportImpact(v.Name, report, cache.Releases())
		if v.Name == env.AlgoName {
			if err := j.listAlgoEffects(ctx, without, report); err != nil {
				return err
			}
		}
	}
	return nil
}

func (j *job) reportImpact(variable string, report impact.Report, releases []model.Release) {
	const advice = "`hcclsim plan` finds what is safe for a whole job"
	if !report.Clean() {
		j.summary.Impact = append(j.summary.Impact, VariableImpact{variable, report})
	}
	if slower := report.Harm().Slowdowns; len(slower) > 0 {
		severity := model.Note
		if slower[0].Factor >= muchSlower {
			severity = model.Warning
		}
		j.say(severity, variable, advice, "on this topology it %v", impact.Report{Slowdowns: slower})
	}
	// What fails under the rules that apply is an error already.
	elsewhere := slices.DeleteFunc(slices.Clone(report.Failures), func(f impact.Failure) bool {
		return f.Releases == nil || slices.Contains(f.Releases, releases[len(releases)-1])
	})
	if len(elsewhere) > 0 {
		j.say(model.Warning, variable, "name your release with --cann", "it %v", impact.Report{Failures: elsewhere})
	}
	if len(report.Untimed) > 0 {
		j.condition("%s changes %s, and what that costs was not checked on so many ranks: use `hcclsim simulate`.", variable,
			lists.And(report.Untimed))
	}
}

// listAlgoEffects times, at three sizes, each op that HCCL_ALGO names or changes.
func (j *job) listAlgoEffects(ctx context.Context, unset env.Settings, report impact.Report) error {
	on, set := j.layouts()[0], j.effective.Settings
	if len(report.Changed)+len(report.Untimed)+len(report.Failures) == 0 {
		j.say(model.Note, env.AlgoName, "remove it", "on this topology HCCL runs the same as by default, for every call that was tried")
	}
	var calls []model.Call
	for _, op := range model.Ops() {
		named := op == op.Plain() && op != model.Gather && op != model.SendRecv && set.Algo.For(op) != (env.Levels{})
		for _, size := range []model.Bytes{64 * model.KiB, 4 * model.MiB, 256 * model.MiB} {
			call := model.Call{Op: op, Bytes: size, DType: model.FP16}
			runs := on.ask(call, unset).refusal == nil && on.ask(call, set).refusal == nil
			if runs && (named || slices.Contains(report.Changed, op)) && !on.predictor.SlowToReplay(op) {
				calls = append(calls, call)
			}
		}
	}
	with, err := on.predictor.Simulate(ctx, predict.Request{Calls: calls, Settings: set, Timing: model.Queued})
	if err != nil {
		return j.leaveUnpriced(err)
	}
	without, err := on.predictor.Simulate(ctx, predict.Request{Calls: calls, Settings: unset, Timing: model.Queued})
	if err != nil {
		return j.leaveUnpriced(err)
	}
	for i, p := range with.Results {
		if base := without.Results[i]; base.Time > 0 {
			j.summary.Algo = append(j.summary.Algo, AlgoEffect{Set: p, Default: base, Ratio: float64(p.Time / base.Time)})
			j.summary.Caveats = with.Caveats
		}
	}
	return nil
}

// leaveUnpriced keeps a call that cannot be timed, whatever HCCL_ALGO says, from ending the check.
func (j *job) leaveUnpriced(err error) error {
	refusal, ok := errors.AsType[*input.Error](err)
	if !ok {
		return err
	}
	j.condition("For some calls, what %s costs was not predicted: %s.", env.AlgoName, refusal.Problem)
	return nil
}
