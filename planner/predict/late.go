package predict

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"hcclsim/algorithms"
	"hcclsim/internal/input"
	"hcclsim/internal/schedule"
	"hcclsim/model"
	"hcclsim/model/env"
)

// Late is a rank that starts a call after the others.
type Late struct {
	Rank int        `json:"rank"`  // within the group
	By   model.Time `json:"by_us"` // how much later it starts
}

// Delay is how late ranks hold up one call under one algorithm.
type Delay struct {
	algorithms.Choice
	// Env is what selects the algorithm, beyond the given variables.
	Env    Variables  `json:"env"`
	OnTime model.Time `json:"on_time_us"` // the call's time with no rank late
	// Added is how much later the last rank ends. It is less than the delay where the others get work done meanwhile.
	Added model.Time `json:"added_us"`
	// HeldUp counts the punctual ranks that end later by a tenth of the delay or more.
	HeldUp    int        `json:"held_up"`
	MeanAdded model.Time `json:"mean_added_us"` // how much later a punctual rank ends, on average
}

// Time is the call's time with the late ranks, from when the punctual ones start it.
func (d Delay) Time() model.Time { return d.OnTime + d.Added }

// Longest is the largest of the delays.
func Longest(late []Late) (by model.Time) {
	for _, l := range late {
		by = max(by, l.By)
	}
	return by
}

const (
	latePhase = "late arrival"
	mostLate  = 256
)

func checkLate(late []Late, ranks int) error {
	refuse := func(fix, format string, args ...any) error {
		return &input.Error{Field: "--late", Problem: fmt.Sprintf(format, args...), Fix: fix}
	}
	if len(late) > mostLate {
		return refuse(fmt.Sprintf("give at most %d", mostLate), "names %d ranks", len(late))
	}
	for i, l := range late {
		if l.Rank < 0 || l.Rank >= ranks {
			return refuse(fmt.Sprintf("give one from 0 to %d, counted within the group", ranks-1), "the group has no rank %d", l.Rank)
		}
		if slices.ContainsFunc(late[:i], func(other Late) bool { return other.Rank == l.Rank }) {
			return refuse("give each rank one delay", "names rank %d twice", l.Rank)
		}
	}
	return nil
}

// delayed is the run with a first step in which only the late ranks take part, and wait.
func delayed(run algorithms.Run, late []Late) algorithms.Run {
	steps := run.Schedule
	run.Schedule = func() schedule.Schedule {
		var waits []schedule.Transfer
		for _, l := range late {
			rank := int32(l.Rank)
			waits = append(waits, schedule.Transfer{Pattern: schedule.Local{First: rank, Last: rank}, Overhead: schedule.Overhead{Compute: l.By}})
		}
		return schedule.Sequence(schedule.Step(waits...).Named(latePhase), steps())
	}
	return run
}

// delay replays a run with and without the late ranks, and also returns the former. Every rank pays the same launch either way.
func (p *Predictor) delay(ctx context.Context, call model.Call, run algorithms.Run, request Request) (d Delay, prepared *Prepared, err error) {
	var times [2]Times
	var ends [2][]model.Time
	for i, r := range []algorithms.Run{run, delayed(run, request.Late)} {
		if prepared, err = p.Prepare(ctx, call, r); err != nil {
			return d, nil, err
		}
		if times[i], err = prepared.Time(ctx, &p.basis.Costs, request.Timing); err != nil {
			return d, nil, err
		}
		if ends[i], err = prepared.replay.Ends(ctx, prepared.costModel(&p.basis.Costs)); err != nil {
			return d, nil, engineError(call, err)
		}
	}
	d = Delay{Choice: run.Choice, Env: Variables{}, OnTime: times[0].Total, Added: times[1].Execution - times[0].Execution}
	noticed := Longest(request.Late) / 10
	for rank := range p.Ranks() {
		if slices.ContainsFunc(request.Late, func(l Late) bool { return l.Rank == rank }) {
			continue
		}
		added := ends[1][rank] - ends[0][rank]
		d.MeanAdded += added / model.Time(p.Ranks()-len(request.Late))
		if added > 0 && added >= noticed {
			d.HeldUp++
		}
	}
	return d, prepared, nil
}

// addDelay turns the prediction of a punctual call into that with the request's late ranks.
func (p *Predictor) addDelay(ctx context.Context, result *Prediction, call model.Call, run algorithms.Run, request Request) error {
	d, prepared, err := p.delay(ctx, call, run, request)
	if err != nil {
		return err
	}
	result.Late, result.Time, result.Low, result.High = &d, result.Time+d.Added, result.Low+d.Added, result.High+d.Added
	result.AlgorithmRate = model.RateOf(call.Bytes, result.Time)
	result.BusRate = result.AlgorithmRate * model.Rate(call.Op.BusFactor(p.Ranks()))
	result.Phases = append(result.Phases, Phase{Name: latePhase, Time: d.Added})
	if result.Timeline != nil {
		var watched []int
		for _, l := range request.Late[:min(len(request.Late), 3)] {
			watched = append(watched, l.Rank)
		}
		result.Timeline, err = p.Timeline(ctx, prepared, watched...)
	}
	return err
}

// Delays gives the request's late ranks under each algorithm that the library could be told to run for a call: first what
// it runs under the request's settings, then the others, the quickest first. Those too large to replay are left out.
func (p *Predictor) Delays(ctx context.Context, call model.Call, request Request) ([]Delay, error) {
	library, err := p.library()
	if err != nil {
		return nil, err
	}
	var runs []algorithms.Run
	var variables []Variables
	for _, settings := range slices.Concat([]env.Settings{request.Settings}, library.Candidates(call.Op, request.Settings)) {
		run, err := p.Run(call, settings)
		if err == nil && !slices.ContainsFunc(runs, func(r algorithms.Run) bool { return r.Choice == run.Choice }) {
			runs, variables = append(runs, run), append(variables, VariablesOf(settings).Beyond(VariablesOf(request.Settings)))
		}
	}
	delays := make([]Delay, len(runs))
	err = Each(ctx, len(runs), request.Progress, func(ctx context.Context, i int) (err error) {
		delays[i], _, err = p.delay(ctx, call, runs[i], request)
		if _, refused := errors.AsType[*input.Error](err); refused && i > 0 {
			return nil
		}
		delays[i].Env = variables[i]
		return err
	})
	if err != nil {
		return nil, err
	}
	delays = slices.DeleteFunc(delays, func(d Delay) bool { return d.Env == nil })
	slices.SortStableFunc(delays[min(1, len(delays)):], func(a, b Delay) int { return cmp.Compare(a.Time(), b.Time()) })
	return delays, nil
}
