package overlap

import (
	"context"
	"slices"

	"hcclsim/algorithms"
	"hcclsim/internal/schedule"
	"hcclsim/model"
	"hcclsim/model/env"
	"hcclsim/planner/predict"
)

// The phases of a fused schedule.
const (
	launchPhase   = "launch"
	transferPhase = "transfer"
	computePhase  = "compute"
)

// replayer builds a problem's schedules, and has the planner time them.
type replayer struct {
	problem
	predictor *predict.Predictor
	costs     model.Costs
}

// work is some steps, and the time that they take alone.
type work struct {
	steps schedule.Schedule
	time  model.Time
}

func (r *replayer) prepare(ctx context.Context, steps schedule.Schedule) (*predict.Prepared, error) {
	// A driver makes the steps pay a library's costs. Launches are among the steps, so only Execution is read.
	run := algorithms.Run{Choice: algorithms.Choice{Driver: model.AICPUDriver}, Schedule: func() schedule.Schedule { return steps }}
	return r.predictor.Prepare(ctx, r.call(r.units()), run)
}

func (r *replayer) timed(ctx context.Context, steps schedule.Schedule) (work, error) {
	prepared, err := r.prepare(ctx, steps)
	if err != nil {
		return work{}, err
	}
	times, err := prepared.Time(ctx, &r.costs, model.Device)
	return work{steps, times.Execution}, err
}

// busy keeps every rank occupied for a time.
func (r *replayer) busy(time model.Time) schedule.Transfer {
	return schedule.Transfer{Pattern: schedule.Local{Last: int32(r.ranks - 1)}, Overhead: schedule.Overhead{Compute: time}}
}

// collective is one call as the library runs it.
type collective struct {
	run      algorithms.Run
	prepared *predict.Prepared
	steps    schedule.Schedule // with its start-up on the device
}

func (r *replayer) collective(ctx context.Context, units int64, settings env.Settings) (c collective, err error) {
	call := r.call(units)
	if c.run, err = r.predictor.Run(call, settings); err != nil {
		return c, err
	}
	if c.prepared, err = r.predictor.Prepare(ctx, call, c.run); err != nil {
		return c, err
	}
	times, err := c.prepared.Time(ctx, &r.costs, model.Device)
	if c.steps = c.run.Schedule().Named(transferPhase); times.Total > times.Execution {
		c.steps = schedule.Sequence(schedule.Step(r.busy(times.Total-times.Execution)).Named(launchPhase), c.steps)
	}
	return c, err
}

// add is bound by the vector cores or by memory, which it shares with the collective's local copies.
func (r *replayer) add(units int64) schedule.Schedule {
	const copiesPerAdd = 1.5 // two reads and a write, where a copy has one of each
	size := r.message(units)
	memory := algorithms.LocalCopy(int(r.ranks), copiesPerAdd*schedule.Volume(size), 0)
	return schedule.Step(r.busy(r.addTime(size)), memory).Named(computePhase)
}

func (r *replayer) matmul(rows int64) work {
	time := r.matmulTime(rows)
	return work{schedule.Step(r.busy(time)).Named(computePhase), time}
}

// wholeCompute is the compute as an operator of its own.
func (r *replayer) wholeCompute() schedule.Schedule {
	if r.Operator == AllGatherAdd {
		return r.add(r.units())
	}
	return r.matmul(r.allRows()).steps
}

// transfer is a tile's collective, whose bytes take slowdown times as long.
func (r *replayer) transfer(ctx context.Context, units int64, slowdown float64) (work, error) {
	c, err := r.collective(ctx, units, r.fusedSettings())
	if err != nil {
		return work{}, err
	}
	return r.timed(ctx, c.steps.EachTransfer(func(transfer *schedule.Transfer) { transfer.Bytes *= schedule.Volume(slowdown) }))
}

// fused is the operator's schedule for the given tiles. Those of AllGatherAdd are equal.
func (r *replayer) fused(ctx context.Context, tiles []int64, slowdown float64) (work, error) {
	transfers, matmuls := make([]work, len(tiles)), make([]work, len(tiles))
	for i, units := range tiles {
		if same := slices.Index(tiles, units); same < i {
			transfers[i], matmuls[i] = transfers[same], matmuls[same]
			continue
		}
		var err error
		if transfers[i], err = r.transfer(ctx, units, slowdown); err != nil {
			return work{}, err
		}
		if r.Operator == AllGatherAdd {
			return r.timed(ctx, algorithms.BlockPipeline(len(tiles), transfers[i].steps, r.add(units)))
		}
		matmuls[i] = r.matmul(r.tileRows(units))
	}
	if r.Operator == AllGatherMatmul {
		return r.timed(ctx, pipeline(transfers, r.matmul(r.Shape.M), matmuls))
	}
	return r.timed(ctx, pipeline(matmuls, work{}, transfers))
}

// pipeline runs producers back to back on one stream, and on another the lead and then each producer's consumer.
// A join stops both streams, whereas only a consumer ever waits. So the streams join just where the consumer would
// be kept waiting, which costs the producers nothing.
func pipeline(producers []work, lead work, consumers []work) schedule.Schedule {
	var stages, producing []schedule.Schedule
	consuming := []schedule.Schedule{lead.steps}
	join := func() {
		stages = append(stages, schedule.Beside(schedule.Sequence(producing...), schedule.Sequence(consuming...)))
		producing, consuming = nil, nil
	}
	backlog := lead.time // how much longer the consumers' stream is busy than the producers'
	for i, producer := range producers {
		producing = append(producing, producer.steps)
		if backlog -= producer.time; backlog <= 0 {
			join()
			backlog = 0
		}
		consuming = append(consuming, consumers[i].steps)
		backlog += consumers[i].time
	}
	join()
	return schedule.Sequence(stages...)
}

// fusedSettings are the user's without AIV, which a fused operator does not follow.
func (p problem) fusedSettings() env.Settings {
	settings := p.Settings
	if settings.Mode == env.AIV {
		settings.Mode = env.DefaultMode
	}
	return settings
}
