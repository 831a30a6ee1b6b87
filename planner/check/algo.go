package check

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"hcclsim/internal/input"
	"hcclsim/model"
	"hcclsim/model/env"
	"hcclsim/planner"
	"hcclsim/topology"
)

var (
	reductionsAndGather = []model.Op{model.AllReduce, model.AllGather, model.ReduceScatter}
	layeredOps          = append(slices.Clip(reductionsAndGather), model.Broadcast, model.Reduce, model.Scatter)
	pricedOps           = append(slices.Clip(layeredOps), model.AllToAll)
	pricedSizes         = []model.Bytes{64 * model.KiB, 4 * model.MiB, 256 * model.MiB}
)

// checkAlgoNames says what needs no topology: which names the product has, and whether level1 exists.
func (j *job) checkAlgoNames() {
	const noLevel1 = "level1 chooses the algorithm between servers, so it does nothing on one server, and %s"
	algo, product := j.effective.Algo, j.request.Product
	names := func(ops []model.Op, algorithms ...env.Algorithm) bool {
		return slices.ContainsFunc(ops, func(op model.Op) bool { return slices.Contains(algorithms, algo.For(op).Level1) })
	}
	for _, name := range []env.Algorithm{env.HDR, env.NHRV1} {
		if product == model.A3 && names(layeredOps, name) {
			v, _ := j.Lookup(env.AlgoName)
			f := env.Finding{
				Severity: env.Warning, Variable: env.AlgoName, Advice: "use NHR, or leave it unset",
				Message: "level1:" + name.String() + " is not listed for A3, where HCCL runs NHR or ring in its place",
			}
			if j.oneServer() {
				f.Advice = "remove it"
			} else if mended := strings.ReplaceAll(v.Value, "level1:"+name.String(), "level1:NHR"); mended != v.Value {
				f.Corrected = env.Var{Name: env.AlgoName, Value: mended}
			}
			j.report(f)
		}
	}
	isA2 := product == model.A2 || product == model.A2Box16
	if isA2 && names(reductionsAndGather, env.AHC, env.AHCBroke) && j.request.Cluster == nil && j.mayHaveLevel1() {
		j.say(env.Warning, env.AlgoName, "use NHR, or give --topo to see", "AHC parses, but on A2 a call across servers can fail with it")
	}
	if j.mayHaveLevel1() {
		return
	}
	// One server still reads level1 for a pairwise alltoall, and for A2's deterministic pipelines.
	read := algo.For(model.AllToAll).Level1 == env.Pairwise || isA2 && j.effective.Determinism != env.AnyOrder
	switch v, _ := j.Lookup(env.AlgoName); {
	case j.found.Verdict(env.AlgoName) == env.Refused && strings.Contains(v.Value, "level1"):
		j.say(env.Note, env.AlgoName, "", noLevel1, j.whyOneServer())
	case !read && slices.ContainsFunc(algo.Clauses(), func(l env.Levels) bool { return l.Level1 != env.Auto && l.Level0 != env.Null }):
		j.say(env.Warning, env.AlgoName, "remove it", noLevel1, j.whyOneServer())
		j.markIgnored(env.AlgoName)
	}
}

// mayHaveLevel1 allows for a Box16, whose two meshes HCCL joins as it does servers.
func (j *job) mayHaveLevel1() bool {
	product, cluster := j.request.Product, j.request.Cluster
	return !j.oneServer() || product == model.A2Box16 && (cluster == nil || cluster.Ranks() > topology.ServerShapeOf(product).Span)
}

// priceAlgo replays each op that HCCL_ALGO names, with it and without.
func (j *job) priceAlgo(ctx context.Context) error {
	set := j.effective.Settings
	if j.request.Cluster == nil || set.Algo == (env.Algo{}) {
		return nil
	}
	predictor, unset := planner.New(j.request.Cluster.All(), planner.Options{}), set
	unset.Algo = env.Algo{}
	var calls []model.Call
	for _, op := range pricedOps {
		for _, size := range pricedSizes {
			call := model.Call{Op: op, Bytes: size, DType: model.FP16}
			if set.Algo.For(op) == (env.Levels{}) {
				break
			}
			if _, err := predictor.Run(call, unset); err != nil {
				if err := j.leaveUnpriced(err); err != nil {
					return err
				}
				continue
			}
			if _, err := predictor.Run(call, set); err != nil {
				return j.refuseAlgo(err)
			}
			calls = append(calls, call)
		}
	}
	if len(calls) == 0 {
		return nil
	}
	with, err := predictor.Simulate(ctx, planner.Request{Calls: calls, Settings: set, Timing: model.Queued})
	if err != nil {
		return j.leaveUnpriced(err)
	}
	without, err := predictor.Simulate(ctx, planner.Request{Calls: calls, Settings: unset, Timing: model.Queued})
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

func (j *job) refuseAlgo(err error) error {
	bad, ok := errors.AsType[*input.Error](err)
	if !ok {
		return err
	}
	j.say(env.Error, env.AlgoName, bad.Fix, "%s", bad.Problem)
	return nil
}

func (j *job) summariseAlgo() {
	const advice = "`hcclsim plan` finds the best value"
	effects := j.summary.Algo
	if !slices.ContainsFunc(effects, func(e AlgoEffect) bool { return e.Set.Choice != e.Default.Choice }) {
		j.say(env.Note, env.AlgoName, advice, "on this topology HCCL runs the same as by default, at every size tried")
		return
	}
	byRatio := func(a, b AlgoEffect) int { return cmp.Compare(a.Ratio, b.Ratio) }
	best, worst := slices.MinFunc(effects, byRatio), slices.MaxFunc(effects, byRatio)
	j.say(env.Note, env.AlgoName, advice, "on this topology it is predicted to take from %.2f (%s, %s) to %.2f (%s, %s) times the default's time",
		best.Ratio, best.Set.Op, best.Set.Bytes, worst.Ratio, worst.Set.Op, worst.Set.Bytes)
}
