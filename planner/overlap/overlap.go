// Package overlap says whether fusing a collective with compute pays, and in how many turns. It lays the
// library's steps for each tile beside that tile's compute, and has the planner replay the whole.
package overlap

import (
	"context"
	"math"
	"slices"

	"hcclsim/internal/schedule"
	"hcclsim/model"
	"hcclsim/model/env"
	"hcclsim/planner/predict"
	"hcclsim/topology"
)

// Request is one operator to study.
type Request struct {
	Operator Operator
	Shape    Shape
	DType    model.DType
	Chip     string // the product's default if empty
	Settings env.Settings
	// Turns are the values of commTurn to try, and nil for a usual range. Only AllGatherAdd has any.
	Turns []int
	// MatmulTime is the measured time of the unfused matmul, or 0 to model it.
	MatmulTime model.Time
	// StepShare is the share of a step that the unfused pair takes, or 0 if unknown.
	StepShare float64
	Timeline  bool
	Options   predict.Options
	Progress  predict.Progress
}

const (
	rounding  = 1e-9
	worthGain = 0.02 // the least that is worth a change
	// nearBest is how much slower than the fastest a split with fewer turns may be, and still be preferred.
	nearBest = 0.01
	// computeSpread widens a range for the model of compute. It is a distance between logarithms, and a judgement.
	computeSpread = 0.15
)

var usualTurns = []int{1, 2, 3, 4, 6, 8, 12, 16, 24, 32, 48, 64}

// Run studies an operator on a group of ranks. What the operator would refuse gives an *input.Error.
func Run(ctx context.Context, group *topology.Group, request Request) (*Study, error) {
	p, err := newProblem(group, request)
	if err != nil {
		return nil, err
	}
	r := &replayer{problem: p, predictor: predict.New(group, request.Options), costs: group.Cluster().Costs()}
	study, links, err := r.unfused(ctx)
	if err != nil {
		return nil, err
	}
	candidates := p.evenSplits()
	even := len(candidates)
	if p.Operator.PicksOwnTiles() {
		var own []int64
		own, study.Unsplit = p.ownTiles()
		candidates = append(candidates, own)
	}
	splits := make([]Split, len(candidates))
	if err := predict.Each(ctx, len(splits), request.Progress, func(ctx context.Context, i int) (err error) {
		splits[i], err = r.split(ctx, study, candidates[i])
		return err
	}); err != nil {
		return nil, err
	}
	if study.Splits = splits[:even]; p.Operator.PicksOwnTiles() {
		study.Chosen = splits[even]
	} else {
		study.Chosen = best(splits)
		study.CommTurn = study.Chosen.Turns
	}
	study.conclude(request.StepShare)
	study.Notes, study.Caveats = r.notes(study, links), append(p.caveats(study), r.predictor.FabricCaveats()...)
	if request.Timeline {
		study.Timeline, err = r.timeline(ctx, study.Chosen.Tiles)
	}
	return study, err
}

// unfused starts a study with the two halves as operators of their own, and lists the collective's links.
func (r *replayer) unfused(ctx context.Context) (*Study, []model.Link, error) {
	whole, err := r.collective(ctx, r.units(), r.Settings)
	if err != nil {
		return nil, nil, err
	}
	links := whole.prepared.Links()
	if link, leaves := leavesHCCS(links); leaves && r.Operator.PicksOwnTiles() {
		return nil, nil, refuse("group", "keep the group inside one A2 mesh or one A3 superpod",
			"%v runs only over HCCS, and this group needs %v", r.Operator, link)
	}
	estimate, err := r.predictor.Estimate(ctx, whole.prepared, model.Device)
	if err != nil {
		return nil, nil, err
	}
	compute, err := r.timed(ctx, r.wholeCompute())
	if err != nil {
		return nil, nil, err
	}
	halves := []schedule.Schedule{compute.steps, whole.steps}
	if r.Operator.gathers() {
		slices.Reverse(halves)
	}
	serial, err := r.timed(ctx, schedule.Sequence(halves...))
	call := r.call(r.units())
	study := &Study{
		Operator: r.Operator, Shape: r.Shape, Chip: r.chip, Compute: compute.time,
		Collective: Collective{Op: call.Op, Bytes: call.Bytes, Estimate: estimate, Choice: whole.run.Choice},
		MostGain:   float64(min(compute.time, estimate.Time) / serial.time),
	}
	study.Serial = study.estimate(serial.time, serial.time)
	return study, links, err
}

