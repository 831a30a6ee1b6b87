package check

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"hcclsim/internal/input"
	"hcclsim/internal/lists"
	"hcclsim/model"
	"hcclsim/model/env"
	"hcclsim/planner"
)

var (
	pricedOps = []model.Op{
		model.AllReduce, model.AllGather, model.ReduceScatter, model.Broadcast, model.Reduce, model.Scatter, model.AllToAll,
	}
	pricedSizes = []model.Bytes{64 * model.KiB, 4 * model.MiB, 256 * model.MiB}
)

// checkAlgoNames tells of each name at level1 that the library obeys for no call.
func (j *job) checkAlgoNames(answers []answer) {
	const noLevel1 = "level1 chooses the algorithm between servers, so it does nothing on one server, and %s"
	runs := running(answers)
	lacksLevel1 := j.oneServer() && !slices.ContainsFunc(runs, func(a answer) bool { return a.call.Op == model.AllReduce && a.run.Level1 != "" })
	v, _ := j.Lookup(env.AlgoName)
	if j.found.Verdict(env.AlgoName) == env.Refused && lacksLevel1 && strings.Contains(v.Value, "level1") {
		j.say(env.Note, env.AlgoName, "", noLevel1, j.whyOneServer())
	}
	var names []env.Algorithm
	for _, a := range runs {
		if name := a.level1(); name != env.Auto {
			names = lists.AppendNew(names, name)
		}
	}
	if names != nil && lacksLevel1 && !slices.ContainsFunc(answers, answer.feelsAlgo) {
		j.say(env.Warning, env.AlgoName, "remove it", noLevel1, j.whyOneServer())
		j.mark(env.AlgoName, env.Ignored)
		return
	}
	for _, name := range names {
		named := slices.DeleteFunc(slices.Clone(runs), func(a answer) bool { return a.level1() != name })
		refusedSomewhere := slices.ContainsFunc(answers, func(a answer) bool { return a.refusal != nil && a.level1() == name && a.feelsAlgo() })
		// An alltoall has no algorithms, so a name in its own clause does its work by turning the pipeline off.
		onlyAllToAll := !slices.ContainsFunc(named, func(a answer) bool { return a.call.Op.Plain() != model.AllToAll })
		if refusedSomewhere || onlyAllToAll && slices.ContainsFunc(named, answer.feelsAlgo) || slices.ContainsFunc(named, answer.obeysLevel1) {
			continue
		}
		if noted := slices.DeleteFunc(named, func(a answer) bool { return a.level1Note() == "" }); len(noted) > 0 {
			j.reportUnobeyed(noted)
		}
	}
}

// reportUnobeyed quotes the library on the first op's largest call. What it runs there is the evident correction.
func (j *job) reportUnobeyed(named []answer) {
	shown := named[0]
	for _, a := range named {
		if a.on == shown.on && a.call.Op == shown.call.Op {
			shown = a
		}
	}
	where := "on this topology"
	if j.request.Cluster == nil {
		where = "on any sample layout of " + j.request.Product.String()
	}
	setting := "level1:" + shown.level1().String()
	f := env.Finding{
		Severity: env.Warning, Variable: env.AlgoName, Advice: "leave it unset, or see `hcclsim plan`",
		Message: fmt.Sprintf("naming %s selects it for no call %s. %s", setting, where, shown.level1Note()),
	}
	v, _ := j.Lookup(env.AlgoName)
	mended := env.Var{Name: env.AlgoName, Value: strings.ReplaceAll(v.Value, setting, "level1:"+shown.run.Level1)}
	if _, _, err := env.Parse(j.request.Product, []env.Var{mended}); err == nil && shown.run.Level1 != "" && mended.Value != v.Value {
		f.Corrected = mended
	}
	j.report(f)
}

// level1 is what HCCL_ALGO names between servers for the call.
func (a answer) level1() env.Algorithm { return a.settings.Algo.For(a.call.Op).Level1 }

// obeysLevel1 takes the library's silence for a yes. On one server, the name must also make a difference.
func (a answer) obeysLevel1() bool {
	return a.level1Note() == "" && (!a.on.oneServer || a.feelsAlgo())
}

// level1Note is what the library says where it does not obey that name.
func (a answer) level1Note() string {
	for _, note := range a.run.Notes {
		if strings.Contains(note, "level1:"+a.level1().String()) {
			return note
		}
	}
	return ""
}

// feelsAlgo reports whether the call would fare differently without HCCL_ALGO.
func (a answer) feelsAlgo() bool {
	unset := a.settings
	unset.Algo = env.Algo{}
	without := a.on.ask(a.call, unset)
	return (a.refusal == nil) != (without.refusal == nil) || a.run.Choice != without.run.Choice
}

// priceAlgo replays each op that HCCL_ALGO names, with it and without.
func (j *job) priceAlgo(ctx context.Context) error {
	set := j.effective.Settings
	if j.request.Cluster == nil || set.Algo == (env.Algo{}) {
		return nil
	}
	on, unset := j.layouts()[0], set
	unset.Algo = env.Algo{}
	var calls []model.Call
	for _, op := range pricedOps {
		for _, size := range pricedSizes {
			call := model.Call{Op: op, Bytes: size, DType: model.FP16}
			if set.Algo.For(op) != (env.Levels{}) && on.ask(call, unset).refusal == nil && on.ask(call, set).refusal == nil {
				calls = append(calls, call)
			}
		}
	}
	if len(calls) == 0 {
		return nil
	}
	with, err := on.predictor.Simulate(ctx, planner.Request{Calls: calls, Settings: set, Timing: model.Queued})
	if err != nil {
		return j.leaveUnpriced(err)
	}
	without, err := on.predictor.Simulate(ctx, planner.Request{Calls: calls, Settings: unset, Timing: model.Queued})
	if err != nil {
		return j.leaveUnpriced(err)
	}
	for i, p := range with.Results {
		if base := without.Results[i]; base.Time > 0 {
			j.summary.Algo = append(j.summary.Algo, AlgoEffect{Set: p, Default: base, Ratio: float64(p.Time / base.Time)})
		}
	}
	j.summary.Caveats = with.Caveats
	j.summariseAlgo()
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

func (j *job) summariseAlgo() {
	const advice = "`hcclsim plan` finds the best value"
	effects := j.summary.Algo
	if !slices.ContainsFunc(effects, func(e AlgoEffect) bool { return e.Set.Choice != e.Default.Choice }) {
		j.say(env.Note, env.AlgoName, advice, "on this topology HCCL runs the same as by default, for every call that was timed")
		return
	}
	byRatio := func(a, b AlgoEffect) int { return cmp.Compare(a.Ratio, b.Ratio) }
	best, worst := slices.MinFunc(effects, byRatio), slices.MaxFunc(effects, byRatio)
	j.say(env.Note, env.AlgoName, advice, "on this topology it is predicted to take from %.2f (%s, %s) to %.2f (%s, %s) times the default's time",
		best.Ratio, best.Set.Op, best.Set.Bytes, worst.Ratio, worst.Set.Op, worst.Set.Bytes)
}