// evenSplits lists the tiles of each turn count to try.
func (p problem) evenSplits() [][]int64 {
	turns, most := usualTurns, p.units()
	switch {
	case p.ranks == 1:
		most = 1
	case p.Operator.PicksOwnTiles():
		most = min(mostTiles, max(1, p.units()/blockRows))
	}
	if p.Turns != nil {
		turns = slices.Compact(slices.Sorted(slices.Values(append([]int{1}, p.Turns...))))
	}
	var splits [][]int64
	for _, count := range turns {
		switch {
		case int64(count) > most:
		case p.Operator.PicksOwnTiles():
			splits = append(splits, p.evenTiles(int64(count)))
		default:
			splits = append(splits, slices.Repeat([]int64{ceilDiv(p.units(), int64(count))}, count))
		}
	}
	return splits
}

func (r *replayer) split(ctx context.Context, study *Study, tiles []int64) (Split, error) {
	fused, err := r.fused(ctx, tiles, 1)
	contended := fused
	if overlaps := len(tiles) > 1 || r.Operator == AllGatherMatmul; overlaps && err == nil {
		contended, err = r.fused(ctx, tiles, Contention)
	}
	return Split{
		Turns: len(tiles), Tiles: tiles, Padded: r.Operator == AllGatherAdd && r.units()%int64(len(tiles)) != 0,
		Estimate: study.estimate(fused.time, contended.time),
		Gain:     model.Saving(study.Serial.Time, fused.time), ContendedGain: model.Saving(study.Serial.Time, contended.time),
	}, err
}

// estimate gives a time its range: the collective's, widened for compute, and upwards for contention.
func (s *Study) estimate(time, contended model.Time) predict.Estimate {
	spread := computeSpread
	if c := s.Collective; c.Time > 0 {
		spread = math.Hypot(spread, math.Log(float64(c.High/c.Time)))
	}
	factor := model.Time(math.Exp(spread))
	return predict.Estimate{Time: time, Low: time / factor, High: contended * factor, Evidence: predict.Assumed}
}

// best is the split with the fewest turns of those near the fastest. It needs padding only if that is worth it.
func best(splits []Split) Split {
	fewest := func(splits []Split) Split {
		fastest := splits[0].Time
		for _, split := range splits {
			fastest = min(fastest, split.Time)
		}
		return splits[slices.IndexFunc(splits, func(s Split) bool { return s.Time <= fastest*(1+nearBest) })]
	}
	ofAll, ofExact := fewest(splits), fewest(slices.DeleteFunc(slices.Clone(splits), func(s Split) bool { return s.Padded }))
	if ofAll.Gain-ofExact.Gain >= worthGain {
		return ofAll
	}
	return ofExact
}

func (s *Study) conclude(stepShare float64) {
	switch {
	case s.Chosen.ContendedGain >= worthGain:
		s.Verdict = Pays
	case s.Chosen.Gain > rounding:
		s.Verdict = Marginal
	default:
		s.Verdict = noGain
	}
	for i := len(s.Splits) - 1; i >= 0 && s.Splits[i].Loses(); i-- {
		s.LosesFrom = s.Splits[i].Turns
	}
	if stepShare > 0 {
		s.StepGain = new(stepShare * s.Chosen.Gain)
	}
}

func (r *replayer) timeline(ctx context.Context, tiles []int64) (*predict.Timeline, error) {
	fused, err := r.fused(ctx, tiles, 1)
	if err != nil {
		return nil, err
	}
	prepared, err := r.prepare(ctx, fused.steps)
	if err != nil {
		return nil, err
	}
	return r.predictor.Timeline(ctx, prepared)
}
